/* Puts a profile's used locations in an order that follows from what they are. Their ids follow
 * from when they were first seen, which no output may show. */
#ifndef VIEWS_CORE_LOCATION_ORDER_H
#define VIEWS_CORE_LOCATION_ORDER_H

#include "model/profile.h"

struct location_order {
    uint32_t *ids; /* by image and address */
    size_t count;
    uint32_t *places; /* in `ids`, by id */
};

/* False when memory runs out. Free it either way. */
bool location_order_init(struct location_order *order, const struct profio_profile *profile);

void location_order_free(struct location_order *order);

/* By name and build, and then by id. */
int image_compare(const struct profile_image *a, const struct profile_image *b);

#endif
