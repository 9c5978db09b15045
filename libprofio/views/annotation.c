/* Chooses the functions to annotate, and charges their samples to instructions and lines. */
#include "views/annotation.h"

#include <stdio.h>

#include "base/error.h"
#include "base/options.h"
#include "symbols/disassembly/disassembler.h"
#include "views/choice.h"

#define HOT_SHARE 0.10

enum {
    MOST_CODE_MIB = 64 /* each byte of it takes about 40 in memory */
};

double cost_share(const struct cost *cost, const struct annotated_function *function)
{
    return share_of(cost->self, function->cost.self);
}

bool cost_is_hot(const struct cost *cost, const struct annotated_function *function)
{
    return cost_share(cost, function) >= HOT_SHARE;
}

/* NULL when memory runs out. */
static struct annotated_function **function_of(const struct profio_profile *profile,
                                               struct annotated_event *event, uint32_t number)
{
    return location_map_at(&event->function_of, profile, number,
                           sizeof(struct annotated_function *));
}

static bool tally_frame(const struct profio_profile *profile, struct annotated_event *event,
                        const struct stack *stack, size_t depth)
{
    uint32_t number = stack_key(stack)->frames[depth];
    const struct location *location = location_at(&profile->locations, number);
    if (!location->function || location->kind == FUNCTION_START)
        return true;
    struct annotated_function **function = function_of(profile, event, number);
    if (!function)
        return false;
    if (!*function) {
        uint32_t key = table_index(location->routine);
        *function = table_get(&event->function_table, &key, sizeof key, sizeof **function, NULL);
        if (!*function || !vector_push(&(*function)->probes, location->probe))
            return false;
        (*function)->routine = location->routine;
    }
    cost_charge(&(*function)->cost, stack, depth == 0);
    return true;
}

static bool charge_frame(const struct profio_profile *profile, struct annotated_event *event,
                         const struct stack *stack, size_t depth)
{
    struct annotated_function **function =
        function_of(profile, event, stack_key(stack)->frames[depth]);
    if (!function || !*function || !(*function)->is_chosen)
        return function != NULL;
    size_t count = SORTED_UP_TO(&(*function)->instructions, address,
                                stack_location(profile, stack, depth)->probe);
    struct annotated_instruction *instruction = &(*function)->instructions.items[count - 1];
    cost_charge(&instruction->cost, stack, depth == 0);
    cost_charge(&instruction->line->cost, stack, depth == 0);
    return true;
}

static bool for_each_frame(const struct profio_profile *profile, struct annotated_event *event,
                           bool (*visit)(const struct profio_profile *, struct annotated_event *,
                                         const struct stack *, size_t))
{
    for (const struct stack *stack = event->stacks; stack; stack = stack->next)
        for (size_t depth = 0; depth < stack_depth(stack); depth++)
            if (!visit(profile, event, stack, depth))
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

static bool add_event(struct profio_annotation *annotation, const struct profile_event *source,
                      size_t top)
{
    struct annotated_event *event = arena_alloc(&annotation->arena, sizeof *event);
    if (!event || !vector_push(&annotation->events, event))
        return false;
    event->totals = &source->totals;
    event->stacks = source->stacks;
    return for_each_frame(annotation->profile, event, tally_frame) &&
           choose(annotation, event, top);
}

/* One sample is enough to list a whole function, and each event lists it anew. */
static enum profio_status check_code_size(const struct profio_annotation *annotation,
                                          struct profio_error *error)
{
    uint64_t size = 0;
    for (size_t i = 0; i < annotation->events.count; i++) {
        const struct annotated_event *event = annotation->events.items[i];
        for (size_t j = 0; j < event->functions.count; j++) {
            const struct annotated_function *function = event->functions.items[j];
            size += annotation_code_size(function->routine);
            if (size > (uint64_t)MOST_CODE_MIB << 20)
                return fail(error, PROFIO_ERROR_LIMIT, NULL,
                            "the functions to list for all events have more than %d MiB of code; "
                            "choose fewer with --top or --event",
                            MOST_CODE_MIB);
        }
    }
    return PROFIO_OK;
}

static bool list_event(struct profio_annotation *annotation, struct annotated_event *event)
{
    bool ok = true;
    for (size_t i = 0; ok && i < table_count(&event->function_table); i++) {
        struct annotated_function *function = table_at(&event->function_table, i);
        ok = !function->is_chosen || annotation_list_code(annotation, function);
    }
    ok = ok && for_each_frame(annotation->profile, event, charge_frame);
    for (size_t i = 0; ok && i < event->functions.count; i++)
        ok = annotation_add_source(annotation, event->functions.items[i]);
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
    sources_init(&annotation->sources, &profile->images.finder.context, options.source_dirs,
                 options.source_maps);
    for (size_t i = 0; i < table_count(&profile->events); i++) {
        const struct profile_event *event = table_at(&profile->events, i);
        if (event->totals.selected && event->ledger.read > 0 &&
            !add_event(annotation, event, options.top))
            return fail_memory(error);
    }
    status = check_code_size(annotation, error);
    if (status != PROFIO_OK)
        return status;
    for (size_t i = 0; i < annotation->events.count; i++)
        if (!list_event(annotation, annotation->events.items[i]))
            return fail_memory(error);
    warn_of_sources(annotation);
    warnings_copy_from(&annotation->warnings, &profile->images.finder.context.warnings,
                       profile->file_warnings);
    return annotation->warnings.failed ? fail_memory(error) : profile_check_images(profile, error);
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
            free(function->probes.items);
            free(function->instructions.items);
            free(function->lines.items);
            table_free(&function->line_table);
        }
        table_free(&event->function_table);
        location_map_free(&event->function_of);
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
