#include "memory/store.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/path.h"
#include "io/directory_listing.h"
#include "io/files.h"
#include "memory/session_plan.h"
#include "memory/snapshot_json.h"
#include "run/liveness.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_FILE_SIZE = 8 << 20,
    MAX_STATES_PER_PROCESS = 128,
    MAX_HISTORY_BYTES = 16 << 20, /* shared equally among a session's processes */
    MAX_STORED_SESSIONS = 32,
    PRUNE_INTERVAL = 16, /* new states of one process */
    PROCESS_KEY_LENGTH = 16
};
#define FLUSH_INTERVAL (5 * SECOND)

typedef struct {
    char *process, *path;
    json_t *document;
    uint64_t state_hash;
    int64_t flushed_until;
    bool is_dirty;
    unsigned state_count;
} StoredState;

struct SnapshotWriter {
    SnapshotStoreLocation location;
    char *directory;
    VEC(StoredState) states;
};

ShortString snapshot_format_file_name(const GpuSnapshot *snapshot)
{
    /* A hash keeps an untrusted process id out of the path. */
    return format_short_string("%0*" PRIx64 "-%019" PRId64 ".json", PROCESS_KEY_LENGTH,
                               hash_text(HASH_SEED, snapshot->process), snapshot->time);
}

/* NULL without a token or a state directory. */
static char *get_state_directory(const char *session_directory)
{
    char *state_home = path_get_state_home(), *token = session_read_token(session_directory),
         *directory = NULL;
    if (state_home && token)
        directory =
            xasprintf("%s/" SNAPSHOT_DIRECTORY "/%016" PRIx64, state_home, hash_text(HASH_SEED, token));
    free(token);
    free(state_home);
    return directory;
}

static Strings list_store_directories(const RunDirectory *run)
{
    Strings directories = {0};
    const char *session_directory = run_get_session_directory(run);
    if (run->directory)
        *VEC_PUSH(directories) = path_join(run->directory, SNAPSHOT_DIRECTORY);
    if (session_directory && !str_equals(session_directory, run->directory))
        *VEC_PUSH(directories) = path_join(session_directory, SNAPSHOT_DIRECTORY);
    char *state_directory = get_state_directory(session_directory);
    if (state_directory)
        *VEC_PUSH(directories) = state_directory;
    return directories;
}

/* Each write replaces a file, and so changes the directory. */
uint64_t snapshot_store_compute_change_hash(const RunDirectory *run)
{
    Strings directories = list_store_directories(run);
    uint64_t hash = HASH_SEED;
    VEC_EACH (directory, directories)
        hash = hash_file_status(hash, *directory);
    strings_free(&directories);
    return hash;
}

uint64_t snapshot_store_hash_state(uint64_t hash, const DirectoryListing *listing)
{
    if (!listing_has_any(listing, "session,manifest.json"))
        return hash;
    char *nested_path = path_join(listing->path, "session");
    char *directory = get_state_directory(file_is_directory(nested_path) ? nested_path : listing->path);
    if (directory && file_exists(directory))
        hash = hash_file_status(hash, directory);
    free(directory);
    free(nested_path);
    return hash;
}

static bool starts_process_group(const Strings *names, size_t index)
{
    return !index || strncmp(names->items[index], names->items[index - 1], PROCESS_KEY_LENGTH) != 0;
}

/* Divides the paths of a directory's snapshots into the newest that fit the limits, and the others. */
static void partition_files(const char *directory, Strings *newest, Strings *older)
{
    Strings entries = {0}, names = {0};
    directory_list(directory, &entries, NULL);
    for (size_t i = entries.count; i-- > 0;)
        if (str_ends_with(entries.items[i], ".json") && entries.items[i][0] != '.')
            strings_add(&names, entries.items[i]);
    int64_t process_count = 0, byte_count = 0, total_bytes = 0, state_count = 0;
    for (size_t i = 0; i < names.count; i++)
        process_count += starts_process_group(&names, i);
    for (size_t i = 0; i < names.count; i++) {
        if (starts_process_group(&names, i))
            byte_count = state_count = 0;
        char *path = path_join(directory, names.items[i]);
        struct stat status;
        bool fits = state_count++ < MAX_STATES_PER_PROCESS &&
                    byte_count <= MAX_HISTORY_BYTES / process_count && total_bytes <= 2 * MAX_HISTORY_BYTES;
        if (fits && lstat(path, &status) == 0 && status.st_size <= MAX_FILE_SIZE) {
            byte_count += status.st_size;
            total_bytes += status.st_size;
        }
        *(fits ? VEC_PUSH(*newest) : VEC_PUSH(*older)) = path;
    }
    strings_free(&names);
    strings_free(&entries);
}

