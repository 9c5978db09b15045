#include "symbols/dwarf/handle.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/workers.h"
#include "symbols/elf/elf_file.h"

enum {
    BYTES_FOR_A_THREAD = 1 << 18 /* compressed ones */
};

struct expanded_section {
    const struct image *file;
    size_t index;
    struct arena arena;
    struct bytes bytes;
    const char *cause; /* of a failure, or NULL */
    bool has_memory;
};

/* Replaces both the raw and the converted data, as libdw's versions differ in which they read. */
static void replace_data(Elf_Scn *section, struct bytes bytes)
{
    Elf_Data *views[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        if (views[i]) {
            views[i]->d_buf = (void *)(uintptr_t)bytes.data; /* NOLINT(performance-no-int-to-ptr) */
            views[i]->d_size = bytes.size;
            views[i]->d_type = ELF_T_BYTE;
        }
    }
}

/* Sections that libdw must not see. Most are large, and it would decompress them for nothing. Given
 * .gnu_debugaltlink, it would search this host for the shared file and accept any build. */
static bool is_hidden(const char *name)
{
    static const char *const starts[] = {".debug_loc", ".debug_mac",   ".debug_frame",
                                         ".debug_pub", ".debug_names", ".gnu_debugaltlink"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i]))
            return true;
    return false;
}

static void expand(void *context, size_t item)
{
    struct expanded_section *section = (struct expanded_section *)context + item;
    section->has_memory =
        elf_section_expand(section->file, elf_section_at(section->file, section->index),
                           &section->arena, &section->bytes, &section->cause);
}

/* libdw would decompress one section after another, and zstd only in some builds. */
static bool expand_sections(struct dwarf_handle *handle, const struct image *file)
{
    uint64_t size = 0;
    for (size_t i = 1; i < file->elf->sections.count; i++) {
        const struct elf_section *section = elf_section_at(file, i);
        if (!(section->header.sh_flags & SHF_COMPRESSED) || is_hidden(section->name) ||
            !text_starts_with(section->name, ".debug_"))
            continue;
        size += elf_section_bytes(file, section).size;
        if (!vector_push(&handle->expanded, (struct expanded_section){.file = file, .index = i}))
            return false;
    }
    workers_run(workers_count(file->context->jobs, (size_t)(size / BYTES_FOR_A_THREAD)),
                handle->expanded.count, expand, handle->expanded.items);
    for (size_t i = 0; i < handle->expanded.count; i++)
        if (!handle->expanded.items[i].has_memory)
            return false;
    return true;
}

/* These return the cause of a failure, or NULL. */

static const char *update_header(const struct dwarf_handle *handle, size_t index, GElf_Shdr header)
{
    Elf_Scn *section = elf_getscn(handle->elf, index);
    return section && gelf_update_shdr(section, &header) ? NULL : elf_errmsg(-1);
}

static const char *prepare_sections(struct dwarf_handle *handle, const struct image *file)
{
    if (!expand_sections(handle, file)) {
        errno = ENOMEM;
        return "out of memory";
    }
    const char *cause = NULL;
    for (size_t i = 1; !cause && i < file->elf->sections.count; i++) {
        GElf_Shdr header = elf_section_at(file, i)->header;
        header.sh_type = SHT_NOBITS;
        cause = is_hidden(elf_section_at(file, i)->name) ? update_header(handle, i, header) : NULL;
    }
    for (size_t i = 0; !cause && i < handle->expanded.count; i++) {
        const struct expanded_section *section = &handle->expanded.items[i];
        GElf_Shdr header = elf_section_at(file, section->index)->header;
        header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        header.sh_size = section->bytes.size;
        replace_data(elf_getscn(handle->elf, section->index), section->bytes);
        cause = section->cause ? section->cause : update_header(handle, section->index, header);
    }
    return cause;
}

/* A package has the name of its program and ".dwp". False when memory runs out. */
static bool find_package(struct dwarf_handle *handle, const struct image *file)
{
    char real[PATH_MAX];
    const char *paths[] = {files_realpath(&file->context->mounts, file->path, real) ? real : NULL,
                           file->path, file->elf->stripped ? file->elf->stripped->path : NULL};
    for (size_t i = 0; i < COUNT_OF(paths) && !handle->package; i++) {
        const char *path = paths[i] ? arena_format(&handle->arena, "%s.dwp", paths[i]) : "";
        if (!path)
            return false;
        handle->package = files_is_plain(&file->context->mounts, path) ? path : NULL;
        handle->reads_package = LIBDW_READS_PACKAGES && i == 0 && input_is_plain_file(path);
    }
    return true;
}

/* libdw learns where the package is from the descriptor of the file. That must hold the very bytes
 * that were checked, which a compressed file does not. */
static Elf *open_with_descriptor(struct dwarf_handle *handle, const struct image *file)
{
    handle->descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(handle->descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
    size_t size = 0;
    if (elf && elf_rawfile(elf, &size) && size == file->input.bytes.size)
        return elf;
    elf_end(elf);
    close(handle->descriptor);
    handle->reads_package = false;
    return NULL;
}

const char *dwarf_handle_open(struct dwarf_handle *handle, struct image *file)
{
    errno = 0;
    if (!find_package(handle, file))
        return "out of memory";
    if (!handle->reads_package || !(handle->elf = open_with_descriptor(handle, file))) {
        char *bytes = input_make_writable(&file->input);
        handle->elf = bytes ? elf_memory(bytes, file->input.bytes.size) : NULL;
    }
    if (!handle->elf)
        return elf_errmsg(-1);
    const char *cause = prepare_sections(handle, file);
    if (cause)
        return cause;
    handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
    if (!handle->dwarf)
        return dwarf_errmsg(-1);
    return file->kind == IMAGE_RELOCATABLE ? dwarf_handle_relocate(handle, file) : NULL;
}

Elf_Data *dwarf_handle_section(const struct dwarf_handle *handle, const struct image *file,
                               const char *name)
{
    const struct elf_section *known = elf_debug_section(file, name);
    Elf_Scn *section =
        known ? elf_getscn(handle->elf, (size_t)(known - file->elf->sections.items)) : NULL;
    return section ? elf_getdata(section, NULL) : NULL;
}

static bool is_debug_section(const char *section, const char *name)
{
    const char *rest = text_starts_with(section, ".debug_")    ? section + strlen(".debug_")
                       : text_starts_with(section, ".zdebug_") ? section + strlen(".zdebug_")
                                                               : "";
    return text_starts_with(rest, name) &&
           (!rest[strlen(name)] || strcmp(rest + strlen(name), ".dwo") == 0);
}

/* libdw passes over sections in groups, which hold types. */
struct bytes dwarf_section_bytes(Dwarf *dwarf, const char *name)
{
    Elf *elf = dwarf_getelf(dwarf);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        const char *own =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const Elf_Data *data = own && is_debug_section(own, name) && !(header.sh_flags & SHF_GROUP)
                                   ? elf_getdata(section, NULL)
                                   : NULL;
        if (data && data->d_buf)
            return (struct bytes){data->d_buf, data->d_size};
    }
    return (struct bytes){0};
}

void dwarf_handle_close(struct dwarf_handle *handle)
{
    dwarf_end(handle->dwarf);
    elf_end(handle->elf);
    if (handle->reads_package)
        close(handle->descriptor);
    for (size_t i = 0; i < handle->expanded.count; i++)
        arena_free(&handle->expanded.items[i].arena);
    free(handle->expanded.items);
    arena_free(&handle->arena);
}
