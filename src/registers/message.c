#include "registers/message.h"

#include "base/data_table.h"
#include "ingest/pattern.h"

#include <pthread.h>

enum { OFFSET_FIELD, VALUE_FIELD };

typedef struct {
    HardwareMessageRole role;
    Pattern pattern;
    bool has_value;
} MessageTemplate;

static const char *const role_names[] = {"guest-write",
                                         "guest-read",
                                         "device-write",
                                         "device-read",
                                         "guest-doorbell",
                                         "device-doorbell",
                                         "doorbell-type",
                                         "write",
                                         "read",
                                         "doorbell",
                                         "doorbell-queue",
                                         "pm4",
                                         "sdma",
                                         "sdma-opcode",
                                         "aql",
                                         "pte",
                                         "pde"};

static VEC(MessageTemplate) templates;
static int64_t unknown_fields[MAX_EVENT_FIELDS];
static MessageFilter history_filter;

static void compile_templates(void)
{
    static const EventInfo fields = {.name = "a template", .fields = "offset value"};
    const DataTable *table = data_table_load("data/register_lines.txt");
    for (size_t i = 0; i < MAX_EVENT_FIELDS; i++)
        unknown_fields[i] = UNKNOWN;
    VEC_EACH (row, *table) {
        MessageTemplate *template = VEC_PUSH(templates);
        Error error;
        while (!str_equals(role_names[template->role], row->items[0]))
            if (++template->role == COUNT_OF(role_names))
                die("data/register_lines.txt: there is no role '%s'", row->items[0]);
        if (!pattern_compile_template(&template->pattern, span_from_string(row->items[1]), &fields, &error))
            die("data/register_lines.txt: %s", error.text);
        template->has_value = pattern_has_target(&template->pattern, VALUE_FIELD);
        if (template->role <= MESSAGE_LAST_OF_HISTORY)
            message_filter_add(&history_filter, &template->pattern);
    }
}

static void load_templates(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_templates);
}

static bool match_templates(Span text, HardwareMessageRole last_role, HardwareMessage *message)
{
    Event event;
    VEC_EACH (template, templates) {
        if (template->role > last_role)
            break;
        const PatternSegment *first = template->pattern.segments.items;
        if ((first->length && first->literal[0] != text.data[0]) ||
            pattern_match(&template->pattern, text, unknown_fields, &event) != PATTERN_MATCHES)
            continue;
        *message = (HardwareMessage){template->role, event.field[OFFSET_FIELD], event.field[VALUE_FIELD],
                                     template->has_value};
        return true;
    }
    return false;
}

bool parse_hardware_message(Span text, HardwareMessage *message)
{
    load_templates();
    return text.length && match_templates(text, MESSAGE_PDE, message);
}

const MessageFilter *get_history_message_filter(void)
{
    load_templates();
    return &history_filter;
}

bool parse_history_message(Span text, HardwareMessage *message)
{
    return text.length && message_filter_accepts(get_history_message_filter(), text.data) &&
           match_templates(text, MESSAGE_LAST_OF_HISTORY, message);
}
