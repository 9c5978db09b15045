/* Finds the file for an image that a capture names. It looks only where the user pointed, unless
 * a build id can show that a file of this host is the right one. */
#ifndef SYMBOLS_FINDER_H
#define SYMBOLS_FINDER_H

#include <profio/profile.h>

#include "base/table.h"
#include "symbols/image_set.h"

enum image_role {
    ROLE_USER,
    ROLE_KERNEL,
    ROLE_MODULE
};

struct named_image {
    const char *name;
    struct image *image;
    bool used;
};

/* A zeroed finder can be closed. It owns every image that it gives out. */
struct finder {
    const char *sysroot, *kernel_folder;
    struct image *kernel;
    VECTOR(struct named_image) named;
    struct image_set unmapped; /* for addresses that no mapping covers */
    const char **module_dirs;
    struct table modules; /* base name to path, for the files under `module_dirs` */
    bool modules_listed;
    VECTOR(void *) opened;
    struct arena arena;
};

struct found_image {
    struct image *image; /* or NULL */
    const char *fault;   /* why a file that is there cannot be used, or NULL */
    const char *tried;   /* the places that were tried, or NULL */
};

/* Opens the files that the options name. */
enum profio_status finder_open(struct finder *finder, const struct profio_profile_options *options,
                               struct profio_error *error);

/* `build_id` may be NULL. False when memory runs out. */
bool finder_find(struct finder *finder, const char *path, const char *build_id,
                 enum image_role role, struct found_image *found);

void finder_close(struct finder *finder);

#endif
