#include "symbols/dwarf/sequences.h"

#include <dwarf.h>

struct line_state {
    struct sequences *sequences;
    const struct line_header *header;
    struct cursor program;
    struct line_row row;
    size_t first_row; /* of the open sequence */
};

/* Of several rows at one address only the last counts, and a row that repeats a line is dropped.
 * The first row of a sequence is always kept, because it shows which function that belongs to. */
static inline bool add_row(struct line_state *state)
{
    struct sequences *sequences = state->sequences;
    size_t count = sequences->rows.count - state->first_row;
    if (count > 0) {
        const struct line_row *last = &sequences->rows.items[sequences->rows.count - 1];
        if (last->line == state->row.line && last->file == state->row.file)
            return true;
        sequences->rows.count -= count > 1 && last->address == state->row.address;
    }
    return vector_push(&sequences->rows, state->row);
}

static bool end_sequence(struct line_state *state)
{
    struct sequences *sequences = state->sequences;
    struct sequence sequence = {.end = state->row.address,
                                .first_row = state->first_row,
                                .row_count = sequences->rows.count - state->first_row};
    state->row = (struct line_row){0, 1, 1};
    state->first_row = sequences->rows.count;
    if (sequence.row_count == 0)
        return true;
    sequence.start = sequences->rows.items[sequence.first_row].address;
    return sequence.start >= sequence.end || vector_push(&sequences->list, sequence);
}

static bool run_extended(struct line_state *state)
{
    uint64_t size = cursor_leb128(&state->program, false);
    struct cursor operation = state->program;
    cursor_take(&state->program, size);
    uint8_t opcode = size > 0 ? cursor_u8(&operation) : 0;
    if (opcode == DW_LNE_set_address)
        state->row.address = cursor_word(&operation, size > 5 ? 8 : 4);
    return opcode != DW_LNE_end_sequence || end_sequence(state);
}

static bool run(struct line_state *state, unsigned opcode)
{
    struct cursor *program = &state->program;
    struct line_row *row = &state->row;
    const struct line_header *header = state->header;
    if (opcode >= header->opcode_base) {
        opcode -= header->opcode_base;
        row->address += (uint64_t)header->address_step * (opcode / header->line_range);
        row->line += (uint32_t)header->line_base + opcode % header->line_range;
        return add_row(state);
    }
    switch (opcode) {
    case 0:
        return run_extended(state);
    case DW_LNS_copy:
        return add_row(state);
    case DW_LNS_advance_pc:
        row->address += header->address_step * cursor_leb128(program, false);
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cursor_leb128(program, true);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)cursor_leb128(program, false);
        break;
    case DW_LNS_const_add_pc:
        row->address += (uint64_t)header->address_step *
                        ((UINT8_MAX - header->opcode_base) / header->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_u16(program);
        break;
    default:
        for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
            cursor_leb128(program, false);
    }
    return true;
}

static int compare_sequences(const void *left, const void *right)
{
    const struct sequence *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->first_row, b->first_row);
}

bool sequences_read(struct sequences *sequences, const struct line_header *header)
{
    struct line_state state = {sequences, header, header->program, {0, 1, 1}, 0};
    while (!state.program.failed && cursor_left(&state.program) > 0)
        if (!run(&state, cursor_u8(&state.program)))
            return false;
    sequences->is_cut = state.program.failed;
    vector_sort(&sequences->list, compare_sequences);
    uint64_t reach = 0;
    for (size_t i = 0; i < sequences->list.count; i++)
        reach = sequences->list.items[i].reach = MAX_OF(reach, sequences->list.items[i].end);
    return true;
}

const struct line_row *sequence_row(const struct sequences *sequences,
                                    const struct sequence *sequence, uint64_t address)
{
    const struct line_row *rows = sequences->rows.items + sequence->first_row;
    size_t count = vector_count_up_to(&rows->address, sizeof *rows, sequence->row_count, address);
    return &rows[count > 0 ? count - 1 : 0];
}

void sequences_free(struct sequences *sequences)
{
    free(sequences->list.items);
    free(sequences->rows.items);
}
