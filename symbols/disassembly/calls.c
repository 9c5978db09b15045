#include "symbols/disassembly/calls.h"

#include "symbols/elf/elf_file.h"

enum {
    ARM_FLAG_BE8 = 0x00800000,
    MIPS_LEVEL_32R6 = 9, /* in the top four bits of e_flags; 64R6 follows */
    X86_RETURN = 0xc3,
    X86_CALL = 0xe8,
    X86_INDIRECT = 0xff,
    LONGEST_X86_CALL = 7
};

const struct image_code *image_code_at(const struct image *image, uint64_t address)
{
    size_t count = SORTED_UP_TO(&image->code, address, address);
    const struct image_code *code = count > 0 ? &image->code.items[count - 1] : NULL;
    return code && address - code->address < code->size ? code : NULL;
}

enum code_kind image_code_kind(const struct image *image, uint64_t address, uint64_t *end)
{
    size_t count = SORTED_UP_TO(&image->marks, address, address);
    *end = count < image->marks.count ? image->marks.items[count].address : UINT64_MAX;
    return count > 0 ? image->marks.items[count - 1].kind : CODE_STANDARD;
}

bool image_is_x86(const struct image *image)
{
    return image->machine == EM_386 || image->machine == EM_X86_64;
}

bool image_code_is_big_endian(const struct image *image)
{
    return image->big_endian && image->machine != EM_AARCH64 &&
           !(image->machine == EM_ARM && image->elf->header.e_flags & ARM_FLAG_BE8);
}

bool image_is_mips_r6(const struct image *image)
{
    return image->machine == EM_MIPS && image->elf->header.e_flags >> 28 >= MIPS_LEVEL_32R6;
}

/* Release 6 has calls with no delay slot: balc and jialc. */
static bool follows_compact_call(const struct image *image, uint64_t return_address)
{
    const struct image_code *code =
        image_is_mips_r6(image) ? image_code_at(image, return_address - 1) : NULL;
    if (!code || !code->bytes || return_address - code->address < 4)
        return false;
    uint32_t word = load_u32(code->bytes + (return_address - code->address - 4), image->big_endian);
    return word >> 26 == 0x3a || word >> 21 == 0x7c0;
}

uint64_t image_instruction_address(const struct image *image, uint64_t address)
{
    return image->machine == EM_ARM || image->machine == EM_MIPS ? address & ~(uint64_t)1 : address;
}

uint64_t image_call_address(const struct image *image, uint64_t return_address)
{
    /* Bit 0 marks Thumb, MIPS16 and microMIPS code. In standard MIPS code the instruction ahead of
     * the return address is the delay slot, and the call is the one before that. */
    bool compressed = return_address & 1;
    if (image->machine == EM_MIPS)
        return return_address - (compressed                                    ? 3
                                 : follows_compact_call(image, return_address) ? 4
                                                                               : 8);
    return return_address - (image->machine == EM_ARM && compressed ? 2 : 1);
}

/* The length of `call *operand` that starts with these bytes; 0 for another instruction. */
static size_t x86_indirect_call_length(const uint8_t *bytes, size_t size)
{
    unsigned mode = bytes[1] >> 6, base = bytes[1] & 7;
    if (bytes[0] != X86_INDIRECT || (bytes[1] >> 3 & 7) != 2)
        return 0;
    bool has_index = mode != 3 && base == 4;
    if (has_index && size > 2)
        base = bytes[2] & 7;
    return 2u + has_index + (mode == 1 ? 1u : mode == 2 || (mode == 0 && base == 5) ? 4u : 0u);
}

/* Linux patches some calls into shorter ones as it boots. */
static bool ends_with_x86_call(const uint8_t *end, size_t room, bool in_kernel)
{
    for (size_t back = 2; back <= MIN_OF(room, (size_t)LONGEST_X86_CALL); back++) {
        size_t length = *(end - back) == X86_CALL ? 5 : x86_indirect_call_length(end - back, back);
        if (length == back || (in_kernel && length > back))
            return true;
    }
    return false;
}

static bool is_mips_call(uint32_t word)
{
    unsigned opcode = word >> 26;
    return opcode == 0x03 || opcode == 0x1d ||           /* jal, jalx */
           (opcode == 0 && (word & 0x3f) == 0x09) ||     /* jalr */
           (opcode == 1 && (word >> 16 & 0x1c) == 0x10); /* bal and its conditional forms */
}

/* bl, blx, and the `mov lr, pc` ahead of a jump on old cores. */
static bool is_arm_call(uint32_t before, uint32_t word)
{
    return (word & 0x0f000000) == 0x0b000000 || (word & 0xfe000000) == 0xfa000000 ||
           (word & 0x0ffffff0) == 0x012fff30 || (before & 0x0fffffff) == 0x01a0e00f;
}

static bool is_thumb_call(uint32_t halves, bool big_endian)
{
    uint32_t first = big_endian ? halves >> 16 : halves & 0xffff,
             last = big_endian ? halves & 0xffff : halves >> 16;
    return (last & 0xff87) == 0x4780 || ((first & 0xf800) == 0xf000 && (last & 0xc000) == 0xc000);
}

/* bl, blr, and blr with a signed pointer. */
static bool is_aarch64_call(uint32_t word)
{
    return word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000;
}

/* Any branch with the link bit. */
static bool is_powerpc_call(uint32_t word)
{
    return (word & 1) && (word >> 26 == 16 || word >> 26 == 18 || word >> 26 == 19);
}

static enum verdict verdict_of(bool yes)
{
    return yes ? VERDICT_YES : VERDICT_NO;
}

enum verdict image_follows_call(const struct image *image, uint64_t return_address, bool in_kernel)
{
    bool is_x86 = image_is_x86(image);
    uint64_t address = is_x86 ? return_address : return_address & ~(uint64_t)1;
    const struct image_code *code = image_code_at(image, address - 1);
    if (!code || !code->bytes)
        return VERDICT_UNKNOWN;
    size_t room = (size_t)(address - code->address);
    const uint8_t *end = code->bytes + room;
    if (is_x86)
        return verdict_of(ends_with_x86_call(end, room, in_kernel));

    bool big_endian = image_code_is_big_endian(image), compressed = return_address & 1;
    uint32_t last = room >= 4 ? load_u32(end - 4, big_endian) : 0,
             before = room >= 8 ? load_u32(end - 8, big_endian) : 0;
    bool aligned = return_address % 4 == 0;
    switch (image->machine) {
    case EM_MIPS:
        return compressed ? VERDICT_UNKNOWN
                          : verdict_of(aligned && (is_mips_call(before) ||
                                                   follows_compact_call(image, return_address)));
    case EM_ARM:
        return verdict_of(compressed ? is_thumb_call(last, big_endian)
                                     : aligned && is_arm_call(before, last));
    case EM_AARCH64:
        return verdict_of(aligned && is_aarch64_call(last));
    case EM_PPC:
    case EM_PPC64:
        return verdict_of(aligned && is_powerpc_call(last));
    default:
        return VERDICT_UNKNOWN;
    }
}

/* In a stripped file, x86's alignment and a return just ahead are the only signs. */
bool image_may_start_function(const struct image *image, uint64_t address)
{
    const struct function *function = functions_find(&image->functions, address);
    if (function)
        return (function->address ^ address) <= 1;
    const struct image_code *code = image_code_at(image, address - 1);
    if (!image_is_x86(image))
        return false;
    return address % 16 == 0 ||
           (code && code->bytes && code->bytes[address - 1 - code->address] == X86_RETURN);
}
