#include "ingest/log_scan.h"

#include "ingest/simd_prefilter.h"
#include "ingest/trace_header.h"

/* It is valid while the cursor's `is_batch_valid` is set, which every other movement clears. */
struct LineBatch {
    LinePrefix prefix;
    int64_t line_before;   /* the number of the line before the batch */
    size_t next_candidate; /* index into `lines.candidates` */
    PrefilterResult lines;
};

static void skip_to_line(LogCursor *cursor, const char *line, int64_t lines_before)
{
    cursor->next_offset += line - cursor->block_next;
    cursor->block_next += line - cursor->block_next;
    cursor->position.line = cursor->batch->line_before + lines_before;
}

static void move_to_candidate(LogCursor *cursor, const CandidateLine *candidate)
{
    cursor->text = (Span){candidate->line, (size_t)(candidate->end - candidate->line)};
    cursor->position.offset = cursor->next_offset;
    cursor->header = prefilter_make_header(&cursor->batch->prefix, candidate);
    /* The cursor's header is trimmed, and the parser's is not. */
    cursor->has_header = cursor->has_parser_header = candidate->end[-1] != ' ';
    skip_to_line(cursor, candidate->end + 1 + (*candidate->end == '\r'), candidate->number);
    cursor->block_next[candidate->end - cursor->block_next] = '\n';
}

/* Refills the batch, whose lines are all consumed. Returns false if the next line does not fit its prefix. */
static bool refill_batch(LogCursor *cursor, const MessageFilter *filter)
{
    struct LineBatch *batch = cursor->batch;
    if (!batch->lines.exhausted || cursor->block_next >= cursor->block_end)
        return false;
    batch->line_before = cursor->position.line;
    batch->next_candidate = 0;
    batch->lines.max_distance = MIN(2 * batch->lines.max_distance, PREFILTER_MAX_DISTANCE);
    prefilter_scan_lines(filter, &batch->prefix, cursor->block_next, cursor->block_end, &batch->lines);
    return batch->lines.line_count > 0;
}

/* Starts an empty batch, if the current line is a trace line whose prefix the prefilter supports. */
static void start_batch(LogCursor *cursor)
{
    const char *line = cursor->text.data;
    LineHeader header;
    if (cursor->parser.log_format != LOG_FORMAT_GEM5 || cursor->has_carriage_return ||
        log_cursor_needs_read(cursor) || !prefilter_is_available() ||
        !trace_header_parse(line, line + cursor->text.length, &header))
        return;
    if (!cursor->batch)
        cursor->batch = xmalloc(sizeof *cursor->batch);
    struct LineBatch *batch = cursor->batch;
    cursor->is_batch_valid = prefilter_set_prefix(&batch->prefix, line, &header);
    batch->line_before = cursor->position.line;
    batch->next_candidate = batch->lines.candidate_count = 0;
    batch->lines.line_count = 0;
    batch->lines.next = cursor->block_next;
    batch->lines.max_distance = PREFILTER_MIN_DISTANCE / 2;
    batch->lines.exhausted = true;
}

bool log_cursor_scan(LogCursor *cursor, const MessageFilter *filter, int64_t stop_offset)
{
    while (cursor->is_batch_valid) {
        struct LineBatch *batch = cursor->batch;
        if (batch->next_candidate == batch->lines.candidate_count) {
            skip_to_line(cursor, batch->lines.next, batch->lines.line_count);
            cursor->is_batch_valid = refill_batch(cursor, filter);
            continue;
        }
        const CandidateLine *candidate = &batch->lines.candidates[batch->next_candidate];
        skip_to_line(cursor, candidate->line, candidate->number - 1);
        if (cursor->next_offset >= stop_offset)
            return false;
        batch->next_candidate++;
        move_to_candidate(cursor, candidate);
        return true;
    }
    if (cursor->next_offset >= stop_offset || !log_cursor_next(cursor))
        return false;
    start_batch(cursor);
    return true;
}

bool log_cursor_next_message(LogCursor *cursor)
{
    do {
        if (!cursor->segments.length) {
            if (!log_cursor_scan(cursor, NULL, INT64_MAX))
                return false;
            if (cursor->has_carriage_return)
                cursor->segments = cursor->text;
            cursor->has_carriage_return = false;
        }
        if (cursor->segments.length) {
            span_next(&cursor->segments, '\r', &cursor->text);
            cursor->has_header = false;
        }
    } while (!log_cursor_get_header(cursor)->message.length);
    return true;
}
