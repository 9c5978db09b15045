/* The keys of timelines. */
#include "writers/tables/describe.h"

void describe_track_key(struct cells *cells, const struct profio_track *track,
                        const struct keys *keys)
{
    struct profio_row row = {.pid = track->thread->pid,
                             .tid = track->thread->tid,
                             .cpu = track->cpu,
                             .comm = track->thread->comm,
                             .thread_name = track->thread->name,
                             .tags = track->tags};
    describe_row_key(cells, &row, keys);
}

void describe_track(struct cells *cells, const struct profio_track *track, const struct keys *keys)
{
    describe_track_key(cells, track, keys);
    describe_amount(cells, "samples", "weight", track->amount);
    cells_count(cells, "idle_weight", track->idle_weight);
    cells_real(cells, "share", track->share);
}

void describe_stretch(struct cells *cells, const struct profio_stretch *stretch)
{
    const struct profio_function *function =
        stretch->function ? stretch->function : &(struct profio_function){0};
    cells_signed(cells, "time_ns", stretch->start_ns);
    cells_signed(cells, "end_ns", stretch->end_ns);
    describe_amount(cells, "samples", "weight", stretch->amount);
    cells_count(cells, "idle_weight", stretch->idle_weight);
    describe_function_name(cells, function);
    cells_text(cells, "image", function->image);
    cells_count(cells, "function_weight", stretch->function_weight);
}

void describe_loss(struct cells *cells, const struct profio_loss *loss)
{
    cells_signed(cells, "time_ns", loss->time_ns);
    cells_signed(cells, "cpu", loss->cpu);
    cells_signed(cells, "samples", loss->count);
}
