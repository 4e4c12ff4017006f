/* Sequential and random access to the lines of a log. Only the parallel parser reads lines in another way. */
#ifndef INGEST_LOG_CURSOR_H
#define INGEST_LOG_CURSOR_H

#include "ingest/parse.h"
#include "io/log_file.h"

/* Spans and events are valid until the cursor moves, and PARSE_PADDING bytes after a span are readable. */
typedef struct {
    const LogFile *file;
    Parser parser;
    int64_t start, end; /* the cursor yields the lines between these offsets; the owner may change them */

    LogPosition position; /* of the current line, without tick and time */
    Span text;            /* without its line end and escape sequences, truncated to LINE_LIMIT */
    int64_t next_offset;  /* where the following line starts */

    /* Private. */
    LogFile *private_file;
    LineHeader header;
    bool has_header, has_carriage_return;
    bool has_parser_header; /* `header` is from the prefilter, so the parser accepts it */
    bool is_batch_valid;
    struct LineBatch *batch; /* of log_scan.c */
    Span segments;           /* the rest of the line, for log_cursor_next_message */
    char *block, *block_next, *block_end;
    int64_t block_end_offset;
    size_t block_size, read_size;
    size_t preceding_length; /* after a backward move: the unmodified bytes of `block` before the line */
} LogCursor;

/* Returns a cursor before the first line of `file`, which must outlive it. It ends at the file's current
 * size. `rules` may be NULL if no events are needed. */
LogCursor log_cursor_open(const LogFile *file, const RuleSet *rules, LogFormat log_format);
/* Like log_cursor_open, but on a private handle of `file` that log_cursor_refresh follows. The cursor ends
 * before an unterminated last line. */
bool log_cursor_open_following(LogCursor *cursor, const LogFile *file, LogFormat log_format, Error *error);
/* Accepts a zeroed cursor. */
void log_cursor_close(LogCursor *cursor);
/* Extends a following cursor to the lines that were appended, or rewinds it if the log was rewritten. */
LogChange log_cursor_refresh(LogCursor *cursor);

/* Positions `cursor` so that log_cursor_next yields the line at `position`. Performs no I/O. */
void log_cursor_seek_before(LogCursor *cursor, LogPosition position);
/* These move to a line, and return false, with empty text, if there is none. */
bool log_cursor_seek(LogCursor *cursor, LogPosition position);
bool log_cursor_next(LogCursor *cursor);
bool log_cursor_previous(LogCursor *cursor);
/* Whether the next line needs a read. A caller with a deadline checks the clock then. */
static inline bool log_cursor_needs_read(const LogCursor *cursor)
{
    return cursor->block_next >= cursor->block_end && !cursor->segments.length;
}

/* Private: sets `cursor->header`. */
void log_cursor_parse_header(LogCursor *cursor);
/* Returns the header of the current line, as line_header_parse does. */
static inline const LineHeader *log_cursor_get_header(LogCursor *cursor)
{
    if (!cursor->has_header)
        log_cursor_parse_header(cursor);
    return &cursor->header;
}

/* Returns the position of the current line with its tick and time. */
LogPosition log_cursor_get_position(LogCursor *cursor);
/* Matches the current line against the rules, into `cursor->parser.events`. Returns the header that was
 * matched, whose message is empty for a skipped line. */
LineHeader log_cursor_parse_events(LogCursor *cursor);

#endif
