#include "views/diff/diff.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"

struct function_sums {
    struct contrast contrast;
    const struct match *match;
    struct profio_cost costs[SIDES];
    const struct stack *last_stacks[SIDES];
    struct weight_sums in_run; /* of the run that is being read */
};

/* The walk through the stacks of one side of one event. */
struct walk {
    const struct profio_diff *diff;
    struct event_diff *event;
    enum side side;
    VECTOR(void *) in_run; /* the sums that have weight in the run that is being read */
};

void diff_join_sides(const struct event_diff *event, struct profile_event *both)
{
    const struct profile_event *before = event->sides[BEFORE];
    *both = *event->sides[AFTER];
    both->totals.event = &both->event;
    both->totals.ledger = &both->ledger;
    both->totals.chains = both->totals.chains || before->totals.chains ? &both->chains : NULL;
    both->chains.whole += before->chains.whole;
    both->chains.cut += before->chains.cut;
    both->chains.broken += before->chains.broken;
    both->chains.unchecked += before->chains.unchecked;
    both->chains.repaired += before->chains.repaired;
    both->chains.totals_are_lower_bounds |= before->chains.totals_are_lower_bounds;
    both->totals.weight += event->event.has_one_unit ? before->totals.weight : 0;
    both->totals.hook_weight += before->totals.hook_weight;
    both->totals.readings += before->totals.readings;
    both->event.period = both->event.period == before->event.period ? both->event.period : 0;
    both->ledger.read += before->ledger.read;
    both->ledger.attributed += before->ledger.attributed;
    both->ledger.unresolved += before->ledger.unresolved;
    both->ledger.filtered += before->ledger.filtered;
    if (before->ledger.lost == PROFIO_UNKNOWN || both->ledger.lost == PROFIO_UNKNOWN ||
        __builtin_add_overflow(both->ledger.lost, before->ledger.lost, &both->ledger.lost))
        both->ledger.lost = PROFIO_UNKNOWN;
}

bool diff_make_paths(const struct profio_diff *diff, const struct event_diff *event,
                     enum unresolved_frames unresolved, struct paths sides[SIDES])
{
    bool ok = true;
    for (enum side side = BEFORE; side < SIDES; side++) {
        sides[side] = paths_start(diff->profiles[side], &diff->matching.rankings[side], unresolved);
        ok = ok && (!event || paths_add_event(&sides[side], event->sides[side]));
    }
    for (enum side side = BEFORE; side < SIDES; side++) {
        for (size_t i = 0; ok && i < table_count(&sides[!side].table); i++) {
            const struct path *path = table_at(&sides[!side].table, i);
            ok = paths_add(&sides[side], path_ranks(path), path_length(path),
                           (struct profio_amount){0});
        }
    }
    return ok;
}

static bool has_both_sides(const struct event_diff *event)
{
    return event->runs[BEFORE].count > 0 && event->runs[AFTER].count > 0;
}

static void describe_noise(struct event_diff *event)
{
    size_t before = event->runs[BEFORE].count, after = event->runs[AFTER].count;
    bool has_runs = before > 1 || after > 1,
         is_sampled = event->runs[BEFORE].sampled || event->runs[AFTER].sampled;
    event->event.noise = has_runs ? "runs" : is_sampled ? "sampling" : "none";
    if (!has_runs && is_sampled)
        event->event.note =
            "With one run a side, only sampling noise is covered, and not how runs differ.";
    else if (!has_runs)
        event->event.note =
            "With one exact run a side, there is no sampling noise and any change counts.";
    else if (before + after <= 3)
        event->event.note =
            "Three runs in all show little of how runs differ; mostly sampling noise is covered.";
    else if (before > 1 && after > 1)
        event->event.note = "The spread between runs is covered.";
    else
        event->event.note = "The spread between one side's runs is taken to hold for both.";
}

