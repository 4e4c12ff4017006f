#include "merge/line_output.h"

#include "base/clock.h"

#include <inttypes.h>

typedef struct {
    const MergedLine *line;
    const IndexedLog *log;
    const char *file;
    int64_t line_number;
    LogPosition position;
} LineRecord;

static Cell get_line_text(Buf *buffer, Span text)
{
    buf_printf(buffer, "%.*s", SPAN_ARGS(text));
    return (Cell){CELL_TEXT, .text = buf_get_text(buffer)};
}

#define LINE_RECORD_FIELDS(X)                                                             \
    X(schema, cell_from_text("cosimtop-log/1"))                                           \
    X(file, cell_from_text(record->file))                                                 \
    X(line, cell_from_line(record->line_number))                                          \
    X(tick, cell_from_optional(record->position.tick))                                    \
    X(time, cell_from_timestamp(record->position.time))                                   \
    X(text, get_line_text(buffer, record->line->cursor->text))                            \
    X(source, cell_from_text(role_get_name(record->log->role)))                           \
    X(process, cell_from_text(context->run.processes.items[record->log->run_process].id)) \
    X(estimated, cell_from_boolean(record->line->is_estimated))                           \
    X(pause_seconds, cell_keep_if(record->line->pause,                                    \
                                  (Cell){CELL_REAL, .real = (double)record->line->pause / (double)SECOND}))
static RecordView get_line_fields(const LineRecord *record, const Session *context);
DEFINE_FIELD_TABLE(get_line_fields, LineRecord, record, Session, LINE_RECORD_FIELDS)

static LineRecord create_record(const LineFormatter *formatter, const MergedLine *line)
{
    LogPosition position = log_cursor_get_position(line->cursor);
    const IndexedLog *log = formatter->session->logs.items[position.log];
    SegmentLine cited = indexed_log_locate(log, position.line);
    return (LineRecord){line, log, cited.name, cited.line, position};
}

static bool decode_line(LineFormatter *formatter, LogCursor *cursor, DecodedValue *decoded)
{
    return decode_log_line(&formatter->decoders[cursor->position.log], log_cursor_get_header(cursor)->message,
                           cursor->position.offset, decoded);
}

LineFormatter line_formatter_create(const Session *session)
{
    LineFormatter formatter = {session, xcalloc(session->logs.count + 1, sizeof *formatter.decoders)};
    for (size_t i = 0; i < session->logs.count; i++)
        formatter.decoders[i].file = &session->logs.items[i]->file;
    return formatter;
}

void line_formatter_free(LineFormatter *formatter)
{
    free(formatter->decoders);
    formatter->decoders = NULL;
}

void render_pause(const MergedLine *line, Page *page)
{
    if (line->pause)
        page_add_line(page, STYLE_WARN, "  ---- pause of about %s ----", format_duration(line->pause).text);
}

void render_line_location(const LineFormatter *formatter, const MergedLine *line, Page *page)
{
    LineRecord record = create_record(formatter, line);
    page_add(page, STYLE_WARN, "%c", line->is_estimated ? '~' : ' ');
    page_add(page, record.log->role == ROLE_GEM5 ? STYLE_DIM : STYLE_ACCENT, "%s:%" PRId64, record.file,
             record.line_number);
}

void render_line_decoding(LineFormatter *formatter, const MergedLine *line, Page *page)
{
    DecodedValue decoded;
    if (!decode_line(formatter, line->cursor, &decoded))
        return;
    Buf text = {0};
    format_decoded_value(&text, &decoded, false);
    page_add_line(page, STYLE_STRONG, "      = %s", text.data);
    buf_free(&text);
}

void line_write_json(LineFormatter *formatter, const MergedLine *line, JsonWriter *writer)
{
    LineRecord record = create_record(formatter, line);
    DecodedValue decoded;
    json_write_begin(writer, '{');
    json_write_fields(writer, get_line_fields(&record, formatter->session));
    json_write_key(writer, "decoded");
    json_write_value(writer, decode_line(formatter, line->cursor, &decoded) ? decoded_value_to_json(&decoded)
                                                                            : json_null());
    json_write_end(writer, '}');
    json_write_newline(writer);
}
