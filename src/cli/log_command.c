#include "cli/open_run.h"
#include "cli/position_option.h"
#include "merge/line_output.h"

#include <unistd.h>

typedef struct {
    LineFormatter formatter;
    JsonWriter json;
    LineRange range; /* `first.line` is 0 for all lines of the run */
    int64_t context_count;
    bool is_json, has_colour, has_estimates;
} LogPrinter;

static bool is_in_range(const LineRange *range, LogPosition position)
{
    return position.log == range->first.log && position.line >= range->first.line &&
           position.line <= range->last_line;
}

static void print_line(LogPrinter *printer, const MergedLine *line)
{
    if (printer->is_json) {
        line_write_json(&printer->formatter, line, &printer->json);
        return;
    }
    Page page = {0};
    render_pause(line, &page);
    bool is_marked = printer->context_count && is_in_range(&printer->range, line->cursor->position);
    page_add_line(&page, STYLE_STRONG, "%c", is_marked ? '>' : ' ');
    render_line_location(&printer->formatter, line, &page);
    page_add(&page, STYLE_PLAIN, ": %.*s", SPAN_ARGS(line->cursor->text));
    render_line_decoding(&printer->formatter, line, &page);
    page_print(&page, stdout, printer->has_colour);
    page_free(&page);
    printer->has_estimates |= line->is_estimated;
}

static void print_range(LogPrinter *printer, LineRange range)
{
    const IndexedLog *log = printer->formatter.session->logs.items[range.first.log];
    LogCursor cursor = indexed_log_open_cursor(log, range.first);
    LogPosition start = range.first;
    for (int64_t i = 0; i < printer->context_count && log_cursor_previous(&cursor); i++)
        start = cursor.position;
    log_cursor_seek_before(&cursor, start);
    while (!ferror(stdout) && log_cursor_next(&cursor) &&
           cursor.position.line - printer->context_count <= range.last_line)
        print_line(printer, &(MergedLine){.cursor = &cursor});
    log_cursor_close(&cursor);
}

static void print_separate_logs(LogPrinter *printer)
{
    const Session *session = printer->formatter.session;
    if (printer->range.first.line) {
        print_range(printer, printer->range);
        return;
    }
    for (int i = 0; i < (int)session->logs.count; i++)
        if (is_log_selected(session, session->logs.items[i]))
            print_range(printer, (LineRange){make_position(i, 1, 0), INT64_MAX});
}

static int print_merged_log(LogPrinter *printer)
{
    const Session *session = printer->formatter.session;
    const LineRange *range = &printer->range;
    MergedLog merged = merged_log_open(session);
    if (range->first.line && !merged_log_contains(&merged, range->first.log)) {
        merged_log_close(&merged);
        return print_error("--merged: %s is an evidence table, or --process excludes it",
                           session->logs.items[range->first.log]->name);
    }
    if (range->first.line) {
        merged_log_seek(&merged, range->first);
        merged_log_rewind(&merged, printer->context_count);
    }
    int64_t remaining_count = INT64_MAX;
    for (MergedLine line; remaining_count-- && !ferror(stdout) && merged_log_next(&merged, &line);) {
        print_line(printer, &line);
        if (line.cursor->position.log == range->first.log && line.cursor->position.line == range->last_line)
            remaining_count = printer->context_count;
    }
    merged_log_close(&merged);
    fflush(stdout);
    if (printer->has_estimates)
        fputs("~ marks a line without a timestamp: its order among the other logs is estimated\n", stderr);
    return EXIT_SUCCESS;
}

static int print_log(const Arguments *arguments, Session *session)
{
    LogPrinter printer = {.json.out = stdout,
                          .is_json = arguments_contain(arguments, "json"),
                          .has_colour = isatty(STDOUT_FILENO) && is_colour_enabled(arguments)};
    const char *range_text = arguments->operands.items[1];
    Error error;
    if (!arguments_get_int(arguments, "context", 0, MAX_CONTEXT_LINES, &printer.context_count, &error) ||
        (range_text && !parse_line_range(session, range_text, &printer.range, &error)))
        return print_error("%s", error.text);
    printer.formatter = line_formatter_create(session);
    int status = EXIT_SUCCESS;
    if (arguments_contain(arguments, "merged"))
        status = print_merged_log(&printer);
    else
        print_separate_logs(&printer);
    json_writer_close(&printer.json);
    line_formatter_free(&printer.formatter);
    return status;
}

static int run_log_command(const Arguments *arguments)
{
    return call_with_run(arguments, arguments->operands.items[0], print_log);
}

const Command log_command = {
    .name = "log",
    .group = GROUP_RUN,
    .usage = "PATH [FILE[:LINE[-LINE]]] [-C N] [--merged] [--json]",
    .summary = "print log lines with their decoding, or all logs merged",
    .description =
        "Prints a line, a range of lines, one log, or every log of the run. FILE:@TICK is the last "
        "line at or before that tick. A register access, doorbell, packet or page table entry is "
        "followed by its decoding.\n"
        "With --merged, the lines of the guest, QEMU and every simulator are interleaved. A line "
        "without a timestamp is marked with ~, since its order among the other logs is estimated.",
    .examples = "cosimtop log \"$run\" gem5.log:10424-10510\n"
                "cosimtop log --merged \"$run\" qemu.log:417 -C 20\n"
                "cosimtop log --json \"$run\" gem5.log:@7774000000000",
    .options = (const Option[]){{"context", "N", "also print N lines before and after; -C for short"},
                                {"merged", NULL, "interleave all logs in order of time"},
                                {"json", NULL, "print one JSON object per line"},
                                {0}},
    .opens_runs = true,
    .min_operands = 1,
    .max_operands = 2,
    .run = run_log_command,
};
