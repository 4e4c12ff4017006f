#include "diagnose/error_codes.h"

#include "base/buf.h"
#include "base/embedded.h"
#include "base/key_value.h"
#include "base/regex.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>

#define CODES_PATH "data/codes.txt"
enum { SIGNAL_STATUS_BASE = 128 };

typedef struct {
    Span kind;
    Regex *regex;
    Span remaining_text; /* the following lines of the file, which list a status word's fields */
} ErrorCodePattern;

static VEC(ErrorCodePattern) code_patterns;

static void load_code_patterns(void)
{
    for (KeyValueReader line = {.rest = span_from_string(get_embedded_file(CODES_PATH)->bytes)};
         key_value_next(&line);) {
        if (span_equals(line.key, "field") || span_starts_with(line.key, "exit "))
            continue;
        char *pattern = xstrndup(line.value.data, line.value.length);
        *VEC_PUSH(code_patterns) = (ErrorCodePattern){
            line.key, regex_compile_builtin(pattern, REGEX_BOUNDED | REGEX_PREFILTERED), line.rest};
        free(pattern);
    }
}

static int64_t parse_magnitude(Span text)
{
    int64_t number = 0;
    span_skip(&text, "-");
    str_to_int(format_short_string("%.*s", SPAN_ARGS(text)).text, &number);
    return number;
}

static void append_bit_field(Buf *out, Span field, int64_t word)
{
    Span low_bit, width, text = {0};
    span_next(&field, ' ', &low_bit);
    span_next(&field, ' ', &width);
    uint64_t value =
        (uint64_t)word >> parse_magnitude(low_bit) & ((UINT64_C(1) << parse_magnitude(width)) - 1);
    bool is_numeric = span_find(field, "#");
    for (uint64_t i = 0; i <= (is_numeric ? 0 : value); i++)
        if (!span_next(&field, is_numeric ? '#' : '|', &text))
            return;
    if (!text.length || (is_numeric && !value))
        return;
    buf_add_separator(out, ", ");
    buf_add(out, text.data, text.length);
    if (is_numeric)
        buf_printf(out, "%" PRIu64 "%.*s", value, SPAN_ARGS(field));
}

static void append_signal_name(Buf *out, int64_t number)
{
    if (number > 0 && number <= SIGSYS)
        buf_printf(out, "SIG%s (%s)", sigabbrev_np((int)number), sigdescr_np((int)number));
}

static void append_exit_status(Buf *out, int64_t status)
{
    append_signal_name(out, status - SIGNAL_STATUS_BASE);
    for (KeyValueReader line = {.rest = span_from_string(get_embedded_file(CODES_PATH)->bytes)};
         key_value_next(&line);)
        if (span_skip(&line.key, "exit ") && parse_magnitude(line.key) == status)
            buf_add(out, line.value.data, line.value.length);
}

/* Adds a message for `value` unless `meaning` is empty or the message is a duplicate. Frees `meaning`. */
static void add_explanation(Strings *messages, Span label, Span value, Buf *meaning)
{
    char *message =
        xasprintf("%.*s %.*s means: %s.", SPAN_ARGS(label), SPAN_ARGS(value), buf_get_text(meaning));
    bool is_new = meaning->length;
    VEC_EACH (other, *messages)
        is_new &= !str_equals(*other, message);
    if (is_new)
        strings_add(messages, message);
    free(message);
    buf_free(meaning);
}

static void explain_match(const ErrorCodePattern *pattern, const RegexMatch *match, Strings *messages)
{
    Span value = regex_get_named_group(pattern->regex, match, "value"),
         label = regex_get_named_group(pattern->regex, match, "name");
    int64_t number = parse_magnitude(value);
    Buf meaning = {0};
    if (span_equals(pattern->kind, "errno")) {
        label = span_from_string("Error");
        if (strerrorname_np((int)number))
            buf_printf(&meaning, "%s (%s)", strerrorname_np((int)number), strerrordesc_np((int)number));
    } else if (span_equals(pattern->kind, "signal")) {
        label = span_from_string("Signal");
        append_signal_name(&meaning, number);
    } else if (span_equals(pattern->kind, "status")) {
        label = span_from_string("Exit status");
        append_exit_status(&meaning, number);
    } else {
        for (KeyValueReader line = {.rest = pattern->remaining_text};
             key_value_next(&line) && span_equals(line.key, "field");)
            append_bit_field(&meaning, line.value, number);
    }
    add_explanation(messages, label, value, &meaning);
}

void error_codes_explain(const char *line, bool status_words_only, Strings *messages)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    pthread_once(&loaded, load_code_patterns);
    RegexMatch match;
    VEC_EACH (pattern, code_patterns)
        if ((!status_words_only || span_equals(pattern->kind, "word")) &&
            regex_match(pattern->regex, span_from_string(line), &match))
            explain_match(pattern, &match, messages);
}

void error_codes_explain_status(int64_t status, Strings *messages)
{
    Buf meaning = {0};
    if (status > 0)
        append_exit_status(&meaning, status);
    add_explanation(messages, span_from_string("Exit status"),
                    span_from_string(format_short_string("%" PRId64, status).text), &meaning);
}
