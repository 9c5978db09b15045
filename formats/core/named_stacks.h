/* What the readers of other tools' stacks share. Such a format sets `has_names`, and may use these
 * functions and `source->named.tables` in its steps, but not while it is opened. */
#ifndef FORMATS_CORE_NAMED_STACKS_H
#define FORMATS_CORE_NAMED_STACKS_H

#include "formats/core/format.h"

/* A frame as a file gives it. Only `name` is needed; a piece that is absent has the length 0. */
struct given_frame {
    struct text_piece name, symbol, file;
    uint32_t line, first_line; /* the second is that of the function's definition */
    bool is_defined_in_file;   /* else the file may be that of a call that was inlined into it */
};

struct given_location {
    const struct named_image *image; /* or NULL */
    /* INTERRUPTED, RETURN_ADDRESS, INSIDE_CALL or NO_ADDRESS. */
    enum address_kind kind;
    uint64_t address;
    /* The inlined calls from the innermost, and then the function that holds them. With none, or
     * with a name such as "[unknown]", it is unresolved. */
    const struct given_frame *frames;
    size_t frame_count;
};

/* A sample, or the sum of several with one stack. Its chain counts as unchecked. */
struct given_samples {
    const struct profio_event *event;
    const struct named_task *task; /* or NULL */
    int64_t cpu, time_ns;          /* each may be PROFIO_UNKNOWN */
    const uint64_t *locations;     /* innermost first */
    size_t depth;
    uint64_t count, weight; /* the weight is that of all; a count of 0 emits nothing */
    bool has_callers;       /* the file has call chains */
    bool kernel;            /* it is known to have been taken in kernel mode */
};

/* Each of these fails only when memory runs out, or a name is longer than MAX_NAME. `offset` is the
 * place in the file for that message. */

/* Gives NULL for an empty piece. */
enum profio_status given_text(struct source *source, struct text_piece piece, size_t offset,
                              const char **text, struct profio_error *error);

/* Gives NULL for a path that is empty or "[unknown]". Linux's and FreeBSD's kernels and modules are
 * known by their names. `build_id` may be empty. */
enum profio_status given_image(struct source *source, struct text_piece path,
                               struct text_piece build_id, size_t offset,
                               const struct named_image **image, struct profio_error *error);

/* Gives the number that stands for the location in a chain. */
enum profio_status given_location(struct source *source, const struct given_location *given,
                                  size_t offset, uint64_t *id, struct profio_error *error);

/* The same for a run-time address that has no name. The mappings that the format has emitted, with
 * no pid, resolve it through the images' files. */
enum profio_status given_raw_address(struct source *source, uint64_t address,
                                     enum address_kind kind, uint64_t *id,
                                     struct profio_error *error);

/* Whether the location lies in a kernel or a module. */
bool given_location_is_kernels(const struct source *source, uint64_t id);

/* Only once in a step. The chain must last until the next. */
enum profio_status given_emit(struct source *source, const struct given_samples *samples,
                              struct profio_error *error);

#endif
