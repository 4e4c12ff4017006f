#include "base/text.h"

#include <langinfo.h>
#include <locale.h>
#include <pthread.h>
#include <wchar.h>

static bool use_unicode = true;
static locale_t utf8_locale;

void text_init(bool ascii)
{
    setlocale(LC_CTYPE, "");
    use_unicode = !ascii && str_equals(nl_langinfo(CODESET), "UTF-8");
}

static void load_utf8(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

typedef struct {
    wchar_t code;
    size_t length;
    int width; /* negative for an invalid byte or a character that must not be shown */
} DecodedCharacter;

static bool is_bidi_control(wchar_t code)
{
    return code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static DecodedCharacter decode_character(Span text)
{
    unsigned char first = (unsigned char)text.data[0];
    if (first < 0x80)
        return (DecodedCharacter){first, 1, first < ' ' || first == 0x7f ? -1 : 1};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    locale_t previous_locale = uselocale(utf8_locale);
    mbstate_t state = {0};
    DecodedCharacter c = {0};
    c.length = mbrtowc(&c.code, text.data, text.length, &state);
    if (c.length > text.length)
        c = (DecodedCharacter){'?', 1, -1};
    else
        c.width = is_bidi_control(c.code) ? -1 : wcwidth(c.code);
    uselocale(previous_locale);
    return c;
}

size_t text_get_escape_length(Span text)
{
    if (!text.length || text.data[0] != '\033')
        return 0;
    if (text.length == 1)
        return 1;
    size_t i = 2;
    if (text.data[1] == '[') {
        while (i < text.length && text.data[i] >= ' ' && text.data[i] < '@')
            i++;
        return i < text.length && text.data[i] >= '@' ? i + 1 : i;
    }
    if (text.data[1] == ']' || text.data[1] == 'P') {
        /* Any other escape ends the search, or a line of unclosed ones would take quadratic time. */
        while (i < text.length && text.data[i] != '\a' && text.data[i] != '\033')
            i++;
        Span end = span_advance(text, i);
        if (span_starts_with(end, "\a"))
            return i + 1;
        return span_starts_with(end, "\033\\") ? i + 2 : 2;
    }
    if (text.data[1] == '(' || text.data[1] == ')')
        return MIN(3, text.length);
    return text.data[1] >= ' ' ? 2 : 1;
}

size_t text_count_printable(Span text)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    size_t length = 0;
    /* In some byte of the word, the top bit of one of the three terms is set unless all are printable. */
    for (uint64_t word; length + sizeof word <= text.length; length += sizeof word) {
        memcpy(&word, text.data + length, sizeof word);
        if ((word | (word + ones) | (word - ones * ' ')) & ones << 7)
            break;
    }
    while (length < text.length && text.data[length] >= ' ' && text.data[length] <= '~')
        length++;
    return length;
}

void text_add_clean(Buf *out, Span text)
{
    if (!out->data)
        buf_add(out, "", 0);
    while (text.length) {
        size_t length = text_count_printable(text);
        if (length) {
            buf_add(out, text.data, length);
        } else if (!(length = text_get_escape_length(text))) {
            DecodedCharacter c = decode_character(text);
            length = c.length;
            if (c.code == '\t' || c.code == '\n' || (c.code == '\r' && text.length > 1))
                buf_add_char(out, ' ');
            else if (c.width < 0 && c.code != '\r')
                buf_add_char(out, '?');
            else if (c.width >= 0 && c.code != 0xfeff)
                buf_add(out, text.data, length);
        }
        text = span_advance(text, length);
    }
}

char *text_clean(const char *text)
{
    Buf out = {0};
    text_add_clean(&out, span_from_string(text));
    return buf_take(&out);
}

static char get_ascii_fallback(wchar_t code)
{
    static const wchar_t symbols[] = L"─│┌┐└┘├┤┬┴┼█▓▒░▁▂▃▄▅▆▇→←↑↓▶◀▲▼·•…—–≠×✓✗µ━";
    static const char fallbacks[] = "-|+++++++++##=._.,-=+*><^v><^v.*~--!x+xu=";
    const wchar_t *found = wcschr(symbols, code);
    if (!found)
        return '?';
    return fallbacks[found - symbols];
}

void text_add_displayable(Buf *out, Span clean)
{
    buf_add(out, clean.data, use_unicode ? clean.length : 0);
    while (!use_unicode && clean.length) {
        DecodedCharacter c = decode_character(clean);
        if (c.code < 0x80)
            buf_add_char(out, (char)c.code);
        for (int i = 0; c.code >= 0x80 && i < c.width; i++)
            buf_add_char(out, get_ascii_fallback(c.code));
        clean = span_advance(clean, c.length);
    }
}

int text_get_width(Span clean)
{
    size_t ascii_length = text_count_printable(clean);
    int width = (int)ascii_length;
    for (clean = span_advance(clean, ascii_length); clean.length;) {
        DecodedCharacter c = decode_character(clean);
        width += abs(c.width);
        clean = span_advance(clean, c.length);
    }
    return width;
}

Span text_truncate(Span clean, int columns)
{
    Span rest = clean;
    while (rest.length) {
        DecodedCharacter c = decode_character(rest);
        columns -= abs(c.width);
        if (columns < 0)
            break;
        rest = span_advance(rest, c.length);
    }
    return (Span){clean.data, clean.length - rest.length};
}

void text_add_shell_word(Buf *out, const char *word)
{
    static const char safe_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (word[0] && word[0] != '=' && !word[strspn(word, safe_characters)]) {
        buf_add_text(out, word);
        return;
    }
    char *clean = text_clean(word);
    bool printable = str_equals(clean, word);
    free(clean);
    buf_add_text(out, printable ? "'" : "$'");
    for (const char *cursor = word; *cursor; cursor++) {
        unsigned char byte = (unsigned char)*cursor;
        if (printable && byte == '\'')
            buf_add_text(out, "'\\''");
        else if (!printable && (byte < ' ' || byte > '~' || byte == '\'' || byte == '\\'))
            buf_printf(out, "\\%03o", byte);
        else
            buf_add_char(out, *cursor);
    }
    buf_add_char(out, '\'');
}

#define NO_BREAK_SPACE "\xc2\xa0"

size_t text_normalize_spaces(char *text, size_t length)
{
    const char *first = length ? memmem(text, length, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) : NULL;
    size_t output_length = first ? (size_t)(first - text) : length;
    for (Span rest = {text + output_length, length - output_length}; rest.length; output_length++) {
        if (span_skip(&rest, NO_BREAK_SPACE)) {
            text[output_length] = ' ';
        } else {
            text[output_length] = rest.data[0];
            rest = span_advance(rest, 1);
        }
    }
    return output_length;
}

bool text_may_need_stripping(Span text)
{
    return text.length &&
           (memchr(text.data, '\033', text.length) || memchr(text.data, NO_BREAK_SPACE[0], text.length));
}

size_t text_strip_line(char *line, size_t length)
{
    if (!text_may_need_stripping((Span){line, length}))
        return length;
    size_t output_length = 0;
    for (size_t i = 0; i < length;) {
        size_t skipped = text_get_escape_length((Span){line + i, length - i});
        if (!skipped)
            line[output_length++] = line[i++];
        i += skipped;
    }
    return text_normalize_spaces(line, output_length);
}
