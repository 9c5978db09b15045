/* Turns the counters of up to eight multiplexed slots into events and weights. */
#include "formats/sb1250/run.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

enum {
    CYCLES = 0x10,
    JITTER = 4096 /* VxWorks shortens each period by a random number below this */
};

#define LARGEST_WEIGHT 0x1p62

static const struct name {
    unsigned code;
    const char *name, *description, *doubt;
} names[] = {
#include "formats/sb1250/events.inc"
};

/* The counters, at most one in each slot, that make one event. */
struct group {
    struct sb1250_counter *members[SB1250_SLOTS];
    struct sb1250_counter *first;
};

static const struct name *find_name(unsigned code)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].code == code)
            return &names[i];
    return NULL;
}

/* In a dump that was copied while the driver ran, the header can lag behind the buffers. */
static double interrupts_of(const struct sb1250_counter *counter)
{
    return MAX_OF((double)counter->total, (double)counter->found + (double)counter->dropped);
}

static bool shortens_periods(const struct sb1250_run *run)
{
    return text_compare(run->system, "vxworks") == 0;
}

/* A period below JITTER can be shortened to nothing. Only the reloads that leave some of it are
 * counted. */
static double mean_period(const struct sb1250_run *run, uint64_t requested)
{
    double choices = (double)MIN_OF(requested, (uint64_t)JITTER);
    return (double)requested - (shortens_periods(run) && requested > 0 ? (choices - 1) / 2 : 0);
}

/* Returns the period for struct profio_event, which is 0 if not even the mean is known. */
static uint64_t stated_period(const struct sb1250_run *run, uint64_t requested)
{
    return shortens_periods(run) && requested < JITTER
               ? 0
               : (uint64_t)(mean_period(run, requested) + 0.5);
}

static double cycles_in(const struct sb1250_run *run, unsigned slot)
{
    const struct sb1250_counter *cycles = &run->counters[slot][0];
    return interrupts_of(cycles) * mean_period(run, cycles->period);
}

/* Collects the counters that count the same as `first`. Two counters of one slot make two events.
 */
static struct group gather_group(struct sb1250_run *run, struct sb1250_counter *first)
{
    struct group group = {.first = first};
    for (unsigned slot = 0; slot < SB1250_SLOTS; slot++) {
        for (unsigned i = 0; i < SB1250_COUNTERS && !group.members[slot]; i++) {
            struct sb1250_counter *other = &run->counters[slot][i];
            if (other->in_use && !other->event && other->code == first->code &&
                other->uses_pointer == first->uses_pointer)
                group.members[slot] = other;
        }
    }
    return group;
}

/* A sample's weight is the mean period, scaled up for dropped samples and for the time slices of
 * the slots that lack the event. */
static void set_weights(const struct sb1250_run *run, const struct group *group)
{
    double all = 0, counted = 0;
    for (unsigned slot = 0; slot < run->slots; slot++) {
        all += cycles_in(run, slot);
        counted += group->members[slot] ? cycles_in(run, slot) : 0;
    }
    for (unsigned slot = 0; slot < SB1250_SLOTS; slot++) {
        struct sb1250_counter *counter = group->members[slot];
        if (!counter)
            continue;
        double taken = interrupts_of(counter), kept = taken - (double)counter->dropped;
        double weight = mean_period(run, counter->period) * (kept > 0 ? taken / kept : 1) *
                        (counted > 0 ? all / counted : 1);
        counter->weight = (uint64_t)(MIN_OF(weight, LARGEST_WEIGHT) + 0.5);
    }
}

static uint64_t add_counts(uint64_t sum, uint64_t count)
{
    return sum + MIN_OF(count, INT64_MAX - sum);
}

static bool warn_of_limits(struct sb1250_run *run, const struct group *group)
{
    struct source *source = run->source;
    const struct sb1250_counter *counter = group->first;
    uint64_t shortest = counter->period;
    for (unsigned slot = 0; slot < SB1250_SLOTS; slot++)
        if (group->members[slot])
            shortest = MIN_OF(shortest, group->members[slot]->period);
    bool ok =
        !counter->uses_pointer ||
        source_warn(source, "doubtful-event",
                    "the samples of %s hold the address in CP0 register 22, which need not be "
                    "that of the instruction",
                    counter->event->name);
    if (shortens_periods(run) && shortest < JITTER)
        ok &= source_warn(source, "doubtful-event",
                          "the weights of %s cannot be trusted: the driver shortens each period by "
                          "up to 4095, and this one is %" PRIu64,
                          counter->event->name, shortest);
    return ok;
}

static enum profio_status define_group(struct sb1250_run *run, const struct group *group,
                                       struct profio_error *error)
{
    unsigned code = group->first->code;
    const struct name *known = find_name(code);
    char label[16], doubt[128];
    snprintf(label, sizeof label, "SB1:0x%02x", code);
    const char *why = !known                                 ? NULL
                      : run->is_first_pass && code != CYCLES ? "the names are those of pass 2 parts"
                                                             : known->doubt;
    snprintf(doubt, sizeof doubt, "its code is 0x%02x, and %s", code, why ? why : "");

