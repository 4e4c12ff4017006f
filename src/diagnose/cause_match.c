/* Evaluates the conditions of a cause against a diagnosis. */
#include "base/log_order.h"
#include "diagnose/cause_values.h"

typedef struct {
    const Evidence *evidence;
    const Diagnosis *diagnosis;
    CauseMatch *match;
} MatchContext;

static bool has_name(const Condition *condition, const char *name)
{
    VEC_EACH (accepted, condition->names)
        if (str_equals(*accepted, name))
            return true;
    return false;
}

bool cause_matches_line(const Cause *cause, const char *line)
{
    VEC_EACH (condition, cause->conditions)
        if (condition->expression && condition->kind != CONDITION_COMMAND &&
            condition->kind != CONDITION_WITHOUT &&
            regex_find(condition->regex, span_from_string(line), 0, NULL))
            return true;
    return false;
}

bool is_benign_line(const CauseList *causes, const char *line)
{
    VEC_EACH (cause, *causes)
        if ((*cause)->is_benign && cause_matches_line(*cause, line))
            return true;
    return false;
}

bool cause_matches_record(const Cause *cause, const ErrorRecord *record)
{
    VEC_EACH (condition, cause->conditions)
        if ((condition->kind == CONDITION_WITH || condition->kind == CONDITION_AFTER) &&
            has_name(condition, record->name))
            return true;
    return cause_matches_line(cause, record->text);
}

static bool are_predicates_satisfied(const MatchContext *context, const Condition *condition)
{
    VEC_EACH (test, condition->predicates)
        if (!predicate_test_is_satisfied(test, context->evidence, context->diagnosis))
            return false;
    return true;
}

static bool match_text(const MatchContext *context, const Condition *condition, const char *text)
{
    const Regex *regex = condition->regex;
    RegexMatch match;
    if (!regex_match(regex, span_from_string(text), &match))
        return false;
    for (int i = 1; i <= regex_get_group_count(regex) && i < REGEX_GROUP_LIMIT; i++)
        if (match.group[i].data && regex_get_group_name(regex, i)) {
            strings_add(&context->match->values, regex_get_group_name(regex, i));
            *VEC_PUSH(context->match->values) = xstrndup(match.group[i].data, match.group[i].length);
        }
    return true;
}

static bool match_error_record(const MatchContext *context, const Condition *condition,
                               const ErrorRecord *line)
{
    return condition->expression ? match_text(context, condition, line->text)
                                 : has_name(condition, line->name);
}

/* For a run without a failure line, matches `condition` against each log's last unclassified errors. */
static bool match_trailing_errors(const MatchContext *context, const Condition *condition)
{
    enum { MAX_TRAILING_ERRORS = 6 };
    Finding finding = context->diagnosis->finding;
    if (finding != FINDING_UNDETERMINED && finding != FINDING_INFRASTRUCTURE)
        return false;
    VEC_EACH (log, context->evidence->logs) {
        const Model *model = log->model;
        if (match_text(context, condition, model->markers.error))
            return true;
        for (size_t i = 1; i <= MIN(model->unclassified_errors.count, MAX_TRAILING_ERRORS); i++)
            if (match_error_record(context, condition,
                                   &model->unclassified_errors.items[model->unclassified_errors.count - i])) {
                context->match->is_weak = true;
                return true;
            }
    }
    return false;
}

static bool match_nearby_lines(const MatchContext *context, const Condition *condition)
{
    const Diagnosis *diagnosis = context->diagnosis;
    if (diagnosis->first_failure.file ? match_error_record(context, condition, &diagnosis->error_record)
                                      : match_trailing_errors(context, condition))
        return true;
    context->match->is_weak = !diagnosis->first_failure.file;
    for (size_t i = 0;
         i < diagnosis->failure_context.below.count && diagnosis->failure_context.below.items[i].indented;
         i++)
        if (match_text(context, condition, diagnosis->failure_context.below.items[i].text))
            return true;
    VEC_EACH (line, diagnosis->failure_context.above)
        if (match_text(context, condition, line->text)) {
            context->match->preceding_error = line;
            context->match->is_weak |=
                line >= diagnosis->failure_context.above.items + MAX_RELATED_ERROR_DISTANCE;
            return true;
        }
    return false;
}

