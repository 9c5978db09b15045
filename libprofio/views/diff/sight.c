/* Whether a gate could have seen a regression. */
#include "base/error.h"
#include "base/text.h"
#include "views/core/waiters.h"
#include "views/diff/trial.h"

/* Samples that are not idle, by the image in which they fell. */
struct image_samples {
    uint64_t all, unnamed;
};

/* `images` has an item for each id, and then one for the samples in no image. */
static void count_images(const struct trial *trial, enum side side, struct image_samples *images)
{
    const struct profio_profile *profile = trial->diff->sides[side].profile;
    for (size_t i = trial->costs.first_runs[side]; i < trial->costs.first_runs[side + 1]; i++) {
        const struct run *run = &trial->costs.runs.items[i];
        for (const struct stack *stack = run->first; stack != run->end; stack = stack_next(stack)) {
            if (run_is_idle_at(&trial->costs, run, stack))
                continue;
            const struct profio_function *function = stack_activity(profile, stack);
            struct image_samples *image =
                &images[MIN_OF(function_entry(function)->image, profile->images.count)];
            image->all += stack->samples;
            image->unnamed += function->name ? 0 : stack->samples;
        }
    }
}

/* That is the image with the most samples, if most of those have no name; or the largest part, if
 * most of all samples have none. A kernel without names is common, and counts only in that case. */
static struct blind_spot find_blind_spot(const struct profio_profile *profile,
                                         const struct image_samples *images, const char *event)
{
    size_t count = profile->images.count, heaviest = 0, least_named = 0;
    struct image_samples sum = {0};
    for (size_t id = 0; id <= count; id++) {
        sum.all += images[id].all;
        sum.unnamed += images[id].unnamed;
        heaviest = images[id].all > images[heaviest].all ? id : heaviest;
        least_named = images[id].unnamed > images[least_named].unnamed ? id : least_named;
    }
    bool is_program = images[heaviest].unnamed > images[heaviest].all / 2 && heaviest < count &&
                      !profile_image(profile, (uint32_t)heaviest)->is_kernel;
    size_t id = is_program ? heaviest : least_named;
    return (struct blind_spot){is_program || sum.unnamed > sum.all / 2 ? event : NULL,
                               profile_image(profile, id < count ? (uint32_t)id : NO_ID),
                               share_of(images[id].unnamed, sum.all)};
}

/* Where an event measures time, the others do not decide. Page faults, say, lie mostly in the
 * system's stripped libraries. */
bool sight_add_event(struct trial *trial)
{
    struct sight *sight = &trial->diff->gate.sight;
    const struct profio_event *event = &trial->event->sides[AFTER]->event;
    bool is_time = event->busy_rate || text_compare(event->measure, "cycles") == 0;
    sight->counts_runs |= trial->costs.measure.per == PROFIO_PER_RUN;
    for (enum side side = BEFORE; side < SIDES; side++) {
        if (event_costs_are_saturated(&trial->costs, side))
            sight->saturated_events[side] = event->name;
        if (trial->event->sides[side]->event.lacks_sample_counts && !has_repeated_runs(trial))
            sight->event_of_unknown_noise = event->name;
        if (is_time && !sight->has_time)
            sight->blind_spots[side].event = NULL;
        if (sight->blind_spots[side].event || (sight->has_time && !is_time))
            continue;
        const struct profio_profile *profile = trial->diff->sides[side].profile;
        struct image_samples *images = calloc(profile->images.count + 1, sizeof *images);
        if (!images)
            return false;
        count_images(trial, side, images);
        sight->blind_spots[side] = find_blind_spot(profile, images, event->name);
        free(images);
    }
    sight->has_time |= is_time;
    return true;
}

static enum profio_status fail_for_names(struct blind_spot spot, enum side side,
                                         struct profio_error *error)
{
    const struct profile_image *image = spot.image;
    const char *reason = !image                   ? "they lie in no known image"
                         : image->has_given_names ? "the file of stacks has none there"
                         : !image->file           ? "its file is missing or cannot be read"
                         : image->blocked.innermost > image->unnamed.innermost
                             ? "its file is not the one that ran, or could not be placed"
                         : image->file->is_stripped ? "it is stripped"
                                                    : "it has no symbols there";
    return fail(
        error, PROFIO_ERROR_ABSENT, NULL,
        "the gate cannot see, and so does not pass: %.0f%% of the samples of %.100s %s have no "
        "names%s%.200s, as %s",
        spot.share * 100, spot.event, side_name(side), image ? " in " : "",
        image ? image->name : "", reason);
}

/* The name of a capture whose end is lost, or NULL. */
static const char *find_truncated(const struct profio_profile *profile)
{
    const struct profio_warning *warning;
    for (size_t i = 0; (warning = profio_profile_warning(profile, i)) != NULL; i++)
        if (strcmp(warning->code, "truncated") == 0 && warning->details.count > 0)
            return warning->details.items[0].text;
    return NULL;
}

/* What hides only part of the side after cannot undo a regression that was found: a program that
 * now spends most of its time in a kernel without names, or that now saturates its CPUs. */
enum profio_status sight_check(const struct profio_diff *diff, struct profio_error *error)
{
    const struct gate *gate = &diff->gate;
    for (enum side side = BEFORE; side < SIDES; side++) {
        struct blind_spot spot = gate->sight.blind_spots[side];
        bool is_settled = side == AFTER && gate->regressions > 0;
        if (spot.event && !(is_settled && spot.image && spot.image->is_kernel))
            return fail_for_names(spot, side, error);
    }
    if (gate->sight.event_of_unknown_noise && gate->regressions == 0)
        return fail(
            error, PROFIO_ERROR_ABSENT, NULL,
            "the gate cannot judge %.100s, and so does not pass: its file does not say how many "
            "samples it holds; give two runs a side, or the period of folded stacks",
            gate->sight.event_of_unknown_noise);
    for (enum side side = BEFORE; !diff->builds.has_per && side < SIDES; side++) {
        const char *truncated =
            gate->sight.counts_runs ? find_truncated(diff->sides[side].profile) : NULL;
        if (truncated)
            return fail(error, PROFIO_ERROR_DAMAGED, truncated,
                        "the gate cannot see what this run cost, as its capture is cut short; "
                        "record it again, or leave it out");
        if (gate->sight.saturated_events[side] && !(side == AFTER && gate->regressions > 0))
            return fail(error, PROFIO_ERROR_SATURATED, NULL,
                        "the gate cannot judge %.100s per second: the CPUs are saturated %s, or "
                        "show no idle time, so a slower build would only do less work",
                        gate->sight.saturated_events[side], side_name(side));
    }
    return PROFIO_OK;
}
