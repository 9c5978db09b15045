/* The images of a profile. */
#ifndef MODEL_IMAGES_H
#define MODEL_IMAGES_H

#include <profio/common.h>

#include "base/macros.h"
#include "named/image_facts.h"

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

struct profile_image {
    const char *name;                /* the path in the capture */
    const char *build_id;            /* according to the capture, or NULL */
    const struct profile_file *file; /* NULL if none was found, or no sample needed one */
    bool is_kernel, is_module;       /* the first is the kernel itself */
    bool has_doubtful_names;         /* its file looks like another build, but the user trusts it */
    bool has_clones;                 /* its compiler makes parts and copies, such as "f.cold" */
    bool has_given_names; /* they came with the samples, from another tool and not from a file */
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
