#include "cli/open_archive.h"
#include "cli/open_run.h"
#include "format/tsv.h"
#include "run/scan.h"
#include "sql/load_archive.h"
#include "sql/load_run.h"
#include "sql/row_json.h"
#include "sql/page.h"

static void print_table(const Arguments *arguments, Query *query, Error *error)
{
    enum { ROWS_PER_BATCH = 5000 };
    QueryGrid grid = {0};
    for (bool first = true; !grid.ended && !ferror(stdout); first = false) {
        Page page = {0};
        query_grid_read(&grid, query, ROWS_PER_BATCH);
        if (first && (grid.row_count || !grid.error.text[0]))
            query_render_header(&page, &grid);
        query_render_rows(&page, &grid);
        output_print(arguments, &page);
    }
    *error = grid.error;
    query_grid_free(&grid);
}

static void print_tsv(Query *query, Error *error)
{
    const Strings *names = query_get_columns(query);
    Cell *header = xcalloc(names->count, sizeof *header);
    for (size_t i = 0; i < names->count; i++)
        header[i] = cell_from_text(names->items[i]);
    tsv_write_row(stdout, header, names->count);
    free(header);
    for (const Cell *row; !ferror(stdout) && (row = query_next(query, error));)
        tsv_write_row(stdout, row, names->count);
}

static void print_json(Query *query, Error *error)
{
    JsonWriter writer = {.out = stdout};
    query_write_json(query, &writer, true, error);
    json_writer_close(&writer);
}

static int print_result(const Arguments *arguments, Query *query)
{
    Error error = {0};
    if (arguments_contain(arguments, "json"))
        print_json(query, &error);
    else if (arguments_contain(arguments, "tsv"))
        print_tsv(query, &error);
    else
        print_table(arguments, query, &error);
    int status = EXIT_SUCCESS;
    fflush(stdout);
    VEC_EACH (message, *query_get_exceeded_limits(query))
        status = print_error("the result is incomplete: %s", *message);
    return error.text[0] ? print_error("%s", error.text) : status;
}

static int query_run(const Arguments *arguments, Query *query, const SessionOptions *options)
{
    Error error;
    Session *session = open_and_read_run(arguments->operands.items[0], options, &error);
    if (!session)
        return print_error("%s", error.text);
    QueryLoader loader = {0};
    while (query_loader_step(&loader, query, session) == LOAD_MORE)
        continue;
    query_loader_free(&loader);
    int status = print_result(arguments, query);
    VEC_EACH (warning, session->run.warnings)
        if (warning->kind == LOAD_WARNING_UNREAD)
            status = print_error("the result is incomplete: %s", warning->text);
    session_close(session);
    return status;
}

static void show_progress(void *counter, size_t loaded_count, size_t run_count)
{
    run_counter_show(counter, loaded_count, run_count);
}

static int query_archive(const Arguments *arguments, Query *query, const SessionOptions *options)
{
    Error error;
    RunSelection selection = {0};
    if (!select_runs(arguments, arguments->operands.items[0], options, &selection, &error))
        return print_error("%s", error.text);
    SkippedInputs skipped = {0};
    RunCounter counter = {0};
    query_load_runs(query, &selection, options, &skipped, show_progress, &counter);
    run_counter_clear(&counter);
    int status = print_result(arguments, query);
    if (!report_skipped_inputs(&selection, &skipped))
        status = EXIT_ERROR;
    skipped_inputs_free(&skipped);
    run_selection_free(&selection);
    return status;
}

static int run_sql_command(const Arguments *arguments)
{
    bool is_archive =
        arguments->operands.count && scan_classify_path(arguments->operands.items[0]) == PATH_ARCHIVE;
    QueryScope scope = is_archive ? QUERY_MANY_RUNS : QUERY_ONE_RUN;
    if (arguments_contain(arguments, "tables")) {
        Page page = {0};
        query_render_guide(&page, scope);
        output_print(arguments, &page);
        return EXIT_SUCCESS;
    }
    if (arguments->operands.count < 2)
        return print_error("sql requires PATH and QUERY; 'cosimtop sql --tables' lists the tables");
    if (arguments_contain(arguments, "json") && arguments_contain(arguments, "tsv"))
        return print_error("--json cannot be combined with --tsv");
    if (!is_archive && arguments_contain(arguments, "filter"))
        return print_error("--filter requires a directory of runs");
    /* The query is compiled first, so that a syntax error is reported before a large log is read. */
    Error error;
    SessionOptions options;
    Query *query = query_open(arguments->operands.items[1], scope, &error);
    if (!query || !run_options_read(&options, arguments, &error)) {
        query_close(query);
        return print_error("%s", error.text);
    }
    int status = (is_archive ? query_archive : query_run)(arguments, query, &options);
    query_close(query);
    run_options_free(&options);
    return status;
}

const Command sql_command = {
    .name = "sql",
    .group = GROUP_RUN,
    .usage = "PATH QUERY [--tsv | --json]",
    .summary = "query a run or an archive in read-only SQL",
    .description =
        "Runs one SQLite statement over a run's tables: run, processes, facts, logs, kernels, workgroups, "
        "queues, packets, signals, waits, failures, warnings, pressure, counters, objects, api_calls and "
        "events. Addresses are hex text, and rows name their file, line and process. If a log exceeded a "
        "limit that affects a table of the query, the limit is named after the result, and the exit status "
        "is 2.\n"
        "If PATH is a directory of runs, the tables hold all of them, and each begins with the column run. A "
        "run or log that cannot be read is named after the result, and the exit status is then 2.",
    .examples = "cosimtop sql \"$run\" 'SELECT kernel, seconds FROM kernels ORDER BY seconds DESC LIMIT 5'\n"
                "cosimtop sql \"$run\" \"SELECT line, text FROM events WHERE signal = '0x514b80'\"\n"
                "cosimtop sql artifacts 'SELECT run, max(seconds) FROM kernels GROUP BY run'\n"
                "cosimtop sql --tables",
    .options = (const Option[]){{"tsv", NULL, "print tab-separated values with a header"},
                                {"json", NULL, "print one JSON object per line for each row"},
                                {"filter", "WORDS", "query only the runs that 'runs --filter' lists"},
                                {"tables", NULL, "list the tables and their columns"},
                                {0}},
    .opens_runs = true,
    .max_operands = 2,
    .run = run_sql_command,
};
