#include "diff/baseline.h"

#include "base/clock.h"
#include "base/compare.h"
#include "base/path.h"
#include "diff/baseline_metadata.h"
#include "io/files.h"
#include "run/scan.h"
#include "session/run_cache.h"

#include <sys/stat.h>

#define STEP_TIME (8 * MILLISECOND)
#define MEGABYTE (INT64_C(1024) * 1024)
/* Limits on reading the logs of runs whose metadata names no program. */
#define MAX_UNNAMED_BYTES (256 * MEGABYTE)
enum { MAX_UNNAMED_RUNS = 200 };

struct BaselineSearch {
    SessionOptions options;
    RunConfig config;
    char *bundled_id; /* run id of a bundle, whose source run is not a valid baseline */
    struct stat identity;
    Strings roots; /* the archive is first */
    size_t roots_scanned;
    Strings files; /* sibling logs, if the run is a single log file */
    DirectoryScan *scan;
    RunCache *cache;
    CatalogueBlob *blobs; /* of the `listed_count` runs of the batch; NULL until it is full */
    size_t batch_size, listed_count, ranked_count;
    Baselines candidates, failures;
    Session *session; /* of the candidate being verified */
    int64_t run_count, unnamed_run_count, unnamed_bytes, unread_run_count;
    enum { LISTING, VERIFYING, DONE } stage;
};

SessionOptions baseline_make_options(const SessionOptions *options)
{
    SessionOptions other = *options;
    other.load_options = (RunLoadOptions){0};
    other.wait_for_run = false;
    other.process = NULL;
    other.min_indexed_size = MAX(other.min_indexed_size, MEGABYTE);
    return other;
}

const char *baseline_get_run_id(const RunDirectory *run)
{
    return run->metadata[METADATA_RUN_ID].value ? run->metadata[METADATA_RUN_ID].value
                                                : path_get_name(run->path);
}

static void list_neighbouring_logs(BaselineSearch *search, const char *path)
{
    char *parent = path_get_parent(path);
    Strings names = {0};
    directory_list(parent, &names, NULL);
    VEC_EACH (name, names)
        if (**name != '.' && str_ends_with(*name, ".log") && search->files.count < MAX_UNNAMED_RUNS)
            *VEC_PUSH(search->files) = path_join(parent, *name);
    strings_free(&names);
    free(parent);
}

static void find_search_roots(BaselineSearch *search, const Session *run)
{
    const RunDirectory *run_directory = &run->run;
    char *archive =
        run->options.archive ? path_make_absolute(run->options.archive) : run_find_archive(run_directory);
    if (archive)
        *VEC_PUSH(search->roots) = archive;
    /* For a regression output directory, the run is one of its workloads. */
    bool is_directory = !run_directory->is_unpacked_copy && file_is_directory(run_directory->path);
    if (stat(is_directory ? run_directory->directory : run_directory->path, &search->identity) == 0 &&
        S_ISREG(search->identity.st_mode) && !run_directory->is_unpacked_copy && !run->options.archive)
        list_neighbouring_logs(search, run_directory->path);
    /* A bundle's baseline is unpacked next to it. The parent of an unpacked log is the cache: skip that. */
    char *cache = path_get_cache_home(),
         *parent = run_directory->is_unpacked_copy ? path_get_parent(run_directory->directory) : NULL;
    char *grandparent = parent ? path_get_parent(parent) : NULL;
    if (parent && !str_equals(parent, cache) && !str_equals(grandparent, cache) &&
        !str_equals(parent, archive))
        strings_add(&search->roots, parent);
    free(cache);
    free(parent);
    free(grandparent);
}

BaselineSearch *baseline_search_start(Session *run)
{
    BaselineSearch *search = xcalloc(1, sizeof *search);
    search->options = baseline_make_options(&run->options);
    search->batch_size = 1;
    search->config = run_config_from_evidence(&session_get_latest(run)->evidence);
    if (run->run.is_unpacked_copy && run->run.metadata[METADATA_RUN_ID].value)
        search->bundled_id = xstrdup(run->run.metadata[METADATA_RUN_ID].value);
    if (run->loaded)
        find_search_roots(search, run);
    return search;
}

