#include "symbols/elf/elf_file.h"

#include <stdio.h>
#include <string.h>

#include "base/bounds.h"
#include "base/error.h"

static enum profio_status fail_damaged(const struct image *image, const char *part,
                                       struct profio_error *error)
{
    return memory_ran_out() ? fail_memory(error)
                            : fail(error, PROFIO_ERROR_DAMAGED, image->path,
                                   "cut or damaged ELF file: bad %s", part);
}

static bool add_code(struct image *image, uint64_t address, uint64_t size, uint64_t offset)
{
    return size == 0 ||
           vector_push(&image->pieces, (struct image_piece){address, size, 1, true, offset});
}

/* libelf tends to take a table that runs past the end of the file for an empty one. */
static bool table_fits(const struct image *image, uint64_t offset, uint64_t count, uint64_t size)
{
    size_t file_size = image->input.bytes.size;
    return count == 0 || (offset <= file_size && count * size <= file_size - offset);
}

/* Counts the bytes of a section, segment or name. False once the total far exceeds the file's. */
static bool use_bytes(const struct image *image, uint64_t size)
{
    uint64_t most = (uint64_t)MAX_OVERLAP * image->input.bytes.size;
    image->elf->used_bytes += size;
    return image->elf->used_bytes <= most;
}

bool elf_use_name(struct image *image, const char *name)
{
    if (use_bytes(image, 0) && use_bytes(image, strlen(name)))
        return true;
    image->functions.fault =
        "its symbols share the bytes of their names more often than the limit allows";
    return false;
}

/* Each section and segment costs work, so many that overlap would multiply the work. */
static enum profio_status check_part(const struct image *image, uint64_t offset, uint64_t size,
                                     struct profio_error *error)
{
    return use_bytes(image, bytes_part(image->input.bytes, offset, size).size)
               ? PROFIO_OK
               : fail(error, PROFIO_ERROR_LIMIT, image->path,
                      "damaged ELF file: its sections and segments overlap more than the limit of "
                      "%d times",
                      MAX_OVERLAP);
}

static void read_interpreter(struct image *image, const GElf_Phdr *segment)
{
    const uint8_t *path = bytes_part(image->input.bytes, segment->p_offset, segment->p_filesz).data;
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
        if (check_part(image, segment.p_offset, segment.p_filesz, error) != PROFIO_OK)
            return PROFIO_ERROR_LIMIT;
        if (segment.p_type == PT_INTERP)
            read_interpreter(image, &segment);
        if (segment.p_type != PT_LOAD)
            continue;
        image->lowest = MIN_OF(image->lowest, segment.p_vaddr);
        image->highest = MAX_OF(image->highest, segment.p_vaddr + segment.p_memsz);
        if (segment.p_flags & PF_X &&
            !add_code(image, segment.p_vaddr, segment.p_memsz, segment.p_offset))
            return fail_memory(error);
    }
    return image->pieces.count <= MAX_CODE_SEGMENTS ? PROFIO_OK
                                                    : fail(error, PROFIO_ERROR_LIMIT, image->path,
                                                           "%zu segments of code; the limit is %d",
                                                           image->pieces.count, MAX_CODE_SEGMENTS);
}

static enum profio_status read_sections(struct image *image, struct profio_error *error)
{
    struct elf_file *elf = image->elf;
    size_t count, names;
    if (!table_fits(image, elf->header.e_shoff, elf->header.e_shnum, elf->header.e_shentsize) ||
        elf_getshdrnum(elf->handle, &count) != 0)
        return fail_damaged(image, "section headers", error);
    if (count == 0 || elf_getshdrstrndx(elf->handle, &names) != 0)
        names = 0;
    for (size_t i = 0; i < count; i++) {
        struct elf_section section = {.handle = elf_getscn(elf->handle, i)};
        if (!section.handle || !gelf_getshdr(section.handle, &section.header))
            return fail_damaged(image, "section headers", error);
        if (section.header.sh_type != SHT_NOBITS &&
            check_part(image, section.header.sh_offset, section.header.sh_size, error) != PROFIO_OK)
            return PROFIO_ERROR_LIMIT;
        section.address = section.header.sh_addr;
        section.loaded = section.header.sh_flags & SHF_ALLOC;
        if (!vector_push(&elf->sections, section))
            return fail_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = elf_string_at(image, names, elf->sections.items[i].header.sh_name);
        elf->sections.items[i].name = name ? name : "";
    }
    return PROFIO_OK;
}

const struct elf_section *elf_section_at(const struct image *image, size_t index)
{
    return index > 0 && index < image->elf->sections.count ? &image->elf->sections.items[index]
                                                           : NULL;
}

const struct elf_section *elf_section_named(const struct image *image, const char *name)
{
    for (size_t i = 0; i < image->elf->sections.count; i++)
        if (strcmp(image->elf->sections.items[i].name, name) == 0)
            return &image->elf->sections.items[i];
    return NULL;
}

const struct elf_section *elf_section_of_type(const struct image *image, uint32_t type)
{
    for (size_t i = 0; i < image->elf->sections.count; i++)
        if (image->elf->sections.items[i].header.sh_type == type)
            return &image->elf->sections.items[i];
    return NULL;
}

const GElf_Phdr *elf_segment_of_type(const struct image *image, uint32_t type)
{
    for (size_t i = 0; i < image->elf->segments.count; i++)
        if (image->elf->segments.items[i].p_type == type)
            return &image->elf->segments.items[i];
    return NULL;
}

