/* Growable arrays. A zeroed vector is empty, and free(vector.items) frees it. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Returns the larger array; on failure the same one, with `capacity` unchanged. */
void *vector_grow(void *items, size_t *capacity, size_t item_size);

/* Appends a value. Returns false when memory runs out. */
#define vector_push(vector, ...)                                                                   \
    (((vector)->count < (vector)->capacity ||                                                      \
      ((vector)->items =                                                                           \
           vector_grow((vector)->items, &(vector)->capacity, sizeof((vector)->items[0])),          \
       (vector)->count < (vector)->capacity)) &&                                                   \
     ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

/* Counts the items whose uint64_t `field` is at most `value`. The vector must be sorted by that
 * field. */
#define SORTED_UP_TO(vector, field, value)                                                         \
    ((vector)->count ? vector_count_up_to(&(vector)->items[0].field, sizeof((vector)->items[0]),   \
                                          (vector)->count, value)                                  \
                     : 0)

size_t vector_count_up_to(const uint64_t *first, size_t stride, size_t count, uint64_t value);

#define vector_sort(vector, compare)                                                               \
    do {                                                                                           \
        if ((vector)->count > 1)                                                                   \
            qsort((vector)->items, (vector)->count, sizeof((vector)->items[0]), compare);          \
    } while (0)

#endif
