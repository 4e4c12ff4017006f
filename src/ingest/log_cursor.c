#include "ingest/log_cursor.h"

#include "base/text.h"
#include "ingest/trace_header.h"
#include "io/log_chunk.h"

/* Reads start small after a seek, and double up to LOG_CHUNK_SIZE. */
enum { MIN_READ_SIZE = 1024, BACKWARD_READ_SIZE = 2048 };

LogCursor log_cursor_open(const LogFile *file, const RuleSet *rules, LogFormat log_format)
{
    return (LogCursor){.file = file,
                       .parser = {.rules = rules, .log_format = log_format},
                       .end = file->size,
                       .position = make_position(0, 0, 0),
                       .text = span_from_string("")};
}

bool log_cursor_open_following(LogCursor *cursor, const LogFile *file, LogFormat log_format, Error *error)
{
    LogFile *private_file = xmalloc(sizeof *private_file);
    if (!log_file_open_segments(private_file, file->path, &file->segments, error)) {
        free(private_file);
        return false;
    }
    *cursor = log_cursor_open(private_file, NULL, log_format);
    cursor->private_file = private_file;
    cursor->end = log_file_find_line_start(private_file, private_file->size);
    return true;
}

void log_cursor_close(LogCursor *cursor)
{
    if (cursor->private_file)
        log_file_close(cursor->private_file);
    free(cursor->private_file);
    free(cursor->block);
    free(cursor->batch);
    parser_free(&cursor->parser);
}

LogChange log_cursor_refresh(LogCursor *cursor)
{
    LogChange change = log_file_refresh(cursor->private_file);
    if (change == LOG_REWRITTEN)
        log_cursor_seek_before(cursor, make_position(cursor->position.log, 1, 0));
    if (change != LOG_UNCHANGED)
        cursor->end = log_file_find_line_start(cursor->file, cursor->file->size);
    return change;
}

static void clear_line(LogCursor *cursor)
{
    static const char padding[PARSE_PADDING];
    cursor->text = cursor->segments = (Span){padding, 0};
    cursor->preceding_length = 0;
    cursor->has_header = cursor->has_parser_header = cursor->has_carriage_return = cursor->is_batch_valid =
        false;
}

void log_cursor_seek_before(LogCursor *cursor, LogPosition position)
{
    clear_line(cursor);
    cursor->position = make_position(position.log, position.line - 1, position.offset);
    cursor->next_offset = cursor->block_end_offset = position.offset;
    cursor->block_next = cursor->block_end;
    cursor->read_size = 0;
}

static void reserve_block(LogCursor *cursor, size_t read_size)
{
    size_t block_size = MAX(read_size, LINE_LIMIT);
    if (!cursor->block || block_size > cursor->block_size) {
        free(cursor->block);
        cursor->block = xmalloc(block_size + PARSE_PADDING);
        cursor->block_size = block_size;
    }
}

/* Reads the next complete lines. At the end it frees the block, since idle cursors can be many. */
static bool read_block(LogCursor *cursor)
{
    cursor->read_size = MIN(MAX(2 * cursor->read_size, MIN_READ_SIZE), LOG_CHUNK_SIZE);
    reserve_block(cursor, cursor->read_size);
    size_t length = log_chunk_read_up_to(cursor->file, &cursor->block_end_offset, cursor->end, cursor->block,
                                         cursor->read_size);
    if (cursor->block_end_offset == cursor->next_offset) {
        free(cursor->block);
        cursor->block = cursor->block_next = cursor->block_end = NULL;
        clear_line(cursor);
        return false;
    }
    cursor->block_next = cursor->block;
    cursor->block_end = cursor->block + length;
    memset(cursor->block_end, '\n', PARSE_PADDING);
    return true;
}

bool log_cursor_next(LogCursor *cursor)
{
    if (cursor->block_next >= cursor->block_end && !read_block(cursor))
        return false;
    char *line = cursor->block_next;
    size_t length = simd_find_unprintable(line);
    char *line_end = line + length + (line[length] == '\r');
    cursor->has_header = cursor->has_parser_header = cursor->has_carriage_return = cursor->is_batch_valid =
        false;
    if (*line_end != '\n' || length > LINE_LIMIT) {
        line_end = rawmemchr(line_end, '\n');
        length = text_strip_line(line, (size_t)MIN(line_end - line, LINE_LIMIT));
        while (length && line[length - 1] == '\r')
            length--;
        cursor->has_carriage_return = memchr(line, '\r', length) != NULL;
    }
    line[length] = '\n';
    cursor->text = (Span){line, length};
    cursor->segments.length = cursor->preceding_length = 0;
    cursor->position.line++;
    cursor->position.offset = cursor->next_offset;
    cursor->block_next = line_end + 1;
    cursor->next_offset = cursor->block_end_offset - MAX(cursor->block_end - cursor->block_next, 0);
    return true;
}

