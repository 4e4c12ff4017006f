/* What a gem5 log shows of each register and doorbell. It is a second pass over the log, made only on demand,
 * in steps, and in bounded memory. */
#ifndef REGISTERS_HISTORY_H
#define REGISTERS_HISTORY_H

#include "registers/read_values.h"
#include "registers/reader.h"

/* For `byte_budget`: a step of a few milliseconds, or the whole log. */
#define REGISTER_STEP_BYTES (INT64_C(8) << 20)
#define REGISTER_ALL_BYTES (INT64_MAX / 2)

/* The driver polls if it reads one register MIN_POLL_READS times with no other access in between. */
enum { MIN_POLL_READS = 3, MAX_REGISTERS = 1 << 15, MAX_POLLS = 1 << 15, MAX_DOORBELLS = 1 << 13 };

typedef struct {
    int gpu;
    int64_t offset;
    RegisterInfo info;
    int64_t read_count, write_count;
    int64_t last_read, last_written; /* values, or UNKNOWN */
    int64_t last_driver_value;       /* that the driver wrote, or UNKNOWN */
    int64_t poll_count,
        polled_reads;              /* of its ended polls, whether or not RegisterHistory.polls holds them */
    int64_t poll_ticks, poll_time; /* their summed durations; 0 if the log lacks that clock */
    int64_t stream_ticks, stream_time; /* likewise, between consecutive reads of a stream register */
    LogPosition first, last;
} RegisterSummary;

typedef struct {
    size_t register_index; /* in RegisterHistory.registers */
    int64_t read_count;
    int64_t last_value, repeat_count; /* the last `repeat_count` reads returned `last_value` */
    LogPosition first, last;
    LogPosition first_repeat;
} RegisterPoll;

typedef enum {
    DOORBELL_AT_BRIDGE, /* no line of the device followed the bridge's */
    DOORBELL_AT_DEVICE, /* the device saw it, and named no queue */
    DOORBELL_AT_QUEUE
} DoorbellStage;

typedef struct {
    int gpu;
    int64_t offset, write_count;
    int64_t queue_type; /* gem5's QueueType, or UNKNOWN */
    /* Of the last write. */
    int64_t value;
    DoorbellStage stage;
    LogPosition position;
} DoorbellSummary;

/* The positions have 0 as their `log`. */
typedef struct RegisterHistory {
    const RegisterMap *map;
    VEC(RegisterSummary) registers; /* in the order of their first access, as are the doorbells */
    VEC(DoorbellSummary) doorbells;
    VEC(RegisterPoll) polls;    /* the ended ones in order; past MAX_POLLS, each replaces the last */
    RegisterPoll current_reads; /* the driver's reads at the end, which may be too few for a poll */
    ReadValues read_values;
    int64_t access_count, indirect_count;
    int64_t dropped_count; /* accesses past MAX_REGISTERS or MAX_DOORBELLS */
    LogPosition first_guest_access;
    MmioReader reader;

    /* Private. */
    HashMap register_indexes, doorbell_indexes;
    uint64_t fingerprint;
    bool is_map_final; /* appending to the log cannot change `map` */
    MmioRecord last_driver_access;
} RegisterHistory;

/* Extends `*history` towards the offset `end` of `file` by about `byte_budget` bytes, and returns whether it
 * got there. It creates the history if `*history` is NULL, and starts again if the file was rewritten or
 * `end` is behind it. `file` must outlive the history. */
bool register_history_advance(RegisterHistory **history, const LogFile *file, int64_t end,
                              int64_t byte_budget);
/* Treats `current_reads` as ended, as the next access of the driver would. */
void register_history_end_reads(RegisterHistory *history);
/* Accepts NULL. */
void register_history_free(RegisterHistory *history);

/* Whether the poll lasted so long with one value that the driver cannot have been waiting for that value. */
bool register_poll_is_unanswered(const RegisterPoll *poll);

#endif
