/* Loads one run of an archive: from the catalogue if that is current, else from its files. */
#include "archive/archive_internal.h"

#include "archive/run_config.h"
#include "archive/summary_tables.h"
#include "base/clock.h"
#include "base/credentials.h"
#include "base/path.h"
#include "diff/baseline_metadata.h"
#include "io/files.h"
#include "run/file_names.h"
#include "session/run_cache.h"

#include <sys/stat.h>

#define LONG_READ_BYTES (INT64_C(32) * 1024 * 1024)
/* Each open session has a model and several descriptors. Further live runs are reopened for each read. */
enum { MAX_KEPT_SESSIONS = 32 };
/* Typical compression ratio of a log. */
enum { COMPRESSION_RATIO = 20 };

static const RunLoadOptions metadata_only = {.metadata_only = true};

static int64_t estimate_file_size(ArchiveEntry *entry, const char *path)
{
    struct stat status;
    const char *name = path_get_name(path);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    bool packed = name[name_get_uncompressed_length(name)] || name_is_bundle(name) || name_is_archive(name);
    entry->is_compressed |= packed;
    return packed ? status.st_size * COMPRESSION_RATIO : status.st_size;
}

/* Estimates the number of bytes to read, without opening a log. */
static int64_t estimate_run_size(ArchiveEntry *entry, const RunDirectory *run)
{
    int64_t bytes = 0;
    VEC_EACH (directory, run->watched_directories) {
        Strings names = {0};
        directory_list(*directory, &names, NULL);
        VEC_EACH (name, names) {
            char *path = path_join(*directory, *name);
            if (detect_role_by_name(*name) != ROLE_IGNORED || name_may_be_log(*name))
                bytes += estimate_file_size(entry, path);
            free(path);
        }
        strings_free(&names);
    }
    return bytes;
}

static PendingTask select_read_task(int64_t bytes)
{
    return bytes > LONG_READ_BYTES ? TASK_LONG_READ : TASK_READ;
}

static TaskResult make_unreadable_result(const ArchiveEntry *entry, const Error *error)
{
    return (TaskResult){.summary =
                            run_summary_from_error(entry->latest, error_get_reason(error, entry->path)),
                        .task = TASK_NONE};
}

static TaskResult load_cached_result(ArchiveEntry *entry)
{
    RunSummary *summary = entry->catalogued.summary;
    entry->catalogued.summary = NULL;
    entry->is_persistent |= summary != NULL;
    return (TaskResult){.summary = summary, .task = TASK_NONE, .is_cached = true};
}

/* Returns an empty blob if the metadata of `run` may still change. */
static Buf encode_baseline_blob(const Archive *archive, const RunDirectory *run)
{
    Buf blob = {0};
    if (!baseline_metadata_encode(&blob, run, archive->options.rules))
        buf_free(&blob);
    return blob;
}

/* `cached` is a summary that matches the run's current files, or NULL. */
static TaskResult check_metadata(Archive *archive, ArchiveEntry *entry, const RunSummary *cached)
{
    RunDirectory run;
    Error error;
    if (!run_load(&run, entry->path, &metadata_only, &error))
        return make_unreadable_result(entry, &error);
    RunState state = run_check_liveness(&run, clock_get_realtime()).state;
    int64_t bytes = estimate_run_size(entry, &run);
    bool needs_index = archive->mode == ARCHIVE_INDEX && bytes >= archive->options.min_indexed_size;
    TaskResult result = {.task = select_read_task(bytes), .is_cached = cached && cached->state == state};
    if (result.is_cached && !needs_index)
        result = load_cached_result(entry);
    else if (entry->latest->load_state < LOADED_FINDING)
        result.summary = run_summary_from_metadata(&run, state);
    if (!result.is_cached && archive_borrow_options(archive)) {
        result.blobs[BLOB_BASELINE] = encode_baseline_blob(archive, &run);
        archive_return_options(archive);
    }
    run_free(&run);
    return result;
}

static TaskResult check_entry(Archive *archive, ArchiveEntry *entry)
{
    uint64_t change_hash = run_cache_hash_run(entry->path);
    const RunSummary *cached = NULL;
    if (entry->catalogued.summary && entry->catalogued.change_hash == change_hash)
        cached = entry->catalogued.summary;
    else if (entry->latest->load_state == LOADED_FINDING && entry->change_hash == change_hash &&
             !entry->active)
        cached = entry->latest;
    entry->change_hash = change_hash;
    /* An incomplete run can become live without a change to its files. */
    bool is_cache_usable = cached && archive->mode != ARCHIVE_INDEX;
    if (is_cache_usable && cached->state == RUN_STATE_COMPLETE)
        return load_cached_result(entry);
    /* Reading a single file's metadata may require unpacking it. */
    if (file_is_regular(entry->path)) {
        PendingTask task = select_read_task(estimate_file_size(entry, entry->path));
        return is_cache_usable && entry->is_compressed ? load_cached_result(entry)
                                                       : (TaskResult){.task = task};
    }
    /* A listing shows nothing before every run is read, so it does not load the metadata twice. */
    if (archive->mode == ARCHIVE_LIST && !cached)
        return (TaskResult){.task = TASK_READ};
    return check_metadata(archive, entry, cached);
}

