/* The processes and images of a profile, over all events, the most sampled first. */
#ifndef VIEWS_INVENTORY_H
#define VIEWS_INVENTORY_H

#include "profile/profile.h"

/* One pid under one name. */
struct inventory_process {
    int64_t pid;
    const char *comm;
    uint64_t samples, readings;
};

struct inventory_image {
    const struct profile_image *image;
    const char *symbols;      /* as image_symbol_source has it; NULL with no file */
    struct text_list missing; /* of "file", "address", "symbols", "lines" and "code" */
};

struct inventory {
    VECTOR(struct inventory_process) processes;
    VECTOR(struct inventory_image) images;
    bool only_images;
    struct arena arena;
};

/* Seeks the files that no sample has needed. Start from a zeroed one. False when memory runs out.
 * Free the inventory either way. */
bool inventory_take(struct inventory *inventory, struct profio_profile *profile);

void inventory_free(struct inventory *inventory);

#endif
