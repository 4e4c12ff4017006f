/* Matches a log message against the templates of data/register_lines.txt. Thread-safe. */
#ifndef REGISTERS_MESSAGE_H
#define REGISTERS_MESSAGE_H

#include "ingest/message_filter.h"

/* In the order of role_names in message.c. */
typedef enum {
    MESSAGE_GUEST_WRITE,
    MESSAGE_GUEST_READ,
    MESSAGE_DEVICE_WRITE,
    MESSAGE_DEVICE_READ,
    MESSAGE_GUEST_DOORBELL,
    MESSAGE_DEVICE_DOORBELL,
    MESSAGE_DOORBELL_TYPE,
    MESSAGE_LAST_OF_HISTORY = MESSAGE_DOORBELL_TYPE,
    MESSAGE_WRITE,
    MESSAGE_READ,
    MESSAGE_DOORBELL,
    MESSAGE_DOORBELL_QUEUE,
    MESSAGE_PM4,
    MESSAGE_SDMA,
    MESSAGE_SDMA_OPCODE,
    MESSAGE_AQL,
    MESSAGE_PTE,
    MESSAGE_PDE
} HardwareMessageRole;

typedef struct {
    HardwareMessageRole role;
    int64_t offset, value; /* UNKNOWN if the template lacks the field */
    bool has_value;        /* tells a `value` with all bits set from UNKNOWN */
} HardwareMessage;

bool parse_hardware_message(Span text, HardwareMessage *message);
/* Tries only the roles up to MESSAGE_LAST_OF_HISTORY, and is quick enough for every line of a log. Eight
 * bytes of `text` must be readable. */
bool parse_history_message(Span text, HardwareMessage *message);
/* Accepts every message that parse_history_message does. */
const MessageFilter *get_history_message_filter(void);

#endif
