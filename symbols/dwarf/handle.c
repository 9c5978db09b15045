#include "symbols/dwarf/handle.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/decompress.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"

enum {
    COMPRESSION_ZSTD = 2
};

/* Replaces both the raw and the converted data, as libdw's versions differ in which they read. */
static void replace_data(Elf_Scn *section, void *bytes, size_t size)
{
    Elf_Data *views[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        if (views[i]) {
            views[i]->d_buf = bytes;
            views[i]->d_size = size;
            views[i]->d_type = ELF_T_BYTE;
        }
    }
}

/* elfutils reads zlib sections itself, but zstd only in some builds from 0.189 on. */
static const char *decompress_zstd(struct dwarf_handle *handle, const struct image *file,
                                   const struct elf_section *known, Elf_Scn *section,
                                   GElf_Shdr *header)
{
    struct cursor cursor = cursor_at(elf_section_bytes(file, known), 0, file->big_endian);
    if (!(header->sh_flags & SHF_COMPRESSED) || cursor_u32(&cursor) != COMPRESSION_ZSTD)
        return NULL;
    cursor_take(&cursor, 3 * file->address_bytes - 4);
    struct input input = {0};
    struct profio_error error;
    struct bytes compressed = {cursor.data + cursor.position, cursor_left(&cursor)};
    if (decompress(compressed, known->name, &input, &error) != PROFIO_OK ||
        input.decompression_error) {
        const char *cause = input.decompression_error ? input.decompression_error : error.message;
        cause = arena_copy_text(&handle->decompressed, cause, strlen(cause));
        input_close(&input);
        return cause ? cause : "out of memory";
    }
    void *bytes =
        arena_copy_text(&handle->decompressed, (const char *)input.bytes.data, input.bytes.size);
    replace_data(section, bytes, bytes ? input.bytes.size : 0);
    header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    header->sh_size = input.bytes.size;
    input_close(&input);
    return bytes ? NULL : "out of memory";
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

static const char *prepare_section(struct dwarf_handle *handle, const struct image *file,
                                   size_t index)
{
    const struct elf_section *known = elf_section_at(file, index);
    Elf_Scn *section = elf_getscn(handle->elf, index);
    GElf_Shdr header = known->header;
    const char *cause = NULL;
    if (!section)
        return elf_errmsg(-1);
    if (is_hidden(known->name))
        header.sh_type = SHT_NOBITS;
    else
        cause = decompress_zstd(handle, file, known, section, &header);
    bool is_changed = memcmp(&header, &known->header, sizeof header) != 0;
    return cause || !is_changed || gelf_update_shdr(section, &header) ? cause : elf_errmsg(-1);
}

/* A package has the name of its program and ".dwp". False when memory runs out. */
static bool find_package(struct dwarf_handle *handle, const struct image *file)
{
    char real[PATH_MAX];
    const char *paths[] = {files_realpath(&file->context->mounts, file->path, real) ? real : NULL,
                           file->path, file->elf->stripped ? file->elf->stripped->path : NULL};
    for (size_t i = 0; i < COUNT_OF(paths) && !handle->package; i++) {
        const char *path = paths[i] ? arena_format(&handle->decompressed, "%s.dwp", paths[i]) : "";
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
    for (size_t i = 1; i < file->elf->sections.count; i++) {
        const char *cause = prepare_section(handle, file, i);
        if (cause)
            return cause;
    }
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
    arena_free(&handle->decompressed);
}
