/* Regular expressions, in PCRE2's syntax. They match bytes. Any number of threads may share one. */
#ifndef BASE_REGEX_H
#define BASE_REGEX_H

#include "base/error.h"
#include "base/str.h"

typedef struct Regex Regex;

enum {
    REGEX_CASELESS = 1,
    REGEX_MULTILINE = 2, /* the text may hold many lines: ^ and $ match at each */
    REGEX_BOUNDED = 4,   /* backtracking is limited in proportion to the text's length */
    /* For one of many expressions that are tried on short texts: a text is first searched for the required
     * literals, and no machine code is generated. */
    REGEX_PREFILTERED = 8,
};

/* Group 0 is the whole match. An unset group has a NULL `data`. */
enum { REGEX_GROUP_LIMIT = 32 };
typedef struct {
    Span group[REGEX_GROUP_LIMIT];
    bool hit_limit; /* the match failed at the backtracking limit; always written */
} RegexMatch;

/* Returns NULL and sets `error` if `pattern` is invalid. */
Regex *regex_compile(Span pattern, unsigned flags, Error *error);
/* Defers compiling `pattern` until a text may match it. If it is invalid, the program then exits. */
Regex *regex_compile_builtin(const char *pattern, unsigned flags) NEVER_NULL;
/* Compiles the user's search `text` in multiline mode, ignoring case unless it has an upper-case letter. */
Regex *regex_new(const char *text, Error *error);
/* Accepts NULL. */
void regex_free(Regex *regex);

const char *regex_get_pattern(const Regex *regex);
/* The highest group number. */
int regex_get_group_count(const Regex *regex);
/* NULL if the group has no name. */
const char *regex_get_group_name(const Regex *regex, int number);

/* The first match at or after byte `from`. `match` may be NULL. */
bool regex_find(const Regex *regex, Span text, size_t from, Span *match);
/* The first match, with the groups up to regex_get_group_count. */
bool regex_match(const Regex *regex, Span text, RegexMatch *match);
/* Returns the group `name` of `match`. Its `data` is NULL if the group is unset. */
Span regex_get_named_group(const Regex *regex, const RegexMatch *match, const char *name);
/* Whether a search with `regex` exceeded the backtracking limit since the last call. */
bool regex_has_hit_limit(Regex *regex);

#endif
