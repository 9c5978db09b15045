/* Makes a profile of part of another. The result shares the tables of names and locations, and
 * counts the chosen stacks, samples and readings anew. */
#include <profio/query.h>

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"
#include "model/building.h"
#include "model/choice.h"
#include "model/filter.h"

/* What each sample needs to know of its stack. The stacks are large and met in any order, so these
 * stand in for them until the sums are known. */
struct stack_fate {
    uint64_t samples, weight;
    double squared_weights;
    uint32_t id; /* in the part, plus 1; or 0 until it has a sample there */
    uint16_t event;
    bool is_kept; /* by its task and the patterns */
};

enum {
    SAMPLES_AHEAD = 16
};

struct selection {
    const struct profio_profile *whole;
    struct profio_profile *part;
    const struct profio_filter *filter;
    bool needs_samples;       /* to choose by */
    bool *focused, *ignored;  /* by function id; NULL if there are no such patterns */
    struct stack_fate *fates; /* by the id of a stack of the whole */
    VECTOR(uint32_t) kept;    /* those ids, in the order of the part */
};

static bool keeps_task(const struct selection *selection, uint32_t event, uint32_t context_id)
{
    const struct context *context = profile_context(selection->whole, context_id);
    return profile_event(selection->part, event)->totals.selected &&
           filter_keeps_task(selection->filter, context_thread(selection->whole, context),
                             context->cpu, true) &&
           filter_keeps_tags(selection->filter, context->tags);
}

static bool keeps_time(const struct selection *selection, uint32_t capture, int64_t time_ns)
{
    return !filter_needs_times(selection->filter) ||
           window_holds(profile_window(selection->part, capture), time_ns);
}

/* Cuts a wait down to the part's window. False if a sample lies outside it. */
static bool narrow_sample(const struct selection *selection, uint32_t event,
                          struct timed_sample *sample, struct stack *figures)
{
    if (!filter_needs_times(selection->filter) ||
        !profile_event(selection->part, event)->event.measures_waits)
        return keeps_time(selection, sample->capture, sample->time_ns);
    struct wait wait = {sample->time_ns, sample->weight};
    bool is_kept = wait_narrow(&wait, profile_window(selection->whole, sample->capture),
                               profile_window(selection->part, sample->capture));
    sample->time_ns = wait.start;
    sample->weight = figures->weight = wait.ns;
    figures->squared_weights = (double)wait.ns * (double)wait.ns;
    return is_kept;
}

static bool has_marked_function(const struct profio_profile *profile, const struct stack *stack,
                                const bool *marks)
{
    for (size_t i = 0; i < stack_depth(stack); i++)
        for (const struct frame *frame =
                 location_frames(profile, stack_location(profile, stack, i));
             frame; frame = frame_outer(frame))
            if (marks[frame->function])
                return true;
    return stack_depth(stack) == 0 && marks[UNRESOLVED_FUNCTION];
}

static bool passes_patterns(const struct selection *selection, const struct stack *stack)
{
    return (!selection->focused ||
            has_marked_function(selection->part, stack, selection->focused)) &&
           !(selection->ignored && has_marked_function(selection->part, stack, selection->ignored));
}

static bool keeps_stack(const struct selection *selection, const struct stack *stack)
{
    return keeps_task(selection, stack_key(stack)->event, stack_key(stack)->context) &&
           passes_patterns(selection, stack);
}

/* Adds `figures` to what the part has of a stack. False when memory runs out. */
static bool count_stack(struct selection *selection, uint32_t id, const struct stack *figures,
                        uint64_t hook_weight)
{
    struct stack_fate *fate = &selection->fates[id];
    struct profile_event *event = selection->part->events.items[fate->event];
    event->totals.weight += figures->weight;
    event->totals.hook_weight += hook_weight;
    fate->samples += figures->samples;
    fate->weight += figures->weight;
    fate->squared_weights += figures->squared_weights;
    if (!fate->id && !vector_push(&selection->kept, id))
        return false;
    fate->id = fate->id ? fate->id : (uint32_t)selection->kept.count;
    return !hook_weight ||
           hook_weights_add(&selection->part->stack_hooks, fate->id - 1, hook_weight);
}

