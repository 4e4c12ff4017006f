/* The rows of a query's result as JSON. */
#ifndef SQL_ROW_JSON_H
#define SQL_ROW_JSON_H

#include "format/json_writer.h"
#include "store/query.h"

/* Writes each row as an object, on its own line if `as_lines` is set. A repeated column name gets the suffix
 * ":2". */
void query_write_json(Query *query, JsonWriter *writer, bool as_lines, Error *error);

#endif