void snapshot_store_list_state_files(const RunDirectory *run, Strings *paths)
{
    char *directory = get_state_directory(run_get_session_directory(run));
    Strings older = {0};
    if (directory)
        partition_files(directory, paths, &older);
    strings_free(&older);
    free(directory);
}

static void remove_oldest_sessions(const char *current_directory)
{
    char *root = path_get_parent(current_directory);
    Strings names = {0};
    directory_list(root, &names, NULL);
    for (size_t count = names.count; count > MAX_STORED_SESSIONS; count--) {
        char *oldest = NULL;
        int64_t oldest_time = INT64_MAX;
        VEC_EACH (name, names) {
            char *path = path_join(root, *name);
            int64_t time = get_mtime(path);
            if (time != UNKNOWN && time < oldest_time && !str_equals(path, current_directory)) {
                free(oldest);
                oldest = xstrdup(path);
                oldest_time = time;
            }
            free(path);
        }
        if (oldest)
            directory_remove(oldest);
        free(oldest);
    }
    strings_free(&names);
    free(root);
}

static void prune_state_store(const char *directory)
{
    Strings newest = {0}, older = {0};
    partition_files(directory, &newest, &older);
    VEC_EACH (path, older)
        unlink(*path);
    strings_free(&newest);
    strings_free(&older);
    remove_oldest_sessions(directory);
}

/* Takes ownership of `directory`. */
static SnapshotWriter *create_writer(SnapshotStoreLocation location, char *directory)
{
    SnapshotWriter *writer = xcalloc(1, sizeof *writer);
    *writer = (SnapshotWriter){.location = location, .directory = directory};
    return writer;
}

SnapshotWriter *snapshot_writer_open_in(const char *run_directory)
{
    return create_writer(SNAPSHOT_STORE_RUN, path_join(run_directory, SNAPSHOT_DIRECTORY));
}

SnapshotWriter *snapshot_writer_open(const RunDirectory *run, SnapshotStoreLocation location, Error *error)
{
    if (location == SNAPSHOT_STORE_RUN)
        return snapshot_writer_open_in(run->directory);
    char *directory = get_state_directory(run_get_session_directory(run));
    if (directory)
        return create_writer(location, directory);
    error_set_for_path(error, run->path,
                       "cannot store snapshots without a session token and a state directory");
    return NULL;
}

static bool flush_state(const SnapshotWriter *writer, StoredState *state, Error *error)
{
    if (!state->is_dirty)
        return true;
    struct stat status;
    if (lstat(writer->directory, &status) == 0 && !S_ISDIR(status.st_mode))
        return error_set_for_path(error, writer->directory, "not a directory, so snapshots cannot be stored");
    char *text = json_dumps(state->document, JSON_COMPACT | JSON_ENSURE_ASCII);
    Buf line = {0};
    buf_printf(&line, "%s\n", text);
    unsigned mode = writer->location == SNAPSHOT_STORE_RUN ? 0777 : 0700;
    state->is_dirty = !directory_make(writer->directory, mode, error) ||
                      !file_write(state->path, line.data, line.length, true, error);
    buf_free(&line);
    free(text);
    return !state->is_dirty;
}

static StoredState *get_stored_state(SnapshotWriter *writer, const char *process)
{
    VEC_EACH (state, writer->states)
        if (str_equals(state->process, process))
            return state;
    StoredState *state = VEC_PUSH(writer->states);
    state->process = xstrdup(process);
    return state;
}

static bool extend_state(const SnapshotWriter *writer, StoredState *state, const GpuSnapshot *snapshot,
                         Error *error)
{
    static const char *const keys[] = {"unchanged_until", "last_console_line", "last_sample"};
    json_t *update = gpu_snapshot_to_json(&(GpuSnapshot){.unchanged_until = snapshot->unchanged_until,
                                                         .last_console_line = snapshot->last_console_line,
                                                         .last_sample = snapshot->last_sample});
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_set(state->document, keys[i], json_object_get(update, keys[i]));
    json_decref(update);
    state->is_dirty = true;
    if (snapshot->unchanged_until - state->flushed_until < FLUSH_INTERVAL)
        return true;
    state->flushed_until = snapshot->unchanged_until;
    return flush_state(writer, state, error);
}

bool snapshot_writer_add(SnapshotWriter *writer, const GpuSnapshot *snapshot, bool *changed, Error *error)
{
    StoredState *state = get_stored_state(writer, snapshot->process);
    uint64_t state_hash = gpu_snapshot_hash_state(snapshot);
    *changed = !state->document || state_hash != state->state_hash;
    /* After the clock was set back, extending would store an interval of negative length. */
    if (!*changed && snapshot->unchanged_until >= state->flushed_until)
        return extend_state(writer, state, snapshot, error);
    bool stored = flush_state(writer, state, error);
    json_decref(state->document);
    free(state->path);
    state->path = path_join(writer->directory, snapshot_format_file_name(snapshot).text);
    state->document = gpu_snapshot_to_json(snapshot);
    state->state_hash = state_hash;
    state->flushed_until = snapshot->unchanged_until;
    state->is_dirty = true;
    stored = flush_state(writer, state, error) && stored;
    if (writer->location == SNAPSHOT_STORE_STATE && state->state_count++ % PRUNE_INTERVAL == 0)
        prune_state_store(writer->directory);
    return stored;
}

