#include "writers/exports/gprof_input.h"

#include <inttypes.h>
#include <string.h>

/* gprof numbers each section of a module from 0, and would give the wrong names. */
static bool suits_gprof(const struct profile_image *image)
{
    return image->file && !image->file->has_scattered_code;
}

/* gprof would give an address with no name to the function ahead of it. */
static const struct location *named_leaf(const struct gprof_input *input, const struct stack *stack,
                                         const struct profile_image *image)
{
    const struct location *leaf = export_named_leaf(input->job, stack);
    return leaf && profile_image(input->job->profile, leaf->image) == image ? leaf : NULL;
}

/* A whole path outranks a base name. */
static int fit_of(const struct profile_image *image, const char *name)
{
    return !name || strcmp(image->name, name) == 0 ? 2
                                                   : strcmp(text_base_name(image->name), name) == 0;
}

static uint64_t named_samples(const struct gprof_input *input, const struct image_stacks *stacks)
{
    uint64_t samples = 0;
    for (const struct stack_link *link = stacks->first; link; link = link->next)
        samples += named_leaf(input, link->stack, stacks->image) ? link->stack->samples : 0;
    return samples;
}

static enum profio_status choose_image(struct gprof_input *input)
{
    const struct export_job *job = input->job;
    const char *name = job->options.image, *cause = "it has no samples with names";
    struct image_index images = {0};
    if (input->event)
        images = image_index_find(input->index[input->event->event.index], name);
    int best = 1;
    uint64_t most = 0;
    for (size_t i = 0; i < images.count; i++) {
        const struct profile_image *image = images.items[i].image;
        int fit = fit_of(image, name);
        if (name && fit && image->file && !suits_gprof(image))
            cause = "gprof cannot place the sections of this module";
        uint64_t samples =
            fit >= best && suits_gprof(image) ? named_samples(input, &images.items[i]) : 0;
        if (samples == 0 || (fit == best && samples <= most))
            continue;
        input->image = image;
        input->stacks = images.items[i].first;
        best = fit;
        most = samples;
    }
    if (input->image)
        return PROFIO_OK;
    return name
               ? fail(job->error, PROFIO_ERROR_ABSENT, NULL, "no gmon file for %s: %s", name, cause)
               : fail(job->error, PROFIO_ERROR_ABSENT, NULL,
                      "no image has named samples for gprof");
}

static bool add_arcs(struct gprof_input *input, const struct profile_event *event)
{
    const struct profio_profile *profile = input->job->profile;
    struct image_index images =
        image_index_find(input->index[event->event.index], input->image->name);
    const struct stack_link *link = NULL;
    for (size_t i = 0; i < images.count; i++)
        link = images.items[i].image == input->image ? images.items[i].first : link;
    for (; link; link = link->next) {
        const struct stack *stack = link->stack;
        size_t depth = MIN_OF(stack_depth(stack), event->event.counts_calls ? 2 : SIZE_MAX);
        for (size_t i = 1; i < depth; i++) {
            const struct location *callee = stack_location(profile, stack, i - 1);
            const struct location *caller = stack_location(profile, stack, i);
            if (profile_image(profile, callee->image) != input->image ||
                caller->image != callee->image || callee->naming != NAMED ||
                caller->naming != NAMED)
                continue;
            struct gprof_arc arc = {caller->instruction,
                                    location_function(profile, callee)->address};
            struct arc_count *count =
                table_get(&input->arcs, &arc, sizeof arc, sizeof *count, NULL);
            if (!count)
                return false;
            amount_charge(&count->amount, &count->last_stack, stack);
        }
    }
    return true;
}

static int compare_arcs(const void *left, const void *right)
{
    const struct gprof_arc *a = table_key(*(void *const *)left),
                           *b = table_key(*(void *const *)right);
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

/* A trace counts its calls exactly, so its other samples add no calls. */
static const struct profile_event *event_of_arcs(const struct gprof_input *input)
{
    const struct profile_event *event = NULL;
    if (input->event->event.sampled)
        return input->event;
    do
        event = profile_next_sampled(input->job->profile, event);
    while (event && !event->event.counts_calls);
    return event;
}

static int compare_hits(const void *left, const void *right)
{
    return COMPARE(((const struct gprof_hit *)left)->address,
                   ((const struct gprof_hit *)right)->address);
}

static bool add_hits(struct gprof_input *input)
{
    for (const struct stack_link *link = input->stacks; link; link = link->next) {
        const struct location *leaf = named_leaf(input, link->stack, input->image);
        struct profio_amount amount = stack_amount(link->stack);
        if (!leaf)
            continue;
        amount_add(&input->whole, amount);
        if (!vector_push(&input->hits,
                         (struct gprof_hit){leaf->address,
                                            location_function(input->job->profile, leaf), amount}))
            return false;
    }
    vector_sort(&input->hits, compare_hits);
    return true;
}

/* GNU gprof ends a function at the next symbol. lld puts none behind the last. */
static bool warn_of_last_function(const struct gprof_input *input)
{
    const struct profile_file *file = input->image->file;
    const struct profio_function *last = input->hits.items[input->hits.count - 1].function;
    return file->is_listing || file->last_symbol > last->address ||
           warnings_add(
               &input->job->writer->warnings, "partial-export", NOTICE, NULL,
               "GNU gprof will not show %s, the last function of %s, until a symbol follows it; "
               "objcopy --add-symbol can add one to a copy",
               last->symbol, input->image->name);
}

static bool warn_of_other_samples(const struct gprof_input *input)
{
    uint64_t all = input->event->ledger.read - input->event->ledger.filtered;
    return input->job->options.event || input->whole.samples == all ||
           warnings_add(&input->job->writer->warnings, "partial-export", NOTICE, NULL,
                        "a gmon file holds the named samples of one image, here %" PRIu64
                        " of all %" PRIu64 " for %s; give --only-image NAME, or a folder as -o",
                        input->whole.samples, all, input->image->name);
}

enum profio_status gprof_input_init(struct gprof_input *input, const struct export_job *job)
{
    *input = (struct gprof_input){.job = job, .index = job->profile->image_index};
    if (!input->index && !(input->index = image_index_make(job->profile, &input->arena)))
        return fail_memory(job->error);
    enum profio_status status = export_one_event(job, &input->event);
    if (status == PROFIO_OK)
        status = choose_image(input);
    if (status != PROFIO_OK)
        return status;
    const struct profile_file *file = input->image->file;
    input->big_endian =
        file->is_listing ? profio_profile_capture(job->profile, 0)->big_endian : file->big_endian;
    input->word = file->address_bytes;
    const struct profile_event *arcs = event_of_arcs(input);
    bool ok = add_hits(input) && (!arcs || add_arcs(input, arcs));
    vector_sort(&input->arcs.values, compare_arcs);
    return fail_memory_unless(ok && warn_of_last_function(input) && warn_of_other_samples(input),
                              job->error);
}

void gprof_put(const struct gprof_input *input, uint64_t number, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        fputc((int)(number >> 8 * (input->big_endian ? size - 1 - i : i) & 0xff),
              input->job->writer->stream);
}

void gprof_input_free(struct gprof_input *input)
{
    free(input->hits.items);
    table_free(&input->arcs);
    arena_free(&input->arena);
}
