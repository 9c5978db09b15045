#include "fold/lazy_mappings.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "symbols/listing/listing.h"
#include "symbols/placement/kallsyms.h"

enum {
    LARGEST_KERNEL = 1 << 27
};

struct lazy_mapping {
    struct load_record load;
    int64_t pid;              /* that made the mapping */
    const char *list_pattern; /* as in struct profio_map */
    bool is_resolved, is_placed;
    bool lacks_kallsyms;        /* a module, part of whose code only that could place */
    struct image_ranges ranges; /* its items are in the pool */
};

/* What makes two images of one path different. Files on this host are checked anew for each
 * capture. A kernel's images depend on which kernel ran, and a module's listing also on its load
 * address. */
static struct image_variant variant_of(const struct images *images, const struct profio_map *map)
{
    if (map->anchor == PROFIO_ANCHOR_FUNCTION)
        return (struct image_variant){.numbers.size = map->size};
    struct image_variant variant = {0};
    if (images->trusts_host) {
        variant.numbers.capture = (uintptr_t)images->capture;
        variant.numbers.inode = map->inode;
    }
    variant.numbers.is_kernels = map->kernel || map->path[0] == '[';
    if (!variant.numbers.is_kernels)
        return variant;
    variant.release = images->capture->release;
    variant.kallsyms = images->capture->kallsyms;
    if (map->anchor != PROFIO_ANCHOR_KERNEL) {
        variant.kernel_build_id = images->kernel_build_id;
        variant.numbers.address = map->kernel ? map->address : 0;
    }
    return variant;
}

static struct mapped_image *image_for(struct images *images, const struct profio_map *map,
                                      enum image_role role, int64_t time_ns)
{
    bool added;
    struct image_variant variant = variant_of(images, map);
    struct mapped_image *image =
        images_entry(images, map->path, map->build_id, role, &variant, &added);
    if (image && role == ROLE_KERNEL)
        images->kernel_build_id = image->build_id;
    if (!image || !added)
        return image;
    image->request.is_generated = map->anchor == PROFIO_ANCHOR_JIT;
    image->request.is_written_later = map->is_written_later;
    image->request.kernel_build_id = images->kernel_build_id;
    image->request.address = map->address;
    image->request.size = map->size;
    image->request.device = map->device;
    image->request.inode = map->inode;
    image->request.generation = map->generation;
    image->request.age_ns =
        time_ns >= 0 ? MAX_OF(images->capture->duration_ns, time_ns) - time_ns : 0;
    finder_named(&images->finder, map->path, role);
    return image;
}

bool lazy_mapping_add(struct images *images, struct space *space,
                      const struct profio_record *record, enum image_role role)
{
    const struct profio_map *map = &record->as.map;
    struct mapped_image *image = image_for(images, map, role, record->time_ns);
    struct lazy_mapping *lazy = arena_alloc(&images->pool.arena, sizeof *lazy);
    if (!image || !lazy)
        return false;
    if (map->anchor == PROFIO_ANCHOR_FUNCTION && !image->was_searched) {
        image->was_searched = true;
        image->found.image = image_of_function(&images->finder.context, map->path, map->size);
        if (!image->found.image)
            return false;
    }
    images->has_generated_code |= map->anchor == PROFIO_ANCHOR_JIT;
    lazy->pid = record->pid;
    lazy->list_pattern = map->list_pattern;
    lazy->load = (struct load_record){.anchor = map->anchor,
                                      .address = map->address,
                                      .page_size = map->page_size,
                                      .capture = images->capture,
                                      .build_id = image->build_id,
                                      .path = image->name,
                                      .symbol = map->symbol,
                                      .size = map->size,
                                      .file_offset = map->file_offset,
                                      .in_kernel = role != ROLE_USER};
    /* A kernel has code beyond the extent that is given for it. */
    struct mapping mapping = {.end = UINT64_MAX, .image = image, .lazy = lazy};
    if (role != ROLE_KERNEL) {
        mapping.start = map->address;
        mapping.end = map->address + map->size;
    }
    return text_keep(&images->pool.arena, &lazy->load.symbol) &&
           text_keep(&images->pool.arena, &lazy->list_pattern) &&
           space_map(&images->pool, space, mapping);
}

/* A kallsyms shows where the sections really were, so it replaces the computed ranges. If it
 * disagrees with the file, and no build id speaks for that, the file is another build. */
static bool place_by_kallsyms(struct images *images, struct lazy_mapping *lazy,
                              struct mapped_image *image, const struct image_request *request)
{
    struct image *file = image->found.image, *listing;
    lazy->lacks_kallsyms = image_placed_pieces(file, lazy->load.address) < file->pieces.count;
    if (!finder_find_listing(&images->finder, request, lazy->lacks_kallsyms, &listing))
        return false;
    const char *fault,
        *module = listing ? listing_find_module(listing, request->capture, request->path,
                                                lazy->load.address, lazy->load.size, NULL)
                          : NULL;
    if (!module)
        return true;
    struct image_ranges listed = {0};
    bool ok = kallsyms_place_module(listing, module, file, &listed, &fault);
    bool is_listing_stale = ok && fault && image->build_id && file->build_id;
    if (!ok || is_listing_stale) {
        free(listed.list.items);
        return ok;
    }
    free(images->scratch.list.items);
    images->scratch = listed;
    lazy->lacks_kallsyms = false;
    lazy->is_placed = !fault;
    return !fault || images_note_trouble(images, image, PLACE_OTHER_BUILD, "%s", fault);
}

