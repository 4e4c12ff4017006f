#include "run/manifest.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/path.h"
#include "io/files.h"
#include "run/run_internal.h"
#include "run/settings.h"

#include <pthread.h>

#define MANIFEST_NAME "run-manifest.tsv"
#define TASK_DEPTH_LIMIT 4

enum { MAX_CACHED_LINES = 20000 };

typedef struct {
    char *directory;
    size_t line;
    bool accepted;
    uint64_t digest; /* of the line's cells */
} ManifestEntry;

typedef struct {
    char *path;
    uint64_t change_hash;
    VEC(ManifestEntry) entries; /* sorted by directory, then by ascending priority */
    DelimitedTable lines;       /* empty after eviction */
    char *error;
} Manifest;

/* Manifests are cached: all runs of a task share one, and an archive interleaves its tasks. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(Manifest) manifests;

static char *find_manifest(const char *task)
{
    static const char *const names[] = {"tests/" MANIFEST_NAME, MANIFEST_NAME};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *path = path_join(task, names[i]);
        if (file_is_regular(path))
            return path;
        free(path);
    }
    return NULL;
}

char *manifest_find_in_task(const DirectoryListing *task)
{
    bool likely =
        listing_has_any(task, "tests," MANIFEST_NAME) && !str_equals(path_get_name(task->path), "tests");
    return likely ? find_manifest(task->path) : NULL;
}

char *manifest_find_above(const char *directory)
{
    char *task = xstrdup(directory), *found = NULL;
    for (int depth = 0; !found && depth < TASK_DEPTH_LIMIT && !str_equals(path_get_name(task), "artifacts");
         depth++) {
        char *parent = path_get_parent(task);
        free(task);
        task = parent;
        found = find_manifest(task);
    }
    free(task);
    return found;
}

static char *get_task_directory(const char *manifest)
{
    char *directory = path_get_parent(manifest);
    if (!str_equals(path_get_name(directory), "tests"))
        return directory;
    char *task = path_get_parent(directory);
    free(directory);
    return task;
}

/* Returns the current directory of the run in `line`. Recorded paths are stale after a task is copied, so
 * only the part after artifacts/<task>/ is used. */
static char *resolve_run_directory(const KeyValueList *line, const char *task)
{
    static const char *const columns[] = {"artifact_dir", "output_dir", "row_id"};
    const char *value = NULL;
    for (size_t i = 0; i < COUNT_OF(columns) && !value; i++)
        if (!str_equals(key_values_get(line, columns[i]), "-"))
            value = key_values_get(line, columns[i]);
    if (!value)
        return xstrdup("");
    const char *artifacts = str_starts_with(value, "artifacts/") ? value : strstr(value, "/artifacts/");
    bool is_below_task = is_path_below(value, task);
    if (artifacts && !is_below_task) {
        value = strchr(artifacts + 1, '/') + 1;
        if (!str_equals(path_get_name(task), "artifacts") && strchr(value, '/'))
            value = strchr(value, '/') + 1;
    }
    char *joined = value[0] == '/' ? xstrdup(value) : path_join(task, value),
         *location = path_make_absolute(joined);
    free(joined);
    return location;
}

static int compare_by_directory(const void *a, const void *b)
{
    return strcmp(((const ManifestEntry *)a)->directory, ((const ManifestEntry *)b)->directory);
}

/* The first accepted line outranks others for the same directory; without one, the last line does. */
static int compare_by_directory_and_priority(const void *left, const void *right)
{
    const ManifestEntry *a = left, *b = right;
    int order = compare_by_directory(a, b), later = (a->line > b->line) - (a->line < b->line);
    if (order || a->accepted != b->accepted)
        return order ? order : a->accepted - b->accepted;
    return a->accepted ? -later : later;
}

