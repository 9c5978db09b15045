#include "writers/exports/gprof_input.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/disassembly/calls.h"

/* gprof numbers each section of a module from 0, and would give the wrong names. */
static bool suits_gprof(const struct profile_image *image)
{
    const struct image *file = image->found.image;
    return file && (file->kind != IMAGE_RELOCATABLE ||
                    (file->code.count == 1 && file->code.items[0].address == 0));
}

/* gprof would give an address with no name to the function ahead of it. */
static const struct location *named_leaf(const struct gprof_input *input, const struct stack *stack)
{
    const struct location *leaf = export_named_leaf(input->job, stack);
    return leaf && suits_gprof(leaf->image) ? leaf : NULL;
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
    for (const struct stack_link *link = stacks->first; link; link = link->next) {
        const struct location *leaf = named_leaf(input, link->stack);
        samples += leaf && leaf->image == stacks->image ? link->stack->samples : 0;
    }
    return samples;
}

static enum profio_status choose_image(struct gprof_input *input)
{
    const struct export_job *job = input->job;
    const char *name = job->options.image, *cause = "it has no samples with names";
    struct image_stacks_list images = {0};
    if (input->event && !image_stacks_find(job->profile, input->event, name, &images))
        return fail_memory(job->error);
    int best = 1;
    uint64_t most = 0;
    for (size_t i = 0; i < images.count; i++) {
        const struct profile_image *image = images.items[i].image;
        int fit = fit_of(image, name);
        if (name && fit && image->found.image && !suits_gprof(image))
            cause = "gprof cannot place the sections of this module";
        uint64_t samples = fit >= best ? named_samples(input, &images.items[i]) : 0;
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
    struct profio_profile *profile = input->job->profile;
    struct image_stacks_list images;
    if (!image_stacks_find(profile, event, input->image->name, &images))
        return false;
    const struct stack_link *link = NULL;
    for (size_t i = 0; i < images.count; i++)
        link = images.items[i].image == input->image ? images.items[i].first : link;
    for (; link; link = link->next) {
        const struct stack *stack = link->stack;
        size_t depth = MIN_OF(stack_depth(stack), event->event.counts_calls ? 2 : SIZE_MAX);
        for (size_t i = 1; i < depth; i++) {
            const struct location *callee = stack_location(profile, stack, i - 1);
            const struct location *caller = stack_location(profile, stack, i);
            if (callee->image != input->image || caller->image != input->image ||
                !callee->function || !caller->function)
                continue;
            struct gprof_arc arc = {caller->probe, callee->function->address};
            struct cost *cost = table_get(&input->arcs, &arc, sizeof arc, sizeof *cost, NULL);
            if (!cost)
                return false;
            cost_charge(cost, stack, false);
        }
    }
    return true;
}

/* A trace has true counts of its calls, and its other samples say nothing of them. */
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
        const struct location *leaf = named_leaf(input, link->stack);
        struct amount amount = stack_amount(link->stack);
        if (!leaf || leaf->image != input->image)
            continue;
        amount_add(&input->whole, amount);
        if (!vector_push(&input->hits, (struct gprof_hit){leaf->address, leaf->function, amount}))
            return false;
    }
    vector_sort(&input->hits, compare_hits);
    return true;
}

/* GNU gprof ends a function at the next symbol. lld puts none behind the last. */
static void warn_of_last_function(const struct gprof_input *input)
{
    const struct image *file = input->image->found.image;
    if (file->kind == IMAGE_LISTING)
        return;
    const struct function *last = input->hits.items[input->hits.count - 1].function;
    for (size_t i = 0; i < file->functions.raw.count; i++) {
        const struct raw_symbol *symbol = &file->functions.raw.items[i];
        if (symbol->address > last->address && image_code_at(file, symbol->address - 1) &&
            !text_ends_with(symbol->name, "@plt"))
            return;
    }
    warnings_add(&input->job->writer->warnings, "partial-export", NOTICE, NULL,
                 "GNU gprof will not show %s, the last function of %s, until a symbol follows it; "
                 "objcopy --add-symbol can add one to a copy",
                 last->name, input->image->name);
}

enum profio_status gprof_input_gather(struct gprof_input *input)
{
    const struct export_job *job = input->job;
    enum profio_status status = export_one_event(job, &input->event);
    if (status == PROFIO_OK)
        status = choose_image(input);
    if (status != PROFIO_OK)
        return status;
    const struct image *file = input->image->found.image;
    input->big_endian = file->kind == IMAGE_LISTING
                            ? profio_profile_capture(job->profile, 0)->big_endian
                            : file->big_endian;
    input->word = file->address_bytes;
    const struct profile_event *arcs = event_of_arcs(input);
    if (!add_hits(input) || (arcs && !add_arcs(input, arcs)))
        return fail_memory(job->error);
    warn_of_last_function(input);
    const struct profio_ledger *ledger = &input->event->ledger;
    if (!job->options.event && input->whole.samples < ledger->read - ledger->filtered)
        warnings_add(&job->writer->warnings, "partial-export", NOTICE, NULL,
                     "a gmon file holds the named samples of one image, here %" PRIu64
                     " of all %" PRIu64 " for %s; give --only-image NAME, or a folder as -o",
                     input->whole.samples, ledger->read - ledger->filtered, input->image->name);
    return PROFIO_OK;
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
}
