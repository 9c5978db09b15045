/* The samples and calls of one image and event, for both of gprof's file formats. */
#ifndef WRITERS_EXPORTS_GPROF_INPUT_H
#define WRITERS_EXPORTS_GPROF_INPUT_H

#include "model/image_index.h"
#include "writers/exports/export.h"

struct gprof_hit {
    uint64_t address;
    const struct profio_function *function;
    struct profio_amount amount;
};

/* The key of a struct arc_count. */
struct gprof_arc {
    uint64_t from, to;
};

struct arc_count {
    struct profio_amount amount;
    const struct stack *last_stack;
};

struct gprof_input {
    const struct export_job *job;
    const struct profile_event *event;
    const struct profile_image *image;
    const struct stack_link *stacks; /* of that event and image */
    bool big_endian;
    unsigned word;
    VECTOR(struct gprof_hit) hits; /* by address */
    struct profio_amount whole;    /* of those */
    struct table arcs;
    const struct image_index *index; /* by event */
    struct arena arena;
};

/* Free it either way. */
enum profio_status gprof_input_init(struct gprof_input *input, const struct export_job *job);

/* In the target's byte order. */
void gprof_put(const struct gprof_input *input, uint64_t number, unsigned size);

void gprof_input_free(struct gprof_input *input);

#endif
