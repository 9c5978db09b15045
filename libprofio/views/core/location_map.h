/* A value for each location, for a view of one event. An array of all locations for each of many
 * events would cost their product, so it is a hash table until enough use has paid for the array.
 */
#ifndef VIEWS_CORE_LOCATION_MAP_H
#define VIEWS_CORE_LOCATION_MAP_H

#include "model/profile.h"

/* Zeroed, it is empty. */
struct location_map {
    char *array;
    struct table table;
    size_t uses;
};

/* Part of location_map_at. */
void *location_map_seek(struct location_map *map, const struct profio_profile *profile,
                        uint32_t number, size_t value_size);

/* The value starts as zeros, and may move with the next call. NULL when memory runs out. */
static inline void *location_map_at(struct location_map *map, const struct profio_profile *profile,
                                    uint32_t number, size_t value_size)
{
    return UNLIKELY(!map->array) ? location_map_seek(map, profile, number, value_size)
                                 : map->array + number * value_size;
}

void location_map_free(struct location_map *map);

#endif
