#include "base/regex_state.h"

#include <ctype.h>
#include <pthread.h>

enum { MIN_STEPS = 10000, STEPS_PER_BYTE = 8 };
/* JIT compilation costs about as much as interpreting JIT_THRESHOLD bytes. Each search adds a fixed overhead.
 */
enum { JIT_THRESHOLD = 4096, BYTES_PER_SEARCH = 16 };
/* A repeated group uses JIT stack for each repetition. Only the pages that are used become resident. */
enum { MIN_JIT_STACK = 32 << 10, MAX_JIT_STACK = 64 << 20 };

static pthread_mutex_t compile_lock = PTHREAD_MUTEX_INITIALIZER;

/* Per-thread match state, freed when the thread exits. */
static _Thread_local struct {
    pcre2_match_data *data;
    pcre2_match_context *bounded, *unbounded;
    pcre2_jit_stack *jit_stack; /* NULL until the default stack overflows */
} scratch;
static pthread_key_t scratch_key;

static void free_scratch(void *unused)
{
    (void)unused;
    pcre2_match_data_free(scratch.data);
    pcre2_match_context_free(scratch.bounded);
    pcre2_match_context_free(scratch.unbounded);
    pcre2_jit_stack_free(scratch.jit_stack);
}

static void make_scratch_key(void)
{
    pthread_key_create(&scratch_key, free_scratch);
}

static void make_scratch(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_scratch_key);
    scratch.data = pcre2_match_data_create(REGEX_GROUP_LIMIT, NULL);
    scratch.bounded = pcre2_match_context_create(NULL);
    scratch.unbounded = pcre2_match_context_create(NULL);
    if (!scratch.data || !scratch.bounded || !scratch.unbounded)
        die("out of memory");
    pthread_setspecific(scratch_key, &scratch);
}

/* Returns false if this thread already has the large stack, or it cannot be allocated. */
static bool enlarge_jit_stack(void)
{
    if (scratch.jit_stack)
        return false;
    scratch.jit_stack = pcre2_jit_stack_create(MIN_JIT_STACK, MAX_JIT_STACK, NULL);
    pcre2_jit_stack_assign(scratch.bounded, NULL, scratch.jit_stack);
    pcre2_jit_stack_assign(scratch.unbounded, NULL, scratch.jit_stack);
    return scratch.jit_stack != NULL;
}

static void read_groups(Regex *regex, const pcre2_code *code)
{
    uint32_t name_count, entry_size;
    PCRE2_SPTR entry;
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &name_count);
    pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, &entry);
    regex->names = xcalloc(regex->group_count + 1, sizeof *regex->names);
    for (; name_count--; entry += entry_size)
        regex->names[entry[0] << 8 | entry[1]] = (const char *)entry + 2;
}

static bool compile_code(Regex *regex, Span pattern, Error *error)
{
    unsigned flags = regex->flags;
    int error_code;
    PCRE2_SIZE error_offset;
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (!context)
        die("out of memory");
    pcre2_set_newline(context, flags & REGEX_MULTILINE ? PCRE2_NEWLINE_ANYCRLF : PCRE2_NEWLINE_LF);
    uint32_t options = PCRE2_NEVER_UTF | (flags & REGEX_MULTILINE ? PCRE2_MULTILINE : 0);
    options |= flags & REGEX_CASELESS ? PCRE2_CASELESS : 0;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern.data, pattern.length, options, &error_code, &error_offset, context);
    pcre2_compile_context_free(context);
    if (!code) {
        PCRE2_UCHAR message[200];
        pcre2_get_error_message(error_code, message, sizeof message);
        return error_set(error, "bad regular expression: %s at character %zu", (const char *)message,
                         error_offset + 1);
    }
    read_groups(regex, code);
    regex->code = code;
    return true;
}

static Regex *create_regex(Span pattern, unsigned flags)
{
    Regex *regex = xmalloc(sizeof *regex);
    *regex = (Regex){.text = xstrndup(pattern.data, pattern.length), .flags = flags};
    regex->has_literals = flags & REGEX_PREFILTERED;
    if (regex->has_literals)
        regex->literals = find_required_literals(pattern);
    return regex;
}

Regex *regex_compile(Span pattern, unsigned flags, Error *error)
{
    Regex *regex = create_regex(pattern, flags);
    if (compile_code(regex, pattern, error))
        return regex;
    regex_free(regex);
    return NULL;
}

Regex *regex_compile_builtin(const char *pattern, unsigned flags)
{
    return create_regex(span_from_string(pattern), flags);
}

static bool contains_required_literal(const Regex *regex, Span text)
{
    VEC_EACH (literal, regex->literals)
        if (text_contains_literal(
                text, (Literal){literal->text, literal->caseless || regex->flags & REGEX_CASELESS}))
            return true;
    return !regex->literals.count;
}

static bool may_match(Regex *regex, Span text)
{
    regex->prefiltered_bytes += text.length + BYTES_PER_SEARCH;
    if (regex->prefiltered_bytes >= JIT_THRESHOLD)
        return true;
    if (!regex->has_literals) {
        regex->literals = find_required_literals(span_from_string(regex->text));
        regex->has_literals = true;
    }
    return contains_required_literal(regex, text);
}

/* Compiles a built-in expression, unless `text` is given and cannot match. Returns whether it is compiled. */
static bool ensure_compiled(const Regex *shared_regex, const Span *text)
{
    Regex *regex = (Regex *)shared_regex;
    Error error;
    if (regex->code)
        return true;
    pthread_mutex_lock(&compile_lock);
    if (!regex->code && (!text || may_match(regex, *text)) &&
        !compile_code(regex, span_from_string(regex->text), &error))
        die("%s: %s", regex->text, error.text);
    pthread_mutex_unlock(&compile_lock);
    return regex->code != NULL;
}

