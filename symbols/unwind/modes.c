#include "symbols/unwind/modes.h"

enum {
    MIPS_FLAG_MIPS16 = 0x04000000,
    LEAST_WORDS = 8,
    FIRST_WORDS = 16,
    FIRST_MIPS_WORDS = 4
};

/* A bit for each opcode that no 32-bit program has. They are those of 64-bit instructions and of
 * coprocessors 0 and 2, and over half of all pairs of MIPS16 instructions seem to have one. */
#define UNUSED_MIPS_OPCODES 0xdcd4b0804f050000u

struct tally {
    uint64_t words, standard;
};

bool code_has_modes(const struct code *code)
{
    const struct image *image = code->image;
    return image->machine == &machine_arm ||
           (image->machine == &machine_mips && image->elf_flags & MIPS_FLAG_MIPS16 &&
            code->word_size == 4);
}

/* Most of ARM's instructions have the condition "always", and few pairs of Thumb's look like that.
 * Its wide ones may, such as all for floating point, so that range counts for neither.
 */
static struct tally tally_words(const struct reader *reader, uint64_t address, uint64_t end)
{
    const struct image *image = reader->code->image;
    struct tally tally = {0};
    address = (address + 2) & ~(uint64_t)3;
    struct cursor words = image_code_cursor(image, address);
    words.big_endian = image_code_is_big_endian(image);
    for (; code_has_modes(reader->code) && address + 4 <= MIN_OF(end, reader->end); address += 4) {
        uint32_t word = cursor_u32(&words);
        if (reader_use_at(reader, address) == BYTE_OF_DATA ||
            (image->machine == &machine_arm && word >> 27 == 0xe8 >> 3))
            continue;
        tally.words++;
        tally.standard += image->machine == &machine_arm
                              ? word >> 28 == 0xe
                              : !(UNUSED_MIPS_OPCODES >> (word >> 26) & 1);
    }
    return tally;
}

bool looks_like_other_mode(const struct reader *reader, uint64_t address, uint64_t end)
{
    struct tally tally = tally_words(reader, address, end);
    if (reader->code->image->machine == &machine_mips)
        return address & 1 ? tally.words >= FIRST_WORDS && tally.standard == tally.words
                           : 5 * tally.standard < 4 * tally.words;
    return tally.words >= LEAST_WORDS &&
           (address & 1 ? 2 * tally.standard > tally.words : 6 * tally.standard < tally.words);
}

bool starts_like_other_mode(const struct reader *reader, uint64_t address)
{
    bool is_plain_mips = reader->code->image->machine == &machine_mips && !(address & 1);
    return looks_like_other_mode(
        reader, address, address + 4 * (uint64_t)(is_plain_mips ? FIRST_MIPS_WORDS : FIRST_WORDS));
}
