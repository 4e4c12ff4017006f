/* The thread that finds runs, maintains the catalogue and schedules rescans. Each kind of check is followed
 * by a delay proportional to its cost, which bounds the load on a large archive or a slow disk. */
#include "archive/archive_internal.h"

#include "archive/commit_order.h"
#include "base/clock.h"
#include "base/compare.h"
#include "io/files.h"
#include "run/scan.h"

#include <time.h>

#define POLL_INTERVAL (250 * MILLISECOND)
#define LIVE_INTERVAL (500 * MILLISECOND)
#define SAVE_INTERVAL SECOND
#define PRIORITY_INTERVAL (2 * SECOND)
#define SWEEP_INTERVAL (3 * SECOND)
/* Timestamp granularity: a directory modified this shortly before a scan may have changed after it. */
#define MTIME_GRANULARITY (20 * MILLISECOND)
/* Delays, as multiples of the duration of the preceding work. */
enum { SCAN_DELAY_FACTOR = 4, LIVE_DELAY_FACTOR = 10, POLL_DELAY_FACTOR = 200, SWEEP_DELAY_FACTOR = 1000 };
enum { MAX_WATCHES = 256, RUNS_PER_WAKEUP = 32 };

typedef struct {
    Archive *archive;
    Catalogue *catalogue;
    CatalogueItems catalogued; /* sorted by path; each summary is moved to its entry */
    Strings catalogued_paths;
    uint64_t scan_count;
    Strings commits; /* every commit seen so far */
    Strings directories;
    uint64_t directories_hash;
    bool needs_rescan; /* a directory changed during the last scan */
    int64_t next_scan, next_poll, next_sweep, next_save, next_priority_check;
} Scanner;

static int compare_items_by_path(const void *a, const void *b)
{
    return strcmp(((const CatalogueItem *)a)->summary->path, ((const CatalogueItem *)b)->summary->path);
}

static void read_catalogue(Scanner *scanner)
{
    scanner->catalogue = catalogue_open(scanner->archive->settings);
    VEC_EACH (root, scanner->archive->roots)
        catalogue_read(scanner->catalogue, *root, &scanner->catalogued);
    VEC_SORT(scanner->catalogued, compare_items_by_path);
    VEC_EACH (item, scanner->catalogued)
        strings_add(&scanner->catalogued_paths, item->summary->path);
}

static CatalogueItem take_catalogued(Scanner *scanner, const char *path)
{
    const Strings *paths = &scanner->catalogued_paths;
    char **found = paths->count ? (char **)bsearch((const void *)&path, (const void *)paths->items,
                                                   paths->count, sizeof path, compare_string_items)
                                : NULL;
    if (!found)
        return (CatalogueItem){0};
    CatalogueItem *slot = &scanner->catalogued.items[found - paths->items], item = *slot;
    slot->summary = NULL;
    return item;
}

static void remove_deleted_runs(Scanner *scanner)
{
    Strings deleted = {0};
    VEC_EACH (item, scanner->catalogued)
        if (item->summary && !scanner->archive->stopping && !file_exists(item->summary->path))
            strings_add(&deleted, item->summary->path);
    catalogue_remove(scanner->catalogue, &deleted);
    strings_free(&deleted);
    catalogue_items_free(&scanner->catalogued);
    strings_free(&scanner->catalogued_paths);
}

static void register_run(Scanner *scanner, const ScanEntry *found, bool sweep)
{
    Archive *archive = scanner->archive;
    pthread_mutex_lock(&archive->lock);
    ArchiveEntry *entry = archive_find(archive, found->path);
    if (!entry) {
        entry = archive_add(archive, run_summary_from_name(found->path, found->layout, found->mtime));
        entry->catalogued = take_catalogued(scanner, found->path);
        if (archive->entries.count % RUNS_PER_WAKEUP == 1)
            pthread_cond_broadcast(&archive->worker_condition);
    } else if (sweep || entry->mtime != found->mtime) {
        archive_recheck(archive, entry);
    }
    entry->mtime = found->mtime;
    entry->scan = scanner->scan_count;
    pthread_mutex_unlock(&archive->lock);
}

