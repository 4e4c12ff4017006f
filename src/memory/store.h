/* Stored snapshots: one JSON file for each state of each GPU, in a run or under $XDG_STATE_HOME. */
#ifndef MEMORY_STORE_H
#define MEMORY_STORE_H

#include "io/directory_listing.h"
#include "memory/snapshot.h"
#include "run/run_directory.h"

#define SNAPSHOT_DIRECTORY "snapshots"

typedef enum {
    SNAPSHOT_STORE_RUN,  /* RUN/snapshots/; only for commands that may write into a run */
    SNAPSHOT_STORE_STATE /* bounded, and keyed by the session's token */
} SnapshotStoreLocation;

typedef struct SnapshotWriter SnapshotWriter;

/* Creates no file until a snapshot is added. Returns NULL on failure. */
SnapshotWriter *snapshot_writer_open(const RunDirectory *run, SnapshotStoreLocation location, Error *error);
/* As SNAPSHOT_STORE_RUN, for a run in `run_directory` that is still being written. */
SnapshotWriter *snapshot_writer_open_in(const char *run_directory);
/* Stores `snapshot` if its state differs from the last one added for its process, and sets `changed`
 * accordingly. Otherwise extends that one's `unchanged_until`, which is flushed every few seconds. */
bool snapshot_writer_add(SnapshotWriter *writer, const GpuSnapshot *snapshot, bool *changed, Error *error);
/* Flushes and frees `writer`, which may be NULL. */
bool snapshot_writer_close(SnapshotWriter *writer, Error *error);

typedef struct {
    GpuSnapshots snapshots; /* by process, then time; consecutive equal states are merged */
    Strings errors;         /* one message for each file that could not be loaded */
} SnapshotHistory;

/* Loads the newest snapshots of each process from the run, its session's directory and the state store. */
SnapshotHistory snapshot_history_load(const RunDirectory *run);
/* Moves `snapshot` into the history, merging it with its predecessor if their states are equal. It must not
 * be older than the other snapshots of its process. The result is valid until the next call. */
const GpuSnapshot *snapshot_history_append(SnapshotHistory *history, GpuSnapshot *snapshot);
void snapshot_history_free(SnapshotHistory *history);

/* Appends the paths of the files that snapshot_history_load reads from the state store. */
void snapshot_store_list_state_files(const RunDirectory *run, Strings *paths);
/* Changes when snapshot_history_load could give another result. */
uint64_t snapshot_store_compute_change_hash(const RunDirectory *run);
/* Extends `hash` by the state store's part of that, for the run directory `listing`, without loading the run.
 */
uint64_t snapshot_store_hash_state(uint64_t hash, const DirectoryListing *listing);

/* The name of the file that stores `snapshot`. Names sort by process, then time. */
ShortString snapshot_format_file_name(const GpuSnapshot *snapshot);

#endif
