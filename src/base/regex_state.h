/* The members of a Regex, for regex.c and for the generated tables, which define Regex objects statically. */
#ifndef BASE_REGEX_STATE_H
#define BASE_REGEX_STATE_H

#include "base/regex.h"
#include "base/required_literals.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdatomic.h>

/* The members after `literals` are initially zero. */
struct Regex {
    char *text;
    unsigned flags;
    /* A built-in expression is compiled when a text contains one of its `literals`, or JIT_THRESHOLD bytes
     * have been searched for them. Until then `code` is NULL, and `compile_lock` guards these three members.
     */
    bool has_literals; /* `literals` has been computed */
    Literals literals;
    size_t prefiltered_bytes;
    _Atomic(pcre2_code *) code;
    _Atomic(pcre2_code *) jit_code; /* a JIT-compiled copy of `code`; NULL until needed */
    atomic_size_t interpreted_bytes;
    atomic_bool is_jit_attempted; /* `jit_code` is final */
    atomic_bool hit_limit;
    uint32_t group_count;
    const char **names; /* by group number; they point into `code` */
};

#endif
