/* Address spaces. A fork shares the parent's mappings and copies only what changes afterwards, so
 * each operation costs the logarithm of the number of mappings. */
#ifndef FOLD_SPACE_H
#define FOLD_SPACE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

struct mapping {
    uint64_t start, end;
    uint64_t bias;
    struct mapped_image *image; /* NULL where two images collide */
    /* Without a usable file the extent is a guess: it ends where anything else begins, and its
     * addresses get no names. */
    bool guessed;
    struct lazy_mapping *lazy; /* if set, only the extent is known until lazy_mapping_resolve */
};

/* A zeroed space is empty. */
struct space {
    struct space_node *root;
    uint32_t owner;   /* only nodes with this mark may be changed in place */
    uint32_t version; /* spaces of one version have the same mappings */
    uint32_t count;   /* of its mappings, and of any that it dropped while a fork shared them */
};

/* Holds the nodes of any number of spaces. A zeroed pool is ready. */
struct space_pool {
    struct arena arena;
    struct space_node *spare; /* linked by their right */
    uint32_t last_stamp;
    bool is_crowded; /* a space has gone past MAX_MAPPINGS */
};

/* Those that return a bool give false when memory runs out. The spaces are then no longer right. */

/* Replaces whatever lies in the mapping's range. */
bool space_map(struct space_pool *pool, struct space *space, struct mapping mapping);

/* Trims and splits mappings as munmap does. */
bool space_unmap(struct space_pool *pool, struct space *space, uint64_t start, uint64_t end);

void space_fork(struct space *parent, struct space *child);

/* Gives the space a version of its own. */
bool space_set_apart(struct space_pool *pool, struct space *space);

const struct mapping *space_find(const struct space *space, uint64_t address);

/* The start of the first mapping above `address`, or UINT64_MAX. */
uint64_t space_next_start(const struct space *space, uint64_t address);

/* The last mapping that starts at or below `address`, or NULL. */
const struct mapping *space_previous(const struct space *space, uint64_t address);

#endif