static ManifestEntry make_entry(const DelimitedTable *lines, size_t index, const char *task)
{
    const KeyValueList *line = &lines->items[index];
    const char *status = key_values_get(line, "status");
    ManifestEntry entry = {resolve_run_directory(line, task), index,
                           status && strcasecmp(status, "accepted") == 0, HASH_SEED};
    VEC_EACH (cell, *line)
        entry.digest = hash_text(hash_text(entry.digest, cell->key), cell->value);
    return entry;
}

static void read_manifest(Manifest *manifest)
{
    table_free(&manifest->lines);
    VEC_EACH (entry, manifest->entries)
        free(entry->directory);
    VEC_FREE(manifest->entries);
    size_t cached_line_count = 0;
    VEC_EACH (other, manifests)
        if ((cached_line_count += other->lines.count) > MAX_CACHED_LINES)
            table_free(&other->lines);
    Buf text = {0};
    Error error = {0};
    if (file_read_text(manifest->path, METADATA_LIMIT, &text, &error) &&
        !table_parse(&manifest->lines, (Span){text.data, text.length}, "row_id,artifact_dir,output_dir"))
        error_set(&error, "it has no header with a row_id or artifact_dir column");
    free(manifest->error);
    manifest->error = error.text[0] ? xstrdup(error.text) : NULL;
    char *task = get_task_directory(manifest->path);
    for (size_t i = 0; i < manifest->lines.count; i++)
        *VEC_PUSH(manifest->entries) = make_entry(&manifest->lines, i, task);
    VEC_SORT(manifest->entries, compare_by_directory_and_priority);
    free(task);
    buf_free(&text);
}

/* The caller holds the lock. */
static const Manifest *load_cached_manifest(const char *path, bool with_lines)
{
    uint64_t change_hash = hash_file_status(HASH_SEED, path);
    Manifest *manifest = NULL;
    VEC_EACH (known, manifests)
        manifest = str_equals(known->path, path) ? known : manifest;
    if (!manifest) {
        manifest = VEC_PUSH(manifests);
        manifest->path = xstrdup(path);
    }
    if (change_hash != manifest->change_hash ||
        (with_lines && manifest->lines.count != manifest->entries.count))
        read_manifest(manifest);
    manifest->change_hash = change_hash;
    return manifest;
}

void manifest_list_unstarted(const char *path, Strings *directories)
{
    pthread_mutex_lock(&lock);
    const Manifest *manifest = load_cached_manifest(path, false);
    VEC_EACH (entry, manifest->entries)
        if (entry->directory[0] && !file_exists(entry->directory))
            strings_add(directories, entry->directory);
    pthread_mutex_unlock(&lock);
}

static const ManifestEntry *find_exact_entry(const Manifest *manifest, const char *directory)
{
    ManifestEntry key = {.directory = (char *)directory};
    const ManifestEntry *entries = manifest->entries.items;
    const ManifestEntry *entry =
        entries ? bsearch(&key, entries, manifest->entries.count, sizeof key, compare_by_directory) : NULL;
    while (entry && entry + 1 < entries + manifest->entries.count &&
           compare_by_directory(entry + 1, &key) == 0)
        entry++;
    return entry;
}

/* The repeat-N runs of a series share the entry of their parent directory. */
static const ManifestEntry *find_entry(const Manifest *manifest, const char *directory)
{
    const ManifestEntry *entry = find_exact_entry(manifest, directory);
    if (!entry && str_starts_with(path_get_name(directory), "repeat-")) {
        char *parent = path_get_parent(directory);
        entry = find_exact_entry(manifest, parent);
        free(parent);
    }
    return entry;
}

/* Sibling runs are hashed in quick succession, so the absence of their manifest is cached briefly. */
static char *find_for_sibling(const char *directory)
{
    static _Thread_local struct {
        uint64_t parent_hash;
        int64_t expiry;
    } absent;
    const char *name = path_get_name(directory);
    uint64_t parent_hash = hash_bytes(HASH_SEED, directory, (size_t)(name - directory));
    int64_t now = clock_get_monotonic();
    if (parent_hash == absent.parent_hash && now < absent.expiry)
        return NULL;
    char *path = manifest_find_above(directory);
    if (!path && !str_equals(name, "artifacts")) {
        absent.parent_hash = parent_hash;
        absent.expiry = now + MILLISECOND;
    }
    return path;
}

