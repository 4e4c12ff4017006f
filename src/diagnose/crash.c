#include "diagnose/crash.h"

#include "base/buf.h"
#include "base/embedded.h"
#include "base/key_value.h"
#include "base/path.h"
#include "base/regex.h"

#include <pthread.h>

/* In lines: from a failure to its backtrace, and between two frames. */
enum { MAX_BACKTRACE_DISTANCE = 40, MAX_INTERLEAVED_LINES = 3 };

static struct {
    VEC(Regex *) frames;
    Regex *library, *ignored_function;
} backtrace_patterns;

static void load_backtrace_patterns(void)
{
    for (KeyValueReader line = {.rest = span_from_string(get_embedded_file("data/backtraces.txt")->bytes)};
         key_value_next(&line);) {
        char *pattern = xstrndup(line.value.data, line.value.length);
        Regex **slot = span_equals(line.key, "library") ? &backtrace_patterns.library
                                                        : &backtrace_patterns.ignored_function;
        if (span_equals(line.key, "frame"))
            slot = VEC_PUSH(backtrace_patterns.frames);
        *slot = regex_compile_builtin(pattern, REGEX_BOUNDED | REGEX_PREFILTERED);
        free(pattern);
    }
}

char *extract_function_name(Span signature)
{
    Buf name = {0};
    for (int depth = 0; signature.length; signature = span_advance(signature, 1)) {
        span_skip(&signature, "(anonymous namespace)::");
        if (!signature.length)
            break;
        char next = signature.data[0];
        if (!depth && (next == '(' || span_starts_with(signature, " (")))
            break;
        if (!depth && span_starts_with(signature, "operator")) {
            buf_add_text(&name, "operator");
            break;
        }
        depth += next == '<';
        if (!depth && next == ' ')
            buf_clear(&name);
        else if (!depth)
            buf_add_char(&name, next);
        depth -= depth && next == '>';
    }
    return buf_take(&name);
}

static char *copy_named_group(const Regex *regex, const RegexMatch *match, const char *name)
{
    Span text = regex_get_named_group(regex, match, name);
    return text.length ? xstrndup(text.data, text.length) : NULL;
}

static bool read_frame(const ContextLine *line, StackFrame *frame)
{
    RegexMatch match;
    VEC_EACH (regex, backtrace_patterns.frames) {
        if (!regex_match(*regex, span_from_string(line->text), &match))
            continue;
        Span function = regex_get_named_group(*regex, &match, "function");
        *frame = (StackFrame){.function = function.length ? extract_function_name(function) : NULL,
                              .binary = copy_named_group(*regex, &match, "binary"),
                              .address = copy_named_group(*regex, &match, "address"),
                              .source = copy_named_group(*regex, &match, "source"),
                              .position = line->position};
        frame->in_library =
            frame->binary && regex_find(backtrace_patterns.library, span_from_string(frame->binary), 0, NULL);
        return true;
    }
    return false;
}

static bool is_ignored_frame(const StackFrame *frame)
{
    return frame->in_library || (frame->function && regex_find(backtrace_patterns.ignored_function,
                                                               span_from_string(frame->function), 0, NULL));
}

Crash crash_read(const ContextLines *below)
{
    enum { MAX_HANDLER_DEPTH = 3 };
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    Crash crash = {0};
    size_t last = 0;
    for (size_t i = 0; i < below->count &&
                       i <= (crash.frames.count ? last + 1 + MAX_INTERLEAVED_LINES : MAX_BACKTRACE_DISTANCE);
         i++) {
        StackFrame frame;
        pthread_once(&loaded, load_backtrace_patterns);
        if (read_frame(&below->items[i], &frame)) {
            *VEC_PUSH(crash.frames) = frame;
            last = i;
        }
    }
    /* A program prints its backtrace from a signal handler, so frames above the first library frame are the
     * handler's. */
    size_t depth = 0;
    while (depth < crash.frames.count && crash.frames.items[depth].binary &&
           !crash.frames.items[depth].in_library)
        depth++;
    if (depth <= MAX_HANDLER_DEPTH && depth < crash.frames.count && crash.frames.items[depth].in_library)
        crash.handler_frame_count = depth;
    crash.logged_site = crash_find_site(&crash) ? frame_format_title(crash_find_site(&crash)) : NULL;
    return crash;
}

void frame_clear_name(StackFrame *frame)
{
    free(frame->function);
    free(frame->source);
    frame->function = frame->source = NULL;
}

void crash_free(Crash *crash)
{
    VEC_EACH (frame, crash->frames) {
        frame_clear_name(frame);
        free(frame->binary);
        free(frame->address);
    }
    VEC_FREE(crash->frames);
    free(crash->logged_site);
}

static const StackFrame *find_relevant_frame(const Crash *crash, size_t start, bool named)
{
    for (size_t i = start; i < crash->frames.count; i++)
        if (!is_ignored_frame(&crash->frames.items[i]) && (!named || crash->frames.items[i].function))
            return &crash->frames.items[i];
    return NULL;
}

const StackFrame *crash_find_site(const Crash *crash)
{
    const StackFrame *named = find_relevant_frame(crash, crash->handler_frame_count, true);
    return named ? named : crash_find_unnamed_frame(crash);
}

const StackFrame *crash_find_caller(const Crash *crash, const StackFrame *frame)
{
    return find_relevant_frame(crash, (size_t)(frame - crash->frames.items) + 1, true);
}

const StackFrame *crash_find_unnamed_frame(const Crash *crash)
{
    const StackFrame *frame = find_relevant_frame(crash, crash->handler_frame_count, false);
    return frame && !frame->function && frame->binary && frame->address ? frame : NULL;
}

bool crash_frame_is_plausible(const Crash *crash, const StackFrame *frame)
{
    return (size_t)(frame - crash->frames.items) >= crash->handler_frame_count || is_ignored_frame(frame);
}

char *frame_format_title(const StackFrame *frame)
{
    return frame->function ? xstrdup(frame->function)
                           : xasprintf("%s+%s", path_get_name(frame->binary), frame->address);
}
