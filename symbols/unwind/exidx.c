#include "symbols/unwind/exidx.h"

#include "base/binary_search.h"
#include "symbols/elf/elf_file.h"
#include "symbols/machines/arm_decoder.h"

enum {
    SEGMENT_EXIDX = 0x70000001,
    ENTRY_SIZE = 8,
    CANNOT_UNWIND = 1, /* the linker also says so of code that came with no table */
    FINISH = 0xb0
};

struct search {
    const struct image *image;
    struct bytes entries;
    uint64_t table_address, address;
};

/* The instructions are bytes, from the top of each word down. */
struct program {
    struct cursor words;
    uint32_t word;
    unsigned bytes_left, words_left;
};

/* The stack pointer is `base` + `offset` as the instructions run. */
struct frame {
    unsigned base;
    int64_t offset;
    uint32_t popped;
    struct recipe registers[ARM_PC + 1];
};

static uint32_t word_at(const struct search *search, size_t offset)
{
    return load_u32(search->entries.data + offset, search->image->big_endian);
}

/* Where the relative address in a word of the index points. */
static uint64_t target_of(const struct search *search, size_t offset)
{
    return (uint32_t)(search->table_address + offset + extend_sign(word_at(search, offset), 31));
}

static bool starts_up_to(const void *context, size_t index)
{
    const struct search *search = context;
    return (target_of(search, index * ENTRY_SIZE) & ~(uint64_t)1) <= search->address;
}

static bool find_program(const struct search *search, size_t offset, struct program *program)
{
    *program = (struct program){.word = word_at(search, offset), .bytes_left = 3};
    if (program->word == CANNOT_UNWIND)
        return false;
    if (program->word >> 31)
        return program->word >> 24 == 0x80;
    program->words = elf_cursor_at(search->image, target_of(search, offset));
    program->word = cursor_u32(&program->words);
    if (!(program->word >> 31)) { /* the address of a personality routine, such as that of C++ */
        program->word = cursor_u32(&program->words);
        program->words_left = program->word >> 24;
    } else if (program->word >> 24 != 0x80) {
        program->words_left = bits_of(program->word, 23, 16);
        program->bytes_left = 2;
    }
    return !program->words.failed;
}

static unsigned take_byte(struct program *program)
{
    if (program->bytes_left == 0 && program->words_left > 0) {
        program->word = cursor_u32(&program->words);
        program->words_left--;
        program->bytes_left = 4;
    }
    return program->bytes_left > 0 ? program->word >> 8 * --program->bytes_left & 0xff : FINISH;
}

static void pop(struct frame *frame, uint32_t mask)
{
    frame->popped |= mask;
    for (unsigned number = 0; number <= ARM_PC; number++) {
        if (mask >> number & 1) {
            frame->registers[number] = recipe_of(RECIPE_LOADED, frame->base, frame->offset);
            frame->offset += 4;
        }
    }
}

static int64_t take_large_size(struct program *program)
{
    int64_t words = 0;
    unsigned byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 28; shift += 7) {
        byte = take_byte(program);
        words |= (int64_t)(byte & 0x7f) << shift;
    }
    return 0x204 + 4 * words;
}

/* False for an instruction that refuses to unwind, or is not known. */
static bool run_instruction(struct frame *frame, unsigned byte, struct program *program)
{
    if (byte < 0x80) {
        frame->offset += (byte & 0x40 ? -4 : 4) * (int64_t)((byte & 0x3f) + 1);
    } else if (byte < 0x90) {
        uint32_t mask = (byte & 15) << 8 | take_byte(program);
        pop(frame, mask << 4);
        return mask != 0;
    } else if (byte < 0xa0) {
        frame->base = byte & 15;
        frame->offset = 0;
        return !(frame->popped >> frame->base & 1);
    } else if (byte < 0xb0) {
        pop(frame, ((2u << (byte & 7)) - 1) << 4 | (byte & 8 ? 1u << ARM_LINK : 0));
    } else if (byte == 0xb1) {
        pop(frame, take_byte(program) & 15);
    } else if (byte == 0xb2) {
        frame->offset += take_large_size(program);
    } else if (byte == 0xb3 || byte == 0xc8 || byte == 0xc9) { /* floating-point registers */
        frame->offset += 8 * (int64_t)((take_byte(program) & 15) + 1) + (byte == 0xb3 ? 4 : 0);
    } else if (byte >> 3 == 0xb8 >> 3 || byte >> 3 == 0xd0 >> 3) {
        frame->offset += 8 * (int64_t)((byte & 7) + 1) + (byte < 0xd0 ? 4 : 0);
    } else {
        return false;
    }
    return true;
}

static void make_rule(const struct frame *frame, uint64_t preserved, struct frame_rule *rule)
{
    /* Only the frame of a signal holds the program counter. */
    bool is_signal = frame->popped >> ARM_PC & 1;
    rule->cfa = recipe_of(RECIPE_SUM, frame->base, frame->offset);
    rule->return_address = is_signal                       ? frame->registers[ARM_PC]
                           : frame->popped >> ARM_LINK & 1 ? frame->registers[ARM_LINK]
                                                           : recipe_of(RECIPE_SUM, ARM_LINK, 0);
    rule->flags = RULE_FROM_TABLE | (is_signal ? RULE_INTERRUPTED : 0);
    rule->count = 0;
    for (unsigned number = 0; number < ARM_PC; number++)
        if (frame->popped >> number & 1 &&
            (is_signal || number == ARM_SP || preserved >> number & 1))
            rule_add(rule, number, frame->registers[number]);
}

static struct search search_for(const struct image *image, uint64_t address)
{
    const GElf_Phdr *segment =
        image->machine == &machine_arm ? elf_segment_of_type(image, SEGMENT_EXIDX) : NULL;
    if (!segment)
        return (struct search){0};
    return (struct search){image,
                           bytes_part(image->input.bytes, segment->p_offset, segment->p_filesz),
                           segment->p_vaddr, address};
}

bool exidx_list_starts(const struct image *image, bool (*add)(void *data, uint64_t start),
                       void *data)
{
    struct search search = search_for(image, 0);
    for (size_t offset = 0; offset + ENTRY_SIZE <= search.entries.size; offset += ENTRY_SIZE)
        if (word_at(&search, offset + 4) != CANNOT_UNWIND && !add(data, target_of(&search, offset)))
            return false;
    return true;
}

bool exidx_rule(const struct image *image, uint64_t address, struct frame_rule *rule)
{
    struct search search = search_for(image, address);
    size_t count = binary_search(search.entries.size / ENTRY_SIZE, starts_up_to, &search);
    struct program program;
    if (count == 0 || !find_program(&search, count * ENTRY_SIZE - 4, &program))
        return false;
    struct frame frame = {.base = ARM_SP};
    for (unsigned byte; (byte = take_byte(&program)) != FINISH;)
        if (!run_instruction(&frame, byte, &program) || program.words.failed)
            return false;
    make_rule(&frame, image->machine->convention->preserved, rule);
    return true;
}
