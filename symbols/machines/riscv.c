#include "symbols/machines/machine.h"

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

/* R_RISCV_32 and _64, _ADD8 to _ADD64, and _SUB8 to _SUB64. */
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
                                                     {0}};

const struct machine machine_riscv = {
    .number = 243,
    .architecture = "riscv",
    .decode_stub = decode_stub,
    .relocations = relocations,
};
