/* The samples of an event by thread and time. Those of one stack within a step of time make one
 * entry, and the step grows until the entries fit the page. */
#include "base/sort.h"
#include "base/text.h"
#include "views/core/slices.h"
#include "writers/html/html.h"

#define SPREAD_UNIT 1e-6

enum {
    MOST_STEPS = 100000,
    FEWEST_STEPS = 50,
    MOST_ENTRIES = 1500000, /* of all events; each takes about ten bytes */
    ENTRIES_OF_ANY_EVENT = 10000
};

struct track_key {
    int64_t pid, tid;
    const char *tags, *padding; /* the second is for 32-bit hosts */
};

struct track {
    struct profio_thread thread; /* of its latest sample */
    size_t place;                /* once sorted */
};

struct entry_key {
    uint32_t track, stack;
    uint64_t tick;   /* the number of its step plus 1, or 0 if it has no time */
    uint64_t serial; /* not 0 for a wait that goes on past its step */
};

struct entry {
    const struct track *track;
    uint64_t count; /* 0 for a further piece of the wait before */
    uint64_t weight, hook_weight;
    uint64_t offset; /* with a serial: the time from the start of its step, plus 1 */
    double squared_weights;
};

struct entry_place {
    uint64_t track;
    const struct entry *entry;
};

struct binning {
    const struct profio_profile *profile;
    const struct profile_event *event;
    const uint32_t *page_stacks;
    int64_t step_ns;     /* 0 if the page has no times */
    struct table tracks; /* struct track_key, to struct track */
    struct table entries;
};

static bool has_times(const struct profio_profile *profile)
{
    const struct profio_capture *capture;
    for (size_t i = 0; (capture = profio_profile_capture(profile, i)) != NULL; i++)
        if (!capture->timed || capture->lacks_sample_times)
            return false;
    return true;
}

/* Counters can be narrowed only by whole intervals. */
static bool follows_interval(const struct readings *readings)
{
    for (size_t i = 0; i < table_count(&readings->series); i++)
        if (((const struct series *)table_key(table_at(&readings->series, i)))->kind <=
            SERIES_LEVELS)
            return true;
    return !readings->finds_interval;
}

static int64_t finest_step(const struct profio_profile *profile, struct time_range span)
{
    if (follows_interval(&profile->readings))
        return (int64_t)profile->readings.interval_ns;
    int64_t step_ns = FINEST_INTERVAL_NS;
    while (span_intervals(span, (uint64_t)step_ns) > MOST_STEPS)
        step_ns *= 10;
    return step_ns;
}

void html_put_times(struct html *html, const struct profio_profile *profile)
{
    struct json *json = &html->json;
    cells_signed(&json->cells, "start_ns", html->span.start);
    cells_signed(&json->cells, "end_ns", html->span.end);
    for (size_t i = 0; i < profile->shared.losses.count; i++) {
        const struct capture_loss *own = &profile->shared.losses.items[i];
        if (window_holds(profile_window(profile, own->capture), own->loss.time_ns))
            html_pack(html, (uint64_t)own->loss.time_ns);
    }
    html_put_packed(html, "losses");
}

static bool add_entry(struct binning *binning, struct entry_key key, struct entry part)
{
    struct entry *entry = table_get(&binning->entries, &key, sizeof key, sizeof *entry, NULL);
    if (!entry)
        return false;
    entry->track = table_at(&binning->tracks, key.track);
    entry->count += part.count;
    entry->weight += part.weight;
    entry->hook_weight += part.hook_weight;
    entry->squared_weights += part.squared_weights;
    entry->offset = part.offset;
    return true;
}

/* The page cuts each piece to the range that the user chooses. */
static bool add_long_wait(struct binning *binning, const struct timed_sample *sample,
                          struct entry_key key)
{
    const struct time_window *window = profile_window(binning->profile, sample->capture);
    struct wait wait = {sample->time_ns, sample->weight};
    uint64_t count = 1;
    for (struct time_range piece; wait_take_piece(&wait, window, &piece); count = 0) {
        uint64_t ns = (uint64_t)(piece.end - piece.start);
        key.tick = (uint64_t)(piece.start / binning->step_ns) + 1;
        key.serial = table_count(&binning->entries) + 1;
        if (!add_entry(binning, key,
                       (struct entry){NULL, count, ns, 0,
                                      (uint64_t)(piece.start % binning->step_ns) + 1,
                                      (double)ns * (double)ns}))
            return false;
    }
    return true;
}

