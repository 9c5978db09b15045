/* Sorts a profile's samples and readings back into their captures, and writes those. */
#include "saved/common.h"
#include "writers/saved/saver.h"

/* A sample of an exact count, or with hooks, is a group of its own. */
struct group_key {
    uint64_t single; /* its id plus 1, or 0 */
    uint32_t stack, kernel;
};

struct growing_group {
    struct sample_group group;
    const uint64_t *frames; /* for sorting */
    size_t place;           /* once sorted */
};

struct capture_saver {
    struct saver *saver;
    uint32_t id;
    size_t first_sample, end_sample, next_reading, next_run, next_load, next_loss;
    uint32_t *own_events; /* by the profile's index */
    struct whole_capture whole;
    struct table groups;
    struct arena arena;
};

/* These return false when memory runs out. */

/* What people pass on holds neither the recorded command line nor the host's name. */
static bool describe_capture(struct capture_saver *state)
{
    const struct profio_profile *profile = state->saver->profile;
    const struct profile_capture *own = profile->shared.captures.items[state->id];
    struct profio_capture *capture = &state->whole.capture;
    struct profio_writer *writer = state->saver->job->writer;
    *capture = own->capture;
    state->whole.saved =
        (struct saved_capture){.checksum = own->checksum,
                               .filtered_by = own->saved_filtered_by | profile->filtered_by,
                               .is_repaired = own->is_repaired};
    struct detail_list *details = arena_alloc(&state->arena, sizeof *details);
    if (!details || !writer_use_capture_labels(writer, capture))
        return false;
    for (size_t i = 0; i < capture->details.count; i++)
        if (!detail_is_private(&capture->details.items[i]))
            details->items[details->count++] = capture->details.items[i];
    capture->details = details_of(details);
    const char **labels =
        arena_alloc(&state->arena, (table_count(&writer->labels) + 1) * sizeof *labels);
    bool ok = (capture->labels = labels) != NULL;
    for (size_t i = 0; ok && i < table_count(&writer->labels); i++)
        ok = (labels[i] = arena_format(&state->arena, "%s=%s", writer_label(writer, i).key,
                                       writer_label(writer, i).value)) != NULL;
    const struct time_window *window = profile_window(profile, state->id);
    state->whole.saved.window.is_set = window->is_set;
    for (size_t i = 0; ok && i < window->ranges.count; i++)
        ok = vector_push(&state->whole.saved.window.ranges, window->ranges.items[i]);
    return ok;
}

static bool add_filters(struct capture_saver *state)
{
    struct text_list filters = {0};
    bool ok = profile_list_filters(state->saver->profile, state->id, &filters, &state->arena) &&
              text_list_add(&filters, &state->arena, NULL);
    state->whole.saved.filters = filters.items;
    return ok;
}

/* The losses lie in the order of the captures. */
static bool add_losses(struct capture_saver *state)
{
    const struct shared_tables *shared = &state->saver->profile->shared;
    struct saved_capture *saved = &state->whole.saved;
    size_t first = state->next_loss;
    while (state->next_loss < shared->losses.count &&
           shared->losses.items[state->next_loss].capture == state->id)
        state->next_loss++;
    struct loss *room = arena_take(&state->arena, (state->next_loss - first) * sizeof *room);
    saved->losses = room;
    for (size_t i = first; room && state->whole.has_single_samples && i < state->next_loss; i++)
        room[saved->loss_count++] = shared->losses.items[i].loss;
    return room != NULL;
}

/* So do the runs. */
static bool add_events(struct capture_saver *state)
{
    const struct profio_profile *profile = state->saver->profile;
    for (; state->next_run < table_count(&profile->shared.runs); state->next_run++) {
        const struct event_run *run = table_at(&profile->shared.runs, state->next_run);
        const struct run_key *key = table_key(run);
        if (key->capture != state->id)
            break;
        struct saved_event event = {run->event, run->own_lost};
        if (profile->flags & PROFIO_KEEP_HOOK_COST && event.event.hooks)
            event.event.hooks = PROFIO_HOOKS_UNMEASURED;
        state->own_events[key->event] = (uint32_t)state->whole.events.count;
        if (!vector_push(&state->whole.events, event) ||
            !vector_push(&state->whole.runs,
                         (struct saved_run){.filtered = run->read,
                                            .first_sample_ns = run->first_sample_ns,
                                            .is_selected =
                                                profile_event(profile, key->event)->totals.selected,
                                            .has_chains = run->has_chains}))
            return false;
    }
    return true;
}

