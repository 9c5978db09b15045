/* What profio knows about each CPU architecture.
 *
 * To add one, define its `struct machine` in a file of this folder, declare it below and list it in
 * machine.c. If Capstone can decode it, also give it a row in disassembly/disassembler.c. Any field
 * but the number may be left out, and the machine then lacks that feature. A quirk of one machine's
 * ELF files or module loader stays in elf/, with the code that it changes. */
#ifndef SYMBOLS_MACHINES_MACHINE_H
#define SYMBOLS_MACHINES_MACHINE_H

#include "symbols/machines/convention.h"

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_YES,
    VERDICT_NO
};

/* A return address, and the code that leads up to it. */
struct return_site {
    uint64_t address;
    struct bytes before; /* from the start of its section; empty if the file lacks the code */
    uint32_t elf_flags;
    bool big_endian, in_kernel;
};

/* A place in a PLT where a stub may start. */
struct stub_site {
    const struct machine *machine;
    struct cursor code;
    uint64_t address;
    const uint64_t *got; /* the address of the global offset table, or NULL */
};

/* A PLT stub jumps through a slot of the GOT. A `size` of 0 means that there is no stub. */
struct plt_stub {
    uint64_t slot, size;
};

enum {
    USUAL_STUB_SIZE = 16,
    MIPS_FLAG_MICROMIPS = 0x02000000 /* in e_flags; without it, compressed code is MIPS16 */
};

struct relocation_kind {
    unsigned type,
        bits; /* ELF's r_type, and the width of the field that it patches, or 0 for a LEB128 */
    enum relocation_operation {
        RELOCATION_SET,
        RELOCATION_ADD,
        RELOCATION_SUBTRACT
    } operation;
};

#define MACHINE_CODE(text) (const uint8_t *)(text), sizeof(text) - 1

struct machine {
    unsigned number;          /* ELF's e_machine */
    const char *architecture; /* the family, spelled as in struct profio_capture */
    unsigned word_size;       /* of a register; 0 if each file has its own */

    bool is_always_little_endian; /* so a capture's byte order is not compared with a file's */
    uint32_t
        little_endian_code_flag;   /* in e_flags; marks little-endian code beside big-endian data */
    bool has_little_endian_code;   /* whatever the byte order of the data is */
    bool has_unaligned_code;       /* instructions may start at any byte */
    bool has_mode_bit;             /* bit 0 of an address marks Thumb, MIPS16 or microMIPS */
    bool sign_extends_addresses;   /* 0x80001000 is the same as 0xffffffff80001000 */
    bool has_mapping_symbols;      /* "$a", "$t", "$x" and "$d" tell code from data */
    bool has_function_descriptors; /* "f" may be data that points to the code, which is ".f" */
    bool has_stubs_in_text;        /* call stubs lie among the functions, perhaps with labels */
    bool has_movable_kernel;       /* FreeBSD may relocate its kernel, and logs where to */
    bool modules_start_with_code;  /* Linux's loader puts no stubs ahead of a module's code */

    /* How many bytes before the return address the call instruction is. The default is 1. */
    unsigned (*call_distance)(const struct return_site *site);

    /* Whether the code before the return address is a call. */
    enum verdict (*follows_call)(const struct return_site *site);

    /* Whether a function may start at the address, in a file that has no symbol for it. */
    bool (*may_start_function)(const struct return_site *site);

    struct plt_stub (*decode_stub)(struct stub_site site);

    /* Those that the DWARF of a module uses. The list ends with an item of zeros. */
    const struct relocation_kind *relocations;

    /* Without it, stack copies are not unwound and chains are not repaired. */
    const struct convention *convention;
};

extern const struct machine machine_i386, machine_x86_64, machine_arm, machine_aarch64,
    machine_mips, machine_powerpc, machine_powerpc64, machine_riscv, machine_s390, machine_parisc,
    machine_unknown;

/* Both give &machine_unknown if there is no such machine. The second takes NULL too, and for a
 * `word_size` of 0 gives any one machine of the architecture. */
const struct machine *machine_numbered(unsigned number);
const struct machine *machine_named(const char *architecture, unsigned word_size);

bool mips_is_release_6(uint32_t elf_flags);

/* The 32-bit word that starts `distance` bytes before the return address, or 0 if there is none. */
static inline uint32_t word_before(const struct return_site *site, size_t distance)
{
    return site->before.size >= distance
               ? load_u32(site->before.data + site->before.size - distance, site->big_endian)
               : 0;
}

/* The same for 16 bits. */
static inline uint32_t half_before(const struct return_site *site, size_t distance)
{
    return site->before.size >= distance
               ? load_u16(site->before.data + site->before.size - distance, site->big_endian)
               : 0;
}

static inline enum verdict verdict_of(bool yes)
{
    return yes ? VERDICT_YES : VERDICT_NO;
}

#endif