static void candidate_free(Baseline *candidate)
{
    free(candidate->path);
    free(candidate->id);
    run_config_free(&candidate->config);
}

/* Returns whether `path` is the run being compared, or the directory of its only log. */
static bool is_compared_run(const BaselineSearch *search, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == search->identity.st_dev &&
           status.st_ino == search->identity.st_ino;
}

static bool is_same_program(const Baseline *candidate)
{
    return candidate->rank.tier < TIER_UNNAMED_SESSION;
}

static bool load_metadata(BaselineSearch *search, CatalogueBlob *blob)
{
    RunDirectory run;
    if (!run_load(&run, blob->path, &(RunLoadOptions){.metadata_only = true}, NULL))
        return false;
    if (baseline_metadata_encode(&blob->data, &run, search->options.rules))
        run_cache_store(search->cache, blob);
    run_free(&run);
    return true;
}

static void add_candidate(BaselineSearch *search, CatalogueBlob *blob)
{
    if (!blob->data.length && !load_metadata(search, blob))
        return;
    search->run_count++;
    Baseline candidate = baseline_metadata_decode(&blob->data, blob->path);
    candidate.rank = baseline_compute_rank(&search->config, &candidate.config);
    bool failed = candidate.recorded_failure;
    bool related = candidate.rank.tier != TIER_OTHER_PROGRAM,
         is_bundle_source = str_equals(search->bundled_id, candidate.id);
    if (!is_bundle_source && failed && is_same_program(&candidate))
        *VEC_PUSH(search->failures) = candidate;
    else if (!is_bundle_source && !failed && (related || candidate.recorded_pass))
        *VEC_PUSH(search->candidates) = candidate;
    else
        candidate_free(&candidate);
}

static int compare_candidates(const void *a, const void *b)
{
    const Baseline *first = a, *second = b;
    return COMPARE_KEYS(compare_baseline_ranks(&first->rank, &second->rank),
                        strcmp(first->path, second->path));
}

static void add_to_batch(BaselineSearch *search, const ScanEntry *entry)
{
    if ((!entry->inode || entry->inode == search->identity.st_ino) && is_compared_run(search, entry->path))
        return;
    if (!search->cache)
        search->cache = run_cache_open(&search->options, BLOB_BASELINE);
    run_cache_add(search->cache, entry->path, entry->change_hash);
    search->listed_count++;
}

/* Adds at most one path to the batch. Returns false once every root is scanned. */
static bool list_next_run(BaselineSearch *search)
{
    ScanEntry entry;
    if (search->files.count) {
        add_to_batch(search, &(ScanEntry){.path = search->files.items[--search->files.count]});
        free(search->files.items[search->files.count]);
    } else if (search->scan && scan_next(search->scan, &entry)) {
        if (entry.kind == SCAN_RUN || entry.kind == SCAN_BUNDLE)
            add_to_batch(search, &entry);
    } else if (search->scan) {
        scan_close(search->scan);
        search->scan = NULL;
    } else if (search->roots_scanned < search->roots.count) {
        search->scan = scan_open(search->roots.items[search->roots_scanned++]);
        scan_enable_read_ahead(search->scan, session_resolve_options(&search->options).threads,
                               run_cache_hash_listing);
    } else {
        return false;
    }
    return true;
}

/* The batch size adapts, so that a lookup takes about one step on a slow file system too. */
static void look_up_batch(BaselineSearch *search)
{
    int64_t start = clock_get_monotonic();
    search->blobs = run_cache_lookup(search->cache);
    search->ranked_count = 0;
    if (clock_get_monotonic() - start < STEP_TIME)
        search->batch_size = MIN(search->batch_size * 2, RUN_CACHE_BATCH_SIZE);
    else
        search->batch_size = MAX(search->batch_size / 2, 1);
}

