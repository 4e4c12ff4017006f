/* Assigns each log to a gem5 process. A process has three outputs (standard output, standard error and
 * trace), in one or several files. A file of unknown name is accepted only for an output that its process
 * lacks. */
#include "run/candidates.h"

#include "base/clock.h"
#include "base/path.h"

/* Maximum difference between the start times of one run's gem5 processes. */
#define MAX_START_DIFFERENCE (300 * SECOND)

static bool has_known_name(LogCandidate *log)
{
    return log->has_known_name || candidate_get_last_segment(log)->has_known_name;
}

static bool is_gem5_log(const LogCandidate *log)
{
    return !log->previous && log->role == ROLE_GEM5;
}

static bool has_gem5_start(LogCandidate *log)
{
    return is_gem5_log(log) &&
           collect_start_markers(candidate_get_last_segment(log)) & CONTENT_HAS_GEM5_START;
}

static unsigned get_content_flags(LogCandidate *log)
{
    return candidate_probe_start(log)->content_flags |
           candidate_probe_end(candidate_get_last_segment(log))->content_flags;
}

static bool is_in_same_directory(const LogCandidate *a, const LogCandidate *b)
{
    size_t length = (size_t)(path_get_name(a->name) - a->name);
    return path_get_name(b->name) == b->name + length && strncmp(a->name, b->name, length) == 0;
}

/* Whether `log` is a duplicate or a prefix of `other`. */
static bool is_copy_of(LogCandidate *log, LogCandidate *other)
{
    if (log->next || !log->size || !str_equals(log->device, other->device))
        return false;
    if (log->size == other->size)
        return other < log && candidate_probe_start(log)->hash == candidate_probe_start(other)->hash &&
               content_starts_with(other->unpacked.path, log->unpacked.path);
    /* Different runs can have equal first lines, so a prefix also needs a matching timestamp, pid or block
     * hash. */
    const LogProbe *start = candidate_probe_start(log), *other_start = candidate_probe_start(other);
    bool same_start =
        start->first[CLOCK_WALL] == other_start->first[CLOCK_WALL] && start->started == other_start->started;
    bool identified =
        start->first[CLOCK_WALL] != UNKNOWN || start->process.text[0] || start->hash == other_start->hash;
    return log->size < other->size && same_start && identified &&
           content_starts_with(other->unpacked.path, log->unpacked.path);
}

static void exclude_duplicates(LogCandidates *candidates)
{
    VEC_EACH (log, *candidates)
        VEC_EACH (other, *candidates)
            if (other != log && !log->excluded && !other->excluded && !log->previous && !other->previous &&
                !(has_known_name(log) && has_known_name(other)) && is_copy_of(log, other))
                log->excluded = log->is_copy = true;
}

/* Returns the absolute difference of the start times of `a` and `b`, or UNKNOWN. */
static int64_t get_start_difference(const LogProbe *a, const LogProbe *b)
{
    if (a->started != UNKNOWN && b->started != UNKNOWN)
        return llabs(a->started - b->started);
    bool timed = a->first[CLOCK_WALL] != UNKNOWN && b->first[CLOCK_WALL] != UNKNOWN;
    return timed ? llabs(a->first[CLOCK_WALL] - b->first[CLOCK_WALL]) : UNKNOWN;
}

/* Whether `log`, which has a gem5 banner, duplicates `known` or belongs to another run. Sets log->is_copy. */
static bool is_superseded_by(const RunDirectory *run, LogCandidates *candidates, LogCandidate *log,
                             LogCandidate *known)
{
    const LogProbe *probe = candidate_probe_start(log), *other = candidate_probe_start(known);
    int64_t distance = get_start_difference(probe, other);
    log->is_copy =
        (!distance && probe->process.text[0] && str_equals(probe->process.text, other->process.text)) ||
        (log->next && content_starts_with(known->unpacked.path, log->unpacked.path));
    if (log->is_copy)
        return true;
    if (!has_known_name(known) || !known->size || candidate_match_run_id(run, candidates, log) == RUN_ID_SAME)
        return false;
    if (!has_gem5_start(known) && (!run->details->has_runner_files || name_is_stream(log->name)))
        return false;
    return distance == UNKNOWN ? run->details->has_runner_files : distance > MAX_START_DIFFERENCE;
}

static bool is_debug_file_of(const LogCandidate *log, LogCandidate *owner)
{
    const char *file = argv_get_option(&candidate_probe_start(owner)->command, "--debug-file");
    const char *expected = file ? path_get_name(file) : "", *name = path_get_name(log->name);
    size_t length = name_get_uncompressed_length(expected);
    return file && length == name_get_uncompressed_length(name) && strncmp(expected, name, length) == 0;
}

/* Scores `owner` for `log` by same directory, then --debug-file, then common prefix and suffix of the
 * names. */
