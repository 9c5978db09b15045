/* Stacks and single samples with their names. */
#ifndef VIEWS_CALLS_STACKS_H
#define VIEWS_CALLS_STACKS_H

#include <profio/stacks.h>

#include "model/profile.h"

struct frame_list {
    VECTOR(struct profio_frame) list;
};

/* Fills the list anew, with at least one frame. False when memory runs out. */
bool stack_list_frames(const struct profio_profile *profile, const struct stack *stack,
                       struct frame_list *frames);

/* Only a frame of a whole function has an offset from its start. */
static inline bool frame_has_offset(const struct profio_frame *frame)
{
    return frame->has_address && frame->function->has_address && !frame->function->inlined;
}

/* One sample, or several that a file gives as one. */
struct named_sample {
    size_t index; /* among those that are listed */
    const struct profio_capture *capture;
    const struct profio_event *event;
    struct profio_stack stack;
    const char *tags; /* or NULL */
    int64_t time_ns;  /* or PROFIO_UNKNOWN */
    bool kernel;
};

#endif
