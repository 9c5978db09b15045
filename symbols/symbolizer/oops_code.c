/* Disassembles the "Code:" line of an oops, and compares it with the files. */
#include "symbols/disassembly/disassembler.h"
#include "symbols/symbolizer/lookahead.h"

enum {
    LEAST_COMPARED = 16, /* bytes */
    LONGEST_X86_INSTRUCTION = 15
};

/* Relocations and the kernel's own patches change a few of the bytes. */
enum verdict code_line_matches(const struct code_line *code, const struct image *image,
                               uint64_t address)
{
    size_t compared = 0, equal = 0, flip = image_code_is_big_endian(image) ? code->unit - 1 : 0;
    for (size_t i = 0; i < code->size; i++) {
        struct cursor byte = image_code_cursor(image, address - code->fault + (i ^ flip));
        equal += cursor_u8(&byte) == code->bytes[i] && !byte.failed;
        compared += !byte.failed;
    }
    if (compared < MIN_OF((size_t)LEAST_COMPARED, MAX_OF(code->size, 10u)))
        return VERDICT_UNKNOWN;
    return 4 * equal >= 3 * compared ? VERDICT_YES
           : 2 * equal < compared    ? VERDICT_NO
                                     : VERDICT_UNKNOWN;
}

void symbolizer_note_machine(struct profio_symbolizer *symbolizer, struct text_piece line)
{
    static const struct {
        const char *word;
        const struct machine *machine;
    } registers[] = {{"RIP:", &machine_x86_64},     {"EIP:", &machine_i386},
                     {"pstate:", &machine_aarch64}, {"psr:", &machine_arm},
                     {"BadVA :", &machine_mips},    {"NIP:", &machine_powerpc64},
                     {"badaddr:", &machine_riscv}};
    for (size_t i = 0; i < COUNT_OF(registers); i++)
        if (piece_find(line, registers[i].word) < line.length)
            symbolizer->report.machine = registers[i].machine;
    /* x86-64 also shows the code of the program that entered the kernel. */
    if (piece_find(line, "RIP: 0023:") < line.length)
        symbolizer->report.machine = &machine_i386;
    if (piece_find(line, "IP: 00") < line.length)
        symbolizer->report.is_in_program = piece_find(line, "RIP: 0010:") == line.length &&
                                           piece_find(line, "EIP: 0060:") == line.length;
}

/* The first of the user's files that has a machine, or NULL. */
static const struct image *given_file(const struct profio_symbolizer *symbolizer)
{
    const struct image_set *given = &symbolizer->finder.unmapped;
    for (size_t i = 0; i < given->list.count; i++)
        if (given->list.items[i].image->elf)
            return given->list.items[i].image;
    return NULL;
}

static bool has_unit(const struct machine *machine, unsigned unit)
{
    return machine->has_unaligned_code
               ? unit == 1
               : unit == 4 || (unit == 2 && (machine == &machine_arm || machine == &machine_riscv));
}

/* The line may start in the middle of an instruction. Of all readings that arrive at the fault, one
 * is the true one, so the code is certain from where they have all met. */
static size_t first_certain_place(struct disassembler *disassembler, const struct code_line *code,
                                  uint64_t start)
{
    size_t tries = code->unit == 1 ? LONGEST_X86_INSTRUCTION : code->unit == 2 ? 4 : 1, arrived = 0;
    size_t visits[MOST_CODE_BYTES] = {0};
    for (size_t first = 0; first < tries && first <= code->fault; first += code->unit) {
        size_t path[MOST_CODE_BYTES], length = 0, place = first;
        struct instruction instruction = {.is_known = true};
        for (; place < code->fault && (instruction.is_known || code->unit == 4);
             place += instruction.bytes.size) {
            disassembler_read(disassembler, start + place, start + code->size, &instruction);
            path[length++] = place;
        }
        bool arrives = place == code->fault && (instruction.is_known || code->unit == 4);
        arrived += arrives;
        while (arrives && length > 0)
            visits[path[--length]]++;
    }
    size_t place = 0;
    while (place < code->fault && (arrived == 0 || visits[place] < arrived))
        place++;
    return place;
}

