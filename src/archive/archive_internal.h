/* State shared by an archive's threads: the owner (archive.c), the scanner (scanner.c) and the workers
 * (worker.c, which calls entry.c and mismatch_clusters.c). */
#ifndef ARCHIVE_ARCHIVE_INTERNAL_H
#define ARCHIVE_ARCHIVE_INTERNAL_H

#include "archive/archive.h"
#include "archive/threads.h"
#include "diff/reference_runs.h"
#include "store/catalogue.h"

#include <stdatomic.h>

/* The next task for a run, in priority order. */
typedef enum {
    TASK_CHECK,      /* check its change hash; load its cached finding or metadata */
    TASK_READ,       /* read its logs */
    TASK_LONG_READ,  /* read its large logs */
    TASK_COMPARISON, /* compare a wrong result with a new nearest pass */
    TASK_NONE
} PendingTask;

typedef struct {
    char *path;

    /* Protected by the lock. */
    RunSummary *latest;    /* replaced only by the entry's worker; may equal `published` */
    RunSummary *published; /* the version that the owner reads */
    PendingTask task;
    bool busy, is_removed;
    bool finished, is_cached;
    bool active;   /* live or has a running process, so it is polled */
    uint64_t scan; /* number of the last scan that found it */
    int64_t mtime; /* its directory's mtime at that scan */
    int64_t read_at, read_duration;

    /* Used only by the worker that is processing the entry. */
    CatalogueItem catalogued;
    uint64_t change_hash;
    _Atomic(Session *) session; /* open while the run is live; closed with the archive */
    bool is_compressed;
    bool is_persistent; /* its finding may be saved in the catalogue */
    Strings passes;     /* input of a comparison task; the baseline is first */
    char *passes_name;
} ArchiveEntry;

typedef VEC(ArchiveEntry *) ArchiveEntries;

struct Archive {
    Strings roots;
    SessionOptions options;
    ArchiveMode mode;
    uint64_t settings; /* the catalogue's key */
    int workers;
    atomic_bool stopping;
    atomic_int kept_sessions;

    pthread_mutex_t lock;
    pthread_cond_t worker_condition, scanner_condition, owner_condition;
    int threads;      /* running threads; after closing, the last frees the archive */
    int option_users; /* threads that use `options`; closing waits for them */
    bool closed;

    ArchiveEntries entries;
    void *by_path;             /* tsearch tree of the entries that are not removed */
    size_t cursors[TASK_NONE]; /* per task: no earlier idle entry has that task */
    ArchiveEntries prioritized;
    int long_reads;
    size_t unfinished;
    CatalogueItems to_save;
    CatalogueBlobs blobs_to_save;
    Strings directories;
    Strings history; /* until the owner takes it */
    char *error;
    bool listed, new_commits, changed, rescan_requested, unsaved, comparisons_stale;

    char *requested_path; /* the requested path, and its opened session */
    Session *requested_session;

    /* Used only by the owner. */
    RunList runs;
    ArchiveProgress progress;
    char *published_error;
    Strings published_history;
};

/* The caller of these functions holds the lock. */
void archive_start_thread(Archive *archive, void *(*work)(void *), void *argument);
/* Releases the lock, and may free `archive`. */
void archive_end_thread(Archive *archive);
/* Waits for `condition` until `deadline` on the monotonic clock. Returns false on timeout. */
bool archive_sleep(Archive *archive, pthread_cond_t *condition, int64_t deadline);
ArchiveEntry *archive_find(Archive *archive, const char *path);
ArchiveEntry *archive_add(Archive *archive, RunSummary *summary);
void archive_remove(Archive *archive, ArchiveEntry *entry);
/* Schedules a check of `entry` if it is idle. */
void archive_recheck(Archive *archive, ArchiveEntry *entry);
/* Once all runs are read, schedules a comparison for each wrong result whose nearest pass has changed. */
void archive_plan_comparisons(Archive *archive);

bool run_affects_comparisons(const RunSummary *run);

/* Call these, unlocked, around any use of the rules or overrides. Borrowing fails during closing. */
bool archive_borrow_options(Archive *archive);
void archive_return_options(Archive *archive);

void *archive_run_scanner(void *shared);
void *archive_run_worker(void *shared);

typedef struct {
    RunSummary *summary; /* NULL if unchanged */
    PendingTask task;
    bool active, is_cached, should_save;
    Buf blobs[BLOB_KIND_COUNT]; /* each is saved in the catalogue, unless it is empty */
} TaskResult;

/* The pass that a worker keeps open between consecutive comparisons. While `input` is set, the worker has
 * borrowed the options. */
typedef struct {
    char *passes_name;
    DiffInput *input;
    ReferenceRunReader reader;
} OpenBaseline;

/* Runs a task on `entry`. The caller must not hold the lock. */
TaskResult archive_execute_task(Archive *archive, ArchiveEntry *entry, PendingTask task,
                                OpenBaseline *baseline);
TaskResult archive_compare_run(Archive *archive, ArchiveEntry *entry, OpenBaseline *baseline);
/* The caller must not hold the lock. */
void archive_close_baseline(Archive *archive, OpenBaseline *baseline);
/* Unpacks the logs at `path` into the cache, until `run` is freed. Slow, so it borrows no options. */
bool archive_unpack_run(RunDirectory *run, const char *path);
void archive_drop_session(Archive *archive, ArchiveEntry *entry);

#endif
