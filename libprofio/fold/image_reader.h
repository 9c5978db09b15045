/* The image source of a profile that was built from captures: it keeps the builder's images open.
 */
#ifndef FOLD_IMAGE_READER_H
#define FOLD_IMAGE_READER_H

#include "fold/images.h"

struct image_reader {
    struct image_source source;
    struct images images;
    size_t reported_warnings;          /* of the images' own, those that the profile has */
    VECTOR(const void *) warned_files; /* the struct image that each later one is about */
    struct table disassemblers;        /* by file */
    struct table names;                /* see name_copies.h */
    struct arena arena;
};

/* `images` gets the empty set that it reads from. NULL when memory runs out. */
struct image_source *image_reader_create(struct images **images);

/* Copies to the profile's images what views need to know of their files. False when memory runs
 * out. */
bool image_reader_finish(struct profio_profile *profile);

/* Its `list_code`. */
bool image_reader_list_code(struct image_source *source, struct code_listing *listing);

static inline struct image_reader *image_reader_of(struct image_source *source)
{
    return (struct image_reader *)source;
}

/* NULL if the image has none. */
static inline struct image *image_reader_file(struct image_source *source, uint32_t image)
{
    return ((const struct mapped_image *)table_at(&image_reader_of(source)->images.by_name, image))
        ->found.image;
}

#endif
