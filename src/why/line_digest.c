#include "why/line_digest.h"

#include "base/hash.h"
#include "ingest/log_scan.h"
#include "lines/line_template.h"
#include "session/seek.h"
#include "why/lifecycle.h"

enum { SIGNAL_SIZE = 64 };
/* How many similar lines are examined, and how many lines after each. */
enum { MAX_CANDIDATES = 256, MAX_EVENT_DISTANCE = 40 };
/* The number of bytes before a line that are searched for similar lines. */
#define MAX_SEARCH_DISTANCE (INT64_C(16) << 20)

/* Returns the offset of the address `value` within `signal`, or UNKNOWN. gem5 prints addresses in decimal or
 * hex. */
static int64_t find_signal_offset(Span value, int64_t signal)
{
    for (int hex = value_is_hex(value); hex <= 1 && signal > 0; hex++) {
        long double offset = value_to_number(value, hex) - (long double)signal;
        if (offset >= 0 && offset < SIGNAL_SIZE)
            return (int64_t)offset;
    }
    return UNKNOWN;
}

static LineDigest make_digest(LogCursor *cursor, int64_t signal)
{
    const LineHeader *header = log_cursor_get_header(cursor);
    const Events *events = &cursor->parser.events;
    LogPosition position = log_cursor_get_position(cursor);
    log_cursor_parse_events(cursor);
    const Event *event = events->count ? &events->items[events->count - 1] : NULL;
    LineTemplate template;
    template_parse(&template, header->message);
    LineDigest digest = {position,
                         template.hash,
                         template.hash,
                         event && event->kind != EVENT_IGNORE ? event->kind : EVENT_COUNT,
                         event && event->rule->is_poll,
                         header->section == SECTION_TRACE};
    for (size_t i = 0; i < template.count; i++) {
        int64_t offset = find_signal_offset(template.values[i], signal);
        if (offset == UNKNOWN)
            digest.message_hash = hash_bytes(hash_number(digest.message_hash, 0), template.values[i].data,
                                             template.values[i].length);
        else
            digest.template_hash = hash_number(digest.template_hash, offset);
    }
    return digest;
}

LineDigests line_digests_read(const IndexedLog *log, LogPosition from, int64_t end, size_t max_count,
                              int64_t signal)
{
    LineDigests digests = {0};
    LogCursor cursor = log_cursor_open(&log->file, log->job.rules, log->job.log_format);
    cursor.end = end;
    log_cursor_seek_before(&cursor, position_with_log(0, from));
    while (digests.count < max_count && log_cursor_next_message(&cursor))
        *VEC_PUSH(digests) = make_digest(&cursor, signal);
    log_cursor_close(&cursor);
    return digests;
}

const LineDigest *line_digests_find(const LineDigests *digests, uint64_t template_hash)
{
    for (size_t i = 1; i < digests->count; i++)
        if (digests->items[i].template_hash == template_hash)
            return &digests->items[i];
    return NULL;
}

static int count_equal_values(const LineTemplate *a, const LineTemplate *b)
{
    int equal = 0;
    for (size_t i = 0; i < a->count && i < b->count; i++)
        equal += !value_compare(a->values[i], b->values[i]);
    return equal;
}

/* Whether a line of the kind `expected` comes after `line`, and before `end` and the next line like it. */
static bool is_followed_by_event(const IndexedLog *log, LogPosition line, int64_t end, EventKind expected)
{
    LineDigests digests = line_digests_read(log, line, end, MAX_EVENT_DISTANCE, UNKNOWN);
    bool found = false;
    for (size_t i = 1;
         !found && i < digests.count && digests.items[i].message_hash != digests.items->message_hash; i++)
        found = digests.items[i].event == expected;
    VEC_FREE(digests);
    return found;
}

typedef VEC(LogPosition) Positions;

/* Adds the newest of `candidates` that `expected_event` follows; with EVENT_COUNT, the newest of all. */
static void add_references(LifecycleGroup *group, const IndexedLog *log, const Positions *candidates,
                           EventKind expected_event)
{
    int64_t end = group->target.stages[STAGE_PACKET].offset;
    for (size_t i = candidates->count; i-- && group->count < MAX_REFERENCES;) {
        LogPosition line = candidates->items[i];
        if (expected_event != EVENT_COUNT && !is_followed_by_event(log, line, end, expected_event))
            continue;
        group->references[group->count] = group->target;
        group->references[group->count++].stages[STAGE_PACKET] = line;
    }
}

void lifecycle_group_from_line(LifecycleGroup *group, const IndexedLog *log, LogPosition line,
                               EventKind expected_event)
{
    *group = (LifecycleGroup){
        .target = {object_id_from_type(OBJECT_NONE), {line}, UNKNOWN, UNKNOWN, UNKNOWN, true, false}};
    Positions candidates = {0};
    LineTemplate target, other;
    LogCursor target_cursor = indexed_log_open_cursor(log, line);
    template_parse(&target, log_cursor_get_header(&target_cursor)->message);
    LineDigests first = line_digests_read(log, line, log->file.size, 1, UNKNOWN);
    /* The values in a packet's first line identify its type, so they must all match. */
    bool exact =
        first.count && (first.items->event == EVENT_PM4_PACKET || first.items->event == EVENT_SDMA_PACKET);
    int best = exact ? (int)target.count : 0;
    LogCursor cursor = log_cursor_open(&log->file, NULL, log->job.log_format);
    cursor.end = line.offset;
    log_cursor_seek_before(&cursor, seek_offset(log, MAX(line.offset - MAX_SEARCH_DISTANCE, 0)));
    while (log_cursor_next_message(&cursor)) {
        template_parse(&other, log_cursor_get_header(&cursor)->message);
        int equal = other.hash == target.hash ? count_equal_values(&target, &other) : -1;
        if (equal < best)
            continue;
        if (equal > best)
            candidates.count = 0;
        if (candidates.count == MAX_CANDIDATES)
            VEC_REMOVE(candidates, candidates.items);
        best = equal;
        *VEC_PUSH(candidates) = log_cursor_get_position(&cursor);
    }
    add_references(group, log, &candidates, expected_event);
    if (!group->count)
        add_references(group, log, &candidates, EVENT_COUNT);
    VEC_FREE(candidates);
    log_cursor_close(&cursor);
    log_cursor_close(&target_cursor);
    VEC_FREE(first);
}