static void scan_root(Scanner *scanner, const char *root, bool sweep)
{
    if (!file_is_directory(root) && scanner->archive->mode != ARCHIVE_FOLLOW) {
        register_run(scanner, &(ScanEntry){.path = root, .mtime = UNKNOWN}, sweep);
        return;
    }
    DirectoryScan *scan = scan_open(root);
    for (ScanEntry found; !scanner->archive->stopping && scan_next(scan, &found);)
        if (found.kind != SCAN_UNREADABLE || !str_equals(found.path, root) ||
            scanner->archive->mode == ARCHIVE_INDEX)
            register_run(scanner, &found, sweep);
    if (!scan_get_directories(scan)->count)
        strings_add(&scanner->directories, root);
    VEC_EACH (directory, *scan_get_directories(scan))
        strings_add(&scanner->directories, *directory);
    scan_close(scan);
}

static int compare_by_length(const void *a, const void *b)
{
    return COMPARE(strlen(*(char *const *)a), strlen(*(char *const *)b));
}

/* The caller holds the lock. */
static void publish_scan(Scanner *scanner, const char *error)
{
    Archive *archive = scanner->archive;
    VEC_EACH (entry, archive->entries)
        if (!(*entry)->is_removed && (*entry)->scan != scanner->scan_count)
            archive_remove(archive, *entry);
    archive->changed |= !archive->listed || !str_equals(error, archive->error);
    free(archive->error);
    archive->error = error ? xstrdup(error) : NULL;
    archive->listed = true;
    archive_plan_comparisons(archive);
    strings_free(&archive->directories);
    for (size_t i = 0; i < MIN(scanner->directories.count, MAX_WATCHES); i++)
        strings_add(&archive->directories, scanner->directories.items[i]);
    pthread_cond_broadcast(&archive->worker_condition);
}

static int64_t get_thread_cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* Scans every root. `sweep` also rechecks the files of every run. */
static void scan_roots(Scanner *scanner, bool sweep)
{
    Archive *archive = scanner->archive;
    int64_t wall_start = clock_get_realtime(), start = clock_get_monotonic(),
            cpu_start = get_thread_cpu_time(), latest = UNKNOWN;
    scanner->scan_count++;
    strings_free(&scanner->directories);
    VEC_EACH (root, archive->roots)
        scan_root(scanner, *root, sweep);
    VEC_SORT(scanner->directories, compare_by_length);
    if (archive->mode == ARCHIVE_FOLLOW)
        scanner->directories_hash = scan_hash_directories(&scanner->directories, &latest);
    scanner->needs_rescan = latest >= wall_start - MTIME_GRANULARITY;

    Error error;
    Strings names = {0};
    bool readable = !archive->roots.count || directory_list(archive->roots.items[0], &names, &error);
    strings_free(&names);
    pthread_mutex_lock(&archive->lock);
    publish_scan(scanner, readable ? NULL : error.text);
    pthread_mutex_unlock(&archive->lock);

    int64_t now = clock_get_monotonic();
    scanner->next_scan = now + (now - start) * SCAN_DELAY_FACTOR;
    if (sweep)
        scanner->next_sweep =
            now + MAX(SWEEP_INTERVAL, (get_thread_cpu_time() - cpu_start) * SWEEP_DELAY_FACTOR);
}

static bool have_directories_changed(Scanner *scanner)
{
    int64_t cpu_start = get_thread_cpu_time(), latest;
    bool changed = scan_hash_directories(&scanner->directories, &latest) != scanner->directories_hash;
    scanner->next_poll =
        clock_get_monotonic() + MAX(SECOND, (get_thread_cpu_time() - cpu_start) * POLL_DELAY_FACTOR);
    return changed;
}

static void save_catalogue(Scanner *scanner)
{
    Archive *archive = scanner->archive;
    pthread_mutex_lock(&archive->lock);
    CatalogueItems items = archive->to_save;
    CatalogueBlobs blobs = archive->blobs_to_save;
    archive->to_save = (CatalogueItems){0};
    archive->blobs_to_save = (CatalogueBlobs){0};
    pthread_mutex_unlock(&archive->lock);
    /* A failed write may have replaced a damaged catalogue, so retry once. */
    bool saved = false;
    for (int attempt = 0; attempt < 2 && !saved; attempt++)
        saved =
            catalogue_write(scanner->catalogue, &items) && catalogue_write_blobs(scanner->catalogue, &blobs);
    catalogue_blobs_free(&blobs);
    catalogue_items_free(&items);
    scanner->next_save = clock_get_monotonic() + SAVE_INTERVAL;
    pthread_mutex_lock(&archive->lock);
    archive->unsaved |= !saved;
    pthread_mutex_unlock(&archive->lock);
}

