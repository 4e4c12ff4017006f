#include "generate/cause_source.h"

#include "generate/initializer.h"

static void print_predicate_test(const PredicateTest *test)
{
    printf("{%u,%u,%d},", test->predicate, test->event, test->expected);
}

static void print_condition(const Condition *condition)
{
    begin_aggregate();
    print_unsigned(condition->kind);
    print_signed(condition->line_number);
    print_unsigned(condition->value_mask);
    PRINT_VEC(PredicateTest, condition->predicates, print_predicate_test);
    print_strings(&condition->names);
    print_string(condition->expression);
    print_regex(condition->regex);
    print_signed(condition->min_line_count);
    end_aggregate();
}

static void print_step(const CauseStep *step)
{
    begin_aggregate();
    print_string(step->reason);
    print_unsigned(step->action);
    print_string(step->command);
    print_string(step->debug_flags);
    print_string(step->qemu_trace);
    PRINT_SPARSE_ARRAY(step->options);
    PRINT_VEC(Condition, step->guards, print_condition);
    end_aggregate();
}

static void print_example_line(const ExampleLine *line)
{
    begin_aggregate();
    print_string(line->file);
    print_string(line->line);
    end_aggregate();
}

static void print_cause(const Cause *cause)
{
    begin_aggregate();
    print_string(cause->id);
    print_string(cause->title);
    print_string(cause->description);
    print_string(cause->source);
    print_string(cause->label);
    print_string(cause->link);
    print_string(cause->file);
    print_unsigned(cause->is_benign);
    print_string(cause->source_file);
    print_unsigned(cause->is_tentative);
    print_unsigned(cause->taints_baseline);
    print_unsigned(cause->order);
    PRINT_VEC(Condition, cause->conditions, print_condition);
    PRINT_VEC(CauseStep, cause->steps, print_step);
    print_strings(&cause->notes);
    PRINT_VEC(ExampleLine, cause->example, print_example_line);
    end_aggregate();
}

void print_causes(const Causes *causes)
{
    puts("const Causes builtin_causes = {");
    PRINT_VEC(Cause, causes->entries, print_cause);
    print_unsigned(causes->digest);
    puts("};");
}
