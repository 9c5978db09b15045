#include "symbols/dwarf/sequences.h"

#include <dwarf.h>

#include "base/macros.h"

struct machine {
    struct sequences *sequences;
    struct cursor program;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
    unsigned address_step, line_range, opcode_base;
    int line_base;
    struct line_row row;
    size_t first_row; /* of the open sequence */
};

static uint64_t read_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80; shift = MIN_OF(shift + 7, 63u)) {
        byte = cursor_u8(cursor);
        value |= (byte & 0x7f) << shift;
        if (is_signed && (byte & 0xc0) == 0x40)
            value |= ~(uint64_t)0x7f << shift;
    }
    return value;
}

/* The names of files are left to libdw. */
static bool read_header(struct machine *machine, struct cursor table)
{
    uint64_t length = cursor_u32(&table);
    unsigned offset_size = length == UINT32_MAX ? 8 : 4;
    length = offset_size == 8 ? cursor_u64(&table) : length;
    table.size = table.position + (size_t)MIN_OF(length, (uint64_t)cursor_left(&table));
    unsigned version = cursor_u16(&table);
    cursor_take(&table, version >= 5 ? 2 : 0);
    length = cursor_word(&table, offset_size);
    machine->program = table;
    cursor_take(&machine->program, length);
    machine->address_step = cursor_u8(&table);
    cursor_take(&table, version >= 4 ? 2 : 1);
    machine->line_base = (cursor_u8(&table) ^ 0x80) - 0x80;
    machine->line_range = cursor_u8(&table);
    machine->opcode_base = cursor_u8(&table);
    machine->operand_counts = cursor_take(&table, machine->opcode_base - 1u);
    return machine->operand_counts && machine->line_range > 0;
}

static bool end_sequence(struct machine *machine)
{
    struct sequences *sequences = machine->sequences;
    struct sequence sequence = {.end = machine->row.address,
                                .first_row = machine->first_row,
                                .row_count = sequences->rows.count - machine->first_row};
    machine->row = (struct line_row){0, 1, 1};
    machine->first_row = sequences->rows.count;
    if (sequence.row_count == 0)
        return true;
    sequence.start = sequences->rows.items[sequence.first_row].address;
    return sequence.start >= sequence.end || vector_push(&sequences->list, sequence);
}

static bool run_extended(struct machine *machine)
{
    uint64_t size = read_leb128(&machine->program, false);
    struct cursor operation = machine->program;
    cursor_take(&machine->program, size);
    uint8_t opcode = size > 0 ? cursor_u8(&operation) : 0;
    if (opcode == DW_LNE_set_address)
        machine->row.address = cursor_word(&operation, size > 5 ? 8 : 4);
    return opcode != DW_LNE_end_sequence || end_sequence(machine);
}

static bool run(struct machine *machine, unsigned opcode)
{
    struct cursor *program = &machine->program;
    struct line_row *row = &machine->row;
    if (opcode >= machine->opcode_base) {
        opcode -= machine->opcode_base;
        row->address += (uint64_t)machine->address_step * (opcode / machine->line_range);
        row->line += (uint32_t)machine->line_base + opcode % machine->line_range;
        return vector_push(&machine->sequences->rows, *row);
    }
    switch (opcode) {
    case 0:
        return run_extended(machine);
    case DW_LNS_copy:
        return vector_push(&machine->sequences->rows, *row);
    case DW_LNS_advance_pc:
        row->address += machine->address_step * read_leb128(program, false);
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)read_leb128(program, true);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)read_leb128(program, false);
        break;
    case DW_LNS_const_add_pc:
        row->address += (uint64_t)machine->address_step *
                        ((UINT8_MAX - machine->opcode_base) / machine->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_u16(program);
        break;
    default:
        for (unsigned i = 0; i < machine->operand_counts[opcode - 1]; i++)
            read_leb128(program, false);
    }
    return true;
}

static int compare_sequences(const void *left, const void *right)
{
    const struct sequence *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->first_row, b->first_row);
}

bool sequences_read(struct sequences *sequences, struct cursor table)
{
    struct machine machine = {.sequences = sequences, .row = {0, 1, 1}};
    if (!read_header(&machine, table))
        return true;
    while (!machine.program.failed && cursor_left(&machine.program) > 0)
        if (!run(&machine, cursor_u8(&machine.program)))
            return false;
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
