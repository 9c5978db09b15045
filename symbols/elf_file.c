#include "symbols/elf_file.h"

#include <string.h>

#include "base/error.h"

enum {
    SECTION_X86_64_UNWIND = 0x70000001
};

static enum profio_status fail_damaged(const struct image *image, const char *part,
                                       struct profio_error *error)
{
    return fail(error, PROFIO_ERROR_DAMAGED, image->path, "cut or damaged ELF file: bad %s", part);
}

static bool add_code(struct image *image, uint64_t address, uint64_t size)
{
    return size == 0 || vector_push(&image->pieces, (struct image_piece){address, size, 1, true});
}

/* libelf tends to take a table that runs past the end of the file for an empty one. */
static bool table_fits(const struct image *image, uint64_t offset, uint64_t count, uint64_t size)
{
    size_t file_size = image->input.bytes.size;
    return count == 0 || (offset <= file_size && count * size <= file_size - offset);
}

static void read_interpreter(struct image *image, const GElf_Phdr *segment)
{
    struct cursor cursor = cursor_at(image->input.bytes, segment->p_offset, false);
    const uint8_t *path = cursor_take(&cursor, segment->p_filesz);
    /* A separate debug file keeps the header and drops the bytes. */
    if (path && segment->p_filesz > 1 && path[0] == '/' &&
        memchr(path, 0, (size_t)segment->p_filesz))
        image->interpreter = (const char *)path;
}

static enum profio_status read_segments(struct image *image, struct profio_error *error)
{
    struct elf_file *elf = image->elf;
    size_t count;
    if (!table_fits(image, elf->header.e_phoff, elf->header.e_phnum, elf->header.e_phentsize) ||
        elf_getphdrnum(elf->handle, &count) != 0)
        return fail_damaged(image, "program headers", error);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf->handle, (int)i, &segment))
            return fail_damaged(image, "program headers", error);
        if (!vector_push(&elf->segments, segment))
            return fail_memory(error);
        if (segment.p_type == PT_INTERP)
            read_interpreter(image, &segment);
        if (segment.p_type != PT_LOAD)
            continue;
        image->lowest = MIN_OF(image->lowest, segment.p_vaddr);
        if (segment.p_flags & PF_X && !add_code(image, segment.p_vaddr, segment.p_memsz))
            return fail_memory(error);
    }
    return PROFIO_OK;
}

static enum profio_status read_sections(struct image *image, struct profio_error *error)
{
    struct elf_file *elf = image->elf;
    size_t count;
    if (!table_fits(image, elf->header.e_shoff, elf->header.e_shnum, elf->header.e_shentsize) ||
        elf_getshdrnum(elf->handle, &count) != 0)
        return fail_damaged(image, "section headers", error);
    for (size_t i = 0; i < count; i++) {
        struct elf_section section = {.handle = elf_getscn(elf->handle, i)};
        if (!section.handle || !gelf_getshdr(section.handle, &section.header))
            return fail_damaged(image, "section headers", error);
        section.address = section.header.sh_addr;
        section.loaded = section.header.sh_flags & SHF_ALLOC;
        if (!vector_push(&elf->sections, section))
            return fail_memory(error);
    }
    if (count > 0 && elf_getshdrstrndx(elf->handle, &elf->section_names) != 0)
        elf->section_names = 0;
    return PROFIO_OK;
}

/* The sections that FreeBSD's kernel linker loads. */
static bool module_loads(const struct image *image, const GElf_Shdr *header)
{
    uint32_t type = header->sh_type;
    return header->sh_flags & SHF_ALLOC && header->sh_size > 0 &&
           (type == SHT_PROGBITS || type == SHT_NOBITS || type == SHT_INIT_ARRAY ||
            type == SHT_FINI_ARRAY ||
            (image->machine == EM_X86_64 && type == SECTION_X86_64_UNWIND));
}

static bool lay_out_module(struct image *image)
{
    uint64_t cursor = image->lowest = 0;
    for (size_t i = 0; i < image->elf->sections.count; i++) {
        struct elf_section *section = &image->elf->sections.items[i];
        const GElf_Shdr *header = &section->header;
        section->loaded = module_loads(image, header);
        if (!section->loaded)
            continue;
        section->address = align_up(cursor, header->sh_addralign);
        cursor = section->address + header->sh_size;
        if (!vector_push(&image->pieces,
                         (struct image_piece){section->address, header->sh_size,
                                              header->sh_addralign,
                                              (header->sh_flags & SHF_EXECINSTR) != 0}))
            return false;
    }
    return true;
}

/* Some firmware images have no executable segment, and some no segments at all. */
static bool take_code_from_sections(struct image *image)
{
    for (size_t i = 0; i < image->elf->sections.count; i++) {
        const struct elf_section *section = &image->elf->sections.items[i];
        if (!section->loaded || !(section->header.sh_flags & SHF_EXECINSTR))
            continue;
        image->lowest = MIN_OF(image->lowest, section->address);
        if (!add_code(image, section->address, section->header.sh_size))
            return false;
    }
    return true;
}

static enum profio_status read_layout(struct image *image, struct profio_error *error)
{
    bool relocatable = image->kind == IMAGE_RELOCATABLE;
    image->lowest = UINT64_MAX;
    enum profio_status status = relocatable ? PROFIO_OK : read_segments(image, error);
    if (status == PROFIO_OK)
        status = read_sections(image, error);
    if (status != PROFIO_OK)
        return status;
    if (relocatable ? !lay_out_module(image)
                    : image->pieces.count == 0 && !take_code_from_sections(image))
        return fail_memory(error);
    return elf_file_read_build_id(image) ? PROFIO_OK : fail_memory(error);
}

static const char *architecture_of(unsigned machine)
{
    switch (machine) {
    case EM_386:
    case EM_X86_64:
        return "x86";
    case EM_MIPS:
        return "mips";
    case EM_PPC:
    case EM_PPC64:
        return "powerpc";
    case EM_ARM:
    case EM_AARCH64:
        return "arm";
    default:
        return "another machine";
    }
}

enum profio_status elf_file_open(struct image *image, struct profio_error *error)
{
    struct elf_file *elf = image->elf = calloc(1, sizeof *elf);
    if (!elf)
        return fail_memory(error);
    /* libelf wants bytes that it may convert in place. */
    char *bytes = input_make_writable(&image->input);
    if (!bytes)
        return fail_errno(error, image->path, "cannot map into memory");
    elf_version(EV_CURRENT);
    elf->handle = elf_memory(bytes, image->input.bytes.size);
    if (!elf->handle || !gelf_getehdr(elf->handle, &elf->header))
        return fail_damaged(image, "file header", error);

    unsigned type = elf->header.e_type;
    if (type != ET_EXEC && type != ET_DYN && type != ET_REL)
        return fail(error, PROFIO_ERROR_FORMAT, image->path,
                    "an ELF file of type %u%s, not a program, library or module", type,
                    type == ET_CORE ? " (a core dump)" : "");
    image->kind = type == ET_EXEC  ? IMAGE_FIXED
                  : type == ET_DYN ? IMAGE_MOVABLE
                                   : IMAGE_RELOCATABLE;
    image->machine = elf->header.e_machine;
    image->architecture = architecture_of(image->machine);
    image->address_bytes = elf->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    image->entry = elf->header.e_entry;
    return read_layout(image, error);
}

void elf_file_close(struct elf_file *elf)
{
    if (!elf)
        return;
    if (elf->handle)
        elf_end(elf->handle);
    free(elf->sections.items);
    free(elf->segments.items);
    free(elf);
}
