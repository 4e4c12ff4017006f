/* LogCursor: iteration in both directions, headers, events and following. */
#include "tests/support/scratch.h"

#include "ingest/log_scan.h"
#include "io/log_chunk.h"

#include <stdio.h>

static LogFile create_log(const char *name, const char *text)
{
    LogFile file;
    assert_true(log_file_open(&file, scratch_write(name, text), NULL));
    return file;
}

static void assert_line(const LogCursor *cursor, int64_t line, int64_t offset, const char *text)
{
    assert_int_equal(cursor->position.line, line);
    assert_int_equal(cursor->position.offset, offset);
    assert_true(span_equals(cursor->text, text));
}

static void test_cursor_yields_same_lines_in_both_directions(void **state)
{
    (void)state;
    const size_t lengths[] = {0, 5, 1022, 1023, 1024, 3000, LINE_LIMIT, LINE_LIMIT + 1, 0, LOG_CHUNK_SIZE + 7,
                              9};
    int64_t offsets[COUNT_OF(lengths)];
    Buf text = {0};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        buf_add_text(&text, i ? "\n" : "");
        offsets[i] = (int64_t)text.length;
        for (size_t column = 0; column < lengths[i]; column++)
            buf_add_char(&text, (char)('a' + i));
    }
    LogFile file = create_log("lengths", text.data);
    LogCursor cursor = log_cursor_open(&file, NULL, LOG_FORMAT_GEM5);
    const size_t last = COUNT_OF(lengths) - 1;
    for (size_t step = 0; step <= 2 * last; step++) {
        size_t index = step <= last ? step : 2 * last - step;
        assert_true(step <= last ? log_cursor_next(&cursor) : log_cursor_previous(&cursor));
        char *expected = xstrndup(text.data + offsets[index], MIN(lengths[index], LINE_LIMIT));
        assert_line(&cursor, (int64_t)index + 1, offsets[index], expected);
        free(expected);
    }
    assert_false(log_cursor_previous(&cursor));
    assert_false(log_cursor_seek(&cursor, make_position(0, 99, file.size)));
    assert_int_equal(cursor.text.length, 0);
    log_cursor_close(&cursor);
    log_file_close(&file);
    buf_free(&text);
}

static void test_cursor_yields_tick_time_header_and_events(void **state)
{
    (void)state;
    RuleSet *rules = rules_load(&(Strings){0}, NULL);
    LogFile file = create_log(
        "events", "\n1970-01-01T00:00:02Z 700: system.Shader: \033[1mnotify\033[0m WgCompl 11 \r\n");
    LogCursor cursor = log_cursor_open(&file, rules, LOG_FORMAT_GEM5);
    assert_true(log_cursor_seek(&cursor, make_position(3, 2, 1)));
    LogPosition position = log_cursor_get_position(&cursor);
    assert_int_equal(position.log, 3);
    assert_int_equal(position.tick, 700);
    assert_int_equal(position.time, 2000000000);
    assert_true(span_equals(log_cursor_get_header(&cursor)->object, "system.Shader"));
    assert_true(span_equals(log_cursor_get_header(&cursor)->message, "notify WgCompl 11"));
    log_cursor_parse_events(&cursor);
    assert_int_equal(cursor.parser.events.count, 1);
    log_cursor_close(&cursor);
    log_file_close(&file);
    rules_free(rules);
}

static void test_cursor_splits_messages_at_cr_and_skips_blanks(void **state)
{
    (void)state;
    LogFile file = create_log("segments", " \none\r\rtwo\r\n\nthree");
    LogCursor cursor = log_cursor_open(&file, NULL, LOG_FORMAT_CONSOLE);
    assert_true(log_cursor_next_message(&cursor));
    assert_line(&cursor, 2, 2, "one");
    assert_true(log_cursor_next_message(&cursor));
    assert_line(&cursor, 2, 2, "two");
    assert_true(log_cursor_next_message(&cursor));
    assert_line(&cursor, 4, 13, "three");
    assert_false(log_cursor_next_message(&cursor));
    log_cursor_close(&cursor);
    log_file_close(&file);
}

static void write_text(const char *path, const char *mode, const char *text)
{
    FILE *stream = fopen(path, mode);
    fputs(text, stream);
    fclose(stream);
}

