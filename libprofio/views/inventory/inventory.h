/* The processes and images of a profile, over all events, the most sampled first. */
#ifndef VIEWS_INVENTORY_INVENTORY_H
#define VIEWS_INVENTORY_INVENTORY_H

#include "model/profile.h"

/* One pid under one name. */
struct inventory_process {
    int64_t pid;
    const char *comm;
    uint64_t samples, readings;
};

struct inventory_image {
    const struct profile_image *image;
    struct image_report report;
};

struct inventory {
    VECTOR(struct inventory_process) processes;
    VECTOR(struct inventory_image) images;
    bool only_images; /* for the writer */
};

/* Free the inventory either way. */
enum profio_status inventory_init(struct inventory *inventory, const struct profio_profile *profile,
                                  struct profio_error *error);

void inventory_free(struct inventory *inventory);

#endif
