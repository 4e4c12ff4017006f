#include "format/json_writer.h"

#include "base/text.h"

#include <limits.h>

enum { MAX_BUFFERED_SIZE = 1 << 20 };

static void flush_text(JsonWriter *writer, size_t length)
{
    Buf *text = &writer->text;
    if (!length)
        return;
    fwrite(text->data, 1, length, writer->out);
    fflush(writer->out);
    text->length -= length;
    memmove(text->data, text->data + length, text->length + 1);
}

static void begin_value(JsonWriter *writer)
{
    if (writer->text.length >= MAX_BUFFERED_SIZE)
        flush_text(writer, writer->text.length);
    if (writer->needs_comma)
        buf_add(&writer->text, ", ", 2);
    writer->needs_comma = true;
}

void json_write_begin(JsonWriter *writer, char bracket)
{
    begin_value(writer);
    buf_add_char(&writer->text, bracket);
    writer->needs_comma = false;
}

void json_write_end(JsonWriter *writer, char bracket)
{
    buf_add_char(&writer->text, bracket);
    writer->needs_comma = true;
}

void json_write_value(JsonWriter *writer, json_t *value)
{
    begin_value(writer);
    json_append_text(&writer->text, value);
}

static void write_text(JsonWriter *writer, const char *text)
{
    size_t length = strcspn(text, "\"\\");
    if (text[length] || text_count_printable((Span){text, length}) < length) {
        json_write_value(writer, json_from_text(text));
        return;
    }
    begin_value(writer);
    buf_add_char(&writer->text, '"');
    buf_add(&writer->text, text, length);
    buf_add_char(&writer->text, '"');
}

void json_write_key(JsonWriter *writer, const char *key)
{
    write_text(writer, key);
    buf_add(&writer->text, ": ", 2);
    writer->needs_comma = false;
}

void json_write_cell(JsonWriter *writer, Cell cell)
{
    ShortString buffer;
    if (cell.type == CELL_NULL || cell.type == CELL_INTEGER) {
        begin_value(writer);
        buf_add_text(&writer->text, cell.type == CELL_NULL ? "null" : cell_format(cell, &buffer));
    } else if (cell.type == CELL_REAL || cell.type == CELL_BOOLEAN) {
        json_write_value(writer, cell_to_json(cell));
    } else {
        write_text(writer, cell_format(cell, &buffer));
    }
}

void json_write_fields(JsonWriter *writer, RecordView view)
{
    Buf buffer = {0};
    for (size_t i = 0; i < view.table->field_count; i++) {
        buf_clear(&buffer);
        json_write_key(writer, view.table->keys[i]);
        json_write_cell(writer, view.table->get_cell(&view, i, &buffer));
    }
    buf_free(&buffer);
}

void json_write_newline(JsonWriter *writer)
{
    Buf *text = &writer->text;
    const char *previous_end = text->length >= PIPE_BUF ? memrchr(text->data, '\n', text->length) : NULL;
    if (previous_end)
        flush_text(writer, (size_t)(previous_end + 1 - text->data));
    buf_add_char(text, '\n');
    writer->needs_comma = false;
}

void json_writer_close(JsonWriter *writer)
{
    flush_text(writer, writer->text.length);
    buf_free(&writer->text);
}
