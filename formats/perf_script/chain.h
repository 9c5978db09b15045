/* Turns the frames of a sample into locations. Each distinct line is parsed once. */
#ifndef FORMATS_PERF_SCRIPT_CHAIN_H
#define FORMATS_PERF_SCRIPT_CHAIN_H

#include "formats/core/named_stacks.h"
#include "formats/core/text_file.h"

struct script_chain {
    struct text_file *file;
    struct table lines;               /* by their text */
    struct table inlined_calls;       /* the locations of several lines, by the lines' indexes */
    VECTOR(void *) frames;            /* of the sample, from `lines`; NULL for a lost one */
    VECTOR(uint64_t) locations;       /* innermost first, once the chain is finished */
    bool is_in_kernel;                /* its innermost frame is */
    VECTOR(uint32_t) key;             /* scratch space */
    VECTOR(struct given_frame) calls; /* scratch space */
};

/* What a line must have to count as whole. */
enum frame_demand {
    FRAME_ANY,
    FRAME_WITH_IMAGE
};

/* Adds the frame of the file's latest line, or warns and notes that one is lost. `source_line`
 * follows `text` in the file, or is empty. */
enum profio_status script_chain_add(struct script_chain *chain, struct text_piece text,
                                    struct text_piece source_line, enum frame_demand demand,
                                    struct profio_error *error);

enum profio_status script_chain_add_gap(struct script_chain *chain, struct profio_error *error);

/* Makes the locations, and empties the frames for the next sample. */
enum profio_status script_chain_finish(struct script_chain *chain, struct profio_error *error);

void script_chain_free(struct script_chain *chain);

#endif
