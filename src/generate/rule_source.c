#include "generate/rule_source.h"

#include "generate/initializer.h"

/* The start of the array that is being printed as `rules`. */
static const Rule *first_rule;

static void print_segment(const PatternSegment *segment)
{
    begin_aggregate();
    print_string(segment->literal);
    print_unsigned(segment->length);
    print_unsigned(segment->type);
    print_signed(segment->target);
    print_signed(segment->factor);
    print_signed(segment->addend);
    print_unsigned(segment->word);
    print_unsigned(segment->mask);
    end_aggregate();
}

static void print_capture(const Capture *capture)
{
    printf("{%d,%d},", capture->group, capture->target);
}

static void print_pattern(const Pattern *pattern)
{
    begin_aggregate();
    PRINT_VEC(PatternSegment, pattern->segments, print_segment);
    print_regex(pattern->regex);
    PRINT_VEC(Capture, pattern->captures, print_capture);
    end_aggregate();
}

static void print_rule(const Rule *rule)
{
    begin_aggregate();
    print_pattern(&rule->pattern);
    print_unsigned(rule->kind);
    begin_aggregate();
    for (size_t i = 0; i < COUNT_OF(rule->initial_fields); i++)
        print_signed(rule->initial_fields[i]);
    end_aggregate();
    print_unsigned(rule->dimension);
    print_unsigned(rule->sections);
    print_unsigned(rule->debug_flags);
    print_unsigned(rule->proven_flag);
    print_unsigned(rule->is_poll);
    print_unsigned(rule->is_concatenated);
    print_unsigned(rule->is_address);
    print_unsigned(rule->is_user_defined);
    print_unsigned(rule->rule_flags);
    print_unsigned(rule->origins);
    print_signed(rule->packet);
    print_unsigned(rule->failure);
    print_unsigned(rule->component);
    print_unsigned(rule->role);
    print_string(rule->name);
    print_string(rule->note);
    print_string(rule->location);
    end_aggregate();
}

static void print_rule_pointer(const Rule *const *rule)
{
    if (*rule)
        printf("&rules[%td],", *rule - first_rule);
    else
        fputs("NULL,", stdout);
}

static void print_trie_node(const PrefixTrieNode *node)
{
    begin_aggregate();
    print_unsigned(node->word);
    print_unsigned(node->mask);
    print_rule_pointer(&node->rule);
    print_unsigned(node->descendant_count);
    print_unsigned(node->length);
    print_unsigned(node->depth);
    print_unsigned(node->has_number);
    end_aggregate();
}

static void print_prefix_index(const PrefixIndex *index)
{
    fputs("{{", stdout);
    for (size_t i = 0; i < COUNT_OF(index->tries); i++) {
        begin_aggregate();
        PRINT_VEC(PrefixTrieNode, index->tries[i].nodes, print_trie_node);
        end_aggregate();
    }
    fputs("}},", stdout);
}

static void print_literal_entry(const LiteralEntry *entry)
{
    begin_aggregate();
    print_literal(&entry->literal);
    print_unsigned(entry->tags);
    print_unsigned(entry->next);
    end_aggregate();
}

static void print_literal_index(const LiteralIndex *index)
{
    if (!index) {
        fputs("NULL,", stdout);
        return;
    }
    fputs("&(LiteralIndex){", stdout);
    PRINT_VEC(LiteralEntry, index->entries, print_literal_entry);
    print_unsigned(index->unfiltered_tags);
    PRINT_SPARSE_ARRAY(index->buckets);
    end_aggregate();
}

static void print_table(const RuleTable *table)
{
    if (!table) {
        fputs("NULL,", stdout);
        return;
    }
    fputs("&(RuleTable){", stdout);
    print_prefix_index(&table->anchored);
    PRINT_VEC(const Rule *, table->unanchored, print_rule_pointer);
    PRINT_VEC(const Rule *, table->all, print_rule_pointer);
    print_literal_index(table->unanchored_index);
    end_aggregate();
}

static void print_tables(RuleTable *const tables[SECTION_COUNT])
{
    begin_aggregate();
    for (RuleSection section = 0; section < SECTION_COUNT; section++)
        print_table(tables[section]);
    end_aggregate();
}

void print_rule_set(const RuleSet *set)
{
    first_rule = set->rules.items;
    puts("static Rule rules[] = {");
    VEC_EACH (rule, set->rules)
        print_rule(rule);
    puts("};\nRuleSet builtin_rule_set = {{rules,COUNT_OF(rules),COUNT_OF(rules)},NULL,NULL,");
    print_tables(set->built_in);
    print_tables(set->user_defined);
    print_literal_index(set->failure_index);
    print_strings(&set->flag_names);
    PRINT_SPARSE_ARRAY(set->kind_flags);
    print_unsigned(set->digest);
    begin_aggregate();
    PRINT_SPARSE_ARRAY(set->trace_filter.bits);
    end_aggregate();
    puts("};");
}