static bool charge(struct walk *walk, uint32_t function, const struct stack *stack, bool innermost)
{
    if (function == MISSING_FUNCTION)
        return true;
    const struct matching *matching = &walk->diff->matching;
    uint32_t rank = matching->rankings[walk->side].ranks[function];
    struct function_sums *sums =
        table_get(&walk->event->table, &rank, sizeof rank, sizeof *sums, NULL);
    if (!sums)
        return false;
    sums->match = match_at(matching, rank);
    cost_charge(&sums->costs[walk->side], &sums->last_stacks[walk->side], stack, innermost);
    if (!innermost || stack->weight == 0)
        return true;
    bool is_listed = sums->in_run.weights > 0;
    weight_sums_add(&sums->in_run,
                    (struct weight_sums){(double)stack->weight, stack->squared_weights});
    return is_listed || vector_push(&walk->in_run, sums);
}

static bool add_stack(struct walk *walk, const struct stack *stack)
{
    const struct profio_profile *profile = walk->diff->profiles[walk->side];
    bool ok = charge(walk, stack_function(profile, stack)->id, stack, true);
    for (size_t i = 0; ok && i < stack_depth(stack); i++)
        for (const struct frame *frame =
                 location_frames(profile, stack_location(profile, stack, i));
             ok && frame; frame = frame_outer(frame))
            ok = charge(walk, frame->function, stack, false);
    return ok;
}

static void end_run(struct walk *walk)
{
    struct runs *runs = &walk->event->runs[walk->side];
    struct weight_sums run = {0};
    for (size_t i = 0; i < walk->in_run.count; i++)
        weight_sums_add(&run, ((const struct function_sums *)walk->in_run.items[i])->in_run);
    if (walk->in_run.count > 0)
        runs_add(runs, run);
    for (size_t i = 0; i < walk->in_run.count; i++) {
        struct function_sums *sums = walk->in_run.items[i];
        run_shares_add(&sums->contrast.sides[walk->side], runs, sums->in_run, run);
        sums->in_run = (struct weight_sums){0};
    }
    walk->in_run.count = 0;
}

static bool add_side(struct profio_diff *diff, struct event_diff *event, enum side side)
{
    struct walk walk = {.diff = diff, .event = event, .side = side};
    const struct profile_event *source = event->sides[side];
    event->runs[side] = runs_start(source->event.sampled);
    bool ok = true;
    for (const struct stack *stack = source->stacks; ok && stack; end_run(&walk))
        for (const struct stack *end = stack_past_capture(diff->profiles[side], stack);
             ok && stack != end; stack = stack->next)
            ok = add_stack(&walk, stack);
    free(walk.in_run.items);
    size_t runs = event->runs[side].count, captures = diff->profiles[side]->shared.captures.count;
    event->event.totals[side] = &source->totals;
    event->event.runs[side] = runs;
    event->event.weights[side] = share_of(source->totals.weight, runs);
    return ok && (runs == 0 || runs == captures ||
                  warnings_add(&diff->warnings, "unmatched-event", NOTICE, NULL,
                               "only %zu of the %zu captures %s count as runs of %s; the rest have "
                               "no samples of it",
                               runs, captures, side_name(side), source->event.name));
}

/* By their names, no two of which are the same. */
static bool index_events(const struct profio_profile *profile, struct table *selected)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = profile_event(profile, i);
        if (!event->totals.selected)
            continue;
        const struct profile_event **entry =
            table_get(selected, event->event.name, strlen(event->event.name), sizeof *entry, NULL);
        if (!entry)
            return false;
        *entry = event;
    }
    return true;
}

static bool add_event(struct profio_diff *diff, const struct profile_event *before,
                      const struct profile_event *after)
{
    struct warnings *warnings = &diff->warnings;
    if (before->event.hooks != after->event.hooks || before->event.hooks == PROFIO_HOOKS_MIXED)
        return warnings_add(
            warnings, "unmatched-event", NOTICE, NULL,
            "%s includes the cost of a trace's hooks in only some of the captures, and is "
            "left out; record all with one version of the shim",
            after->event.name);
    if (!vector_push(&diff->events, (struct event_diff){.sides = {before, after}}))
        return false;
    struct event_diff *event = &diff->events.items[diff->events.count - 1];
    event->event.has_one_unit = strcmp(before->event.unit, after->event.unit) == 0;
    bool ok = add_side(diff, event, BEFORE) && add_side(diff, event, AFTER);
    describe_noise(event);
    for (size_t i = 0; ok && i < table_count(&event->table); i++) {
        struct function_sums *sums = table_at(&event->table, i);
        if (sums->costs[BEFORE].self_samples + sums->costs[AFTER].self_samples > 0)
            ok = vector_push(&event->sums, sums);
    }
    if (ok && (event->runs[BEFORE].count == 0) != (event->runs[AFTER].count == 0))
        ok = warnings_add(warnings, "unmatched-event", NOTICE, NULL,
                          "%s has no samples %s, so no change can be judged", after->event.name,
                          event->runs[BEFORE].count ? "after" : "before");
    return ok && (text_compare(before->event.conditions, after->event.conditions) == 0 ||
                  warnings_add(warnings, "doubtful-event", NOTICE, NULL,
                               "%s was counted under other conditions before than after",
                               after->event.name));
}