static size_t score_owner(const LogCandidate *log, LogCandidate *owner)
{
    enum { MAX_NAME = 4096 };
    size_t a = strlen(log->name), b = strlen(owner->name), prefix_length = 0, suffix_length = 0;
    while (prefix_length < MIN(a, b) && log->name[prefix_length] == owner->name[prefix_length])
        prefix_length++;
    while (suffix_length < MIN(a, b) &&
           log->name[a - 1 - suffix_length] == owner->name[b - 1 - suffix_length])
        suffix_length++;
    return (4U * is_in_same_directory(log, owner) + 2U * is_debug_file_of(log, owner)) * MAX_NAME +
           prefix_length + suffix_length + 1;
}

static LogCandidate *find_best_owner(LogCandidates *candidates, LogCandidate *log)
{
    LogCandidate *best = NULL;
    size_t best_score = 0;
    VEC_EACH (other, *candidates) {
        if (other == log || !is_gem5_log(other) || !str_equals(other->device, log->device) ||
            (other->excluded && (other->is_copy || has_known_name(log) || !name_is_stream(other->name))))
            continue;
        /* If no log has a banner, the first log is the owner. */
        size_t score = has_gem5_start(other) ? score_owner(log, other) + 1 : other < log && !other->excluded;
        if (score > best_score) {
            best = other;
            best_score = score;
        }
    }
    return best;
}

typedef enum { OUTPUT_OF_OWNER, OUTPUT_OF_ANOTHER, OUTPUT_OF_NONE } LogOwnership;

static LogOwnership classify_ownership(const RunDirectory *run, LogCandidate *log, LogCandidate *owner)
{
    if (owner->excluded)
        return OUTPUT_OF_NONE;
    if (has_known_name(log) || is_debug_file_of(log, owner))
        return OUTPUT_OF_OWNER;
    unsigned owner_flags = get_content_flags(owner), log_flags = get_content_flags(log);
    bool by_runner = run->details->has_runner_files && has_known_name(owner);
    const Strings *command = &candidate_probe_start(owner)->command;
    if (log_flags & CONTENT_HAS_TRACE && !(owner_flags & CONTENT_HAS_TRACE))
        return !by_runner || !command->count || argv_get_option(command, "--debug-flags") ? OUTPUT_OF_OWNER
                                                                                          : OUTPUT_OF_NONE;
    if (log_flags & CONTENT_HAS_TRACE && join_if_contiguous(candidate_get_last_segment(owner), log))
        return OUTPUT_OF_OWNER;
    if (log_flags & CONTENT_HAS_TRACE)
        return has_known_name(owner) ? OUTPUT_OF_NONE : OUTPUT_OF_ANOTHER;
    if (name_is_stream(log->name) && !(owner_flags & CONTENT_HAS_MESSAGES))
        return OUTPUT_OF_OWNER;
    if (owner_flags & log_flags & CONTENT_HAS_FIRST_EVENT && !has_known_name(owner))
        return OUTPUT_OF_ANOTHER;
    bool is_complete = owner_flags & CONTENT_HAS_MESSAGES &&
                       owner_flags & (CONTENT_HAS_CRASH | CONTENT_HAS_EXIT) && has_known_name(owner);
    return by_runner || is_complete ? OUTPUT_OF_NONE : OUTPUT_OF_OWNER;
}

/* Excludes the other files in the directory of `stale_log`, such as an earlier run's m5out. */
static void exclude_directory(LogCandidates *candidates, LogCandidate *stale_log)
{
    VEC_EACH (log, *candidates)
        if (is_gem5_log(log) && !log->excluded && is_in_same_directory(log, stale_log) &&
            (has_known_name(log) || has_gem5_start(log)))
            return;
    VEC_EACH (log, *candidates)
        log->excluded |= is_in_same_directory(log, stale_log) && strchr(log->name, '/');
}

static void exclude_other_runs(const RunDirectory *run, LogCandidates *candidates)
{
    VEC_EACH (log, *candidates) {
        if (log->excluded || has_known_name(log) || !has_gem5_start(log))
            continue;
        VEC_EACH (known, *candidates)
            if (!log->excluded && known != log && is_gem5_log(known) && !known->excluded &&
                (known < log || has_known_name(known)) && str_equals(known->device, log->device))
                log->excluded = is_superseded_by(run, candidates, log, known);
    }
    VEC_EACH (log, *candidates)
        if (log->excluded && !log->previous && name_is_stream(log->name) && has_gem5_start(log) &&
            !log->is_copy)
            exclude_directory(candidates, log);
}

void assign_processes(const RunDirectory *run, LogCandidates *candidates)
{
    exclude_duplicates(candidates);
    exclude_other_runs(run, candidates);
    VEC_EACH (log, *candidates) {
        if (!is_gem5_log(log) || log->excluded)
            continue;
        /* In this order, a device's only log is not read. */
        LogCandidate *owner = find_best_owner(candidates, log);
        if (owner && has_gem5_start(log))
            owner = NULL;
        LogOwnership ownership = owner ? classify_ownership(run, log, owner) : OUTPUT_OF_ANOTHER;
        log->excluded = ownership == OUTPUT_OF_NONE;
        if (ownership == OUTPUT_OF_OWNER)
            log->owner = owner->owner ? owner->owner : owner;
    }
}
