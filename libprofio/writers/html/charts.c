/* The counters in the report: each event over time, and its totals by place. */
#include "views/counters/counters.h"
#include "writers/html/html.h"

/* Only the rows of threads have points, which the page adds up. */
static void put_row(struct json *json, const struct profio_counters *counters,
                    const struct counter_row *row)
{
    struct profio_counter counter = counter_of(counters, row, NULL);
    json_open(json, NULL, '{');
    cells_text(&json->cells, "event", counter.event->name);
    cells_text(&json->cells, "unit", counter.event->unit);
    describe_counter_key(&json->cells, &counter);
    describe_figures(&json->cells, &counter);
    json_open(json, "points", '[');
    for (size_t i = 0; counters->by == PROFIO_COUNTERS_BY_THREAD && i < row->points.count; i++) {
        const struct counter_point *point = row->points.items[i];
        const struct tally *tally = &point->figures.tally;
        json_put_count(json, point->interval);
        json_put_real(json, counter.is_level ? (double)tally->value : tally->estimate);
        json_put_count(json, tally->passes);
    }
    json_close(json);
    json_close(json);
}

static void put_ratios(struct json *json, const struct profio_counters *counters)
{
    json_open(json, "ratios", '[');
    const struct profio_ratio *ratio;
    for (size_t i = 0; (ratio = profio_counters_ratio(counters, i)) != NULL; i++) {
        json_open(json, NULL, '{');
        cells_text(&json->cells, "title", ratio->title);
        describe_place(&json->cells, ratio->place);
        cells_real(&json->cells, "value", ratio->value);
        cells_flag(&json->cells, "is_share", ratio->is_share);
        json_close(json);
    }
    json_close(json);
}

static void put_rows(struct json *json, const char *key, const struct profio_counters *counters)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < counters->profile->events.count; i++)
        for (const struct counter_row *row = counters->first_rows[i]; row; row = row->next)
            put_row(json, counters, row);
    json_close(json);
}

enum profio_status html_put_counters(struct html *html, const struct profio_profile *profile,
                                     struct profio_error *error)
{
    static const enum profio_counters_by groupings[] = {
        PROFIO_COUNTERS_BY_EVENT, PROFIO_COUNTERS_BY_THREAD, PROFIO_COUNTERS_BY_PLACE};
    cells_count(&html->json.cells, "interval_ns", profile->readings.interval_ns);
    for (size_t i = 0; i < COUNT_OF(groupings); i++) {
        struct profio_counters *counters;
        enum profio_status status = profio_counters_create(profile, groupings[i], &counters, error);
        if (status != PROFIO_OK)
            return status;
        /* A ratio holds only where both events were counted. */
        if (groupings[i] == PROFIO_COUNTERS_BY_PLACE)
            put_ratios(&html->json, counters);
        else
            put_rows(&html->json, i == 0 ? "counters" : "series", counters);
        profio_counters_free(counters);
    }
    return PROFIO_OK;
}
