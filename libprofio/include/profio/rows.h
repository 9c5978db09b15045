/* What the rows of several views share. */
#ifndef PROFIO_ROWS_H
#define PROFIO_ROWS_H

#include <profio/common.h>

/* A function of an image, all copies of an inlined function in one image, or the rest of an image's
 * code. A function whose symbol was stripped has an address and no name, and that rest has neither.
 * Within a profile, one function is always the same pointer. */
struct profio_function {
    const char *name, *symbol; /* demangled and raw; both are NULL for code that has no name */
    /* What to show: `name` with a mention of `other_names`, "libc.so.7+0x1a2b0", or
     * "[unresolved in libc.so.7]". */
    const char *label;
    const char *image;      /* its path in the capture, or NULL */
    const char *file;       /* where it is defined, or NULL */
    int64_t line;           /* or PROFIO_UNKNOWN */
    uint64_t address, size; /* as the image's symbols give them, if `has_address` */
    /* Functions with the same code that the linker merged with this one. Any may be what ran. */
    const char *const *other_names;
    size_t other_name_count;
    uint32_t id; /* a small number that is unique within its profile or diff */
    bool has_address, inlined, kernel;
    bool stands_for_missing; /* it is the frame "[missing callers]", and no function */
    /* If it is a frame for a task and no function: "process", "thread", "cpu" or "tags". */
    const char *task_key;
};

/* Some samples, and the sum of their weights. This struct cannot grow. */
struct profio_amount {
    uint64_t samples, weight;
};

/* `self` is the weight of the samples that fell in a piece of code. `total` adds those in what it
 * called, and counts each sample once. This struct cannot grow. */
struct profio_cost {
    uint64_t self_samples, self, total_samples, total;
};

#endif