/* So do the loads. */
static bool add_loads(struct capture_saver *state)
{
    const struct table *loads = &state->saver->profile->filtered_loads;
    size_t first = state->next_load;
    for (; state->next_load < table_count(loads); state->next_load++) {
        const struct load_key *key = table_key(table_at(loads, state->next_load));
        if (key->run.capture != state->id)
            break;
        state->whole.runs.items[state->own_events[key->run.event]].load_count++;
    }
    struct saved_load *room = arena_take(&state->arena, (state->next_load - first) * sizeof *room);
    struct saved_load **next = arena_take(&state->arena, state->whole.runs.count * sizeof *next);
    if (!room || !next)
        return false;
    for (size_t i = 0; i < state->whole.runs.count; room += state->whole.runs.items[i++].load_count)
        state->whole.runs.items[i].loads = next[i] = room;
    for (size_t i = first; i < state->next_load; i++) {
        const struct load *load = table_at(loads, i);
        const struct load_key *key = table_key(load);
        *next[state->own_events[key->run.event]]++ = (struct saved_load){key->cpu, key->tid, *load};
    }
    return true;
}

static struct group_key key_of(const struct profio_profile *profile, size_t id)
{
    const struct timed_sample *sample = &profile->samples.items[id];
    bool is_single =
        !profile_event(profile, stack_key(sample_stack(profile, sample))->event)->event.sampled ||
        hook_weight_at(&profile->sample_hooks, id) > 0;
    return (struct group_key){is_single ? id + 1 : 0, sample->stack, sample->kernel};
}

static bool start_group(struct capture_saver *state, const struct timed_sample *sample,
                        struct sample_group *group)
{
    const struct saver *saver = state->saver;
    const struct stack *stack = sample_stack(saver->profile, sample);
    const struct stack_key *key = stack_key(stack);
    *group = (struct sample_group){.task = saver->tasks[key->context],
                                   .cpu = stack_context(saver->profile, stack)->cpu,
                                   .event = state->own_events[key->event],
                                   .ending = key->ending,
                                   .marks = key->marks,
                                   .kernel = sample->kernel,
                                   .has_equal_weights = true,
                                   .first_frame = state->whole.frames.count,
                                   .depth = stack_depth(stack)};
    for (size_t i = 0; i < group->depth; i++)
        if (!vector_push(&state->whole.frames, table_index(saver->locations[key->locations[i]])))
            return false;
    return true;
}

static bool add_sample(struct capture_saver *state, size_t id)
{
    const struct profio_profile *profile = state->saver->profile;
    struct group_key key = key_of(profile, id);
    bool added;
    struct sample_group *group =
        table_get(&state->groups, &key, sizeof key, sizeof(struct growing_group), &added);
    if (!group || (added && !start_group(state, &profile->samples.items[id], group)))
        return false;
    struct stack figures = sample_figures(profile, id);
    group->hook_weight = hook_weight_at(&profile->sample_hooks, id);
    uint64_t weight = figures.weight + group->hook_weight, each = weight / figures.samples;
    group->has_equal_weights &=
        weight % figures.samples == 0 &&
        (figures.samples == 1 || figures.squared_weights == (double)each * (double)weight) &&
        (added || each == group->weight / group->count);
    group->count += figures.samples;
    group->weight += weight;
    group->squared_weights += figures.squared_weights;
    state->whole.runs.items[group->event].filtered -= figures.samples;
    state->whole.has_single_samples &= figures.samples == 1;
    return true;
}

/* By their chains from the outside in, so that each shares much with the one before. */
static int compare_groups(const void *left, const void *right)
{
    const struct growing_group *first = *(void *const *)left, *second = *(void *const *)right;
    const struct sample_group *a = &first->group, *b = &second->group;
    int order = COMPARE(a->event, b->event);
    for (size_t i = 1; !order && i <= MIN_OF(a->depth, b->depth); i++)
        order = COMPARE(first->frames[a->depth - i], second->frames[b->depth - i]);
    order = order ? order : COMPARE(a->depth, b->depth);
    order = order ? order : COMPARE(table_index(a->task), table_index(b->task));
    order = order ? order : COMPARE(a->cpu, b->cpu);
    return order ? order : COMPARE(table_index(first), table_index(second));
}

