#include "views/flat/report.h"

#include "base/error.h"
#include "base/text.h"

/* Events that were counted over the same time and code, and so can make ratios. */
struct pairing {
    const struct profio_event *first;
    const struct event_report *events[MEASURE_COUNT]; /* the first of each measure */
    struct amounts measures;                          /* only which there are */
    bool makes[RATIO_COUNT];
};

struct pairings {
    VECTOR(struct pairing) list;
    uint64_t captures;
};

static bool is_same_core_and_mode(const struct profio_event *a, const struct profio_event *b)
{
    return a->core_kind == b->core_kind && text_compare(a->conditions, b->conditions) == 0;
}

static uint64_t captures_of(const struct report *report, const struct event_report *event)
{
    return profile_event(report->profile, event->totals->event->index)->captures;
}

/* Events that come from different captures ran for different times, and their ratio would mean
 * nothing. Those of the first event count. */
static bool pair_event(const struct report *report, struct pairings *pairings,
                       const struct event_report *candidate, int measure)
{
    const struct profio_event *event = candidate->totals->event;
    if (pairings->list.count == 0)
        pairings->captures = captures_of(report, candidate);
    if (pairings->captures != captures_of(report, candidate))
        return true;
    size_t i = 0;
    while (i < pairings->list.count && !is_same_core_and_mode(pairings->list.items[i].first, event))
        i++;
    if (i == pairings->list.count &&
        !vector_push(&pairings->list, (struct pairing){.first = event}))
        return false;
    struct pairing *pairing = &pairings->list.items[i];
    if (!pairing->events[measure])
        pairing->events[measure] = candidate;
    pairing->measures.has[measure] = true;
    return true;
}

/* Events that count in every mode include what those of one mode count. */
static bool is_part_of_another(const struct pairings *pairings, const struct pairing *part,
                               size_t ratio)
{
    for (size_t i = 0; part->first->conditions && i < pairings->list.count; i++) {
        const struct pairing *whole = &pairings->list.items[i];
        if (!whole->first->conditions && whole->first->core_kind == part->first->core_kind &&
            ratio_is_possible(ratio, &whole->measures))
            return true;
    }
    return false;
}

static bool choose_ratios(struct report *report, struct pairings *pairings)
{
    for (size_t ratio = 0; ratio < RATIO_COUNT; ratio++) {
        bool is_made = false;
        for (size_t i = 0; i < pairings->list.count; i++) {
            struct pairing *pairing = &pairings->list.items[i];
            pairing->makes[ratio] = ratio_is_possible(ratio, &pairing->measures) &&
                                    !is_part_of_another(pairings, pairing, ratio);
            is_made |= pairing->makes[ratio];
        }
        if (is_made && !vector_push(&report->ratios, ratio))
            return false;
    }
    return true;
}

static bool is_used(const struct pairing *pairing)
{
    return memchr(pairing->makes, true, sizeof pairing->makes) != NULL;
}

static bool add_rows(struct report *report, const struct pairing *pairing,
                     const struct event_report *source, bool leads)
{
    size_t size = sizeof(struct ratio_row) + report->ratios.count * sizeof(struct fraction);
    const struct profio_row *row;
    for (size_t i = 0; (row = profio_flat_row(source->flat, i)) != NULL; i++) {
        if (row->self == 0)
            continue;
        struct bytes key = flat_row_key(row);
        struct ratio_row *sums = table_get(&report->ratio_rows, key.data, key.size, size, NULL);
        if (!sums)
            return false;
        sums->row = sums->row ? sums->row : row;
        sums->leading_weight += leads ? (double)row->self : 0;
        struct amounts amounts = pairing->measures;
        amounts_add(&amounts, source->totals->event, (double)row->self,
                    source->totals->has_noise ? flat_row_squares(row) : 0);
        for (size_t j = 0; j < report->ratios.count; j++) {
            if (!pairing->makes[report->ratios.items[j]])
                continue;
            ratio_add(report->ratios.items[j], &amounts, &sums->fractions[j]);
            ratio_add(report->ratios.items[j], &amounts, &report->whole[j]);
        }
    }
    return true;
}

