#include "generate/initializer.h"

#include <inttypes.h>

void begin_aggregate(void)
{
    putchar('{');
}

void end_aggregate(void)
{
    puts("},");
}

void print_signed(int64_t value)
{
    printf("%" PRId64 ",", value);
}

void print_unsigned(uint64_t value)
{
    printf("%" PRIu64 "U,", value);
}

void print_string(const char *text)
{
    if (!text) {
        fputs("NULL,", stdout);
        return;
    }
    fputs("(char *)\"", stdout);
    /* "?" can start a trigraph. */
    for (; *text; text++)
        printf(*text < ' ' || *text > '~' || strchr("\"\\?", *text) ? "\\%03o" : "%c", (unsigned char)*text);
    fputs("\",", stdout);
}

static void print_string_item(char *const *text)
{
    print_string(*text);
}

void print_strings(const Strings *strings)
{
    PRINT_VEC(char *, *strings, print_string_item);
}

void print_literal(const Literal *literal)
{
    fputs("{{", stdout);
    print_string(literal->text.data);
    printf("%zu},%d},", literal->text.length, literal->caseless);
}

void print_regex(const Regex *regex)
{
    if (!regex) {
        fputs("NULL,", stdout);
        return;
    }
    printf("&(Regex){.flags=%u,.has_literals=true,.text=", regex->flags);
    print_string(regex->text);
    Literals literals = find_required_literals(span_from_string(regex->text));
    fputs(".literals=", stdout);
    PRINT_VEC(Literal, literals, print_literal);
    literals_free(&literals);
    end_aggregate();
}
