#ifndef BASE_SORT_H
#define BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Does what qsort does, several times faster, where `compare` goes first by a rising uint64_t that
 * lies at `offset` in each item. */
void sort_by_number(void *items, size_t count, size_t size, size_t offset,
                    int (*compare)(const void *, const void *));

#define vector_sort_by(vector, type, field, compare)                                               \
    sort_by_number((vector)->items, (vector)->count, sizeof(type), offsetof(type, field), compare)

#endif