static void list_events(const struct profio_profile *profile, char *list, size_t size)
{
    for (const struct profile_event *event = NULL; (event = profile_next_sampled(profile, event));)
        text_append(list, size, ", ", "%s", event->event.name);
}

/* Warns of the side's events that the other lacks. The later side also adds the pairs. */
static bool pair_side(struct profio_diff *diff, enum side side)
{
    struct table others = {0};
    bool ok = index_events(diff->profiles[!side], &others);
    for (size_t i = 0; ok && i < diff->profiles[side]->events.count; i++) {
        const struct profile_event *event = profile_event(diff->profiles[side], i);
        const struct profile_event *const *other =
            table_find(&others, event->event.name, strlen(event->event.name));
        if (!other && event->stacks)
            ok = warnings_add(&diff->warnings, "unmatched-event", NOTICE, NULL,
                              "%s was only recorded %s, and is left out", event->event.name,
                              side_name(side));
        else if (other && side == AFTER)
            ok = add_event(diff, *other, event);
    }
    table_free(&others);
    return ok;
}

static enum profio_status pair_events(struct profio_diff *diff, struct profio_error *error)
{
    if (!pair_side(diff, BEFORE) || !pair_side(diff, AFTER))
        return fail_memory(error);
    if (diff->events.count > 0)
        return PROFIO_OK;
    char names[SIDES][sizeof error->cause / 3] = {"", ""};
    for (enum side side = BEFORE; side < SIDES; side++)
        list_events(diff->profiles[side], names[side], sizeof names[side]);
    if (!*names[BEFORE] || !*names[AFTER])
        return PROFIO_OK;
    return fail(error, PROFIO_ERROR_ABSENT, NULL,
                "the sides share no event: before has %s, and after has %s; if two of them are the "
                "same, give --event-name OLD=NEW",
                names[BEFORE], names[AFTER]);
}

static int compare_sums(const void *left, const void *right)
{
    const struct function_sums *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(b->contrast.significant, a->contrast.significant);
    order = order ? order : COMPARE(fabs(b->contrast.delta), fabs(a->contrast.delta));
    order = order ? order : COMPARE(b->contrast.shares[AFTER], a->contrast.shares[AFTER]);
    return order ? order : COMPARE(a->match->entry.function.id, b->match->entry.function.id);
}

static struct profio_diff_row row_of(const struct event_diff *event,
                                     const struct function_sums *sums)
{
    const struct contrast *contrast = &sums->contrast;
    struct profio_diff_row row = {.function = &sums->match->entry.function,
                                  .before_image = sums->match->before_image,
                                  .delta_share = contrast->delta,
                                  .p_value = contrast->p_value,
                                  .significant = contrast->significant};
    for (enum side side = BEFORE; side < SIDES; side++) {
        row.costs[side] = sums->costs[side];
        row.shares[side] = contrast->shares[side];
        row.delta_ci95[side] = contrast->interval[side];
        row.weights[side] = share_of(sums->costs[side].self, event->runs[side].count);
        if (has_both_sides(event) && sums->costs[side].total_samples == 0)
            row.presence = side == BEFORE ? "new" : "gone";
    }
    row.verdict = contrast->delta == 0     ? "same"
                  : !contrast->significant ? "noise"
                  : contrast->delta > 0    ? "grew"
                                           : "shrank";
    return row;
}