static void advance_listing(BaselineSearch *search)
{
    if (search->blobs && search->ranked_count < search->listed_count) {
        add_candidate(search, &search->blobs[search->ranked_count++]);
    } else if (search->blobs) {
        search->blobs = NULL;
        search->listed_count = 0;
    } else if (search->listed_count < search->batch_size && list_next_run(search)) {
        return;
    } else if (search->listed_count) {
        look_up_batch(search);
    } else {
        run_cache_close(search->cache);
        search->cache = NULL;
        VEC_SORT(search->candidates, compare_candidates);
        search->stage = VERIFYING;
    }
}

/* Returns whether the run names no program, and the passes with its settings ran different programs. */
static bool is_ambiguous(const BaselineSearch *search)
{
    const Baseline *first = NULL;
    VEC_EACH (candidate, search->candidates)
        if (candidate->verified && candidate->rank.tier == TIER_UNNAMED_SESSION) {
            first = first ? first : candidate;
            if (!str_equals(first->config.metadata[METADATA_PROGRAM],
                            candidate->config.metadata[METADATA_PROGRAM]))
                return true;
        }
    return false;
}

/* Returns the best unverified candidate that could still be selected; NULL once the selection is final. */
static Baseline *find_unverified_candidate(const BaselineSearch *search)
{
    VEC_EACH (candidate, search->candidates) {
        if (candidate->rank.tier > TIER_UNKNOWN_PROGRAM ||
            (candidate->verified && is_same_program(candidate)))
            return NULL;
        if (!candidate->verified)
            return candidate;
    }
    return NULL;
}

static void reject_candidate(BaselineSearch *search, Baseline *candidate)
{
    if (is_same_program(candidate))
        *VEC_PUSH(search->failures) = *candidate;
    else
        candidate_free(candidate);
    VEC_REMOVE(search->candidates, candidate);
    session_close(search->session);
    search->session = NULL;
}

static void open_candidate(BaselineSearch *search, Baseline *candidate)
{
    bool unnamed = !is_same_program(candidate);
    bool is_within_limits = !unnamed || search->unnamed_run_count++ < MAX_UNNAMED_RUNS;
    search->session = is_within_limits ? session_open(candidate->path, &search->options, NULL) : NULL;
    if (search->session && unnamed) {
        is_within_limits =
            search->unnamed_bytes + session_get_unread_size(search->session) <= MAX_UNNAMED_BYTES;
        search->unnamed_bytes += is_within_limits ? session_get_unread_size(search->session) : 0;
    }
    search->unread_run_count += !is_within_limits;
    if (!search->session || !is_within_limits || search->session->liveness.state == RUN_STATE_LIVE)
        reject_candidate(search, candidate);
}

static bool contains_compared_run(const BaselineSearch *search, const Session *session)
{
    VEC_EACH (log, session->logs)
        if (is_compared_run(search, (*log)->file.path))
            return true;
    return false;
}

/* Accepts or rejects `candidate` by its diagnosis, and ranks it again with the values from its logs. */
static void evaluate_candidate(BaselineSearch *search, Baseline *candidate)
{
    const RunSnapshot *snapshot = session_get_latest(search->session);
    if (snapshot->diagnosis.finding != FINDING_PASS || contains_compared_run(search, search->session)) {
        reject_candidate(search, candidate);
        return;
    }
    run_config_free(&candidate->config);
    free(candidate->id);
    candidate->id = xstrdup(baseline_get_run_id(&search->session->run));
    candidate->config = run_config_from_evidence(&snapshot->evidence);
    candidate->rank = baseline_compute_rank(&search->config, &candidate->config);
    candidate->rank.is_tainted = snapshot->diagnosis.is_tainted;
    candidate->verified = true;
    const char *path = candidate->path;
    VEC_SORT(search->candidates, compare_candidates);
    if (find_unverified_candidate(search) || !baseline_get_nearest(search) ||
        baseline_get_nearest(search)->path != path) {
        session_close(search->session);
        search->session = NULL;
    }
}

