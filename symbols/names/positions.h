/* Finds the source line of an address, and the functions that were inlined there. */
#ifndef SYMBOLS_NAMES_POSITIONS_H
#define SYMBOLS_NAMES_POSITIONS_H

#include "symbols/image/position.h"

/* What the result points to lasts as long as the image. Damage becomes a warning of the context.
 * False when memory runs out. */
bool image_position(struct image *image, uint64_t address, struct position *position);

/* Announces an address that image_position will be asked for, in the same order. The first such
 * call then answers them all, unit by unit and in several threads. False when memory runs out. */
bool image_expect_position(struct image *image, uint64_t address);

/* The folder in which the code at an address was compiled, or NULL. Ask for its position first. */
bool image_build_folder(struct image *image, uint64_t address, const struct source_file **folder);

/* Where a function is defined, given the position of an address in it. */
bool image_definition(struct image *image, const struct function *function,
                      const struct position *position, struct source_line *line);

/* The function that DWARF has at a position, for code whose symbol was discarded; or NULL. */
const struct function *position_function(const struct position *position);

/* Whether it or its debug file has lines that this build can read. */
bool image_has_lines(struct image *image);

/* Whether they have none that any build could. */
bool image_lacks_lines(struct image *image);

/* It takes the path of a file and a remedy. */
#define NO_LINES_WARNING "%s has no source lines; %s"

/* Gives a notice, once, if it lacks lines. False when memory runs out. */
bool image_warn_of_lines(struct image *image, struct warnings *warnings);

void image_close_lines(struct image *image);

#endif
