#include "format/json.h"

#include "base/text.h"

#include <math.h>

json_t *json_from_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (!value) {
        char *clean = text_clean(text);
        value = json_string(clean);
        free(clean);
    }
    return value;
}

json_t *json_from_optional(int64_t number)
{
    return number == UNKNOWN ? json_null() : json_integer(number);
}

json_t *json_from_address(int64_t address)
{
    return address == UNKNOWN ? json_null() : json_string(format_address(address).text);
}

json_t *cell_to_json(Cell cell)
{
    ShortString buffer;
    switch (cell.type) {
    case CELL_NULL:
        return json_null();
    case CELL_INTEGER:
        return json_integer(cell.integer);
    case CELL_BOOLEAN:
        return json_boolean(cell.integer);
    case CELL_REAL:
        return isfinite(cell.real) ? json_real(cell.real) : json_null();
    default:
        return json_from_text(cell_format(cell, &buffer));
    }
}

json_t *strings_to_json(const Strings *strings)
{
    json_t *array = json_array();
    VEC_EACH (text, *strings)
        json_array_append_new(array, json_from_text(*text));
    return array;
}

json_t *record_to_json(RecordView view, const char *field_list)
{
    json_t *object = json_object();
    Buf buffer = {0};
    SelectedField field;
    for (Span rest = span_from_string(field_list); field_list_next(&rest, &field);)
        json_object_set_new(object, format_short_string("%.*s", SPAN_ARGS(field.title)).text,
                            cell_to_json(record_get_cell(view, field.key, &buffer)));
    buf_free(&buffer);
    return object;
}

json_t *location_to_json(const char *file, int64_t line)
{
    return file ? json_pack("{s:o, s:o}", "file", json_from_text(file), "line", json_from_optional(line))
                : json_null();
}

json_t *quoted_line_to_json(const char *file, int64_t line, const char *text)
{
    json_t *object = location_to_json(file, line);
    if (file)
        json_object_set_new(object, "text", json_from_text(text));
    return object;
}

static int append_chunk(const char *bytes, size_t length, void *text)
{
    buf_add(text, bytes, length);
    return 0;
}

void json_append_text(Buf *text, json_t *value)
{
    size_t flags = JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9);
    json_dump_callback(value ? value : json_null(), append_chunk, text, flags);
    json_decref(value);
}

void json_print_line(json_t *value, FILE *out)
{
    /* One write per line keeps the output of parallel jobs from interleaving. */
    Buf text = {0};
    json_append_text(&text, value);
    fprintf(out, "%s\n", buf_get_text(&text));
    fflush(out);
    buf_free(&text);
}
