#include "cli/open_run.h"
#include "diff/baseline_lines.h"
#include "cli/position_option.h"
#include "explain/explain.h"
#include "pane_registry/pane_json.h"

static int print_pane(const Arguments *arguments, Session *session)
{
    const char *cursor = arguments_get_text(arguments, "at");
    Error error = {0};
    if (cursor && !set_cursor_from_option(session, cursor, &error))
        return print_error("%s", error.text);
    const Pane *pane = pane_find(arguments->operands.items[0]);
    if (pane == &panes[PANE_FINDING]) {
        exclude_baseline_lines(session);
        explain_update(session, true);
    }
    if (arguments_contain(arguments, "json"))
        return pane_print_json(session, pane, stdout, &error) ? EXIT_SUCCESS : print_error("%s", error.text);
    Page page = output_create_page();
    pane->render(session, &page);
    output_print(arguments, &page);
    return EXIT_SUCCESS;
}

static int run_show_command(const Arguments *arguments)
{
    if (pane_find(arguments->operands.items[0]))
        return call_with_run(arguments, arguments->operands.items[1], print_pane);
    Buf names = {0};
    for (PaneId id = 0; id < PANE_COUNT; id++) {
        buf_add_separator(&names, ", ");
        buf_add_text(&names, panes[id].name);
    }
    int status = print_error("invalid PANE '%s': expected one of %s", arguments->operands.items[0],
                             buf_get_text(&names));
    buf_free(&names);
    return status;
}

const Command show_command = {
    .name = "show",
    .group = GROUP_RUN,
    .usage = "PANE PATH [--at FILE:LINE] [--json]",
    .summary = "print one pane as text or JSON",
    .description =
        "PANE is progress, queues, signals, pressure, failure, processes, finding, facts, translation, "
        "timeline, api, dump, samples, registers or profile.",
    .examples = "cosimtop show queues \"$run\"\n"
                "cosimtop show signals \"$run\" --at gem5.log:4711\n"
                "cosimtop show progress gem5.log --at @79271501",
    .options = (const Option[]){{"at", "FILE:LINE",
                                 "show the state just after that line, or with FILE:@TICK that tick"},
                                {"json", NULL, "print the pane's records and rows as one JSON object"},
                                {0}},
    .opens_runs = true,
    .first_operand = OPERAND_PANE,
    .min_operands = 2,
    .max_operands = 2,
    .run = run_show_command,
};