static bool add_groups(struct capture_saver *state)
{
    const struct profio_profile *profile = state->saver->profile;
    struct whole_capture *whole = &state->whole;
    bool keeps_times =
        !saver_has(state->saver, PROFIO_EXPORT_NO_TIMES) && !whole->capture.lacks_sample_times;
    whole->has_single_samples = keeps_times;
    for (state->first_sample = state->end_sample;
         state->end_sample < profile->samples.count &&
         profile->samples.items[state->end_sample].capture == state->id;
         state->end_sample++)
        if (!add_sample(state, state->end_sample))
            return false;
    whole->capture.lacks_sample_times = !whole->has_single_samples &&
                                        table_count(&state->groups) > 0 &&
                                        (whole->capture.timed || !whole->capture.has_names);
    for (size_t i = 0; i < table_count(&state->groups); i++) {
        struct growing_group *group = table_at(&state->groups, i);
        group->frames =
            group->group.depth > 0 ? whole->frames.items + group->group.first_frame : NULL;
    }
    vector_sort(&state->groups.values, compare_groups);
    for (size_t i = 0; i < table_count(&state->groups); i++) {
        struct growing_group *group = table_at(&state->groups, i);
        group->place = i;
        if (!vector_push(&whole->groups, group->group))
            return false;
    }
    return true;
}

static bool add_readings(struct capture_saver *state)
{
    const struct profio_profile *profile = state->saver->profile;
    for (; state->next_reading < profile->readings.timed.count; state->next_reading++) {
        const struct timed_reading *timed = &profile->readings.timed.items[state->next_reading];
        if (timed->capture != state->id)
            break;
        struct saved_reading saved = {timed->reading,
                                      state->saver->tasks[timed->context],
                                      profile_context(profile, timed->context)->cpu,
                                      timed->time_ns,
                                      state->own_events[timed->event],
                                      timed->adds_nothing};
        saved.reading.value += saved.reading.hook_value;
        saved.reading.duration_ns += (int64_t)saved.reading.hook_ns;
        if (!vector_push(&state->whole.readings, saved))
            return false;
    }
    return true;
}

static void write_single_samples(const struct capture_saver *state, struct codec *codec)
{
    const struct profio_profile *profile = state->saver->profile;
    struct single_sample previous = {0};
    for (size_t id = state->first_sample; id < state->end_sample; id++) {
        const struct timed_sample *sample = &profile->samples.items[id];
        struct group_key key = key_of(profile, id);
        const struct growing_group *group = table_find(&state->groups, &key, sizeof key);
        code_single_sample(codec, &state->whole,
                           (struct single_sample){group->place, sample->time_ns,
                                                  sample->weight + group->group.hook_weight},
                           &previous);
    }
}

enum profio_status saver_write_captures(struct saver *saver, struct codec *captures,
                                        struct codec *times)
{
    const struct profio_profile *profile = saver->profile;
    struct capture_saver state = {
        .saver = saver, .own_events = calloc(profile->events.count + 1, sizeof *state.own_events)};
    code_warnings(captures, &saver->tables.warnings, STAGE_READING, STAGE_READING);
    code_length(captures, profile->shared.captures.count);
    bool ok = state.own_events != NULL;
    for (; ok && state.id < profile->shared.captures.count; state.id++) {
        ok = describe_capture(&state) && add_events(&state) && add_loads(&state) &&
             add_groups(&state) && add_readings(&state) && add_filters(&state) &&
             add_losses(&state);
        if (ok) {
            codec_require(captures, state.whole.frames.count <= MAX_SAVED_FRAMES,
                          "its stacks have more frames than the limit of 2^30");
            code_capture(captures, &state.whole);
        }
        if (ok && state.whole.has_single_samples)
            write_single_samples(&state, times);
        whole_capture_free(&state.whole);
        table_free(&state.groups);
        arena_clear(&state.arena);
    }
    free(state.own_events);
    arena_free(&state.arena);
    return fail_memory_unless(ok, saver->job->error);
}
