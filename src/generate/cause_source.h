/* Causes as C source. */
#ifndef GENERATE_CAUSE_SOURCE_H
#define GENERATE_CAUSE_SOURCE_H

#include "diagnose/cause.h"

/* Prints the definition of `builtin_causes`. */
void print_causes(const Causes *causes);

#endif