static bool copy_kept_stacks(const struct selection *selection)
{
    const struct table *stacks = &selection->whole->stacks;
    const uint32_t *ids = selection->kept.items;
    for (size_t i = 0, count = selection->kept.count; i < count; i++) {
        uint32_t ahead = ids[MIN_OF(i + SAMPLES_AHEAD, count - 1)];
        fetch_near(&selection->fates[ahead], 0);
        for (int line = 0; line < 3; line++)
            fetch_near(table_at(stacks, ahead), -1 - line * CACHE_LINE);
        const struct stack *stack = table_at(stacks, ids[i]);
        const struct stack_fate *fate = &selection->fates[ids[i]];
        struct stack *copy = table_append(&selection->part->stacks, stack_key(stack),
                                          table_key_size(stack), sizeof *copy);
        if (!copy ||
            !profile_count_stack(
                selection->part, copy,
                &(struct stack){fate->samples, fate->weight, fate->squared_weights, NULL}, 0))
            return false;
    }
    return true;
}

/* For samples of a stack that lie within the part's window, and that it leaves out. */
static bool leave_out(const struct selection *selection, uint32_t id, struct profio_amount amount)
{
    struct profio_profile *part = selection->part;
    if (!(part->flags & PROFIO_KEEP_CAPTURES)) /* so the stack need not be read */
        return true;
    const struct stack *stack = table_at(&selection->whole->stacks, id);
    const struct context *context = stack_context(part, stack);
    const struct profio_thread *thread = context_thread(part, context);
    bool is_idle =
        task_is_idle(profio_profile_capture(part, context->capture), thread->pid, thread->comm);
    double weight = (double)amount.weight;
    return profile_add_filtered_load(
        part,
        (struct load_key){{context->capture, stack_key(stack)->event}, context->cpu, thread->tid},
        (struct load){(double)amount.samples, weight, is_idle ? weight : 0});
}

/* They have no times, so a narrower window cannot have them. */
static bool copy_filtered_loads(const struct selection *selection)
{
    const struct table *loads = &selection->whole->filtered_loads;
    for (size_t i = 0; !filter_needs_times(selection->filter) && i < table_count(loads); i++) {
        const struct load *load = table_at(loads, i);
        if (!profile_add_filtered_load(selection->part, *(const struct load_key *)table_key(load),
                                       *load))
            return false;
    }
    return true;
}

static bool copy_series(const struct selection *selection)
{
    const struct readings *from = &selection->whole->readings;
    struct readings *to = &selection->part->readings;
    for (size_t i = 0; i < table_count(&from->series); i++) {
        const struct series *series = table_key(table_at(&from->series, i));
        if (!keeps_task(selection, series->event, series->context))
            continue;
        struct tally *copy = table_get(&to->series, series, sizeof *series, sizeof *copy, NULL);
        if (!copy)
            return false;
        *copy = *(const struct tally *)table_at(&from->series, i);
    }
    for (size_t i = 0; i < table_count(&from->points); i++) {
        struct point point = *(const struct point *)table_key(table_at(&from->points, i));
        const void *series = table_find(
            &to->series, table_key(table_at(&from->series, point.series)), sizeof(struct series));
        if (!series)
            continue;
        point.series = table_index(series);
        struct tally *copy = table_get(&to->points, &point, sizeof point, sizeof *copy, NULL);
        if (!copy)
            return false;
        *copy = *(const struct tally *)table_at(&from->points, i);
    }
    return true;
}

static bool copy_reading_counts(const struct selection *selection)
{
    const struct profio_profile *whole = selection->whole;
    struct profio_profile *part = selection->part;
    for (size_t i = 0; part->flags & PROFIO_MERGE_TASKS && i < part->events.count; i++) {
        struct profio_event_totals *totals =
            &((struct profile_event *)part->events.items[i])->totals;
        totals->readings = totals->selected ? profile_event(whole, i)->totals.readings : 0;
    }
    for (size_t i = 0; i < table_count(&whole->readings.counts); i++) {
        const uint64_t *count = table_at(&whole->readings.counts, i);
        const struct reading_origin *origin = table_key(count);
        if (!keeps_task(selection, origin->event, origin->context))
            continue;
        ((struct profile_event *)part->events.items[origin->event])->totals.readings += *count;
        if (!readings_count(&part->readings, *origin, *count))
            return false;
    }
    return true;
}

