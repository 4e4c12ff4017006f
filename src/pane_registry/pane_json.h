/* `show --json`; schema/show.schema.json describes it. */
#ifndef PANE_REGISTRY_PANE_JSON_H
#define PANE_REGISTRY_PANE_JSON_H

#include "format/json.h"
#include "pane_registry/pane_table.h"

/* Prints the rows of `pane` at the session's cursor, and the records behind them. After an error, the output
 * is empty or an unterminated object. */
bool pane_print_json(Session *session, const Pane *pane, FILE *out, Error *error);

#endif
