/* Chooses the functions to annotate, and charges their samples to instructions and lines. */
#include "views/annotation/annotation.h"

#include "base/error.h"
#include "base/options.h"
#include "base/sort.h"
#include "model/choice.h"
#include "views/annotation/source_lines.h"
#include "views/core/waiters.h"

enum {
    MOST_CODE_MIB = 64 /* each byte of it takes about 40 in memory */
};

/* NULL when memory runs out. */
static struct annotated_entry **function_at(const struct profio_profile *profile,
                                            struct annotated_event *event,
                                            const struct stack *stack, size_t depth)
{
    return location_map_at(&event->function_of, profile, stack_key(stack)->locations[depth],
                           sizeof(struct annotated_entry *));
}

static bool charge_function(const struct profio_profile *profile, struct annotated_event *event,
                            const struct stack *stack, size_t depth)
{
    const struct location *location = stack_location(profile, stack, depth);
    if (!location_can_be_listed(location))
        return true;
    struct annotated_entry **function = function_at(profile, event, stack, depth);
    if (!function)
        return false;
    if (!*function) {
        *function = table_get(&event->function_table, &location->function,
                              sizeof location->function, sizeof **function, NULL);
        if (!*function || !vector_push(&(*function)->sampled, location->instruction))
            return false;
        (*function)->annotated.function = location_function(profile, location);
    }
    cost_charge(&(*function)->annotated.cost, &(*function)->last_stack, stack, depth == 0);
    return true;
}

static void charge_waiters(const struct profio_profile *profile, struct annotated_event *event,
                           const struct stack *stack)
{
    for (; stack; stack = stack_next(stack)) {
        if (stack_depth(stack) == 0)
            continue;
        const struct location *location =
            stack_location(profile, stack, stack_waiter_depth(profile, stack));
        struct annotated_entry *function =
            table_find(&event->function_table, &location->function, sizeof location->function);
        if (function)
            function->waited += stack->weight;
    }
}

/* `function` is that of the location, or NULL. */
static struct instruction_entry *find_instruction(const struct annotated_entry *function,
                                                  const struct location *location)
{
    size_t count =
        function && function->is_chosen && location_has_address(location)
            ? SORTED_UP_TO(&function->instructions, instruction.address, location->instruction)
            : 0;
    return count > 0 ? &function->instructions.items[count - 1] : NULL;
}

const struct instruction_entry *annotation_instruction_at(const struct annotated_event *event,
                                                          const struct location *location)
{
    return location_can_be_listed(location)
               ? find_instruction(table_find(&event->function_table, &location->function,
                                             sizeof location->function),
                                  location)
               : NULL;
}

static bool charge_instruction(const struct profio_profile *profile, struct annotated_event *event,
                               const struct stack *stack, size_t depth)
{
    struct annotated_entry **function = function_at(profile, event, stack, depth);
    struct instruction_entry *entry =
        function ? find_instruction(*function, stack_location(profile, stack, depth)) : NULL;
    if (!entry)
        return function != NULL;
    cost_charge(&entry->instruction.cost, &entry->last_stack, stack, depth == 0);
    cost_charge(&entry->line->line.cost, &entry->line->last_stack, stack, depth == 0);
    return true;
}

static bool for_each_frame(struct profio_annotation *annotation, const struct profile_event *event,
                           bool (*visit)(const struct profio_profile *, struct annotated_event *,
                                         const struct stack *, size_t))
{
    for (const struct stack *stack = event->stacks; stack; stack = stack->next)
        for (size_t depth = 0; depth < stack_depth(stack); depth++)
            if (!visit(annotation->profile, &annotation->events[event->event.index], stack, depth))
                return false;
    return true;
}

static int compare_by_self(const void *left, const void *right)
{
    const struct profio_annotated *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(((const struct annotated_entry *)b)->waited,
                        ((const struct annotated_entry *)a)->waited);
    order = order ? order : cost_compare(&a->cost, &b->cost);
    return order ? order : function_compare(a->function, b->function);
}

