/* JSON values in the forms that every --json output shares. Each returns a new reference. */
#ifndef FORMAT_JSON_H
#define FORMAT_JSON_H

#include "format/field_table.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* Returns null if `text` is NULL. Invalid UTF-8 is cleaned first. */
json_t *json_from_text(const char *text);
/* Returns null if `number` is UNKNOWN. */
json_t *json_from_optional(int64_t number);
/* Returns a lower-case 0x string, or null if `address` is UNKNOWN. */
json_t *json_from_address(int64_t address);
/* Returns null for a null `cell` or a non-finite real number. */
json_t *cell_to_json(Cell cell);
json_t *strings_to_json(const Strings *strings);
/* An object with the fields of `field_list`; see SelectedField. */
json_t *record_to_json(RecordView view, const char *field_list);
/* A reference to a line: {"file", "line"}, and {"file", "line", "text"}. null if `file` is NULL. */
json_t *location_to_json(const char *file, int64_t line);
json_t *quoted_line_to_json(const char *file, int64_t line, const char *text);
/* These format `value` on one line, in ASCII, and release it. */
void json_append_text(Buf *text, json_t *value);
void json_print_line(json_t *value, FILE *out);

#endif
