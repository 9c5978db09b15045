#include "views/report.h"

#include <string.h>

#include "base/error.h"

static bool has_same_captures(const struct report *report, const struct event_report *a,
                              const struct event_report *b)
{
    const struct profile_event *left = table_at(&report->profile->events, a->totals->event->index);
    const struct profile_event *right = table_at(&report->profile->events, b->totals->event->index);
    return left->captures == right->captures;
}

static bool add_rows(struct report *report, const struct event_report *source)
{
    const struct profio_event *event = source->totals->event;
    const struct profio_row *row;
    for (size_t i = 0; (row = profio_flat_row(source->flat, i)) != NULL; i++) {
        if (row->self == 0)
            continue;
        struct bytes key = flat_row_key(row);
        struct ratio_row *sums =
            table_get(&report->ratio_rows, key.data, key.size, sizeof *sums, NULL);
        if (!sums)
            return false;
        double variance = event->sampled ? flat_row_squares(row) : 0;
        sums->row = sums->row ? sums->row : row;
        amounts_add(&sums->amounts, event, (double)row->self, variance);
        amounts_add(&report->whole, event, (double)row->self, variance);
    }
    return true;
}

/* Takes the first event of each measure. Events that come from different captures ran for different
 * times, and their ratio would mean nothing. */
static void choose_events(struct report *report, const struct event_report **chosen)
{
    const struct event_report *first = NULL;
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        for (size_t i = 0; !chosen[measure] && i < report->events.count; i++) {
            const struct event_report *event = &report->events.items[i];
            if (measure_of(event->totals->event) == measure && event->totals->ledger->read > 0 &&
                (!first || has_same_captures(report, first, event)))
                chosen[measure] = event;
        }
        first = first ? first : chosen[measure];
        report->whole.has[measure] = chosen[measure] != NULL;
    }
}

static bool compute_ratios(struct report *report)
{
    const struct event_report *chosen[MEASURE_COUNT] = {0};
    choose_events(report, chosen);
    struct fraction fraction;
    for (size_t ratio = 0; ratio < RATIO_COUNT; ratio++)
        if (ratio_fraction(ratio, &report->whole, &fraction) &&
            !vector_push(&report->ratios, ratio))
            return false;
    for (size_t measure = 0; report->ratios.count > 0 && measure < MEASURE_COUNT; measure++)
        if (chosen[measure] && !add_rows(report, chosen[measure]))
            return false;
    for (size_t i = 0; i < table_count(&report->ratio_rows); i++) {
        struct ratio_row *row = table_at(&report->ratio_rows, i);
        memcpy(row->amounts.has, report->whole.has, sizeof row->amounts.has);
    }
    return true;
}

enum profio_status report_compute(struct report *report, struct profio_error *error)
{
    enum profio_status status = profile_check_finished(report->profile, error);
    const struct profio_event_totals *totals;
    for (size_t i = 0; status == PROFIO_OK && (totals = profio_profile_event(report->profile, i));
         i++) {
        if (!totals->selected)
            continue;
        if (!vector_push(&report->events, (struct event_report){totals, NULL}))
            return fail_memory(error);
        status = profio_flat_create(report->profile, i, report->by,
                                    &report->events.items[report->events.count - 1].flat, error);
    }
    return status != PROFIO_OK || compute_ratios(report) ? status : fail_memory(error);
}

void report_free(struct report *report)
{
    for (size_t i = 0; i < report->events.count; i++)
        profio_flat_free(report->events.items[i].flat);
    free(report->events.items);
    free(report->ratios.items);
    table_free(&report->ratio_rows);
}
