/* An AVX2 prefilter for consecutive trace lines with one timestamp and tick format. It skips the lines that
 * a MessageFilter rejects; results are identical without it. */
#ifndef INGEST_SIMD_PREFILTER_H
#define INGEST_SIMD_PREFILTER_H

#include "ingest/line_header.h"
#include "ingest/message_filter.h"

enum { PREFILTER_PREFIX_LIMIT = 64, PREFILTER_MIN_LINE_LENGTH = 8 };
/* A lookahead starts small and then doubles, since a line in another format discards the rest of it. */
enum { PREFILTER_MIN_DISTANCE = 1024, PREFILTER_MAX_DISTANCE = 8192 };
/* A tick with more digits may overflow 63 bits, and is then UNKNOWN. */
enum { SAFE_TICK_DIGITS = 18 };

/* For code that runs only where prefilter_is_available(). */
#ifdef __x86_64__
#define PREFILTER_TARGET __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define PREFILTER_TARGET
#endif

/* The allowed range, `low` to `low + range`, of each byte up to the first of a line's object name. */
typedef struct {
    unsigned char low[PREFILTER_PREFIX_LIMIT], range[PREFILTER_PREFIX_LIMIT];
    size_t length; /* the offset of the object name; 0 if no prefix is set */
    size_t timestamp_length, tick_start, tick_length;
} LinePrefix;

/* A line that the filter accepts. */
typedef struct {
    const char *line, *message, *end;
    int64_t number; /* counted from 1 in this call */
} CandidateLine;

typedef struct {
    size_t max_distance;   /* input: the lookahead in bytes, at most PREFILTER_MAX_DISTANCE */
    bool exhausted;        /* the scan stopped only because the lookahead ended */
    const char *next;      /* the first line that was not scanned */
    const char *last_line; /* the last scanned line */
    int64_t line_count;
    size_t candidate_count;
    CandidateLine candidates[PREFILTER_MAX_DISTANCE / PREFILTER_MIN_LINE_LENGTH + 1];
} PrefilterResult;

/* Whether the CPU supports the prefilter's instructions. */
bool prefilter_is_available(void);
/* Sets `prefix` to the format of the trace line `line`, which has `header`. Returns false, and leaves
 * `prefix` unchanged, if the prefilter does not support that format. */
bool prefilter_set_prefix(LinePrefix *prefix, const char *line, const LineHeader *header);
/* Scans the lines from `line` to `stop`, until one does not match `prefix` or may contain a fatal message. A
 * `filter` of NULL accepts every line. */
void prefilter_scan_lines(const MessageFilter *filter, const LinePrefix *prefix, const char *line,
                          const char *stop, PrefilterResult *result);

__attribute__((always_inline)) static inline LineHeader prefilter_make_header(const LinePrefix *prefix,
                                                                              const CandidateLine *candidate)
{
    const char *object = candidate->line + prefix->length;
    return (LineHeader){{candidate->line, prefix->timestamp_length},
                        {candidate->line + prefix->tick_start, prefix->tick_length},
                        {object, (size_t)(candidate->message - object) - 2},
                        {candidate->message, (size_t)(candidate->end - candidate->message)},
                        SECTION_TRACE,
                        false,
                        ORIGIN_PROGRAM};
}

#endif
