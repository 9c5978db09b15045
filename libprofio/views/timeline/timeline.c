#include "views/timeline/timeline.h"

#include "base/error.h"
#include "base/options.h"
#include "views/core/cost.h"
#include "views/core/idle.h"
#include "views/core/slices.h"
#include "views/core/waiters.h"

enum {
    USUAL_INTERVALS = 100,
    MAX_TRACK_POINTS = 4000000
};

struct point_key {
    int64_t track, time_ns;
};

struct track_point {
    struct profio_stretch stretch;
    uint64_t continued; /* how many of its waits began earlier */
};

struct function_key {
    uint32_t point, rank;
};

/* What all samples of a stack share. */
struct stack_facts {
    uint32_t track, rank; /* its index, and that of its activity */
    bool is_idle;
};

struct charting {
    struct profio_timeline *timeline;
    struct ranking ranking;
    struct idle_finder idle;
    uint32_t *program_ranks;   /* by location: its rank plus 1 if it is in user code, and else 0 */
    struct stack_facts *facts; /* by the id of a stack */
    /* By struct function_key. Where slices come in the order of time, it holds only those of the
     * interval at `time_ns`, and so stays small. */
    struct table function_weights;
    bool is_in_order;
    int64_t time_ns;
};

static const char *label_track(const struct keys *keys, const struct task_key *key,
                               struct arena *arena)
{
    const char *label = task_key_label(key, keys->list[0], arena);
    for (size_t i = 1; label && i < keys->count; i++) {
        const char *part = task_key_label(key, keys->list[i], arena);
        label = part ? arena_format(arena, "%s, %s", label, part) : NULL;
    }
    return label;
}

static bool note_stack(struct charting *charting, struct event_tracks *event,
                       const struct stack *stack)
{
    const struct profio_timeline *timeline = charting->timeline;
    const struct profio_profile *profile = timeline->profile;
    struct task_key key = task_key_of(profile, stack_context(profile, stack), timeline->keys.set);
    bool added;
    struct track_entry *entry = table_get(&event->tracks, &key, sizeof key, sizeof *entry, &added);
    if (entry && added)
        entry->track =
            (struct profio_track){.label = label_track(&timeline->keys, &key, &event->tracks.arena),
                                  .thread = &((const struct task_key *)table_key(entry))->thread,
                                  .cpu = key.cpu,
                                  .tags = key.tags};
    if (!entry || !entry->track.label)
        return false;
    struct stack_facts *facts = &charting->facts[table_index(stack)];
    uint32_t known =
        stack_depth(stack) > 0 ? charting->program_ranks[stack_key(stack)->locations[0]] : 0;
    bool is_known = known && !profile_event(profile, stack_key(stack)->event)->event.measures_waits;
    facts->track = table_index(entry);
    facts->rank =
        is_known ? known - 1 : charting->ranking.ranks[stack_activity(profile, stack)->id];
    facts->is_idle =
        !is_known && stack_is_idle(&charting->idle, profile, &charting->ranking, stack);
    return true;
}

/* Of two functions with one weight, the one that sorts first is the hottest. */
static bool charge_function(struct charting *charting, struct track_point *point, uint32_t rank,
                            uint64_t weight)
{
    struct function_key key = {table_index(point), rank};
    uint64_t *sum = table_get(&charting->function_weights, &key, sizeof key, sizeof *sum, NULL);
    if (!sum)
        return false;
    struct profio_stretch *stretch = &point->stretch;
    *sum += weight;
    if (!stretch->function || *sum > stretch->function_weight ||
        (*sum == stretch->function_weight &&
         rank < charting->ranking.ranks[stretch->function->id])) {
        stretch->function = ranking_at(&charting->ranking, rank);
        stretch->function_weight = *sum;
    }
    return true;
}

static bool add_slice(struct charting *charting, struct event_tracks *event,
                      const struct slice *slice)
{
    const struct stack_facts *facts = &charting->facts[slice->stack];
    struct track_entry *entry = table_at(&event->tracks, facts->track);
    struct profio_track *track = &entry->track;
    uint64_t weight = slice->figures.weight, idle = facts->is_idle ? weight : 0;
    amount_add(&track->amount,
               (struct profio_amount){slice->continues ? 0 : slice->figures.samples, weight});
    track->idle_weight += idle;
    if (slice->time_ns == PROFIO_UNKNOWN)
        return true;
    if (charting->is_in_order && slice->time_ns != charting->time_ns)
        table_clear(&charting->function_weights);
    charting->time_ns = slice->time_ns;
    struct point_key key = {facts->track, slice->time_ns};
    bool added;
    struct track_point *point = table_get(&event->points, &key, sizeof key, sizeof *point, &added);
    if (!point || (added && !vector_push(&entry->points, point)))
        return false;
    point->stretch.start_ns = slice->time_ns;
    point->stretch.end_ns =
        slice->time_ns + MIN_OF(charting->timeline->axis.interval_ns, INT64_MAX - slice->time_ns);
    amount_add(&point->stretch.amount, stack_amount(&slice->figures));
    point->stretch.idle_weight += idle;
    point->continued += slice->continues;
    return facts->is_idle || charge_function(charting, point, facts->rank, weight);
}

