/* The images that captures name, and how they get into address spaces. */
#ifndef PROFILE_IMAGES_H
#define PROFILE_IMAGES_H

#include "profile/space.h"
#include "symbols/files/debug_file.h"
#include "symbols/locate/finder.h"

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
    bool is_program;
    struct image_request wanted;
    bool is_sought;
    struct profile_image *twin; /* an earlier image that has its path and file, and stands for it */
    struct found_image found;
    enum placement trouble; /* what is wrong with a file that was found, if anything */
    const char *trouble_text;
    bool has_call_into_function; /* a traced function starts inside one of its file's */
    struct image_share samples;
    struct image_share blocked;  /* those that have no name for want of a usable file */
    struct image_share unnamed;  /* those that its file has no name for */
    struct image_share disputed; /* those of them for which it has two */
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
    const char *kernel_build_id;          /* its kernel's, or NULL */
    bool has_generated_code;              /* so that a fork can change what an address means */

    bool trusts_host;    /* it was made here, and there is no sysroot */
    bool has_collisions; /* cut addresses made two images overlap */
};

void images_start_capture(struct images *images, const struct profio_capture *capture);

/* All of these return false or NULL when memory runs out. */

/* The entry for a file that the user gave for unmapped addresses. */
struct profile_image *images_get_unmapped(struct images *images, struct image *file,
                                          enum image_role role);

bool images_map(struct images *images, struct space *space, const struct profio_record *record);

/* Two builds under one path are two images, and so are two that differ in `variant`, which may be
 * NULL. */
struct profile_image *images_entry(struct images *images, const char *name, const char *build_id,
                                   enum image_role role, const struct image_variant *variant,
                                   bool *added);

/* Looks for the image's file, once. */
bool images_seek(struct images *images, struct profile_image *image);

/* Maps a program and its run-time linker into an empty space. */
bool images_exec(struct images *images, struct space *space, const struct profio_exec *exec);

/* For captures that do not say where their kernel is: maps its file, if there is one, as linked. */
struct profile_image *images_assume_kernel(struct images *images, struct space *space);

/* The first trouble of an image is the one that is told. */
bool images_note_trouble(struct images *images, struct profile_image *image, enum placement trouble,
                         const char *format, ...) PRINTF_LIKE(4, 5);

/* The same for what image_place gave. */
bool images_note_misfit(struct images *images, struct profile_image *image, enum placement trouble,
                        const struct load_record *load);

/* Whether the kallsyms that was given puts the kernel's symbol elsewhere than `map` does. */
bool images_check_kallsyms(struct images *images, const struct profio_map *map, bool *is_stale);

/* "found", "missing", "unusable", "mismatched", "doubtful" or "unplaced". */
const char *image_status(const struct profile_image *image);

/* Whether its file was placed, and then seemed to be another build. Its samples must be counted. */
bool image_looks_wrong(const struct profile_image *image);

/* The samples whose innermost address is in the image and has no name. */
uint64_t image_unresolved(const struct profile_image *image);

static inline struct profile_image *image_or_twin(struct profile_image *image)
{
    return image->twin ? image->twin : image;
}

void images_free(struct images *images);

#endif