    struct profio_event draft = {.name = known ? known->name : label,
                                 .unit = "events",
                                 .sampled = true,
                                 .unnamed = !known,
                                 .counts_lost = run->has_drops,
                                 .scope = PROFIO_SCOPE_SYSTEM,
                                 .weights_include_lost = true};
    uint64_t dropped = 0, total = 0, requested = group->first->period;
    for (unsigned slot = 0; slot < SB1250_SLOTS; slot++) {
        const struct sb1250_counter *counter = group->members[slot];
        if (!counter)
            continue;
        dropped = add_counts(dropped, counter->dropped);
        total = add_counts(total, MAX_OF(counter->total, counter->found + counter->dropped));
        requested = counter->period == requested ? requested : 0;
    }
    draft.period = stated_period(run, requested);
    struct detail_list details = {0};
    details_add_hex(&details, "hw_code", code);
    details_add_text(&details, "description", known ? known->description : NULL);
    if (requested != draft.period)
        details_add_count(&details, "requested_period", requested);
    if (run->has_drops)
        details_add_count(&details, "interrupts", total);
    draft.details = details_of(&details);

    struct profio_event *event;
    enum profio_status status =
        source_emit_event(run->source, &draft, why ? doubt : NULL, &event, error);
    if (status != PROFIO_OK)
        return status;
    for (unsigned slot = 0; slot < SB1250_SLOTS; slot++)
        if (group->members[slot])
            group->members[slot]->event = event;
    set_weights(run, group);
    return fail_memory_unless(
        warn_of_limits(run, group) &&
            (dropped == 0 || source_emit_lost(run->source, event, (int64_t)dropped)),
        error);
}

/* For samples of a counter that no slot table describes. */
static enum profio_status define_unknown(struct sb1250_run *run, unsigned slot, unsigned index,
                                         struct profio_error *error)
{
    struct sb1250_counter *counter = &run->counters[slot][index];
    char label[32];
    snprintf(label, sizeof label, "slot%u.counter%u", slot, index);
    if (run->has_slots &&
        !warnings_add(&run->source->warnings, "damaged", SEVERE, NULL,
                      "%s: there are samples of %s, which the slot table does not use; %s",
                      run->source->name, label,
                      run->source->settings.own[SB1250_SET_REQUEST].text && run->form == FORM_STREAM
                          ? "the request must be that of another run"
                          : "the capture is damaged"))
        return fail_memory(error);
    struct profio_event draft = {.name = label,
                                 .unit = "samples",
                                 .sampled = true,
                                 .counts_lost = run->has_drops,
                                 .scope = PROFIO_SCOPE_SYSTEM};
    counter->weight = 1;
    enum profio_status status =
        source_emit_event(run->source, &draft, NULL, &counter->event, error);
    if (status == PROFIO_OK && counter->dropped > 0 &&
        !source_emit_lost(run->source, counter->event, (int64_t)add_counts(0, counter->dropped)))
        return fail_memory(error);
    return status;
}

uint64_t sb1250_count_drained(const struct sb1250_run *run)
{
    uint64_t absent = 0;
    for (unsigned slot = 0; slot < run->slots; slot++) {
        for (unsigned i = 0; i < SB1250_COUNTERS; i++) {
            const struct sb1250_counter *counter = &run->counters[slot][i];
            uint64_t kept = counter->total - MIN_OF(counter->dropped, counter->total);
            absent = add_counts(absent, kept - MIN_OF(counter->found, kept));
        }
    }
    return absent;
}

static bool warn_of_gaps(struct sb1250_run *run)
{
    struct source *source = run->source;
    bool ok = true;
    if (!run->has_slots)
        ok &= source_warn(source, "unnamed-event",
                          "a stream does not say what its counters counted, or how often, so each "
                          "sample weighs 1; give the bytes that were sent with --set request=FILE");
    if (run->has_slots && !shortens_periods(run) && text_compare(run->system, "linux") != 0)
        ok &= source_warn(
            source, "doubtful-event",
            "the weights assume whole periods. If the driver of %s shortens them as that "
            "of VxWorks does, each is about 2048 too high",
            run->system ? run->system : "this unknown system");
    uint64_t absent = run->form == FORM_DUMP ? sb1250_count_drained(run) : 0;
    if (absent > 0)
        ok &= source_warn(source, "partial-capture",
                          "the driver took %" PRIu64 " further samples that are not in the dump; "
                          "a buffer's samples leave it when they are drained",
                          absent);
    return ok;
}

enum profio_status sb1250_define_events(struct sb1250_run *run, struct profio_error *error)
{
    enum profio_status status = PROFIO_OK;
    for (unsigned slot = 0; slot < SB1250_SLOTS; slot++) {
        for (unsigned i = 0; status == PROFIO_OK && i < SB1250_COUNTERS; i++) {
            struct sb1250_counter *counter = &run->counters[slot][i];
            if (counter->in_use && !counter->event) {
                struct group group = gather_group(run, counter);
                status = define_group(run, &group, error);
            } else if (!counter->in_use &&
                       (counter->found > 0 || (!run->has_slots && counter->dropped > 0))) {
                status = define_unknown(run, slot, i, error);
            }
        }
    }
    return status == PROFIO_OK ? fail_memory_unless(warn_of_gaps(run), error) : status;
}
