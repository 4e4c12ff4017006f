#include "ingest/rule_tables.h"

static bool is_anchored(const Rule *rule)
{
    return rule->pattern.segments.count && rule->pattern.segments.items[0].length >= 2;
}

static bool is_in_table(const Rule *rule, RuleSection section, bool is_user_defined)
{
    return rule->is_user_defined == is_user_defined && rule->sections & 1U << section;
}

static RuleTable *build_table(const RuleSet *set, RuleSection section, bool is_user_defined)
{
    RuleTable *table = NULL;
    VEC_EACH (rule, set->rules) {
        if (!is_in_table(rule, section, is_user_defined))
            continue;
        if (!table)
            table = xcalloc(1, sizeof *table);
        if (is_anchored(rule)) {
            prefix_index_add(&table->anchored, &rule->pattern, rule);
            *VEC_PUSH(table->all) = rule;
        } else {
            *VEC_PUSH(table->unanchored) = rule;
        }
    }
    if (!table || !table->unanchored.count)
        return table;
    table->unanchored_index = literal_index_new();
    for (size_t i = 0; i < table->unanchored.count; i++) {
        *VEC_PUSH(table->all) = table->unanchored.items[i];
        literal_index_add(table->unanchored_index, &table->unanchored.items[i]->pattern, get_rule_tag(i));
    }
    return table;
}

static LiteralIndex *build_failure_index(const RuleSet *set)
{
    LiteralIndex *index = literal_index_new();
    for (; set; set = set->base)
        VEC_EACH (rule, set->rules)
            if (rule->kind == EVENT_FAILURE)
                literal_index_add(index, &rule->pattern,
                                  rule->sections | (rule_is_distinctive(rule) ? FAILURE_TAG_DISTINCTIVE : 0));
    return index;
}

void rule_tables_build(RuleSet *set)
{
    for (RuleSection section = 0; section < SECTION_COUNT; section++) {
        set->built_in[section] = set->base ? set->base->built_in[section] : build_table(set, section, false);
        set->user_defined[section] = build_table(set, section, true);
    }
    VEC_EACH (rule, set->rules) {
        set->kind_flags[rule->kind] |= rule->debug_flags;
        if (rule->sections & 1U << SECTION_TRACE)
            message_filter_add(&set->trace_filter, &rule->pattern);
    }
    set->failure_index = build_failure_index(set);
}

static void free_table(RuleTable *table)
{
    if (table) {
        prefix_index_free(&table->anchored);
        VEC_FREE(table->unanchored);
        VEC_FREE(table->all);
        literal_index_free(table->unanchored_index);
    }
    free(table);
}

void rule_tables_free(RuleSet *set)
{
    for (RuleSection section = 0; section < SECTION_COUNT; section++) {
        if (!set->base)
            free_table(set->built_in[section]);
        free_table(set->user_defined[section]);
    }
    literal_index_free(set->failure_index);
}
