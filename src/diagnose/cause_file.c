/* The parser of cause files. */
#include "base/hash.h"
#include "base/key_value.h"
#include "base/keyword.h"
#include "diagnose/cause_values.h"

static const char *const rerun_option_names[RERUN_OPTION_COUNT] = {
    [RERUN_OPTION_FLAGS] = "flags=",
    [RERUN_OPTION_QEMU_TRACE] = "qemu-trace=",
    [RERUN_OPTION_NEEDED_FLAGS] = "wanted-flags",
    [RERUN_OPTION_SOURCE_FLAGS] = "source-flags",
    [RERUN_OPTION_FULL_TRACE] = "whole-trace",
    [RERUN_OPTION_FROM_WAIT] = "from-wait",
    [RERUN_OPTION_POLLING] = "polling",
    [RERUN_OPTION_TIMEOUT] = "timeout",
    [RERUN_OPTION_BOOT_TIMEOUT] = "boot-timeout",
    [RERUN_OPTION_RUN_FOR] = "run-for",
    [RERUN_OPTION_KEEP_ALIVE] = "keep-alive",
    [RERUN_OPTION_KEEP_LOG] = "keep-log",
    [RERUN_OPTION_RECORD] = "record",
    [RERUN_OPTION_RECORD_GUEST] = "record-guest",
};

static char *copy_span(Span text)
{
    return xstrndup(text.data, text.length);
}

static bool read_value_list(Condition *condition, Span value, Error *error)
{
    size_t word_count = 0;
    for (Span word; span_next(&value, ',', &word);) {
        word = span_trim(word);
        word_count += word.length > 0;
        if (word.length && !condition_add_word(condition, word, error))
            return false;
    }
    return word_count || error_set(error, "'%s' has an empty value", condition_keys[condition->kind]);
}

/* Alternatives may use the same group name. */
#define EXPRESSION_PREFIX "(?J)"

static Regex *compile_expression(const char *expression, Error *error)
{
    char *pattern = xasprintf(EXPRESSION_PREFIX "%s", expression);
    Regex *regex = regex_compile(span_from_string(pattern), REGEX_BOUNDED | REGEX_PREFILTERED, error);
    free(pattern);
    /* Recompile without the prefix, so that `error` has the offset within `expression`. */
    if (!regex)
        regex_free(regex_compile(span_from_string(expression), 0, error));
    return regex;
}

/* Parses "KEY[ MIN_COUNT]: VALUE" and appends it to `conditions`. */
static bool read_condition(Conditions *conditions, Span key, Span value, int line_number, Error *error)
{
    Span min_count = key;
    span_next(&min_count, ' ', &key);
    ConditionKind kind = 0;
    while (kind < CONDITION_COUNT && !equals_keyword(key, condition_keys[kind]))
        kind++;
    if (kind == CONDITION_COUNT)
        return error_set(error, "unknown key '%.*s'", SPAN_ARGS(key));
    Condition *condition = VEC_PUSH(*conditions);
    *condition = (Condition){.kind = kind, .line_number = line_number, .min_line_count = 1};
    if (min_count.length &&
        !str_to_int(format_short_string("%.*s", SPAN_ARGS(min_count)).text, &condition->min_line_count))
        return error_set(error, "'%.*s' is not a line count", SPAN_ARGS(min_count));
    bool accepts_rule_name = kind == CONDITION_FIRST || kind >= CONDITION_WITH;
    if (kind < CONDITION_FIRST || (accepts_rule_name && span_skip(&value, "name=")))
        return read_value_list(condition, value, error);
    if (!span_skip(&value, "~") || !value.length)
        return error_set(error, "write '~ EXPRESSION'%s", accepts_rule_name ? " or 'name=RULE'" : "");
    condition->expression = copy_span(span_trim(value));
    condition->regex = compile_expression(condition->expression, error);
    return condition->regex;
}

static void set_text(char **text, Span value)
{
    free(*text);
    *text = copy_span(value);
}

static bool read_rerun_option(CauseStep *step, Span word, Error *error)
{
    const char *equals_sign = memchr(word.data, '=', word.length);
    Span name = {word.data, equals_sign ? (size_t)(equals_sign - word.data) + 1 : word.length};
    Span argument = span_advance(word, name.length);
    int option = cause_parse_value("run: rerun", name, rerun_option_names, RERUN_OPTION_COUNT, error);
    if (option < 0)
        return false;
    if (equals_sign && !argument.length)
        return error_set(error, "'%s' needs a value after the '='", rerun_option_names[option]);
    step->options[option] = true;
    if (option == RERUN_OPTION_FLAGS)
        set_text(&step->debug_flags, argument);
    if (option == RERUN_OPTION_QEMU_TRACE)
        set_text(&step->qemu_trace, argument);
    return true;
}

static bool read_action(CauseStep *step, Span value, Error *error)
{
    Span arguments = value, verb = {0};
    span_next(&arguments, ' ', &verb);
    set_text(&step->command, value);
    step->action = value.length ? STEP_ACTION_LITERAL : STEP_ACTION_NONE;
    if (span_equals(verb, "rerun")) {
        step->action = STEP_ACTION_RERUN;
        for (Span word; span_next(&arguments, ' ', &word);)
            if (word.length && !read_rerun_option(step, word, error))
                return false;
    } else if (span_equals(verb, "trace")) {
        step->action = STEP_ACTION_TRACE;
        set_text(&step->debug_flags, span_trim(arguments));
        return arguments.length || error_set(error, "'run: trace' needs debug flags, as in 'trace A,B'");
    } else if (span_equals(value, "addr2line")) {
        step->action = STEP_ACTION_ADDR2LINE;
    } else if (span_equals(value, "cosim-clean")) {
        step->action = STEP_ACTION_CLEAN_SESSION;
    } else if (span_equals(verb, "cosimtop") && arguments.length) {
        step->action = STEP_ACTION_COSIMTOP;
    }
    return true;
}

