/* The output directory of a regression. Its workloads have layout C. It is a run itself only when no workload
 * accounts for its state: the runner failed or died outside a workload, or is between two. */
#include "base/path.h"
#include "io/files.h"
#include "run/layout_ops.h"
#include "run/procfs.h"
#include "run/session_directory.h"

/* Unlike those of a session and a workload, its verdict has neither `cleanup_errors` nor `program`. */
static bool is_regression_verdict(json_t *verdict)
{
    return document_get(verdict, "expected_programs") ||
           (document_get_text(verdict, "status") && document_get_text(verdict, "reason") &&
            json_object_size(verdict) == 2);
}

static bool detect_regression(const DirectoryListing *listing)
{
    if (!listing_has_any(listing, "provenance.json,verdict.json"))
        return false;
    json_t *verdict = document_load(listing->path, "verdict.json");
    bool detected = is_regression_verdict(verdict);
    json_t *provenance = detected ? NULL : document_load(listing->path, "provenance.json");
    detected |= json_is_object(document_get(provenance, "sources"));
    json_decref(provenance);
    json_decref(verdict);
    return detected;
}

static bool has_runner_files(const DirectoryListing *listing)
{
    (void)listing;
    return false;
}

static bool has_passed(json_t *verdict)
{
    return str_equals(document_get_text(verdict, "status"), "PASS");
}

/* Appends the expected workloads that have no result in `verdict`. */
static void list_skipped_workloads(json_t *verdict, Strings *names)
{
    json_t *expected = document_get(verdict, "expected_programs"),
           *results = document_get(verdict, "results");
    for (size_t i = 0; i < json_array_size(expected); i++) {
        const char *name = json_string_value(json_array_get(expected, i));
        bool skipped = name && name[0] && name[0] != '.' && !strchr(name, '/');
        for (size_t result = 0; result < json_array_size(results); result++)
            skipped &= !str_equals(document_get_text(json_array_get(results, result), "program"), name);
        if (skipped)
            strings_add(names, name);
    }
}

static bool is_complete_pass(json_t *verdict)
{
    Strings skipped = {0};
    list_skipped_workloads(verdict, &skipped);
    bool passed = has_passed(verdict) && !skipped.count;
    strings_free(&skipped);
    return passed;
}

/* The workload that has not passed, of which there is at most one; or, if the whole regression passed, the
 * one that started last. NULL if there is neither. The caller frees it. */
static char *select_workload(const DirectoryListing *listing, bool regression_passed)
{
    char *selected = NULL;
    int64_t selected_start = UNKNOWN;
    bool selected_passed = true;
    VEC_EACH (entry, listing->entries) {
        char *directory = path_join(listing->path, entry->name);
        char *manifest = path_join(directory, "run-manifest.json");
        int64_t start = entry->is_directory ? get_mtime(manifest) : UNKNOWN;
        json_t *verdict = start != UNKNOWN ? document_load(directory, "verdict.json") : NULL;
        bool passed = has_passed(verdict);
        bool has_priority = passed == selected_passed ? start >= selected_start : !passed;
        if (start != UNKNOWN && has_priority && (regression_passed || !passed)) {
            free(selected);
            selected = xstrdup(directory);
            selected_start = start;
            selected_passed = passed;
        }
        json_decref(verdict);
        free(manifest);
        free(directory);
    }
    return selected;
}

static bool is_listed(const DirectoryListing *listing, const char *root)
{
    (void)root;
    json_t *verdict = document_load(listing->path, "verdict.json");
    char *workload = select_workload(listing, false);
    bool runner_failed = verdict && !has_passed(verdict) && !workload;
    free(workload);
    json_decref(verdict);
    return runner_failed;
}

static void list_planned_runs(const DirectoryListing *listing, Strings *paths)
{
    json_t *verdict =
        listing_has(listing, "verdict.json") ? document_load(listing->path, "verdict.json") : NULL;
    Strings skipped = {0};
    list_skipped_workloads(verdict, &skipped);
    VEC_EACH (name, skipped)
        if (!listing_has(listing, *name))
            *VEC_PUSH(*paths) = path_join(listing->path, *name);
    strings_free(&skipped);
    json_decref(verdict);
}

static void report_skipped_workloads(RunDirectory *run, json_t *verdict)
{
    Strings skipped = {0};
    Buf names = {0};
    list_skipped_workloads(verdict, &skipped);
    VEC_EACH (name, skipped) {
        buf_add_separator(&names, ", ");
        buf_add_text(&names, *name);
    }
    if (skipped.count)
        run_add_warning(run, "The regression stopped early, so these workloads never ran: %.500s.",
                        buf_get_text(&names));
    buf_free(&names);
    strings_free(&skipped);
}

