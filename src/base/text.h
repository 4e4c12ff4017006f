/* Making untrusted text safe for a terminal or a shell, and measuring it. Text is UTF-8 in any locale. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buf.h"
#include "base/str.h"

/* Sets the locale. `ascii` forces ASCII output even in a UTF-8 locale. */
void text_init(bool ascii);

/* The length of the terminal escape sequence at the front of `text`, or 0. */
size_t text_get_escape_length(Span text);
/* Appends `text` as one printable line of valid UTF-8: escape sequences are removed, tabs and line ends
 * become spaces, and other control characters and invalid bytes become '?'. */
void text_add_clean(Buf *out, Span text);
char *text_clean(const char *text);
/* Appends `clean` unchanged in a UTF-8 locale, else as ASCII of the same width. */
void text_add_displayable(Buf *out, Span clean);

/* Returns the display width of `clean`, in columns. */
int text_get_width(Span clean);
/* Returns the longest prefix of `clean` whose display width is at most `columns`. */
Span text_truncate(Span clean, int columns);

/* Appends `word` so that a shell reads it as one literal word; control bytes use bash's $'...'. */
void text_add_shell_word(Buf *out, const char *word);

/* Replaces the no-break spaces in `text` by spaces, in place. Returns the new length. */
size_t text_normalize_spaces(char *text, size_t length);
/* Like text_normalize_spaces, and removes escape sequences. Log lines are matched and displayed in this form.
 */
size_t text_strip_line(char *line, size_t length);
/* A prefilter: if it returns false, text_strip_line would change no line of `text`. */
bool text_may_need_stripping(Span text);
/* Returns the length of the prefix of `text` that is printable ASCII. */
size_t text_count_printable(Span text);

#endif
