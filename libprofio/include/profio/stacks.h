/* Walks the call stacks of an event, with their names. Stacks that differ in an address, thread or
 * CPU are separate, even if their names and lines are equal. */
#ifndef PROFIO_STACKS_H
#define PROFIO_STACKS_H

#include <profio/profile.h>

struct profio_stacks;

struct profio_frame {
    const struct profio_function *function;
    /* The sampled instruction or the return address, as the image's symbols number it. As captured
     * where there is no usable image. Inlined frames share that of the frame around them. */
    uint64_t address;
    bool has_address;
    /* What `function` itself was running, and not code inlined into it; or NULL and PROFIO_UNKNOWN.
     */
    const char *file;
    int64_t line;
    const struct profio_frame *caller; /* or NULL */
};

struct profio_stack {
    const struct profio_frame *frames; /* the innermost; a sample with no address has one too */
    const struct profio_thread *thread;
    int64_t cpu; /* or PROFIO_UNKNOWN */
    struct profio_amount amount;
};

/* `event` is an index into the finished profile, which must outlive the result. */
PROFIO_API enum profio_status profio_stacks_create(const struct profio_profile *profile,
                                                   size_t event, struct profio_stacks **stacks,
                                                   struct profio_error *error);

/* Gives each stack in turn, valid until the next call, and then PROFIO_END. */
PROFIO_API enum profio_status profio_stacks_next(struct profio_stacks *stacks,
                                                 const struct profio_stack **stack,
                                                 struct profio_error *error);

PROFIO_API void profio_stacks_free(struct profio_stacks *stacks);

#endif
