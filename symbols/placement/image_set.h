/* Images that the user named, each lying where it was linked or pinned. */
#ifndef SYMBOLS_PLACEMENT_IMAGE_SET_H
#define SYMBOLS_PLACEMENT_IMAGE_SET_H

#include "symbols/placement/placement.h"

struct placed_image {
    struct image *image;
    struct image_ranges ranges;
};

/* A zeroed set is empty. */
struct image_set {
    VECTOR(struct placed_image) list;
};

/* An address within an image. `image` is NULL if no image covers the address. */
struct image_address {
    struct image *image;
    uint64_t address;
};

enum profio_status image_set_add(struct image_set *set, struct image *image,
                                 struct profio_error *error);

/* Finds the first image that covers an address. A run-time address is never in a module with no
 * pin, since no module runs at address 0. */
struct image_address image_set_find(const struct image_set *set, uint64_t address,
                                    bool is_run_time);

/* Gives an image of the set another slide. False when memory runs out. */
bool image_set_move(struct image_set *set, struct image *image, uint64_t slide);

/* NULL if the image is not in the set. */
const struct image_ranges *image_set_ranges(const struct image_set *set, const struct image *image);

void image_set_close(struct image_set *set);

#endif
