#include "sql/load_archive.h"

#include "archive/archive.h"
#include "archive/summary_tables.h"
#include "session/run_cache.h"
#include "sql/load_run.h"

/* Sets `blob`, unless it is NULL, to the run's encoded summary tables. */
static void load_from_logs(Query *query, const RunSelection *selection, size_t run,
                           const SessionOptions *options, SkippedInputs *skipped, Buf *blob)
{
    const SelectedRun *selected = &selection->items[run];
    SessionOptions run_options = *options;
    run_options.wait_for_run = false;
    run_options.summary_only = true;
    run_options.min_indexed_size = ARCHIVE_MIN_INDEXED_SIZE;
    Error error;
    Session *session = session_open(selected->path, &run_options, &error);
    if (!session) {
        skipped_inputs_add_unreadable(skipped, selection, run, &error);
        query_insert_unreadable_run(query, error_get_reason(&error, selected->path));
        return;
    }
    while (!query_is_cancelled(query) && session_advance(session))
        continue;
    QueryLoader loader = {0};
    LoadStatus status = LOAD_MORE;
    while (!query_is_cancelled(query) && status == LOAD_MORE)
        status = query_loader_step(&loader, query, session);
    query_loader_free(&loader);
    if (status == LOAD_INVALIDATED)
        skipped_inputs_add_unreadable(skipped, selection, run,
                                      &(Error){.text = "Its logs were replaced while they were read."});
    skipped_inputs_add_warnings(skipped, run, &session->run);
    if (blob && status == LOAD_DONE)
        *blob = summary_tables_encode(session);
    session_close(session);
}

static CatalogueBlob *look_up_batch(RunCache *cache, const RunSelection *selection, size_t first_index)
{
    for (size_t i = first_index; i < MIN(selection->count, first_index + RUN_CACHE_BATCH_SIZE); i++)
        run_cache_add(cache, selection->items[i].path, 0);
    return run_cache_lookup(cache);
}

void query_load_runs(Query *query, const RunSelection *selection, const SessionOptions *options,
                     SkippedInputs *skipped, LoadProgressCallback *report_progress, void *context)
{
    if (!selection->count)
        return;
    RunCache *cache = summary_tables_cover_query(query) ? run_cache_open(options, BLOB_TABLES) : NULL;
    CatalogueBlob *batch = NULL;
    for (size_t i = 0; i < selection->count && !query_is_cancelled(query); i++) {
        const SelectedRun *selected = &selection->items[i];
        if (cache && i % RUN_CACHE_BATCH_SIZE == 0)
            batch = look_up_batch(cache, selection, i);
        CatalogueBlob *blob = batch ? &batch[i % RUN_CACHE_BATCH_SIZE] : NULL;
        query_begin_run(query, selected->name, selected->path, &options->load_options);
        if (!blob) {
            load_from_logs(query, selection, i, options, skipped, NULL);
        } else if (!summary_tables_insert_cached(query, &blob->data, selected->path, i, skipped)) {
            buf_free(&blob->data);
            load_from_logs(query, selection, i, options, skipped, &blob->data);
            run_cache_store(cache, blob);
        }
        report_progress(context, i + 1, selection->count);
    }
    run_cache_close(cache);
}
