/* Turns the locations of a sample into a chain of named locations and raw addresses. */
#ifndef FORMATS_PPROF_STACKS_H
#define FORMATS_PPROF_STACKS_H

#include "formats/pprof/mappings.h"
#include "formats/pprof/sample.h"

struct pprof_stack {
    bool starts_interrupted; /* the caller sets it; see pprof_events_interrupt */
    VECTOR(uint64_t) chain;
    uint64_t frame_count; /* with the inlined ones */
    struct pprof_space space;
    VECTOR(struct given_frame) frames; /* scratch space */
};

/* Also emits the mappings that the chain needs. */
enum profio_status pprof_read_stack(struct pprof_stack *stack, struct pprof_file *file,
                                    const struct pprof_sample *sample, struct profio_error *error);

void pprof_stack_free(struct pprof_stack *stack);

#endif
