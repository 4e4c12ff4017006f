/* The first pass over two logs, which finds each run's sequences and pairs them. */
#include "base/parallel.h"
#include "diff/diff_internal.h"

static bool is_same_source(const SequenceInfo *info, const Operation *operation)
{
    if (operation->packet)
        return info->kind == get_sequence_kind(operation->packet->type) &&
               info->serial == operation->packet->queue_serial;
    if (operation->kernel)
        return info->kind == SEQUENCE_KERNELS && info->gpu == operation->kernel->gpu;
    return str_equals(info->name, operation->user_value->name);
}

bool sequence_info_contains(const SequenceInfo *info, const Operation *operation)
{
    return operation->begun.line >= info->first_line && operation->begun.line <= info->last_line &&
           is_same_source(info, operation);
}

static void add_queues(SequenceInfos *sequence_infos, const Model *model)
{
    VEC_EACH (queue, model->queues)
        *VEC_PUSH(*sequence_infos) = (SequenceInfo){.kind = get_sequence_kind(queue->type),
                                                    .gpu = queue->gpu,
                                                    .serial = queue->serial,
                                                    .engine = queue->engine,
                                                    .id = queue->id};
}

/* Returns the latest sequence of `operation`, added if needed; NULL for a packet of an unknown queue. */
static SequenceInfo *find_latest_sequence(SequenceInfos *sequence_infos, const Operation *operation)
{
    for (size_t i = sequence_infos->count; i--;)
        if (is_same_source(&sequence_infos->items[i], operation))
            return &sequence_infos->items[i];
    if (operation->packet)
        return NULL;
    SequenceInfo *info = VEC_PUSH(*sequence_infos);
    info->kind = operation->kernel ? SEQUENCE_KERNELS : SEQUENCE_OBJECTS;
    if (operation->kernel)
        info->gpu = operation->kernel->gpu;
    else
        memcpy(info->name, operation->user_value->name, sizeof info->name);
    return info;
}

static void record_operation(SequenceInfos *sequence_infos, const Operation *operation, bool is_new)
{
    SequenceInfo *info = find_latest_sequence(sequence_infos, operation);
    if (!info || (!is_new && operation->begun.line != info->last_line))
        return;
    /* A packet index that restarts at 0 indicates a new queue at the same ring address. */
    if (is_new && operation->packet && info->kind == SEQUENCE_AQL && !operation->packet->index &&
        info->last_finished) {
        SequenceInfo next = *info;
        next.is_recreated = true;
        next.count = 0;
        info = VEC_PUSH(*sequence_infos);
        *info = next;
    }
    if (is_new && !info->count++)
        info->first_line = operation->begun.line;
    info->last_line = operation->begun.line;
    info->last_finished = operation->packet && operation->packet->finished.line;
}

/* Changes only the state of one side. */
static void scan_chunk(void *context, size_t side_index)
{
    LogPair *log_pair = context;
    Side side = (Side)side_index;
    OperationWindow *window = &log_pair->window[side];
    if (window->history.ended)
        return;
    int64_t *mode = &log_pair->diff->interrupt[side];
    if (!log_pair->sequence_infos[side].count && !window->only_user_values)
        add_queues(&log_pair->sequence_infos[side], window->log->model);
    history_next(&window->history, log_pair->diff->inputs[side], window->index);
    VEC_EACH (entry, window->history.entries) {
        const Signal *signal = entry->record;
        Operation operation;
        if (entry->kind == RECORD_SIGNAL && *mode == UNKNOWN &&
            (signal->direct ? signal->woken.line : signal->mailbox > 0))
            *mode = 1;
        if (!window_make_operation(window, entry, &operation))
            continue;
        log_pair->traps[side] +=
            entry->is_new && operation.packet && is_packet_listed(operation.packet, LIST_TRAP_PACKETS);
        if (log_pair_includes(log_pair, side, &operation))
            record_operation(&log_pair->sequence_infos[side], &operation, entry->is_new);
    }
    history_release(&window->history);
}

