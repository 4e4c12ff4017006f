#include "ingest/simd_prefilter.h"

#include "ingest/match.h"
#include "ingest/simd_scan.h"

bool prefilter_set_prefix(LinePrefix *prefix, const char *line, const LineHeader *header)
{
    size_t length = (size_t)(header->object.data - line),
           exact = header->timestamp.length ? CENTURY_LENGTH : 0;
    if (length >= PREFILTER_PREFIX_LIMIT || header->tick.length > SAFE_TICK_DIGITS ||
        header->object.data != header->tick.data + header->tick.length + 2 || *header->object.data < 'a')
        return false;
    prefix->length = length;
    prefix->timestamp_length = header->timestamp.length;
    prefix->tick_start = (size_t)(header->tick.data - line);
    prefix->tick_length = header->tick.length;
    memset(prefix->low, 0, sizeof prefix->low);
    memset(prefix->range, 0xff, sizeof prefix->range);
    for (size_t i = 0; i < prefix->length; i++) {
        bool varies = i >= exact && is_digit(line[i]);
        prefix->low[i] = varies ? '0' : (unsigned char)line[i];
        prefix->range[i] = varies ? 9 : 0;
    }
    /* An object that starts with a capital may be a flag's name. */
    prefix->low[prefix->length] = 'a';
    prefix->range[prefix->length] = 'z' - 'a';
    return true;
}

#ifdef __x86_64__
#include <immintrin.h>

bool prefilter_is_available(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

PREFILTER_TARGET static inline __m256i load_vector(const void *address)
{
    return _mm256_loadu_si256(address);
}

PREFILTER_TARGET static inline uint64_t masks_to_bits(__m256i first, __m256i second)
{
    return (unsigned)_mm256_movemask_epi8(first) | (uint64_t)(unsigned)_mm256_movemask_epi8(second) << 32;
}

/* Returns a bit for each of the 64 bytes at `cursor` that is a control character or not ASCII. */
PREFILTER_TARGET static inline uint64_t find_unprintable_bits(const char *cursor)
{
    const __m256i space = _mm256_set1_epi8(' ');
    return masks_to_bits(_mm256_subs_epi8(load_vector(cursor), space),
                         _mm256_subs_epi8(load_vector(cursor + 32), space));
}

PREFILTER_TARGET static inline uint64_t find_space_bits(const char *cursor)
{
    const __m256i space = _mm256_set1_epi8(' ');
    return masks_to_bits(_mm256_cmpeq_epi8(space, load_vector(cursor)),
                         _mm256_cmpeq_epi8(space, load_vector(cursor + 32)));
}

/* Flags the bytes at which simd_find_fatal_message may stop, with a few false positives such as "nonz". A
 * byte's low nibble selects the delta to the byte expected three positions later. */
PREFILTER_TARGET static inline __m256i find_fatal_message_hints(const char *cursor)
{
    static const signed char deltas[16] = {-128, -128, -128, -128, -128, '!' - 'u', -128,      -128,
                                           -128, -128, -128, -128, -128, -128,      ':' - '.', -128};
    __m256i table = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)deltas));
    return _mm256_cmpeq_epi8(
        _mm256_add_epi8(load_vector(cursor), _mm256_shuffle_epi8(table, load_vector(cursor))),
        load_vector(cursor + 3));
}

/* Stores in `positions` the offsets of the unprintable bytes of `text`, up to any fatal message, and returns
 * their count. Two offsets per 64 bytes are written unconditionally, to avoid a mispredicted branch. */
PREFILTER_TARGET static inline size_t list_unprintable_offsets(const char *text, size_t length,
                                                               uint16_t *positions)
{
    uint16_t *next = positions;
    __m256i hints = _mm256_setzero_si256();
    size_t offset = 0;
    for (; offset < length; offset += 64) {
        hints |= find_fatal_message_hints(text + offset) | find_fatal_message_hints(text + offset + 32);
        uint64_t found = find_unprintable_bits(text + offset);
        int64_t count = _mm_popcnt_u64(found);
        next[0] = (uint16_t)(offset + _tzcnt_u64(found));
        next[1] = (uint16_t)(offset + _tzcnt_u64(found = _blsr_u64(found)));
        for (int64_t i = 2; __builtin_expect(i < count, 0); i++)
            next[i] = (uint16_t)(offset + _tzcnt_u64(found = _blsr_u64(found)));
        next += count;
    }
    const char *fatal_message =
        _mm256_testz_si256(hints, hints) ? NULL : simd_find_fatal_message(text, text + offset);
    while (fatal_message && next > positions && text + next[-1] > fatal_message)
        next--;
    return (size_t)(next - positions);
}

/* Line ends are listed first, to remove the data dependency between consecutive lines. */
PREFILTER_TARGET void prefilter_scan_lines(const MessageFilter *filter, const LinePrefix *prefix,
                                           const char *line, const char *stop, PrefilterResult *result)
{
    const __m256i zero = _mm256_setzero_si256(),
                  bias[2] = {_mm256_sub_epi8(zero, load_vector(prefix->low)),
                             _mm256_sub_epi8(zero, load_vector(prefix->low + 32))},
                  range[2] = {load_vector(prefix->range), load_vector(prefix->range + 32)};
    const char *start = line, *last_line = NULL;
    const size_t prefix_length = prefix->length;
    CandidateLine *candidate = result->candidates;
    int64_t number = 0;
    uint16_t ends[PREFILTER_MAX_DISTANCE + 2];
    size_t count =
        line < stop ? list_unprintable_offsets(line, MIN((size_t)(stop - line), result->max_distance), ends)
                    : 0;
    while (count && start + ends[count - 1] >= stop)
        count--;
    const uint16_t *index = ends, *last = ends + count;
    for (; index < last; index++) {
        __m256i excess = _mm256_subs_epu8(_mm256_add_epi8(load_vector(line), bias[0]), range[0]) |
                         _mm256_subs_epu8(_mm256_add_epi8(load_vector(line + 32), bias[1]), range[1]);
        const char *end = start + *index, *object = line + prefix_length,
                   *message = object + _tzcnt_u64(find_space_bits(object)) + 1;
        if (!_mm256_testz_si256(excess, excess) || memcmp(message - 2, ": ", 2) != 0 || *message <= ' ' ||
            message > end)
            break;
        if (__builtin_expect(*end != '\n', 0)) {
            if (*end != '\r' || end[1] != '\n' || index + 1 == last)
                break;
            index++;
        }
        *candidate = (CandidateLine){line, message, end, ++number};
        candidate += !filter || message_filter_accepts(filter, message);
        last_line = line;
        line = start + *index + 1;
    }
    result->next = line;
    result->last_line = last_line;
    result->line_count = number;
    result->candidate_count = (size_t)(candidate - result->candidates);
    result->exhausted = index == last && number;
}

#else

bool prefilter_is_available(void)
{
    return false;
}

void prefilter_scan_lines(const MessageFilter *filter, const LinePrefix *prefix, const char *line,
                          const char *stop, PrefilterResult *result)
{
    (void)filter, (void)prefix, (void)stop;
    result->next = line;
    result->line_count = 0;
    result->candidate_count = 0;
    result->exhausted = false;
}

#endif
