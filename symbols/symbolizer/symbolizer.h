/* The inside of a symbolizer. */
#ifndef SYMBOLS_SYMBOLIZER_SYMBOLIZER_H
#define SYMBOLS_SYMBOLIZER_SYMBOLIZER_H

#include <profio/symbolizer.h>

#include "symbols/locate/finder.h"
#include "symbols/logs/pasted.h"

struct profio_symbolizer {
    struct finder finder;        /* its set of unmapped images has the kernel too */
    struct image *kernel;        /* a Linux kernel among them, which a log can move; or NULL */
    uint64_t given_slide, slide; /* as the options gave it, and as the log has it now */

    struct pasted_line line;
    bool is_log;
    bool has_looked_ahead;            /* the slide for the coming lines has been sought */
    struct image_address interrupted; /* the program counter that the log gave last */
    bool has_warned_of_build;
    bool has_kernel_roots; /* they have been sought */
    struct text_list kernel_roots;

    int64_t checked_ns; /* when the images were last seen to be unchanged */
    struct profio_symbol symbol;
    struct arena scratch; /* for the current symbol */
};

/* Call before and after each answer. Fails if an image has been overwritten. To stay fast, it looks
 * only once a millisecond. */
enum profio_status symbolizer_check_images(struct profio_symbolizer *symbolizer,
                                           struct profio_error *error);

/* Those below that return bool give false when memory runs out. */

/* Starts a new result. */
void symbolizer_reset(struct profio_symbolizer *symbolizer);

bool symbolizer_find(struct profio_symbolizer *symbolizer, uint64_t address, bool is_run_time,
                     struct image_address *where);

/* Fills in the result for `where`. For a return address, `lookup_address` is inside the call. */
bool symbolizer_name(struct profio_symbolizer *symbolizer, struct image_address where,
                     uint64_t lookup_address);

/* Gives the result its `source_roots`, once the position of that address has been found. */
bool symbolizer_list_source_roots(struct profio_symbolizer *symbolizer, struct image *image,
                                  uint64_t address);

/* Says why the result has no name. */
bool symbolizer_explain(struct profio_symbolizer *symbolizer, const char *reason,
                        const char *format, ...) PRINTF_LIKE(3, 4);

bool symbolizer_move_kernel(struct profio_symbolizer *symbolizer, uint64_t slide);

#endif
