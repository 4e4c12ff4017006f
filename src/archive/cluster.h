/* Clusters of runs with the same failure, with its reproduction rate and the commit that introduced it. */
#ifndef ARCHIVE_CLUSTER_H
#define ARCHIVE_CLUSTER_H

#include "base/hash_map.h"
#include "diagnose/run_summary.h"

/* Absolute paths of an archive, and of the earlier archive that it is compared with (or NULL). If one
 * contains the other, a run belongs to the inner one. */
typedef struct {
    const char *root, *earlier;
} ArchiveRoots;

typedef enum { CHANGE_NONE, CHANGE_NEW, CHANGE_STILL, CHANGE_GONE } ClusterChange;

/* Why the archive without a failure does not prove its absence. Later values mean weaker evidence. */
typedef enum {
    UNCONFIRMED_NONE,
    UNCONFIRMED_FLAKY,
    UNCONFIRMED_MASKED,
    UNCONFIRMED_NO_RESULT,
    UNCONFIRMED_OTHER_CONFIG,
    UNCONFIRMED_NOT_RUN,
    UNCONFIRMED_UNKNOWN_PROGRAM
} UnconfirmedReason;

/* Counts for one configuration, commit and patch. */
typedef struct {
    const RunSummary *example;
    int64_t failures; /* with the cluster's failure */
    int64_t passes, trials;
} Reproduction;

/* The commit range of a failure, for one configuration and patch. */
typedef struct {
    const RunSummary *example;
    const char *last_good; /* NULL if no pass precedes the failure */
    const char *first_bad;
    const char *fixed_commit;   /* first passing commit after the last failure, or NULL */
    bool flaky;                 /* a commit both passes and fails, or the failure recurs */
    bool patched;               /* its runs have the same uncommitted changes */
    bool inferred;              /* commits are ordered by the times of their first runs */
    bool has_conflicting_order; /* other runs imply another commit order */
} Regression;

/* Runs with one signature and, for wrong results, one first difference. */
typedef struct {
    const char *signature;
    RunList runs;               /* newest first; those of the earlier archive last */
    size_t count;               /* excludes the earlier archive */
    VEC(const char *) programs; /* the recorded names, sorted */
    int64_t first_seen, last_seen;
    bool in_mode[2];
    VEC(Reproduction) reproductions; /* these two are empty if the runs reached no test */
    VEC(Regression) regressions;
    const RunSummary *other_config_pass; /* if no regression: a pass with another commit and configuration */
    ClusterChange change;
    UnconfirmedReason unconfirmed_reason;
    const RunSummary *unconfirmed_run; /* the run whose configuration is unconfirmed */

    /* Private to regression.c. */
    bool has_only_plain_timeouts;
    HashMap timings; /* the timing keys and programs of `runs` */
} Cluster;

/* Sorted by change, then by descending size; infrastructure and interrupted last. Borrows from the runs. */
typedef VEC(Cluster) Clusters;

/* `history` lists the commits whose order is known, ancestors first. */
Clusters clusters_build(const RunList *runs, const Strings *history, const ArchiveRoots *roots);
/* Removes the clusters in which no run matches `filter`; see runs_filter. */
void clusters_filter(Clusters *clusters, const ArchiveRoots *roots, const char *filter);
void clusters_free(Clusters *clusters);

/* Returns the cluster's first run with a label or link, or else its first run. */
const RunSummary *cluster_get_labelled_run(const Cluster *cluster);
/* Returns whether one configuration has both passes and this failure. */
bool cluster_is_flaky(const Cluster *cluster);
/* Returns a string that identifies the cluster of `run`; NULL if it has no signature. The caller frees it. */
char *cluster_make_key(const RunSummary *run);
bool run_is_earlier(const RunSummary *run, const ArchiveRoots *roots);
/* Returns the quoted `git bisect start` command; NULL without a last good commit. The caller frees it. */
char *regression_format_command(const Regression *regression);

#endif
