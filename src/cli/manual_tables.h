/* Generates the Markdown manual's table of debug flags from data/tracing.txt. */
#ifndef CLI_MANUAL_TABLES_H
#define CLI_MANUAL_TABLES_H

#include <stdio.h>

/* Copies `page` to standard output, and regenerates the text between "<!-- generated: flags -->" and "<!--
 * end
 * -->". Returns the exit status. */
int manual_refresh_page(FILE *page);

#endif
