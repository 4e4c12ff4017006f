#include "lines/template_scan.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/parse_size.h"
#include "ingest/log_scan.h"
#include "ingest/simd_scan.h"
#include "lines/blob_cache.h"
#include "lines/line_template.h"

#define MAX_BYTES (16 * MEGABYTE)
/* Rescanning a smaller log is faster than writing its cache entry. */
#define MIN_SAVED MEGABYTE

void number_text_set(NumberText *digits, Span value)
{
    digits->length = (uint8_t)MIN(value.length, sizeof digits->text);
    memcpy(digits->text, value.data, digits->length);
}

void range_init(ValueRange *range, Span value)
{
    *range =
        (ValueRange){.is_hex = value_is_hex(value), .has_overflow = value.length > sizeof range->min.text};
    number_text_set(&range->min, value);
    range->max = range->min;
}

void range_add(ValueRange *range, Span value)
{
    if (!range->is_hex)
        range->is_hex = value_is_hex(value);
    if (value.length > sizeof range->min.text)
        range->has_overflow = true;
    else if (value_compare(value, number_text_to_span(&range->max)) > 0)
        number_text_set(&range->max, value);
    else if (value_compare(value, number_text_to_span(&range->min)) < 0)
        number_text_set(&range->min, value);
}

bool range_varies(const ValueRange *range)
{
    return range->has_overflow ||
           value_compare(number_text_to_span(&range->min), number_text_to_span(&range->max));
}

static inline TemplateStats *find_variant(TemplateTable *table, uint64_t key)
{
    int64_t index = hash_map_get(&table->template_indexes, key);
    return index >= 0 ? &table->templates.items[index] : NULL;
}

static TemplateStats *add_variant(TemplateTable *table, TemplateStats stats)
{
    stats.ranges = xcalloc(stats.value_count + 1, sizeof *stats.ranges);
    stats.example = xcalloc(stats.example_length + 1, 1);
    table->bytes += stats.example_length + stats.value_count * sizeof *stats.ranges;
    hash_map_put(&table->template_indexes, stats.key, table->templates.count);
    *VEC_PUSH(table->templates) = stats;
    return &table->templates.items[table->templates.count - 1];
}

static void clear_table(TemplateTable *table)
{
    VEC_EACH (stats, table->templates) {
        free(stats->ranges);
        free(stats->example);
    }
    VEC_FREE(table->templates);
    hash_map_free(&table->template_indexes);
    memset(table, 0, sizeof *table);
}

/* Ignores digits, so system.cu0 equals system.cu1, except in a warning's source location. */
static inline uint64_t hash_object(const LineHeader *header)
{
    static const ByteVector byte_indexes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Span object = header->object;
    if (header->section != SECTION_TRACE)
        return hash_bytes(HASH_SEED + header->section, object.data,
                          header->section == SECTION_GEM5 ? object.length : 0);
    uint64_t hash = HASH_SEED, halves[2];
    for (size_t done = 0; done < object.length; done += sizeof halves) {
        ByteVector bytes = simd_load(object.data + done);
        bytes &=
            (ByteVector)((bytes - '0' > 9) & (byte_indexes < (unsigned char)MIN(object.length - done, 16)));
        memcpy(halves, &bytes, sizeof halves);
        hash = hash_number(hash + halves[0] * UINT64_C(0x100000001b3), (int64_t)halves[1]);
    }
    return hash;
}

/* Reserves capacity for rare late templates: half the table is closed to messages with a common prefix, and a
 * quarter to objects with many templates. */
static bool reserve_capacity(TemplateTable *table, uint64_t object, Span message)
{
    enum { HEAD = 4, MANY = 256 };
    size_t quarters = MAX(4 * table->templates.count / MAX_TEMPLATES, 4 * table->bytes / MAX_BYTES);
    uint16_t *of_object = &table->group_sizes[object % COUNT_OF(table->group_sizes)];
    uint16_t *of_head = &table->group_sizes[hash_bytes(object, message.data, MIN(message.length, HEAD)) %
                                            COUNT_OF(table->group_sizes)];
    if (quarters >= 4 || (quarters >= 3 && *of_object > MANY) || (quarters >= 2 && *of_head > MANY))
        return false;
    ++*of_object;
    ++*of_head;
    return true;
}

static inline void count_line(TemplateTable *table, LogCursor *cursor)
{
    const LineHeader *header = log_cursor_get_header(cursor);
    LineTemplate template;
    template_parse(&template, header->message);
    uint64_t object = hash_object(header), key = hash_number(template.hash, (int64_t)object);
    TemplateStats *stats;
    while ((stats = find_variant(table, key)) && stats->split)
        for (size_t i = 0; i < template.count; i++)
            key = hash_bytes(key + 1, template.values[i].data,
                             stats->split >> i & 1 ? template.values[i].length : 0);
    if (stats) {
        for (size_t i = 0; i < MIN(template.count, stats->value_count); i++)
            range_add(&stats->ranges[i], template.values[i]);
    } else if (reserve_capacity(table, object, header->message)) {
        stats =
            add_variant(table, (TemplateStats){.key = key,
                                               .value_count = template.count,
                                               .example_length = cursor->text.length,
                                               .first = {cursor->position.line, cursor->position.offset}});
        memcpy(stats->example, cursor->text.data, cursor->text.length);
        for (size_t i = 0; i < template.count; i++)
            range_init(&stats->ranges[i], template.values[i]);
    } else {
        table->uncounted++;
        return;
    }
    stats->count++;
    stats->last.line = cursor->position.line;
    stats->last.offset = cursor->position.offset;
}

