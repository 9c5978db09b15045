#include "symbols/files/debug_file.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"
#include "symbols/elf/elf_file.h"
#include "symbols/files/search.h"

#define DEBUG_TREE "/usr/lib/debug"

struct stripped {
    const struct image *image;
    const char *real_path;
    const char *link; /* or NULL */
    uint32_t crc;
};

bool image_has_dwarf(const struct image *file)
{
    return file->elf && elf_section_bytes(file, elf_debug_section(file, "info")).size > 0;
}

/* Both kinds of link start with a name. NULL if there is no sound one. */
static const char *read_link(const struct image *file, const char *section, struct cursor *rest)
{
    struct bytes bytes = elf_section_bytes(file, elf_section_named(file, section));
    const uint8_t *end = bytes.size > 0 ? memchr(bytes.data, 0, bytes.size) : NULL;
    if (!end || end == bytes.data)
        return NULL;
    *rest = cursor_at(bytes, (size_t)(end + 1 - bytes.data), file->big_endian);
    return (const char *)bytes.data;
}

static void read_debug_link(struct stripped *stripped)
{
    struct cursor rest;
    const char *name = read_link(stripped->image, ".gnu_debuglink", &rest);
    if (!name)
        return;
    cursor_take(&rest, align_up(rest.position, 4) - rest.position);
    stripped->crc = cursor_u32(&rest);
    stripped->link = rest.failed ? NULL : text_base_name(name);
}

static bool has_same_layout(const struct image *a, const struct image *b)
{
    bool same = a->code.count == b->code.count;
    for (size_t i = 0; same && i < a->code.count; i++)
        same = a->code.items[i].address == b->code.items[i].address &&
               a->code.items[i].size == b->code.items[i].size;
    return same;
}

/* Takes the strongest evidence that there is. */
static const char *check_debug_file(struct search *search, const struct image *file)
{
    const struct stripped *stripped = search->subject;
    const struct image *image = stripped->image;
    char real_path[PATH_MAX];
    if (realpath(file->path, real_path) && strcmp(real_path, stripped->real_path) == 0)
        return "";
    if (!file->elf)
        return search_format(search, "%s is no ELF file", file->path);
    if (strcmp(file->target, image->target) != 0)
        return search_format(search, "%s is for %s, but %s is for %s", file->path, file->target,
                             image->path, image->target);
    if (image_is_other_build(file, image->build_id))
        return search_format(search, "%s has the build id %s, but %s has %s", file->path,
                             file->build_id, image->path, image->build_id);
    if (file->build_id && image->build_id)
        return NULL;
    if (!stripped->link)
        return has_same_layout(file, image)
                   ? NULL
                   : search_format(search, "%s has other code sections than %s", file->path,
                                   image->path);
    uint32_t crc = (uint32_t)crc32_z(0, file->input.bytes.data, file->input.bytes.size);
    return crc == stripped->crc
               ? NULL
               : search_format(search,
                               "%s has the CRC %08" PRIx32 ", but %s links to one with "
                               "%08" PRIx32,
                               file->path, crc, image->path, stripped->crc);
}

/* Where a file really lies. */
static struct rooted_path split_at_sysroot(const struct symbol_context *context,
                                           const char *real_path)
{
    size_t length = context->sysroot ? strlen(context->real_sysroot) : 0;
    bool inside = context->sysroot && strncmp(real_path, context->real_sysroot, length) == 0 &&
                  real_path[length] == '/';
    return inside ? (struct rooted_path){context->sysroot, real_path + length}
                  : (struct rooted_path){NULL, real_path};
}

static const char *real_path_of(struct search *search, const struct image *file)
{
    char path[PATH_MAX];
    return search_format(search, "%s", realpath(file->path, path) ? path : file->path);
}

static const char *beside(struct search *search, const char *path, const char *glue,
                          const char *name)
{
    return search_format(search, "%.*s%s%s", (int)(text_base_name(path) - path), path, glue, name);
}