/* The caller holds the lock. */
static void recheck_runs(Scanner *scanner)
{
    Archive *archive = scanner->archive;
    int64_t now = clock_get_monotonic();
    VEC_EACH (item, archive->entries) {
        ArchiveEntry *entry = *item;
        if (!entry->active || entry->busy)
            continue;
        int64_t delay =
            entry->session ? LIVE_INTERVAL : MAX(SWEEP_INTERVAL, entry->read_duration * LIVE_DELAY_FACTOR);
        if (now - entry->read_at >= delay)
            archive_recheck(archive, entry);
    }
    if (now < scanner->next_priority_check)
        return;
    scanner->next_priority_check = now + PRIORITY_INTERVAL;
    VEC_EACH (entry, archive->prioritized)
        if (now - (*entry)->read_at >= (*entry)->read_duration * LIVE_DELAY_FACTOR)
            archive_recheck(archive, *entry);
}

static void order_commits(Scanner *scanner)
{
    Archive *archive = scanner->archive;
    size_t previous_count = scanner->commits.count;
    pthread_mutex_lock(&archive->lock);
    if (archive->new_commits)
        VEC_EACH (entry, archive->entries)
            commits_add(&scanner->commits, (*entry)->latest->commit);
    archive->new_commits = false;
    pthread_mutex_unlock(&archive->lock);
    if (scanner->commits.count == previous_count)
        return;
    Strings history = commits_sort_by_history(&scanner->commits, archive->roots.items[0]);
    pthread_mutex_lock(&archive->lock);
    strings_free(&archive->history);
    archive->history = history;
    archive->changed |= history.count > 0;
    pthread_mutex_unlock(&archive->lock);
}

static void poll_archive(Scanner *scanner)
{
    Archive *archive = scanner->archive;
    order_commits(scanner);
    int64_t now = clock_get_monotonic();
    pthread_mutex_lock(&archive->lock);
    recheck_runs(scanner);
    bool may_scan = now >= scanner->next_scan, is_requested = may_scan && archive->rescan_requested;
    bool sweep = now >= scanner->next_sweep && !archive->unfinished;
    archive->rescan_requested &= !is_requested;
    pthread_mutex_unlock(&archive->lock);
    if (may_scan && (sweep || scanner->needs_rescan ||
                     ((is_requested || now >= scanner->next_poll) && have_directories_changed(scanner))))
        scan_roots(scanner, sweep);
}

/* Sleeps for one polling interval. Returns false if the scanner should exit. */
static bool wait_for_next_poll(Archive *archive)
{
    pthread_mutex_lock(&archive->lock);
    bool should_continue = !archive->stopping && (archive->mode == ARCHIVE_FOLLOW || archive->unfinished);
    if (should_continue)
        archive_sleep(archive, &archive->scanner_condition, clock_get_monotonic() + POLL_INTERVAL);
    pthread_mutex_unlock(&archive->lock);
    return should_continue;
}

void *archive_run_scanner(void *shared)
{
    Archive *archive = shared;
    Scanner scanner = {.archive = archive};
    read_catalogue(&scanner);
    scan_roots(&scanner, true);
    remove_deleted_runs(&scanner);
    while (wait_for_next_poll(archive)) {
        if (archive->mode == ARCHIVE_FOLLOW && !archive->stopping)
            poll_archive(&scanner);
        if (clock_get_monotonic() >= scanner.next_save)
            save_catalogue(&scanner);
    }
    save_catalogue(&scanner);
    catalogue_close(scanner.catalogue);
    strings_free(&scanner.commits);
    strings_free(&scanner.directories);
    pthread_mutex_lock(&archive->lock);
    archive_end_thread(archive);
    return NULL;
}