/* A profile that has only sums has its stacks counted here too. */
static bool judge_stacks(struct selection *selection, bool counts)
{
    const struct profio_profile *whole = selection->whole;
    bool ok =
        (selection->fates = calloc(table_count(&whole->stacks) + 1, sizeof *selection->fates));
    for (uint32_t id = 0; ok && id < table_count(&whole->stacks); id++) {
        const struct stack *stack = stack_in_turn(&whole->stacks, id);
        bool is_kept = keeps_stack(selection, stack);
        selection->fates[id] =
            (struct stack_fate){.event = stack_key(stack)->event, .is_kept = is_kept};
        ok = !counts ||
             (is_kept ? count_stack(selection, id, stack, hook_weight_at(&whole->stack_hooks, id))
                      : leave_out(selection, id, stack_amount(stack)));
    }
    return ok;
}

/* With `sums`, it also goes into the counters. */
static enum profio_status replay_sample(struct selection *selection, size_t id, bool sums,
                                        struct profio_error *error)
{
    const struct profio_profile *whole = selection->whole;
    struct profio_profile *part = selection->part;
    struct timed_sample sample = whole->samples.items[id];
    uint32_t stack = sample.stack;
    const struct stack_fate *fate = &selection->fates[stack];
    if (id + SAMPLES_AHEAD < whole->samples.count)
        fetch_near(&selection->fates[whole->samples.items[id + SAMPLES_AHEAD].stack], 0);
    struct stack figures = sample_figures(whole, id);
    if (!narrow_sample(selection, fate->event, &sample, &figures))
        return PROFIO_OK;
    if (!fate->is_kept || !filter_keeps_mode(selection->filter, sample.kernel))
        return fail_memory_unless(leave_out(selection, stack, stack_amount(&figures)), error);
    uint64_t hook_weight = hook_weight_at(&whole->sample_hooks, id);
    if (!count_stack(selection, stack, &figures, hook_weight))
        return fail_memory(error);
    sample.stack = fate->id - 1;
    if (part->flags & PROFIO_KEEP_SAMPLES &&
        !profile_keep_sample(part, sample, &figures, hook_weight))
        return fail_memory(error);
    return sums && profile_sums_samples(part, &profile_event(part, fate->event)->event)
               ? profile_sum_sample(part, fate->event,
                                    stack_key(table_at(&whole->stacks, stack))->context, sample,
                                    figures.samples, hook_weight, error)
               : PROFIO_OK;
}

static enum profio_status replay_reading(const struct selection *selection,
                                         const struct timed_reading *timed,
                                         struct profio_error *error)
{
    return !filter_needs_modes(selection->filter) &&
                   keeps_task(selection, timed->event, timed->context) &&
                   keeps_time(selection, timed->capture, timed->time_ns)
               ? profile_add_reading(selection->part, timed, error)
               : PROFIO_OK;
}

static bool has_summed_readings(const struct profio_profile *profile)
{
    for (size_t i = 0; !(profile->flags & PROFIO_KEEP_READINGS) && i < profile->events.count; i++)
        if (profile_event(profile, i)->totals.readings > 0)
            return true;
    return false;
}

static bool has_summed_samples(const struct profio_profile *profile)
{
    for (const struct profile_event *event = NULL; (event = profile_next_sampled(profile, event));)
        if (profile_sums_samples(profile, &event->event))
            return true;
    return false;
}

/* Single samples and readings are counted anew, capture by capture. Where the profile has only
 * their sums, those are copied. */