static bool read_order(Cause *cause, Span value, Error *error)
{
    static const char *const names[] = {
        [ORDER_ALONE] = "alone", [ORDER_BEFORE] = "before", [ORDER_AFTER] = "after"};
    int order = cause_parse_value("order", value, names, COUNT_OF(names), error);
    cause->order = (CauseOrder)MAX(order, 0);
    return order >= 0;
}

static bool read_taint_flag(Cause *cause, Span value, Error *error)
{
    static const char *const names[] = {"no", "yes"};
    int index = cause_parse_value("flaw", value, names, COUNT_OF(names), error);
    cause->taints_baseline = index > 0;
    return index >= 0;
}

static bool read_step_field(Cause *cause, Span key, Span value, int line_number, Error *error)
{
    if (!cause->steps.count)
        return error_set(error, "'%.*s' belongs after a next step", SPAN_ARGS(key));
    CauseStep *step = &cause->steps.items[cause->steps.count - 1];
    if (span_skip(&key, "if "))
        return read_condition(&step->guards, key, value, line_number, error);
    return read_action(step, value, error);
}

/* Returns the member of `cause` that stores the text field `key`, or NULL for any other key. */
static char **find_text_field(Cause *cause, Span key)
{
    const struct {
        const char *key;
        char **member;
    } fields[] = {{"title", &cause->title},    {"source", &cause->source},    {"label", &cause->label},
                  {"link", &cause->link},      {"code", &cause->source_file}, {"says", &cause->description},
                  {"may", &cause->description}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (equals_keyword(key, fields[i].key))
            return fields[i].member;
    return NULL;
}

static bool read_field(Cause *cause, Span key, Span value, int line_number, Error *error)
{
    char **text = find_text_field(cause, key);
    cause->is_tentative |= equals_keyword(key, "may");
    cause->is_benign |= equals_keyword(key, "harmless");
    if (text)
        set_text(text, value);
    else if (equals_keyword(key, "note"))
        *VEC_PUSH(cause->notes) = copy_span(value);
    else if (equals_keyword(key, "flaw"))
        return read_taint_flag(cause, value, error);
    else if (equals_keyword(key, "order"))
        return read_order(cause, value, error);
    else if (equals_keyword(key, "next"))
        VEC_PUSH(cause->steps)->reason = copy_span(value);
    else if (span_skip(&key, "example "))
        *VEC_PUSH(cause->example) = (ExampleLine){copy_span(key), copy_span(value)};
    else if (equals_keyword(key, "run") || span_starts_with(key, "if "))
        return read_step_field(cause, key, value, line_number, error);
    else
        return read_condition(&cause->conditions, key, value, line_number, error);
    return true;
}

/* Sets a default title. Rejects a `cause` without conditions, which would match every run. */
static bool finalize_user_cause(Cause *cause, const char *name, Error *error)
{
    if (!cause->title)
        cause->title = xstrdup(cause->label ? cause->label : cause->id);
    return cause->conditions.count ||
           error_set(error, "%s: [%s] has no condition, such as 'first:'", name, cause->id);
}

bool causes_read(Causes *causes, const char *name, Span text, bool is_user_defined, Error *error)
{
    size_t previous_count = causes->entries.count;
    Cause *cause = NULL;
    Span key;
    if (is_user_defined)
        causes->digest = hash_bytes(causes->digest, text.data, text.length);
    for (KeyValueReader reader = {.rest = text}; key_value_next(&reader);) {
        Error reason;
        Span line = reader.line;
        if (line.data[0] == '[' && line.data[line.length - 1] == ']') {
            cause = VEC_PUSH(causes->entries);
            cause->id = copy_span(span_trim((Span){line.data + 1, line.length - 2}));
            cause->file = is_user_defined ? xstrdup(name) : NULL;
        } else if (!cause) {
            return error_set(error, "%s:%d: an entry starts with [ID]", name, reader.line_number);
        } else if (!memchr(line.data, ':', line.length) || !span_next(&line, ':', &key)) {
            return error_set(error, "%s:%d: write KEY: VALUE on one line", name, reader.line_number);
        } else if (!read_field(cause, span_trim(key), span_trim(line), reader.line_number, &reason)) {
            return error_set(error, "%s:%d: %s", name, reader.line_number, reason.text);
        }
    }
    for (size_t i = previous_count; is_user_defined && i < causes->entries.count; i++)
        if (!finalize_user_cause(&causes->entries.items[i], name, error))
            return false;
    return true;
}

static void conditions_free(Conditions *conditions)
{
    VEC_EACH (condition, *conditions) {
        free(condition->expression);
        VEC_FREE(condition->predicates);
        strings_free(&condition->names);
        regex_free(condition->regex);
    }
    VEC_FREE(*conditions);
}

void causes_free(Causes *causes)
{
    VEC_EACH (cause, causes->entries) {
        char *texts[] = {cause->label, cause->link,        cause->file,   cause->id,
                         cause->title, cause->description, cause->source, cause->source_file};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            free(texts[i]);
        conditions_free(&cause->conditions);
        VEC_EACH (step, cause->steps) {
            free(step->reason);
            free(step->command);
            free(step->debug_flags);
            free(step->qemu_trace);
            conditions_free(&step->guards);
        }
        VEC_EACH (line, cause->example) {
            free(line->file);
            free(line->line);
        }
        VEC_FREE(cause->steps);
        VEC_FREE(cause->example);
        strings_free(&cause->notes);
    }
    VEC_FREE(causes->entries);
}
