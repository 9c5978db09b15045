/* Names PLT stubs. Linkers differ in their order and size, so each is decoded to find the GOT slot
 * that it jumps through, and the slot's relocation gives the name. */
#include "symbols/elf/elf_file.h"

#include <string.h>

#include "base/text.h"
#include "symbols/disassembly/calls.h"

enum {
    STUB_SIZE = 16
};

struct stubs {
    struct image *image;
    struct table slots;            /* address, to the name of what it holds */
    const struct elf_section *got; /* from which i386 stubs count; or NULL */
};

/* A `size` of 0 says that none starts here. */
struct stub {
    uint64_t slot, size;
};

static uint64_t extend_sign(uint64_t value, unsigned bits)
{
    uint64_t sign = (uint64_t)1 << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* [endbr] [bnd] jmp *slot, and then either padding to 8 bytes or the lazy half. */
static struct stub decode_x86(const struct stubs *stubs, struct cursor code, uint64_t address)
{
    size_t start = code.position;
    struct bytes bytes = {code.data, code.size};
    bool is_marked = bytes_hold(bytes, start, "\xf3\x0f\x1e");
    cursor_take(&code, is_marked ? 4 : 0);
    cursor_take(&code, bytes_hold(bytes, code.position, "\xf2"));
    uint16_t jump = cursor_u16(&code);
    uint64_t slot = extend_sign(cursor_u32(&code), 32);
    if (jump == 0x25ff && stubs->image->machine == EM_X86_64)
        slot += address + (code.position - start);
    else if (jump == 0xa3ff && stubs->got)
        slot += stubs->got->address;
    else if (jump != 0x25ff)
        return (struct stub){0};
    bool is_long = is_marked || bytes_hold(bytes, code.position, "\x68");
    return (struct stub){slot, is_long ? STUB_SIZE : STUB_SIZE / 2};
}

/* [bti] adrp x16; ldr x17, [x16, offset]; add; [autia1716] br */
static struct stub decode_aarch64(struct cursor code, uint64_t address)
{
    uint32_t page = cursor_u32(&code);
    bool is_marked = page == 0xd503245f;
    page = is_marked ? cursor_u32(&code) : page;
    uint32_t load = cursor_u32(&code);
    cursor_u32(&code);
    bool is_signed = cursor_u32(&code) == 0xd503219f;
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return (struct stub){0};
    uint64_t pages = extend_sign((page >> 3 & 0x1ffffc) | (page >> 29 & 3), 21);
    return (struct stub){(((address + (is_marked ? 4 : 0)) >> 12) + pages) * 4096 +
                             (uint64_t)(load >> 10 & 0xfff) * 8,
                         STUB_SIZE + (is_marked || is_signed ? 8u : 0u)};
}

/* [Thumb's bx pc; nop] add ip, pc, N; add ip, ip, N...; ldr pc, [ip, N]! */
static struct stub decode_arm(struct cursor code, uint64_t address)
{
    struct cursor ahead = code;
    unsigned thumb_size = cursor_u16(&ahead) == 0x4778 ? 4 : 0;
    cursor_take(&code, thumb_size);
    struct stub stub = {address + thumb_size + 8, 4};
    uint32_t word = cursor_u32(&code);
    for (uint32_t add = 0xe28fc; word >> 12 == add && stub.size < STUB_SIZE; add = 0xe28cc) {
        uint64_t value = word & 0xff;
        stub.slot += (value | value << 32) >> 2 * (word >> 8 & 15);
        stub.size += 4;
        word = cursor_u32(&code);
    }
    stub.slot += word & 0xfff;
    return stub.size > 4 && word >> 12 == 0xe5bcf ? (struct stub){stub.slot, thumb_size + stub.size}
                                                  : (struct stub){0};
}

/* lui t7, high; lw or ld t9, low(t7); jr t9; addiu */
static struct stub decode_mips(struct cursor code)
{
    uint32_t high = cursor_u32(&code), load = cursor_u32(&code);
    if (high >> 16 != 0x3c0f || (load >> 16 != 0x8df9 && load >> 16 != 0xddf9))
        return (struct stub){0};
    return (struct stub){extend_sign(high << 16, 32) + extend_sign(load, 16), STUB_SIZE};
}

/* lis r11, high; lwz r11, low(r11); mtctr; bctr. Position-independent stubs have labels instead. */
static struct stub decode_powerpc(struct cursor code)
{
    uint32_t high = cursor_u32(&code), load = cursor_u32(&code);
    if (high >> 16 != 0x3d60 || load >> 16 != 0x816b || cursor_u32(&code) != 0x7d6903a6)
        return (struct stub){0};
    return (struct stub){(high << 16) + extend_sign(load, 16), STUB_SIZE};
}

/* auipc t3, high; lw or ld t3, low(t3); jalr; nop */
static struct stub decode_riscv(struct cursor code, uint64_t address)
{
    uint32_t high = cursor_u32(&code), load = cursor_u32(&code);
    if ((high & 0xfff) != 0xe17 || (load & 0xfefff) != 0xe2e03)
        return (struct stub){0};
    return (struct stub){address + extend_sign(high & 0xfffff000, 32) + extend_sign(load >> 20, 12),
                         STUB_SIZE};
}

static struct stub decode(const struct stubs *stubs, struct cursor code, uint64_t address)
{
    switch (stubs->image->machine) {
    case EM_386:
    case EM_X86_64:
        return code.position % 8 ? (struct stub){0} : decode_x86(stubs, code, address);
    case EM_AARCH64:
        return decode_aarch64(code, address);
    case EM_ARM:
        return decode_arm(code, address);
    case EM_MIPS:
        return decode_mips(code);
    case EM_PPC:
        return decode_powerpc(code);
    case MACHINE_RISCV:
        return decode_riscv(code, address);
    default:
        return (struct stub){0};
    }
}

static bool add_stub(struct image *image, const char *name, uint64_t address, uint64_t size)
{
    if (!elf_use_name(image, name))
        return true;
    name = arena_format(&image->arena, "%.*s@plt", (int)strcspn(name, "@"), name);
    return name &&
           functions_add(&image->functions,
                         (struct raw_symbol){.address = address, .size = size, .name = name});
}

static bool name_plt(const struct stubs *stubs, const struct elf_section *section)
{
    struct image *image = stubs->image;
    struct bytes bytes = elf_section_bytes(image, section);
    for (uint64_t offset = 0; offset < bytes.size;) {
        uint64_t address = section->address + offset;
        struct stub stub =
            decode(stubs, cursor_at(bytes, offset, image_code_is_big_endian(image)), address);
        if (image->address_bytes == 4)
            stub.slot = (uint32_t)stub.slot;
        const char **name = table_find(&stubs->slots, &stub.slot, sizeof stub.slot);
        if (stub.size > 0 && name && !add_stub(image, *name, address, stub.size))
            return false;
        offset += MAX_OF(stub.size, 4u);
    }
    return true;
}

/* A slot for one of the file's own indirect functions has no symbol, only its resolver's address.
 * Without addends, that is in the slot. */
static const char *name_in_slot(const struct stubs *stubs, const struct elf_relocations *list,
                                const struct elf_relocation *relocation)
{
    const struct image *image = stubs->image;
    if (*relocation->name)
        return relocation->name;
    uint64_t resolver = relocation->addend;
    if (!list->has_addends && stubs->got) {
        struct cursor slot = cursor_at(elf_section_bytes(image, stubs->got),
                                       relocation->offset - stubs->got->address, image->big_endian);
        resolver = cursor_word(&slot, image->address_bytes);
        resolver -= image->machine == EM_ARM ? resolver % 2 : 0;
    }
    const char **name = table_find(&image->elf->indirect, &resolver, sizeof resolver);
    return name ? *name : NULL;
}

static bool list_slots(struct stubs *stubs, const struct elf_section *section)
{
    struct elf_relocations list;
    if (!section->loaded || !elf_relocations_open(&list, stubs->image, section))
        return true;
    for (size_t i = 0; i < list.count; i++) {
        struct elf_relocation relocation = elf_relocation_at(&list, i);
        const char *name = name_in_slot(stubs, &list, &relocation), **slot;
        if (!name)
            continue;
        slot = table_get(&stubs->slots, &relocation.offset, sizeof relocation.offset, sizeof *slot,
                         NULL);
        if (!slot)
            return false;
        *slot = name;
    }
    return true;
}

/* MIPS's own lazy stubs have no relocations. The value of an undefined symbol is its stub. */
static bool name_mips_stubs(struct image *image)
{
    const struct elf_section *stubs = elf_section_named(image, ".MIPS.stubs"),
                             *table = elf_section_of_type(image, SHT_DYNSYM);
    Elf_Data *data = stubs && table ? elf_getdata(table->handle, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_string_at(image, table->header.sh_link, symbol.st_name);
        if (name && symbol.st_shndx == SHN_UNDEF &&
            symbol.st_value - stubs->address < stubs->header.sh_size &&
            !add_stub(image, name, symbol.st_value, STUB_SIZE))
            return false;
    }
    return true;
}

/* PowerPC's linkers put them at the end of other code. */
static bool holds_stubs(const struct image *image, const struct elf_section *section)
{
    return section->header.sh_flags & SHF_EXECINSTR &&
           (image->machine == EM_PPC || text_starts_with(section->name, ".plt") ||
            strcmp(section->name, ".iplt") == 0);
}

bool elf_file_name_stubs(struct image *image)
{
    if (image->kind == IMAGE_RELOCATABLE)
        return true;
    const struct elf_section *sections = image->elf->sections.items,
                             *got = elf_section_named(image, ".got.plt");
    got = got ? got : elf_section_named(image, ".got");
    struct stubs stubs = {.image = image, .got = got};
    bool ok = name_mips_stubs(image);
    for (size_t i = 0; ok && i < image->elf->sections.count; i++)
        ok = list_slots(&stubs, &sections[i]);
    for (size_t i = 0; ok && i < image->elf->sections.count; i++)
        if (table_count(&stubs.slots) > 0 && holds_stubs(image, &sections[i]))
            ok = name_plt(&stubs, &sections[i]);
    table_free(&stubs.slots);
    return ok;
}
