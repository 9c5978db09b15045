/* The source lines of an annotated function. All return false or NULL when memory runs out. */
#ifndef VIEWS_ANNOTATION_SOURCE_LINES_H
#define VIEWS_ANNOTATION_SOURCE_LINES_H

#include "views/annotation/annotation.h"

/* Made on first use. */
struct line_entry *source_lines_get(struct annotated_entry *function, struct source_line where);

/* Gives the lines their text, and sorts them. */
bool source_lines_finish(struct profio_annotation *annotation, struct annotated_entry *function);

/* Call once, after the last function. */
bool source_lines_warn_of_missing(struct profio_annotation *annotation);

void source_lines_free(struct profio_annotation *annotation);

#endif