uint64_t manifest_hash_entry(uint64_t hash, const char *directory)
{
    char *path = find_for_sibling(directory), *absolute = path ? path_make_absolute(directory) : NULL;
    if (!path)
        return hash;
    pthread_mutex_lock(&lock);
    const Manifest *manifest = load_cached_manifest(path, false);
    const ManifestEntry *entry = find_entry(manifest, absolute);
    if (entry || manifest->error)
        hash = hash_number(hash_text(hash_text(hash, path), manifest->error),
                           entry ? (int64_t)entry->digest : 0);
    pthread_mutex_unlock(&lock);
    free(absolute);
    free(path);
    return hash;
}

static void copy_cell(RunDirectory *run, const KeyValue *cell)
{
    Buf value = {0};
    buf_add_text(&value, cell->value);
    run_mask_credentials(run, &value);
    key_values_add(&run->details->manifest_entry, cell->key, buf_get_text(&value));
    buf_free(&value);
}

static void copy_line(RunDirectory *run, const char *path)
{
    pthread_mutex_lock(&lock);
    const Manifest *manifest = load_cached_manifest(path, true);
    if (manifest->error)
        run_add_warning(run, MANIFEST_NAME " was ignored: %s.", manifest->error);
    const ManifestEntry *entry = find_entry(manifest, run->directory);
    if (entry)
        VEC_EACH (cell, manifest->lines.items[entry->line])
            if (!str_equals(cell->value, "-"))
                copy_cell(run, cell);
    pthread_mutex_unlock(&lock);
}

static void compare_config(RunDirectory *run, const char *planned, const char *source)
{
    const char *actual = key_values_get(&run->details->invocation, "gem5_config_args");
    char *flags = settings_get_config_debug_flags(planned);
    run_set_metadata(run, METADATA_DEBUG_FLAGS, flags, source);
    free(flags);
    KeyValueList settings = {0};
    settings_add_config(&settings, planned);
    char *planned_text = settings_take_text(&settings);
    settings_add_config(&settings, actual);
    char *actual_text = settings_take_text(&settings);
    if (actual && !str_equals(planned_text, actual_text))
        run_add_warning(run, "The run was configured with %.200s, but %s gives %.200s.", actual_text, source,
                        planned_text);
    run_set_default_metadata(run, METADATA_SETTINGS, planned_text, source);
    free(actual_text);
    free(planned_text);
}

bool manifest_read_run(RunDirectory *run)
{
    struct RunDetails *details = run->details;
    details->manifest_path = manifest_find_above(run->directory);
    if (details->manifest_path)
        copy_line(run, details->manifest_path);
    const KeyValueList *line = &details->manifest_entry;
    if (!line->count)
        return false;
    char *source = run_make_relative_path(run, details->manifest_path);
    run_set_metadata(run, METADATA_PROGRAM, key_values_get(line, "program"), source);
    run_set_metadata(run, METADATA_INTERRUPT, key_values_get(line, "expected_hsa_interrupt,hsa_interrupt"),
                     source);
    run_set_metadata(run, METADATA_TEST_TIMEOUT, key_values_get(line, "test_timeout"), source);
    run_set_metadata(run, METADATA_BOOT_TIMEOUT, key_values_get(line, "boot_timeout"), source);
    run_set_metadata(run, METADATA_GEM5_BINARY, key_values_get(line, "gem5_binary"), source);
    if (key_values_get(line, "gem5_config_args"))
        compare_config(run, key_values_get(line, "gem5_config_args"), source);
    free(source);
    return true;
}