static bool is_long_wait(const struct binning *binning, const struct timed_sample *sample)
{
    return binning->event->event.measures_waits &&
           (sample->weight > (uint64_t)(binning->step_ns - sample->time_ns % binning->step_ns) ||
            (sample->weight > 0 &&
             profile_window(binning->profile, sample->capture)->ranges.count > 1));
}

static bool add_sample(struct binning *binning, size_t id, const struct stack *stack)
{
    const struct profio_profile *profile = binning->profile;
    const struct timed_sample *sample = &profile->samples.items[id];
    const struct context *context = stack_context(profile, stack);
    const struct profio_thread *thread = context_thread(profile, context);
    struct track_key track_key = {thread->pid, thread->tid, context->tags, NULL};
    struct track *track =
        table_get(&binning->tracks, &track_key, sizeof track_key, sizeof *track, NULL);
    if (!track)
        return false;
    track->thread = *thread;
    bool has_time = binning->step_ns > 0 && sample->time_ns >= 0;
    struct entry_key key = {table_index(track), binning->page_stacks[sample->stack],
                            has_time ? (uint64_t)(sample->time_ns / binning->step_ns) + 1 : 0, 0};
    if (has_time && is_long_wait(binning, sample))
        return add_long_wait(binning, sample, key);
    struct stack figures = sample_figures(profile, id);
    return add_entry(binning, key,
                     (struct entry){NULL, figures.samples, figures.weight,
                                    hook_weight_at(&profile->sample_hooks, id), 0,
                                    figures.squared_weights});
}

/* It stops once there are more than `most` entries. */
static bool add_samples(struct binning *binning, size_t most)
{
    const struct profio_profile *profile = binning->profile;
    table_free(&binning->entries);
    for (size_t id = 0; id < profile->samples.count && table_count(&binning->entries) <= most;
         id++) {
        const struct stack *stack = sample_stack(profile, &profile->samples.items[id]);
        if (stack_key(stack)->event == binning->event->event.index &&
            !add_sample(binning, id, stack))
            return false;
    }
    return true;
}

/* Each event has its share of the room. */
static bool fit_samples(struct binning *binning, struct time_range span)
{
    const struct profio_ledger *ledger = &binning->event->ledger;
    double share = share_of(ledger->read - ledger->filtered, binning->profile->samples.count);
    size_t most = ENTRIES_OF_ANY_EVENT + (size_t)(MOST_ENTRIES * MIN_OF(share, 1));
    for (;; binning->step_ns *= 10) {
        bool can_grow = binning->step_ns > 0 &&
                        span_intervals(span, (uint64_t)binning->step_ns) / 10 >= FEWEST_STEPS;
        if (!add_samples(binning, can_grow ? most : SIZE_MAX))
            return false;
        if (!can_grow || table_count(&binning->entries) <= most)
            return true;
    }
}

static int compare_tracks(const void *left, const void *right)
{
    const struct track_key *a = table_key(*(void *const *)left),
                           *b = table_key(*(void *const *)right);
    int order = a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid, b->tid);
    return order ? order : text_compare(a->tags, b->tags);
}

static int compare_places(const void *left, const void *right)
{
    const struct entry_place *a = left, *b = right;
    const struct entry_key *first = table_key(a->entry), *second = table_key(b->entry);
    int order =
        a->track != b->track ? COMPARE(a->track, b->track) : COMPARE(first->tick, second->tick);
    order = order ? order : COMPARE(first->serial, second->serial);
    return order ? order : COMPARE(first->stack, second->stack);
}

enum column {
    TICKS,
    STACKS,
    COUNTS,
    WEIGHTS,
    SPREADS,
    HOOKS,
    OFFSETS,
    COLUMN_COUNT
};

