/* The lookup tables and prefilters of a rule set. */
#ifndef INGEST_RULE_TABLES_H
#define INGEST_RULE_TABLES_H

#include "ingest/rules.h"

/* Builds them from `set->rules`, which must not change afterwards. */
void rule_tables_build(RuleSet *set);
/* Accepts a `set` whose tables were not built. */
void rule_tables_free(RuleSet *set);

#endif
