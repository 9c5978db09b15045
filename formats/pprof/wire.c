#include "formats/pprof/wire.h"

enum {
    LONGEST_VARINT = 10,
    LAST_FIELD_NUMBER = (1 << 29) - 1
};

static uint64_t read_varint(struct cursor *cursor, bool *is_malformed)
{
    size_t start = cursor->position;
    uint64_t value = cursor_leb128(cursor, false);
    *is_malformed |= cursor->position - start > LONGEST_VARINT;
    return value;
}

bool wire_next_field(struct cursor *message, struct wire_field *field)
{
    *field = (struct wire_field){.offset = message->position};
    if (message->failed || cursor_left(message) == 0)
        return false;
    uint64_t key = read_varint(message, &field->is_malformed), type = key & 7;
    field->number = key >> 3;
    field->is_malformed |=
        !message->failed && (field->number == 0 || field->number > LAST_FIELD_NUMBER);
    uint64_t size = type == WIRE_BYTES      ? read_varint(message, &field->is_malformed)
                    : type == WIRE_FIXED_64 ? 8
                                            : 4;
    field->body = *message;
    if (type == WIRE_NUMBER)
        field->value = read_varint(message, &field->is_malformed);
    else if (type == WIRE_BYTES || type == WIRE_FIXED_64 || type == WIRE_FIXED_32)
        cursor_take(message, size);
    else
        field->is_malformed = true;
    field->body.size = message->position;
    message->failed |= field->is_malformed;
    field->type = message->failed ? WIRE_NUMBER : (enum wire_type)type;
    return !message->failed;
}

bool wire_next_number(struct wire_field *field, uint64_t *number)
{
    struct cursor *body = &field->body;
    if (cursor_left(body) == 0)
        return false;
    bool is_malformed = field->type != WIRE_NUMBER && field->type != WIRE_BYTES;
    *number = read_varint(body, &is_malformed);
    body->failed |= is_malformed;
    return !body->failed;
}

bool wire_read_numbers(struct cursor message, unsigned last, struct wire_numbers *numbers)
{
    *numbers = (struct wire_numbers){0};
    for (struct wire_field field; wire_next_field(&message, &field);) {
        if (field.number > last)
            continue;
        if (field.type != WIRE_NUMBER)
            return false;
        numbers->values[field.number] = field.value;
        numbers->is_present[field.number] = true;
    }
    return !message.failed;
}
