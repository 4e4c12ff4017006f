#include "diff/line_index.h"

#include "base/hash.h"
#include "diff/varying.h"
#include "ingest/log_scan.h"
#include "io/log_chunk.h"

enum { MAX_INDEXED_TEMPLATES = 16384, MAX_STREAMS = 16384, MAX_IN_STREAM = 65536, MAX_OCCURRENCES = 262144 };
/* After the total limit, each stream still stores this minimum, so that late templates are compared. */
enum { MIN_IN_STREAM = 16, MAX_WITH_REPEATS = 4096 };
enum { LINE_CACHE_BITS = 12, STEP_BYTES = 4 * LOG_CHUNK_SIZE };

struct ReadProgress {
    uint64_t name, version; /* of the IndexedLog */
    int64_t offset, lines;
};

/* What a debug line adds to the index. */
typedef struct {
    int32_t stream; /* its index, or -1 if the line adds nothing */
    uint32_t digest;
} LineEffect;

typedef struct {
    uint64_t key;
    LineEffect effect;
} LineCacheEntry;

/* Most debug lines repeat an earlier one but for their clocks, so the effects of recent ones are cached. */
struct LineCache {
    LineCacheEntry entries[1 << LINE_CACHE_BITS];
    MatchCache matches; /* kept between the cursors of successive steps */
};

static const LineEffect NO_EFFECT = {-1, 0};

/* State for reading one chunk of a log. */
typedef struct {
    LineIndex *index;
    const LineNoise *noise;
    const DiffInputLog *log;
    const LogPosition *position; /* the cursor's */
} IndexReadState;

/* Without a test marker, all console output may be boot output. */
static bool is_before_test(const IndexReadState *state, const LineHeader *header)
{
    int64_t test = model_find_test(state->log->model, 0)->begun.line;
    return state->log->role != ROLE_GEM5 && header->section != SECTION_TRACE &&
           (!test || state->position->line < test);
}

/* Returns the line's type, adding it if it is new; NULL past the limit. */
static LineKind *find_line_kind(const IndexReadState *state, const LineHeader *header,
                                const LineTemplate *template)
{
    LineIndex *index = state->index;
    int64_t existing_index = hash_map_get(&index->templates, template->hash);
    if (existing_index >= 0)
        return &index->kinds.items[existing_index];
    if (index->kinds.count == MAX_INDEXED_TEMPLATES) {
        index->kinds_full = true;
        return NULL;
    }
    LineKind kind = {.template_hash = template->hash,
                     .group_hash = line_hash_group(header->message),
                     .roles = classify_values(header->message, template),
                     .first = *state->position,
                     .from_hip = header->section == SECTION_HIP,
                     .needs_flag = header->section == SECTION_TRACE ||
                                   (header->is_unprefixed && state->log->model->flags_seen),
                     .varies = line_kind_varies(header->message),
                     .before_test = is_before_test(state, header)};
    kind.roles.vary |= (uint32_t)MAX(hash_map_get(&state->noise->templates, kind.template_hash), 0);
    if (hash_map_get(&index->groups, kind.group_hash) < 0)
        hash_map_put(&index->groups, kind.group_hash, index->kinds.count);
    hash_map_put(&index->templates, kind.template_hash, index->kinds.count);
    *VEC_PUSH(index->kinds) = kind;
    return &index->kinds.items[index->kinds.count - 1];
}

/* gem5 names an event that has no object by a serial number. */
static uint64_t make_stream_key(const IndexReadState *state, const LineKind *kind, Span object)
{
    uint64_t key = hash_text(kind->template_hash, state->log->device);
    return hash_bytes(key, object.data, is_listed(LIST_UNNAMED_OBJECTS, object) ? 0 : object.length);
}

static LineEffect find_stream(const IndexReadState *state, const LineKind *kind, Span object,
                              const LineTemplate *template)
{
    LineIndex *index = state->index;
    uint64_t key = make_stream_key(state, kind, object);
    int64_t existing_index = hash_map_get(&index->stream_keys, key);
    if (existing_index < 0 && index->streams.count == MAX_STREAMS) {
        index->values_full = true;
        return NO_EFFECT;
    }
    if (existing_index < 0) {
        existing_index = (int64_t)index->streams.count;
        hash_map_put(&index->stream_keys, key, index->streams.count);
        *VEC_PUSH(index->streams) = (LineStream){.key = key, .kind = (size_t)(kind - index->kinds.items)};
    }
    if (index->streams.items[existing_index].full)
        return NO_EFFECT;
    return (LineEffect){(int32_t)existing_index, (uint32_t)hash_values(template, kind->roles)};
}

static void add_occurrence(const IndexReadState *state, LineStream *stream, uint32_t digest)
{
    LineIndex *index = state->index;
    size_t count = stream->lines.count;
    if (stream->full)
        return;
    if (count >= (index->occurrence_count < MAX_OCCURRENCES ? MAX_WITH_REPEATS : 1) &&
        stream->lines.items[count - 1].digest == digest) {
        stream->length++;
        return;
    }
    stream->full = count >= (index->occurrence_count < MAX_OCCURRENCES ? MAX_IN_STREAM : MIN_IN_STREAM);
    index->values_full |= stream->full;
    if (stream->full)
        return;
    *VEC_PUSH(stream->lines) = (LineOccurrence){digest, state->position->log, state->position->line,
                                                state->position->offset, stream->length++};
    index->occurrence_count++;
}

