/* Pairs the events of two profiles, and has each judged. */
#include "views/diff/diff.h"

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"
#include "views/diff/trial.h"

static bool add_event(struct profio_diff *diff, const struct profile_event *before,
                      const struct profile_event *after)
{
    struct warnings *warnings = &diff->builds.warnings;
    if (before->event.hooks != after->event.hooks || before->event.hooks == PROFIO_HOOKS_MIXED)
        return warn_of_mixed_hooks(warnings, after->event.name);
    bool has_before = event_has_runs(diff->sides[BEFORE].profile, before),
         has_after = event_has_runs(diff->sides[AFTER].profile, after),
         has_weight = before->totals.weight > 0 || after->totals.weight > 0;
    struct event_diff event = {.sides = {before, after},
                               .is_judged = has_before && has_after && has_weight};
    return vector_push(&diff->events, event) &&
           (event.is_judged || !has_weight ||
            warnings_add(warnings, "unmatched-event", NOTICE, NULL,
                         "%s has no samples %s, so no change can be judged", after->event.name,
                         has_before ? "after" : "before"));
}

static void list_events(const struct profio_profile *profile, char *list, size_t size)
{
    for (const struct profile_event *event = NULL; (event = profile_next_sampled(profile, event));)
        text_append(list, size, ", ", "%s", event->event.name);
}

/* Warns of the side's events that the other lacks. The later side also adds the pairs. */
static bool pair_side(struct profio_diff *diff, enum side side)
{
    const struct profio_profile *profile = diff->sides[side].profile;
    bool ok = true;
    for (size_t i = 0; ok && i < profile->events.count; i++) {
        const struct profile_event *event = profile_event(profile, i),
                                   *other =
                                       builds_find_event(&diff->builds, !side, event->event.name);
        if (!other && event->stacks)
            ok = warnings_add(&diff->builds.warnings, "unmatched-event", NOTICE, NULL,
                              "%s was only recorded %s, and is left out", event->event.name,
                              side_name(side));
        else if (other && side == AFTER && event->totals.selected)
            ok = add_event(diff, other, event);
    }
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
        list_events(diff->sides[side].profile, names[side], sizeof names[side]);
    if (!*names[BEFORE] || !*names[AFTER])
        return PROFIO_OK;
    return fail(error, PROFIO_ERROR_ABSENT, NULL,
                "the sides share no event: before has %s, and after has %s; if two of them are the "
                "same, give --event-name OLD=NEW",
                names[BEFORE], names[AFTER]);
}

static enum profio_status judge(struct profio_diff *diff, struct profio_error *error)
{
    size_t judged = 0;
    for (size_t i = 0; i < diff->events.count; i++)
        judged += diff->events.items[i].is_judged;
    if (judged == 0 && diff->gate.is_set)
        return fail(error, PROFIO_ERROR_ABSENT, NULL,
                    "no event has samples on both sides, so there is nothing to pass or fail");
    enum profio_status status = PROFIO_OK;
    for (size_t i = 0; status == PROFIO_OK && i < diff->events.count; i++)
        status = trial_run(diff, &diff->events.items[i], MAX_OF(judged, 1u), error);
    return status == PROFIO_OK && diff->gate.is_set ? sight_check(diff, error) : status;
}

static enum profio_status fill(struct profio_diff *diff, const struct profio_diff_options *given,
                               struct profio_error *error)
{
    struct profio_diff_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status != PROFIO_OK)
        return status;
    diff->gate.is_set = options.fail_above != NULL;
    status = options_read_percent(options.fail_above, "limit", &diff->gate.limit, error);
    if (status == PROFIO_OK)
        status = builds_init(&diff->builds, diff->sides, SIDES, JOIN_UNEVEN_NAMES,
                             (struct measure_options){options.per, options.work, options.work_count,
                                                      options.work_unit},
                             "a diff", error);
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
    **diff = (struct profio_diff){
        .sides = {{before, side_name(BEFORE), {0}}, {after, side_name(AFTER), {0}}}};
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
    return warnings_at(&diff->builds.warnings, index);
}

void profio_diff_free(struct profio_diff *diff)
{
    if (!diff)
        return;
    for (size_t i = 0; i < diff->events.count; i++)
        free(diff->events.items[i].rows.items);
    free(diff->events.items);
    builds_free(&diff->builds);
    free(diff);
}
