#include "symbols/machines/machine.h"

static unsigned call_distance(const struct return_site *site)
{
    return site->address & 1 ? 2 : 1;
}

/* bl, blx, and the `mov lr, pc` ahead of a jump on old cores. */
static bool is_arm_call(uint32_t before, uint32_t word)
{
    return (word & 0x0f000000) == 0x0b000000 || (word & 0xfe000000) == 0xfa000000 ||
           (word & 0x0ffffff0) == 0x012fff30 || (before & 0x0fffffff) == 0x01a0e00f;
}

static bool is_thumb_call(uint32_t first, uint32_t last)
{
    return (last & 0xff87) == 0x4780 || ((first & 0xf800) == 0xf000 && (last & 0xc000) == 0xc000);
}

static enum verdict follows_call(const struct return_site *site)
{
    return verdict_of(site->address & 1
                          ? is_thumb_call(half_before(site, 4), half_before(site, 2))
                          : site->address % 4 == 0 &&
                                is_arm_call(word_before(site, 8), word_before(site, 4)));
}

/* [Thumb's bx pc; nop] add ip, pc, N; add ip, ip, N...; ldr pc, [ip, N]! */
static struct plt_stub decode_stub(struct stub_site site)
{
    struct cursor ahead = site.code;
    unsigned thumb_size = cursor_u16(&ahead) == 0x4778 ? 4 : 0;
    cursor_take(&site.code, thumb_size);
    struct plt_stub stub = {site.address + thumb_size + 8, 4};
    uint32_t word = cursor_u32(&site.code);
    for (uint32_t add = 0xe28fc; word >> 12 == add && stub.size < USUAL_STUB_SIZE; add = 0xe28cc) {
        uint64_t value = word & 0xff;
        stub.slot += (value | value << 32) >> 2 * (word >> 8 & 15);
        stub.size += 4;
        word = cursor_u32(&site.code);
    }
    stub.slot += word & 0xfff;
    return stub.size > 4 && word >> 12 == 0xe5bcf
               ? (struct plt_stub){stub.slot, thumb_size + stub.size}
               : (struct plt_stub){0};
}

static const struct relocation_kind relocations[] = {{2, 32, RELOCATION_SET}, {0}};

#define SIGNAL_FRAME(code, offset)                                                                 \
    {                                                                                              \
        {MACHINE_CODE(code)}, 4, offset, REGISTER_LIST(0, REGISTERS_1_TO_14, REGISTER_PC), 0, 0    \
    }

/* sigreturn and rt_sigreturn, in ARM and in Thumb. */
static const struct signal_frame signal_frames[] = {SIGNAL_FRAME("\x77\x70\xa0\xe3\0\0\0\xef", 32),
                                                    SIGNAL_FRAME("\xad\x70\xa0\xe3\0\0\0\xef", 160),
                                                    SIGNAL_FRAME("\x4f\xf0\x77\x07\0\xdf", 32),
                                                    SIGNAL_FRAME("\x4f\xf0\xad\x07\0\xdf", 160),
                                                    {.width = 0}};

/* Each compiler and mode has its own frame record, so none is given. A 64-bit kernel has the
 * program counter of a 32-bit program at 32. */
static const struct convention convention = {
    .decode = arm_decode,
    .stack_pointer = 13,
    .link = 14,
    .frame_pointer = 11,
    .preserved = REGISTER_RANGE(4, 11),
    .dwarf_registers = REGISTER_LIST(0, REGISTERS_1_TO_14, REGISTER_PC),
    .perf_registers =
        REGISTER_LIST(0, REGISTERS_1_TO_14, REGISTER_PC, UNUSED_8, UNUSED_8, REGISTER_PC),
    .signal_frames = signal_frames,
};

const struct machine machine_arm = {
    .number = 40,
    .architecture = "arm",
    .word_size = 4,
    .has_mode_bit = true,
    .has_mapping_symbols = true,
    .little_endian_code_flag = 0x00800000, /* BE8 */
    .call_distance = call_distance,
    .follows_call = follows_call,
    .decode_stub = decode_stub,
    .relocations = relocations,
    .convention = &convention,
};
