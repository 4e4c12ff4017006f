#include "ingest/rules.h"

#include "base/build_id.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "ingest/rule_file.h"
#include "ingest/rule_tables.h"
#include "io/files.h"

#include <pthread.h>

enum { MAX_RULE_FILE_SIZE = 1000000 };

/* The build id covers the built-in rules. */
static void set_builtin_digest(void)
{
    Span build_id = build_id_get();
    builtin_rule_set.digest = hash_bytes(HASH_SEED, build_id.data, build_id.length);
}

RuleSet *rules_get_builtin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_builtin_digest);
    return &builtin_rule_set;
}

/* Returns a set without tables, whose rules share their patterns and strings with the built-in set. */
static RuleSet *copy_builtin_rules(void)
{
    const RuleSet *builtin = rules_get_builtin();
    RuleSet *set = xcalloc(1, sizeof *set);
    set->digest = builtin->digest;
    VEC_EACH (rule, builtin->rules)
        *VEC_PUSH(set->rules) = *rule;
    VEC_EACH (name, builtin->flag_names)
        strings_add(&set->flag_names, *name);
    return set;
}

static bool add_rule_file(RuleSet *set, const char *name, Span text, Error *error)
{
    set->digest = hash_bytes(set->digest, text.data, text.length);
    return rule_file_read(set, name, text, true, error);
}

static RuleSet *finalize_set(RuleSet *set, bool ok)
{
    if (!ok) {
        rules_free(set);
        return NULL;
    }
    rule_tables_build(set);
    return set;
}

RuleSet *rules_load(const Strings *paths, Error *error)
{
    if (!paths || !paths->count)
        return rules_get_builtin();
    RuleSet *set = copy_builtin_rules();
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++) {
        Buf text = {0};
        ok = file_read_text(paths->items[i], MAX_RULE_FILE_SIZE, &text, error) &&
             add_rule_file(set, paths->items[i],
                           (Span){text.data, text_normalize_spaces(text.data, text.length)}, error);
        buf_free(&text);
    }
    return finalize_set(set, ok);
}

RuleSet *rules_load_text(const char *name, Span text, Error *error)
{
    RuleSet *set = copy_builtin_rules();
    return finalize_set(set, add_rule_file(set, name, text, error));
}

RuleSet *rules_load_with_base(const RuleSet *base, const char *name, Span text, Error *error)
{
    RuleSet *set = xcalloc(1, sizeof *set);
    set->base = base;
    set->trace_filter = base->trace_filter;
    return finalize_set(set, add_rule_file(set, name, text, error));
}

void rules_free(RuleSet *set)
{
    if (!set || set == &builtin_rule_set)
        return;
    rules_free(set->wave_rules);
    VEC_EACH (rule, set->rules) {
        if (!rule->is_user_defined)
            continue;
        pattern_free(&rule->pattern);
        free(rule->name);
        free(rule->note);
        free(rule->location);
    }
    VEC_FREE(set->rules);
    rule_tables_free(set);
    strings_free(&set->flag_names);
    free(set);
}

void rules_find_configured(Strings *paths)
{
    char *home = path_get_config_home();
    Strings names = {0};
    if (home && directory_list(home, &names, NULL))
        VEC_EACH (name, names)
            if (str_ends_with(*name, ".rules"))
                *VEC_PUSH(*paths) = path_join(home, *name);
    strings_free(&names);
    free(home);
}
