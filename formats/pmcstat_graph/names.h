/* Turns the names in a call graph into events and locations. */
#ifndef FORMATS_PMCSTAT_GRAPH_NAMES_H
#define FORMATS_PMCSTAT_GRAPH_NAMES_H

#include "formats/core/named_stacks.h"
#include "formats/core/text_file.h"
#include "formats/pmcstat_graph/line.h"

struct graph_names {
    struct text_file *file;
    struct table events; /* by name */
    size_t unnamed_sections;
    /* That of the latest line; NULL if it is unknown, as it is after a line that cannot be read. */
    const struct named_image *image;
    struct table images;    /* by path */
    struct table functions; /* by the image and the name, each location's number */
    VECTOR(char) key;       /* scratch space */
};

/* Gives the event of a heading, and emits it if it is new. */
enum profio_status graph_find_event(struct graph_names *names, struct text_piece name,
                                    const struct profio_event **event, struct profio_error *error);

/* Must see every node, since a line has its image only if that differs from the line before. */
enum profio_status graph_follow_image(struct graph_names *names, const struct graph_line *line,
                                      struct profio_error *error);

enum profio_status graph_find_location(struct graph_names *names, struct text_piece name,
                                       bool is_root, uint64_t *id, struct profio_error *error);

/* Whether the line ends in an image or a function that an earlier line had, which shows that it
 * was not cut. */
bool graph_ends_in_known_name(struct graph_names *names, const struct graph_line *line);

void graph_names_free(struct graph_names *names);

#endif
