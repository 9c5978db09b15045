#include "profile/plans.h"

#include <string.h>

struct plan {
    struct load load;
    bool is_settled, is_placed;
    const struct image_range *ranges;
    size_t count;
};

/* Without a build id, what this host has under a path serves only its own captures, and only the
 * file that is still there. */
static uint64_t variant_of(const struct images *images, const struct profio_map *map)
{
    if (map->anchor == PROFIO_ANCHOR_FUNCTION)
        return map->size;
    return images->trusts_host && !map->build_id ? map->inode + 1 : 0;
}

static struct profile_image *image_for(struct images *images, const struct profio_map *map,
                                       enum image_role role)
{
    bool added;
    struct profile_image *image =
        images_entry(images, map->path, map->build_id, variant_of(images, map), &added);
    if (image && role == ROLE_KERNEL)
        images->kernel_build_id = image->build_id;
    if (!image || !added)
        return image;
    image->role = role;
    image->wanted.is_generated = map->anchor == PROFIO_ANCHOR_JIT;
    image->wanted.kernel_build_id = images->kernel_build_id;
    image->wanted.address = map->address;
    image->wanted.device = map->device;
    image->wanted.inode = map->inode;
    finder_named(&images->finder, map->path, role);
    return image;
}

bool plans_add(struct images *images, struct space *space, const struct profio_map *map,
               enum image_role role)
{
    struct profile_image *image = image_for(images, map, role);
    struct plan *plan = arena_alloc(&images->pool.arena, sizeof *plan);
    if (!image || !plan)
        return false;
    if (map->anchor == PROFIO_ANCHOR_FUNCTION && !image->is_sought) {
        image->is_sought = true;
        image->found.image = image_of_function(&images->finder.context, map->path, map->size);
        if (!image->found.image)
            return false;
    }
    plan->load = (struct load){.anchor = map->anchor,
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

static bool settle(struct images *images, struct plan *plan, struct profile_image *image)
{
    plan->is_settled = true;
    if (!image->found.image || image->found.change)
        return true;
    enum placement placement = image_place(image->found.image, &plan->load, &images->scratch);
    if (placement != PLACED)
        return placement != PLACE_NO_MEMORY &&
               images_note_misfit(images, image, placement, &plan->load);
    size_t size = images->scratch.list.count * sizeof *plan->ranges;
    void *ranges = arena_alloc(&images->pool.arena, size);
    if (ranges && size > 0)
        plan->ranges = memcpy(ranges, images->scratch.list.items, size);
    plan->count = plan->ranges ? images->scratch.list.count : 0;
    plan->is_placed = true;
    return ranges != NULL;
}

bool plans_settle(struct images *images, const struct mapping *mapping, uint64_t address,
                  struct mapping *part)
{
    struct plan *plan = mapping->plan;
    if (!images_seek(images, mapping->image))
        return false;
    struct profile_image *image = image_or_twin(mapping->image);
    if (!plan->is_settled && !settle(images, plan, image))
        return false;
    /* Generated code stays its list's even where that has no function. */
    bool is_inside = address - plan->load.address < plan->load.size;
    bool is_whole = is_inside && (!plan->is_placed || plan->load.anchor == PROFIO_ANCHOR_JIT);
    *part = (struct mapping){.image = is_whole ? image : NULL, .guessed = !plan->is_placed};
    for (size_t i = 0; i < plan->count; i++)
        if (address >= plan->ranges[i].start && address < plan->ranges[i].end)
            *part = (struct mapping){.bias = plan->ranges[i].bias, .image = image};
    return true;
}
