/* The rule set: the built-in rules of data/, and the user's. docs/rules.md describes the format. */
#ifndef INGEST_RULES_H
#define INGEST_RULES_H

#include "ingest/literal_index.h"
#include "ingest/message_filter.h"
#include "ingest/prefix_trie.h"
#include "ingest/trace_options.h"

/* The sections of a rule file, which select the lines that a rule applies to. */
typedef enum {
    SECTION_TRACE,    /* gem5's debug output */
    SECTION_GEM5,     /* gem5's other lines */
    SECTION_CONSOLE,  /* QEMU, the guest, the runner */
    SECTION_HIP,      /* the HIP runtime's log */
    SECTION_EVIDENCE, /* gem5-evidence.tsv */
    SECTION_COUNT
} RuleSection;

typedef struct Rule {
    Pattern pattern;
    EventKind kind;
    int64_t initial_fields[MAX_EVENT_FIELDS]; /* fields that the rule fixes; the rest UNKNOWN */
    Dimension dimension;
    unsigned sections;    /* a bit for each RuleSection */
    uint64_t debug_flags; /* a bit for each debug flag that prints the line */
    uint64_t proven_flag; /* `debug_flags`, if there is only one */
    bool is_poll;         /* the line repeats without indicating progress */
    bool is_concatenated; /* printed with no newline, so another record follows on the line */
    bool is_address;      /* an object whose value varies between runs */
    bool is_user_defined; /* not built in */
    unsigned rule_flags;  /* a bit for each RuleFlag */
    unsigned origins;     /* a bit for each MessageOrigin whose lines it reads */
    int64_t packet;       /* the opcode of the PM4 or SDMA packet that the line is about, or UNKNOWN */
    FailureKind failure;
    Component component;
    FailureRole role;
    char *name;     /* of a counter or object, or the known mechanism of a failure or warning; or NULL */
    char *note;     /* an explanation shown with the line, or NULL */
    char *location; /* FILE:LINE */
} Rule;

typedef struct {
    PrefixIndex anchored;           /* the rules whose message begins with fixed bytes */
    VEC(const Rule *) unanchored;   /* the other rules, tried afterwards in order */
    VEC(const Rule *) all;          /* both, in the order in which they are tried */
    LiteralIndex *unanchored_index; /* tagged by get_rule_tag; NULL if `unanchored` is empty */
} RuleTable;

/* The tag of RuleTable.unanchored.items[`index`]. Rules that share a tag are tried together. */
static inline uint64_t get_rule_tag(size_t index)
{
    return UINT64_C(1) << index % 64;
}

/* In RuleSet.failure_index, a rule's tags are its `sections`, and this bit if it is distinctive. */
enum { FAILURE_TAG_DISTINCTIVE = 1 << SECTION_COUNT };

/* Whether the template of `rule` starts with a literal long enough to make accidental matches unlikely. */
static inline bool rule_is_distinctive(const Rule *rule)
{
    enum { MIN_DISTINCTIVE_LENGTH = 20 };
    return rule->pattern.segments.count && rule->pattern.segments.items[0].length >= MIN_DISTINCTIVE_LENGTH;
}

typedef struct RuleSet {
    VEC(Rule) rules;
    const struct RuleSet *base; /* whose built-in tables it borrows, or NULL */
    struct RuleSet *wave_rules; /* created by waves_get_rules, and freed with this set */
    RuleTable *built_in[SECTION_COUNT], *user_defined[SECTION_COUNT]; /* NULL when empty */
    LiteralIndex *failure_index;      /* of the failure rules, those of `base` included */
    Strings flag_names;               /* bit n of a flag set is flag_names.items[n] */
    uint64_t kind_flags[EVENT_COUNT]; /* the flags that print each kind of event */
    uint64_t digest;                  /* a hash of the text of all rule files */
    MessageFilter trace_filter;       /* rejects most trace messages that no rule matches */
} RuleSet;

/* Defined by the output of src/generate. Use it through rules_get_builtin. */
extern RuleSet builtin_rule_set;

/* The set of only the built-in rules. rules_free ignores it. */
RuleSet *rules_get_builtin(void);
/* Loads the built-in rules and those of `paths`. An invalid rule fails the whole set, and `error` names its
 * file and line. A loaded set is read-only and may be shared by threads. */
RuleSet *rules_load(const Strings *paths, Error *error);
/* Like rules_load, for the rule file `name` whose content is `text`. */
RuleSet *rules_load_text(const char *name, Span text, Error *error);
/* A set for parsing only, with the built-in rules of `base`, which must outlive it. */
RuleSet *rules_load_with_base(const RuleSet *base, const char *name, Span text, Error *error);
void rules_free(RuleSet *set);

/* Appends to `paths` the rule files in the user's configuration directory. */
void rules_find_configured(Strings *paths);

#endif