static bool has_capital(const char *text)
{
    for (; *text; text++) {
        if (text[0] == '\\' && text[1])
            text++;
        else if (isupper((unsigned char)*text))
            return true;
    }
    return false;
}

Regex *regex_new(const char *text, Error *error)
{
    Regex *regex = regex_compile(span_from_string(text),
                                 REGEX_MULTILINE | (has_capital(text) ? 0 : REGEX_CASELESS), error);
    if (regex)
        regex->interpreted_bytes = JIT_THRESHOLD;
    return regex;
}

void regex_free(Regex *regex)
{
    if (!regex)
        return;
    pcre2_code_free(regex->code);
    pcre2_code_free(regex->jit_code);
    literals_free(&regex->literals);
    free(regex->names);
    free(regex->text);
    free(regex);
}

const char *regex_get_pattern(const Regex *regex)
{
    return regex->text;
}

int regex_get_group_count(const Regex *regex)
{
    ensure_compiled(regex, NULL);
    return (int)regex->group_count;
}

const char *regex_get_group_name(const Regex *regex, int number)
{
    ensure_compiled(regex, NULL);
    return (uint32_t)number <= regex->group_count ? regex->names[number] : NULL;
}

/* Other threads may be interpreting `code`, so a copy is compiled. */
static void compile_jit(Regex *regex)
{
    pthread_mutex_lock(&compile_lock);
    pcre2_code *copy = regex->is_jit_attempted ? NULL : pcre2_code_copy(regex->code);
    size_t size = 0;
    if (copy && pcre2_jit_compile(copy, PCRE2_JIT_COMPLETE) == 0)
        pcre2_pattern_info(copy, PCRE2_INFO_JITSIZE, &size);
    if (size)
        regex->jit_code = copy;
    else
        pcre2_code_free(copy);
    regex->is_jit_attempted = true;
    pthread_mutex_unlock(&compile_lock);
}

/* Counts `length` bytes towards JIT_THRESHOLD. Returns the JIT code, or NULL if `regex` must be interpreted.
 * The engines have different match limits, so a bounded expression never changes its engine. */
static const pcre2_code *get_jit_code(Regex *regex, size_t length)
{
    if (!regex->is_jit_attempted &&
        (regex->flags & REGEX_BOUNDED ||
         atomic_fetch_add(&regex->interpreted_bytes, length + BYTES_PER_SEARCH) + length >= JIT_THRESHOLD))
        compile_jit(regex);
    return regex->jit_code;
}

/* Fills up to `count` groups, and returns PCRE2's result: negative unless it matched. */
static int run_match(const Regex *regex, Span text, size_t from, Span *groups, size_t count)
{
    bool is_prefiltered = regex->flags & REGEX_PREFILTERED;
    if ((is_prefiltered && !contains_required_literal(regex, text)) || !ensure_compiled(regex, &text))
        return PCRE2_ERROR_NOMATCH;
    if (!scratch.data)
        make_scratch();
    bool bounded = regex->flags & REGEX_BOUNDED;
    if (bounded)
        pcre2_set_match_limit(scratch.bounded, MIN_STEPS + STEPS_PER_BYTE * (uint32_t)text.length);
    const char *subject = text.data ? text.data : "";
    const pcre2_code *jit_code = is_prefiltered ? NULL : get_jit_code((Regex *)regex, text.length - from);
    pcre2_match_context *context = bounded ? scratch.bounded : scratch.unbounded;
    int result;
    do {
        if (jit_code)
            result =
                pcre2_jit_match(jit_code, (PCRE2_SPTR)subject, text.length, from, 0, scratch.data, context);
        else
            result =
                pcre2_match(regex->code, (PCRE2_SPTR)subject, text.length, from, 0, scratch.data, context);
    } while (result == PCRE2_ERROR_JIT_STACKLIMIT && enlarge_jit_stack());
    if (result < 0) {
        if (result != PCRE2_ERROR_NOMATCH)
            ((Regex *)regex)->hit_limit = true;
        return result;
    }
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(scratch.data);
    for (size_t i = 0; i < count && i <= regex->group_count; i++, offsets += 2)
        groups[i] = offsets[0] == PCRE2_UNSET
                        ? (Span){NULL, 0}
                        : (Span){subject + offsets[0], MAX(offsets[0], offsets[1]) - offsets[0]};
    return result;
}

bool regex_find(const Regex *regex, Span text, size_t from, Span *match)
{
    return from <= text.length && run_match(regex, text, from, match, match != NULL) >= 0;
}

bool regex_match(const Regex *regex, Span text, RegexMatch *match)
{
    int result = run_match(regex, text, 0, match->group, REGEX_GROUP_LIMIT);
    match->hit_limit = result < 0 && result != PCRE2_ERROR_NOMATCH;
    return result >= 0;
}

Span regex_get_named_group(const Regex *regex, const RegexMatch *match, const char *name)
{
    for (uint32_t i = 1; i <= regex->group_count && i < REGEX_GROUP_LIMIT; i++)
        if (str_equals(regex->names[i], name) && match->group[i].data)
            return match->group[i];
    return (Span){NULL, 0};
}

bool regex_has_hit_limit(Regex *regex)
{
    return regex->hit_limit && atomic_exchange(&regex->hit_limit, false);
}
