#include "registers/history.h"

#include "base/hash.h"

/* A driver that gives up has made hundreds of reads; one that only samples a register makes a few. */
enum { MIN_UNANSWERED_READS = 32 };

bool register_poll_is_unanswered(const RegisterPoll *poll)
{
    return poll->repeat_count >= MIN_UNANSWERED_READS;
}

static uint64_t hash_record(const MmioRecord *record)
{
    return hash_number(hash_number(HASH_SEED, record->gpu), record->offset);
}

/* Returns NULL past MAX_REGISTERS. */
static RegisterSummary *find_or_add_register(RegisterHistory *history, const MmioRecord *record)
{
    int64_t index = hash_map_get(&history->register_indexes, hash_record(record));
    if (index >= 0)
        return &history->registers.items[index];
    if (history->registers.count == MAX_REGISTERS)
        return NULL;
    hash_map_put(&history->register_indexes, hash_record(record), history->registers.count);
    RegisterSummary *summary = VEC_PUSH(history->registers);
    *summary = (RegisterSummary){.gpu = record->gpu,
                                 .offset = record->offset,
                                 .info = register_map_lookup(history->map, record->offset),
                                 .first = record->position};
    summary->last_read = summary->last_written = summary->last_driver_value = UNKNOWN;
    return summary;
}

static int64_t get_elapsed(int64_t start, int64_t end)
{
    return start == UNKNOWN || end < start ? 0 : end - start;
}

void register_history_end_reads(RegisterHistory *history)
{
    RegisterPoll reads = history->current_reads;
    history->current_reads.read_count = history->current_reads.repeat_count = 0;
    if (!reads.read_count)
        return;
    RegisterSummary *summary = &history->registers.items[reads.register_index];
    if (!summary->info.is_varying)
        read_values_add(&history->read_values,
                        (ReadContext){summary->gpu, summary->offset, summary->last_driver_value},
                        reads.last_value, reads.first_repeat);
    if (reads.read_count < MIN_POLL_READS)
        return;
    summary->poll_count++;
    summary->polled_reads += reads.read_count;
    summary->poll_ticks += get_elapsed(reads.first.tick, reads.last.tick);
    summary->poll_time += get_elapsed(reads.first.time, reads.last.time);
    history->polls.count -= history->polls.count == MAX_POLLS;
    *VEC_PUSH(history->polls) = reads;
}

static void add_driver_access(RegisterHistory *history, RegisterSummary *summary, const MmioRecord *record)
{
    RegisterPoll *reads = &history->current_reads;
    size_t index = (size_t)(summary - history->registers.items);
    const MmioRecord *previous = &history->last_driver_access;
    if (summary->info.is_stream && record->kind == MMIO_READ && previous->kind == MMIO_READ &&
        previous->offset == record->offset && previous->gpu == record->gpu && previous->position.line) {
        summary->stream_ticks += get_elapsed(previous->position.tick, record->position.tick);
        summary->stream_time += get_elapsed(previous->position.time, record->position.time);
    }
    history->last_driver_access = *record;
    if (record->kind == MMIO_WRITE || reads->register_index != index)
        register_history_end_reads(history);
    if (record->kind == MMIO_WRITE)
        summary->last_driver_value = record->value;
    if (record->kind == MMIO_WRITE || summary->info.is_stream)
        return;
    if (!reads->read_count)
        *reads = (RegisterPoll){.register_index = index, .first = record->position};
    if (!reads->read_count++ || reads->last_value != record->value) {
        reads->repeat_count = 0;
        reads->first_repeat = record->position;
    }
    reads->repeat_count++;
    reads->last_value = record->value;
    reads->last = record->position;
}

static void add_access(RegisterHistory *history, const MmioRecord *record)
{
    RegisterSummary *summary = find_or_add_register(history, record);
    history->access_count++;
    history->indirect_count += record->data_register != UNKNOWN;
    history->dropped_count += !summary;
    if (!summary)
        return;
    bool is_write = record->kind == MMIO_WRITE;
    *(is_write ? &summary->write_count : &summary->read_count) += 1;
    *(is_write ? &summary->last_written : &summary->last_read) = record->value;
    summary->last = record->position;
    /* Without the bridge's lines, any access after gem5's own initialisation may be the driver's. */
    if (!record->is_from_guest && (history->reader.has_guest_lines || record->position.tick == 0))
        return;
    if (!history->first_guest_access.line)
        history->first_guest_access = record->position;
    add_driver_access(history, summary, record);
}

static void add_doorbell(RegisterHistory *history, const MmioRecord *record)
{
    int64_t index = hash_map_get(&history->doorbell_indexes, hash_record(record));
    if (index < 0 && history->doorbells.count == MAX_DOORBELLS) {
        history->dropped_count++;
        return;
    }
    if (index < 0) {
        index = (int64_t)history->doorbells.count;
        hash_map_put(&history->doorbell_indexes, hash_record(record), (size_t)index);
        *VEC_PUSH(history->doorbells) = (DoorbellSummary){record->gpu, record->offset, .queue_type = UNKNOWN,
                                                          .value = UNKNOWN, .position = record->position};
    }
    DoorbellSummary *doorbell = &history->doorbells.items[index];
    if (record->kind == MMIO_DOORBELL_TYPE) {
        doorbell->stage = DOORBELL_AT_QUEUE;
        doorbell->queue_type = record->value;
        return;
    }
    doorbell->stage = record->is_from_guest ? DOORBELL_AT_BRIDGE : DOORBELL_AT_DEVICE;
    if (!record->is_from_guest && history->reader.has_guest_lines)
        return;
    register_history_end_reads(history);
    doorbell->write_count++;
    doorbell->value = record->value;
    doorbell->position = record->position;
}

static bool can_continue(const RegisterHistory *history, const LogFile *file, int64_t end)
{
    const LogCursor *cursor = &history->reader.cursor;
    /* An unterminated last line may have grown since it was read. */
    return cursor->file == file && cursor->end <= end &&
           history->fingerprint == log_file_get_fingerprint(file, cursor->next_offset) &&
           (cursor->next_offset == end ||
            log_file_find_line_start(file, cursor->next_offset) == cursor->next_offset) &&
           (history->is_map_final || history->map == register_map_detect(file));
}

bool register_history_advance(RegisterHistory **history, const LogFile *file, int64_t end,
                              int64_t byte_budget)
{
    if (!*history || !can_continue(*history, file, end)) {
        register_history_free(*history);
        *history = xcalloc(1, sizeof **history);
        (*history)->map = register_map_detect(file);
        mmio_reader_open(&(*history)->reader, file);
    }
    (*history)->is_map_final = file->size >= MAP_DETECTION_BYTES;
    MmioReader *reader = &(*history)->reader;
    int64_t pause_offset = reader->cursor.next_offset + byte_budget;
    for (MmioRecord record; mmio_reader_next(reader, pause_offset, end, &record);)
        (mmio_is_register_access(&record) ? add_access : add_doorbell)(*history, &record);
    (*history)->fingerprint = log_file_get_fingerprint(file, reader->cursor.next_offset);
    return mmio_reader_is_finished(reader, pause_offset);
}

void register_history_free(RegisterHistory *history)
{
    if (!history)
        return;
    mmio_reader_close(&history->reader);
    VEC_FREE(history->registers);
    VEC_FREE(history->doorbells);
    VEC_FREE(history->polls);
    read_values_free(&history->read_values);
    hash_map_free(&history->register_indexes);
    hash_map_free(&history->doorbell_indexes);
    free(history);
}
