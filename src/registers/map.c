#include "registers/map.h"

#include "base/data_table.h"
#include "base/hash.h"
#include "base/hash_map.h"

#include <inttypes.h>
#include <pthread.h>
#include <strings.h>

enum { BLOCK_NAME = 1, BLOCK_DEVICES, BLOCK_PREFIX, BLOCK_BASES };
enum { REGISTER_NAME, REGISTER_LOCATIONS, REGISTER_ARRAY, REGISTER_FIELDS };
enum { FLAG_NAMES, FLAG_BLOCKS, FLAG_REGISTERS };
enum { DOORBELL_DEVICES = 1, DOORBELL_NAME, DOORBELL_FIRST, DOORBELL_COUNT, DOORBELL_STRIDE };

/* One register of one instance of a block. */
typedef struct {
    const Strings *block, *definition;
    int offset, instance, array_index;
} MapEntry;

struct RegisterMap {
    const Strings *device;
    VEC(MapEntry) entries; /* filled by the first lookup */
    HashMap entries_by_offset;
};

static const DataTable *layout;
static VEC(RegisterMap) maps;
static VEC(const Strings *) flag_rows, doorbell_rows;
static const Strings *queue_types;
static int64_t pairs[MAX_INDEX_PAIRS][2];
static int pair_count;

static void parse_layout(void)
{
    layout = data_table_load("data/register_blocks.txt");
    VEC_EACH (row, *layout) {
        const char *type = row->items[0];
        if (str_equals(type, "device")) {
            VEC_PUSH(maps)->device = row;
        } else if (str_equals(type, "pair") && pair_count < MAX_INDEX_PAIRS) {
            pairs[pair_count][0] = data_table_get_number(row, 1, UNKNOWN);
            pairs[pair_count++][1] = data_table_get_number(row, 2, UNKNOWN);
        } else if (str_equals(type, "doorbell")) {
            *VEC_PUSH(doorbell_rows) = row;
        } else if (str_equals(type, "queue-types")) {
            queue_types = row;
        } else if (!str_equals(type, "block")) {
            *VEC_PUSH(flag_rows) = row;
        }
    }
}

static void load_layout(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, parse_layout);
}

const char *register_map_get_device(const RegisterMap *map)
{
    return map->device->items[1];
}

const RegisterMap *register_map_find(const char *device)
{
    load_layout();
    VEC_EACH (map, maps)
        if (!device || strcasecmp(device, register_map_get_device(map)) == 0)
            return map;
    return NULL;
}

const RegisterMap *register_map_detect(const LogFile *log)
{
    const RegisterMap *detected = NULL, *default_map = register_map_find(NULL);
    char *bytes = xmalloc(MAP_DETECTION_BYTES);
    Span head = {bytes, log_file_read(log, 0, bytes, MAP_DETECTION_BYTES)};
    VEC_EACH (map, maps)
        for (size_t i = 2; !detected && i < map->device->count; i++)
            if (span_find(head, map->device->items[i]))
                detected = map;
    free(bytes);
    return detected ? detected : default_map;
}

static void add_entry(RegisterMap *map, MapEntry entry)
{
    uint64_t key = hash_number(HASH_SEED, entry.offset);
    if (hash_map_get(&map->entries_by_offset, key) >= 0)
        return;
    hash_map_put(&map->entries_by_offset, key, map->entries.count);
    *VEC_PUSH(map->entries) = entry;
}

/* Adds each element of `definition` for each instance of `block`. */
static void add_definition(RegisterMap *map, const Strings *block, const Strings *definition, long offset)
{
    char *rest;
    long first = strtol(definition->items[REGISTER_ARRAY], &rest, 0), last = strtol(rest, &rest, 0),
         stride = strtol(rest, NULL, 0);
    rest = block->items[BLOCK_BASES];
    for (int instance = 0; *rest; instance++) {
        long base = strtol(rest, &rest, 0) + offset;
        for (long i = first; i <= last; i++)
            add_entry(map,
                      (MapEntry){block, definition, (int)(base + (i - first) * stride), instance, (int)i});
    }
}

static void add_block(RegisterMap *map, const Strings *block)
{
    const DataTable *definitions = data_table_load("data/registers.txt");
    ShortString key = format_short_string("%s=", block->items[BLOCK_NAME]);
    VEC_EACH (definition, *definitions) {
        const char *location = strstr(definition->items[REGISTER_LOCATIONS], key.text);
        if (location)
            add_definition(map, block, definition, strtol(location + strlen(key.text), NULL, 0));
    }
}

static void load_entries(const RegisterMap *handle)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    RegisterMap *map = &maps.items[handle - maps.items];
    pthread_mutex_lock(&mutex);
    if (!map->entries.count)
        VEC_EACH (row, *layout)
            if (str_equals(row->items[0], "block") &&
                str_list_contains(row->items[BLOCK_DEVICES], register_map_get_device(map)))
                add_block(map, row);
    pthread_mutex_unlock(&mutex);
}

