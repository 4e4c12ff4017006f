/* Queries about other processes, through /proc. A zombie, this process and a pid of UNKNOWN never match. */
#ifndef RUN_PROCFS_H
#define RUN_PROCFS_H

#include "base/mem.h"

/* The number in a pid file, or UNKNOWN. */
int64_t read_pid_file(const char *directory, const char *name);
/* Whether the command line of `pid` contains `directory` or a path below it. */
bool process_references_directory(int64_t pid, const char *directory);
/* Whether `pid` was started for `run_id`. */
bool process_has_run_id(int64_t pid, const char *run_id);
/* Whether `pid` is a cosimtop process that started shortly before `started`. This process can match. */
bool process_is_recorder(int64_t pid, int64_t started);

typedef enum {
    SEARCH_EXHAUSTIVE,
    /* Of a process with many descriptors, searches only the lowest, unless it can have written the file's
     * content. It can miss an appender, so its result must not prove that a run is dead. */
    SEARCH_PRODUCERS
} DescriptorSearch;

/* Whether some process has one of the files open for writing, as of up to a second ago. */
bool files_have_writer(const Strings *paths, DescriptorSearch search);
/* Whether a process that writes one of the files, a descendant of one, or one that runs one of the commands
 * is stopped, as by Ctrl-Z, a debugger or `docker pause`. */
bool process_is_stopped(const Strings *paths, const Strings *commands);
bool file_is_locked(const char *path);
/* The path of an open *.lock file that ends with `suffix`, for the caller to free; or NULL. */
char *processes_find_lock_file(const char *suffix);

#endif