static int compare_by_total(const void *left, const void *right)
{
    const struct profio_annotated *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(b->cost.total, a->cost.total);
    return order ? order : compare_by_self(left, right);
}

/* Adds the bytes of the chosen functions to `code_size`. */
static bool choose(const struct profio_annotation *annotation, const struct profile_event *source,
                   size_t top, uint64_t *code_size)
{
    struct annotated_event *event = &annotation->events[source->event.index];
    bool are_waits = source->event.measures_waits;
    if (are_waits)
        charge_waiters(annotation->profile, event, source->stacks);
    for (size_t i = 0; i < table_count(&event->function_table); i++) {
        struct annotated_entry *function = table_at(&event->function_table, i);
        bool is_wanted =
            annotation->named
                ? annotation->named[function->annotated.function->id]
                : annotation->is_for_page ||
                      (are_waits ? function->waited : function->annotated.cost.self_samples) > 0;
        if (is_wanted && !vector_push(&event->functions, function))
            return false;
    }
    vector_sort(&event->functions, annotation->is_for_page ? compare_by_total : compare_by_self);
    if (!annotation->named && top)
        event->functions.count = MIN_OF(event->functions.count, top);
    for (size_t i = 0; i < event->functions.count; i++) {
        struct annotated_entry *entry = event->functions.items[i];
        entry->is_chosen = true;
        entry->annotated.self_share = share_of(entry->annotated.cost.self, source->totals.weight);
        *code_size += function_entry(entry->annotated.function)->code_size;
    }
    return true;
}

struct receiver {
    struct arena *arena;
    struct annotated_entry *function;
};

static bool add_instruction(void *data, struct profio_instruction instruction,
                            struct source_line where, bool is_new_scope)
{
    const struct receiver *receiver = data;
    struct annotated_entry *function = receiver->function;
    struct line_entry *line = source_lines_get(function, where);
    if (!line || !text_keep(receiver->arena, &instruction.text))
        return false;
    instruction.line = &line->line;
    size_t run = 0;
    if (function->instructions.count > 0) {
        const struct instruction_entry *last =
            &function->instructions.items[function->instructions.count - 1];
        run = last->run + (last->line != line || is_new_scope);
    }
    return vector_push(&function->instructions,
                       (struct instruction_entry){instruction, line, run, NULL});
}

static bool list_code(struct profio_annotation *annotation, struct annotated_entry *function)
{
    struct image_source *images = annotation->profile->shared.image_source;
    vector_sort(&function->sampled, compare_first_numbers);
    struct code_listing listing = {.function = function->annotated.function,
                                   .sampled = function->sampled.items,
                                   .sampled_count = function->sampled.count,
                                   .warns_of_lines = !annotation->is_for_page,
                                   .add = add_instruction,
                                   .data = &(struct receiver){&annotation->arena, function}};
    annotation->listed_images[function_entry(listing.function)->image] = true;
    bool ok = images->list_code(images, &listing);
    function->definition = listing.definition;
    function->annotated.file = source_line_path(listing.definition);
    function->annotated.line = source_line_number(listing.definition);
    function->annotated.no_disassembly = listing.no_disassembly;
    return ok;
}

static void set_instruction_shares(struct annotated_entry *function)
{
    for (size_t i = 0; i < function->instructions.count; i++) {
        struct profio_instruction *instruction = &function->instructions.items[i].instruction;
        instruction->self_share = share_of(instruction->cost.self, function->annotated.cost.self);
    }
}

static bool list_event(struct profio_annotation *annotation, const struct profile_event *source)
{
    struct annotated_event *event = &annotation->events[source->event.index];
    bool ok = true;
    for (size_t i = 0; ok && i < table_count(&event->function_table); i++) {
        struct annotated_entry *function = table_at(&event->function_table, i);
        ok = !function->is_chosen || list_code(annotation, function);
    }
    ok = ok && for_each_frame(annotation, source, charge_instruction);
    for (size_t i = 0; ok && i < event->functions.count; i++) {
        set_instruction_shares(event->functions.items[i]);
        ok = source_lines_finish(annotation, event->functions.items[i]);
    }
    return ok;
}

