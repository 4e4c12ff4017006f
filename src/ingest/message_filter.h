/* A Bloom filter of message prefixes. It is indexed by a message's first two bytes, with one bit per hash of
 * its first eight. A zeroed filter rejects every message. */
#ifndef INGEST_MESSAGE_FILTER_H
#define INGEST_MESSAGE_FILTER_H

#include "ingest/pattern.h"

typedef struct {
    uint8_t bits[1 << 16];
} MessageFilter;

static inline unsigned message_filter_get_bit(uint64_t head)
{
    return (unsigned)(head * UINT64_C(0x9e3779b97f4a7c15) >> 61);
}

/* Makes `filter` accept every message that `pattern` matches. */
static inline void message_filter_add(MessageFilter *filter, const Pattern *pattern)
{
    const PatternSegment *first = pattern->segments.items;
    uint16_t key;
    if (!first || first->length < sizeof key) {
        memset(filter->bits, 0xff, sizeof filter->bits);
        return;
    }
    memcpy(&key, first->literal, sizeof key);
    filter->bits[key] |=
        (uint8_t)(first->length < sizeof first->word ? 0xff : 1U << message_filter_get_bit(first->word));
}

/* Eight bytes of `message` must be readable. */
static inline bool message_filter_accepts(const MessageFilter *filter, const char *message)
{
    uint16_t key;
    uint64_t head;
    memcpy(&key, message, sizeof key);
    memcpy(&head, message, sizeof head);
    return filter->bits[key] >> message_filter_get_bit(head) & 1;
}

#endif
