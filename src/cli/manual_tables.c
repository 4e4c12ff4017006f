#include "cli/manual_tables.h"

#include "base/data_table.h"
#include "cli/command.h"

static void print_flag_table(void)
{
    const DataTable *tracing = data_table_load("data/tracing.txt");
    puts("| Debug flag | Shows |\n|---|---|");
    for (size_t i = 0; i < tracing->count; i++) {
        char *const *cells = tracing->items[i].items;
        if (str_equals(cells[0], "ask"))
            printf("| `%s` | %s |\n", cells[1], cells[2]);
    }
    putchar('\n');
}

int manual_refresh_page(FILE *page)
{
    char *line = NULL;
    size_t capacity = 0;
    bool inside = false, known = true;
    while (known && getline(&line, &capacity, page) > 0) {
        inside &= !str_equals(line, "<!-- end -->\n");
        if (inside)
            continue;
        fputs(line, stdout);
        inside = str_starts_with(line, "<!-- generated:");
        known = !inside || str_equals(line, "<!-- generated: flags -->\n");
        if (inside && known)
            print_flag_table();
    }
    free(line);
    if (inside)
        return print_error(known ? "a generated table has no <!-- end -->"
                                 : "no such table can be generated");
    return EXIT_SUCCESS;
}
