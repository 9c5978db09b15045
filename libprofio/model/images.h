/* The images of a profile. */
#ifndef MODEL_IMAGES_H
#define MODEL_IMAGES_H

#include <profio/common.h>

#include "base/macros.h"

/* Samples by where an image stands in their chains. */
struct image_share {
    uint64_t innermost, anywhere;
    size_t last_stack; /* the id plus 1 of the latest stack, which `anywhere` counts only once */
};

/* For sorting: the larger share first. */
static inline int image_share_compare(const struct image_share *a, const struct image_share *b)
{
    return a->innermost != b->innermost ? COMPARE(b->innermost, a->innermost)
                                        : COMPARE(b->anywhere, a->anywhere);
}

/* The ELF file or symbol listing that was found for an image. Addresses are the file's own. */
struct profile_file {
    const char *path;
    const char *build_id;     /* or NULL */
    const char *architecture; /* as struct profio_capture names it, or NULL */
    unsigned address_bytes;
    bool big_endian, is_listing, is_stripped;
    bool fits;                     /* nothing shows that it is not what ran, at that address */
    bool has_scattered_code;       /* a module whose code is not one section at the address 0 */
    uint64_t lowest, highest;      /* of all that it loads */
    uint64_t code_start, code_end; /* both 0 for a listing */
    uint64_t last_symbol;          /* the highest symbol that has code just ahead of it, or 0 */
    size_t function_count;         /* 0 unless its symbols have been read */
    int64_t written_ns;            /* when it was last changed, since 1970; or 0 */
};

struct profile_image {
    const char *name;                /* the path in the capture */
    const char *build_id;            /* according to the capture, or NULL */
    const struct profile_file *file; /* NULL if none was found, or no sample needed one */
    bool is_kernel;                  /* the kernel itself, and not a module */
    bool has_doubtful_names;         /* its file looks like another build, but the user trusts it */
    bool has_clones;                 /* its compiler makes parts and copies, such as "f.cold" */
    struct image_share samples;
    struct image_share blocked;   /* those that have no name for want of a usable file */
    struct image_share unnamed;   /* those that its file has no one name for */
    struct image_share ambiguous; /* those of them for which it has several */
};

/* The samples whose innermost address is in the image and has no name. */
static inline uint64_t image_unresolved(const struct profile_image *image)
{
    return image->blocked.innermost + image->unnamed.innermost;
}

#endif
