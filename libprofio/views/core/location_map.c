#include "views/core/location_map.h"

#include <string.h>

enum {
    LOCATIONS_FOR_A_USE = 64 /* about as many can be zeroed in the time of one lookup */
};

void *location_map_seek(struct location_map *map, const struct profio_profile *profile,
                        uint32_t number, size_t value_size)
{
    size_t count = profile->shared.locations.count;
    if (++map->uses < count / LOCATIONS_FOR_A_USE)
        return table_get(&map->table, &number, sizeof number, value_size, NULL);
    map->array = calloc(count, value_size);
    if (!map->array)
        return NULL;
    for (size_t i = 0; i < table_count(&map->table); i++) {
        const void *value = table_at(&map->table, i);
        memcpy(map->array + *(const uint32_t *)table_key(value) * value_size, value, value_size);
    }
    table_free(&map->table);
    return map->array + number * value_size;
}

void location_map_free(struct location_map *map)
{
    free(map->array);
    table_free(&map->table);
}
