/* Writes JSON text directly, in the format of json_print_line. It is for outputs with a record for each line
 * or packet of a log, where building and dumping json_t objects would take most of the time and memory. */
#ifndef FORMAT_JSON_WRITER_H
#define FORMAT_JSON_WRITER_H

#include "format/json.h"

/* Set `out`, and zero the rest. */
typedef struct {
    FILE *out;
    Buf text; /* not yet written */
    bool needs_comma;
} JsonWriter;

/* `bracket` is '{' or '[', and then '}' or ']'. */
void json_write_begin(JsonWriter *writer, char bracket);
void json_write_end(JsonWriter *writer, char bracket);
void json_write_key(JsonWriter *writer, const char *key);
void json_write_cell(JsonWriter *writer, Cell cell);
/* Releases `value`. */
void json_write_value(JsonWriter *writer, json_t *value);
/* Writes every field of `view` as a member of the open object. */
void json_write_fields(JsonWriter *writer, RecordView view);
/* Ends a top-level value. Lines are buffered, and one of up to PIPE_BUF bytes is never split between writes.
 */
void json_write_newline(JsonWriter *writer);
/* Writes the buffered text, and frees the buffer. */
void json_writer_close(JsonWriter *writer);

#endif
