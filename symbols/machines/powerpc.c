#include "symbols/machines/machine.h"

/* Any branch with the link bit is a call. */
static enum verdict follows_call(const struct return_site *site)
{
    uint32_t word = word_before(site, 4), opcode = word >> 26;
    return verdict_of(site->address % 4 == 0 && (word & 1) &&
                      (opcode == 16 || opcode == 18 || opcode == 19));
}

/* lis r11, high; lwz r11, low(r11); mtctr; bctr. Position-independent stubs have labels instead. */
static struct plt_stub decode_stub(struct stub_site site)
{
    uint32_t high = cursor_u32(&site.code), load = cursor_u32(&site.code);
    if (high >> 16 != 0x3d60 || load >> 16 != 0x816b || cursor_u32(&site.code) != 0x7d6903a6)
        return (struct plt_stub){0};
    return (struct plt_stub){(high << 16) + extend_sign(load, 16), USUAL_STUB_SIZE};
}

static const struct relocation_kind relocations_32[] = {
    {1, 32, RELOCATION_SET}, {24, 32, RELOCATION_SET}, {0}};
static const struct relocation_kind relocations_64[] = {{1, 32, RELOCATION_SET},
                                                        {24, 32, RELOCATION_SET},
                                                        {38, 64, RELOCATION_SET},
                                                        {43, 64, RELOCATION_SET},
                                                        {0}};

#define CONVENTION                                                                                 \
    .decode = powerpc_decode, .stack_pointer = 1, .link = POWERPC_LINK, .frame_pointer = 31,       \
    .preserved = REGISTER_RANGE(14, 31), .has_back_chain = true,                                   \
    .dwarf_registers = REGISTER_LIST(0, REGISTERS_1_TO_31), .dwarf_link = 65,                      \
    .perf_registers = SAVED_REGISTERS
#define SAVED_REGISTERS                                                                            \
    REGISTER_LIST(0, REGISTERS_1_TO_31, REGISTER_PC, UNUSED_2, NO_REGISTER, POWERPC_LINK)

static const struct signal_frame signal_frames_64[] = {
    {{MACHINE_CODE("\x80\0\x21\x38\xac\0\0\x38\x02\0\0\x44")}, 8, 360, SAVED_REGISTERS, 0, 0},
    {.width = 0}};

static const struct convention convention_32 = {CONVENTION, .return_word = 1};
static const struct convention convention_64 = {CONVENTION, .return_word = 2,
                                                .signal_frames = signal_frames_64};

const struct machine machine_powerpc = {
    .number = 20,
    .architecture = "powerpc",
    .word_size = 4,
    .has_stubs_in_text = true,
    .has_movable_kernel = true,
    .follows_call = follows_call,
    .decode_stub = decode_stub,
    .relocations = relocations_32,
    .convention = &convention_32,
};

const struct machine machine_powerpc64 = {
    .number = 21,
    .architecture = "powerpc",
    .word_size = 8,
    .has_function_descriptors = true,
    .has_stubs_in_text = true,
    .has_movable_kernel = true,
    .follows_call = follows_call,
    .relocations = relocations_64,
    .convention = &convention_64,
};
