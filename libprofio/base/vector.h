/* Growable arrays. A zeroed vector is empty; free(vector.items) ends it. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include <stdbool.h>
#include <stdlib.h>

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Returns the larger array; on failure the same one, with `capacity` unchanged. */
void *vector_grow(void *items, size_t *capacity, size_t item_size);

/* Appends a value. False when memory runs out. */
#define vector_push(vector, ...)                                                                   \
    (((vector)->count < (vector)->capacity ||                                                      \
      ((vector)->items =                                                                           \
           vector_grow((vector)->items, &(vector)->capacity, sizeof((vector)->items[0])),          \
       (vector)->count < (vector)->capacity)) &&                                                   \
     ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

#define vector_sort(vector, compare)                                                               \
    do {                                                                                           \
        if ((vector)->count > 1)                                                                   \
            qsort((vector)->items, (vector)->count, sizeof((vector)->items[0]), compare);          \
    } while (0)

#endif
