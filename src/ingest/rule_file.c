#include "ingest/rule_file.h"

#include "base/keyword.h"

enum { MAX_RULES = 4000, MAX_FLAGS = 64 };

typedef struct {
    RuleSet *set;
    unsigned sections;
    uint64_t flags;
    bool is_user_defined, has_rule;
} RuleFileReader;

static int find_name(Span word, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        if (names[i] && equals_keyword(word, names[i]))
            return i;
    return -1;
}

static bool consume_word(Span *rest, Span *word)
{
    *rest = span_trim(*rest);
    *word = (Span){rest->data, 0};
    for (bool quoted = false; word->length < rest->length; word->length++) {
        char c = rest->data[word->length];
        quoted ^= c == '"';
        if (!quoted && (c == ' ' || c == '\t'))
            break;
    }
    *rest = span_advance(*rest, word->length);
    return word->length > 0;
}

static bool add_flag(RuleFileReader *reader, Span name, Error *error)
{
    Strings *names = &reader->set->flag_names;
    size_t bit = 0;
    while (bit < names->count && !span_equals(name, names->items[bit]))
        bit++;
    if (bit == MAX_FLAGS)
        return error_set(error, "more than the limit of %d debug flags", MAX_FLAGS);
    if (bit == names->count)
        *VEC_PUSH(*names) = xstrndup(name.data, name.length);
    reader->flags |= UINT64_C(1) << bit;
    return true;
}

/* Parses the section header `line`: [SECTION...] or [trace FLAG...]. */
static bool parse_section(RuleFileReader *reader, Span line, Error *error)
{
    static const char *const names[SECTION_COUNT] = {"trace", "gem5", "console", "hip", "evidence"};
    if (line.data[line.length - 1] != ']')
        return error_set(error, "missing ']' in section header '%.*s'", SPAN_ARGS(line));
    reader->sections = 0;
    reader->flags = 0;
    for (Span rest = {line.data + 1, line.length - 2}, word; consume_word(&rest, &word);) {
        int section = find_name(word, names, SECTION_COUNT);
        if (section >= 0)
            reader->sections |= 1U << section;
        else if (!(reader->sections & 1U << SECTION_TRACE))
            return error_set(error, "unknown section '%.*s'; expected trace, gem5, console or hip",
                             SPAN_ARGS(word));
        else if (!add_flag(reader, word, error))
            return false;
    }
    return reader->sections || error_set(error, "the section has no name");
}

static bool parse_enum_value(Span key, Span value, const char *const *names, int count, int *choice,
                             Error *error)
{
    if ((*choice = find_name(value, names, count)) >= 0)
        return true;
    error_set(error, "invalid %.*s '%.*s'; expected one of:", SPAN_ARGS(key), SPAN_ARGS(value));
    for (int i = 0; i < count; i++)
        if (names[i])
            error_set(error, "%s %s", error->text, names[i]);
    *choice = 0;
    return false;
}

static bool parse_option(Rule *rule, Span value, Error *error)
{
    Span key = value;
    span_next(&value, '=', &key);
    if (value.length >= 2 && value.data[0] == '"' && value.data[value.length - 1] == '"')
        value = (Span){value.data + 1, value.length - 2};
    int choice = 0, field = event_find_field_index(rule->kind, key),
        flag = find_name(key, rule_flag_names, RULE_FLAG_COUNT);
    bool ok = true;
    if (flag >= 0) {
        rule->rule_flags |= 1U << flag;
    } else if (equals_keyword(key, "poll")) {
        rule->is_poll = true;
    } else if (equals_keyword(key, "glued")) {
        rule->is_concatenated = true;
    } else if (equals_keyword(key, "address")) {
        rule->is_address = true;
    } else if (equals_keyword(key, "name") && value.length) {
        free(rule->name);
        rule->name = xstrndup(value.data, value.length);
    } else if (equals_keyword(key, "kind")) {
        ok = parse_enum_value(key, value, failure_kind_names, FAILURE_KIND_COUNT, &choice, error);
        rule->failure = (FailureKind)choice;
    } else if (equals_keyword(key, "component")) {
        ok = parse_enum_value(key, value, component_names, COMPONENT_COUNT, &choice, error);
        rule->component = (Component)choice;
    } else if (equals_keyword(key, "weight")) {
        ok = parse_enum_value(key, value, failure_role_names, FAILURE_ROLE_COUNT, &choice, error);
        rule->role = (FailureRole)choice;
    } else if (equals_keyword(key, "dimension")) {
        ok = parse_enum_value(key, value, dimension_names, DIM_COUNT, &choice, error);
        rule->dimension = (Dimension)choice;
    } else if (equals_keyword(key, "by")) {
        rule->origins = 0;
        for (Span name; ok && span_next(&value, ',', &name); rule->origins |= 1U << choice)
            ok = parse_enum_value(key, name, message_origin_names, ORIGIN_COUNT, &choice, error);
    } else if (field < 0 && !equals_keyword(key, "packet")) {
        return error_set(error, "unknown option '%.*s'; put | before a template and ~ before an expression",
                         SPAN_ARGS(key));
    } else if (!str_to_int(format_short_string("%.*s", SPAN_ARGS(value)).text,
                           field < 0 ? &rule->packet : &rule->initial_fields[field])) {
        return error_set(error, "invalid %.*s '%.*s': expected a number", SPAN_ARGS(key), SPAN_ARGS(value));
    }
    return ok;
}

