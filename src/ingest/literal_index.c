#include "ingest/literal_index.h"

#include <strings.h>

/* Literals are hashed by their first KEY_LENGTH bytes, with the case bit of each set. */
enum { KEY_LENGTH = 3, CASE_BITS = 0x202020 };

static inline uint32_t append_to_key(uint32_t key, char byte)
{
    return key << 8 | (unsigned char)byte;
}

/* Only the last KEY_LENGTH bytes of `key` count. */
static inline size_t hash_key(uint32_t key)
{
    return (key | CASE_BITS) * (UINT32_C(0x9e3779b1) << 8) >> (32 - LITERAL_BUCKET_BITS);
}

LiteralIndex *literal_index_new(void)
{
    return xcalloc(1, sizeof(LiteralIndex));
}

/* Takes ownership of the text of `literal`. */
static void add_literal(LiteralIndex *index, Literal literal, uint64_t tags)
{
    if (literal.text.length < KEY_LENGTH) {
        index->unfiltered_tags |= tags;
        free((char *)literal.text.data);
        return;
    }
    uint32_t key = 0;
    for (size_t i = 0; i < KEY_LENGTH; i++)
        key = append_to_key(key, literal.text.data[i]);
    uint32_t *bucket = &index->buckets[hash_key(key)];
    for (uint32_t next = *bucket; next; next = index->entries.items[next - 1].next) {
        LiteralEntry *entry = &index->entries.items[next - 1];
        if (entry->literal.caseless == literal.caseless &&
            span_equals(entry->literal.text, literal.text.data)) {
            entry->tags |= tags;
            free((char *)literal.text.data);
            return;
        }
    }
    *VEC_PUSH(index->entries) = (LiteralEntry){literal, tags, *bucket};
    *bucket = (uint32_t)index->entries.count;
}

static Literals find_pattern_literals(const Pattern *pattern)
{
    if (pattern->regex)
        return find_required_literals(span_from_string(regex_get_pattern(pattern->regex)));
    Literals literals = {0};
    Span longest = span_from_string("");
    VEC_EACH (segment, pattern->segments)
        if (segment->length > longest.length)
            longest = (Span){segment->literal, segment->length};
    *VEC_PUSH(literals) = (Literal){{xstrndup(longest.data, longest.length), longest.length}, false};
    return literals;
}

void literal_index_add(LiteralIndex *index, const Pattern *pattern, uint64_t tags)
{
    Literals literals = find_pattern_literals(pattern);
    if (!literals.count)
        index->unfiltered_tags |= tags;
    VEC_EACH (literal, literals)
        add_literal(index, *literal, tags);
    VEC_FREE(literals);
}

static inline bool starts_with_literal(const char *text, size_t length, const Literal *literal)
{
    Span expected = literal->text;
    /* The last byte rejects most literals that share their first bytes with `text`. */
    if (expected.length > length ||
        ((text[expected.length - 1] ^ expected.data[expected.length - 1]) & ~0x20))
        return false;
    if (literal->caseless)
        return strncasecmp(text, expected.data, expected.length) == 0;
    return memcmp(text, expected.data, expected.length) == 0;
}

/* Adds to `hits` the entries from `next` on whose literal is at offset `start` of `text`. It is not inlined,
 * so that the scan keeps its variables in registers. */
__attribute__((noinline)) static void match_bucket(const LiteralIndex *index, uint32_t next, Span text,
                                                   size_t start, LiteralMatches *hits)
{
    while (next) {
        const LiteralEntry *entry = &index->entries.items[next - 1];
        if (starts_with_literal(text.data + start, text.length - start, &entry->literal))
            *hits = (LiteralMatches){hits->tags | entry->tags, start};
        next = entry->next;
    }
}

LiteralMatches literal_index_scan(const LiteralIndex *index, Span text)
{
    LiteralMatches hits = {0};
    uint32_t key = 0;
    for (size_t i = 0; i < text.length; i++) {
        key = append_to_key(key, text.data[i]);
        uint32_t first = index->buckets[hash_key(key)];
        if (__builtin_expect(first != 0, 0) && i + 1 >= KEY_LENGTH)
            match_bucket(index, first, text, i + 1 - KEY_LENGTH, &hits);
    }
    if (index->unfiltered_tags)
        return (LiteralMatches){hits.tags | index->unfiltered_tags, text.length};
    return hits;
}

void literal_index_free(LiteralIndex *index)
{
    if (!index)
        return;
    VEC_EACH (entry, index->entries)
        free((char *)entry->literal.text.data);
    VEC_FREE(index->entries);
    free(index);
}
