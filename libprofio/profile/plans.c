#include "profile/plans.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "symbols/listing/listing.h"
#include "symbols/placement/kallsyms.h"

enum {
    LARGEST_KERNEL = 1 << 27
};

struct plan {
    struct load_record load;
    int64_t pid; /* that made the mapping */
    bool is_settled, is_placed, is_refuted;
    bool lacks_kallsyms;        /* a module, part of whose code only that could place */
    struct image_ranges ranges; /* its items are in the pool */
};

/* Each capture judges this host's files for itself. What belongs to a kernel depends on which that
 * is, and a module's listing also on where it lay. */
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

static struct profile_image *image_for(struct images *images, const struct profio_map *map,
                                       enum image_role role, int64_t time_ns)
{
    bool added;
    struct image_variant variant = variant_of(images, map);
    struct profile_image *image =
        images_entry(images, map->path, map->build_id, role, &variant, &added);
    if (image && role == ROLE_KERNEL)
        images->kernel_build_id = image->build_id;
    if (!image || !added)
        return image;
    image->wanted.is_generated = map->anchor == PROFIO_ANCHOR_JIT;
    image->wanted.is_written_later = map->is_written_later;
    image->wanted.kernel_build_id = images->kernel_build_id;
    image->wanted.address = map->address;
    image->wanted.size = map->size;
    image->wanted.device = map->device;
    image->wanted.inode = map->inode;
    image->wanted.generation = map->generation;
    image->wanted.age_ns =
        time_ns >= 0 ? MAX_OF(images->capture->duration_ns, time_ns) - time_ns : 0;
    finder_named(&images->finder, map->path, role);
    return image;
}

bool plans_add(struct images *images, struct space *space, const struct profio_record *record,
               enum image_role role)
{
    const struct profio_map *map = &record->as.map;
    struct profile_image *image = image_for(images, map, role, record->time_ns);
    struct plan *plan = arena_alloc(&images->pool.arena, sizeof *plan);
    if (!image || !plan)
        return false;
    if (map->anchor == PROFIO_ANCHOR_FUNCTION && !image->is_sought) {
        image->is_sought = true;
        image->found.image = image_of_function(&images->finder.context, map->path, map->size);
        if (!image->found.image)
            return false;
    }
    images->has_generated_code |= map->anchor == PROFIO_ANCHOR_JIT;
    plan->pid = record->pid;
    plan->load = (struct load_record){.anchor = map->anchor,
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
    struct mapping mapping = {.end = UINT64_MAX, .image = image, .plan = plan};
    if (role != ROLE_KERNEL) {
        mapping.start = map->address;
        mapping.end = map->address + map->size;
    }
    space_map(&images->pool, space, mapping);
    return text_keep(&images->pool.arena, &plan->load.symbol) && !images->pool.failed;
}

/* A kallsyms shows where the sections really were, so it replaces the computed ranges. If it
 * disagrees with the file, and no build id speaks for that, the file is another build. */
static bool place_by_kallsyms(struct images *images, struct plan *plan, struct profile_image *image,
                              const struct image_request *wanted)
{
    struct image *file = image->found.image, *listing;
    plan->lacks_kallsyms = image_placed_pieces(file, plan->load.address) < file->pieces.count;
    if (!finder_find_listing(&images->finder, wanted, plan->lacks_kallsyms, &listing))
        return false;
    const char *fault,
        *module = listing ? listing_find_module(listing, wanted->capture, wanted->path,
                                                plan->load.address, plan->load.size, NULL)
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
    plan->lacks_kallsyms = false;
    plan->is_refuted = fault != NULL;
    return !fault || images_note_trouble(images, image, PLACE_OTHER_BUILD, "%s", fault);
}

static bool is_movable_module(const struct image *file, const struct load_record *load)
{
    return file->kind == IMAGE_RELOCATABLE && !file->pin &&
           text_compare(load->capture->system, "Linux") == 0;
}

/* `wanted` is that of the mapping's own image, for which `image` may stand. */
static bool settle(struct images *images, struct plan *plan, struct profile_image *image,
                   const struct image_request *wanted)
{
    plan->is_settled = true;
    if (!image->found.image || image->found.change)
        return true;
    enum placement placement;
    if (!image_place(image->found.image, &plan->load, &images->scratch, &placement))
        return false;
    if (placement != PLACED)
        return images_note_misfit(images, image, placement, &plan->load);
    if (is_movable_module(image->found.image, &plan->load) &&
        !place_by_kallsyms(images, plan, image, wanted))
        return false;
    if (plan->is_refuted)
        return true;
    size_t count = images->scratch.list.count, size = count * sizeof(struct image_range);
    struct image_range *ranges = arena_alloc(&images->pool.arena, size);
    if (!ranges)
        return false;
    plan->ranges.list.items = count > 0 ? memcpy(ranges, images->scratch.list.items, size) : NULL;
    plan->ranges.list.count = count;
    plan->is_placed = true;
    return true;
}

/* After a fork, parent and child each fill the memory with code of their own, and list that. Sets
 * the image of `part` if the child's list has the address. */
static bool find_in_own_list(struct images *images, int64_t pid, uint64_t address,
                             struct mapping *part)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%" PRId64 ".map", pid);
    struct profile_image *own = image_for(
        images, &(struct profio_map){.path = path, .anchor = PROFIO_ANCHOR_JIT}, ROLE_USER, 0);
    if (!own || !images_seek(images, own))
        return false;
    own = image_or_twin(own);
    const struct image *list = own->found.image;
    if (list && list->is_generated &&
        (functions_find(&list->functions, address) ||
         functions_overlap_at(&list->functions, address)))
        part->image = own;
    return true;
}

