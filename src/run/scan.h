/* Finds the runs below a directory. For speed it mostly reads names only; pass an entry's path to run_load()
 * for the rest. */
#ifndef RUN_SCAN_H
#define RUN_SCAN_H

#include "io/directory_listing.h"
#include "run/run_directory.h"

typedef enum {
    SCAN_RUN,        /* a directory with runner files or logs */
    SCAN_BUNDLE,     /* a *.cosimtop.yaml file */
    SCAN_PLANNED,    /* a planned run that never started: the path does not exist */
    SCAN_SESSION,    /* a live layout A run: the path is its console log or session directory */
    SCAN_UNREADABLE, /* a directory that cannot be listed; run_load() reports the error */
} ScanKind;

typedef struct {
    const char *path; /* absolute; valid until the next scan_next() */
    ScanKind kind;
    Layout layout;        /* NO_LAYOUT for a bundle or an unreadable directory */
    int64_t mtime;        /* of `path`, or UNKNOWN: an estimate of the run's time */
    uint64_t inode;       /* of a directory that was listed, or 0 */
    uint64_t change_hash; /* from the scan's ChangeHashFunction, or 0 if it was not computed */
} ScanEntry;

typedef struct DirectoryScan DirectoryScan;

/* The directory to scan when the user names none: "artifacts" if it exists, else ".". If .cosim exists beside
 * it, the result is ".", and scans of that enter only these two. Call it before any scan thread starts. */
const char *scan_choose_default_root(void);
/* `root` itself is listed if it is a run. Each scan belongs to one thread at a time. */
DirectoryScan *scan_open(const char *root);
typedef uint64_t ChangeHashFunction(const DirectoryListing *listing, int fd);
/* Makes `scan` read directories ahead on `thread_count` threads, and hash each run that has runner files. */
void scan_enable_read_ahead(DirectoryScan *scan, int thread_count, ChangeHashFunction *compute_hash);
/* The next run, each once, with later names (so newer run ids) first. False at the end. */
bool scan_next(DirectoryScan *scan, ScanEntry *entry);
/* Returns the scanned directories in which a new run could appear. */
const Strings *scan_get_directories(const DirectoryScan *scan);
/* Changes when an entry of `directories` or a live session is created or removed. Sets `latest` to the newest
 * modification time that is not in the future. */
uint64_t scan_hash_directories(const Strings *directories, int64_t *latest);
void scan_close(DirectoryScan *scan);

/* Changes whenever an evidence file or log of a run does. `listing` and `fd` are from listing_open of the
 * run's path, even if that failed. Costs one stat() per file. Thread-safe. */
uint64_t scan_compute_change_hash(const DirectoryListing *listing, int fd);

typedef enum {
    PATH_RUN,     /* for run_load, which also reports a path that does not exist */
    PATH_ARCHIVE, /* a directory with runs below it */
    PATH_EMPTY,   /* a directory with neither logs nor runs yet */
} PathKind;

PathKind scan_classify_path(const char *path);
/* Whether the directory holds runs, yet run_load can open it as one: a regression's output directory. */
bool scan_is_run_group(const char *path);
/* The closest ancestor named "artifacts", else the parent of the run or of its regression; NULL for standard
 * input. The caller frees it. */
char *run_find_archive(const RunDirectory *run);

#endif