bool snapshot_writer_close(SnapshotWriter *writer, Error *error)
{
    if (!writer)
        return true;
    bool stored = true;
    VEC_EACH (state, writer->states) {
        stored = flush_state(writer, state, error) && stored;
        json_decref(state->document);
        free(state->process);
        free(state->path);
    }
    VEC_FREE(writer->states);
    free(writer->directory);
    free(writer);
    return stored;
}

/* Samples of different readers are continuous if the simulator's tick has not changed between them. */
static void continue_activity(const SimulatorSample *earlier, SimulatorSample *later)
{
    if (!earlier || !later || earlier->pid != later->pid || earlier->tick == UNKNOWN ||
        earlier->tick != later->tick || earlier->activity < ACTIVITY_WAITING ||
        (later->activity && later->activity != earlier->activity))
        return;
    later->activity = earlier->activity;
    later->activity_since = MIN(earlier->activity_since, later->activity_since);
}

static void merge_snapshot(GpuSnapshot *previous, GpuSnapshot *snapshot)
{
    if (snapshot->unchanged_until > previous->unchanged_until) {
        previous->unchanged_until = snapshot->unchanged_until;
        previous->last_console_line = snapshot->last_console_line;
        continue_activity(previous->last_sample, snapshot->last_sample);
        free(previous->last_sample);
        previous->last_sample = snapshot->last_sample;
        snapshot->last_sample = NULL;
    }
    gpu_snapshot_free(snapshot);
}

const GpuSnapshot *snapshot_history_append(SnapshotHistory *history, GpuSnapshot *snapshot)
{
    GpuSnapshots *snapshots = &history->snapshots;
    size_t index = 0, state_count = 0;
    for (; index < snapshots->count && strcmp(snapshots->items[index].process, snapshot->process) <= 0;
         index++)
        state_count += str_equals(snapshots->items[index].process, snapshot->process);
    if (state_count &&
        gpu_snapshot_hash_state(&snapshots->items[index - 1]) == gpu_snapshot_hash_state(snapshot)) {
        merge_snapshot(&snapshots->items[index - 1], snapshot);
        return &snapshots->items[index - 1];
    }
    (void)VEC_PUSH(*snapshots);
    memmove(&snapshots->items[index + 1], &snapshots->items[index],
            (snapshots->count - 1 - index) * sizeof *snapshot);
    snapshots->items[index] = *snapshot;
    *snapshot = (GpuSnapshot){0};
    if (state_count >= MAX_STATES_PER_PROCESS) {
        gpu_snapshot_free(&snapshots->items[index - state_count]);
        VEC_REMOVE(*snapshots, &snapshots->items[index - state_count]);
        index--;
    }
    return &snapshots->items[index];
}

static void load_directory(const char *directory, GpuSnapshots *snapshots, Strings *errors)
{
    Strings newest = {0}, older = {0};
    partition_files(directory, &newest, &older);
    VEC_EACH (path, newest) {
        Buf text = {0};
        Error error;
        GpuSnapshot snapshot;
        if (file_read_text(*path, MAX_FILE_SIZE, &text, &error) &&
            gpu_snapshot_parse((Span){buf_get_text(&text), text.length}, &snapshot, &error))
            *VEC_PUSH(*snapshots) = snapshot;
        else if (file_exists(*path))
            *VEC_PUSH(*errors) = xasprintf("%s: %s", *path, error_get_reason(&error, *path));
        buf_free(&text);
    }
    strings_free(&newest);
    strings_free(&older);
}

static int compare_snapshots(const void *left, const void *right)
{
    const GpuSnapshot *a = left, *b = right;
    int order = strcmp(a->process, b->process);
    return order ? order : (a->time > b->time) - (a->time < b->time);
}

SnapshotHistory snapshot_history_load(const RunDirectory *run)
{
    SnapshotHistory history = {0};
    GpuSnapshots loaded = {0};
    Strings directories = list_store_directories(run);
    VEC_EACH (directory, directories)
        load_directory(*directory, &loaded, &history.errors);
    strings_free(&directories);
    VEC_SORT(loaded, compare_snapshots);
    VEC_EACH (snapshot, loaded)
        snapshot_history_append(&history, snapshot);
    VEC_FREE(loaded);
    return history;
}

void snapshot_history_free(SnapshotHistory *history)
{
    gpu_snapshots_free(&history->snapshots);
    strings_free(&history->errors);
}
