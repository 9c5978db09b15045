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

static enum verdict follows_call(const struct return_site *site)
{
    if (site->address & 1)
        return VERDICT_UNKNOWN;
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
};
