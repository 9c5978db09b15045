/* The inside of an annotation, for the writers. */
#ifndef VIEWS_ANNOTATION_H
#define VIEWS_ANNOTATION_H

#include <profio/annotation.h>

#include "symbols/sources/sources.h"
#include "views/cost.h"
#include "views/location_map.h"

struct annotated_line {
    struct source_line where; /* one line has no file, for all code without a position */
    const char *text;         /* or NULL */
    bool is_in_own_file;
    struct cost cost;
};

struct annotated_instruction {
    uint64_t address;
    struct bytes bytes; /* empty, with no text, where only the address is known */
    const char *text;
    bool has_target;
    uint64_t target, target_offset;
    const char *target_name; /* or NULL */
    struct annotated_line *line;
    const struct scope *scope;
    size_t run; /* neighbours of one line and scope have the same */
    struct cost cost;
};

struct annotated_function {
    const struct routine *routine; /* has a function and an image */
    struct cost cost;
    VECTOR(uint64_t) probes; /* the addresses in it that chains have */

    struct source_line definition;
    const char *source_path; /* where the file of its definition was found, or NULL */
    const char *obstacle;    /* why it is not disassembled, or NULL */
    VECTOR(struct annotated_instruction) instructions; /* by address; all, or else those sampled */
    struct table line_table;
    VECTOR(void *) lines; /* of struct annotated_line: its own file first, then by place */
    bool is_chosen;
};

struct annotated_event {
    const struct profio_event_totals *totals;
    const struct stack *stacks;
    struct table function_table;
    struct location_map function_of; /* of pointers to those; NULL for a location in none */
    VECTOR(void *) functions; /* of struct annotated_function: the chosen, the hottest first */
};

struct profio_annotation {
    struct profio_profile *profile;
    bool is_broad;
    bool *named;           /* by routine; NULL if the hottest are wanted */
    VECTOR(void *) events; /* of struct annotated_event */
    struct sources sources;
    struct table disassemblers; /* by image */
    struct warnings warnings;
    struct table warned; /* source files that cannot be used, by identity */
    size_t missing_sources;
    const char *first_missing_source;
    struct arena arena;
};

/* For a page on which any function can be picked: `top` counts those with the largest totals, a
 * trace is no error, and an image without lines gets no warning. */
enum profio_status annotation_create_broad(struct profio_profile *profile,
                                           const struct profio_annotation_options *options,
                                           struct profio_annotation **annotation,
                                           struct profio_error *error);

/* How many bytes annotation_list_code may disassemble. */
uint64_t annotation_code_size(const struct routine *routine);

/* Lists a function's instructions and lines. False when memory runs out. */
bool annotation_list_code(struct profio_annotation *annotation,
                          struct annotated_function *function);

/* Gives the lines their text, and sorts them. False when memory runs out. */
bool annotation_add_source(struct profio_annotation *annotation,
                           struct annotated_function *function);

/* Of the function's self weight. */
double cost_share(const struct cost *cost, const struct annotated_function *function);
bool cost_is_hot(const struct cost *cost, const struct annotated_function *function);

#endif
