#include "symbols/machines/machine.h"

/* bl, blr, and blr with a signed pointer. */
static enum verdict follows_call(const struct return_site *site)
{
    uint32_t word = word_before(site, 4);
    return verdict_of(site->address % 4 == 0 &&
                      (word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000));
}

/* [bti] adrp x16; ldr x17, [x16, offset]; add; [autia1716] br */
static struct plt_stub decode_stub(struct stub_site site)
{
    uint32_t page = cursor_u32(&site.code);
    bool is_marked = page == 0xd503245f;
    page = is_marked ? cursor_u32(&site.code) : page;
    uint32_t load = cursor_u32(&site.code);
    cursor_u32(&site.code);
    bool is_signed = cursor_u32(&site.code) == 0xd503219f;
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return (struct plt_stub){0};
    uint64_t pages = extend_sign((page >> 3 & 0x1ffffc) | (page >> 29 & 3), 21);
    return (struct plt_stub){(((site.address + (is_marked ? 4 : 0)) >> 12) + pages) * 4096 +
                                 (uint64_t)(load >> 10 & 0xfff) * 8,
                             USUAL_STUB_SIZE + (is_marked || is_signed ? 8u : 0u)};
}

static const struct relocation_kind relocations[] = {
    {257, 64, RELOCATION_SET}, {258, 32, RELOCATION_SET}, {0}};

static const struct signal_frame signal_frames[] = {{{MACHINE_CODE("\x68\x11\x80\xd2\x01\0\0\xd4")},
                                                     8,
                                                     312,
                                                     REGISTER_LIST(0, REGISTERS_1_TO_31),
                                                     568,
                                                     0},
                                                    {.width = 0}};

static const struct convention convention = {
    .decode = aarch64_decode,
    .stack_pointer = 31,
    .link = 30,
    .frame_pointer = 29,
    .preserved = REGISTER_RANGE(19, 29),
    .return_word = 1,
    .signs_return_addresses = true,
    .dwarf_registers = REGISTER_LIST(0, REGISTERS_1_TO_31),
    .perf_registers = REGISTER_LIST(0, REGISTERS_1_TO_31, REGISTER_PC),
    .signal_frames = signal_frames,
};

const struct machine machine_aarch64 = {
    .number = 183,
    .architecture = "arm",
    .word_size = 8,
    .has_little_endian_code = true,
    .has_mapping_symbols = true,
    .follows_call = follows_call,
    .decode_stub = decode_stub,
    .relocations = relocations,
    .convention = &convention,
};