static void try_name(struct search *search, struct rooted_path home, const char *target_path,
                     const char *name, bool may_lie_beside)
{
    if (may_lie_beside) {
        search_try(search, home.root, beside(search, home.path, "", name));
        search_try(search, home.root, beside(search, home.path, ".debug/", name));
    }
    if (target_path)
        search_try_debug_dirs(search, beside(search, target_path, "", name));
    if (home.root || !target_path)
        search_try_debug_dirs(search, beside(search, home.path, "", name));
    /* The user's folders may hold any part of the tree, down to the bare file. */
    const char *path = beside(search, home.path, "", name);
    for (const char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
        search->is_quiet = strchr(end + 1, '/') != NULL;
        search_try_user_dirs(search, end);
    }
}

/* prelink moves a library, and not its debug file. */
static uint64_t shift_between(const struct image *file, const struct image *image)
{
    const struct elf_section *from = elf_section_named(file, ".text"),
                             *to = elf_section_named(image, ".text");
    if (from && to)
        return to->address - from->address;
    return image->kind == IMAGE_MOVABLE ? image->lowest - file->lowest : 0;
}

void debug_file_adopt(struct image *image, struct image *file)
{
    file->stripped = image;
    if (file->kind == IMAGE_RELOCATABLE)
        elf_module_copy_layout(file, image);
    else
        file->shift = shift_between(file, image);
}

bool debug_file_find(struct image *image)
{
    if (image->debug_sought || !image->elf || image_has_dwarf(image))
        return true;
    image->debug_sought = true;
    struct stripped stripped = {.image = image};
    struct search search = {.context = image->context,
                            .check = check_debug_file,
                            .subject = &stripped,
                            .is_for_debug_file = true};
    stripped.real_path = real_path_of(&search, image);
    read_debug_link(&stripped);
    struct rooted_path home = split_at_sysroot(image->context, stripped.real_path);
    const char *name = text_base_name(home.path);
    name = search_format(&search, "%.*s", (int)uncompressed_name_length(name), name);

    if (image->build_id)
        search_try_build_id(&search, image->build_id);
    if (stripped.link)
        try_name(&search, home, image->target_path, stripped.link, true);
    /* FreeBSD's trees add ".debug" to the name, and Debian's for kernels add nothing. */
    try_name(&search, home, image->target_path, search_format(&search, "%s.debug", name), true);
    try_name(&search, home, image->target_path, name, false);
    image->debug = search.found;
    if (image->debug.image)
        debug_file_adopt(image, image->debug.image);
    return !search.failed;
}

struct image *debug_file_with_dwarf(struct image *image)
{
    struct image *file = image->debug.image ? image->debug.image : image;
    return image_has_dwarf(file) ? file : NULL;
}

static const char *check_shared_file(struct search *search, const struct image *file)
{
    const char *request = search->subject;
    if (image_is_build(file, request))
        return NULL;
    return search_format(search, "%s has the build id %s and not %s", file->path,
                         file->build_id ? file->build_id : "none", request);
}

bool debug_file_find_shared(const struct image *file, const char **name, struct found_image *found)
{
    struct cursor rest;
    *found = (struct found_image){0};
    *name = read_link(file, ".gnu_debugaltlink", &rest);
    if (!*name)
        return true;
    struct search search = {
        .context = file->context, .check = check_shared_file, .is_for_debug_file = true};
    const char *build_id = build_id_text(
        &file->context->arena,
        (struct bytes){rest.data + rest.position, MIN_OF(cursor_left(&rest), LONGEST_BUILD_ID)});
    if (!build_id)
        return false;
    search.subject = build_id;
    struct rooted_path home = split_at_sysroot(file->context, real_path_of(&search, file));
    search_try_build_id(&search, build_id);
    if (text_starts_with(*name, DEBUG_TREE "/"))
        search_try_debug_dirs(&search, *name + strlen(DEBUG_TREE));
    if ((*name)[0] == '/')
        search_try(&search, file->context->sysroot, *name);
    else
        search_try(&search, home.root, beside(&search, home.path, "", *name));
    search_try(&search, home.root, beside(&search, home.path, "", text_base_name(*name)));
    *found = search.found;
    return !search.failed;
}
