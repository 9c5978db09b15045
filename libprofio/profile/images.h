/* The images that captures name, and how they get into address spaces. */
#ifndef PROFILE_IMAGES_H
#define PROFILE_IMAGES_H

#include "profile/space.h"
#include "symbols/finder.h"

/* Samples by where an image stands in their chains. */
struct image_share {
    uint64_t innermost, anywhere;
    size_t last_stack; /* counts an image once in a chain */
};

/* For sorting: the larger share first. */
int image_share_compare(const struct image_share *a, const struct image_share *b);

struct profile_image {
    const char *name;     /* the path in the capture */
    const char *build_id; /* according to the capture, or NULL */
    enum image_role role;
    struct found_image found;
    enum placement trouble; /* why a file that was found could not be placed, if that happened */
    uint64_t trouble_address;
    const char *trouble_architecture;
    struct image_share samples;
    struct image_share blocked; /* those that have no name for want of a usable file */
};

struct images {
    struct finder finder;
    struct table by_name;
    struct space_pool pool;
    struct image_ranges scratch;
    const struct profio_capture *capture; /* the one that is being read */
    bool has_collisions;                  /* cut addresses made two images overlap */
};

/* All of these return false or NULL when memory runs out. */

/* The entry for a file that the user gave for unmapped addresses. */
struct profile_image *images_get_unmapped(struct images *images, struct image *file);

bool images_map(struct images *images, struct space *space, const struct profio_map *map);

/* Maps a program and its run-time linker into an empty space. */
bool images_exec(struct images *images, struct space *space, const struct profio_exec *exec);

/* For captures that do not say where their kernel is: maps its file, if there is one, as linked. */
struct profile_image *images_assume_kernel(struct images *images, struct space *space);

void images_note_trouble(const struct images *images, struct profile_image *image,
                         enum placement trouble, uint64_t address);

/* "found", "missing", "unusable", "mismatched" or "unplaced". */
const char *image_status(const struct profile_image *image);

void images_free(struct images *images);

#endif
