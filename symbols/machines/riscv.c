#include "symbols/machines/machine.h"

/* jal and jalr that link, and their compressed forms. RV64 has another use for that of jal, which
 * passes too. */
static enum verdict follows_call(const struct return_site *site)
{
    uint32_t word = word_before(site, 4), half = half_before(site, 2);
    return verdict_of(site->address % 2 == 0 &&
                      (((word & 0x77) == 0x67 && word & 0xf80) ||
                       ((half & 0xf07f) == 0x9002 && half & 0xf80) || (half & 0xe003) == 0x2001));
}

/* auipc t3, high; lw or ld t3, low(t3); jalr; nop */
static struct plt_stub decode_stub(struct stub_site site)
{
    uint32_t high = cursor_u32(&site.code), load = cursor_u32(&site.code);
    if ((high & 0xfff) != 0xe17 || (load & 0xfefff) != 0xe2e03)
        return (struct plt_stub){0};
    return (struct plt_stub){site.address + extend_sign(high & 0xfffff000, 32) +
                                 extend_sign(load >> 20, 12),
                             USUAL_STUB_SIZE};
}

/* R_RISCV_32 and _64, _ADD8 to _ADD64, _SUB8 to _SUB64, and _SET_ULEB128 and _SUB_ULEB128. */
static const struct relocation_kind relocations[] = {{1, 32, RELOCATION_SET},
                                                     {2, 64, RELOCATION_SET},
                                                     {33, 8, RELOCATION_ADD},
                                                     {34, 16, RELOCATION_ADD},
                                                     {35, 32, RELOCATION_ADD},
                                                     {36, 64, RELOCATION_ADD},
                                                     {37, 8, RELOCATION_SUBTRACT},
                                                     {38, 16, RELOCATION_SUBTRACT},
                                                     {39, 32, RELOCATION_SUBTRACT},
                                                     {40, 64, RELOCATION_SUBTRACT},
                                                     {60, 0, RELOCATION_SET},
                                                     {61, 0, RELOCATION_SUBTRACT},
                                                     {0}};

static const struct signal_frame signal_frames[] = {{{MACHINE_CODE("\x93\x08\xb0\x08\x73\0\0\0")},
                                                     8,
                                                     304,
                                                     REGISTER_LIST(REGISTER_PC, REGISTERS_1_TO_31),
                                                     0,
                                                     8},
                                                    {{MACHINE_CODE("\x93\x08\xb0\x08\x73\0\0\0")},
                                                     4,
                                                     288,
                                                     REGISTER_LIST(REGISTER_PC, REGISTERS_1_TO_31),
                                                     0,
                                                     4},
                                                    {.width = 0}};

static const struct convention convention = {
    .decode = riscv_decode,
    .stack_pointer = 2,
    .link = 1,
    .frame_pointer = 8,
    .preserved = REGISTER_RANGE(8, 9) | REGISTER_RANGE(18, 27),
    .saved_pointer_word = -2,
    .return_word = -1,
    .record_ends_frame = true,
    .linux_starts_with_link = true,
    .dwarf_registers = REGISTER_LIST(0, REGISTERS_1_TO_31),
    .perf_registers = REGISTER_LIST(REGISTER_PC, REGISTERS_1_TO_31),
    .signal_frames = signal_frames,
};

const struct machine machine_riscv = {
    .number = 243,
    .architecture = "riscv",
    .follows_call = follows_call,
    .decode_stub = decode_stub,
    .relocations = relocations,
    .convention = &convention,
};