static int compare_points(const void *left, const void *right)
{
    const struct profio_stretch *a = *(void *const *)left, *b = *(void *const *)right;
    return COMPARE(a->start_ns, b->start_ns);
}

static bool join_points(struct track_entry *entry)
{
    vector_sort(&entry->points, compare_points);
    struct profio_stretch *last = NULL;
    for (size_t i = 0; i < entry->points.count; i++) {
        const struct track_point *point = entry->points.items[i];
        const struct profio_stretch *next = &point->stretch;
        if (last && last->end_ns == next->start_ns && last->function == next->function) {
            last->end_ns = next->end_ns;
            last->amount.samples += next->amount.samples - point->continued;
            last->amount.weight += next->amount.weight;
            last->idle_weight += next->idle_weight;
            last->function_weight += next->function_weight;
        } else if (vector_push(&entry->stretches, *next)) {
            last = &entry->stretches.items[entry->stretches.count - 1];
        } else {
            return false;
        }
    }
    return true;
}

static int compare_tracks(const void *left, const void *right)
{
    const struct profio_track *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(track_busy_weight(b), track_busy_weight(a));
    order = order ? order : COMPARE(b->amount.weight, a->amount.weight);
    return order ? order : task_key_compare(table_key(a), table_key(b));
}

static enum profio_status add_event(struct charting *charting, const struct profile_event *source,
                                    struct profio_error *error)
{
    struct profio_timeline *timeline = charting->timeline;
    struct event_tracks *event = &timeline->events[source->event.index];
    struct slicer slicer = slicer_start(timeline->profile, (uint32_t)source->event.index, NO_ID,
                                        timeline->keys.interval_ns);
    table_free(&charting->function_weights);
    charting->is_in_order =
        timeline->profile->shared.captures.count == 1 && !source->event.measures_waits;
    for (const struct stack *stack = source->stacks; stack; stack = stack_next(stack))
        if (!note_stack(charting, event, stack))
            return fail_memory(error);
    for (struct slice slice; slicer_next(&slicer, &slice);) {
        if (table_count(&event->points) == MAX_TRACK_POINTS)
            return fail(error, PROFIO_ERROR_LIMIT, NULL,
                        "the interval is too short: it makes more than %d points of %s",
                        MAX_TRACK_POINTS, source->event.name);
        if (!add_slice(charting, event, &slice))
            return fail_memory(error);
    }
    for (size_t i = 0; i < table_count(&event->tracks); i++) {
        struct track_entry *entry = table_at(&event->tracks, i);
        entry->track.share = share_of(entry->track.amount.weight, source->totals.weight);
        if (!join_points(entry))
            return fail_memory(error);
    }
    vector_sort(&event->tracks.values, compare_tracks);
    return PROFIO_OK;
}

static int compare_losses(const void *left, const void *right)
{
    const struct profio_loss *a = left, *b = right;
    int order = COMPARE(a->time_ns, b->time_ns);
    order = order ? order : COMPARE(a->cpu, b->cpu);
    return order ? order : COMPARE(a->count, b->count);
}

static bool add_losses(struct profio_timeline *timeline)
{
    const struct profio_profile *profile = timeline->profile;
    for (size_t i = 0; i < profile->shared.losses.count; i++) {
        const struct capture_loss *own = &profile->shared.losses.items[i];
        if (window_holds(profile_window(profile, own->capture), own->loss.time_ns) &&
            !vector_push(&timeline->losses,
                         (struct profio_loss){own->loss.time_ns, own->loss.cpu, own->loss.count}))
            return false;
    }
    vector_sort(&timeline->losses, compare_losses);
    return true;
}

/* The stacks meet the locations in any order, which is slow where there are many. */
static bool rank_program_locations(struct charting *charting)
{
    const struct profio_profile *profile = charting->timeline->profile;
    charting->program_ranks = calloc(profile->shared.locations.count + 1, sizeof(uint32_t));
    for (uint32_t id = 0; charting->program_ranks && id < profile->shared.locations.count; id++) {
        if (!profile_uses_location(profile, id))
            continue;
        const struct profio_function *function =
            frame_function(profile, location_frames(profile, profile_location(profile, id)));
        if (function_is_of_program(function))
            charting->program_ranks[id] = charting->ranking.ranks[function->id] + 1;
    }
    return charting->program_ranks != NULL;
}

