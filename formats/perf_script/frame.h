/* A frame as `perf script` prints it: "4005d6 parse+0x16 (/bin/demo)". */
#ifndef FORMATS_PERF_SCRIPT_FRAME_H
#define FORMATS_PERF_SCRIPT_FRAME_H

#include "base/lines.h"

/* Only the address is always there. */
struct script_frame {
    uint64_t address, offset;
    struct text_piece name, image, file;
    uint32_t line;
    bool is_inlined; /* perf then prints no image */
};

/* Reads an address in hex, which has no "0x". */
bool script_read_address(struct text_piece word, uint64_t *address);

/* `source_line` is the line that follows with `-F +srcline`, or is empty. */
bool script_frame_parse(struct text_piece text, struct text_piece source_line,
                        struct script_frame *frame);

static inline bool script_frame_has_ending(const struct script_frame *frame)
{
    return frame->image.length > 0 || frame->is_inlined;
}

/* Whether it looks like "  demo.c:12" or "  demo[5d6]". */
bool script_is_source_line(struct text_piece line);

/* Finds the frame of a sample without a call chain, in what follows its event's name. The result
 * is empty if there is none. Without `has_exact_width`, any first word in hex is an address. */
struct text_piece script_find_frame(struct text_piece rest, bool is_tracepoint,
                                    bool has_exact_width);

#endif