static const char *spell_units(struct arena *arena, struct bytes bytes, unsigned unit)
{
    const char *text = "";
    for (struct cursor cursor = cursor_at(bytes, 0, false); text && cursor_left(&cursor) >= unit;)
        text = arena_format(arena, "%s%s%0*llx", text, *text ? " " : "", (int)(2 * unit),
                            (unsigned long long)cursor_number(&cursor, unit));
    return text;
}

/* Behind an x86 instruction that is not known, or is cut off, nothing is certain. */
static bool list_instructions(struct profio_symbolizer *symbolizer,
                              struct disassembler *disassembler, const struct code_line *code,
                              uint64_t start)
{
    struct arena *arena = &symbolizer->code_arena;
    struct instruction decoded = {.is_known = true};
    for (size_t place = first_certain_place(disassembler, code, start);
         place < code->size && (decoded.is_known || code->unit == 4); place += decoded.bytes.size) {
        disassembler_read(disassembler, start + place, start + code->size, &decoded);
        if (!decoded.is_known && code->unit < 4 && place > code->fault)
            break;
        struct profio_logged_instruction instruction = {
            .address = decoded.address,
            .code = spell_units(arena, decoded.bytes, code->unit),
            .text = arena_copy_text(arena, decoded.text, strlen(decoded.text)),
            .is_marked = place == code->fault,
            .is_fault = place == code->fault && !symbolizer->report.is_in_program};
        if (!instruction.code || !instruction.text || !vector_push(&symbolizer->code, instruction))
            return false;
    }
    return true;
}

static bool warn_of_obstacle(struct profio_symbolizer *symbolizer, const char *obstacle)
{
    bool is_first = !symbolizer->has_warned_of_code;
    symbolizer->has_warned_of_code = true;
    return !is_first || warnings_add(&symbolizer->finder.context.warnings, "no-disassembly", NOTICE,
                                     NULL, "the log's code is not disassembled: %s", obstacle);
}

bool symbolizer_read_code(struct profio_symbolizer *symbolizer, struct text_piece line)
{
    struct code_line code;
    symbolizer->code.count = 0;
    arena_clear(&symbolizer->code_arena);
    if (!code_line_of(line, &code))
        return true;
    const struct image *given = given_file(symbolizer);
    const struct machine *machine = symbolizer->report.machine ? symbolizer->report.machine
                                    : given                    ? given->machine
                                                               : &machine_unknown;
    if (machine == &machine_unknown || !has_unit(machine, code.unit))
        return warn_of_obstacle(symbolizer, "its machine or its mode is not known");
    bool has_counter = symbolizer->report.counter >= code.fault &&
                       symbolizer->report.counter < UINT64_MAX - MOST_CODE_BYTES;
    uint64_t start = has_counter ? symbolizer->report.counter - code.fault : 0;
    struct image_code section = {start, code.size, code.bytes};
    struct code_mark thumb = {start, CODE_COMPRESSED};
    struct image image = {
        .machine = machine,
        .elf_flags = given && given->machine == &machine_mips ? given->elf_flags : 0,
        .address_bytes = start > UINT32_MAX || machine->word_size == 8 ? 8 : 4,
        .code = {&section, 1, 1},
        .functions.marks = {&thumb, code.unit == 2 && machine == &machine_arm, 1}};
    struct disassembler *disassembler = disassembler_open(&image);
    const char *obstacle = disassembler ? disassembler_obstacle(disassembler, start) : NULL;
    bool ok =
        disassembler && (obstacle ? warn_of_obstacle(symbolizer, obstacle)
                                  : list_instructions(symbolizer, disassembler, &code, start));
    disassembler_close(disassembler);
    symbolizer->report.counter = 0;
    symbolizer->report.is_in_program = false;
    return ok;
}

const struct profio_logged_instruction *
profio_symbolizer_instruction(const struct profio_symbolizer *symbolizer, size_t index)
{
    return index < symbolizer->code.count ? &symbolizer->code.items[index] : NULL;
}
