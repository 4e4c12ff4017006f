/* A faster log_cursor_next for long scans that need each line's header. It takes consecutive trace lines from
 * the SIMD prefilter, in batches. */
#ifndef INGEST_LOG_SCAN_H
#define INGEST_LOG_SCAN_H

#include "ingest/log_cursor.h"

/* Moves `cursor` to the next line that starts before `stop_offset`, and returns false if there is none. It
 * may skip trace lines whose message `filter` rejects. `filter` may be NULL, and must not change between
 * calls. */
bool log_cursor_scan(LogCursor *cursor, const MessageFilter *filter, int64_t stop_offset);
/* Like log_cursor_next, but skips blank lines, and yields each segment between carriage returns separately.
 */
bool log_cursor_next_message(LogCursor *cursor);

#endif
