#include "saved/captures.h"

#include "base/bounds.h"
#include "base/text.h"
#include "saved/common.h"

/* Gives the list its next item: when reading a zeroed one, and NULL after a failure. */
#define NEXT_ITEM(codec, list, index, type)                                                        \
    (codec_is_sound(codec) &&                                                                      \
             (!(codec)->reads || codec_require_memory(codec, vector_push(list, (type){0})))        \
         ? &(list)->items[index]                                                                   \
         : NULL)

static int64_t code_count(struct codec *codec, int64_t count)
{
    count = code_signed(codec, count);
    return codec_require(codec, count >= 0 || count == PROFIO_UNKNOWN, "a count is negative")
               ? count
               : 0;
}

/* Texts of the form "KEY=VALUE". */
static const char *const *code_pairs(struct codec *codec, enum column column,
                                     const char *const *pairs)
{
    size_t count = 0;
    while (pairs && pairs[count])
        count++;
    count = code_length_in(codec, column, count);
    size_t room_count = count + 1;
    const char **room = codec->reads ? codec_list_room(codec, &room_count, sizeof *room) : NULL;
    for (size_t i = 0; i < count && room_count > 0; i++) {
        const char *pair = code_text_in(codec, column, pairs ? pairs[i] : NULL);
        codec_require(codec, pair && text_pair_value(pair), "a label or a filter has no key");
        if (room)
            room[i] = pair;
    }
    return codec->reads ? room : pairs;
}

static void code_target(struct codec *codec, struct profio_capture *capture)
{
    capture->path = code_needed_text(codec, capture->path);
    capture->format = code_word(codec, capture->format);
    const char **texts[] = {&capture->version, &capture->cpu, &capture->architecture,
                            &capture->system, &capture->release};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = code_text(codec, *texts[i]);
    bool *flags[] = {&capture->big_endian, &capture->timed,     &capture->addresses_cut,
                     &capture->is_text,    &capture->has_names, &capture->lacks_sample_times};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *flags[i] = code_flag(codec, *flags[i]);
    capture->address_bytes = CODE_CHOICE(codec, capture->address_bytes, 0, 4, 8);
    int64_t *times[] = {&capture->start_time, &capture->duration_ns, &capture->planned_ns,
                        &capture->written_ns, &capture->ended_ns,    &capture->not_before_ns};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        *times[i] = code_signed(codec, *times[i]);
    capture->lost = code_count(codec, capture->lost);
    capture->nominal_hz = code_number(codec, capture->nominal_hz);
    capture->cpu_count = (size_t)code_up_to(codec, capture->cpu_count, UINT32_MAX);
    capture->details = code_details(codec, capture->details);
    capture->labels = code_pairs(codec, COLUMN_MAIN, capture->labels);
}

static void code_window(struct codec *codec, struct time_window *window)
{
    window->is_set = code_flag(codec, window->is_set);
    size_t count = code_length(codec, window->ranges.count);
    int64_t last = 0;
    struct time_range *range;
    for (size_t i = 0;
         i < count && (range = NEXT_ITEM(codec, &window->ranges, i, struct time_range)); i++) {
        range->start = code_signed(codec, range->start);
        range->end = code_signed(codec, range->end);
        codec_require(codec, last <= range->start && range->start < range->end,
                      "its times are out of order");
        last = range->end;
    }
}

static void code_event(struct codec *codec, struct saved_event *saved)
{
    struct profio_event *event = &saved->event;
    event->name = code_needed_text(codec, event->name);
    event->unit = code_needed_text(codec, event->unit);
    event->measure = code_text(codec, event->measure);
    event->conditions = code_text(codec, event->conditions);
    bool *flags[] = {&event->sampled,
                     &event->unnamed,
                     &event->counts_lost,
                     &event->counts_calls,
                     &event->samples_all,
                     &event->weights_include_lost,
                     &event->lacks_sample_counts};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *flags[i] = code_flag(codec, *flags[i]);
    event->period = code_number(codec, event->period);
    event->measure_scale = (unsigned)code_up_to(codec, event->measure_scale, UINT32_MAX);
    event->core_kind = (uint32_t)code_up_to(codec, event->core_kind, UINT32_MAX);
    event->hooks = (enum profio_hooks)code_up_to(codec, event->hooks, PROFIO_HOOKS_MIXED);
    event->scope = (enum profio_scope)code_up_to(codec, event->scope, PROFIO_SCOPE_SYSTEM);
    event->busy_rate = code_number(codec, event->busy_rate);
    event->frequency_hz = code_number(codec, event->frequency_hz);
    event->details = code_details(codec, event->details);
    saved->lost = code_count(codec, saved->lost);
    event->measures_waits = code_number_in(codec, COLUMN_E, event->measures_waits) != 0;
    codec_require(codec, !event->measures_waits || (event->sampled && !event->hooks),
                  "waits are not samples");
}

