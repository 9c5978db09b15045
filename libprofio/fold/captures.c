/* Starts and ends a profile's captures, and merges their events. */
#include "fold/captures.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/names.h"
#include "base/text.h"
#include "model/filter.h"

/* What the capture lost of no one event is taken to be of all its events alike. */
static void end_runs(const struct builder *builder)
{
    const struct capture_event *events = builder->capture_events.items;
    double read = 0, lost = (double)MAX_OF(builder->capture->lost, 0);
    for (size_t i = 0; i < builder->capture_events.count; i++)
        read += (double)events[i].run->read;
    for (size_t i = 0; read > 0 && i < builder->capture_events.count; i++) {
        struct event_run *run = events[i].run;
        run->lost += lost * (double)run->read / read;
        run->is_quiet = run->read == 0 && run->lost == 0;
    }
}

bool end_capture(struct builder *builder)
{
    const struct profio_capture *capture = builder->capture;
    if (capture)
        end_runs(builder);
    struct warnings *warnings = &builder->profile->warnings;
    uint64_t drops = builder->uncounted_drops;
    builder->uncounted_drops = 0;
    builder->capture = NULL;
    task_names_free(&builder->task_names);
    table_free(&builder->processes);
    table_free(&builder->running_totals);
    /* A saved profile has these warnings already. */
    return !capture || capture->saved_in ||
           ((drops == 0 || warnings_add(warnings, "lost-samples", NOTICE, NULL,
                                        "%s: the target dropped records %" PRIu64
                                        " time%s and did not count them",
                                        capture->path, drops, plural(drops))) &&
            (capture->lost <= 0 ||
             warnings_add(warnings, "lost-samples", NOTICE, NULL,
                          "%s: the target dropped %" PRId64 " record%s of any event", capture->path,
                          capture->lost, plural((uint64_t)capture->lost))));
}

static bool keep_texts(struct arena *arena, const char **const *texts)
{
    while (*texts && text_keep(arena, *texts))
        texts++;
    return !*texts;
}

#define KEEP_TEXTS(arena, ...) keep_texts(arena, (const char **const[]){__VA_ARGS__, NULL})

bool note_loss(struct builder *builder, struct loss loss)
{
    struct shared_tables *shared = &builder->profile->shared;
    return !builder_has(builder, PROFIO_KEEP_SAMPLES) || loss.time_ns < 0 || loss.count == 0 ||
           vector_push(&shared->losses,
                       (struct capture_loss){loss, (uint32_t)shared->captures.count - 1});
}

static bool restore_losses(struct builder *builder, const struct saved_capture *saved)
{
    for (size_t i = 0; i < saved->loss_count; i++)
        if (!note_loss(builder, saved->losses[i]))
            return false;
    return true;
}

bool start_capture(struct builder *builder, const struct profio_capture *capture,
                   struct capture_checksum checksum)
{
    struct profio_profile *profile = builder->profile;
    struct arena *arena = &profile->arena;
    const struct saved_capture *saved = saved_capture_of(builder);
    struct profile_capture *whole = end_capture(builder) ? arena_take(arena, sizeof *whole) : NULL;
    if (!whole)
        return false;
    *whole = (struct profile_capture){
        *capture, checksum,
        saved ? saved->is_repaired : !capture->has_names && !builder_has(builder, PROFIO_NO_REPAIR),
        saved ? saved->filtered_by : 0, saved ? arena_copy_list(arena, saved->filters) : NULL};
    struct profio_capture *copy = builder->capture = &whole->capture;
    builder->is_linux = text_compare(capture->system, "Linux") == 0;
    builder->capture_events.count = 0;
    images_start_capture(builder->images, copy);
    return KEEP_TEXTS(arena, &copy->path, &copy->format, &copy->version, &copy->cpu,
                      &copy->architecture, &copy->system, &copy->release, &copy->host,
                      &copy->kallsyms, &copy->saved_in) &&
           (!copy->labels || (copy->labels = arena_copy_list(arena, copy->labels))) &&
           details_keep(arena, &copy->details) && vector_push(&profile->shared.captures, copy) &&
           profile_add_window(profile, builder->filter, recorded_window_of(builder)) &&
           (saved ? whole->saved_filters && restore_losses(builder, saved)
                  : locations_start_capture(&builder->locations));
}

