#include "ingest/parse.h"

#include "ingest/match.h"
#include "ingest/parse_number.h"
#include "ingest/simd_prefilter.h"
#include "ingest/trace_header.h"
#include "io/log_file.h"

LineHeader parse_line(Parser *parser, char *line, size_t length)
{
    parser->events.count = 0;
    const LogPosition position = make_position(0, 0, 0);
    return match_line(parser, line, length, &position);
}

__attribute__((noinline)) static void match_by_rules(Parser *parser, LineHeader header, LogPosition position)
{
    const Rule *rule = try_section(parser, SECTION_TRACE, &header, &position);
    if (rule && rule->is_concatenated)
        match_concatenated(parser, header, &position);
    match_cache_record_miss(&parser->match_cache, parser->rules, header.message);
}

__attribute__((noinline)) static bool parse_cached_number(const CachedField *number, Span message,
                                                          Event *event)
{
    const char *cursor = message.data + number->start;
    return read_number(number->segment, cursor, message.data + message.length, event) ==
           cursor + number->length;
}

/* Equivalent to pattern_match for a `message` that matches `entry`, whose rule is not NULL. Returns false if
 * a hexadecimal number has another length than the cached one. */
__attribute__((always_inline)) static inline bool parse_cached_fields(const MatchCacheEntry *entry,
                                                                      Span message, Event *event)
{
    clear_event(event, message, entry->rule->initial_fields);
    for (const CachedField *number = entry->fields; number < entry->fields + entry->field_count; number++)
        if (__builtin_expect(number->field >= 0, 1))
            event->field[number->field] = simd_parse_8_digits(message.data + number->start, number->length);
        else if (!parse_cached_number(number, message, event))
            return false;
    return true;
}

/* Returns false if the message must be matched against the rules instead. */
__attribute__((always_inline)) static inline bool match_by_cache(Parser *parser, const MatchCacheEntry *entry,
                                                                 const LineHeader *header,
                                                                 const LogPosition *position)
{
    if (!entry || !entry->rule)
        return entry != NULL;
    Event *event = reserve_event(parser);
    if (!parse_cached_fields(entry, header->message, event))
        return false;
    commit_event(parser, event, entry->rule, header, position);
    return true;
}

/* Returns the number of printable ASCII characters and tabs at the start of `line`. */
static inline size_t get_printable_length(const char *line)
{
    size_t length = simd_find_unprintable(line);
    while (line[length] == '\t')
        length += 1 + simd_find_unprintable(line + length + 1);
    return length;
}

__attribute__((always_inline)) static inline void
match_trace_message(Parser *parser, const LineHeader *header, const LogPosition *position)
{
    if (message_filter_accepts(&parser->rules->trace_filter, header->message.data) &&
        !match_by_cache(parser, match_cache_find(&parser->match_cache, header->message), header, position))
        match_by_rules(parser, *header, *position);
}

void parse_prefiltered_line(Parser *parser, const LineHeader *header)
{
    parser->events.count = 0;
    const LogPosition position = make_position(0, 0, 0);
    match_trace_message(parser, header, &position);
}

/* The fast path of match_line, for a printable trace line in the common format. Returns false for any other.
 */
__attribute__((always_inline)) static inline bool match_trace_fast(Parser *parser, const char *line,
                                                                   const char *stop, LineHeader *header,
                                                                   const LogPosition *position)
{
    if (parser->log_format != LOG_FORMAT_GEM5 || stop - line > LINE_LIMIT ||
        simd_find_fatal_message(line, stop) || !trace_header_parse(line, stop, header))
        return false;
    match_trace_message(parser, header, position);
    return true;
}

LineHeader parse_padded_line(Parser *parser, char *line, size_t length)
{
    parser->events.count = 0;
    const LogPosition position = make_position(0, 0, 0);
    const char *stop = line + get_printable_length(line);
    LineHeader header;
    bool is_printable = stop + (*stop == '\r') == line + length;
    return is_printable && match_trace_fast(parser, line, stop, &header, &position)
               ? header
               : match_line(parser, line, length, &position);
}

/* The state of parse_block. */
typedef struct {
    Parser *parser;
    char *text, *line;
    int64_t line_count;
    Span first_timestamp, last_timestamp, last_tick;
    LinePrefix prefix;
} BlockCursor;