/* Returns `pattern` with its #, if it has one, replaced by `index`. */
static ShortString substitute_index(const char *pattern, int64_t index)
{
    ShortString name;
    const char *marker = strchr(pattern, '#');
    if (marker)
        return format_short_string("%.*s%" PRId64 "%s", (int)(marker - pattern), pattern, index, marker + 1);
    span_copy(name.text, sizeof name.text, span_from_string(pattern));
    return name;
}

/* str_list_contains, behind a quicker test that rejects most names. */
static bool is_listed(const char *list, const char *name)
{
    return strstr(list, name) && str_list_contains(list, name);
}

static RegisterInfo describe_entry(const MapEntry *entry)
{
    const char *pattern = entry->definition->items[REGISTER_NAME],
               *prefix = entry->block->items[BLOCK_PREFIX],
               *fields = entry->definition->items[REGISTER_FIELDS];
    ShortString name = substitute_index(pattern, entry->array_index);
    RegisterInfo info = {.name = name, .fields = str_equals(fields, "-") ? "" : fields};
    if (!str_equals(prefix, "-"))
        info.name = format_short_string("%s%s", substitute_index(prefix, entry->instance).text, name.text);
    VEC_EACH (row, flag_rows) {
        char *const *cells = (*row)->items;
        if (!strstr(cells[FLAG_BLOCKS], entry->block->items[BLOCK_NAME]) ||
            !(is_listed(cells[FLAG_REGISTERS], pattern) || is_listed(cells[FLAG_REGISTERS], name.text)))
            continue;
        if (entry->instance && str_list_contains(cells[FLAG_NAMES], "first"))
            continue;
        info.is_modelled |= str_list_contains(cells[FLAG_NAMES], "modelled");
        info.is_write_only |= str_list_contains(cells[FLAG_NAMES], "write-only");
        info.is_varying |= str_equals(cells[FLAG_NAMES], "varying");
        info.is_stream |= str_equals(cells[FLAG_NAMES], "stream");
    }
    return info;
}

RegisterInfo register_map_lookup(const RegisterMap *map, int64_t offset)
{
    load_entries(map);
    int64_t index = hash_map_get(&map->entries_by_offset, hash_number(HASH_SEED, offset));
    return index < 0 ? (RegisterInfo){.fields = ""} : describe_entry(&map->entries.items[index]);
}

int64_t register_map_find_offset(const RegisterMap *map, const char *name)
{
    load_entries(map);
    VEC_EACH (entry, map->entries)
        if (strcasecmp(describe_entry(entry).name.text, name) == 0)
            return entry->offset;
    return UNKNOWN;
}

ShortString format_register_name(const char *name, int64_t offset)
{
    if (!name[0])
        return format_short_string("register %s", format_address(offset).text);
    return format_short_string("%s (%s)", name, format_address(offset).text);
}

bool register_parse_field(Span *fields, RegisterField *field)
{
    Span bits;
    if (!span_next(fields, ' ', &bits) || !span_next(&bits, '=', &field->name))
        return false;
    char *rest;
    field->high_bit = field->low_bit = (unsigned)strtoul(bits.data, &rest, 10);
    if (*rest == ':')
        field->low_bit = (unsigned)strtoul(rest + 1, NULL, 10);
    return true;
}

static int find_pair(int64_t offset, size_t member)
{
    load_layout();
    for (int i = 0; i < pair_count; i++)
        if (pairs[i][member] == offset)
            return i;
    return -1;
}

int find_index_register_pair(int64_t offset)
{
    return find_pair(offset, 0);
}

int find_data_register_pair(int64_t offset)
{
    return find_pair(offset, 1);
}

ShortString format_doorbell_queue(const RegisterMap *map, int64_t offset, int64_t queue_type,
                                  int64_t queue_id)
{
    VEC_EACH (row, doorbell_rows) {
        int64_t first = data_table_get_number(*row, DOORBELL_FIRST, 0),
                stride = data_table_get_number(*row, DOORBELL_STRIDE, 1);
        if (offset >= first && (offset - first) % stride == 0 &&
            (offset - first) / stride < data_table_get_number(*row, DOORBELL_COUNT, 0) &&
            str_list_contains((*row)->items[DOORBELL_DEVICES], register_map_get_device(map)))
            return substitute_index((*row)->items[DOORBELL_NAME], (offset - first) / stride);
    }
    if (queue_type < 0 || queue_type >= (int64_t)queue_types->count - 1)
        return (ShortString){0};
    const char *type_name = queue_types->items[queue_type + 1];
    return queue_id == UNKNOWN ? format_short_string("%s", type_name)
                               : format_short_string("%s %" PRId64, type_name, queue_id);
}