static bool add_row(struct profio_diff *diff, struct event_diff *event,
                    const struct function_sums *sums)
{
    struct profio_diff_row row = row_of(event, sums);
    bool is_past_gate = diff->has_gate && row.delta_share > diff->gate + SHARE_ROUNDING;
    row.regression = is_past_gate && row.significant;
    diff->regressions += row.regression;
    if (!vector_push(&event->rows, row))
        return false;
    return !is_past_gate || !(row.significant || sums->contrast.is_inconclusive) ||
           warnings_add(
               &diff->warnings, row.regression ? "regression" : "inconclusive", NOTICE, NULL,
               "%s (%s) grew from %.2f%% to %.2f%% of %s%s", row.function->label,
               row.function->image ? row.function->image : "no image", row.shares[BEFORE] * 100,
               row.shares[AFTER] * 100, event->sides[AFTER]->event.name,
               row.regression ? "" : ", but the runs differ too much to be sure; record more");
}

static bool judge_event(struct profio_diff *diff, struct event_diff *event, double chance)
{
    contrasts_judge(event->runs, event->sums.items, event->sums.count, chance);
    vector_sort(&event->sums, compare_sums);
    for (size_t i = 0; i < event->sums.count; i++)
        if (!add_row(diff, event, event->sums.items[i]))
            return false;
    return true;
}

static enum profio_status judge(struct profio_diff *diff, struct profio_error *error)
{
    size_t judged = 0;
    for (size_t i = 0; i < diff->events.count; i++)
        judged += has_both_sides(&diff->events.items[i]);
    if (judged == 0 && diff->has_gate)
        return fail(error, PROFIO_ERROR_ABSENT, NULL,
                    "no event has samples on both sides, so there is nothing to pass or fail");
    for (size_t i = 0; i < diff->events.count; i++)
        if (!judge_event(diff, &diff->events.items[i],
                         FALSE_ALARM_CHANCE / (double)MAX_OF(judged, 1u)))
            return fail_memory(error);
    return PROFIO_OK;
}

static enum profio_status fill(struct profio_diff *diff, const struct profio_diff_options *given,
                               struct profio_error *error)
{
    struct profio_diff_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status != PROFIO_OK)
        return status;
    diff->has_gate = options.fail_above != NULL;
    status = options_read_percent(options.fail_above, "limit", &diff->gate, error);
    for (enum side side = BEFORE; status == PROFIO_OK && side < SIDES; side++)
        status = profile_check(diff->profiles[side], PROFIO_MERGE_TASKS | PROFIO_KEEP_CAPTURES,
                               "a diff", error);
    if (status == PROFIO_OK)
        status = matching_init(&diff->matching, diff->profiles, &diff->warnings, error);
    if (status == PROFIO_OK)
        status = pair_events(diff, error);
    return status == PROFIO_OK ? judge(diff, error) : status;
}

enum profio_status profio_diff_create(const struct profio_profile *before,
                                      const struct profio_profile *after,
                                      const struct profio_diff_options *options,
                                      struct profio_diff **diff, struct profio_error *error)
{
    if (!(*diff = malloc(sizeof **diff)))
        return fail_memory(error);
    **diff = (struct profio_diff){.profiles = {before, after}};
    enum profio_status status = fill(*diff, options, error);
    if (status != PROFIO_OK) {
        profio_diff_free(*diff);
        *diff = NULL;
    }
    return status;
}

const struct profio_diff_event *profio_diff_event(const struct profio_diff *diff, size_t index)
{
    return index < diff->events.count ? &diff->events.items[index].event : NULL;
}

const struct profio_diff_row *profio_diff_row(const struct profio_diff_event *event, size_t index)
{
    const struct event_diff *whole = (const struct event_diff *)event;
    return index < whole->rows.count ? &whole->rows.items[index] : NULL;
}

const struct profio_warning *profio_diff_warning(const struct profio_diff *diff, size_t index)
{
    return warnings_at(&diff->warnings, index);
}

void profio_diff_free(struct profio_diff *diff)
{
    if (!diff)
        return;
    for (size_t i = 0; i < diff->events.count; i++) {
        free(diff->events.items[i].sums.items);
        free(diff->events.items[i].rows.items);
        table_free(&diff->events.items[i].table);
    }
    free(diff->events.items);
    matching_free(&diff->matching);
    warnings_free(&diff->warnings);
    free(diff);
}