static bool keep_event(struct profio_profile *profile, struct profio_event *event)
{
    return KEEP_TEXTS(&profile->arena, &event->name, &event->unit, &event->measure) &&
           (!event->conditions ||
            (event->conditions = table_intern(&profile->shared.names, event->conditions))) &&
           details_keep(&profile->arena, &event->details);
}

/* NULL when memory runs out. */
static struct profile_event *add_event(struct builder *builder, const struct profio_event *event,
                                       enum profio_hooks hooks)
{
    struct profile_event added = {.event = *event, .ledger.lost = PROFIO_UNKNOWN};
    added.event.hooks = hooks;
    added.event.name = names_claim(&builder->event_names, event->name);
    if (!added.event.name || !keep_event(builder->profile, &added.event))
        return NULL;
    return profile_add_event(builder->profile, &added);
}

/* NULL when memory runs out. */
static struct event_run *start_run(struct builder *builder, const struct profile_event *event,
                                   const struct profio_event *defined)
{
    struct run_key key = run_key_of(builder, event);
    struct event_run *run =
        table_get(&builder->profile->shared.runs, &key, sizeof key, sizeof *run, NULL);
    if (!run)
        return NULL;
    *run = (struct event_run){
        .first_sample_ns = INT64_MAX, .event = *defined, .own_lost = PROFIO_UNKNOWN};
    return keep_event(builder->profile, &run->event) ? run : NULL;
}

/* Counts the samples that were filtered when the profile was saved. */
static bool restore_run(struct builder *builder, struct profile_event *event, struct event_run *run,
                        const struct saved_run *saved)
{
    if (saved->filtered > 0)
        note_period(event, run, run->event.period);
    event->ledger.read += run->read = saved->filtered;
    run->first_sample_ns = saved->first_sample_ns;
    run->has_chains = saved->has_chains;
    event->has_chains |= saved->has_chains && !builder_has(builder, PROFIO_SKIP_ADDRESSES);
    for (size_t i = 0; !filter_needs_times(builder->filter) && i < saved->load_count; i++) {
        const struct saved_load *load = &saved->loads[i];
        if (!profile_add_filtered_load(
                builder->profile,
                (struct load_key){run_key_of(builder, event), load->cpu, load->tid}, load->load))
            return false;
    }
    return true;
}

bool define_event(struct builder *builder, const struct profio_event *defined)
{
    enum profio_hooks hooks = builder_has(builder, PROFIO_KEEP_HOOK_COST) && defined->hooks
                                  ? PROFIO_HOOKS_UNMEASURED
                                  : defined->hooks;
    const char *key = arena_format(&builder->events.arena, "%d %d %s %s %s", defined->sampled,
                                   defined->measures_waits, defined->unit,
                                   defined->conditions ? defined->conditions : "-", defined->name);
    struct merged_event *merged =
        key ? table_get(&builder->events, key, strlen(key), sizeof *merged, NULL) : NULL;
    if (!merged || (!merged->event && !(merged->event = add_event(builder, defined, hooks))))
        return false;
    struct profile_event *event = merged->event;
    event->captures = (event->captures + builder->profile->shared.captures.count) * HASH_FACTOR;
    if (defined->counts_lost)
        event->ledger.lost = MAX_OF(event->ledger.lost, 0);
    merged->has_uncounted_losses |= !defined->counts_lost;
    event->event.counts_lost |= defined->counts_lost;
    event->event.hooks = event->event.hooks == hooks ? hooks : PROFIO_HOOKS_MIXED;
    event->event.samples_all &= defined->samples_all;
    event->event.lacks_sample_counts |= defined->lacks_sample_counts;
    const struct saved_capture *saved = saved_capture_of(builder);
    const struct saved_run *saved_run = saved ? &saved->runs[defined->index] : NULL;
    event->totals.selected |= (!saved_run || saved_run->is_selected) &&
                              filter_keeps_event(builder->filter, event->event.name);
    struct event_run *run = start_run(builder, event, defined);
    return run && vector_push(&builder->capture_events, (struct capture_event){event, run}) &&
           (!saved_run || restore_run(builder, event, run, saved_run));
}
