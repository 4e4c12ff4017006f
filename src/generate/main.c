/* Parses the built-in rule and cause files, and prints them as C source, so that cosimtop does not parse them
 * at start-up. An invalid entry fails the build. */
#include "base/embedded.h"
#include "generate/cause_source.h"
#include "generate/rule_source.h"
#include "ingest/rule_file.h"
#include "ingest/rule_tables.h"

#include <stdio.h>

#define CAUSES_DIRECTORY "data/causes/"
#define GENERAL_CAUSES_PATH CAUSES_DIRECTORY "general.causes"

/* This program builds the tables that it prints in the place where cosimtop has them. */
RuleSet builtin_rule_set;

static void read_rules(RuleSet *set)
{
    Error error;
    for (const EmbeddedFile *file = embedded_files; file->name; file++)
        if (str_ends_with(file->name, ".rules") &&
            !rule_file_read(set, file->name, (Span){file->bytes, file->size}, false, &error))
            die("%s", error.text);
    rule_tables_build(set);
}

/* The general causes have the lowest precedence. */
static void read_causes(Causes *causes)
{
    Error error;
    for (int is_general = 0; is_general <= 1; is_general++)
        for (const EmbeddedFile *file = embedded_files; file->name; file++)
            if (str_starts_with(file->name, CAUSES_DIRECTORY) &&
                str_equals(file->name, GENERAL_CAUSES_PATH) == is_general &&
                !causes_read(causes, file->name, (Span){file->bytes, file->size}, false, &error))
                die("%s", error.text);
}

int main(void)
{
    Causes causes = {0};
    read_rules(&builtin_rule_set);
    read_causes(&causes);
    puts("/* Generated from data/ by src/generate. */\n"
         "#include \"base/regex_state.h\"\n"
         "#include \"diagnose/cause.h\"\n"
         "#include \"ingest/rules.h\"");
    print_rule_set(&builtin_rule_set);
    print_causes(&causes);
    causes_free(&causes);
    return fflush(stdout) != 0 || ferror(stdout);
}