static bool match_following_lines(const MatchContext *context, const Condition *condition)
{
    enum { MAX_LINE_DISTANCE = 16 };
    const ContextLines *below = &context->diagnosis->failure_context.below;
    for (size_t i = 0; i < MIN(below->count, MAX_LINE_DISTANCE); i++)
        if (match_text(context, condition, below->items[i].text))
            return true;
    return false;
}

static bool match_command_line(const MatchContext *context, const Condition *condition)
{
    VEC_EACH (process, context->evidence->processes)
        if (process->command[0] && match_text(context, condition, process->command))
            return true;
    return false;
}

/* A `line` of another log counts as earlier unless the timestamps show otherwise. */
static bool precedes_first_failure(const Diagnosis *diagnosis, int log, LogPosition line)
{
    LogPosition first = diagnosis->first_failure.position;
    PositionOrder order = compare_positions(position_with_log(log, line), first, 0);
    return log == first.log ? order == POSITION_BEFORE : order != POSITION_AFTER;
}

static int64_t count_matching_records(const MatchContext *context, const Condition *condition, int log,
                                      const ErrorRecord *lines, size_t count)
{
    int64_t match_count = 0;
    for (size_t i = 0; i < count; i++)
        if ((condition->kind != CONDITION_AFTER ||
             precedes_first_failure(context->diagnosis, log, lines[i].first)) &&
            match_error_record(context, condition, &lines[i]))
            match_count += lines[i].count;
    return match_count;
}

static int64_t count_matching_lines(const MatchContext *context, const Condition *condition)
{
    int64_t match_count = 0;
    VEC_EACH (log, context->evidence->logs) {
        const Model *model = log->model;
        int index = log_get_index(context->evidence, log);
        match_count +=
            count_matching_records(context, condition, index, model->failures.items, model->failures.count) +
            count_matching_records(context, condition, index, model->warnings.items, model->warnings.count) +
            count_matching_records(context, condition, index, model->unclassified_errors.items,
                                   model->unclassified_errors.count);
    }
    return match_count;
}

static bool is_condition_satisfied(const MatchContext *context, const Condition *condition)
{
    const Diagnosis *diagnosis = context->diagnosis;
    const Wait *root = diagnosis->root;
    switch (condition->kind) {
    case CONDITION_FINDING:
    case CONDITION_KIND:
    case CONDITION_COMPONENT:
    case CONDITION_WAIT:
    case CONDITION_ENGINE:
    case CONDITION_COVERAGE_GAP:
    case CONDITION_FAILED_STAGE:
    case CONDITION_WAVE:
        return condition_matches_value(condition, diagnosis);
    case CONDITION_AWAITS:
        return root && condition_matches_awaited(condition, root);
    case CONDITION_IS:
        return are_predicates_satisfied(context, condition);
    case CONDITION_CRASH:
        return has_name(condition, diagnosis->crash.logged_site);
    case CONDITION_NEAR:
        return match_nearby_lines(context, condition);
    case CONDITION_BELOW:
        return match_following_lines(context, condition);
    case CONDITION_COMMAND:
        return match_command_line(context, condition);
    case CONDITION_HARMLESS:
        return false;
    case CONDITION_FIRST:
        return diagnosis->first_failure.file &&
               match_error_record(context, condition, &diagnosis->error_record);
    case CONDITION_AFTER:
        return diagnosis->first_failure.file &&
               count_matching_lines(context, condition) >= condition->min_line_count;
    default:
        return (count_matching_lines(context, condition) >= condition->min_line_count) ==
               (condition->kind == CONDITION_WITH);
    }
}

bool conditions_are_satisfied(const Conditions *conditions, const Evidence *evidence,
                              const Diagnosis *diagnosis, CauseMatch *match)
{
    const MatchContext context = {evidence, diagnosis, match};
    VEC_EACH (condition, *conditions)
        if (!is_condition_satisfied(&context, condition))
            return false;
    return true;
}
