/* Packet names and classes, from data/packets.txt. */
#include "base/data_table.h"
#include "model/records.h"

#include <pthread.h>

enum { TYPE, OPCODE, SUB_OPCODE, NAME, CLASS };
enum { OPCODE_COUNT = 256 };

typedef struct {
    int64_t opcode, sub_opcode; /* `sub_opcode` is UNKNOWN if the name covers all */
    const char *name;
} PacketName;

static VEC(PacketName) packet_names[QUEUE_SDMA + 1];
static PacketClass packet_classes[QUEUE_SDMA + 1][OPCODE_COUNT];
static pthread_once_t loaded = PTHREAD_ONCE_INIT;

static void add_packet(QueueType type, const Strings *row)
{
    static const char *const names[] = {"brief", "instant", "fence", "data"};
    int64_t opcode = data_table_get_number(row, OPCODE, UNKNOWN);
    *VEC_PUSH(packet_names[type]) =
        (PacketName){opcode, data_table_get_number(row, SUB_OPCODE, UNKNOWN), row->items[NAME]};
    for (PacketClass packet_class = 0; packet_class < COUNT_OF(names); packet_class++)
        if (str_equals(row->items[CLASS], names[packet_class]))
            packet_classes[type][opcode & (OPCODE_COUNT - 1)] = packet_class;
}

static void load_packet_table(void)
{
    const DataTable *table = data_table_load("data/packets.txt");
    VEC_EACH (row, *table)
        for (QueueType type = 0; type <= QUEUE_SDMA; type++)
            if (str_equals(row->items[TYPE], get_queue_type_name(type)))
                add_packet(type, row);
}

PacketClass get_packet_class(QueueType type, int64_t opcode)
{
    pthread_once(&loaded, load_packet_table);
    return opcode >= 0 && opcode < OPCODE_COUNT ? packet_classes[type][opcode] : PACKET_CLASS_BRIEF;
}

/* Returns NULL if the table lacks the packet. */
static const char *find_packet_name(QueueType type, int64_t opcode, int64_t sub_opcode)
{
    pthread_once(&loaded, load_packet_table);
    VEC_EACH (packet, packet_names[type])
        if (packet->opcode == opcode && (packet->sub_opcode == UNKNOWN || packet->sub_opcode == sub_opcode))
            return packet->name;
    return NULL;
}

bool is_packet_handled(QueueType type, int64_t opcode)
{
    return find_packet_name(type, opcode, 0) != NULL;
}

ShortString format_packet_name(QueueType type, int64_t opcode, int64_t sub_opcode)
{
    const char *name = find_packet_name(type, opcode, sub_opcode);
    if (!name)
        return format_short_string("opcode %s", format_address(opcode).text);
    ShortString copy;
    span_copy(copy.text, sizeof copy.text, span_from_string(name));
    return copy;
}