/* How much larger the sum of the squares is than with equal weights. */
static uint64_t spread_of(const struct entry *entry)
{
    double weight = (double)entry->weight,
           spread = entry->squared_weights * (double)entry->count / (weight * weight) - 1;
    return spread > 0 && spread < UINT32_MAX ? (uint64_t)(spread / SPREAD_UNIT + 0.5) : 0;
}

static uint64_t value_at(const struct entry_place *places, size_t index, enum column column)
{
    const struct entry *entry = places[index].entry;
    const struct entry_key *key = table_key(entry);
    const struct entry_key *last = index > 0 && places[index - 1].track == places[index].track
                                       ? table_key(places[index - 1].entry)
                                       : &(struct entry_key){0};
    switch (column) {
    case TICKS:
        return key->tick - last->tick;
    case STACKS:
        return key->stack;
    case COUNTS:
        return entry->count;
    case WEIGHTS:
        return entry->weight;
    case SPREADS:
        return spread_of(entry);
    case HOOKS:
        return entry->hook_weight;
    default:
        return entry->offset;
    }
}

/* A column with one value throughout has it only once. */
static void put_columns(struct html *html, const struct entry_place *places, size_t count)
{
    static const char *const names[COLUMN_COUNT] = {"ticks",   "stacks", "counts", "weights",
                                                    "spreads", "hooks",  "offsets"};
    json_open(&html->json, "entries", '{');
    for (enum column column = TICKS; column < COLUMN_COUNT; column++) {
        size_t equal = 0;
        while (equal < count && value_at(places, equal, column) == value_at(places, 0, column))
            equal++;
        for (size_t i = 0; i < (equal == count ? MIN_OF(count, 1u) : count); i++)
            html_pack(html, value_at(places, i, column));
        html_put_packed(html, names[column]);
    }
    json_close(&html->json);
}

static void put_tracks(struct json *json, const struct table *tracks,
                       const struct entry_place *places, size_t count)
{
    json_open(json, "tracks", '[');
    for (size_t i = 0, end = 0; i < table_count(tracks); i++) {
        const struct track *track = table_at(tracks, i);
        const struct profio_thread *thread = &track->thread;
        while (end < count && places[end].track == i)
            end++;
        json_open(json, NULL, '{');
        cells_signed(&json->cells, "pid", thread->pid);
        cells_signed(&json->cells, "tid", thread->tid);
        cells_text(&json->cells, "comm", thread->comm);
        cells_text(&json->cells, "name", thread->name);
        cells_text(&json->cells, "tags", ((const struct track_key *)table_key(track))->tags);
        cells_count(&json->cells, "end", end);
        json_close(json);
    }
    json_close(json);
}

void html_put_samples(struct html *html, const struct profio_profile *profile,
                      const struct profile_event *event, const uint32_t *page_stacks)
{
    int64_t finest_ns = has_times(profile) ? finest_step(profile, html->span) : 0;
    struct binning binning = {
        .profile = profile, .event = event, .page_stacks = page_stacks, .step_ns = finest_ns};
    VECTOR(struct entry_place) places = {0};
    bool ok = !event->stacks || fit_samples(&binning, html->span);
    vector_sort(&binning.tracks.values, compare_tracks);
    for (size_t i = 0; i < table_count(&binning.tracks); i++)
        ((struct track *)table_at(&binning.tracks, i))->place = i;
    for (size_t i = 0; ok && i < table_count(&binning.entries); i++) {
        const struct entry *entry = table_at(&binning.entries, i);
        ok = vector_push(&places, (struct entry_place){entry->track->place, entry});
    }
    if (writer_require(html->json.writer, ok)) {
        vector_sort_by(&places, struct entry_place, track, compare_places);
        cells_signed(&html->json.cells, "step_ns", binning.step_ns);
        cells_flag(&html->json.cells, "is_coarse", binning.step_ns > finest_ns);
        put_tracks(&html->json, &binning.tracks, places.items, places.count);
        put_columns(html, places.items, places.count);
    }
    free(places.items);
    table_free(&binning.entries);
    table_free(&binning.tracks);
}
