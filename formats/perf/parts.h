/* A recording has parts, each a sequence of records: the main file, the other files in its folder,
 * and the decompressed records of each. One range of offsets covers them all. */
#ifndef FORMATS_PERF_PARTS_H
#define FORMATS_PERF_PARTS_H

#include "base/input.h"
#include "base/vector.h"
#include "formats/perf/record.h"

struct perf_part {
    uint64_t base;      /* the offset of its first byte */
    struct bytes bytes; /* up to the end of its records */
    size_t start;       /* of its records */
    const char *name;
    const char *end_reason; /* why it is known to end early, or NULL */
    bool is_decompressed;
    struct input input; /* holds the bytes, unless they are the main file's */
};

struct perf_parts {
    VECTOR(struct perf_part) list;
};

/* Sets `base`, and takes over the input. */
enum profio_status perf_add_part(struct perf *perf, struct perf_part part,
                                 struct profio_error *error);

/* Adds what the compressed records of `file` hold. Their payloads, joined, are one zstd stream. */
enum profio_status perf_add_decompressed(struct perf *perf, const char *file,
                                         struct input *compressed, struct profio_error *error);

static inline struct perf_part *perf_part_at(const struct perf_parts *parts, size_t offset)
{
    return parts->list.items +
           (parts->list.count > 1 ? SORTED_UP_TO(&parts->list, base, offset) - 1 : 0);
}

/* Like source_mark_read, for bytes of any part. */
void perf_mark_read(struct perf *perf, size_t offset, size_t size);

/* Like input_release, for a range that may span parts. */
void perf_release(const struct perf *perf, size_t start, size_t end);

static ALWAYS_INLINE struct perf_record perf_record_at(const struct perf_parts *parts,
                                                       size_t offset, bool big_endian)
{
    const struct perf_part *part = perf_part_at(parts, offset);
    struct perf_record record =
        perf_record_in(part->bytes, offset - (size_t)part->base, big_endian);
    record.offset = offset;
    return record;
}

void perf_parts_free(struct perf_parts *parts);

#endif
