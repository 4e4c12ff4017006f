#include "base/required_literals.h"

#include "base/buf.h"

#include <ctype.h>
#include <strings.h>

enum { MAX_SHORT_TEXT = 256 };

typedef struct {
    Span rest;
    bool unsupported;
} RegexScanner;

void literals_free(Literals *literals)
{
    VEC_EACH (literal, *literals)
        free((char *)literal->text.data);
    VEC_FREE(*literals);
}

/* 0 if `literals` is empty. */
static size_t get_min_length(const Literals *literals)
{
    size_t length = literals->count ? SIZE_MAX : 0;
    VEC_EACH (literal, *literals)
        length = MIN(length, literal->text.length);
    return length;
}

/* Leaves in `best` the set whose shortest literal is longer, and frees the other. */
static void keep_more_selective(Literals *best, Literals candidate)
{
    if (get_min_length(&candidate) > get_min_length(best)) {
        literals_free(best);
        *best = candidate;
    } else {
        literals_free(&candidate);
    }
}

static void flush_characters(Literals *best, Buf *characters, bool caseless)
{
    if (characters->length <= get_min_length(best)) {
        buf_clear(characters);
        return;
    }
    Literals candidate = {0};
    size_t length = characters->length;
    *VEC_PUSH(candidate) = (Literal){{buf_take(characters), length}, caseless};
    keep_more_selective(best, candidate);
}

/* NUL at the end of the expression. */
static char read_character(RegexScanner *scanner)
{
    if (!scanner->rest.length)
        return '\0';
    char character = scanner->rest.data[0];
    scanner->rest = span_advance(scanner->rest, 1);
    return character;
}

/* Consumes a character class, whose "[" is already read. */
static void skip_class(RegexScanner *scanner)
{
    span_skip(&scanner->rest, "^");
    span_skip(&scanner->rest, "]");
    while (scanner->rest.length && !span_skip(&scanner->rest, "]")) {
        scanner->unsupported |=
            span_starts_with(scanner->rest, "[:") || span_starts_with(scanner->rest, "\\Q") ||
            span_starts_with(scanner->rest, "\\E") || span_starts_with(scanner->rest, "\\c");
        span_skip(&scanner->rest, "\\");
        read_character(scanner);
    }
}

typedef enum { REPEAT_NONE, REPEAT_REQUIRED, REPEAT_OPTIONAL } Repeat;

static Repeat parse_quantifier(RegexScanner *scanner)
{
    Repeat repeat = REPEAT_OPTIONAL;
    if (span_skip(&scanner->rest, "+")) {
        repeat = REPEAT_REQUIRED;
    } else if (span_skip(&scanner->rest, "{")) {
        while (scanner->rest.length && (is_digit(scanner->rest.data[0]) || scanner->rest.data[0] == ','))
            read_character(scanner);
        scanner->unsupported |= !span_skip(&scanner->rest, "}");
    } else if (!span_skip(&scanner->rest, "?") && !span_skip(&scanner->rest, "*")) {
        return REPEAT_NONE;
    }
    if (!span_skip(&scanner->rest, "?"))
        span_skip(&scanner->rest, "+");
    return repeat;
}

static Literals parse_alternatives(RegexScanner *scanner, bool caseless);

/* Consumes a group, whose "(" is already read. */
static Literals parse_group(RegexScanner *scanner, bool caseless)
{
    Span *rest = &scanner->rest, name;
    bool is_assertion = false;
    if (span_skip(rest, "?=") || span_skip(rest, "?!") || span_skip(rest, "?<=") || span_skip(rest, "?<!"))
        is_assertion = true;
    else if (span_skip(rest, "?<"))
        span_next(rest, '>', &name);
    else if (span_skip(rest, "?i:"))
        caseless = true;
    else if (!span_skip(rest, "?:"))
        scanner->unsupported |= span_starts_with(*rest, "?") || span_starts_with(*rest, "*");
    Literals literals = parse_alternatives(scanner, caseless);
    span_skip(rest, ")");
    if (is_assertion)
        literals_free(&literals);
    return literals;
}

