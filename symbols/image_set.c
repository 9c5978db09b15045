#include "symbols/image_set.h"

#include "base/error.h"

enum profio_status image_set_open(struct image_set *set, const char *const *files,
                                  struct profio_error *error)
{
    const struct load as_linked = {.anchor = PROFIO_ANCHOR_BIAS};
    for (; files && *files; files++) {
        if (!vector_push(&set->list, (struct placed_image){0}))
            return fail_memory(error);
        struct placed_image *placed = &set->list.items[set->list.count - 1];
        enum profio_status status = image_open_pinned(*files, NULL, &placed->image, error);
        if (status != PROFIO_OK)
            return status;
        enum placement placement = image_place(placed->image, &as_linked, &placed->ranges);
        if (placement == PLACE_NO_MEMORY)
            return fail_memory(error);
        if (placement != PLACED)
            return fail(error, PROFIO_ERROR_FORMAT, placed->image->path, "it describes no code");
    }
    return PROFIO_OK;
}

struct image *image_set_find(const struct image_set *set, uint64_t address, uint64_t *own_address)
{
    for (size_t i = 0; i < set->list.count; i++) {
        const struct placed_image *placed = &set->list.items[i];
        if (image_ranges_find(placed->image, &placed->ranges, address, own_address))
            return placed->image;
    }
    return NULL;
}

void image_set_close(struct image_set *set)
{
    for (size_t i = 0; i < set->list.count; i++) {
        image_close(set->list.items[i].image);
        free(set->list.items[i].ranges.list.items);
    }
    free(set->list.items);
}
