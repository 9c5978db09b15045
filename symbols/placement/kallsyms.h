/* Places a kernel and its modules by where a running kernel lists their symbols. */
#ifndef SYMBOLS_PLACEMENT_KALLSYMS_H
#define SYMBOLS_PLACEMENT_KALLSYMS_H

#include "symbols/placement/placement.h"

/* Gives `kernel` its slide. If the two are of different builds, the error names a symbol that
 * differs. */
enum profio_status kallsyms_pin_kernel(struct image *listing, struct image *kernel,
                                       struct profio_error *error);

/* Adds a range for each section of `file` that has a listed symbol. `module` is the listing's
 * interned name. `fault` gets the reason why it is another build, or NULL. False when memory runs
 * out. */
bool kallsyms_place_module(struct image *listing, const char *module, struct image *file,
                           struct image_ranges *ranges, const char **fault);

#endif
