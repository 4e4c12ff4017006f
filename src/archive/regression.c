/* Computes each cluster's reproduction counts and commit ranges, per configuration. */
#include "archive/regression.h"

#include "archive/matrix.h"
#include "archive/run_config.h"
#include "base/compare.h"
#include "base/hash.h"
#include "base/text.h"

typedef struct {
    const RunSummary *run;
    size_t rank;
    Cluster *cluster; /* or NULL */
    bool earlier;
} Trial;

typedef struct {
    const Trial *first, *end;
} Trials;

/* The inputs of the regression analysis. */
typedef struct {
    const RunList *runs;
    const Strings *history;
    const Clusters *clusters;
    const ArchiveRoots *roots;
} RegressionInput;

/* Runs compare equal if they differ only in their commit. */
static int compare_config_groups(const Trial *a, const Trial *b)
{
    return COMPARE_KEYS(compare_run_configs(a->run, b->run),
                        strcmp(run_get_patch(a->run), run_get_patch(b->run)));
}

static int compare_commits(const Trial *a, const Trial *b)
{
    return COMPARE(a->rank, b->rank);
}

/* Runs of two archives that record no commit may be of different builds. */
static int compare_builds(const Trial *a, const Trial *b)
{
    int order = compare_commits(a, b);
    return order || a->run->commit ? order : b->earlier - a->earlier;
}

static int compare_by_config(const void *a, const void *b)
{
    return COMPARE_KEYS(compare_config_groups(a, b), compare_builds(a, b));
}

/* Moves the leading trials of `rest` that compare equal into `found`. Returns false if `rest` is empty. */
static bool split_next_group(Trials *rest, int (*order)(const Trial *, const Trial *), Trials *found)
{
    found->first = rest->first;
    while (rest->first < rest->end && !order(rest->first, found->first))
        rest->first++;
    found->end = rest->first;
    return found->first < found->end;
}

static uint64_t hash_timing(const RunSummary *run)
{
    return hash_text(hash_text(HASH_SEED, run->timing_key), run->program);
}

static void index_timeouts(Cluster *cluster)
{
    cluster->has_only_plain_timeouts = true;
    VEC_EACH (run, cluster->runs) {
        cluster->has_only_plain_timeouts &=
            (*run)->timed_out && (*run)->finding != FINDING_STALLED && (*run)->finding != FINDING_FAILURE;
        hash_map_put(&cluster->timings, hash_timing(*run), 0);
    }
}

/* Returns whether `pass` contradicts `cluster`. A plain timeout needs the same timeout and debug flags. */
static bool is_counterexample(const RunSummary *pass, const Cluster *cluster)
{
    return !cluster->has_only_plain_timeouts || hash_map_get(&cluster->timings, hash_timing(pass)) >= 0;
}

static Reproduction count_trials(Trials trials, const Cluster *cluster)
{
    Reproduction counts = {.trials = trials.end - trials.first};
    for (const Trial *trial = trials.first; trial < trials.end; trial++) {
        if (trial->cluster == cluster && !counts.failures++)
            counts.example = trial->run;
        counts.passes += trial->run->finding == FINDING_PASS && is_counterexample(trial->run, cluster);
    }
    return counts;
}

/* Commits that have only other failures are no evidence about this one, and are skipped. */
static Regression find_regression(Trials group, const Cluster *cluster)
{
    Regression found = {0};
    for (Trials commit; split_next_group(&group, compare_commits, &commit) && commit.first->run->commit;) {
        Reproduction counts = count_trials(commit, cluster);
        if (counts.failures) {
            found.flaky |= counts.passes || found.fixed_commit;
            found.fixed_commit = NULL;
        }
        if (counts.failures && !found.first_bad) {
            found.example = counts.example;
            found.first_bad = commit.first->run->commit;
            found.patched = run_is_patched(counts.example);
        } else if (!counts.failures && counts.passes && !found.first_bad) {
            found.last_good = commit.first->run->commit;
        } else if (!counts.failures && counts.passes && !found.fixed_commit) {
            found.fixed_commit = commit.first->run->commit;
        }
    }
    return found;
}

typedef VEC(Trial) TrialList;

static Trials get_full_range(const TrialList *list)
{
    return (Trials){list->items, list->count ? list->items + list->count : NULL};
}

/* The trials of one configuration, in two commit orders: from its own runs, and from all runs. */
typedef struct {
    Trials ranked_locally, ranked_globally;
    bool inferred;
} ConfigGroup;

static int compare_by_program_then_age(const void *a, const void *b)
{
    int order = strcmp((*(const RunSummary *const *)a)->program, (*(const RunSummary *const *)b)->program);
    return order ? order : compare_runs_newest_first(b, a);
}

/* Returns whether some program ran on `commit` before its first run on `other`. */
static bool has_run_earlier_on(const RunList *runs, const char *commit, const char *other)
{
    RunList matching = {0};
    VEC_EACH (run, *runs)
        if ((*run)->program && (*run)->started != UNKNOWN &&
            (str_equals((*run)->commit, commit) || str_equals((*run)->commit, other)))
            *VEC_PUSH(matching) = *run;
    VEC_SORT(matching, compare_by_program_then_age);
    bool found = false;
    for (size_t i = 0, first = 0; i < matching.count && !found; i++) {
        first = str_equals(matching.items[i]->program, matching.items[first]->program) ? first : i;
        found =
            str_equals(matching.items[first]->commit, commit) && str_equals(matching.items[i]->commit, other);
    }
    VEC_FREE(matching);
    return found;
}