static enum profio_status select_records(struct selection *selection, struct profio_error *error)
{
    const struct profio_profile *whole = selection->whole;
    bool replays = selection->part->flags & PROFIO_KEEP_SAMPLES || selection->needs_samples;
    bool sums_anew = replays && !has_summed_readings(whole);
    if (sums_anew && whole->readings.finds_interval)
        selection->part->readings.interval_ns = FINEST_INTERVAL_NS;
    if (!judge_stacks(selection, !replays) ||
        (!sums_anew && !(copy_series(selection) && copy_reading_counts(selection))))
        return fail_memory(error);
    const struct timed_reading *readings = whole->readings.timed.items;
    size_t sample = replays ? 0 : whole->samples.count, reading = 0,
           reading_count = sums_anew ? whole->readings.timed.count : 0;
    enum profio_status status = PROFIO_OK;
    while (status == PROFIO_OK && (sample < whole->samples.count || reading < reading_count)) {
        if (reading == reading_count ||
            (sample < whole->samples.count &&
             whole->samples.items[sample].capture <= readings[reading].capture))
            status = replay_sample(selection, sample++, sums_anew, error);
        else
            status = replay_reading(selection, &readings[reading++], error);
    }
    return status == PROFIO_OK ? fail_memory_unless(copy_kept_stacks(selection), error) : status;
}

static bool has_patterns(const struct profio_query *query)
{
    return (query->focus && *query->focus) || (query->ignore && *query->ignore);
}

static bool needs_samples(const struct profio_profile *profile, const struct profio_query *query)
{
    return filter_needs_times(query->filter) || filter_needs_modes(query->filter) ||
           (has_patterns(query) && has_summed_samples(profile));
}

static enum profio_status check_query(const struct profio_profile *profile,
                                      const struct profio_query *query, struct profio_error *error)
{
    if ((query->flags & ~(size_t)PROFIO_QUERY_SUMS_ONLY) > PROFIO_QUERY_NO_INLINES)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown or conflicting query flags");
    size_t needs = filter_needs_tasks(query->filter) ? PROFIO_SKIP_ADDRESSES : ANY_PROFILE;
    if (has_patterns(query))
        needs &= ~(size_t)PROFIO_SKIP_ADDRESSES;
    if (query->flags & PROFIO_QUERY_INLINES)
        needs |= PROFIO_READ_LINES;
    if (needs_samples(profile, query))
        needs |= PROFIO_KEEP_SAMPLES | (has_summed_readings(profile) ? PROFIO_KEEP_READINGS : 0);
    enum profio_status status = profile_check(profile, needs, "this query", error);
    if (status == PROFIO_OK && query->flags & PROFIO_QUERY_INLINES && !profile->has_lines)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "inlined functions need the DWARF that PROFIO_NO_LINES leaves unread");
    for (size_t i = 0; status == PROFIO_OK && i < profile->shared.captures.count; i++)
        status = time_filter_check(filter_times(query->filter), profile->shared.captures.items[i],
                                   error);
    return status == PROFIO_OK ? filter_check_events(query->filter, profile, error) : status;
}

static bool add_filters(struct profio_profile *part, const char *key, const char *const *values)
{
    for (; values && *values; values++) {
        const char *pair = arena_format(&part->arena, "%s=%s", key, *values);
        if (!pair || !text_list_add(&part->filters, &part->arena, pair))
            return false;
    }
    return true;
}

static bool describe_filters(const struct selection *selection, const struct profio_query *query)
{
    struct profio_profile *part = selection->part;
    for (size_t i = 0; i < selection->whole->filters.count; i++)
        if (!text_list_add(&part->filters, &part->arena, selection->whole->filters.items[i]))
            return false;
    return filter_describe(query->filter, &part->filters, &part->arena) &&
           add_filters(part, "focus", query->focus) && add_filters(part, "ignore", query->ignore);
}