/* Plus 1, with 0 for PROFIO_UNKNOWN. */
static int64_t code_loss_figure(struct codec *codec, int64_t figure)
{
    uint64_t number = code_number_in(codec, COLUMN_E, figure < 0 ? 0 : (uint64_t)figure + 1);
    return number == 0 ? PROFIO_UNKNOWN : (int64_t)MIN_OF(number - 1, INT64_MAX);
}

static void code_losses(struct codec *codec, struct saved_capture *saved)
{
    saved->loss_count = code_length_in(codec, COLUMN_E, saved->loss_count);
    struct loss *room =
        codec->reads ? codec_list_room(codec, &saved->loss_count, sizeof *room) : NULL;
    saved->losses = codec->reads ? room : saved->losses;
    for (size_t i = 0; i < saved->loss_count; i++) {
        struct loss loss = saved->losses[i];
        loss.time_ns = code_loss_figure(codec, loss.time_ns);
        loss.cpu = code_loss_figure(codec, loss.cpu);
        loss.count = code_loss_figure(codec, loss.count);
        if (room)
            room[i] = loss;
    }
}

static void code_run(struct codec *codec, struct saved_run *run)
{
    run->filtered = code_up_to(codec, run->filtered, INT64_MAX / MAX_CAPTURES);
    run->first_sample_ns = code_signed(codec, run->first_sample_ns);
    run->is_selected = code_flag(codec, run->is_selected);
    run->has_chains = code_flag(codec, run->has_chains);
    run->load_count = code_length(codec, run->load_count);
    struct saved_load *room =
        codec->reads ? codec_list_room(codec, &run->load_count, sizeof *room) : NULL;
    run->loads = codec->reads ? room : run->loads;
    for (size_t i = 0; i < run->load_count; i++) {
        struct saved_load load = run->loads[i];
        load.cpu = code_signed(codec, load.cpu);
        load.tid = code_signed(codec, load.tid);
        load.load.samples = code_real(codec, load.load.samples);
        load.load.weight = code_real(codec, load.load.weight);
        load.load.idle_weight = code_real(codec, load.load.idle_weight);
        if (room)
            room[i] = load;
    }
}

static uint32_t code_event_index(struct codec *codec, const struct whole_capture *capture,
                                 uint32_t index)
{
    return codec_require(codec, capture->events.count > 0, "a capture has no events")
               ? (uint32_t)code_up_to(codec, index, capture->events.count - 1)
               : 0;
}

static const struct named_task *code_task(struct codec *codec, const struct named_task *task)
{
    task = code_entry(codec, COLUMN_D, ENTRY_TASK, task);
    codec_require(codec, task != NULL, "a task is absent");
    return task;
}

static void code_figures(struct codec *codec, struct sample_group *group)
{
    group->count = code_number_in(codec, COLUMN_C, group->count);
    if (!codec_require(codec, group->count > 0, "a stack has no samples"))
        return;
    if ((group->has_equal_weights = code_flag(codec, group->has_equal_weights))) {
        uint64_t each = code_up_to(codec, group->weight / group->count, INT64_MAX / group->count);
        group->weight = each * group->count;
        group->squared_weights = (double)each * (double)group->weight;
    } else {
        group->weight = code_up_to(codec, group->weight, INT64_MAX);
        group->squared_weights = code_real(codec, group->squared_weights);
    }
    group->hook_weight =
        code_up_to(codec, group->hook_weight, group->count == 1 ? group->weight : 0);
}

