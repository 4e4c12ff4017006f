/* Prints values to standard output as C initializers, each followed by a comma. Structs are printed by
 * position, so the compiler reports a member that was omitted (-Wmissing-field-initializers). */
#ifndef GENERATE_INITIALIZER_H
#define GENERATE_INITIALIZER_H

#include "base/regex_state.h"

#include <stdio.h>

void begin_aggregate(void);
void end_aggregate(void);
void print_signed(int64_t value);
void print_unsigned(uint64_t value);
/* `text` may be NULL. */
void print_string(const char *text);
void print_strings(const Strings *strings);
void print_literal(const Literal *literal);
/* Prints a pointer to an uncompiled copy of `regex`, which may be NULL, with its required literals. */
void print_regex(const Regex *regex);

/* Prints the VEC `vec` of `Type`, calling `print_item` with a pointer to each item. */
#define PRINT_VEC(Type, vec, print_item)                                          \
    do {                                                                          \
        printf("{%s", (vec).count ? "(" #Type "[]){\n" : "NULL");                 \
        VEC_EACH (item, vec)                                                      \
            print_item(item);                                                     \
        printf("%s,%zu,%zu},", (vec).count ? "}" : "", (vec).count, (vec).count); \
    } while (0)

/* Prints the array `array` of unsigned integers, without its zero elements. */
#define PRINT_SPARSE_ARRAY(array)                    \
    do {                                             \
        begin_aggregate();                           \
        for (size_t i = 0; i < COUNT_OF(array); i++) \
            if (!i || (array)[i]) {                  \
                printf("[%zu]=", i);                 \
                print_unsigned((array)[i]);          \
            }                                        \
        end_aggregate();                             \
    } while (0)

#endif
