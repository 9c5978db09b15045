/* The inside of a symbolizer. */
#ifndef SYMBOLS_SYMBOLIZER_SYMBOLIZER_H
#define SYMBOLS_SYMBOLIZER_SYMBOLIZER_H

#include <profio/symbolizer.h>

#include "symbols/locate/finder.h"
#include "symbols/logs/code_line.h"
#include "symbols/logs/pasted.h"

/* A module that a log has placed, or has tried to. */
struct logged_module {
    struct placed_image placed;
    const char *key; /* its base and size as they were printed; NULL once that is out of date */
    uint64_t base;   /* 0 if it is not known */
    bool lasts_for_boot, is_other_build;
    bool is_in_report; /* the present one has named it, so it is still loaded */
};

/* What the lines of one oops or warning have said so far. */
struct logged_report {
    const struct machine *machine; /* or NULL */
    uint64_t counter;              /* the latest program counter, or 0 */
    bool is_in_program;            /* that counter is not the kernel's */
    uint64_t checked_counter;      /* the latest whose "Code:" line has been sought */
};

struct profio_symbolizer {
    struct finder finder;        /* its set of unmapped images has the kernel too */
    struct image *kernel;        /* a Linux kernel among them, which a log can move; or NULL */
    uint64_t given_slide, slide; /* as the options gave it, and as the log has it now */

    struct pasted_line line;
    struct text_piece whole_line, later_lines;
    uint64_t lookahead_budget; /* in bytes */
    bool is_log;
    bool has_looked_ahead;            /* the slide for the coming lines has been sought */
    struct image_address interrupted; /* the program counter that the log gave last */
    /* Whether the present line of a log returns from a signal, and whether the one before did. */
    enum verdict is_restorer, was_restorer;
    struct logged_report report;
    const struct image *other_build; /* the "Code:" of this boot has shown it to be one; or NULL */
    struct table modules;            /* a file, to its struct logged_module */
    struct table module_keys;        /* interned */
    struct table programs;           /* see programs.c */
    VECTOR(struct profio_logged_instruction) code; /* of the present line */
    struct arena code_arena;
    bool has_warned_of_build, has_warned_of_code;
    bool has_kernel_roots; /* they have been sought */
    struct text_list kernel_roots;

    int64_t checked_ns; /* when the images were last seen to be unchanged */
    struct profio_symbol symbol;
    struct arena scratch; /* for the current symbol */
};

/* Whether a frame that has an address puts its symbol at that one's place in a page. The lowest bit
 * may mark Thumb code. */
static inline bool is_on_same_page_offset(const struct pasted_frame *frame,
                                          const struct raw_symbol *symbol)
{
    return (frame->address - frame->offset - symbol->address) % USUAL_PAGE <= 1;
}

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

/* Says that the file is another build, and in a log also warns of that once. */
bool symbolizer_refuse_build(struct profio_symbolizer *symbolizer, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* Each of these four leaves a reason in the result if it finds nothing. */

/* For "symbol+offset". `file` is the only one to search, or NULL. */
bool symbolizer_find_by_name(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                             struct image *file, struct image_address *where);

/* For "[module@base+size]". */
bool symbolizer_find_in_module(struct profio_symbolizer *symbolizer,
                               const struct pasted_frame *frame, struct image_address *where);

bool symbolizer_module_file(struct profio_symbolizer *symbolizer, const struct pasted_frame *frame,
                            struct image **file);

/* It also marks the frame that a signal has interrupted. */
bool symbolizer_find_in_program(struct profio_symbolizer *symbolizer, struct pasted_frame *frame,
                                struct image_address *where);

/* Finds a bare address in the modules that the present report has placed. */
struct image_address symbolizer_find_in_placed(const struct profio_symbolizer *symbolizer,
                                               uint64_t address);

/* At the end of a report. */
void symbolizer_forget_modules(struct profio_symbolizer *symbolizer, bool is_new_boot);

/* Learns the machine from the names of its registers. */
void symbolizer_note_machine(struct profio_symbolizer *symbolizer, struct text_piece line);

/* Lists the instructions of a "Code:" line, or else none. */
bool symbolizer_read_code(struct profio_symbolizer *symbolizer, struct text_piece line);

/* Whether the file has that code, with the marked instruction at its own `address`. */
enum verdict code_line_matches(const struct code_line *code, const struct image *image,
                               uint64_t address);

bool symbolizer_move_kernel(struct profio_symbolizer *symbolizer, uint64_t slide);

#endif