/* Consumes one atom other than a group. Returns the character that it matches, or NUL if it is no literal. */
static char parse_atom(RegexScanner *scanner)
{
    char character = read_character(scanner);
    if (character == '[')
        skip_class(scanner);
    if (strchr("[.^$", character))
        return '\0';
    if (character != '\\')
        return character;
    character = read_character(scanner);
    if (!isalnum((unsigned char)character))
        return character;
    scanner->unsupported |= !strchr("AbBdDhHKsSwWtrnz", character);
    return '\0';
}

/* Consumes a run of ordinary characters at once, except its last, which a quantifier may follow. */
static void consume_plain_run(RegexScanner *scanner, Buf *characters)
{
    static const bool is_special[UINT8_MAX + 1] = {
        [0] = true,   ['\\'] = true, ['^'] = true, ['$'] = true, ['.'] = true, ['['] = true, ['|'] = true,
        ['('] = true, [')'] = true,  ['?'] = true, ['*'] = true, ['+'] = true, ['{'] = true};
    size_t length = 0;
    while (length < scanner->rest.length && !is_special[(unsigned char)scanner->rest.data[length]])
        length++;
    if (length > 1) {
        buf_add(characters, scanner->rest.data, length - 1);
        scanner->rest = span_advance(scanner->rest, length - 1);
    }
}

/* Consumes one alternative. "(?i)" sets `*caseless`, which then holds for the later alternatives too. */
static Literals parse_sequence(RegexScanner *scanner, bool *caseless)
{
    Literals best = {0};
    Buf characters = {0};
    while (!scanner->unsupported && scanner->rest.length && !strchr("|)", scanner->rest.data[0])) {
        if (span_skip(&scanner->rest, "(?i)")) {
            flush_characters(&best, &characters, *caseless);
            *caseless = true;
            continue;
        }
        consume_plain_run(scanner, &characters);
        Literals group = {0};
        char character = '\0';
        if (span_skip(&scanner->rest, "("))
            group = parse_group(scanner, *caseless);
        else
            character = parse_atom(scanner);
        Repeat repeat = parse_quantifier(scanner);
        if (repeat == REPEAT_OPTIONAL)
            literals_free(&group);
        else if (character)
            buf_add_char(&characters, character);
        if (!character || repeat != REPEAT_NONE)
            flush_characters(&best, &characters, *caseless);
        if (group.count)
            keep_more_selective(&best, group);
    }
    flush_characters(&best, &characters, *caseless);
    buf_free(&characters);
    return best;
}

static Literals parse_alternatives(RegexScanner *scanner, bool caseless)
{
    Literals all = {0};
    bool complete = true;
    do {
        Literals alternative = parse_sequence(scanner, &caseless);
        complete &= alternative.count > 0;
        VEC_EACH (literal, alternative)
            *VEC_PUSH(all) = *literal;
        VEC_FREE(alternative);
    } while (!scanner->unsupported && span_skip(&scanner->rest, "|"));
    if (!complete || scanner->unsupported)
        literals_free(&all);
    return all;
}

Literals find_required_literals(Span expression)
{
    RegexScanner scanner = {.rest = expression};
    span_skip(&scanner.rest, "(?J)");
    return parse_alternatives(&scanner, false);
}

bool text_contains_literal(Span text, Literal literal)
{
    Span needle = literal.text;
    /* memmem builds a table for each call, which costs more than searching a short text. */
    if (!literal.caseless && text.length <= MAX_SHORT_TEXT) {
        for (const char *start; text.length >= needle.length &&
                                (start = memchr(text.data, needle.data[0], text.length - needle.length + 1));
             text = span_advance(text, (size_t)(start + 1 - text.data)))
            if (start[needle.length - 1] == needle.data[needle.length - 1] &&
                !memcmp(start, needle.data, needle.length))
                return true;
        return false;
    }
    if (!literal.caseless)
        return memmem(text.data, text.length, needle.data, needle.length);
    for (size_t i = 0; i + needle.length <= text.length; i++)
        if (!((text.data[i] ^ needle.data[0]) & ~0x20) &&
            !strncasecmp(text.data + i, needle.data, needle.length))
            return true;
    return false;
}