static void test_following_cursor_continues_on_append_and_rewinds_on_rewrite(void **state)
{
    (void)state;
    LogFile file = create_log("following", "one\ntw");
    LogCursor cursor;
    assert_true(log_cursor_open_following(&cursor, &file, LOG_FORMAT_GEM5, NULL));
    assert_true(log_cursor_next(&cursor));
    assert_false(log_cursor_next(&cursor));
    assert_int_equal(log_cursor_refresh(&cursor), LOG_UNCHANGED);

    write_text(file.path, "a", "o\n");
    assert_int_equal(log_cursor_refresh(&cursor), LOG_GREW);
    assert_true(log_cursor_next(&cursor));
    assert_line(&cursor, 2, 4, "two");

    write_text(file.path, "w", "a longer first line\n");
    assert_int_equal(log_cursor_refresh(&cursor), LOG_REWRITTEN);
    assert_true(log_cursor_next(&cursor));
    assert_line(&cursor, 1, 0, "a longer first line");
    log_cursor_close(&cursor);
    log_file_close(&file);
}

/* Trace lines in several formats, among lines that end a batch of the prefilter. */
static LogFile create_mixed_log(void)
{
    static const char *const variants[] = {
        "\n", "\r\n", "  \n", "\tx\n", "\n\n", "\nwarn: other\n", " a.cc:1: panic: x\n", "\033[0m\n"};
    Buf text = {0};
    for (size_t i = 0; i < 20000; i++)
        buf_printf(&text, "%s%zu: system.Shader: %s %zu%s",
                   i / 3000 % 2 ? "2026-12-25T12:28:00.196777298Z " : "", i * 7,
                   i % 11 ? "no rule has" : "notify WgCompl", i,
                   variants[i % 97 ? i / 7000 % 2 : i % COUNT_OF(variants)]);
    buf_add_text(&text, "140000: system.Shader: notify WgCompl 1");
    LogFile file = create_log("mixed", text.data);
    buf_free(&text);
    return file;
}

static void assert_same_line(LogCursor *actual, LogCursor *expected)
{
    LogPosition position = log_cursor_get_position(actual),
                expected_position = log_cursor_get_position(expected);
    assert_int_equal(position.line, expected_position.line);
    assert_int_equal(position.offset, expected_position.offset);
    assert_int_equal(position.tick, expected_position.tick);
    assert_int_equal(position.time, expected_position.time);
    assert_int_equal(actual->next_offset, expected->next_offset);
    assert_int_equal(actual->text.length, expected->text.length);
    assert_int_equal(log_cursor_get_header(actual)->message.length,
                     log_cursor_get_header(expected)->message.length);
    assert_int_equal(log_cursor_parse_events(actual).message.length,
                     log_cursor_parse_events(expected).message.length);
    assert_int_equal(actual->parser.events.count, expected->parser.events.count);
}

static void test_scan_yields_every_line_that_the_filter_accepts(void **state)
{
    (void)state;
    const RuleSet *rules = rules_get_builtin();
    const MessageFilter *filters[] = {NULL, &rules->trace_filter};
    LogFile file = create_mixed_log();
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        LogCursor scanned = log_cursor_open(&file, rules, LOG_FORMAT_GEM5), plain = scanned;
        for (int64_t stop_offset = 0; stop_offset < file.size;) {
            stop_offset += 5000;
            while (log_cursor_scan(&scanned, filters[i], stop_offset)) {
                assert_true(scanned.position.offset < stop_offset);
                while (log_cursor_next(&plain) && plain.position.offset < scanned.position.offset)
                    assert_true(filters[i] &&
                                span_starts_with(log_cursor_get_header(&plain)->message, "no rule"));
                assert_same_line(&scanned, &plain);
            }
        }
        assert_int_equal(scanned.next_offset, file.size);
        log_cursor_close(&scanned);
        log_cursor_close(&plain);
    }
    log_file_close(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cursor_yields_same_lines_in_both_directions),
        cmocka_unit_test(test_scan_yields_every_line_that_the_filter_accepts),
        cmocka_unit_test(test_cursor_yields_tick_time_header_and_events),
        cmocka_unit_test(test_cursor_splits_messages_at_cr_and_skips_blanks),
        cmocka_unit_test(test_following_cursor_continues_on_append_and_rewinds_on_rewrite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
