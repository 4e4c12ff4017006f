#include "pane_registry/pane_json.h"

#include "dump/json.h"
#include "fields/mmio_fields.h"
#include "panes/diagnosis_json.h"
#include "panes/registers.h"
#include "profile/page.h"
#include "sql/load_run.h"
#include "sql/row_json.h"

/* The SQL tables with the records that each pane shows. */
static const char *const pane_tables[PANE_COUNT] = {
    [PANE_PROGRESS] = "kernels workgroups",
    [PANE_QUEUES] = "queues waits",
    [PANE_SIGNALS] = "signals",
    [PANE_PRESSURE] = "pressure counters",
    [PANE_FAILURE] = "failures warnings",
    [PANE_PROCESSES] = "processes",
    [PANE_METADATA] = "facts logs",
    [PANE_TRANSLATION] = "failures",
    [PANE_TIMELINE] = "kernels packets",
    [PANE_API] = "api_calls",
};

/* Writes the member `table`, and adds a message to `limits` if the table is incomplete. */
static bool write_table(Session *session, const char *table, JsonWriter *writer, Strings *limits,
                        Error *error)
{
    Query *query = query_open(format_short_string("SELECT * FROM %s", table).text, QUERY_ONE_RUN, error);
    if (!query)
        return false;
    QueryLoader loader = {.uses_cursor = true};
    while (query_loader_step(&loader, query, session) == LOAD_MORE)
        continue;
    query_loader_free(&loader);
    json_write_key(writer, table);
    json_write_begin(writer, '[');
    query_write_json(query, writer, false, error);
    json_write_end(writer, ']');
    VEC_EACH (message, *query_get_exceeded_limits(query))
        strings_add(limits, *message);
    query_close(query);
    return !error->text[0];
}

static json_t *registers_to_json(Session *session)
{
    advance_register_histories(session, REGISTER_ALL_BYTES);
    const Evidence *evidence = &session_get_snapshot(session)->evidence;
    json_t *rows = json_array();
    VEC_EACH (log, evidence->logs) {
        if (log->role != ROLE_GEM5)
            continue;
        LogContext context = log_context_create(evidence, log);
        VEC_EACH (summary, session->logs.items[log_get_index(evidence, log)]->registers->registers)
            json_array_append_new(
                rows, record_to_json(
                          get_register_fields(summary, &context),
                          "file process line gpu offset name reads writes last_read last_written polls"));
    }
    return rows;
}

static json_t *dumps_to_json(Session *session)
{
    json_t *rows = json_array();
    VEC_EACH (item, session_get_latest(session)->run_evidence.dumps)
        json_array_append_new(rows, dump_to_json(item->dump));
    return rows;
}

/* Writes the records of a pane that has no SQL table. */
static void write_own_records(Session *session, PaneId id, JsonWriter *writer)
{
    switch (id) {
    case PANE_FINDING:
        json_write_key(writer, "diagnosis");
        json_write_value(writer, json_pack("[o]", diagnosis_to_json(session_get_snapshot(session))));
        break;
    case PANE_DUMP:
        json_write_key(writer, "dumps");
        json_write_value(writer, dumps_to_json(session));
        break;
    case PANE_REGISTERS:
        json_write_key(writer, "registers");
        json_write_value(writer, registers_to_json(session));
        break;
    case PANE_PROFILE:
        json_write_key(writer, "profile");
        json_write_value(writer, profile_to_json(session));
        break;
    default:
        break;
    }
}

static json_t *rows_to_json(Session *session, const Pane *pane)
{
    Page page = {0};
    pane->render(session, &page);
    json_t *rows = json_array();
    VEC_EACH (row, page.rows) {
        SegmentLine cited = {.line = UNKNOWN};
        if (row->position.line && (size_t)row->position.log < session->logs.count)
            cited = indexed_log_locate(session->logs.items[row->position.log], row->position.line);
        json_array_append_new(
            rows, json_pack("{s:o, s:o, s:o, s:o}", "text", json_from_text(buf_get_text(&row->text)), "file",
                            json_from_text(cited.name), "line", json_from_optional(cited.line), "object",
                            json_from_text(row->object_name)));
    }
    page_free(&page);
    return rows;
}

bool pane_print_json(Session *session, const Pane *pane, FILE *out, Error *error)
{
    PaneId id = (PaneId)(pane - panes);
    JsonWriter writer = {.out = out};
    json_write_begin(&writer, '{');
    json_write_key(&writer, "schema");
    json_write_cell(&writer, cell_from_text("cosimtop-show/1"));
    json_write_key(&writer, "pane");
    json_write_cell(&writer, cell_from_text(pane->name));
    json_write_key(&writer, "records");
    json_write_begin(&writer, '{');
    write_own_records(session, id, &writer);
    Strings limits = {0};
    bool is_complete = true;
    Span tables = span_from_string(pane_tables[id] ? pane_tables[id] : "");
    for (SelectedField table; is_complete && field_list_next(&tables, &table);)
        is_complete = write_table(session, format_short_string("%.*s", SPAN_ARGS(table.key)).text, &writer,
                                  &limits, error);
    if (is_complete) {
        json_write_end(&writer, '}');
        json_write_key(&writer, "limits");
        json_write_value(&writer, strings_to_json(&limits));
        json_write_key(&writer, "rows");
        json_write_value(&writer, rows_to_json(session, pane));
        json_write_end(&writer, '}');
        json_write_newline(&writer);
    } else {
        buf_clear(&writer.text);
    }
    json_writer_close(&writer);
    strings_free(&limits);
    return is_complete;
}