static enum profio_status add_events(struct profio_timeline *timeline, struct profio_error *error)
{
    const struct profio_profile *profile = timeline->profile;
    struct charting charting = {
        .timeline = timeline,
        .facts = calloc(table_count(&profile->stacks) + 1, sizeof *charting.facts)};
    enum profio_status status = fail_memory_unless(
        charting.facts && ranking_init(&charting.ranking, profile, RANK_EACH) &&
            rank_program_locations(&charting) &&
            idle_finder_init(&charting.idle, charting.ranking.functions.count) &&
            (timeline->events = calloc(timeline->event_count + 1, sizeof *timeline->events)) &&
            add_losses(timeline),
        error);
    for (const struct profile_event *event = NULL;
         status == PROFIO_OK && (event = profile_next_sampled(profile, event));)
        status = add_event(&charting, event, error);
    table_free(&charting.function_weights);
    idle_finder_free(&charting.idle);
    ranking_free(&charting.ranking);
    free(charting.facts);
    free(charting.program_ranks);
    return status;
}

static bool knows_threads(const struct profio_profile *profile)
{
    const struct profio_thread *thread;
    for (size_t i = 0; (thread = profio_profile_thread(profile, i)) != NULL; i++)
        if (thread->pid != PROFIO_UNKNOWN || thread->tid != PROFIO_UNKNOWN || thread->name)
            return true;
    return false;
}

static enum profio_status read_options(struct profio_timeline *timeline,
                                       const struct profio_timeline_options *given,
                                       struct profio_error *error)
{
    const struct profio_profile *profile = timeline->profile;
    struct keys *keys = &timeline->keys;
    struct profio_timeline_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status == PROFIO_OK)
        status = profile_check(profile, PROFIO_KEEP_SAMPLES, "a timeline", error);
    if (status == PROFIO_OK)
        status = keys_parse(options.keys             ? options.keys
                            : knows_threads(profile) ? "thread"
                                                     : "cpu",
                            TASK_KEYS, keys, error);
    if (status == PROFIO_OK)
        status = options_read_interval(options.interval, &keys->interval_ns, error);
    return status == PROFIO_OK
               ? slices_choose_interval(profile, &keys->interval_ns,
                                        options.most_intervals ? options.most_intervals
                                                               : USUAL_INTERVALS,
                                        "make a timeline", error)
               : status;
}

static enum profio_status fill(struct profio_timeline *timeline,
                               const struct profio_profile *profile,
                               const struct profio_timeline_options *options,
                               struct profio_error *error)
{
    *timeline = (struct profio_timeline){.profile = profile, .event_count = profile->events.count};
    enum profio_status status = read_options(timeline, options, error);
    if (status != PROFIO_OK)
        return status;
    struct time_range span = profile_span(profile);
    int64_t interval_ns = (int64_t)timeline->keys.interval_ns;
    timeline->axis = (struct profio_axis){span.start - span.start % interval_ns, interval_ns,
                                          (size_t)span_intervals(span, (uint64_t)interval_ns)};
    return add_events(timeline, error);
}

enum profio_status profio_timeline_create(const struct profio_profile *profile,
                                          const struct profio_timeline_options *options,
                                          struct profio_timeline **timeline,
                                          struct profio_error *error)
{
    *timeline = malloc(sizeof **timeline);
    enum profio_status status =
        *timeline ? fill(*timeline, profile, options, error) : fail_memory(error);
    if (status != PROFIO_OK) {
        profio_timeline_free(*timeline);
        *timeline = NULL;
    }
    return status;
}

const struct profio_axis *profio_timeline_axis(const struct profio_timeline *timeline)
{
    return &timeline->axis;
}

const struct profio_track *profio_timeline_track(const struct profio_timeline *timeline,
                                                 size_t event, size_t index)
{
    return event < timeline->event_count && index < table_count(&timeline->events[event].tracks)
               ? table_at(&timeline->events[event].tracks, index)
               : NULL;
}

const struct profio_stretch *profio_track_point(const struct profio_track *track, size_t index)
{
    const struct track_entry *entry = (const struct track_entry *)track;
    return index < entry->points.count ? entry->points.items[index] : NULL;
}

const struct profio_stretch *profio_track_stretch(const struct profio_track *track, size_t index)
{
    const struct track_entry *entry = (const struct track_entry *)track;
    return index < entry->stretches.count ? &entry->stretches.items[index] : NULL;
}

const struct profio_loss *profio_timeline_loss(const struct profio_timeline *timeline, size_t index)
{
    return index < timeline->losses.count ? &timeline->losses.items[index] : NULL;
}

static void free_event(struct event_tracks *event)
{
    for (size_t i = 0; i < table_count(&event->tracks); i++) {
        struct track_entry *entry = table_at(&event->tracks, i);
        free(entry->points.items);
        free(entry->stretches.items);
    }
    table_free(&event->tracks);
    table_free(&event->points);
}

void profio_timeline_free(struct profio_timeline *timeline)
{
    if (!timeline)
        return;
    for (size_t i = 0; timeline->events && i < timeline->event_count; i++)
        free_event(&timeline->events[i]);
    free(timeline->events);
    free(timeline->losses.items);
    free(timeline);
}