static bool is_movable_module(const struct image *file, const struct load_record *load)
{
    return file->kind == IMAGE_RELOCATABLE && !file->pin &&
           text_compare(load->capture->system, "Linux") == 0;
}

/* `image` may be an earlier one with the same file. `request` is still that of the mapping's own
 * image. */
static bool place_file(struct images *images, struct lazy_mapping *lazy, struct mapped_image *image,
                       const struct image_request *request)
{
    lazy->is_resolved = true;
    if (!image->found.image || image->found.change)
        return true;
    enum placement placement;
    if (!image_place(image->found.image, &lazy->load, &images->scratch, &placement))
        return false;
    if (placement != PLACED)
        return images_note_mismatch(images, image, placement, &lazy->load);
    lazy->is_placed = true;
    if (is_movable_module(image->found.image, &lazy->load) &&
        !place_by_kallsyms(images, lazy, image, request))
        return false;
    if (!lazy->is_placed)
        return true;
    size_t count = images->scratch.list.count, size = count * sizeof(struct image_range);
    struct image_range *ranges = arena_alloc(&images->pool.arena, size);
    if (!ranges)
        return false;
    lazy->ranges.list.items = count > 0 ? memcpy(ranges, images->scratch.list.items, size) : NULL;
    lazy->ranges.list.count = count;
    return true;
}

/* After a fork, parent and child each generate their own code and write their own JIT map. Sets the
 * image of `part` if the child's map has the address. */
static bool find_in_own_list(struct images *images, const char *pattern, int64_t pid,
                             uint64_t address, struct mapping *part)
{
    char path[PATH_MAX];
    size_t start = strcspn(pattern, "*");
    snprintf(path, sizeof path, "%.*s%" PRId64 "%s", (int)start, pattern, pid, pattern + start + 1);
    struct mapped_image *own = image_for(
        images, &(struct profio_map){.path = path, .anchor = PROFIO_ANCHOR_JIT}, ROLE_USER, 0);
    if (!own || !images_find_file(images, own))
        return false;
    own = image_or_original(own);
    const struct image *list = own->found.image;
    if (list && list->is_generated &&
        (functions_find(&list->functions, address) ||
         functions_overlap_at(&list->functions, address)))
        part->image = own;
    return true;
}

bool lazy_mapping_resolve(struct images *images, const struct mapping *mapping, int64_t pid,
                          uint64_t address, struct mapping *part)
{
    struct lazy_mapping *lazy = mapping->lazy;
    *part = (struct mapping){0};
    if (lazy->list_pattern && pid != lazy->pid &&
        !find_in_own_list(images, lazy->list_pattern, pid, address, part))
        return false;
    if (part->image)
        return true;
    if (!images_find_file(images, mapping->image))
        return false;
    struct mapped_image *image = image_or_original(mapping->image);
    if (!lazy->is_resolved && !place_file(images, lazy, image, &mapping->image->request))
        return false;
    /* An address in generated code belongs to the JIT map's image, even if that lists no function
     * there. */
    bool is_inside = address - lazy->load.address < lazy->load.size;
    bool is_whole = is_inside && (!lazy->is_placed || lazy->load.anchor == PROFIO_ANCHOR_JIT);
    *part = (struct mapping){.image = is_whole ? image : NULL, .guessed = !lazy->is_placed};
    uint64_t own;
    if (image_ranges_find_exact(&lazy->ranges, address, &own))
        *part = (struct mapping){.bias = address - own, .image = image};
    if (part->image || !lazy->lacks_kallsyms)
        return true;
    *part = (struct mapping){.image = image, .guessed = true};
    return images_note_trouble(
        images, image, PLACE_NEEDS_KALLSYMS,
        "Linux's loader moves the code of %s by an amount that the file does not show",
        image->name);
}

bool lazy_mapping_expects_code(const struct mapping *mapping, uint64_t address)
{
    const struct lazy_mapping *lazy = mapping->lazy;
    const struct image *file = image_or_original(mapping->image)->found.image;
    if (!lazy->is_placed || file->pin)
        return false;
    /* A recorder that does not know where the kernel ends gives the end of the address space. */
    if (lazy->load.in_kernel)
        return address - lazy->load.address < lazy->load.size && lazy->load.size < LARGEST_KERNEL;
    return lazy->load.anchor == PROFIO_ANCHOR_OFFSET && !image_maps_data(file, &lazy->load);
}

bool lazy_mapping_has_code(const struct mapping *mapping)
{
    return mapping->lazy->ranges.list.count > 0;
}