static void analyze_cluster(const RegressionInput *input, const ConfigGroup *group, Cluster *cluster)
{
    for (Trials rest = group->ranked_locally, build; split_next_group(&rest, compare_builds, &build);) {
        Reproduction counts = count_trials(build, cluster);
        if (counts.failures)
            *VEC_PUSH(cluster->reproductions) = counts;
    }
    Regression found = find_regression(group->ranked_locally, cluster);
    if (group->inferred) {
        Regression other = find_regression(group->ranked_globally, cluster);
        bool is_conflicting =
            !str_equals(found.last_good, other.last_good) || !str_equals(found.first_bad, other.first_bad);
        if (!found.last_good && other.last_good)
            found = other;
        found.inferred = true;
        found.has_conflicting_order = is_conflicting;
    }
    /* Runs of unknown programs may be of different ones. */
    if (!found.example || !found.example->program || !(found.last_good || found.fixed_commit))
        return;
    /* Users often try an older commit after a failure. If other runs suggest that, report both orders. */
    bool may_be_older = found.inferred && !found.last_good &&
                        has_run_earlier_on(input->runs, found.fixed_commit, found.first_bad);
    found.has_conflicting_order |= may_be_older;
    *VEC_PUSH(cluster->regressions) = found;
    if (may_be_older) {
        found.last_good = found.fixed_commit;
        found.fixed_commit = NULL;
        *VEC_PUSH(cluster->regressions) = found;
    }
}

static int compare_run_to_cluster(const void *run, const void *cluster)
{
    return compare_cluster_keys(run, ((const Cluster *)cluster)->runs.items[0]);
}

/* Returns the trials of `runs`, sorted by configuration and then by commit. */
static TrialList list_trials(const RegressionInput *input, const RunList *runs, bool *inferred)
{
    const Clusters *clusters = input->clusters;
    TrialList trials = {0};
    RankedRuns ranked = runs_rank_commits(runs, input->history, inferred);
    VEC_EACH (item, ranked) {
        Cluster *cluster = item->run->signature ? bsearch(item->run, clusters->items, clusters->count,
                                                          sizeof *cluster, compare_run_to_cluster)
                                                : NULL;
        if (run_is_trial(item->run))
            *VEC_PUSH(trials) =
                (Trial){item->run, item->rank, cluster, run_is_earlier(item->run, input->roots)};
    }
    VEC_FREE(ranked);
    VEC_SORT(trials, compare_by_config);
    return trials;
}

static void analyze_config_group(const RegressionInput *input, Trials trials)
{
    RunList runs = {0};
    for (const Trial *trial = trials.first; trial < trials.end; trial++)
        *VEC_PUSH(runs) = trial->run;
    ConfigGroup group = {.ranked_globally = trials};
    TrialList local_trials = list_trials(input, &runs, &group.inferred);
    group.ranked_locally = get_full_range(&local_trials);
    VEC_EACH (trial, local_trials) {
        Cluster *cluster = trial->cluster;
        size_t count = cluster ? cluster->reproductions.count : 0;
        bool is_analyzed =
            count &&
            !compare_config_groups(trial, &(Trial){.run = cluster->reproductions.items[count - 1].example});
        if (cluster && !is_analyzed)
            analyze_cluster(input, &group, cluster);
    }
    VEC_FREE(local_trials);
    VEC_FREE(runs);
}

/* Finds a pass at another commit with another configuration, to explain why there is no bisect command. */
static void find_other_config_pass(const RunList *runs, Cluster *cluster)
{
    const RunSummary *failure = cluster->runs.items[0];
    if (cluster->regressions.count || !run_is_trial(failure) || !failure->commit || !failure->program)
        return;
    VEC_EACH (item, *runs) {
        const RunSummary *run = *item, *best = cluster->other_config_pass;
        if (run_has_finding(run, FINDING_PASS) && str_equals(run->program, failure->program) && run->commit &&
            (compare_config_groups(&(Trial){.run = run}, &(Trial){.run = failure}) ||
             !is_counterexample(run, cluster)) &&
            !str_equals(run->commit, failure->commit) && run->interrupt == failure->interrupt &&
            (!best || compare_runs_newest_first((const void *)item, (const void *)&best) < 0))
            cluster->other_config_pass = run;
    }
}

void clusters_analyze(const Clusters *clusters, const RunList *runs, const Strings *history,
                      const ArchiveRoots *roots)
{
    RegressionInput input = {runs, history, clusters, roots};
    bool inferred;
    VEC_EACH (cluster, *clusters)
        index_timeouts(cluster);
    TrialList trials = list_trials(&input, runs, &inferred);
    for (Trials rest = get_full_range(&trials), group;
         split_next_group(&rest, compare_config_groups, &group);)
        analyze_config_group(&input, group);
    VEC_FREE(trials);
    VEC_EACH (cluster, *clusters) {
        find_other_config_pass(runs, cluster);
        hash_map_free(&cluster->timings);
    }
}

bool cluster_is_flaky(const Cluster *cluster)
{
    VEC_EACH (reproduction, cluster->reproductions)
        if (reproduction->passes && reproduction->example->program)
            return true;
    return false;
}

char *regression_format_command(const Regression *regression)
{
    if (!regression->last_good)
        return NULL;
    Buf command = {0};
    buf_add_text(&command, "git bisect start ");
    text_add_shell_word(&command, regression->first_bad);
    buf_add_char(&command, ' ');
    text_add_shell_word(&command, regression->last_good);
    return buf_take(&command);
}
