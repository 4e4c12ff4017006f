/* Parses lines into events. A line's events do not depend on the lines before it. */
#ifndef INGEST_PARSE_H
#define INGEST_PARSE_H

#include "ingest/line_header.h"
#include "ingest/match_cache.h"

/* Bytes that must be readable after the text given to parse_block. */
#define PARSE_PADDING 256

typedef VEC(Event) Events;

/* Records that a rule's regex exceeded its backtracking limit, so that its match result is unknown. */
typedef struct {
    int64_t line;          /* the first affected line, or 0 */
    const Rule *rule;      /* the rule that exceeded the limit on `line` */
    bool affects_evidence; /* some affected rule can contribute to a finding */
} RegexLimitHit;

/* One thread's parser. Set `rules` and `log_format`, and zero the rest. */
typedef struct {
    const RuleSet *rules;
    LogFormat log_format;
    bool for_model; /* omit the tick and time of events that the model only counts */
    Events events;  /* the result of the last call */
    RegexLimitHit regex_limit;
    MatchCache match_cache;
    /* Caches of the last converted minute and the last message that matched no rule. */
    char minute_text[16];
    int64_t minute;
    char unmatched[128];
    struct {
        char name[64];
        size_t length;
        int gpu;
    } objects[32]; /* cached GPU indexes, hashed by the name's length and last byte */
} Parser;

/* Statistics over all lines of a block, including those without events. */
typedef struct {
    int64_t line_count;
    int64_t first_time, last_time, last_tick; /* UNKNOWN if no line has one */
    RegexLimitHit regex_limit;
} BlockSummary;

/* Parses `line`, without its LF, into `parser->events`, and returns its header. Removes escape sequences from
 * `line` in place. Event positions carry only the tick and time. */
LineHeader parse_line(Parser *parser, char *line, size_t length);
/* A faster parse_line, for a `line` in text that ends with PARSE_PADDING zero bytes. */
LineHeader parse_padded_line(Parser *parser, char *line, size_t length);
/* Like parse_padded_line, for a line that the SIMD prefilter accepted with `header`. */
void parse_prefiltered_line(Parser *parser, const LineHeader *header);

/* Parses every line that starts in the first `length` of the `available` bytes of `text`. Event positions
 * count lines from 1 and offsets from 0 within the block. */
BlockSummary parse_block(Parser *parser, char *text, size_t length, size_t available);

void parser_free(Parser *parser);

#endif
