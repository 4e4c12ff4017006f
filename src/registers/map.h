/* The names and fields of a device's registers, and the names of its doorbells, from data/registers.txt and
 * data/register_blocks.txt. The tables are loaded on first use. Thread-safe. */
#ifndef REGISTERS_MAP_H
#define REGISTERS_MAP_H

#include "base/str.h"
#include "io/log_file.h"

enum { MAX_INDEX_PAIRS = 4 };

typedef struct RegisterMap RegisterMap;

/* data/register_blocks.txt defines the flags. */
typedef struct {
    ShortString name;   /* empty if the register is unknown */
    const char *fields; /* for register_parse_field; empty if it has none */
    bool is_modelled, is_write_only, is_varying, is_stream;
} RegisterInfo;

typedef struct {
    Span name;
    unsigned high_bit, low_bit;
} RegisterField;

/* Returns the map of `device`, in any letter case, or NULL. A `device` of NULL selects the default. */
const RegisterMap *register_map_find(const char *device);
enum { MAP_DETECTION_BYTES = 256 * 1024 };
/* Returns the map of the device that the first MAP_DETECTION_BYTES of `log` identify, or the default. */
const RegisterMap *register_map_detect(const LogFile *log) NEVER_NULL;
const char *register_map_get_device(const RegisterMap *map);

RegisterInfo register_map_lookup(const RegisterMap *map, int64_t offset);
/* Returns the offset of the register `name`, in any letter case, or UNKNOWN. */
int64_t register_map_find_offset(const RegisterMap *map, const char *name);
/* Returns "NAME (0x4b80)", or "register 0x4b80" if `name` is empty. */
ShortString format_register_name(const char *name, int64_t offset);
/* Removes the first field from `fields`. Returns false if none is left. */
bool register_parse_field(Span *fields, RegisterField *field);

/* These return the number of the index and data pair that has such a register at `offset`, or -1. */
int find_index_register_pair(int64_t offset);
int find_data_register_pair(int64_t offset);

/* Names the queue of the doorbell `offset`: by the driver's fixed assignment, else by `queue_type` and
 * `queue_id`, which gem5 logged or are UNKNOWN. Empty if nothing identifies it. */
ShortString format_doorbell_queue(const RegisterMap *map, int64_t offset, int64_t queue_type,
                                  int64_t queue_id);

#endif