static size_t count_shared_frames(const struct whole_capture *capture, const struct sample_group *a,
                                  const struct sample_group *b)
{
    const uint64_t *frames = capture->frames.items;
    size_t shared = 0;
    while (shared < MIN_OF(a->depth, b->depth) &&
           frames[a->first_frame + a->depth - shared - 1] ==
               frames[b->first_frame + b->depth - shared - 1])
        shared++;
    return shared;
}

static void read_frames(struct codec *codec, struct whole_capture *capture,
                        struct sample_group *group, const struct sample_group *previous,
                        size_t shared)
{
    const struct entry_list *locations = &codec->part->entries[ENTRY_LOCATION];
    group->first_frame = capture->frames.count;
    if (!codec_require(codec, group->depth <= MAX_SAVED_FRAMES - capture->frames.count,
                       "its stacks have more frames than the limit of 2^30"))
        return;
    for (size_t i = 0; i < group->depth && codec_is_sound(codec); i++) {
        uint64_t index = 0;
        if (i >= group->depth - shared) {
            index =
                capture->frames.items[previous->first_frame + previous->depth - (group->depth - i)];
        } else {
            uint64_t number = code_number_in(codec, COLUMN_B, 0);
            if (codec_require(codec, number < locations->count,
                              "a stack has a location that the file lacks"))
                index = table_index(locations->items[number]);
        }
        codec_require_memory(codec, vector_push(&capture->frames, index));
    }
}

/* A chain repeats the outer frames of the one before. */
static void code_chain(struct codec *codec, struct whole_capture *capture,
                       struct sample_group *group, const struct sample_group *previous)
{
    size_t shared = codec->reads ? 0 : count_shared_frames(capture, group, previous);
    uint64_t dropped = code_number_in(codec, COLUMN_A, previous->depth - shared),
             added = code_number_in(codec, COLUMN_A, group->depth - shared);
    if (!codec_require(codec,
                       dropped <= previous->depth &&
                           added <= 2 * (uint64_t)MAX_DEPTH + dropped - previous->depth,
                       "a stack has an impossible depth"))
        return;
    shared = previous->depth - (size_t)dropped;
    group->depth = shared + (size_t)added;
    if (codec->reads)
        read_frames(codec, capture, group, previous, shared);
    for (size_t i = 0; !codec->reads && i < added; i++)
        code_number_in(codec, COLUMN_B, capture->frames.items[group->first_frame + i]);
}

static void code_group(struct codec *codec, struct whole_capture *capture,
                       struct sample_group *group, const struct sample_group *previous)
{
    group->event = code_event_index(codec, capture, group->event);
    group->task = code_task(codec, group->task);
    group->cpu = (int64_t)code_near(codec, COLUMN_D, (uint64_t)group->cpu, (uint64_t)previous->cpu);
    group->kernel = code_flag(codec, group->kernel);
    group->ending = (uint8_t)CODE_CHOICE(
        codec, group->ending, CHAIN_UNCHECKED, CHAIN_WHOLE, CHAIN_CUT_AT_DEPTH,
        CHAIN_CUT_AT_HWPMC_DEPTH, CHAIN_CUT_AT_COPY, CHAIN_CUT_AT_OTHER_STACK,
        CHAIN_CUT_AT_BRANCHES, CHAIN_BROKEN_IN_KERNEL, CHAIN_BROKEN_POINTERS, CHAIN_BROKEN_BY_SKID,
        CHAIN_BROKEN_IN_GO, CHAIN_BROKEN_UNWINDING, CHAIN_NEEDS_IMAGE);
    group->marks = (uint8_t)code_up_to(codec, group->marks,
                                       CHAIN_REPAIRED | CHAIN_SKIPS_IN_WALK | CHAIN_SKIPS_IN_COPY);
    code_figures(codec, group);
    code_chain(codec, capture, group, previous);
}

