#include "base/buf.h"
#include "base/required_literals.h"
#include "diagnose/cause.h"
#include "ingest/rules.h"
#include "tests/support/scratch.h"

/* `expected` has the literals in order, each followed by "|", and after "~" if it is caseless. */
static void assert_required_literals(const char *expression, const char *expected)
{
    Literals literals = find_required_literals(span_from_string(expression));
    Buf joined = {0};
    VEC_EACH (literal, literals)
        buf_printf(&joined, "%s%.*s|", literal->caseless ? "~" : "", SPAN_ARGS(literal->text));
    assert_string_equal(buf_get_text(&joined), expected);
    buf_free(&joined);
    literals_free(&literals);
}

static void test_required_literals_are_longest_of_each_alternative(void **state)
{
    (void)state;
    assert_required_literals("^ab\\d+: longest .*end$", ": longest |");
    assert_required_literals("one|x.two", "one|two|");
    assert_required_literals("a(?:first|(?<name>second))b", "first|second|");
    assert_required_literals("x\\.y\\[[]a-z\\]|]", "x.y[|");
    assert_required_literals("(?i:ab|cd)|ef(?i)ghi|jk", "~ab|~cd|~ghi|~jk|");
}

static void test_required_literals_exclude_optional_parts_and_assertions(void **state)
{
    (void)state;
    assert_required_literals("errors?", "error|");
    assert_required_literals("ab+?cde{0,2}f", "ab|");
    assert_required_literals("(?:optional)*ab(?!negative)(?<=behind)", "ab|");
    assert_required_literals("word|\\d+", "");
    assert_required_literals("(?:word|)", "");
}

static void test_required_literals_are_empty_for_unsupported_syntax(void **state)
{
    (void)state;
    static const char *const expressions[] = {"(?x)a b c",     "abc\\x41", "abc\\Q|\\E", "abc[[:alpha:]|]",
                                              "a(*ACCEPT)bcd", "(abc)\\1", "abc{x|y}"};
    for (size_t i = 0; i < COUNT_OF(expressions); i++)
        assert_required_literals(expressions[i], "");
}

static void add_expression(LiteralIndex *index, const char *expression, uint64_t tags)
{
    Pattern pattern = {0};
    Error error;
    assert_true(
        pattern_compile_regex(&pattern, span_from_string(expression), &event_infos[EVENT_IGNORE], &error));
    literal_index_add(index, &pattern, tags);
    pattern_free(&pattern);
}

static void test_literal_index_scan_reports_tags_and_last_offset(void **state)
{
    (void)state;
    LiteralIndex *index = literal_index_new();
    add_expression(index, "FAILED", 1);
    add_expression(index, "(?i)fail", 2);
    assert_int_equal(literal_index_scan(index, span_from_string("fai")).tags, 0);
    assert_int_equal(literal_index_scan(index, span_from_string("it Failed")).tags, 2);
    LiteralMatches hits = literal_index_scan(index, span_from_string("fail: FAILED"));
    assert_int_equal(hits.tags, 3);
    assert_int_equal(hits.last_offset, 6);
    add_expression(index, "\\d", 4);
    add_expression(index, "ab", 8);
    assert_int_equal(literal_index_scan(index, span_from_string("")).tags, 12);
    literal_index_free(index);
}

/* A built-in failure rule without a literal would make every error-like line slow to parse. */
static void test_failure_index_rejects_generic_error_lines(void **state)
{
    (void)state;
    static const char *const lines[] = {"Error at index 7: got 14, limit 0", "check 3 failed at 0x7f00",
                                        "invalid element in row alpha"};
    Error error;
    RuleSet *rules = rules_load(NULL, &error);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_int_equal(literal_index_scan(rules->failure_index, span_from_string(lines[i])).last_offset, 0);
    assert_true(literal_index_scan(rules->failure_index, span_from_string("node-1 | panic: x")).last_offset >=
                9);
    rules_free(rules);
}

static void test_deferred_regex_matches_like_a_compiled_one(void **state)
{
    (void)state;
    static const char *const expressions[] = {"(?J)errors? in (\\w+)", "\\Akey=\\K(\\d+)\\z",
                                              "(?i:ab)c|(de+f)"};
    static const char *const texts[] = {"",        "error in x", "ERRORS IN Y", "key=12",
                                        "a key=1", "ABc",        "deef",        "df"};
    size_t match_count = 0;
    static const unsigned flag_sets[] = {0, REGEX_CASELESS, REGEX_PREFILTERED,
                                         REGEX_PREFILTERED | REGEX_CASELESS};
    for (size_t set = 0; set < COUNT_OF(flag_sets); set++)
        for (size_t i = 0; i < COUNT_OF(expressions) * COUNT_OF(texts); i++) {
            unsigned flags = flag_sets[set];
            const char *expression = expressions[i / COUNT_OF(texts)];
            Span text = span_from_string(texts[i % COUNT_OF(texts)]);
            Regex *deferred = regex_compile_builtin(expression, flags),
                  *compiled = regex_compile(span_from_string(expression), flags & REGEX_CASELESS, NULL);
            RegexMatch actual, expected;
            bool matches = regex_match(compiled, text, &expected);
            assert_int_equal(regex_match(deferred, text, &actual), matches);
            if (matches)
                assert_memory_equal(actual.group, expected.group, 2 * sizeof(Span));
            match_count += matches;
            regex_free(deferred);
            regex_free(compiled);
        }
    assert_int_equal(match_count, 18);
}

static void assert_conditions_compile(const Conditions *conditions)
{
    VEC_EACH (condition, *conditions)
        if (condition->expression)
            assert_true(regex_get_group_count(condition->regex) < REGEX_GROUP_LIMIT);
}

/* No start of the program compiles them all. */
static void test_builtin_rule_and_cause_expressions_compile(void **state)
{
    (void)state;
    RuleSet *rules = rules_load(NULL, NULL);
    VEC_EACH (rule, rules->rules)
        if (rule->pattern.regex)
            assert_true(regex_get_group_count(rule->pattern.regex) < REGEX_GROUP_LIMIT);
    rules_free(rules);
    CauseList causes = causes_list_by_precedence(NULL);
    VEC_EACH (cause, causes) {
        assert_conditions_compile(&(*cause)->conditions);
        VEC_EACH (step, (*cause)->steps)
            assert_conditions_compile(&step->guards);
    }
    VEC_FREE(causes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_required_literals_are_longest_of_each_alternative),
        cmocka_unit_test(test_required_literals_exclude_optional_parts_and_assertions),
        cmocka_unit_test(test_required_literals_are_empty_for_unsupported_syntax),
        cmocka_unit_test(test_literal_index_scan_reports_tags_and_last_offset),
        cmocka_unit_test(test_failure_index_rejects_generic_error_lines),
        cmocka_unit_test(test_deferred_regex_matches_like_a_compiled_one),
        cmocka_unit_test(test_builtin_rule_and_cause_expressions_compile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