/* Gives the part all that does not depend on which samples it has. */
static bool start_part(const struct selection *selection, const struct profio_query *query)
{
    const struct profio_profile *whole = selection->whole;
    struct profio_profile *part = selection->part;
    *part = (struct profio_profile){.flags = whole->flags,
                                    .has_lines = whole->has_lines,
                                    .filtered_by = whole->filtered_by |
                                                   filter_kinds(query->filter) | FILTERED_AT_ALL,
                                    .is_query = true,
                                    .shared = whole->shared,
                                    .readings.interval_ns = whole->readings.interval_ns,
                                    .readings.finds_interval = whole->readings.finds_interval,
                                    .used_locations = whole->used_locations};
    if (query->flags & PROFIO_QUERY_NO_INLINES)
        part->flags &= ~(size_t)PROFIO_EXPAND_INLINES;
    if (query->flags & PROFIO_QUERY_INLINES)
        part->flags |= PROFIO_EXPAND_INLINES;
    if (!(whole->flags & PROFIO_KEEP_SAMPLES) || query->flags & PROFIO_QUERY_SUMS_ONLY)
        part->flags &= ~(size_t)(PROFIO_KEEP_SAMPLES | PROFIO_KEEP_READINGS);
    for (size_t i = 0; i < whole->events.count; i++) {
        struct profile_event event = *profile_event(whole, i);
        event.stacks = NULL;
        event.totals.weight = event.totals.hook_weight = event.totals.readings = 0;
        event.totals.selected &= filter_keeps_event(selection->filter, event.event.name);
        if (!profile_add_event(part, &event))
            return false;
    }
    for (size_t i = 0; i < whole->images.count; i++)
        if (!vector_push(&part->images, whole->images.items[i]))
            return false;
    for (uint32_t i = 0; i < whole->windows.count; i++)
        if (!profile_add_window(part, selection->filter, profile_window(whole, i)))
            return false;
    if (!copy_filtered_loads(selection) || !describe_filters(selection, query))
        return false;
    /* The patterns may match any function of the whole. */
    return !has_patterns(query) || profile_list_functions(part);
}

/* Whether it is about samples in an image, of which the part has none, or about the chains of the
 * whole. */
static bool is_obsolete(const struct profio_profile *part, const struct profio_warning *warning)
{
    const struct profio_details *details = &warning->details;
    if (strcmp(warning->code, CHAINS_WARNING) == 0)
        return true;
    if (details->count == 0 || strcmp(details->items[0].name, "image") != 0)
        return false;
    for (size_t i = 0; i < part->images.count; i++)
        if (part->images.items[i].samples.anywhere > 0 &&
            text_compare(part->images.items[i].name, details->items[0].text) == 0)
            return false;
    return true;
}

static bool copy_warnings(const struct selection *selection)
{
    const struct profio_warning *warning;
    for (size_t i = 0; (warning = profio_profile_warning(selection->whole, i)) != NULL; i++)
        if (!is_obsolete(selection->part, warning) &&
            !warnings_copy(&selection->part->warnings, warning))
            return false;
    return table_count(&selection->whole->stacks) == 0 ||
           (filter_warn_of_names(selection->filter, &selection->whole->shared.threads,
                                 &selection->part->warnings) &&
            profile_warn_if_all_filtered(selection->part) &&
            profile_warn_of_chains(selection->part));
}

static enum profio_status fill_part(struct selection *selection, const struct profio_query *query,
                                    struct profio_error *error)
{
    struct profio_profile *part = selection->part;
    if (!part || !start_part(selection, query))
        return fail_memory(error);
    enum profio_status status =
        choose_by_pattern(part, query->focus, &selection->focused, &part->warnings, error);
    if (status == PROFIO_OK)
        status =
            choose_by_pattern(part, query->ignore, &selection->ignored, &part->warnings, error);
    if (status == PROFIO_OK)
        status = select_records(selection, error);
    if (status != PROFIO_OK)
        return status;

    return fail_memory_unless(
        profile_account(part) && copy_warnings(selection) && profile_complete(part), error);
}

enum profio_status profio_profile_query(const struct profio_profile *profile,
                                        const struct profio_query *given,
                                        struct profio_profile **result, struct profio_error *error)
{
    *result = NULL;
    struct profio_query query;
    enum profio_status status = options_read(&query, sizeof query, given, error);
    if (status == PROFIO_OK)
        status = check_query(profile, &query, error);
    if (status != PROFIO_OK)
        return status;
    struct profio_profile *part = malloc(sizeof *part);
    struct selection selection = {.whole = profile,
                                  .part = part,
                                  .filter = query.filter,
                                  .needs_samples = needs_samples(profile, &query)};
    status = fill_part(&selection, &query, error);
    free(selection.focused);
    free(selection.ignored);
    free(selection.fates);
    free(selection.kept.items);
    if (status == PROFIO_OK)
        *result = part;
    else
        profile_free(part);
    return status;
}
