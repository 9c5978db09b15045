/* Chooses the functions to annotate, and charges their samples to instructions and lines. */
#include "views/annotation.h"

#include <stdio.h>

#include "base/error.h"
#include "base/options.h"
#include "symbols/disassembler.h"
#include "views/choice.h"

#define HOT_SHARE 0.10

struct probe {
    uint64_t address;
    const struct annotated_function *function;
};

/* One event's work. */
struct job {
    struct profio_annotation *annotation;
    const struct profile_event *source;
    struct annotated_event *event;
    struct annotated_function **function_of; /* by location */
};

double cost_share(const struct cost *cost, const struct annotated_function *function)
{
    return share_of(cost->self, function->cost.self);
}

bool cost_is_hot(const struct cost *cost, const struct annotated_function *function)
{
    return cost_share(cost, function) >= HOT_SHARE;
}

static const struct location *location_of(const struct job *job, size_t number)
{
    return location_at(&job->annotation->profile->locations, (uint32_t)number);
}

static bool tally_frame(struct job *job, const struct stack *stack, size_t depth)
{
    uint32_t number = stack_key(stack)->frames[depth];
    const struct location *location = location_of(job, number);
    if (!location->function || location->kind == FUNCTION_START)
        return true;
    if (!job->function_of[number]) {
        uint32_t key = table_index(location->routine);
        struct annotated_function *function =
            table_get(&job->event->function_table, &key, sizeof key, sizeof *function, NULL);
        if (!function)
            return false;
        function->routine = location->routine;
        job->function_of[number] = function;
    }
    cost_charge(&job->function_of[number]->cost, stack, depth == 0);
    return true;
}

static bool charge_frame(struct job *job, const struct stack *stack, size_t depth)
{
    uint32_t number = stack_key(stack)->frames[depth];
    struct annotated_function *function = job->function_of[number];
    if (!function || !function->is_chosen)
        return true;
    size_t count = SORTED_UP_TO(&function->instructions, address, location_of(job, number)->probe);
    struct annotated_instruction *instruction = &function->instructions.items[count - 1];
    cost_charge(&instruction->cost, stack, depth == 0);
    cost_charge(&instruction->line->cost, stack, depth == 0);
    return true;
}

static bool for_each_frame(struct job *job,
                           bool (*visit)(struct job *, const struct stack *, size_t))
{
    for (const struct stack *stack = job->source->stacks; stack; stack = stack->next)
        for (size_t depth = 0; depth < stack_depth(stack); depth++)
            if (!visit(job, stack, depth))
                return false;
    return true;
}

static int compare_by_self(const void *left, const void *right)
{
    const struct annotated_function *a = *(void *const *)left, *b = *(void *const *)right;
    int order = cost_compare(&a->cost, &b->cost);
    return order ? order : routine_compare(a->routine, b->routine);
}

static int compare_by_total(const void *left, const void *right)
{
    const struct annotated_function *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(b->cost.total, a->cost.total);
    return order ? order : compare_by_self(left, right);
}

static bool choose(const struct profio_annotation *annotation, struct annotated_event *event,
                   size_t top)
{
    for (size_t i = 0; i < table_count(&event->function_table); i++) {
        struct annotated_function *function = table_at(&event->function_table, i);
        bool is_wanted = annotation->named
                             ? annotation->named[table_index(function->routine)]
                             : annotation->is_broad || function->cost.self_samples > 0;
        if (is_wanted && !vector_push(&event->functions, function))
            return false;
    }
    vector_sort(&event->functions, annotation->is_broad ? compare_by_total : compare_by_self);
    if (!annotation->named && top)
        event->functions.count = MIN_OF(event->functions.count, top);
    for (size_t i = 0; i < event->functions.count; i++)
        ((struct annotated_function *)event->functions.items[i])->is_chosen = true;
    return true;
}

static int compare_probes(const void *left, const void *right)
{
    const struct probe *a = left, *b = right;
    return a->function != b->function ? COMPARE(table_index(a->function), table_index(b->function))
                                      : COMPARE(a->address, b->address);
}

static bool list_code(struct job *job)
{
    VECTOR(struct probe) probes = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < table_count(&job->annotation->profile->locations.distinct); i++)
        if (job->function_of[i] && job->function_of[i]->is_chosen)
            ok = vector_push(&probes,
                             (struct probe){location_of(job, i)->probe, job->function_of[i]});
    vector_sort(&probes, compare_probes);
    uint64_t *addresses = ok ? calloc(probes.count + 1, sizeof *addresses) : NULL;
    ok = addresses != NULL;
    for (size_t i = 0, count = 0; ok && i < probes.count; i++) {
        const struct probe *probe = &probes.items[i];
        addresses[count++] = probe->address;
        if (i + 1 < probes.count && probe[1].function == probe->function)
            continue;
        ok = annotation_list_code(
            job->annotation, table_at(&job->event->function_table, table_index(probe->function)),
            addresses, count);
        count = 0;
    }
    free(addresses);
    free(probes.items);
    return ok;
}