static void parse_one_line(BlockCursor *cursor, bool update_prefix)
{
    Parser *parser = cursor->parser;
    if (*cursor->line == '\n') {
        cursor->line_count++;
        cursor->line++;
        return;
    }
    char *line = cursor->line, *stop = line + get_printable_length(line), *end = stop + (*stop == '\r');
    bool is_printable = *end == '\n';
    end = rawmemchr(end, '\n');
    LogPosition position = make_position(0, ++cursor->line_count, line - cursor->text);
    LineHeader header;
    if (!is_printable || !match_trace_fast(parser, line, stop, &header, &position)) {
        header = match_line(parser, line, (size_t)(end - line), &position);
    } else if (update_prefix) {
        prefilter_set_prefix(&cursor->prefix, line, &header);
    }
    if (header.timestamp.length)
        cursor->last_timestamp = header.timestamp;
    if (header.tick.length &&
        (header.tick.length <= SAFE_TICK_DIGITS || parse_tick_digits(header.tick) != UNKNOWN))
        cursor->last_tick = header.tick;
    if (!cursor->first_timestamp.length)
        cursor->first_timestamp = header.timestamp;
    cursor->line = end + 1;
}

static inline LogPosition make_candidate_position(const BlockCursor *cursor, const CandidateLine *candidate)
{
    return make_position(0, cursor->line_count + candidate->number, candidate->line - cursor->text);
}

/* Not inlined, so that the common case keeps its header in registers. */
__attribute__((noinline)) static void match_candidate_by_rules(const BlockCursor *cursor,
                                                               const CandidateLine *candidate)
{
    match_by_rules(cursor->parser, prefilter_make_header(&cursor->prefix, candidate),
                   make_candidate_position(cursor, candidate));
}

/* Parses up to `max_distance` bytes through the prefilter. Returns whether it may continue on the next lines.
 */
PREFILTER_TARGET static bool parse_prefiltered_lines(BlockCursor *cursor, const char *stop,
                                                     size_t max_distance)
{
    Parser *parser = cursor->parser;
    PrefilterResult result;
    result.max_distance = max_distance;
    prefilter_scan_lines(&parser->rules->trace_filter, &cursor->prefix, cursor->line, stop, &result);
    for (const CandidateLine *candidate = result.candidates, *last = candidate + result.candidate_count;
         candidate < last; candidate++) {
        const MatchCacheEntry *entry = match_cache_find(
            &parser->match_cache, (Span){candidate->message, (size_t)(candidate->end - candidate->message)});
        if (entry && !entry->rule)
            continue;
        LineHeader header = prefilter_make_header(&cursor->prefix, candidate);
        LogPosition position = make_candidate_position(cursor, candidate);
        if (!match_by_cache(parser, entry, &header, &position))
            match_candidate_by_rules(cursor, candidate);
    }
    if (result.line_count && cursor->prefix.timestamp_length)
        cursor->last_timestamp = (Span){result.last_line, cursor->prefix.timestamp_length};
    if (result.line_count)
        cursor->last_tick = (Span){result.last_line + cursor->prefix.tick_start, cursor->prefix.tick_length};
    cursor->line_count += result.line_count;
    cursor->line += result.next - cursor->line;
    return result.exhausted;
}

BlockSummary parse_block(Parser *parser, char *text, size_t length, size_t available)
{
    parser->events.count = 0;
    parser->regex_limit = (RegexLimitHit){0};
    memset(text + available, '\n', PARSE_PADDING);
    BlockCursor cursor = {.parser = parser, .text = text, .line = text};
    bool use_prefilter = prefilter_is_available();
    const char *stop = text + length;
    while (cursor.line < stop) {
        parse_one_line(&cursor, use_prefilter);
        for (size_t max_distance = PREFILTER_MIN_DISTANCE;
             cursor.prefix.length && *cursor.line != '\n' &&
             parse_prefiltered_lines(&cursor, stop, max_distance);)
            max_distance = MIN(max_distance * 2, PREFILTER_MAX_DISTANCE);
    }
    return (BlockSummary){cursor.line_count, parse_timestamp_cached(parser, cursor.first_timestamp),
                          parse_timestamp_cached(parser, cursor.last_timestamp),
                          parse_tick_digits(cursor.last_tick), parser->regex_limit};
}

void parser_free(Parser *parser)
{
    VEC_FREE(parser->events);
    match_cache_free(&parser->match_cache);
}