struct cursor elf_cursor_at(const struct image *image, uint64_t address)
{
    const struct elf_file *elf = image->elf;
    uint64_t offset = UINT64_MAX;
    for (size_t i = 0; address && i < elf->segments.count; i++) {
        const GElf_Phdr *segment = &elf->segments.items[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            offset = segment->p_offset + (address - segment->p_vaddr);
    }
    return cursor_at(image->input.bytes, offset, image->big_endian);
}

const struct elf_section *elf_debug_section(const struct image *image, const char *name)
{
    char plain[32], compressed[32];
    snprintf(plain, sizeof plain, ".debug_%s", name);
    snprintf(compressed, sizeof compressed, ".zdebug_%s", name);
    const struct elf_section *section = elf_section_named(image, plain);
    return section ? section : elf_section_named(image, compressed);
}

struct bytes elf_section_bytes(const struct image *image, const struct elf_section *section)
{
    return section && section->header.sh_type != SHT_NOBITS
               ? bytes_part(image->input.bytes, section->header.sh_offset, section->header.sh_size)
               : (struct bytes){0};
}

/* elftoolchain's elf_strptr does not check that a string ends inside its table. */
const char *elf_string_at(const struct image *image, size_t table, size_t offset)
{
    const struct elf_section *section = elf_section_at(image, table);
    struct bytes bytes = elf_section_bytes(image, section);
    return offset < bytes.size && section->header.sh_type == SHT_STRTAB &&
                   bytes.data[bytes.size - 1] == 0
               ? (const char *)bytes.data + offset
               : NULL;
}

static int compare_code(const void *left, const void *right)
{
    const struct image_code *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->size, b->size);
}

/* Some tools blank the code of a file that is kept for its symbols. */
static const uint8_t *unless_blank(struct bytes code)
{
    for (size_t i = 0; i < code.size; i++)
        if (code.data[i] != 0)
            return code.data;
    return NULL;
}

/* Overlays share addresses, and so may the sections of a damaged file. The first section wins. */
static void drop_overlaps(struct image *image)
{
    size_t kept = 0;
    for (size_t i = 0; i < image->code.count; i++) {
        struct image_code code = image->code.items[i];
        const struct image_code *last = kept > 0 ? &image->code.items[kept - 1] : NULL;
        uint64_t taken = last && code.address - last->address < last->size
                             ? last->address + last->size - code.address
                             : 0;
        code.size = MIN_OF(code.size, ~code.address);
        if (taken < code.size)
            image->code.items[kept++] = (struct image_code){code.address + taken, code.size - taken,
                                                            code.bytes ? code.bytes + taken : NULL};
    }
    image->code.count = kept;
}

static bool list_code(struct image *image)
{
    const struct elf_file *elf = image->elf;
    bool ok = true;
    for (size_t i = 0; ok && i < elf->sections.count; i++) {
        const struct elf_section *section = &elf->sections.items[i];
        uint64_t size = section->header.sh_size;
        if (section->loaded && section->header.sh_flags & SHF_EXECINSTR && size > 0)
            ok = vector_push(&image->code,
                             (struct image_code){section->address, size,
                                                 unless_blank(elf_section_bytes(image, section))});
    }
    bool has_sections = image->code.count > 0;
    for (size_t i = 0; ok && !has_sections && i < elf->segments.count; i++) {
        const GElf_Phdr *segment = &elf->segments.items[i];
        uint64_t size = segment->p_filesz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && size > 0)
            ok =
                vector_push(&image->code,
                            (struct image_code){segment->p_vaddr, size,
                                                unless_blank(bytes_part(image->input.bytes,
                                                                        segment->p_offset, size))});
    }
    vector_sort(&image->code, compare_code);
    drop_overlaps(image);
    return ok;
}

/* Some firmware images have no executable segment, and some no segments at all. */
static bool take_pieces_from_code(struct image *image)
{
    for (size_t i = 0; i < image->code.count; i++) {
        const struct image_code *code = &image->code.items[i];
        image->lowest = MIN_OF(image->lowest, code->address);
        image->highest = MAX_OF(image->highest, code->address + code->size);
        if (!add_code(image, code->address, code->size,
                      code->bytes ? (size_t)(code->bytes - image->input.bytes.data) : 0))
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
    bool ok = (!relocatable || elf_module_lay_out(image)) && list_code(image) &&
              (relocatable || image->pieces.count > 0 || take_pieces_from_code(image));
    return fail_memory_unless(ok && elf_file_read_build_id(image), error);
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
    errno = 0;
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
    image->machine = machine_numbered(elf->header.e_machine);
    image->elf_flags = elf->header.e_flags;
    image->big_endian = elf->header.e_ident[EI_DATA] == ELFDATA2MSB;
    image->address_bytes = elf->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    image->entry = elf->header.e_entry;
    image->architecture =
        image->machine->architecture
            ? image->machine->architecture
            : arena_format(&image->arena, "ELF machine %u", elf->header.e_machine);
    if (image->architecture)
        image->target = arena_format(&image->arena, "%u-bit %s-endian %s", image->address_bytes * 8,
                                     image->big_endian ? "big" : "little", image->architecture);
    return image->target ? read_layout(image, error) : fail_memory(error);
}

void elf_file_close(struct elf_file *elf)
{
    if (!elf)
        return;
    if (elf->handle)
        elf_end(elf->handle);
    free(elf->sections.items);
    free(elf->segments.items);
    table_free(&elf->indirect);
    free(elf);
}