static char *redirect_to_workload(RunDirectory *run)
{
    struct RunDetails *details = run->details;
    json_t *verdict = run_read_document(run, "verdict.json");
    details->regression_incomplete = !is_complete_pass(verdict);
    report_skipped_workloads(run, verdict);
    json_decref(verdict);
    char *workload = select_workload(&details->listing, !details->regression_incomplete);
    if (workload)
        strings_add(&run->watched_directories, run->directory);
    return workload;
}

/* The first result that is not a pass, or NULL. */
static json_t *find_failed_result(json_t *verdict)
{
    json_t *results = document_get(verdict, "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        if (!has_passed(json_array_get(results, i)))
            return json_array_get(results, i);
    return NULL;
}

static void read_metadata(RunDirectory *run)
{
    struct RunDetails *details = run->details;
    details->has_runner_files = true;
    session_directory_read_run_verdict(run);
    json_t *verdict = run_read_document(run, "verdict.json"), *result = find_failed_result(verdict);
    if (run->metadata[METADATA_REASON].value)
        run_add_warning(run, "The regression runner reported: %.500s.", run->metadata[METADATA_REASON].value);
    else if (!run->complete)
        run_add_warning(run, "The regression has no verdict, and no workload has failed or is running.");
    run_set_default_metadata(run, METADATA_PROGRAM, document_get_text(result, "program"), "verdict.json");
    run_set_default_metadata(run, METADATA_REASON, document_get_text(result, "reason"), "verdict.json");
    json_decref(verdict);
    /* Between two workloads, only this file shows that a runner is live. */
    *VEC_PUSH(details->logs) = path_join(run->directory, "matrix.tsv");
    /* The next workload's directory exists before its manifest does. */
    VEC_EACH (entry, details->listing.entries)
        if (entry->is_directory && !run->complete && run->watched_directories.count < LOG_LIMIT)
            *VEC_PUSH(run->watched_directories) = path_join(run->directory, entry->name);
}

static bool read_planned_run(RunDirectory *run)
{
    char *parent = path_get_parent(run->directory);
    json_t *verdict = document_load(parent, "verdict.json");
    Strings skipped = {0};
    list_skipped_workloads(verdict, &skipped);
    bool planned = false;
    VEC_EACH (name, skipped)
        planned |= str_equals(*name, path_get_name(run->directory));
    if (planned) {
        free(run->details->manifest_path);
        run->details->manifest_path = path_join(parent, "verdict.json");
        run_set_metadata(run, METADATA_PROGRAM, path_get_name(run->directory), "../verdict.json");
    }
    strings_free(&skipped);
    json_decref(verdict);
    free(parent);
    return planned;
}

static void read_report(const RunDirectory *run, RunnerReport *report)
{
    report->verdict_reason = verdict_parse_reason(report->reason);
    report->regression_incomplete = run->never_started || run->details->regression_incomplete;
    report->passed &= !report->regression_incomplete;
    if (run->never_started)
        report->start_failure = INFRA_WORKLOAD_SKIPPED;
    else if (report->verdict_reason.kind == REASON_RUNNER_STOPPED)
        report->exit_category = EXIT_CATEGORY_INTERRUPT;
    else if (report->failed && !run->metadata[METADATA_PROGRAM].value)
        report->start_failure = INFRA_REGRESSION_ERROR;
}

/* The runner keeps matrix.tsv open from before the first workload until after the last. */
const char *regression_find_live_runner(const char *output_directory)
{
    Strings paths = {0};
    *VEC_PUSH(paths) = path_join(output_directory, "matrix.tsv");
    bool is_open = files_have_writer(&paths, SEARCH_EXHAUSTIVE);
    strings_free(&paths);
    return is_open ? "its regression runner is running" : NULL;
}

static const char *find_live_owner(const RunDirectory *run)
{
    return run->complete ? NULL : regression_find_live_runner(run->directory);
}

const LayoutOps regression_layout = {
    .name = "C",
    .detect = detect_regression,
    .has_runner_files = has_runner_files,
    .is_listed = is_listed,
    .list_planned_runs = list_planned_runs,
    .redirect = redirect_to_workload,
    .read_metadata = read_metadata,
    .read_planned_run = read_planned_run,
    .read_report = read_report,
    .report = {.marker_mode = TESTS_UNMARKED, .uses_launcher = true},
    .find_live_owner = find_live_owner,
    .owner_file = "matrix.tsv",
    .is_run_group = true,
};
