/* What `pmcstat -g` writes: BSD's gmon file, with one histogram over all of an image's code. */
#include <inttypes.h>

#include "writers/exports/gprof_input.h"

enum {
    VERSION = 0x00051879,
    WIDE_COUNTERS = 64,
    FIXED_HEADER = 24,
    WIDEST_SPAN_MIB = 512 /* which also keeps the size of the file within its field */
};

struct histogram {
    uint64_t low, buckets;
    unsigned bucket_size, counter_size;
};

/* FreeBSD's FUNCTION_ALIGNMENT. */
static unsigned bucket_size(const struct profile_file *file)
{
    return text_compare(file->architecture, "arm") != 0 ? 4 : file->address_bytes == 8 ? 32 : 16;
}

static struct histogram lay_out(const struct gprof_input *input)
{
    const struct profile_file *file = input->image->file;
    const struct gprof_hit *first = &input->hits.items[0];
    uint64_t low = MIN_OF(first->function->address, first->address);
    uint64_t high = first[input->hits.count - 1].address;
    if (file->code_end != file->code_start) {
        low = MIN_OF(low, file->code_start);
        high = MAX_OF(high, file->code_end - 1);
    }
    unsigned size = bucket_size(file);
    low -= low % size;
    return (struct histogram){low, (high - low) / size + 1, size,
                              input->job->options.flags & PROFIO_EXPORT_WIDE ? 8 : 2};
}

static void put_zeros(struct profio_writer *writer, uint64_t size)
{
    static const char zeros[4096];
    for (; size > 0 && writer_goes_on(writer); size -= MIN_OF(size, sizeof zeros))
        fwrite(zeros, 1, (size_t)MIN_OF(size, sizeof zeros), writer->stream);
}

static uint64_t bucket_of(const struct histogram *histogram, const struct gprof_hit *hit)
{
    return (hit->address - histogram->low) / histogram->bucket_size;
}

static void put_counters(const struct gprof_input *input, const struct histogram *histogram)
{
    uint64_t most = histogram->counter_size == 2 ? UINT16_MAX : UINT64_MAX, dropped = 0;
    const struct gprof_hit *hit = input->hits.items, *end = hit + input->hits.count;
    uint64_t written = 0;
    while (hit < end) {
        uint64_t bucket = bucket_of(histogram, hit), count = 0;
        for (; hit < end && bucket_of(histogram, hit) == bucket; hit++)
            count += hit->amount.samples;
        put_zeros(input->job->writer, (bucket - written) * histogram->counter_size);
        written = bucket + 1;
        gprof_put(input, MIN_OF(count, most), histogram->counter_size);
        dropped += count - MIN_OF(count, most);
    }
    put_zeros(input->job->writer, (histogram->buckets - written) * histogram->counter_size);
    writer_require(input->job->writer,
                   dropped == 0 ||
                       warnings_add(&input->job->writer->warnings, "partial-export", NOTICE, NULL,
                                    "the counters for %s overflowed, and lack %" PRIu64
                                    " samples; give -e",
                                    input->image->name, dropped));
}

static enum profio_status write_file(const struct gprof_input *input)
{
    struct histogram histogram = lay_out(input);
    unsigned header = 2 * input->word + FIXED_HEADER;
    if (histogram.buckets > (WIDEST_SPAN_MIB << 20) / histogram.bucket_size)
        return fail(input->job->error, PROFIO_ERROR_LIMIT, input->image->file->path,
                    "its code spans too many addresses for this format, more than %d MiB; "
                    "`export --to gmon` holds it",
                    WIDEST_SPAN_MIB);
    gprof_put(input, histogram.low, input->word);
    gprof_put(input, histogram.low + histogram.buckets * histogram.bucket_size, input->word);
    const uint64_t fields[] = {header + histogram.buckets * histogram.counter_size, VERSION, 0,
                               histogram.counter_size == 8 ? WIDE_COUNTERS : 0,     0,       0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        gprof_put(input, fields[i], 4);
    put_counters(input, &histogram);
    for (size_t i = 0; i < table_count(&input->arcs); i++) {
        const struct arc_count *count = table_at(&input->arcs, i);
        const struct gprof_arc *arc = table_key(count);
        gprof_put(input, arc->from, input->word);
        gprof_put(input, arc->to, input->word);
        gprof_put(input, MIN_OF(count->amount.samples, input->word == 4 ? INT32_MAX : INT64_MAX),
                  input->word);
    }
    return PROFIO_OK;
}

static enum profio_status export_gmon(const struct export_job *job)
{
    struct gprof_input input;
    enum profio_status status = gprof_input_init(&input, job);
    if (status == PROFIO_OK)
        status = write_file(&input);
    gprof_input_free(&input);
    return status;
}

const struct result_writers pmcstat_gmon_writers = {.export_profile = export_gmon};