static void code_reading(struct codec *codec, const struct whole_capture *capture,
                         struct saved_reading *saved, int64_t previous_ns)
{
    struct profio_reading *reading = &saved->reading;
    saved->event = code_event_index(codec, capture, saved->event);
    saved->task = code_task(codec, saved->task);
    saved->cpu = code_signed(codec, saved->cpu);
    saved->time_ns =
        (int64_t)code_near(codec, COLUMN_A, (uint64_t)saved->time_ns, (uint64_t)previous_ns);
    saved->adds_nothing = code_flag(codec, saved->adds_nothing);
    reading->kind =
        (enum profio_reading_kind)code_up_to(codec, reading->kind, PROFIO_READING_LEVEL);
    reading->value = code_number_in(codec, COLUMN_C, reading->value);
    int64_t *figures[] = {&reading->duration_ns, &reading->hw_thread, &reading->span_start_ns,
                          &reading->span_ns,     &reading->min,       &reading->max};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        *figures[i] = code_signed(codec, *figures[i]);
    reading->region = code_text(codec, reading->region);
    reading->passes = code_number(codec, reading->passes);
    reading->approximate = code_flag(codec, reading->approximate);
    reading->hook_value = code_number(codec, reading->hook_value);
    reading->hook_ns =
        code_up_to(codec, reading->hook_ns, reading->duration_ns > 0 ? INT64_MAX : 0);
}

void code_capture(struct codec *codec, struct whole_capture *capture)
{
    struct saved_capture *saved = &capture->saved;
    code_target(codec, &capture->capture);
    saved->checksum.size = code_number(codec, saved->checksum.size);
    saved->checksum.crc = code_number(codec, saved->checksum.crc);
    codec_require(codec, saved->checksum.size > 0, "a capture has no size");
    saved->filtered_by = (unsigned)code_up_to(codec, saved->filtered_by, 2 * FILTERED_AT_ALL - 1);
    saved->is_repaired = code_flag(codec, saved->is_repaired);
    capture->has_single_samples = code_flag(codec, capture->has_single_samples);
    code_window(codec, &saved->window);
    saved->filters = code_pairs(codec, COLUMN_E, saved->filters);
    code_losses(codec, saved);

    size_t count = (size_t)code_up_to(codec, capture->events.count, MAX_EVENTS);
    struct saved_event *event;
    struct saved_run *run;
    for (size_t i = 0;
         i < count && (event = NEXT_ITEM(codec, &capture->events, i, struct saved_event)) &&
         (run = NEXT_ITEM(codec, &capture->runs, i, struct saved_run));
         i++) {
        code_event(codec, event);
        code_run(codec, run);
    }
    saved->runs = capture->runs.items;

    count = code_length(codec, capture->groups.count);
    struct sample_group *group;
    for (size_t i = 0;
         i < count && (group = NEXT_ITEM(codec, &capture->groups, i, struct sample_group)); i++)
        code_group(codec, capture, group, i > 0 ? group - 1 : &(struct sample_group){0});

    count = code_length(codec, capture->readings.count);
    struct saved_reading *reading;
    for (size_t i = 0;
         i < count && (reading = NEXT_ITEM(codec, &capture->readings, i, struct saved_reading));
         i++)
        code_reading(codec, capture, reading, i > 0 ? reading[-1].time_ns : 0);
}

void whole_capture_free(struct whole_capture *capture)
{
    free(capture->saved.window.ranges.items);
    free(capture->events.items);
    free(capture->runs.items);
    free(capture->groups.items);
    free(capture->frames.items);
    free(capture->readings.items);
    *capture = (struct whole_capture){0};
}

struct single_sample code_single_sample(struct codec *codec, const struct whole_capture *capture,
                                        struct single_sample sample, struct single_sample *previous)
{
    sample.group = (size_t)code_up_to(codec, sample.group, capture->groups.count - 1);
    sample.time_ns = previous->time_ns =
        (int64_t)code_near(codec, COLUMN_A, (uint64_t)sample.time_ns, (uint64_t)previous->time_ns);
    const struct sample_group *group = &capture->groups.items[sample.group];
    if (group->has_equal_weights)
        sample.weight = group->weight / group->count;
    else
        sample.weight = previous->weight =
            code_near(codec, COLUMN_B, sample.weight, previous->weight);
    codec_require(codec, sample.weight >= group->hook_weight,
                  "a sample weighs less than its hooks");
    return sample;
}
