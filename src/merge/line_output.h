/* A log line with its decoding, as rows of text and as JSON. */
#ifndef MERGE_LINE_OUTPUT_H
#define MERGE_LINE_OUTPUT_H

#include "format/json_writer.h"
#include "format/page.h"
#include "merge/merged_log.h"
#include "registers/line_decoder.h"

typedef struct {
    const Session *session;
    LineDecoder *decoders; /* indexed like Session.logs */
} LineFormatter;

/* The formatter is valid while the session's logs are unchanged. */
LineFormatter line_formatter_create(const Session *session);
void line_formatter_free(LineFormatter *formatter);

/* Adds the row that draws a long pause before `line`, if there is one. */
void render_pause(const MergedLine *line, Page *page);
/* Appends "~" or a space, and FILE:LINE, to the last row of `page`. */
void render_line_location(const LineFormatter *formatter, const MergedLine *line, Page *page);
/* Adds a row with the decoding of `line`, if it has one. */
void render_line_decoding(LineFormatter *formatter, const MergedLine *line, Page *page);
/* schema/log.schema.json describes the object. */
void line_write_json(LineFormatter *formatter, const MergedLine *line, JsonWriter *writer);

#endif
