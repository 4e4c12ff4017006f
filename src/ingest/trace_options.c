#include "ingest/trace_options.h"

#include "base/data_table.h"

#include <pthread.h>

static const DataTable *table;
static Strings gpu_prefixes;

static void load_table(void)
{
    table = data_table_load("data/tracing.txt");
    VEC_EACH (row, *table)
        if (str_equals(row->items[0], "gpu"))
            strings_add(&gpu_prefixes, row->items[1]);
}

static const DataTable *get_table(void)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    pthread_once(&loaded, load_table);
    return table;
}

const Strings *tracing_get_gpu_prefixes(void)
{
    get_table();
    return &gpu_prefixes;
}

/* Returns the row of data/tracing.txt whose first two cells are `type` and `key`, or NULL. */
static const Strings *find_row(const char *type, Span key)
{
    VEC_EACH (row, *get_table())
        if (row->items[0][0] == type[0] && span_equals(key, row->items[1]) && str_equals(row->items[0], type))
            return row;
    return NULL;
}

static uint64_t get_flag_bits(const Strings *flag_names, Span name)
{
    const Strings *compound = find_row("compound", name);
    uint64_t bits = 0;
    for (size_t bit = 0; bit < flag_names->count; bit++) {
        const char *flag = flag_names->items[bit];
        if (span_equals(name, flag) || (compound && (str_equals(compound->items[2], "*") ||
                                                     str_list_contains(compound->items[2], flag))))
            bits |= UINT64_C(1) << bit;
    }
    return bits;
}

static Span strip_quotes(Span word)
{
    while (word.length && strchr("'\"", word.data[0]))
        word = span_advance(word, 1);
    while (word.length && strchr("'\"", word.data[word.length - 1]))
        word.length--;
    return word;
}

static uint64_t apply_flag_list(const Strings *flag_names, uint64_t flags, Span list)
{
    for (Span name; span_next(&list, ',', &name);) {
        name = strip_quotes(name);
        flags = span_skip(&name, "-") ? flags & ~get_flag_bits(flag_names, name)
                                      : flags | get_flag_bits(flag_names, name);
    }
    return flags;
}

uint64_t tracing_parse_flags(const Strings *flag_names, const char *list)
{
    return apply_flag_list(flag_names, 0, span_from_string(list));
}

static void apply_option(const Strings *flag_names, TraceOptions *trace_options, const Strings *option,
                         Span value)
{
    const char *name = option->items[1], *effect = option->items[2];
    if (option->count > 3 &&
        str_list_contains(option->items[3], format_short_string("%.*s", SPAN_ARGS(value)).text))
        return;
    if (str_equals(effect, "flags"))
        trace_options->flags = apply_flag_list(flag_names, trace_options->flags, value);
    else if (str_equals(effect, "start"))
        trace_options->start_option = name;
    else if (str_equals(effect, "end"))
        trace_options->end_option = name;
    else if (str_equals(effect, "filter"))
        trace_options->filter_option = name;
    else if (str_equals(effect, "file"))
        trace_options->to_file = true;
    else if (str_equals(effect, "backend"))
        trace_options->backend = format_short_string("%.*s", SPAN_ARGS(value));
}

TraceOptions tracing_parse_command(const Strings *flag_names, const char *command)
{
    TraceOptions trace_options = {0};
    for (Span rest = span_from_string(command), word; span_next(&rest, ' ', &word);) {
        Span value = strip_quotes(word), name = value;
        span_next(&value, '=', &name);
        const Strings *option = find_row("option", name);
        if (option && (value.length || span_next(&rest, ' ', &value)))
            apply_option(flag_names, &trace_options, option, strip_quotes(value));
    }
    return trace_options;
}

uint64_t tracing_get_silent_flags(const Strings *flag_names, const char *backend, EventKind kind)
{
    const Strings *row = find_row("backend", span_from_string(backend));
    return row && str_list_contains(row->items[3], event_infos[kind].name)
               ? tracing_parse_flags(flag_names, row->items[2])
               : 0;
}

FlagSuggestion tracing_suggest_flag(EventKind kind)
{
    VEC_EACH (row, *get_table())
        if (str_equals(row->items[0], "ask") && str_list_contains(row->items[3], event_infos[kind].name))
            return (FlagSuggestion){row->items[1], row->items[2]};
    return (FlagSuggestion){0};
}

const char *tracing_get_field_flag(const char *field)
{
    const Strings *row = find_row("field", span_from_string(field));
    return row ? row->items[2] : NULL;
}
