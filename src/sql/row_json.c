#include "sql/row_json.h"

/* A join repeats names, and no value may be lost. */
static Strings make_unique_keys(const Strings *names)
{
    Strings keys = {0};
    json_t *used = json_object();
    VEC_EACH (name, *names) {
        json_t *valid_name = json_from_text(*name);
        char *key = xstrdup(json_string_value(valid_name));
        for (int copy = 2; json_object_get(used, key); copy++) {
            free(key);
            key = xasprintf("%s:%d", json_string_value(valid_name), copy);
        }
        json_object_set_new(used, key, valid_name);
        *VEC_PUSH(keys) = key;
    }
    json_decref(used);
    return keys;
}

void query_write_json(Query *query, JsonWriter *writer, bool as_lines, Error *error)
{
    Strings keys = make_unique_keys(query_get_columns(query));
    for (const Cell *row; !ferror(writer->out) && (row = query_next(query, error));) {
        json_write_begin(writer, '{');
        VEC_EACH (key, keys) {
            json_write_key(writer, *key);
            json_write_cell(writer, row[key - keys.items]);
        }
        json_write_end(writer, '}');
        if (as_lines)
            json_write_newline(writer);
    }
    strings_free(&keys);
}
