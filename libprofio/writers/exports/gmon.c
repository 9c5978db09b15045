/* GNU's gmon.out. The histogram has a record for each page that was sampled. */
#include <inttypes.h>
#include <string.h>

#include "writers/exports/gprof_input.h"

enum {
    VERSION = 1,
    TAG_HISTOGRAM = 0,
    TAG_ARC = 1,
    BIN = 2, /* the fewest bytes that gprof tells apart */
    PAGE = 1024,
    UNIT_SIZE = 15,
    MOST_COUNTS = 100000000 /* gprof adds them up in an int */
};

struct gmon {
    struct gprof_input input;
    bool counts_samples;
    uint64_t divisor;
    char unit[32];
};

/* Weights that are all equal are written as samples, and large ones in powers of ten. */
static void choose_unit(struct gmon *gmon)
{
    const struct gprof_input *input = &gmon->input;
    const struct profio_event *event = &input->event->event;
    gmon->counts_samples =
        input->job->options.flags & PROFIO_EXPORT_SAMPLES ||
        (event->period && input->whole.weight == input->whole.samples * event->period);
    const char *unit = gmon->counts_samples ? "samples" : event->unit;
    int power = 0;
    for (gmon->divisor = 1;
         (gmon->counts_samples ? input->whole.samples : input->whole.weight) / gmon->divisor >
         MOST_COUNTS;
         gmon->divisor *= 10)
        power++;
    if (power)
        snprintf(gmon->unit, sizeof gmon->unit, "1e%d %s", power, unit);
    else
        snprintf(gmon->unit, sizeof gmon->unit, "%s", unit);
}

/* gprof gives a bin that two functions share to the later one. */
static uint64_t bin_of(const struct gprof_hit *hit)
{
    uint64_t bin = hit->address / BIN;
    return bin - (bin == (hit->function->address + hit->function->size) / BIN &&
                  bin > hit->function->address / BIN);
}

/* A bin holds 65535 at most, and gprof adds up records of the same range. */
static void put_page(const struct gmon *gmon, uint64_t page, uint64_t *bins)
{
    const struct gprof_input *input = &gmon->input;
    for (bool has_more = true; has_more;) {
        gprof_put(input, TAG_HISTOGRAM, 1);
        gprof_put(input, page * PAGE, input->word);
        gprof_put(input, (page + 1) * PAGE, input->word);
        gprof_put(input, PAGE / BIN, 4);
        gprof_put(input, 1, 4); /* the rate */
        fwrite(gmon->unit, 1, UNIT_SIZE, input->job->writer->stream);
        gprof_put(input, 's', 1);
        has_more = false;
        for (size_t i = 0; i < PAGE / BIN; i++) {
            uint64_t count = MIN_OF(bins[i], UINT16_MAX);
            gprof_put(input, count, 2);
            bins[i] -= count;
            has_more |= bins[i] > 0;
        }
    }
}

/* What rounding takes from one bin goes to the next, so that the sum is right. */
static void put_histogram(const struct gmon *gmon)
{
    const struct gprof_input *input = &gmon->input;
    uint64_t bins[PAGE / BIN] = {0}, rest = gmon->divisor / 2;
    for (size_t i = 0; i < input->hits.count && writer_goes_on(input->job->writer); i++) {
        const struct gprof_hit *hit = &input->hits.items[i];
        uint64_t page = bin_of(hit) / (PAGE / BIN);
        rest += gmon->counts_samples ? hit->amount.samples : hit->amount.weight;
        bins[bin_of(hit) % (PAGE / BIN)] += rest / gmon->divisor;
        rest %= gmon->divisor;
        if (i + 1 == input->hits.count || bin_of(hit + 1) / (PAGE / BIN) != page)
            put_page(gmon, page, bins);
    }
}

static enum profio_status export_gmon(const struct export_job *job)
{
    struct gmon gmon = {0};
    const struct gprof_input *input = &gmon.input;
    enum profio_status status = gprof_input_init(&gmon.input, job);
    if (status == PROFIO_OK) {
        choose_unit(&gmon);
        fputs("gmon", job->writer->stream);
        for (int i = 0; i < 4; i++)
            gprof_put(input, i == 0 ? VERSION : 0, 4);
        put_histogram(&gmon);
    }
    for (size_t i = 0; status == PROFIO_OK && i < table_count(&input->arcs); i++) {
        const struct arc_count *count = table_at(&input->arcs, i);
        const struct gprof_arc *arc = table_key(count);
        gprof_put(input, TAG_ARC, 1);
        gprof_put(input, arc->from, input->word);
        gprof_put(input, arc->to, input->word);
        gprof_put(input, MIN_OF(count->amount.samples, UINT32_MAX), 4);
    }
    gprof_input_free(&gmon.input);
    return status;
}

const struct result_writers gmon_writers = {.export_profile = export_gmon};