static int compare_ratio_rows(const void *left, const void *right)
{
    const struct ratio_row *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(b->leading_weight, a->leading_weight);
    return order ? order : COMPARE(table_index(a), table_index(b));
}

/* An event that has samples on one kind of core and none on another counts as 0 there. */
static bool pair_measure(const struct report *report, struct pairings *pairings, int measure)
{
    bool ok = true, has_samples = false;
    for (size_t i = 0; ok && i < report->events.count; i++) {
        const struct event_report *event = &report->events.items[i];
        if (measure_of(event->totals->event) != measure || event->totals->ledger->read == 0)
            continue;
        has_samples = true;
        ok = pair_event(report, pairings, event, measure);
    }
    for (size_t i = 0; ok && has_samples && i < report->events.count; i++) {
        const struct event_report *event = &report->events.items[i];
        const struct profio_event *counted = event->totals->event;
        if (measure_of(counted) == measure && counted->core_kind && counted->sampled &&
            event->totals->ledger->read == 0)
            ok = pair_event(report, pairings, event, measure);
    }
    return ok;
}

static bool compute_ratios(struct report *report)
{
    struct pairings pairings = {0};
    bool ok = true;
    for (int measure = 0; ok && measure < MEASURE_COUNT; measure++)
        ok = pair_measure(report, &pairings, measure);
    ok = ok && choose_ratios(report, &pairings);
    for (size_t measure = 0; ok && measure < MEASURE_COUNT; measure++) {
        bool leads = table_count(&report->ratio_rows) == 0;
        for (size_t i = 0; ok && i < pairings.list.count; i++) {
            const struct pairing *pairing = &pairings.list.items[i];
            ok = !pairing->events[measure] || !is_used(pairing) ||
                 add_rows(report, pairing, pairing->events[measure], leads);
        }
    }
    vector_sort(&report->ratio_rows.values, compare_ratio_rows);
    free(pairings.list.items);
    return ok;
}

static enum profio_status add_event(struct report *report, const struct profile_event *source,
                                    struct profio_error *error)
{
    if (!vector_push(&report->events, (struct event_report){&source->totals, NULL, NULL}))
        return fail_memory(error);
    struct event_report *event = &report->events.items[report->events.count - 1];
    struct flat_request request = {
        .profile = report->profile, .keys = report->keys, .first = source->stacks};
    enum profio_status status = flat_make(&request, &event->flat, error);
    request.takes_waiters = source->event.measures_waits &&
                            (report->keys.set & CODE_KEYS) == 1u << PROFIO_BY_FUNCTION &&
                            event_has_callers(report->profile, source);
    return status == PROFIO_OK && request.takes_waiters
               ? flat_make(&request, &event->waiters, error)
               : status;
}

enum profio_status report_init(struct report *report, const struct profio_profile *profile,
                               const struct keys *keys, struct profio_error *error)
{
    *report = (struct report){.profile = profile, .keys = *keys};
    enum profio_status status = profile_check(profile, ANY_PROFILE, "a report", error);
    if (status == PROFIO_OK)
        status = flat_prepare(profile, &report->keys, error);
    for (size_t i = 0; status == PROFIO_OK && i < profile->events.count; i++)
        if (profile_event(profile, i)->totals.selected)
            status = add_event(report, profile_event(profile, i), error);
    return status != PROFIO_OK || compute_ratios(report) ? status : fail_memory(error);
}

void report_free(struct report *report)
{
    for (size_t i = 0; i < report->events.count; i++) {
        profio_flat_free(report->events.items[i].flat);
        profio_flat_free(report->events.items[i].waiters);
    }
    free(report->events.items);
    free(report->ratios.items);
    table_free(&report->ratio_rows);
}
