/* Known causes and their next steps, loaded from data/causes. docs/rules.md describes the format. */
#ifndef DIAGNOSE_CAUSE_H
#define DIAGNOSE_CAUSE_H

#include "base/regex.h"
#include "diagnose/diagnosis.h"

/* CONDITION_FIRST and the kinds after it test log lines. */
typedef enum {
    CONDITION_FINDING,
    CONDITION_KIND,
    CONDITION_COMPONENT,
    CONDITION_WAIT,
    CONDITION_ENGINE,
    CONDITION_AWAITS,
    CONDITION_COVERAGE_GAP,
    CONDITION_FAILED_STAGE,
    CONDITION_IS,
    CONDITION_CRASH,
    CONDITION_WAVE,
    CONDITION_FIRST,
    CONDITION_NEAR,
    CONDITION_BELOW,
    CONDITION_COMMAND,
    CONDITION_HARMLESS,
    CONDITION_WITH,
    CONDITION_AFTER,
    CONDITION_WITHOUT,
    CONDITION_COUNT
} ConditionKind;

typedef enum {
    PREDICATE_PROVISIONAL,
    PREDICATE_FLAWED,
    PREDICATE_LIVE,
    PREDICATE_TIMED_OUT,
    PREDICATE_STOPPED,
    PREDICATE_WORK_PENDING,
    PREDICATE_FLAGS_NEEDED,
    PREDICATE_LOCATED,
    PREDICATE_SOURCE_FLAGS,
    PREDICATE_COMPARABLE,
    PREDICATE_IDLE_WITHOUT_CLOCK,
    PREDICATE_SIMULATED,
    PREDICATE_HARDWARE,
    PREDICATE_MAY_HAVE_GEM5,
    PREDICATE_WAIT_KNOWN,
    PREDICATE_AFTER_PASS,
    PREDICATE_RERUNNABLE,
    PREDICATE_NO_RUNNER,
    PREDICATE_ADVISED,
    PREDICATE_COMMANDED,
    PREDICATE_CRASH_NAMED,
    PREDICATE_CRASH_BARE,
    PREDICATE_RECORDED,
    PREDICATE_NEVER_TIMED,
    PREDICATE_SAMPLED,
    PREDICATE_DUMPED,
    PREDICATE_LAUNCHER,
    PREDICATE_SESSION,
    PREDICATE_REGRESSION,
    PREDICATE_TIME_LIMITED,
    PREDICATE_LAUNCHER_KILLED,
    PREDICATE_POOL_TOO_LARGE,
    PREDICATE_NOT_READY,
    PREDICATE_SIGKILL,
    PREDICATE_VHOST,
    PREDICATE_POLLING,
    PREDICATE_SNAPSHOTS,
    PREDICATE_FROM_SNAPSHOTS,
    PREDICATE_SOCKET_LOOP,
    PREDICATE_GEM5_IDLE,
    PREDICATE_LOGS_EVENT, /* the only one with no fixed name */
    PREDICATE_COUNT
} CausePredicate;

typedef struct {
    CausePredicate predicate;
    EventKind event; /* for PREDICATE_LOGS_EVENT */
    bool expected;
} PredicateTest;

/* `kind` selects which of `value_mask`, `predicates`, `names` and `expression` is set. */
typedef struct {
    ConditionKind kind;
    int line_number;
    uint64_t value_mask; /* a bit for each accepted enumerator */
    VEC(PredicateTest) predicates;
    Strings names; /* of rules, crash sites or awaited resources */
    char *expression;
    Regex *regex;           /* of `expression` */
    int64_t min_line_count; /* of `with`, `after` and `without` */
} Condition;

typedef VEC(Condition) Conditions;

typedef enum {
    STEP_ACTION_NONE,
    STEP_ACTION_RERUN,
    STEP_ACTION_TRACE,
    STEP_ACTION_ADDR2LINE,
    STEP_ACTION_COSIMTOP,
    STEP_ACTION_CLEAN_SESSION,
    STEP_ACTION_LITERAL
} StepAction;

/* The options of `run: rerun`. */
typedef enum {
    RERUN_OPTION_FLAGS,
    RERUN_OPTION_QEMU_TRACE,
    RERUN_OPTION_NEEDED_FLAGS,
    RERUN_OPTION_SOURCE_FLAGS,
    RERUN_OPTION_FULL_TRACE,
    RERUN_OPTION_FROM_WAIT,
    RERUN_OPTION_POLLING,
    RERUN_OPTION_TIMEOUT,
    RERUN_OPTION_BOOT_TIMEOUT,
    RERUN_OPTION_RUN_FOR,
    RERUN_OPTION_KEEP_ALIVE,
    RERUN_OPTION_KEEP_LOG,
    RERUN_OPTION_RECORD,
    RERUN_OPTION_RECORD_GUEST,
    RERUN_OPTION_COUNT
} RerunOption;

