#include "formats/perf/parts.h"

#include "base/decompress.h"
#include "base/error.h"
#include "formats/perf/perf.h"

enum profio_status perf_add_part(struct perf *perf, struct perf_part part,
                                 struct profio_error *error)
{
    size_t count = perf->parts.list.count;
    if (count > 0) { /* the gap keeps the merge from joining two parts */
        const struct perf_part *last = &perf->parts.list.items[count - 1];
        part.base = last->base + last->bytes.size + 1;
    }
    perf->source->bytes_to_read = perf->source->format->passes * (part.base + part.bytes.size);
    if (part.base + part.bytes.size < SIZE_MAX && vector_push(&perf->parts.list, part))
        return PROFIO_OK;
    input_close(&part.input);
    return fail_memory(error);
}

void perf_release(const struct perf *perf, size_t start, size_t end)
{
    for (const struct perf_part *part = perf_part_at(&perf->parts, start);
         part <= perf_part_at(&perf->parts, end); part++)
        input_release(part->input.bytes.data ? &part->input : &perf->source->input,
                      (size_t)(MAX_OF(start, part->base) - part->base), (size_t)(end - part->base));
}

void perf_mark_read(struct perf *perf, size_t offset, size_t size)
{
    struct perf_part *part = perf_part_at(&perf->parts, offset);
    source_mark_read(perf->source, part->input.bytes.data ? &part->input : &perf->source->input,
                     offset - (size_t)part->base, size);
}

enum profio_status perf_add_decompressed(struct perf *perf, const char *file,
                                         struct input *compressed, struct profio_error *error)
{
    struct perf_part part = {.name = arena_format(&perf->source->arena, "%s, unpacked", file),
                             .is_decompressed = true};
    if (!part.name)
        return fail_memory(error);
    if (!is_compressed(compressed->bytes)) {
        part.end_reason = "its compressed records do not start as zstd data does";
        return perf_add_part(perf, part, error);
    }
    enum profio_status status =
        decompress_input(compressed, file, &perf->source->progress, &part.input, error);
    part.bytes = part.input.bytes;
    /* perf flushes the stream, and never ends it. */
    part.end_reason = part.input.is_only_truncated ? NULL : part.input.decompression_error;
    return status == PROFIO_OK ? perf_add_part(perf, part, error) : status;
}

void perf_parts_free(struct perf_parts *parts)
{
    for (size_t i = 0; i < parts->list.count; i++)
        input_close(&parts->list.items[i].input);
    free(parts->list.items);
}
