/* Turns a sample's run-time addresses into locations, each of which is named only once. */
#ifndef FOLD_LOCATIONS_H
#define FOLD_LOCATIONS_H

#include "fold/images.h"
#include "named/tables.h"

struct process {
    int64_t pid;
    uint64_t births; /* counts the forks that gave a new process this id */
    struct space space;
    struct space former; /* from before an exec that was recorded as it began */
};

/* Where an address that is in no image's code lies, seen from an image that it may belong to. */
enum nearness {
    AMONG_SEGMENTS,
    PAST_THE_CODE,
    DISTANT
};

/* A location as the builder knows it. Its index in `distinct` is its id in the profile. */
struct resolved_address {
    struct mapped_image *image;      /* or NULL */
    const struct function *function; /* or NULL */
    uint64_t address;                /* the image's own if `placed`, else as captured */
    uint64_t instruction;            /* the same, but inside the call for a return address */
    enum address_kind kind;
    bool placed;
    bool is_off_start;    /* it was traced as a function's start, and the file has none there */
    bool follows_no_call; /* a return address that was put on the stack by other means */
    bool is_ambiguous;    /* the file has two functions there */
    uint32_t call_site;   /* the id of where a traced function returns to, or NO_ID */

    /* With no image: one that would hold it if its file were another build; or NULL. */
    struct mapped_image *neighbour;
    enum nearness nearness;

    const struct named_location *named; /* if it came with its names; the rest is then empty */
};

struct locations {
    struct table distinct;
    struct recent_location *recent;
    bool keeps_sites;
    uint64_t stray_kernel_address; /* one that was sampled outside every image, or 0 */
    uint64_t stray_function;       /* the same for one that was traced */

    /* Of the capture that is being read. */
    struct space kernel;
    bool kernel_is_mapped;
    bool kallsyms_is_stale; /* the capture puts the kernel elsewhere */
    struct mapped_image *assumed_kernel;
};

/* False when memory runs out. */
bool locations_start_capture(struct locations *locations);

/* Prefetches the memory that locations_resolve will probably need. */
void locations_fetch(const struct locations *locations, const struct process *process,
                     const struct profio_sample *sample);

/* Fills `frames` with a location id for each address, and sets `depth`. If the callers are those of
 * an interrupt that arrived elsewhere, that place is added behind the first. False when memory runs
 * out. */
bool locations_resolve(struct locations *locations, struct images *images,
                       const struct process *process, const struct profio_sample *sample,
                       uint32_t *frames, size_t *depth);

/* For looking up further addresses of a sample's process. */
struct process_view {
    struct locations *locations;
    struct images *images;
    const struct space *space;
    int64_t pid;
};

/* `pc` is where its user code was stopped. */
struct process_view process_view_of(struct locations *locations, struct images *images,
                                    const struct process *process, bool in_kernel, uint64_t pc);

/* These give a location's id, and return false when memory runs out. */

bool locations_find(const struct process_view *view, uint64_t pc, enum address_kind kind,
                    uint32_t *id);

/* Gives NO_ID for an address in no image, so that junk takes no memory. */
bool locations_find_mapped(const struct process_view *view, uint64_t pc, enum address_kind kind,
                           uint32_t *id);

/* For an address as the image's file numbers it. */
bool locations_add(struct locations *locations, struct images *images, struct mapped_image *image,
                   uint64_t address, enum address_kind kind, uint32_t *id);

/* The one that stands for missing callers. */
bool locations_find_gap(struct locations *locations, uint32_t *id);

/* These give the id itself, or NO_ID: the first when memory runs out, and the others if there is no
 * such location. */
uint32_t locations_add_named(struct locations *locations, const struct named_location *named);
uint32_t locations_find_known(const struct locations *locations, uint32_t image, uint64_t address,
                              enum address_kind kind, enum naming naming);
uint32_t locations_find_with_site(const struct locations *locations, uint32_t function,
                                  uint32_t site);

static inline const struct resolved_address *location_at(const struct locations *locations,
                                                         uint32_t number)
{
    return table_at(&locations->distinct, number);
}

/* Whether a recorder treats the link register of its machine in a way of its own. */
bool location_has_link_step(const struct resolved_address *location);

/* Gives the profile a location for each of these, as yet without its function and frames. It may be
 * called again. False when memory runs out. */
bool locations_copy(const struct locations *locations, struct profio_profile *profile);

void locations_free(struct locations *locations);

#endif
