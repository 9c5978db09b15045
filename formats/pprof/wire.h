/* The wire format of protocol buffers. A message is a cursor that ends where the message does, and
 * whose positions are offsets in the file. */
#ifndef FORMATS_PPROF_WIRE_H
#define FORMATS_PPROF_WIRE_H

#include "base/cursor.h"

enum wire_type {
    WIRE_NUMBER = 0,
    WIRE_FIXED_64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED_32 = 5
};

struct wire_field {
    uint64_t number;
    enum wire_type type;
    uint64_t value;     /* of WIRE_NUMBER */
    struct cursor body; /* what follows the key, and any length */
    size_t offset;      /* of the key */
    bool is_malformed;  /* if it could not be read: more bytes would not have helped */
};

/* Returns false at the end of the message, or with `message->failed` set. */
bool wire_next_field(struct cursor *message, struct wire_field *field);

/* Takes a number off the body of a repeated field, whether it is packed or not. Returns false at
 * the end, or with `field->body.failed` set. */
bool wire_next_number(struct wire_field *field, uint64_t *number);

enum {
    WIRE_MOST_NUMBERS = 8
};

/* The numeric fields of a message, by field number. One that is absent is 0. */
struct wire_numbers {
    uint64_t values[WIRE_MOST_NUMBERS];
    bool is_present[WIRE_MOST_NUMBERS];
};

/* Reads the fields from 1 to `last`, and skips the others. Returns false if the message is
 * malformed, or one of those is not a number. */
bool wire_read_numbers(struct cursor message, unsigned last, struct wire_numbers *numbers);

#endif
