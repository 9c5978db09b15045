/* The image source of a profile that was built from captures: it keeps the builder's images open.
 */
#ifndef FOLD_IMAGE_READER_H
#define FOLD_IMAGE_READER_H

#include "fold/images.h"
#include "named/tables.h"

struct image_reader {
    struct image_source source;
    struct images images;
    struct named_tables named;
    size_t reported_warnings;           /* of the images' own, those that the profile has */
    VECTOR(const void *) warned_files;  /* the struct image that each later one is about */
    struct warnings symbol_warnings;    /* hold the texts of advice */
    struct table disassemblers, hashes; /* by file */
    struct table names;                 /* see name_copies.h */
    struct arena arena;
};

/* It has no images yet. NULL when memory runs out. */
struct image_reader *image_reader_create(void);

/* Copies to the profile's images what views need to know of their files. False when memory runs
 * out. */
bool image_reader_finish(struct image_reader *reader, struct profio_profile *profile);

/* As in struct image_report. */
const char *image_status(const struct mapped_image *image);

/* Four of its methods, each in a file of its own. */
bool image_reader_advise(struct image_source *source, uint32_t id, bool asks_for_lines,
                         struct image_advice *advice);
bool image_reader_hash_symbols(struct image_source *source, uint32_t id,
                               const struct symbol_hashes **hashes);
bool image_reader_list_code(struct image_source *source, struct code_listing *listing);
bool image_reader_fetch(struct image_source *source, uint32_t id, struct profio_fetcher *fetcher,
                        size_t *count);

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
