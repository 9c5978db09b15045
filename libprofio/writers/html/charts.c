/* The counters in the report: each event over time, and its totals by place. */
#include "views/counters/counters.h"
#include "writers/html/html.h"

/* Sampled events are charted by their samples, and counters by their estimates. */
static double chart_value(const struct counter_row *row, const struct tally *tally)
{
    return counter_is_level(row)        ? tally_average(tally)
           : row->kind == SERIES_DELTAS ? tally->estimate
                                        : (double)tally->readings;
}

static void put_row(struct json *json, const struct profio_counters *counters,
                    const struct counter_row *row)
{
    static const char *const kinds[] = {"delta", "level", "kernel", "user"};
    struct profio_counter counter = counter_of(counters, row, NULL);
    json_open(json, NULL, '{');
    cells_text(&json->cells, "event", counter.event->name);
    cells_text(&json->cells, "unit", counter.event->unit);
    cells_text(&json->cells, "kind", kinds[row->kind]);
    describe_place(&json->cells, counter.place);
    describe_figures(&json->cells, &counter);
    json_open(json, "points", '[');
    for (size_t i = 0; counters->by == PROFIO_COUNTERS_BY_EVENT && i < row->points.count; i++) {
        const struct counter_point *point = row->points.items[i];
        json_put_count(json, point->interval);
        json_put_real(json, chart_value(row, &point->figures.tally));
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
    static const char *const keys[] = {"activity", "series", "places"};
    cells_count(&html->json.cells, "interval_ns", profile->readings.interval_ns);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct profio_counters *counters;
        enum profio_counters_by by = i < 2 ? PROFIO_COUNTERS_BY_EVENT : PROFIO_COUNTERS_BY_PLACE;
        enum profio_status status = i == 0 ? counters_create_of_samples(profile, &counters, error)
                                           : profio_counters_create(profile, by, &counters, error);
        if (status != PROFIO_OK)
            return status;
        put_rows(&html->json, keys[i], counters);
        if (by == PROFIO_COUNTERS_BY_PLACE) /* a ratio holds only where both events were counted */
            put_ratios(&html->json, counters);
        profio_counters_free(counters);
    }
    return PROFIO_OK;
}
