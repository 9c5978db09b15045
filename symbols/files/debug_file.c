#include "symbols/files/debug_file.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"
#include "symbols/elf/elf_file.h"
#include "symbols/files/debuginfod_cache.h"
#include "symbols/files/perf_cache.h"
#include "symbols/image/file_names.h"

#define DEBUG_TREE "/usr/lib/debug"

/* A path inside the tree `root`, or on this host if that is NULL. */
struct rooted_path {
    const char *root, *path;
};

/* The image whose debug file is sought. */
struct stripped {
    const struct image *image;
    const char *real_path;
    const char *link; /* the name in its .gnu_debuglink, or NULL */
    uint32_t crc;
};

bool image_has_dwarf(const struct image *file)
{
    return file->elf && elf_section_bytes(file, elf_debug_section(file, "info")).size > 0;
}

/* Reads the name that starts a .gnu_debuglink or .gnu_debugaltlink. NULL if none is valid. */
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

static const char *real_path_of(const struct image *file, char buffer[PATH_MAX])
{
    return files_realpath(&file->context->mounts, file->path, buffer) ? buffer : file->path;
}

/* Compares the build ids if both files have one, or else the link's CRC, or else the sections. */
static bool check_debug_file(struct search *search, struct image *file)
{
    const struct stripped *stripped = search->subject;
    const struct image *image = stripped->image;
    char buffer[PATH_MAX];
    if (strcmp(real_path_of(file, buffer), stripped->real_path) == 0)
        return true;
    if (!file->elf)
        return search_refuse(search, "%s is no ELF file", file->path);
    if (strcmp(file->target, image->target) != 0)
        return search_refuse(search, "%s is for %s, but %s is for %s", file->path, file->target,
                             image->path, image->target);
    if (image_is_other_build(file, image->build_id))
        return search_refuse(search, "%s has the build id %s, but %s has %s", file->path,
                             file->build_id, image->path, image->build_id);
    if ((file->build_id && image->build_id) || (!stripped->link && has_same_layout(file, image)))
        return search_accept(search, file);
    if (!stripped->link)
        return search_refuse(search, "%s has other code sections than %s", file->path, image->path);
    uint32_t crc = (uint32_t)crc32_z(0, file->input.bytes.data, file->input.bytes.size);
    if (crc == stripped->crc)
        return search_accept(search, file);
    return search_refuse(search,
                         "%s has the CRC %08" PRIx32 ", but %s links to one with %08" PRIx32,
                         file->path, crc, image->path, stripped->crc);
}

static struct rooted_path split_at_root(const struct search *search, const char *real_path)
{
    const char *root = search_root(search),
               *real_root = search->pack_root ? search->pack_root : search->context->real_sysroot;
    size_t length = root ? strlen(real_root) : 0;
    bool inside = root && strncmp(real_path, real_root, length) == 0 && real_path[length] == '/';
    return inside ? (struct rooted_path){root, real_path + length}
                  : (struct rooted_path){NULL, real_path};
}

/* The path of `name` in the folder of `path`, or in its subfolder `glue`. */
static const char *beside(struct search *search, const char *path, const char *glue,
                          const char *name)
{
    return search_format(search, "%.*s%s%s", (int)(text_base_name(path) - path), path, glue, name);
}

static bool try_name(struct search *search, struct rooted_path home, const char *target_path,
                     const char *name, bool may_lie_beside)
{
    const char *path = name ? beside(search, home.path, "", name) : NULL;
    bool ok =
        path &&
        (!may_lie_beside ||
         (search_try(search, home.root, path) &&
          search_try(search, home.root, beside(search, home.path, ".debug/", name)))) &&
        (!target_path || search_try_debug_dirs(search, beside(search, target_path, "", name))) &&
        ((target_path && !home.root) || search_try_debug_dirs(search, path));
    /* The user's folders may hold any part of the tree, down to the bare file. */
    for (const char *end = path; ok && (end = strchr(end, '/')) != NULL; end++) {
        search->is_quiet = strchr(end + 1, '/') != NULL;
        ok = search_try_user_dirs(search, end);
    }
    return ok;
}

