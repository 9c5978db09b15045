#include "symbols/machines/machine.h"

/* The top four bits are 9 for 32R6 and 10 for 64R6. */
bool mips_is_release_6(uint32_t elf_flags)
{
    return elf_flags >> 28 >= 9;
}

/* Release 6 has calls with no delay slot: balc and jialc. */
static bool follows_compact_call(const struct return_site *site)
{
    uint32_t word = word_before(site, 4);
    return mips_is_release_6(site->elf_flags) && (word >> 26 == 0x3a || word >> 21 == 0x7c0);
}

/* In standard code, the delay slot lies between the call and the return address. */
static unsigned call_distance(const struct return_site *site)
{
    return site->address & 1 ? 3 : follows_compact_call(site) ? 4 : 8;
}

static bool is_call(uint32_t word)
{
    unsigned opcode = word >> 26;
    return opcode == 0x03 || opcode == 0x1d ||           /* jal, jalx */
           (opcode == 0 && (word & 0x3f) == 0x09) ||     /* jalr */
           (opcode == 1 && (word >> 16 & 0x1c) == 0x10); /* bal and its conditional forms */
}

/* jalrc, or jalr or jal and a delay slot. */
static bool follows_mips16_call(const struct return_site *site)
{
    return (half_before(site, 2) & 0xf8ff) == 0xe8c0 || (half_before(site, 4) & 0xf8ff) == 0xe840 ||
           half_before(site, 6) >> 11 == 3;
}

static enum verdict follows_call(const struct return_site *site)
{
    if (site->address & 1)
        return site->elf_flags & MIPS_FLAG_MICROMIPS ? VERDICT_UNKNOWN
                                                     : verdict_of(follows_mips16_call(site));
    return verdict_of(site->address % 4 == 0 &&
                      (is_call(word_before(site, 8)) || follows_compact_call(site)));
}

/* lui t7, high; lw or ld t9, low(t7); jr t9; addiu */
static struct plt_stub decode_stub(struct stub_site site)
{
    uint32_t high = cursor_u32(&site.code), load = cursor_u32(&site.code);
    if (high >> 16 != 0x3c0f || (load >> 16 != 0x8df9 && load >> 16 != 0xddf9))
        return (struct plt_stub){0};
    return (struct plt_stub){extend_sign(high << 16, 32) + extend_sign(load, 16), USUAL_STUB_SIZE};
}

static const struct relocation_kind relocations[] = {
    {2, 32, RELOCATION_SET}, {18, 64, RELOCATION_SET}, {0}};

#define SIGNAL_FRAME(call, offset, pc_offset, address_bytes)                                       \
    {                                                                                              \
        {MACHINE_CODE(call "\x02\x24\x0c\0\0\0")}, 8, offset,                                      \
            REGISTER_LIST(NO_REGISTER, REGISTERS_1_TO_31), pc_offset, address_bytes                \
    }

/* sigreturn and rt_sigreturn of o32, and those of n64 and n32. */
static const struct signal_frame signal_frames[] = {SIGNAL_FRAME("\x17\x10", 40, 32, 4),
                                                    SIGNAL_FRAME("\x61\x10", 192, 184, 4),
                                                    SIGNAL_FRAME("\x5b\x14", 192, 768, 8),
                                                    SIGNAL_FRAME("\x43\x18", 176, 752, 4),
                                                    {.width = 0}};

static const struct convention convention = {
    .decode = mips_decode,
    .stack_pointer = 29,
    .link = 31,
    .frame_pointer = 30,
    .preserved = REGISTER_RANGE(16, 23) | REGISTER_BIT(30),
    .dwarf_registers = REGISTER_LIST(0, REGISTERS_1_TO_31),
    .perf_registers = REGISTER_LIST(REGISTER_PC, REGISTERS_1_TO_31),
    .signal_frames = signal_frames,
};

const struct machine machine_mips = {
    .number = 8,
    .architecture = "mips",
    .has_mode_bit = true,
    .sign_extends_addresses = true,
    .modules_start_with_code = true,
    .call_distance = call_distance,
    .follows_call = follows_call,
    .decode_stub = decode_stub,
    .relocations = relocations,
    .convention = &convention,
};
