#include "symbols/placement/image_set.h"

#include "base/error.h"
#include "symbols/listing/listing.h"

static const struct load_record as_linked = {.anchor = PROFIO_ANCHOR_BIAS};

static bool is_unpinned_module(const struct image *image)
{
    return image->kind == IMAGE_RELOCATABLE && !image->pin;
}

enum profio_status image_set_add(struct image_set *set, struct image *image,
                                 struct profio_error *error)
{
    enum profio_status status = listing_check_addresses(image, error);
    if (status != PROFIO_OK)
        return status;
    if (!vector_push(&set->list, (struct placed_image){.image = image}))
        return fail_memory(error);
    struct image_ranges *ranges = &set->list.items[set->list.count - 1].ranges;
    enum placement placement;
    /* A module with no pin gets all its sections, including the start-up code. */
    if (!image_place(image, &as_linked, ranges, &placement) ||
        (is_unpinned_module(image) &&
         !vector_push(&ranges->list, (struct image_range){0, image->highest, 0})))
        return fail_memory(error);
    if (image->kind == IMAGE_RELOCATABLE && image->pin &&
        image_placed_pieces(image, image->pin->value) < image->pieces.count &&
        !warnings_add(&image->context->warnings, "unplaced-image", NOTICE, NULL,
                      "%s: Linux's loader moves some of its code by an amount that the file does "
                      "not show, so that gets no names; give a kallsyms in place of the '@'",
                      image->path))
        return fail_memory(error);
    return placement == PLACED || image->code.count > 0
               ? PROFIO_OK
               : fail(error, PROFIO_ERROR_FORMAT, image->path, "it describes no code");
}

struct image_address image_set_find(const struct image_set *set, uint64_t address, bool is_run_time)
{
    for (size_t i = 0; i < set->list.count; i++) {
        const struct placed_image *placed = &set->list.items[i];
        struct image_address where = {placed->image, 0};
        if (!(is_run_time && is_unpinned_module(placed->image)) &&
            image_ranges_find(placed->image, &placed->ranges, address, &where.address))
            return where;
    }
    return (struct image_address){0};
}

const struct image_ranges *image_set_ranges(const struct image_set *set, const struct image *image)
{
    for (size_t i = 0; i < set->list.count; i++)
        if (set->list.items[i].image == image)
            return &set->list.items[i].ranges;
    return NULL;
}

bool image_set_move(struct image_set *set, struct image *image, uint64_t slide)
{
    enum placement placement;
    bool ok = image_set_pin(image, PIN_SLIDE, slide);
    for (size_t i = 0; ok && i < set->list.count; i++)
        if (set->list.items[i].image == image)
            ok = image_place(image, &as_linked, &set->list.items[i].ranges, &placement);
    return ok;
}

void image_set_close(struct image_set *set)
{
    for (size_t i = 0; i < set->list.count; i++)
        free(set->list.items[i].ranges.list.items);
    free(set->list.items);
}