static int compare_warnings(const void *left, const void *right)
{
    return strcmp((*(const struct profio_warning *const *)left)->message,
                  (*(const struct profio_warning *const *)right)->message);
}

/* Sorted, as the order in which the functions were listed is of no interest. */
static bool warn_of_images(struct profio_annotation *annotation)
{
    const struct profio_profile *profile = annotation->profile;
    struct image_source *images = profile->shared.image_source;
    struct warnings raised = {0};
    bool ok =
        images->copy_warnings(images, annotation->listed_images, profile->images.count, &raised);
    vector_sort(&raised.list, compare_warnings);
    ok = ok && warnings_copy_from(&annotation->warnings, &raised, 0);
    warnings_free(&raised);
    return ok;
}

static enum profio_status check_for_addresses(const struct profio_profile *profile,
                                              struct profio_error *error)
{
    bool has_traced = false, has_sampled = false, has_bare_names = false;
    for (uint32_t id = 0; id < profile->shared.locations.count; id++) {
        if (!profile_uses_location(profile, id))
            continue;
        const struct location *location = profile_location(profile, id);
        bool is_bare =
            location->kind == NO_ADDRESS || (location->naming == NAMED && location->image == NO_ID);
        has_traced |= location->kind == FUNCTION_START;
        has_sampled |= location->kind == INTERRUPTED && !is_bare;
        has_bare_names |= is_bare;
    }
    if (has_bare_names && !has_sampled)
        return fail(
            error, PROFIO_ERROR_ABSENT, NULL,
            "the stacks name whole functions, and have no addresses within them to annotate");
    if (has_traced && !has_sampled)
        return fail(error, PROFIO_ERROR_ABSENT, NULL,
                    "a trace times whole functions, and has no addresses within them to annotate");
    return PROFIO_OK;
}

static enum profio_status check_for_names(const struct profio_profile *profile, const bool *named,
                                          struct profio_error *error)
{
    for (size_t i = 0; named && i < profile->listed_functions.count; i++) {
        const struct profio_function *function = profile->listed_functions.items[i];
        if (named[function->id] && function_is_rest(function))
            return fail(error, PROFIO_ERROR_ABSENT, NULL,
                        "%s has no code to show; the warnings say what would name it",
                        function->label);
    }
    return PROFIO_OK;
}

static enum profio_status add_events(struct profio_annotation *annotation, size_t top,
                                     struct profio_error *error)
{
    const struct profio_profile *profile = annotation->profile;
    uint64_t code_size = 0;
    bool ok =
        (annotation->events = calloc(profile->events.count + 1, sizeof *annotation->events)) &&
        (annotation->listed_images =
             arena_alloc(&annotation->arena, profile->images.count * sizeof(bool)));
    for (const struct profile_event *event = NULL;
         ok && (event = profile_next_sampled(profile, event));)
        ok = for_each_frame(annotation, event, charge_function) &&
             choose(annotation, event, top, &code_size);
    /* One sample is enough to list a whole function, and each event lists it anew. */
    if (code_size > (uint64_t)MOST_CODE_MIB << 20)
        return fail(error, PROFIO_ERROR_LIMIT, NULL,
                    "the functions to list for all events have more than %d MiB of code; "
                    "choose fewer with --top or --event",
                    MOST_CODE_MIB);
    for (const struct profile_event *event = NULL;
         ok && (event = profile_next_sampled(profile, event));)
        ok = list_event(annotation, event);
    struct image_source *images = profile->shared.image_source;
    return ok && source_lines_warn_of_missing(annotation) && warn_of_images(annotation)
               ? images->check(images, error)
               : fail_memory(error);
}

