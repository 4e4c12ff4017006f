#include "registers/reader.h"

#include "ingest/log_scan.h"
#include "registers/message.h"

/* The bridge's line for a read follows the device's within this many bytes. */
enum { LOOKAHEAD_BYTES = 2048 };
/* The device's register functions treat an address with this bit as one of VRAM. */
#define VRAM_ADDRESS_BIT (INT64_C(1) << 31)

void mmio_reader_open(MmioReader *reader, const LogFile *file)
{
    *reader =
        (MmioReader){.cursor = log_cursor_open(file, NULL, LOG_FORMAT_GEM5), .previous.offset = UNKNOWN};
    for (size_t gpu = 0; gpu < MAX_GPUS_PER_LOG; gpu++)
        for (size_t pair = 0; pair < MAX_INDEX_PAIRS; pair++)
            reader->selected_offsets[gpu][pair] = UNKNOWN;
}

void mmio_reader_close(MmioReader *reader)
{
    log_cursor_close(&reader->cursor);
}

/* Resolves an access to a data register. Returns false if `record` is to be omitted. */
static bool resolve_index_pair(MmioReader *reader, MmioRecord *record)
{
    int64_t *selected_offsets = reader->selected_offsets[record->gpu];
    int pair = find_index_register_pair(record->offset);
    if (pair >= 0) {
        if (record->kind == MMIO_WRITE)
            selected_offsets[pair] = record->value;
        return false;
    }
    pair = find_data_register_pair(record->offset);
    /* The device prints the access to the selected register on a line of its own. */
    if (!record->is_from_guest)
        return pair < 0 && !(record->offset & VRAM_ADDRESS_BIT);
    if (pair >= 0 && selected_offsets[pair] != UNKNOWN) {
        record->data_register = record->offset;
        record->offset = selected_offsets[pair];
    }
    return true;
}

static bool convert_message(MmioReader *reader, const HardwareMessage *message, MmioRecord *record)
{
    static const struct {
        MmioKind kind;
        bool is_from_guest;
    } roles[] = {[MESSAGE_GUEST_WRITE] = {MMIO_WRITE, true},
                 [MESSAGE_GUEST_READ] = {MMIO_READ, true},
                 [MESSAGE_DEVICE_WRITE] = {MMIO_WRITE, false},
                 [MESSAGE_DEVICE_READ] = {MMIO_READ, false},
                 [MESSAGE_GUEST_DOORBELL] = {MMIO_DOORBELL, true},
                 [MESSAGE_DEVICE_DOORBELL] = {MMIO_DOORBELL, false},
                 [MESSAGE_DOORBELL_TYPE] = {MMIO_DOORBELL_TYPE, false}};
    /* Most logs have one GPU, whose objects have no digit at their end. */
    Span object = log_cursor_get_header(&reader->cursor)->object;
    int gpu = object.length && is_digit(object.data[object.length - 1]) ? line_header_parse_gpu(object) : 0;
    *record = (MmioRecord){.kind = roles[message->role].kind,
                           .is_from_guest = roles[message->role].is_from_guest,
                           .gpu = MIN(MAX(gpu, 0), MAX_GPUS_PER_LOG - 1),
                           .offset = message->offset,
                           .value = message->value,
                           .data_register = UNKNOWN};
    *(record->is_from_guest ? &reader->has_guest_lines : &reader->has_device_lines) = true;
    if (record->offset < 0 || (mmio_is_register_access(record) && !resolve_index_pair(reader, record)))
        return false;
    record->position = log_cursor_get_position(&reader->cursor);
    return true;
}

static bool read_record(MmioReader *reader, int64_t pause_offset, MmioRecord *record)
{
    LogCursor *cursor = &reader->cursor;
    HardwareMessage message;
    if (reader->has_lookahead) {
        reader->has_lookahead = false;
        *record = reader->lookahead;
        return true;
    }
    while (log_cursor_scan(cursor, get_history_message_filter(), pause_offset))
        if (parse_history_message(log_cursor_get_header(cursor)->message, &message) &&
            convert_message(reader, &message, record))
            return true;
    return false;
}

/* Whether `second` is the other line for the access of `first`. The bridge prints a write before the device
 * does, and a read after it. */
static bool is_same_access(const MmioRecord *first, const MmioRecord *second)
{
    return mmio_is_register_access(first) && first->kind == second->kind && first->offset == second->offset &&
           first->is_from_guest == (first->kind == MMIO_WRITE) &&
           first->is_from_guest != second->is_from_guest;
}

bool mmio_reader_next(MmioReader *reader, int64_t pause_offset, int64_t end, MmioRecord *record)
{
    reader->cursor.end = end;
    for (bool is_duplicate = true; is_duplicate;) {
        if (!read_record(reader, pause_offset, record))
            return false;
        is_duplicate = is_same_access(&reader->previous, record);
        reader->previous = *record;
    }
    if (record->kind == MMIO_READ && !record->is_from_guest) {
        reader->has_lookahead =
            read_record(reader, reader->cursor.next_offset + LOOKAHEAD_BYTES, &reader->lookahead);
        if (reader->has_lookahead && is_same_access(record, &reader->lookahead)) {
            *record = reader->previous = reader->lookahead;
            reader->has_lookahead = false;
        }
    }
    return true;
}