typedef struct {
    char *reason;
    StepAction action;
    char *command;                  /* the value of `run`, or NULL */
    char *debug_flags, *qemu_trace; /* of a rerun or trace, or NULL */
    bool options[RERUN_OPTION_COUNT];
    Conditions guards;
} CauseStep;

typedef struct {
    char *file, *line; /* `file` may follow a number of copies, as in "50 gem5.log" */
} ExampleLine;

/* One ORDER_ALONE entry supplies a finding's steps. Matching ORDER_BEFORE and ORDER_AFTER entries add
 * theirs. */
typedef enum { ORDER_ALONE, ORDER_BEFORE, ORDER_AFTER } CauseOrder;

/* Every string but `id` may be NULL. An entry without a title only supplies steps, and is never the cause. */
typedef struct Cause {
    char *id, *title, *description, *source;
    char *label, *link;   /* the user's tag, and the bug report's URL */
    char *file;           /* of a user's entry */
    bool is_benign;       /* describes a line that passing runs print; matches no run */
    char *source_file;    /* relative to gem5's source tree */
    bool is_tentative;    /* written with `may` */
    bool taints_baseline; /* a matching pass is a poor baseline */
    CauseOrder order;
    Conditions conditions;
    VEC(CauseStep) steps;
    Strings notes;
    VEC(ExampleLine) example;
} Cause;

typedef struct Causes {
    VEC(Cause) entries;
    uint64_t digest; /* hash of the user-defined files' text */
} Causes;

typedef VEC(const Cause *) CauseList;

/* The entries of data/causes, in order of precedence. Defined by the output of src/generate. */
extern const Causes builtin_causes;

/* Appends the entries of `text` to `causes`; errors cite the file `name` and the line. With
 * `is_user_defined`, every entry gets a title. */
bool causes_read(Causes *causes, const char *name, Span text, bool is_user_defined, Error *error);
/* Checks the rule names of a user's entries against `rules`, and expands the abbreviations of `awaits`. */
bool causes_resolve_names(Causes *causes, const RuleSet *rules, Error *error);
void causes_free(Causes *causes);
/* Lists `user_causes`, which may be NULL, and then the built-in causes. The caller frees the list. */
CauseList causes_list_by_precedence(const Causes *user_causes);

/* The captures and lines that satisfied a list of conditions. */
typedef struct {
    Strings values;                     /* named captures, as alternating names and values */
    const ContextLine *preceding_error; /* a line above the first failure, or NULL */
    bool is_weak; /* the line is far above the failure, or the run has no failure line */
} CauseMatch;

/* Whether all `conditions` are satisfied. Adds their captures to `match`. */
bool conditions_are_satisfied(const Conditions *conditions, const Evidence *evidence,
                              const Diagnosis *diagnosis, CauseMatch *match);
/* Whether `line` matches a line expression of `cause`. Its other conditions are ignored. */
bool cause_matches_line(const Cause *cause, const char *line);
/* The same for `record`, which a condition may also name by its rule. */
bool cause_matches_record(const Cause *cause, const ErrorRecord *record);
/* Whether an entry of `causes` says that passing runs print `line`. */
bool is_benign_line(const CauseList *causes, const char *line);

/* Sets `failure_context` and `crash` of `diagnosis` from the lines around its first failure. */
void read_failure_context(const Evidence *evidence, Diagnosis *diagnosis);
/* Sets `preceding_errors`, including `cause_line` unless it is NULL, and adds notes that decode error
 * codes. */
void add_preceding_errors(const Evidence *evidence, const CauseList *causes, const ContextLine *cause_line,
                          Diagnosis *diagnosis);
/* Adds notes that quote the most relevant warnings, and sets `warning`. Requires the cause and
 * `preceding_errors`. */
void add_warning_notes(const Evidence *evidence, const CauseList *causes, Diagnosis *diagnosis);
/* Adds a note for each log that ends in a loop, if the run has no result. */
void add_repetition_notes(const Evidence *evidence, const CauseList *causes, Diagnosis *diagnosis);
/* Adds a note that summarises the wrong elements that a test printed around its failure. */
void add_mismatch_note(Diagnosis *diagnosis);
/* Whether the failure's message is generic, so that only the crash site identifies the bug. */
bool needs_crash_site(const Diagnosis *diagnosis);

/* Returns a new cause entry that matches `diagnosis`, which the caller frees; or NULL, with `error` set. */
char *cause_format_template(const Evidence *evidence, const Diagnosis *diagnosis, Error *error);

#endif
