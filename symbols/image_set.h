/* Images that the user named, each lying where it was linked or pinned. */
#ifndef SYMBOLS_IMAGE_SET_H
#define SYMBOLS_IMAGE_SET_H

#include "symbols/placement.h"

struct placed_image {
    struct image *image;
    struct image_ranges ranges;
};

/* A zeroed set is empty. */
struct image_set {
    VECTOR(struct placed_image) list;
};

/* `files` is a list of "FILE[@ADDR]", or NULL. */
enum profio_status image_set_open(struct image_set *set, const char *const *files,
                                  struct profio_error *error);

/* The first image that covers a run-time address, or NULL. */
struct image *image_set_find(const struct image_set *set, uint64_t address, uint64_t *own_address);

void image_set_close(struct image_set *set);

#endif