static bool validate_rule(const Rule *rule, Error *error)
{
    if ((rule->kind == EVENT_COUNTER || rule->kind == EVENT_OBJECT) && !rule->name)
        return error_set(error, "a counter or object needs name=NAME");
    if (rule->kind == EVENT_LAUNCH_WAIT && !rule->name)
        return error_set(error, "a launch.wait needs name=RESOURCE");
    if (rule->kind == EVENT_OBJECT && !pattern_has_target(&rule->pattern, 0))
        return error_set(error, "an object needs a field to compare, such as {value:hex}");
    if (rule->kind == EVENT_FAILURE && !rule->failure)
        return error_set(error, "a failure needs its kind, such as kind=fatal");
    return true;
}

static bool parse_rule(RuleFileReader *reader, Span line, char *location, Error *error)
{
    Rule *rule = VEC_PUSH(reader->set->rules);
    *rule = (Rule){.sections = reader->sections,
                   .debug_flags = reader->flags,
                   .is_user_defined = reader->is_user_defined,
                   .origins = ~0U,
                   .packet = UNKNOWN,
                   .location = location};
    rule->proven_flag = rule->debug_flags & (rule->debug_flags - 1) ? 0 : rule->debug_flags;
    reader->has_rule = true;
    if (reader->set->rules.count > MAX_RULES)
        return error_set(error, "more than the limit of %d rules", MAX_RULES);
    Span word;
    consume_word(&line, &word);
    rule->kind = event_find_kind(word);
    if (rule->kind == EVENT_COUNT)
        return error_set(error, "unknown event '%.*s'; 'cosimtop rules --events' lists them",
                         SPAN_ARGS(word));
    rule->dimension = event_infos[rule->kind].dimension;
    for (int i = 0; i < MAX_EVENT_FIELDS; i++)
        rule->initial_fields[i] = UNKNOWN;
    while (consume_word(&line, &word) && !span_equals(word, "|") && !span_equals(word, "~"))
        if (!parse_option(rule, word, error))
            return false;
    if (rule->is_user_defined && (rule->kind == EVENT_COUNTER || rule->kind == EVENT_OBJECT))
        rule->rule_flags |= 1U << RULE_FLAG_ALSO;
    line = span_trim(line);
    if (!line.length)
        return error_set(error, "the rule lacks '| TEMPLATE' or '~ EXPRESSION'");
    bool ok = span_equals(word, "~")
                  ? pattern_compile_regex(&rule->pattern, line, &event_infos[rule->kind], error)
                  : pattern_compile_template(&rule->pattern, line, &event_infos[rule->kind], error);
    return ok && validate_rule(rule, error);
}

static bool parse_note(RuleFileReader *reader, Span text, Error *error)
{
    if (!reader->has_rule)
        return error_set(error, "'note:' must follow a rule");
    Rule *rule = &reader->set->rules.items[reader->set->rules.count - 1];
    char *joined =
        rule->note ? xasprintf("%s %.*s", rule->note, SPAN_ARGS(text)) : xstrndup(text.data, text.length);
    free(rule->note);
    rule->note = joined;
    return true;
}

bool rule_file_read(RuleSet *set, const char *name, Span text, bool is_user_defined, Error *error)
{
    RuleFileReader reader = {set, (1U << SECTION_EVIDENCE) - 1, 0, is_user_defined, false};
    if (text.length && memchr(text.data, '\0', text.length))
        return error_set(error, "%s: contains NUL bytes; save it as UTF-8 text", name);
    Span line;
    for (int number = 1; span_next(&text, '\n', &line); number++) {
        line = span_trim(line);
        if (!line.length || line.data[0] == '#')
            continue;
        Error reason;
        bool ok;
        if (line.data[0] == '[')
            ok = parse_section(&reader, line, &reason);
        else if (span_skip(&line, "note:"))
            ok = parse_note(&reader, span_trim(line), &reason);
        else
            ok = parse_rule(&reader, line, xasprintf("%s:%d", name, number), &reason);
        if (!ok)
            return error_set(error, "%s:%d: %s", name, number, reason.text);
    }
    return true;
}
