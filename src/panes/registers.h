/* The registers pane. */
#ifndef PANES_REGISTERS_H
#define PANES_REGISTERS_H

#include "format/page.h"
#include "session/session.h"

/* Whether some gem5 of the run has a debug flag that prints register accesses. */
bool has_register_lines(Session *session);
/* Reads about `byte_budget` more bytes of the register histories, in parallel, up to the session's snapshot.
 * Returns whether all are complete. */
bool advance_register_histories(Session *session, int64_t byte_budget);
/* Completes the histories first. */
void render_registers_pane(Session *session, Page *page);

#endif