/* Returns whether a rule matched, other than the catch-all rules for gem5's warn and info lines. */
static bool has_specific_rule(const Parser *parser, const LineHeader *header)
{
    VEC_EACH (event, parser->events)
        if (event->kind == EVENT_IGNORE ? header->section != SECTION_GEM5 || event->rule->is_user_defined
                                        : event->kind != EVENT_WARNING)
            return true;
    return false;
}

/* Adds the line's template and stream if they are new. */
static LineEffect classify_line(const IndexReadState *state, LogCursor *cursor)
{
    LineHeader header = log_cursor_parse_events(cursor);
    if (has_specific_rule(&cursor->parser, &header) || !span_trim(header.message).length ||
        is_listed(LIST_MESSAGES, header.message))
        return NO_EFFECT;
    LineTemplate template;
    template_parse(&template, header.message);
    const LineKind *kind = find_line_kind(state, &header, &template);
    if (!kind || kind->varies || !template.count || is_before_test(state, &header))
        return NO_EFFECT;
    return find_stream(state, kind, header.object, &template);
}

/* Hashes the log's index and the text of a debug line after its tick. Returns 0 for any other line. */
static uint64_t make_cache_key(const IndexReadState *state, LogCursor *cursor)
{
    const LineHeader *header = log_cursor_get_header(cursor);
    const char *start = header->tick.data + header->tick.length,
               *end = cursor->text.data + cursor->text.length;
    int64_t words[2];
    if (header->section != SECTION_TRACE || !header->tick.length || end - start < (ptrdiff_t)sizeof words ||
        cursor->has_carriage_return)
        return 0;
    /* Two independent chains halve the latency. */
    uint64_t keys[2] = {HASH_SEED + (uint64_t)state->position->log * LINE_LIMIT, (uint64_t)(end - start)};
    for (end -= sizeof words; start < end; start += sizeof words) {
        memcpy(words, start, sizeof words);
        keys[0] = hash_number(keys[0], words[0]);
        keys[1] = hash_number(keys[1], words[1]);
    }
    memcpy(words, end, sizeof words);
    return hash_number(hash_number(keys[0], words[0]), (int64_t)hash_number(keys[1], words[1]));
}

static void add_line(const IndexReadState *state, LogCursor *cursor)
{
    uint64_t key = make_cache_key(state, cursor);
    LineCacheEntry *entry = &state->index->cache->entries[key >> (64 - LINE_CACHE_BITS)];
    if (!key || entry->key != key) {
        entry->key = key;
        entry->effect = classify_line(state, cursor);
    }
    if (entry->effect.stream >= 0)
        add_occurrence(state, &state->index->streams.items[entry->effect.stream], entry->effect.digest);
}

static void read_chunk(IndexReadState *state, const IndexedLog *source, int log_index,
                       struct ReadProgress *progress)
{
    LogCursor cursor = log_cursor_open(&source->file, source->job.rules, source->job.log_format);
    cursor.parser.for_model = true;
    cursor.parser.match_cache = state->index->cache->matches;
    cursor.end = state->log->model->offset;
    log_cursor_seek_before(&cursor, make_position(log_index, progress->lines + 1, progress->offset));
    state->position = &cursor.position;
    bool has_line;
    while ((has_line = log_cursor_scan(&cursor, NULL, INT64_MAX))) {
        add_line(state, &cursor);
        if (log_cursor_needs_read(&cursor) && cursor.next_offset - progress->offset >= STEP_BYTES)
            break;
    }
    progress->lines = cursor.position.line;
    progress->offset = has_line ? cursor.next_offset : cursor.end;
    progress->version = source->version;
    state->index->cache->matches = cursor.parser.match_cache;
    cursor.parser.match_cache = (MatchCache){0};
    state->position = NULL;
    log_cursor_close(&cursor);
}

static bool is_progress_valid(const struct ReadProgress *progress, const DiffInput *input, size_t log)
{
    const IndexedLog *source = diff_input_get_log(input, (int)log);
    return !progress->offset ||
           (source && progress->name == hash_text(HASH_SEED, source->name) &&
            progress->offset <= input->logs.items[log].model->offset && progress->version == source->version);
}

bool line_index_step(LineIndex *index, const DiffInput *input, const LineNoise *noise)
{
    bool is_valid = true;
    VEC_EACH (progress, index->progress)
        is_valid &= is_progress_valid(progress, input, (size_t)(progress - index->progress.items));
    if (!is_valid) {
        line_index_free(index);
        return true;
    }
    for (size_t i = 0; i < input->logs.count; i++) {
        const DiffInputLog *log = &input->logs.items[i];
        struct ReadProgress *progress =
            i < index->progress.count ? &index->progress.items[i] : VEC_PUSH(index->progress);
        const IndexedLog *source = diff_input_get_log(input, (int)i);
        if (!source || log->role == ROLE_EVIDENCE || progress->offset >= log->model->offset)
            continue;
        progress->name = hash_text(HASH_SEED, log->name);
        if (!index->cache)
            index->cache = xcalloc(1, sizeof *index->cache);
        read_chunk(&(IndexReadState){index, noise, log, NULL}, source, (int)i, progress);
        return true;
    }
    return false;
}

void line_index_free(LineIndex *index)
{
    VEC_EACH (stream, index->streams)
        VEC_FREE(stream->lines);
    VEC_FREE(index->streams);
    VEC_FREE(index->kinds);
    VEC_FREE(index->progress);
    if (index->cache)
        match_cache_free(&index->cache->matches);
    free(index->cache);
    hash_map_free(&index->groups);
    hash_map_free(&index->stream_keys);
    hash_map_free(&index->templates);
    *index = (LineIndex){0};
}