void archive_drop_session(Archive *archive, ArchiveEntry *entry)
{
    if (!entry->session)
        return;
    session_close(entry->session);
    entry->session = NULL;
    archive->kept_sessions--;
}

/* Returns the number of parser threads for one run: its share of the cores that are otherwise idle. */
static int count_parser_threads(Archive *archive, PendingTask task)
{
    if (task != TASK_LONG_READ || archive->mode == ARCHIVE_FOLLOW)
        return 1;
    pthread_mutex_lock(&archive->lock);
    size_t run_count = MAX(archive->unfinished, 1);
    pthread_mutex_unlock(&archive->lock);
    return (int)MIN(((size_t)archive->workers + run_count - 1) / run_count, 8);
}

/* Masks the run's credentials in `summary`, which outlives their values. Takes ownership of `summary`. */
static RunSummary *mask_summary(RunSummary *summary, const RunDirectory *run)
{
    if (!run->credentials.count)
        return summary;
    const char **quoted_members[] = {
        &summary->cause,           &summary->failure_text,       &summary->signature,
        &summary->signature_title, &summary->signature_headline, &summary->next_step};
    Strings texts = {0};
    for (size_t i = 0; i < COUNT_OF(quoted_members); i++)
        if (*quoted_members[i])
            *quoted_members[i] = *VEC_PUSH(texts) =
                credentials_mask_string(*quoted_members[i], &run->credentials);
    RunSummary *masked = run_summary_copy(summary);
    strings_free(&texts);
    free(summary);
    return masked;
}

static TaskResult finish_read(Archive *archive, ArchiveEntry *entry)
{
    Session *session = entry->session;
    const RunSnapshot *snapshot = session_get_latest(session);
    RunDirectory run = session->run;
    run.path = entry->path;
    TaskResult result = {
        .summary = mask_summary(
            run_summary_create_with_config(&run, &snapshot->evidence, &snapshot->diagnosis), &run),
        .task = TASK_NONE,
        .active = snapshot->diagnosis.state == RUN_STATE_LIVE || snapshot->evidence.process_seen};
    result.should_save = entry->is_persistent = !result.active && !run_has_transient_warning(&run);
    result.blobs[BLOB_TABLES] = summary_tables_encode(session);
    if (!result.active || archive->mode != ARCHIVE_FOLLOW || archive->kept_sessions > MAX_KEPT_SESSIONS)
        archive_drop_session(archive, entry);
    return result;
}

static TaskResult read_logs(Archive *archive, ArchiveEntry *entry, PendingTask task)
{
    Buf baseline_blob = {0};
    if (entry->session) {
        entry->change_hash = run_cache_hash_run(entry->path);
        session_refresh(entry->session, true);
        if (task != TASK_LONG_READ && session_get_unread_size(entry->session) > LONG_READ_BYTES)
            return (TaskResult){.task = TASK_LONG_READ, .active = true};
    } else {
        Error error;
        SessionOptions options = archive->options;
        options.wait_for_run = false;
        options.summary_only = true;
        options.threads = count_parser_threads(archive, task);
        entry->session = session_open(entry->path, &options, &error);
        if (!entry->session)
            return make_unreadable_result(entry, &error);
        archive->kept_sessions++;
        if (archive->mode == ARCHIVE_LIST && task != TASK_LONG_READ &&
            session_get_unread_size(entry->session) > LONG_READ_BYTES) {
            archive_drop_session(archive, entry);
            return (TaskResult){.task = TASK_LONG_READ};
        }
        /* Reading the logs adds inferred metadata, which the blob must not have. */
        if (archive->mode == ARCHIVE_LIST && !entry->session->run.is_unpacked_copy)
            baseline_blob = encode_baseline_blob(archive, &entry->session->run);
    }
    if (archive->mode != ARCHIVE_FOLLOW)
        session_finish(entry->session);
    bool has_more;
    while ((has_more = session_advance(entry->session)) && !archive->stopping)
        continue;
    TaskResult result = has_more ? (TaskResult){.task = task} : finish_read(archive, entry);
    result.blobs[BLOB_BASELINE] = baseline_blob;
    return result;
}

bool archive_unpack_run(RunDirectory *run, const char *path)
{
    return run_load(run, path, NULL, NULL);
}

TaskResult archive_execute_task(Archive *archive, ArchiveEntry *entry, PendingTask task,
                                OpenBaseline *baseline)
{
    bool has_session = entry->session != NULL;
    if (task == TASK_CHECK && !has_session) {
        TaskResult result = check_entry(archive, entry);
        free(entry->catalogued.summary);
        entry->catalogued.summary = NULL;
        return result;
    }
    RunDirectory unpacked_run;
    bool is_unpacked = entry->is_compressed && !has_session && archive_unpack_run(&unpacked_run, entry->path);
    TaskResult result = {.task = task};
    if (archive_borrow_options(archive)) {
        result = task == TASK_COMPARISON ? archive_compare_run(archive, entry, baseline)
                                         : read_logs(archive, entry, task);
        archive_return_options(archive);
    }
    if (is_unpacked)
        run_free(&unpacked_run);
    return result;
}