bool log_cursor_seek(LogCursor *cursor, LogPosition position)
{
    log_cursor_seek_before(cursor, position);
    return log_cursor_next(cursor);
}

/* Replaces the block by the bytes before the current line. */
static void read_preceding_bytes(LogCursor *cursor)
{
    int64_t offset = cursor->position.offset;
    size_t length = (size_t)MIN(MAX(offset - cursor->start, 0), BACKWARD_READ_SIZE);
    reserve_block(cursor, length);
    cursor->block_next = cursor->block_end = cursor->block;
    cursor->block_end_offset = cursor->next_offset;
    bool is_complete = log_file_read(cursor->file, offset - (int64_t)length, cursor->block, length) == length;
    cursor->preceding_length = is_complete && offset <= cursor->end ? length : 0;
}

/* Moves to the previous line if the block holds all of it. */
static bool move_back_in_block(LogCursor *cursor)
{
    size_t length = cursor->preceding_length;
    char *line =
        length && cursor->block[length - 1] == '\n' ? memrchr(cursor->block, '\n', length - 1) : NULL;
    if (!line)
        return false;
    cursor->block_next = ++line;
    cursor->block_end = cursor->block + length;
    memset(cursor->block_end, '\n', PARSE_PADDING);
    cursor->block_end_offset = cursor->position.offset;
    cursor->position.line -= 2;
    cursor->read_size = 0;
    cursor->next_offset = cursor->block_end_offset - (cursor->block_end - line);
    log_cursor_next(cursor);
    cursor->preceding_length = (size_t)(line - cursor->block);
    return true;
}

bool log_cursor_previous(LogCursor *cursor)
{
    if (move_back_in_block(cursor))
        return true;
    read_preceding_bytes(cursor);
    if (move_back_in_block(cursor))
        return true;
    LogPosition current = cursor->position;
    int64_t offset = UNKNOWN;
    if (current.offset > cursor->start) {
        offset = log_file_find_line_start_after(cursor->file, current.offset - 1, MAX(cursor->start - 1, 0));
        if (offset == UNKNOWN && !cursor->start)
            offset = 0;
    }
    clear_line(cursor);
    return offset != UNKNOWN && log_cursor_seek(cursor, make_position(current.log, current.line - 1, offset));
}

void log_cursor_parse_header(LogCursor *cursor)
{
    Span text = cursor->text;
    Span *message = &cursor->header.message;
    cursor->has_header = true;
    if (cursor->parser.log_format != LOG_FORMAT_EVIDENCE && !cursor->has_carriage_return &&
        trace_header_parse(text.data, text.data + text.length, &cursor->header)) {
        if (message->data[message->length - 1] <= ' ')
            *message = span_trim(*message);
    } else {
        cursor->header = line_header_parse(text, cursor->parser.log_format);
    }
}

LineHeader log_cursor_parse_events(LogCursor *cursor)
{
    if (!cursor->has_parser_header)
        return parse_padded_line(&cursor->parser, (char *)cursor->text.data, cursor->text.length);
    parse_prefiltered_line(&cursor->parser, &cursor->header);
    return cursor->header;
}

LogPosition log_cursor_get_position(LogCursor *cursor)
{
    const LineHeader *header = log_cursor_get_header(cursor);
    LogPosition position = cursor->position;
    position.time = parse_timestamp_cached(&cursor->parser, header->timestamp);
    position.tick = parse_tick_digits(header->tick);
    /* In an evidence file, only a rule knows which column is the tick. */
    if (cursor->parser.log_format == LOG_FORMAT_EVIDENCE && cursor->parser.rules) {
        log_cursor_parse_events(cursor);
        position.tick = cursor->parser.events.count ? cursor->parser.events.items[0].position.tick : UNKNOWN;
    }
    return position;
}
