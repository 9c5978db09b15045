/* Turns a sample's run-time addresses into locations, each of which is named only once. */
#ifndef PROFILE_LOCATIONS_H
#define PROFILE_LOCATIONS_H

#include "profile/images.h"
#include "profile/tasks.h"
#include "symbols/names/positions.h"

enum address_kind {
    INTERRUPTED,
    RETURN_ADDRESS,
    FUNCTION_START,
    INSIDE_CALL /* a return address that the recorder has moved back */
};

/* Where an address that is in no image's code lies, seen from an image that it may belong to. */
enum nearness {
    AMONG_SEGMENTS,
    PAST_THE_CODE,
    DISTANT
};

struct location {
    struct profile_image *image;     /* or NULL */
    const struct function *function; /* or NULL */
    const char *name;                /* the function's, demangled */
    uint64_t address;                /* the image's own if `placed`, else as captured */
    uint64_t probe;                  /* the same, but inside the call for a return address */
    enum address_kind kind;
    bool placed;
    bool is_off_start;    /* it was traced as a function's start, and the file has none there */
    bool follows_no_call; /* a return address that was put on the stack by other means */
    bool is_disputed;     /* the file has two functions there */
    const struct location *site; /* where a traced function returns to, or NULL */

    /* With no image: one that would hold it if its file were another build; or NULL. */
    struct profile_image *neighbour;
    enum nearness nearness;

    /* Once the lines are read. */
    struct position position;
    struct source_line definition; /* of the function */

    /* Once the profile is finished. */
    const struct routine *routine; /* that of `function` */
    const struct frame *frames;    /* innermost first; the last is of `routine` */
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
    struct profile_image *assumed_kernel;
};

/* False when memory runs out. */
bool locations_start_capture(struct locations *locations);

/* Asks for the memory that locations_resolve will probably need. */
void locations_fetch(const struct locations *locations, const struct process *process,
                     const struct profio_sample *sample);

/* Fills `frames` with a location number for each address, and sets `depth` to how many of them are
 * the sample's own. False when memory runs out. */
bool locations_resolve(struct locations *locations, struct images *images,
                       const struct process *process, const struct profio_sample *sample,
                       uint32_t *frames, size_t *depth);

static inline const struct location *location_at(const struct locations *locations, uint32_t number)
{
    return table_at(&locations->distinct, number);
}

void locations_free(struct locations *locations);

#endif