static bool annotate_event(struct profio_annotation *annotation, const struct profile_event *source,
                           const struct profio_annotation_options *options)
{
    struct job job = {annotation, source, arena_alloc(&annotation->arena, sizeof *job.event), NULL};
    if (!job.event || !vector_push(&annotation->events, job.event))
        return false;
    job.event->totals = &source->totals;
    job.function_of =
        calloc(table_count(&annotation->profile->locations.distinct) + 1, sizeof *job.function_of);
    bool ok = job.function_of && for_each_frame(&job, tally_frame) &&
              choose(annotation, job.event, options->top) && list_code(&job) &&
              for_each_frame(&job, charge_frame);
    free(job.function_of);
    for (size_t i = 0; ok && i < job.event->functions.count; i++)
        ok = annotation_add_source(annotation, job.event->functions.items[i]);
    return ok;
}

static enum profio_status check_events(const struct profio_profile *profile,
                                       struct profio_error *error)
{
    bool has_traced = false, has_sampled = false;
    for (uint32_t i = 0; i < table_count(&profile->locations.distinct); i++) {
        has_traced |= location_at(&profile->locations, i)->kind == FUNCTION_START;
        has_sampled |= location_at(&profile->locations, i)->kind == INTERRUPTED;
    }
    if (has_traced && !has_sampled)
        return fail(error, PROFIO_ERROR_ABSENT, NULL,
                    "a trace times whole functions, and has no addresses within them to annotate");
    return PROFIO_OK;
}

static void warn_of_sources(struct profio_annotation *annotation)
{
    if (annotation->missing_sources == 0)
        return;
    char others[48] = "";
    if (annotation->missing_sources > 1)
        snprintf(others, sizeof others, " and %zu more", annotation->missing_sources - 1);
    warnings_add(&annotation->warnings, "missing-source", NOTICE, NULL,
                 "missing the source %s%s%s; give --source-dir DIR or --source-map OLD=NEW",
                 annotation->first_missing_source, others,
                 annotation->sources.context->sysroot ? " in the sysroot" : "");
}

static enum profio_status fill(struct profio_annotation *annotation,
                               const struct profio_annotation_options *given,
                               struct profio_error *error)
{
    struct profio_profile *profile = annotation->profile;
    struct profio_annotation_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status == PROFIO_OK)
        status = options_check_pairs(options.source_maps, "source map", "OLD=NEW", error);
    if (status == PROFIO_OK)
        status = options_check_folders(options.source_dirs, error);
    if (status == PROFIO_OK)
        status = profile_check_finished(profile, error);
    if (status == PROFIO_OK && !annotation->is_broad)
        status = check_events(profile, error);
    if (status == PROFIO_OK)
        status = choose_by_name(profile, options.functions, &annotation->named, error);
    if (status != PROFIO_OK)
        return status;
    const struct symbol_context *context = &profile->images.finder.context;
    annotation->sources = (struct sources){
        .context = context, .folders = options.source_dirs, .maps = options.source_maps};
    for (size_t i = 0; i < table_count(&profile->events); i++) {
        const struct profile_event *event = table_at(&profile->events, i);
        if (event->totals.selected && event->ledger.read > 0 &&
            !annotate_event(annotation, event, &options))
            return fail_memory(error);
    }
    warn_of_sources(annotation);
    warnings_copy_from(&annotation->warnings, &context->warnings, profile->file_warnings);
    return annotation->warnings.failed ? fail_memory(error) : PROFIO_OK;
}

static enum profio_status create(struct profio_profile *profile, bool is_broad,
                                 const struct profio_annotation_options *options,
                                 struct profio_annotation **annotation, struct profio_error *error)
{
    *annotation = calloc(1, sizeof **annotation);
    if (!*annotation)
        return fail_memory(error);
    (*annotation)->profile = profile;
    (*annotation)->is_broad = is_broad;
    enum profio_status status = fill(*annotation, options, error);
    if (status != PROFIO_OK) {
        profio_annotation_free(*annotation);
        *annotation = NULL;
    }
    return status;
}

enum profio_status profio_annotation_create(struct profio_profile *profile,
                                            const struct profio_annotation_options *options,
                                            struct profio_annotation **annotation,
                                            struct profio_error *error)
{
    return create(profile, false, options, annotation, error);
}

enum profio_status annotation_create_broad(struct profio_profile *profile,
                                           const struct profio_annotation_options *options,
                                           struct profio_annotation **annotation,
                                           struct profio_error *error)
{
    return create(profile, true, options, annotation, error);
}

const struct profio_warning *profio_annotation_warning(const struct profio_annotation *annotation,
                                                       size_t index)
{
    return warnings_at(&annotation->warnings, index);
}

void profio_annotation_free(struct profio_annotation *annotation)
{
    if (!annotation)
        return;
    for (size_t i = 0; i < annotation->events.count; i++) {
        struct annotated_event *event = annotation->events.items[i];
        for (size_t j = 0; j < table_count(&event->function_table); j++) {
            struct annotated_function *function = table_at(&event->function_table, j);
            free(function->instructions.items);
            free(function->lines.items);
            table_free(&function->line_table);
        }
        table_free(&event->function_table);
        free(event->functions.items);
    }
    free(annotation->events.items);
    free(annotation->named);
    for (size_t i = 0; i < table_count(&annotation->disassemblers); i++)
        disassembler_close(*(struct disassembler **)table_at(&annotation->disassemblers, i));
    table_free(&annotation->disassemblers);
    sources_free(&annotation->sources);
    warnings_free(&annotation->warnings);
    table_free(&annotation->warned);
    arena_free(&annotation->arena);
    free(annotation);
}
