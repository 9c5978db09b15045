/* What `pmcstat -g` writes: BSD's gmon file, with one histogram over all of an image's code. */
#include <inttypes.h>

#include "symbols/elf_file.h"
#include "writers/exports/gprof_input.h"

enum {
    VERSION = 0x00051879,
    WIDE_COUNTERS = 64,
    FIXED_HEADER = 24
};

struct histogram {
    uint64_t low, buckets;
    unsigned bucket_size, counter_size;
};

/* FreeBSD's FUNCTION_ALIGNMENT. */
static unsigned bucket_size(const struct image *file)
{
    return file->machine == EM_AARCH64 ? 32 : file->machine == EM_ARM ? 16 : 4;
}

static struct histogram lay_out(const struct gprof_input *input)
{
    const struct image *file = input->image->found.image;
    uint64_t low = input->hits.items[0].function->address;
    uint64_t high = input->hits.items[input->hits.count - 1].address + 1;
    if (file->code.count > 0) {
        const struct image_code *last = &file->code.items[file->code.count - 1];
        low = MIN_OF(low, file->code.items[0].address);
        high = MAX_OF(high, last->address + last->size);
    }
    unsigned size = bucket_size(file);
    low -= low % size;
    return (struct histogram){low, (high - low - 1) / size + 1, size,
                              input->job->options.flags & PROFIO_EXPORT_WIDE ? 8 : 2};
}

static void put_counters(const struct gprof_input *input, const struct histogram *histogram)
{
    uint64_t most = histogram->counter_size == 2 ? UINT16_MAX : UINT64_MAX, dropped = 0;
    const struct gprof_hit *hit = input->hits.items, *end = hit + input->hits.count;
    for (uint64_t bucket = 0; bucket < histogram->buckets; bucket++) {
        uint64_t count = 0;
        for (; hit < end && (hit->address - histogram->low) / histogram->bucket_size == bucket;
             hit++)
            count += hit->amount.samples;
        gprof_put(input, MIN_OF(count, most), histogram->counter_size);
        dropped += count - MIN_OF(count, most);
    }
    if (dropped > 0)
        warnings_add(&input->job->writer->warnings, "partial-export", NOTICE, NULL,
                     "the counters for %s overflowed, and lack %" PRIu64 " samples; give -e",
                     input->image->name, dropped);
}

static enum profio_status write_file(const struct gprof_input *input)
{
    struct histogram histogram = lay_out(input);
    unsigned header = 2 * input->word + FIXED_HEADER;
    if (histogram.buckets > (INT32_MAX - header) / histogram.counter_size)
        return fail(
            input->job->error, PROFIO_ERROR_LIMIT, input->image->found.image->path,
            "its code spans too many addresses for this format; `export --to gmon` holds it");
    gprof_put(input, histogram.low, input->word);
    gprof_put(input, histogram.low + histogram.buckets * histogram.bucket_size, input->word);
    const uint64_t fields[] = {header + histogram.buckets * histogram.counter_size, VERSION, 0,
                               histogram.counter_size == 8 ? WIDE_COUNTERS : 0,     0,       0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        gprof_put(input, fields[i], 4);
    put_counters(input, &histogram);
    for (size_t i = 0; i < table_count(&input->arcs); i++) {
        const struct cost *cost = table_at(&input->arcs, i);
        const struct gprof_arc *arc = table_key(cost);
        gprof_put(input, arc->from, input->word);
        gprof_put(input, arc->to, input->word);
        gprof_put(input, MIN_OF(cost->total_samples, input->word == 4 ? INT32_MAX : INT64_MAX),
                  input->word);
    }
    return PROFIO_OK;
}

static enum profio_status export_gmon(const struct export_job *job)
{
    struct gprof_input input = {.job = job};
    enum profio_status status = gprof_input_gather(&input);
    if (status == PROFIO_OK)
        status = write_file(&input);
    gprof_input_free(&input);
    return status;
}

const struct syntax pmcstat_gmon_syntax = {.name = "pmcstat-gmon", .profile = export_gmon};
