#include "symbols/machines/machine.h"

enum {
    X86_RETURN = 0xc3,
    X86_CALL = 0xe8,
    X86_INDIRECT = 0xff,
    LONGEST_CALL = 7
};

/* The length of `call *operand` that starts with these bytes; 0 for another instruction. */
static size_t indirect_call_length(const uint8_t *bytes, size_t size)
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
static enum verdict follows_call(const struct return_site *site)
{
    const uint8_t *end = site->before.data + site->before.size;
    for (size_t back = 2; back <= MIN_OF(site->before.size, (size_t)LONGEST_CALL); back++) {
        size_t length = *(end - back) == X86_CALL ? 5 : indirect_call_length(end - back, back);
        if (length == back || (site->in_kernel && length > back))
            return VERDICT_YES;
    }
    return VERDICT_NO;
}

/* The only signs are the usual alignment of functions, and a return instruction just before. */
static bool may_start_function(const struct return_site *site)
{
    return site->address % 16 == 0 ||
           (site->before.size > 0 && site->before.data[site->before.size - 1] == X86_RETURN);
}

/* [endbr] [bnd] jmp *slot, and then either padding to 8 bytes or the lazy half. */
static struct plt_stub decode_stub(struct stub_site site)
{
    size_t start = site.code.position;
    if (start % 8 != 0)
        return (struct plt_stub){0};
    struct bytes bytes = {site.code.data, site.code.size};
    bool is_marked = bytes_hold(bytes, start, "\xf3\x0f\x1e");
    cursor_take(&site.code, is_marked ? 4 : 0);
    cursor_take(&site.code, bytes_hold(bytes, site.code.position, "\xf2"));
    uint16_t jump = cursor_u16(&site.code);
    uint64_t slot = extend_sign(cursor_u32(&site.code), 32);
    if (jump == 0x25ff && site.machine == &machine_x86_64)
        slot += site.address + (site.code.position - start);
    else if (jump == 0xa3ff && site.got)
        slot += *site.got;
    else if (jump != 0x25ff)
        return (struct plt_stub){0};
    bool is_long = is_marked || bytes_hold(bytes, site.code.position, "\x68");
    return (struct plt_stub){slot, is_long ? USUAL_STUB_SIZE : USUAL_STUB_SIZE / 2};
}

static const struct relocation_kind relocations_32[] = {{1, 32, RELOCATION_SET}, {0}};
static const struct relocation_kind relocations_64[] = {
    {1, 64, RELOCATION_SET}, {10, 32, RELOCATION_SET}, {11, 32, RELOCATION_SET}, {0}};

#define SAVED_32 REGISTER_LIST(7, 6, 5, 4, 3, 2, 1, 0, UNUSED_2, REGISTER_PC)
#define SAVED_64 REGISTER_LIST(8, 9, 10, 11, 12, 13, 14, 15, 7, 6, 5, 3, 2, 0, 1, 4, REGISTER_PC)

static const struct signal_frame signal_frames_32[] = {
    {{MACHINE_CODE("\xb8\xad\0\0\0\xcd\x80")}, 4, 176, SAVED_32, 0, 0},
    {{MACHINE_CODE("\x58\xb8\x77\0\0\0\xcd\x80")}, 4, 20, SAVED_32, 0, 0},
    {.width = 0}};
static const struct signal_frame signal_frames_64[] = {
    {{MACHINE_CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05")}, 8, 40, SAVED_64, 0, 0},
    {{MACHINE_CODE("\xb8\x0f\0\0\0\x0f\x05")}, 8, 40, SAVED_64, 0, 0},
    {.width = 0}};

/* The two instructions that make a frame, if they are together, and the return. */
static const struct bytes frameless_32[] = {
    {MACHINE_CODE("\x55\x89\xe5")}, {MACHINE_CODE("\x89\xe5")}, {MACHINE_CODE("\xc3")}, {0}};
static const struct bytes frameless_64[] = {{MACHINE_CODE("\x55\x48\x89\xe5")},
                                            {MACHINE_CODE("\x48\x89\xe5")},
                                            {MACHINE_CODE("\xc3")},
                                            {0}};

#define CONVENTION                                                                                 \
    .decode = x86_decode, .stack_pointer = 4, .link = X86_LINK, .frame_pointer = 5,                \
    .return_word = 1, .record_ends_frame = true, .pushes_return_address = true,                    \
    .has_exact_tables = true,                                                                      \
    .perf_registers = REGISTER_LIST(0, 3, 1, 2, 6, 7, 5, 4, REGISTER_PC, NO_REGISTER, UNUSED_2,    \
                                    UNUSED_2, UNUSED_2, 8, 9, 10, 11, 12, 13, 14, 15)

static const struct convention convention_32 = {
    CONVENTION,
    .preserved = REGISTER_BIT(3) | REGISTER_RANGE(5, 7),
    .dwarf_registers = REGISTER_LIST(0, 1, 2, 3, 4, 5, 6, 7, X86_LINK),
    .signal_frames = signal_frames_32,
    .known_frameless = frameless_32,
};

static const struct convention convention_64 = {
    CONVENTION,
    .preserved = REGISTER_BIT(3) | REGISTER_BIT(5) | REGISTER_RANGE(12, 15),
    .dwarf_registers =
        REGISTER_LIST(0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15, X86_LINK),
    .signal_frames = signal_frames_64,
    .known_frameless = frameless_64,
};

const struct machine machine_i386 = {
    .number = 3,
    .architecture = "x86",
    .word_size = 4,
    .is_always_little_endian = true,
    .has_unaligned_code = true,
    .modules_start_with_code = true,
    .follows_call = follows_call,
    .may_start_function = may_start_function,
    .decode_stub = decode_stub,
    .relocations = relocations_32,
    .convention = &convention_32,
};

const struct machine machine_x86_64 = {
    .number = 62,
    .architecture = "x86",
    .word_size = 8,
    .is_always_little_endian = true,
    .has_unaligned_code = true,
    .modules_start_with_code = true,
    .follows_call = follows_call,
    .may_start_function = may_start_function,
    .decode_stub = decode_stub,
    .relocations = relocations_64,
    .convention = &convention_64,
};
