/* The images that captures name, and how they get into address spaces. */
#ifndef FOLD_IMAGES_H
#define FOLD_IMAGES_H

#include "fold/space.h"
#include "model/profile.h"
#include "symbols/locate/finder.h"

/* An image as the builder knows it. Its index in `by_name` is its id in the profile. */
struct mapped_image {
    const char *name;     /* the path in the capture */
    const char *build_id; /* according to the capture, or NULL */
    enum image_role role;
    bool is_program;
    struct image_request request;
    bool was_searched;
    struct mapped_image
        *original; /* an earlier image with its path and file, which stands for it */
    struct found_image found;
    enum placement trouble; /* what is wrong with a file that was found, if anything */
    const char *trouble_text;
    bool has_call_into_function;         /* a traced function starts inside one of its file's */
    const struct profile_image *counted; /* with its samples; NULL until those are counted */
};

/* What else the search for a file goes by. A part that does not matter is 0. */
struct image_variant {
    const char *release, *kallsyms, *kernel_build_id;
    struct {
        uint64_t capture, inode, address, size, is_kernels;
    } numbers;
};

struct images {
    struct finder finder;
    struct table by_name, by_file;
    struct space_pool pool;
    struct image_ranges scratch;
    const struct profio_capture *capture; /* the one that is being read */
    struct capture_pack pack;
    const char *kernel_build_id; /* its kernel's, or NULL */
    bool has_generated_code;     /* so that a fork can change what an address means */

    bool trusts_host;    /* it was made here, and there is no sysroot */
    bool has_collisions; /* cut addresses made two images overlap */
};

void images_start_capture(struct images *images, const struct profio_capture *capture);

/* All of these return false or NULL when memory runs out. */

/* The entry for a file that the user gave for unmapped addresses. */
struct mapped_image *images_get_unmapped(struct images *images, struct image *file,
                                         enum image_role role);

bool images_map(struct images *images, struct space *space, const struct profio_record *record);

/* Two builds under one path are two images, and so are two that differ in `variant`, which may be
 * NULL. */
struct mapped_image *images_entry(struct images *images, const char *name, const char *build_id,
                                  enum image_role role, const struct image_variant *variant,
                                  bool *added);

/* Looks for the image's file, once. */
bool images_find_file(struct images *images, struct mapped_image *image);

/* Maps a program and its run-time linker into an empty space. */
bool images_exec(struct images *images, struct space *space, const struct profio_exec *exec);

/* For captures that do not say where their kernel is: maps its file, if there is one, as linked. */
struct mapped_image *images_assume_kernel(struct images *images, struct space *space);

/* Records what is wrong with an image, unless something else already is. */
bool images_note_trouble(struct images *images, struct mapped_image *image, enum placement trouble,
                         const char *format, ...) PRINTF_LIKE(4, 5);

/* The same for what image_place gave. */
bool images_note_mismatch(struct images *images, struct mapped_image *image, enum placement trouble,
                          const struct load_record *load);

/* Whether the kallsyms that was given puts the kernel's symbol elsewhere than `map` does. */
bool images_check_kallsyms(struct images *images, const struct profio_map *map, bool *is_stale);

/* Gives the profile an image for each of these, as yet without its file, and room for `further`. */
bool images_copy(struct images *images, struct profio_profile *profile, size_t further);

/* Whether its file was placed, and then seemed to be another build. Its samples must be counted. */
bool image_looks_wrong(const struct mapped_image *image);

static inline struct mapped_image *image_or_original(struct mapped_image *image)
{
    return image->original ? image->original : image;
}

void images_free(struct images *images);

#endif