/* The second place is in a copy of debuginfod's cache. */
bool debug_file_try_build_id(struct search *search, const char *build_id)
{
    char id[BUILD_ID_TEXT_SIZE];
    return !build_id_for_path(id, build_id) ||
           (search_try_debug_dirs(search,
                                  search_format(search, "/.build-id/%.2s/%s.debug", id, id + 2)) &&
            search_try_user_dirs(search, search_format(search, "/%s/debuginfo", id)) &&
            perf_cache_try_debug_file(search, id) &&
            debuginfod_cache_try(search, DOWNLOAD_DEBUG_FILE, id));
}

static bool try_servers(struct search *search, const char *build_id, const char *name)
{
    struct image *fetched;
    return search->ended ||
           (debuginfod_cache_fill(search->context, search->context->fetcher,
                                  (struct download){DOWNLOAD_DEBUG_FILE, build_id, name},
                                  &fetched) &&
            (!fetched || search->check(search, fetched)));
}

/* prelink moves a library, but not its debug file. */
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
    file->elf->stripped = image;
    if (file->kind == IMAGE_RELOCATABLE)
        elf_module_copy_layout(file, image);
    else
        file->elf->shift = shift_between(file, image);
}

bool debug_file_find(struct image *image)
{
    struct debug_search *debug = image->debug;
    if (debug->is_done || !image->elf || image_has_dwarf(image))
        return true;
    debug->is_done = true;
    char buffer[PATH_MAX];
    struct stripped stripped = {.image = image, .real_path = real_path_of(image, buffer)};
    read_debug_link(&stripped);
    struct search search = search_start(image->context, check_debug_file, &stripped);
    search.is_for_debug_file = true;
    search.pack_root = image->pack_root;
    struct rooted_path home = split_at_root(&search, stripped.real_path);
    const char *name = text_base_name(home.path), *target = debug->target_path;
    name = search_format(&search, "%.*s", (int)uncompressed_name_length(name), name);

    /* FreeBSD's trees add ".debug" to the name, and Debian's for kernels add nothing. */
    bool ok = name && debug_file_try_build_id(&search, image->build_id) &&
              (!stripped.link || try_name(&search, home, target, stripped.link, true)) &&
              try_name(&search, home, target, search_format(&search, "%s.debug", name), true) &&
              try_name(&search, home, target, name, false) &&
              (!image->context->fetches_debug_files ||
               try_servers(&search, image->build_id, image->path));
    debug->found = search.found;
    if (debug->found.image)
        debug_file_adopt(image, debug->found.image);
    return ok;
}

struct image *debug_file_with_dwarf(struct image *image)
{
    struct image *file = image->debug->found.image ? image->debug->found.image : image;
    return image_has_dwarf(file) ? file : NULL;
}

static bool check_shared_file(struct search *search, struct image *file)
{
    const char *build_id = search->subject;
    if (image_is_build(file, build_id))
        return search_accept(search, file);
    return search_refuse(search, "%s has the build id %s and not %s", file->path,
                         file->build_id ? file->build_id : "none", build_id);
}

bool debug_file_find_shared(const struct image *file, const char **name, struct found_image *found)
{
    struct cursor rest;
    *found = (struct found_image){0};
    *name = read_link(file, ".gnu_debugaltlink", &rest);
    if (!*name)
        return true;
    char build_id[BUILD_ID_TEXT_SIZE] = "", buffer[PATH_MAX];
    text_from_bytes(build_id, rest.data + rest.position,
                    MIN_OF(cursor_left(&rest), LONGEST_BUILD_ID));
    struct search search = search_start(file->context, check_shared_file, build_id);
    search.is_for_debug_file = true;
    search.pack_root = file->pack_root;
    struct rooted_path home = split_at_root(&search, real_path_of(file, buffer));
    bool ok =
        debug_file_try_build_id(&search, build_id) &&
        (!text_starts_with(*name, DEBUG_TREE "/") ||
         search_try_debug_dirs(&search, *name + strlen(DEBUG_TREE))) &&
        (**name == '/' ? search_try(&search, search_root(&search), *name)
                       : search_try(&search, home.root, beside(&search, home.path, "", *name))) &&
        search_try(&search, home.root, beside(&search, home.path, "", text_base_name(*name))) &&
        try_servers(&search, build_id, *name);
    *found = search.found;
    return ok;
}