static void add_sequence(LogPair *log_pair, SequenceInfo *run, SequenceInfo *baseline)
{
    SequenceInfo *sequence_infos[SIDE_COUNT] = {run, baseline};
    AlignedSequence sequence = {.coverage = log_pair->coverage, .log = log_pair->window[SIDE_RUN].index};
    if (run && run->kind == SEQUENCE_AQL)
        sequence.queue = &log_pair->window[SIDE_RUN].log->model->queues.items[run->serial];
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (sequence_infos[side]) {
            sequence_infos[side]->is_paired = true;
            sequence.kind = sequence_infos[side]->kind;
            sequence.info[side] = *sequence_infos[side];
        }
    if (sequence.kind == SEQUENCE_OBJECTS
            ? run && baseline
            : sequence.info[SIDE_RUN].count || sequence.info[SIDE_BASELINE].count)
        *VEC_PUSH(log_pair->sequences) = memcpy(xmalloc(sizeof sequence), &sequence, sizeof sequence);
}

static bool is_unpaired_in_group(const SequenceInfo *info, const SequenceInfo *group)
{
    return !info->is_paired && info->kind == group->kind && info->gpu == group->gpu &&
           str_equals(info->name, group->name);
}

/* Returns whether idle queues count when pairing by creation order, since a run that ended early has not used
 * them all. They do not if the runs created different numbers but used the same number. */
static bool should_pair_idle_queues(const SequenceInfos sequence_infos[SIDE_COUNT], const SequenceInfo *group)
{
    int64_t created = 0, used = 0;
    for (Side side = 0; side < SIDE_COUNT; side++)
        VEC_EACH (info, sequence_infos[side])
            if (is_unpaired_in_group(info, group)) {
                if (info->is_recreated)
                    return false;
                int sign = side == SIDE_RUN ? 1 : -1;
                created += sign;
                used += info->count ? sign : 0;
            }
    return !created || used;
}

/* Returns the first unpaired sequence of the group: in creation order if `by_creation`, else by first use. */
static SequenceInfo *find_next_unpaired(const SequenceInfos *sequence_infos, const SequenceInfo *group,
                                        bool by_creation)
{
    SequenceInfo *first = NULL;
    VEC_EACH (info, *sequence_infos) {
        if (!is_unpaired_in_group(info, group))
            continue;
        if (by_creation)
            return info;
        if (info->count && (!first || info->first_line < first->first_line))
            first = info;
    }
    return first;
}

static void pair_sequences(LogPair *log_pair, SequenceInfos sequence_infos[SIDE_COUNT])
{
    VEC_EACH (run, sequence_infos[SIDE_RUN])
        VEC_EACH (baseline, sequence_infos[SIDE_BASELINE])
            if ((run->kind == SEQUENCE_PM4 || run->kind == SEQUENCE_SDMA) && !run->is_paired &&
                is_unpaired_in_group(baseline, run) && run->engine == baseline->engine &&
                run->id == baseline->id && run->count && baseline->count)
                add_sequence(log_pair, run, baseline);
    for (Side side = 0; side < SIDE_COUNT; side++)
        VEC_EACH (group, sequence_infos[side]) {
            if (group->is_paired || !group->count)
                continue;
            bool by_creation = group->kind == SEQUENCE_AQL && should_pair_idle_queues(sequence_infos, group);
            while (true) {
                SequenceInfo *run = find_next_unpaired(&sequence_infos[SIDE_RUN], group, by_creation);
                SequenceInfo *baseline =
                    find_next_unpaired(&sequence_infos[SIDE_BASELINE], group, by_creation);
                if (!run && !baseline)
                    break;
                add_sequence(log_pair, run, baseline);
            }
        }
}

bool log_pair_scan(LogPair *log_pair)
{
    OperationWindow *windows = log_pair->window;
    if (!windows[SIDE_RUN].history.ended || !windows[SIDE_BASELINE].history.ended) {
        const Session *session = log_pair->diff->inputs[SIDE_RUN]->session;
        /* An index serves one thread at a time. */
        int thread_count =
            session == log_pair->diff->inputs[SIDE_BASELINE]->session ? 1 : session->options.threads;
        parallel_for_each(SIDE_COUNT, thread_count, scan_chunk, log_pair);
        return true;
    }
    pair_sequences(log_pair, log_pair->sequence_infos);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        log_pair->diff->invalidated |= windows[side].history.lost;
        history_free(&windows[side].history);
        VEC_FREE(log_pair->sequence_infos[side]);
    }
    return false;
}
