/* The inside of an annotation, for the writers. */
#ifndef VIEWS_ANNOTATION_ANNOTATION_H
#define VIEWS_ANNOTATION_ANNOTATION_H

#include <profio/annotation.h>

#include "views/core/cost.h"
#include "views/core/location_map.h"

struct line_entry {
    struct profio_line line;
    struct source_line where;
    const struct source_text *source; /* from which it has its text, or NULL */
    bool is_in_own_file;
    const struct stack *last_stack;
};

struct instruction_entry {
    struct profio_instruction instruction;
    struct line_entry *line;
    size_t run; /* equal for consecutive instructions of one line and inlined copy */
    const struct stack *last_stack;
};

struct annotated_entry {
    struct profio_annotated annotated;
    struct source_line definition;
    VECTOR(uint64_t) sampled; /* the addresses in it that chains have */
    VECTOR(struct instruction_entry) instructions;
    struct table line_table;
    VECTOR(void *) lines; /* of struct line_entry */
    const struct stack *last_stack;
    uint64_t waited; /* the weight of the waits whose stack_waiter it is */
    bool is_chosen;
};

struct annotated_event {
    struct table function_table;
    struct location_map function_of; /* of pointers to those; NULL for a location in none */
    VECTOR(void *) functions;        /* of struct annotated_entry: the chosen ones */
};

struct profio_annotation {
    const struct profio_profile *profile;
    bool is_for_page;
    bool *named;                    /* by function id; NULL if the hottest are wanted */
    struct annotated_event *events; /* by event */
    size_t event_count;
    bool *listed_images;         /* by id */
    struct source_places places; /* only while it is made */
    struct table sources;        /* by version: see source_lines.c */
    struct warnings warnings;
    size_t missing_sources;
    const char *first_missing_source;
    struct arena arena;
};

/* For a page on which any function can be picked: `top` counts those with the largest totals, a
 * trace is no error, and an image without lines gets no warning. */
enum profio_status annotation_create_for_page(const struct profio_profile *profile,
                                              const struct profio_annotation_options *options,
                                              struct profio_annotation **annotation,
                                              struct profio_error *error);

/* The instruction that a location counts for, or NULL if its function is not among the chosen. */
const struct instruction_entry *annotation_instruction_at(const struct annotated_event *event,
                                                          const struct location *location);

/* Whether an event is listed, which it also is if the filter left it no samples. */
static inline bool annotation_has_event(const struct profio_event_totals *totals)
{
    return totals->selected && totals->ledger->read > 0;
}

#endif
