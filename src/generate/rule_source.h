/* A rule set as C source. */
#ifndef GENERATE_RULE_SOURCE_H
#define GENERATE_RULE_SOURCE_H

#include "ingest/rules.h"

/* Prints the definition of `builtin_rule_set`. `set` has its tables, and no user-defined rule. */
void print_rule_set(const RuleSet *set);

#endif