static void verify_next_candidate(BaselineSearch *search)
{
    Baseline *candidate = find_unverified_candidate(search);
    const Baseline *nearest = baseline_get_nearest(search);
    if (candidate && !search->session) {
        open_candidate(search, candidate);
    } else if (nearest && !search->session) {
        if (!(search->session = session_open(nearest->path, &search->options, NULL)))
            reject_candidate(search, search->candidates.items + (nearest - search->candidates.items));
    } else if (search->session && session_advance(search->session)) {
        return;
    } else if (candidate) {
        evaluate_candidate(search, candidate);
    } else {
        VEC_SORT(search->failures, compare_candidates);
        search->stage = DONE;
    }
}

bool baseline_search_step(BaselineSearch *search)
{
    for (int64_t deadline = clock_get_monotonic() + STEP_TIME;
         search->stage != DONE && clock_get_monotonic() < deadline;)
        if (search->stage == LISTING)
            advance_listing(search);
        else
            verify_next_candidate(search);
    return search->stage != DONE;
}

BaselineSearch *baseline_search_run(Session *run)
{
    BaselineSearch *search = baseline_search_start(run);
    while (baseline_search_step(search))
        continue;
    return search;
}

void baseline_search_free(BaselineSearch *search)
{
    if (!search)
        return;
    VEC_EACH (candidate, search->candidates)
        candidate_free(candidate);
    VEC_EACH (candidate, search->failures)
        candidate_free(candidate);
    VEC_FREE(search->candidates);
    VEC_FREE(search->failures);
    if (search->scan)
        scan_close(search->scan);
    run_cache_close(search->cache);
    session_close(search->session);
    run_config_free(&search->config);
    strings_free(&search->roots);
    strings_free(&search->files);
    free(search->bundled_id);
    free(search);
}

const Baseline *baseline_get_nearest(const BaselineSearch *search)
{
    VEC_EACH (candidate, search->candidates)
        if (!candidate->verified || rank_is_automatic(&candidate->rank))
            return candidate->verified && !is_ambiguous(search) ? candidate : NULL;
    return NULL;
}

Session *baseline_take_session(BaselineSearch *search)
{
    Session *session = search->session;
    search->session = NULL;
    return session;
}

char *baseline_format_missing_reason(const BaselineSearch *search)
{
    const char *program = search->config.metadata[METADATA_PROGRAM];
    if (!search->roots.count)
        return xstrdup("this run is in no archive; name a baseline, or give --archive");
    Buf text = {0};
    if (!search->run_count)
        buf_printf(&text, "there is no other run in %s", search->roots.items[0]);
    else if (is_ambiguous(search))
        buf_printf(&text,
                   "this run names no program, and the passes with its settings in %s ran different programs",
                   search->roots.items[0]);
    else if (program)
        buf_printf(&text, "no other run of %s with these settings passed in %s", program,
                   search->roots.items[0]);
    else
        buf_printf(&text, "this run names no program, and no pass in %s has its %s", search->roots.items[0],
                   search->config.is_session ? "settings" : "gem5 arguments");
    if (search->unread_run_count)
        buf_printf(&text, "; %s with no recorded program not read: over the limit of %d runs or %s",
                   format_count(search->unread_run_count).text, MAX_UNNAMED_RUNS,
                   format_size(MAX_UNNAMED_BYTES).text);
    return buf_take(&text);
}

const Baselines *baseline_get_candidates(const BaselineSearch *search)
{
    return &search->candidates;
}

const RunConfig *baseline_search_get_config(const BaselineSearch *search)
{
    return &search->config;
}

const Baselines *baseline_get_failures(const BaselineSearch *search)
{
    return &search->failures;
}
