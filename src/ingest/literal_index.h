/* A multi-pattern prefilter: one pass over a text finds the patterns whose required literals it contains.
 * Each reported pattern must still be matched. */
#ifndef INGEST_LITERAL_INDEX_H
#define INGEST_LITERAL_INDEX_H

#include "base/required_literals.h"
#include "ingest/pattern.h"

enum { LITERAL_BUCKET_BITS = 12 };

typedef struct {
    Literal literal;
    uint64_t tags;
    uint32_t next; /* 1 + the index of the next entry in the bucket, or 0 */
} LiteralEntry;

typedef struct {
    VEC(LiteralEntry) entries;
    uint64_t unfiltered_tags;
    uint32_t buckets[1 << LITERAL_BUCKET_BITS]; /* as LiteralEntry.next */
} LiteralIndex;

typedef struct {
    uint64_t tags;      /* the union of the tags of the patterns that may match */
    size_t last_offset; /* no match of any pattern starts after this offset of the text */
} LiteralMatches;

LiteralIndex *literal_index_new(void);
/* `tags` is a nonzero bit set. A `pattern` with no usable literal is reported for every text. */
void literal_index_add(LiteralIndex *index, const Pattern *pattern, uint64_t tags);
LiteralMatches literal_index_scan(const LiteralIndex *index, Span text);
/* `index` may be NULL. */
void literal_index_free(LiteralIndex *index);

#endif
