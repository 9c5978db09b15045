/* What `pmcstat -m` and `-a` print: each sample in turn. Addresses are the image's own, as objdump
 * and addr2line want them. */
#include <inttypes.h>

#include "writers/exports/export.h"

static void put_sample(const struct export_job *job, const struct stack *stack)
{
    const struct location *leaf = export_named_leaf(job, stack);
    const struct profio_function *function = leaf ? location_function(job->profile, leaf) : NULL;
    if (leaf)
        fprintf(job->writer->stream, "0x%" PRIx64 " %s 0x%" PRIx64 " 0x%" PRIx64 "\n",
                leaf->address, writer_one_line(job->writer, function->symbol), function->address,
                function->address + function->size);
}

static void put_chain(const struct export_job *job, const struct stack *stack)
{
    struct profio_writer *writer = job->writer;
    for (size_t i = 0; i < stack_depth(stack) && writer_goes_on(writer); i++) {
        const struct location *location = stack_location(job->profile, stack, i);
        const struct frame *frame = location_frames(job->profile, location);
        bool is_named = location->naming == NAMED;
        struct source_line line = is_named ? frame->line : (struct source_line){0};
        fprintf(writer->stream, "0x%" PRIx64 " %s ", location->address,
                is_named ? writer_one_line(writer, frame_function(job->profile, frame)->name)
                         : "<unknown>");
        fprintf(writer->stream, "%s:%" PRIu32 "\n",
                line.file ? writer_one_line(writer, line.file->path) : "??", line.number);
    }
    fputs("--\n", writer->stream);
}

static enum profio_status put_each(const struct export_job *job,
                                   void (*put)(const struct export_job *, const struct stack *))
{
    const struct profio_profile *profile = job->profile;
    for (size_t i = 0; i < profile->shared.captures.count; i++) {
        const struct profio_capture *capture = profio_profile_capture(profile, i);
        if (capture->lacks_sample_times || capture->has_names)
            return fail(job->error, PROFIO_ERROR_ABSENT,
                        capture->saved_in ? capture->saved_in : capture->path,
                        "cannot list each sample: %s",
                        capture->has_names ? "the file does not say where its functions lie"
                                           : "the profile was saved without their times");
    }
    for (size_t i = 0; i < profile->samples.count && writer_goes_on(job->writer); i++)
        put(job, sample_stack(profile, &profile->samples.items[i]));
    return PROFIO_OK;
}

static enum profio_status export_samples(const struct export_job *job)
{
    return put_each(job, put_sample);
}

static enum profio_status export_chains(const struct export_job *job)
{
    return put_each(job, put_chain);
}

const struct result_writers pmcstat_samples_writers = {.export_profile = export_samples};
const struct result_writers pmcstat_chains_writers = {.export_profile = export_chains};
