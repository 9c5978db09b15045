#ifndef BASE_SORT_H
#define BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Sorts as qsort does, but several times faster. `compare` must order first by the uint64_t at
 * `offset` in each item, ascending. */
void sort_by_number(void *items, size_t count, size_t size, size_t offset,
                    int (*compare)(const void *, const void *));

/* For items that are a uint64_t, or start with one. */
int compare_first_numbers(const void *left, const void *right);

#define vector_sort_by(vector, type, field, compare)                                               \
    sort_by_number((vector)->items, (vector)->count, sizeof(type), offsetof(type, field), compare)

#endif
