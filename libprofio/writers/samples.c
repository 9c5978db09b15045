/* Writes the samples of a profile one by one, with their names. */
#include "base/error.h"
#include "views/calls/stacks.h"
#include "views/core/short_names.h"
#include "writers/handle.h"

static void write_sample(struct profio_writer *writer, const struct profio_profile *profile,
                         size_t id, struct frame_list *frames, struct profio_names *names)
{
    const struct timed_sample *sample = &profile->samples.items[id];
    const struct stack *stack = sample_stack(profile, sample);
    const struct context *context = stack_context(profile, stack);
    struct stack figures = sample_figures(profile, id);
    if (!writer_require(writer, stack_list_frames(profile, stack, frames)))
        return;
    struct named_sample named = {.index = id,
                                 .capture = profio_profile_capture(profile, sample->capture),
                                 .event = &profile_event(profile, stack_key(stack)->event)->event,
                                 .stack = {frames->list.items, context_thread(profile, context),
                                           context->cpu, stack_amount(&figures)},
                                 .tags = context->tags,
                                 .time_ns = sample->time_ns,
                                 .kernel = sample->kernel};
    writer->format->write->sample(writer, &named, names);
}

enum profio_status profio_write_samples(struct profio_writer *writer,
                                        const struct profio_profile *profile,
                                        struct profio_error *error)
{
    struct profio_names *names = NULL;
    struct frame_list frames = {0};
    enum profio_status status = result_start(writer, writer->format->write->sample, error);
    if (status == PROFIO_OK)
        status = profile_check(profile, PROFIO_KEEP_SAMPLES, "a list of samples", error);
    if (status == PROFIO_OK && writer->shortens_names)
        status = profio_names_create(profile, &names, error);
    for (size_t id = 0;
         status == PROFIO_OK && id < profile->samples.count && writer_goes_on(writer); id++)
        write_sample(writer, profile, id, &frames, names);
    free(frames.list.items);
    writer_require(writer, !names || !names->has_failed);
    profio_names_free(names);
    return status == PROFIO_OK ? result_end(writer, error) : status;
}
