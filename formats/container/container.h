/* The file that the shims and `profio save` write. man/profio-container.5 is its specification. */
#ifndef FORMATS_CONTAINER_CONTAINER_H
#define FORMATS_CONTAINER_CONTAINER_H

#include <string.h>

#include "formats/core/format.h"

/* A capture can have millions of these, so only the first of each unbroken run is listed. */
#define RUN_CHUNK_TYPE "RING"

struct chunk {
    char type[5];
    bool after_gap; /* damage took away whatever came just before it */
    size_t offset;
    size_t run_end; /* where the chunks end that it stands for */
    struct bytes facts, data;
};

/* One capture. Further containers may follow it in the file. */
struct container {
    VECTOR(struct chunk) chunks; /* the valid ones; the first is INFO */
    const struct chunk *done;    /* the DONE chunk, or NULL */
    const char *fault;           /* the first damage in it, or NULL */
    size_t fault_offset;
    uint32_t version;
    size_t end;
    size_t wasted; /* bytes of the whole file that went into CRCs that failed */
};

bool container_starts_at(struct bytes bytes, size_t offset);

/* Replaces the contents of `container`, which starts zeroed; the caller frees its list. */
enum profio_status container_read(struct container *container, struct source *source, size_t offset,
                                  struct profio_error *error);

static inline bool chunk_is(const struct chunk *chunk, const char *type)
{
    return memcmp(chunk->type, type, 4) == 0;
}

/* Reads the chunk at `offset`, in a run that ends at `run_end`. Returns the offset of the next. */
size_t chunk_read_in_run(struct bytes bytes, size_t offset, size_t run_end, struct chunk *chunk);

/* Iterates over the "KEY=VALUE" facts. Pass NULL to get the first. Returns NULL after the last. */
const char *chunk_next_fact(const struct chunk *chunk, const char *fact);

/* Returns the value of a fact, or NULL if the fact is absent or `chunk` is NULL. */
const char *chunk_text(const struct chunk *chunk, const char *key);

/* Reads a fact in decimal, or in hex after 0x. Leaves `number` alone if the fact is absent or
 * malformed. */
bool chunk_number(const struct chunk *chunk, const char *key, uint64_t *number);

/* Returns a fact as a count, an id or a time, or else PROFIO_UNKNOWN. */
int64_t chunk_count(const struct chunk *chunk, const char *key);

/* Returns the mapping that an IMAG chunk describes. */
struct profio_map chunk_image(const struct chunk *chunk);

/* The next three return false when memory runs out. */

/* Emits the mapping that an IMAG chunk describes. */
MUST_CHECK bool container_emit_image(struct source *source, const struct chunk *chunk);

/* Warns of the chunks in the source's container that its format does not list. */
MUST_CHECK bool container_warn_of_unknown_chunks(struct source *source);

/* Like source_start_capture. If the source has a container, the capture and `details` also get what
 * that says. */
MUST_CHECK bool container_start_capture(struct source *source, const struct profio_capture *draft,
                                        struct detail_list *details);

#endif