bool plans_settle(struct images *images, const struct mapping *mapping, int64_t pid,
                  uint64_t address, struct mapping *part)
{
    struct plan *plan = mapping->plan;
    *part = (struct mapping){0};
    if (plan->load.anchor == PROFIO_ANCHOR_JIT && pid != plan->pid &&
        !find_in_own_list(images, pid, address, part))
        return false;
    if (part->image)
        return true;
    if (!images_seek(images, mapping->image))
        return false;
    struct profile_image *image = image_or_twin(mapping->image);
    if (!plan->is_settled && !settle(images, plan, image, &mapping->image->wanted))
        return false;
    /* Generated code stays its list's even where that has no function. */
    bool is_inside = address - plan->load.address < plan->load.size;
    bool is_whole = is_inside && (!plan->is_placed || plan->load.anchor == PROFIO_ANCHOR_JIT);
    *part = (struct mapping){.image = is_whole ? image : NULL, .guessed = !plan->is_placed};
    uint64_t own;
    if (image_ranges_find_exact(&plan->ranges, address, &own))
        *part = (struct mapping){.bias = address - own, .image = image};
    if (part->image || !plan->lacks_kallsyms)
        return true;
    *part = (struct mapping){.image = image, .guessed = true};
    return images_note_trouble(
        images, image, PLACE_NEEDS_KALLSYMS,
        "Linux's loader moves the code of %s by an amount that the file does not show",
        image->name);
}

bool plans_expect_code(const struct mapping *mapping, uint64_t address)
{
    const struct plan *plan = mapping->plan;
    const struct image *file = image_or_twin(mapping->image)->found.image;
    if (!plan->is_placed || file->pin)
        return false;
    /* Where perf does not know the end of the kernel, it gives that of memory. */
    if (plan->load.in_kernel)
        return address - plan->load.address < plan->load.size && plan->load.size < LARGEST_KERNEL;
    return plan->load.anchor == PROFIO_ANCHOR_OFFSET && !image_maps_data(file, &plan->load);
}

bool plans_have_code(const struct mapping *mapping)
{
    return mapping->plan->ranges.list.count > 0;
}