/* The cached blob holds this, group_sizes, and each variant followed by its ranges and example. */
typedef struct {
    int64_t read, line, uncounted;
    uint64_t version;
} ScanCheckpoint;

static uint64_t make_cache_key(const TemplateScan *scan)
{
    return hash_number(hash_text(HASH_SEED, scan->cursor.file->path), scan->cursor.parser.log_format);
}

static void save_scan(TemplateScan *scan)
{
    const TemplateTable *table = &scan->complete;
    if (scan->cursor.next_offset < scan->saved_at + MIN_SAVED)
        return;
    ScanCheckpoint progress = {scan->cursor.next_offset, scan->cursor.position.line, table->uncounted,
                               scan->version};
    Buf blob = {0};
    buf_add(&blob, &progress, sizeof progress);
    buf_add(&blob, table->group_sizes, sizeof table->group_sizes);
    VEC_EACH (stats, table->templates) {
        buf_add(&blob, stats, sizeof *stats);
        buf_add(&blob, stats->ranges, stats->value_count * sizeof *stats->ranges);
        buf_add(&blob, stats->example, stats->example_length);
    }
    blob_cache_save("lines", make_cache_key(scan), &blob);
    buf_free(&blob);
    scan->saved_at = scan->cursor.next_offset;
}

static void load_scan(TemplateScan *scan)
{
    TemplateTable *table = &scan->complete;
    Buf blob = {0};
    ScanCheckpoint progress = {0};
    if (scan->cursor.file->size >= MIN_SAVED)
        blob_cache_load("lines", make_cache_key(scan), &blob);
    Span rest = {blob.data, blob.length};
    blob_read_bytes(&rest, &progress, MIN(sizeof progress, rest.length));
    if (progress.read && progress.version == scan->version) {
        scan->saved_at = progress.read;
        log_cursor_seek_before(&scan->cursor, make_position(0, progress.line + 1, progress.read));
        table->uncounted = progress.uncounted;
        blob_read_bytes(&rest, table->group_sizes, sizeof table->group_sizes);
        for (TemplateStats stored; rest.length;) {
            blob_read_bytes(&rest, &stored, sizeof stored);
            TemplateStats *stats = add_variant(table, stored);
            blob_read_bytes(&rest, stats->ranges, stats->value_count * sizeof *stats->ranges);
            blob_read_bytes(&rest, stats->example, stats->example_length);
        }
    }
    buf_free(&blob);
}

TemplateScan *template_scan_open(const char *name, const LogFile *log, LogFormat log_format, Error *error)
{
    TemplateScan *scan = xcalloc(1, sizeof *scan);
    if (!log_cursor_open_following(&scan->cursor, log, log_format, error)) {
        free(scan);
        return NULL;
    }
    scan->name = xstrdup(name);
    scan->version = scan->cursor.file->version;
    load_scan(scan);
    return scan;
}

void template_scan_close(TemplateScan *scan)
{
    save_scan(scan);
    clear_table(&scan->complete);
    clear_table(&scan->tail);
    log_cursor_close(&scan->cursor);
    free(scan->name);
    free(scan);
}

/* Copies the split variants of `from` to the empty table `to`. */
static void copy_splits(TemplateTable *to, const TemplateTable *from)
{
    VEC_EACH (stats, from->templates)
        if (stats->split)
            add_variant(to, (TemplateStats){.key = stats->key, .split = stats->split});
}

void template_scan_restart(TemplateScan *scan)
{
    clear_table(&scan->tail);
    copy_splits(&scan->tail, &scan->complete);
    clear_table(&scan->complete);
    copy_splits(&scan->complete, &scan->tail);
    log_cursor_seek_before(&scan->cursor, make_position(0, 1, 0));
    scan->saved_at = 0;
    scan->version = scan->cursor.file->version;
    scan->done = false;
}

bool template_scan_refresh(TemplateScan *scan)
{
    LogChange change = log_cursor_refresh(&scan->cursor);
    if (change == LOG_REWRITTEN)
        template_scan_restart(scan);
    scan->done &= change == LOG_UNCHANGED;
    return change != LOG_UNCHANGED;
}

void template_scan_advance(TemplateScan *scan, int64_t deadline)
{
    LogCursor *cursor = &scan->cursor;
    if (scan->done)
        return;
    while (log_cursor_next_message(cursor)) {
        count_line(&scan->complete, cursor);
        if (log_cursor_needs_read(cursor) && cursor->next_offset < cursor->end &&
            clock_get_monotonic() >= deadline)
            return;
    }
    LogCursor tail = log_cursor_open(cursor->file, NULL, cursor->parser.log_format);
    log_cursor_seek_before(&tail, make_position(0, cursor->position.line + 1, cursor->next_offset));
    clear_table(&scan->tail);
    while (log_cursor_next_message(&tail))
        count_line(&scan->tail, &tail);
    log_cursor_close(&tail);
    scan->done = true;
}