static enum profio_status fill(struct profio_annotation *annotation,
                               const struct profio_annotation_options *given,
                               struct profio_error *error)
{
    const struct profio_profile *profile = annotation->profile;
    struct profio_annotation_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status == PROFIO_OK)
        status = options_check_sources(options.source_dirs, options.source_maps, error);
    if (status == PROFIO_OK)
        status = profile_check(profile, PROFIO_MERGE_TASKS, "an annotation", error);
    if (status == PROFIO_OK && !annotation->is_for_page)
        status = check_for_addresses(profile, error);
    if (status == PROFIO_OK)
        status = profile->shared.image_source->check(profile->shared.image_source, error);
    if (status == PROFIO_OK)
        status =
            choose_by_name(profile, options.functions, options.only, &annotation->named, error);
    if (status == PROFIO_OK)
        status = check_for_names(profile, annotation->named, error);
    if (status != PROFIO_OK)
        return status;
    annotation->places = (struct source_places){options.source_dirs, options.source_maps};
    return add_events(annotation, options.top, error);
}

static enum profio_status create(const struct profio_profile *profile, bool is_for_page,
                                 const struct profio_annotation_options *options,
                                 struct profio_annotation **annotation, struct profio_error *error)
{
    if (!(*annotation = malloc(sizeof **annotation)))
        return fail_memory(error);
    **annotation = (struct profio_annotation){
        .profile = profile, .event_count = profile->events.count, .is_for_page = is_for_page};
    enum profio_status status = fill(*annotation, options, error);
    if (status != PROFIO_OK) {
        profio_annotation_free(*annotation);
        *annotation = NULL;
    }
    return status;
}

enum profio_status profio_annotation_create(const struct profio_profile *profile,
                                            const struct profio_annotation_options *options,
                                            struct profio_annotation **annotation,
                                            struct profio_error *error)
{
    return create(profile, false, options, annotation, error);
}

enum profio_status annotation_create_for_page(const struct profio_profile *profile,
                                              const struct profio_annotation_options *options,
                                              struct profio_annotation **annotation,
                                              struct profio_error *error)
{
    return create(profile, true, options, annotation, error);
}

const struct profio_annotated *
profio_annotation_function(const struct profio_annotation *annotation, size_t event, size_t index)
{
    return event < annotation->event_count && index < annotation->events[event].functions.count
               ? annotation->events[event].functions.items[index]
               : NULL;
}

const struct profio_line *profio_annotated_line(const struct profio_annotated *function,
                                                size_t index)
{
    const struct annotated_entry *entry = (const struct annotated_entry *)function;
    return index < entry->lines.count ? entry->lines.items[index] : NULL;
}

const struct profio_instruction *
profio_annotated_instruction(const struct profio_annotated *function, size_t index)
{
    const struct annotated_entry *entry = (const struct annotated_entry *)function;
    return index < entry->instructions.count ? &entry->instructions.items[index].instruction : NULL;
}

const struct profio_warning *profio_annotation_warning(const struct profio_annotation *annotation,
                                                       size_t index)
{
    return warnings_at(&annotation->warnings, index);
}

static void free_event(struct annotated_event *event)
{
    for (size_t i = 0; i < table_count(&event->function_table); i++) {
        struct annotated_entry *function = table_at(&event->function_table, i);
        free(function->sampled.items);
        free(function->instructions.items);
        free(function->lines.items);
        table_free(&function->line_table);
    }
    table_free(&event->function_table);
    location_map_free(&event->function_of);
    free(event->functions.items);
}

void profio_annotation_free(struct profio_annotation *annotation)
{
    if (!annotation)
        return;
    for (size_t i = 0; annotation->events && i < annotation->event_count; i++)
        free_event(&annotation->events[i]);
    free(annotation->events);
    free(annotation->named);
    source_lines_free(annotation);
    warnings_free(&annotation->warnings);
    arena_free(&annotation->arena);
    free(annotation);
}
