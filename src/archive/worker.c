/* The worker threads: select the next entry, run its task and publish the result. */
#include "archive/archive_internal.h"

#include "base/clock.h"

static bool is_waiting(const ArchiveEntry *entry, PendingTask task)
{
    return !entry->busy && entry->task == task;
}

static ArchiveEntry *find_waiting_entry(Archive *archive, PendingTask task)
{
    for (size_t *cursor = &archive->cursors[task]; *cursor < archive->entries.count; ++*cursor)
        if (is_waiting(archive->entries.items[*cursor], task))
            return archive->entries.items[*cursor];
    return NULL;
}

static ArchiveEntry *find_priority_entry(const Archive *archive, PendingTask task)
{
    VEC_EACH (entry, archive->prioritized)
        if (is_waiting(*entry, task))
            return *entry;
    return NULL;
}

static ArchiveEntry *select_entry(Archive *archive)
{
    bool must_reserve_worker = archive->mode == ARCHIVE_FOLLOW && archive->long_reads >= archive->workers - 1;
    PendingTask last = must_reserve_worker ? TASK_READ : TASK_COMPARISON;
    ArchiveEntry *entry = NULL;
    for (PendingTask task = 0; task <= last && !entry; task++)
        entry = find_priority_entry(archive, task);
    for (PendingTask task = 0; task <= last && !entry; task++)
        entry = find_waiting_entry(archive, task);
    return entry;
}

static void publish_summary(Archive *archive, ArchiveEntry *entry, RunSummary *summary)
{
    if (run_summary_equals(summary, entry->latest)) {
        free(summary);
        return;
    }
    archive->new_commits |= !str_equals(summary->commit, entry->latest->commit);
    if (entry->latest != entry->published)
        free(entry->latest);
    entry->latest = summary;
    archive->changed = true;
}

static void apply_task_result(Archive *archive, ArchiveEntry *entry, TaskResult result)
{
    entry->busy = false;
    entry->is_cached |= result.is_cached;
    if (entry->is_removed) {
        result.task = entry->session ? TASK_CHECK : TASK_NONE;
    } else if (result.task == TASK_NONE && !entry->finished) {
        entry->finished = true;
        archive->unfinished--;
        archive->changed = true;
    }
    if (result.should_save)
        *VEC_PUSH(archive->to_save) = (CatalogueItem){run_summary_copy(result.summary), entry->change_hash};
    for (BlobKind kind = 0; kind < BLOB_KIND_COUNT; kind++)
        if (result.blobs[kind].length)
            *VEC_PUSH(archive->blobs_to_save) =
                (CatalogueBlob){kind, xstrdup(entry->path), entry->change_hash, result.blobs[kind]};
    archive->comparisons_stale |=
        result.summary && !result.active &&
        (run_affects_comparisons(result.summary) || run_affects_comparisons(entry->latest));
    if (result.summary)
        publish_summary(archive, entry, result.summary);
    entry->task = result.task;
    entry->active = result.active;
    if (result.task != TASK_NONE) {
        archive->cursors[result.task] = 0;
        pthread_cond_signal(&archive->worker_condition);
    }
    archive_plan_comparisons(archive);
}

static void process_entry(Archive *archive, ArchiveEntry *entry, OpenBaseline *baseline)
{
    PendingTask task = entry->task;
    bool is_removed = entry->is_removed;
    entry->busy = true;
    archive->long_reads += task >= TASK_LONG_READ;
    pthread_mutex_unlock(&archive->lock);

    int64_t start = clock_get_monotonic();
    TaskResult result = {.task = TASK_NONE};
    if (!is_removed) {
        result = archive_execute_task(archive, entry, task, baseline);
    } else if (archive_borrow_options(archive)) {
        archive_drop_session(archive, entry);
        archive_return_options(archive);
    }

    pthread_mutex_lock(&archive->lock);
    archive->long_reads -= task >= TASK_LONG_READ;
    entry->read_at = clock_get_monotonic();
    entry->read_duration = entry->read_at - start;
    apply_task_result(archive, entry, result);
}

static void close_baseline_unlocked(Archive *archive, OpenBaseline *baseline)
{
    pthread_mutex_unlock(&archive->lock);
    archive_close_baseline(archive, baseline);
    pthread_mutex_lock(&archive->lock);
}

void *archive_run_worker(void *shared)
{
    Archive *archive = shared;
    OpenBaseline baseline = {0};
    pthread_mutex_lock(&archive->lock);
    while (!archive->stopping) {
        ArchiveEntry *entry = select_entry(archive);
        if (baseline.input && (!entry || entry->task != TASK_COMPARISON)) {
            close_baseline_unlocked(archive, &baseline);
            continue;
        }
        if (entry) {
            process_entry(archive, entry, &baseline);
            continue;
        }
        if (archive->listed && !archive->unfinished) {
            pthread_cond_signal(&archive->owner_condition);
            if (archive->mode != ARCHIVE_FOLLOW)
                break;
        }
        pthread_cond_wait(&archive->worker_condition, &archive->lock);
    }
    close_baseline_unlocked(archive, &baseline);
    pthread_cond_broadcast(&archive->worker_condition);
    pthread_cond_signal(&archive->scanner_condition);
    archive_end_thread(archive);
    return NULL;
}
