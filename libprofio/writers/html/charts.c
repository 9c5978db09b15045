/* The counters in the report: each event over time, and its totals by place. */
#include "writers/html/html.h"

/* Sampled events are charted by their samples, and counters by their estimates. */
static double chart_value(const struct counter_row *row, const struct tally *tally)
{
    return counter_is_level(row)        ? tally_average(tally)
           : row->kind == SERIES_DELTAS ? tally->estimate
                                        : (double)tally->readings;
}

static void put_row(struct json *json, const struct counter_row *row, bool with_points)
{
    static const char *const kinds[] = {"delta", "level", "kernel", "user"};
    json_open(json, NULL, '{');
    cells_text(&json->cells, "event", row->totals->event->name);
    cells_text(&json->cells, "unit", row->totals->event->unit);
    cells_text(&json->cells, "kind", kinds[row->kind]);
    describe_place(&json->cells, &row->group->place);
    describe_figures(&json->cells, row, &row->figures);
    json_open(json, "points", '[');
    for (size_t i = 0; with_points && i < row->points.count; i++) {
        const struct counter_point *point = row->points.items[i];
        json_put_count(json, point->interval);
        json_put_real(json, chart_value(row, &point->figures.tally));
    }
    json_close(json);
    json_close(json);
}

static void put_ratios(struct json *json, const struct counters *counters)
{
    json_open(json, "ratios", '[');
    double value;
    for (size_t i = 0; i < counters->groups.count; i++) {
        const struct counter_group *group = counters->groups.items[i];
        for (size_t ratio = 0; ratio < RATIO_COUNT; ratio++) {
            if (!counter_ratio(group, ratio, &value))
                continue;
            json_open(json, NULL, '{');
            cells_text(&json->cells, "title", ratio_title(ratio));
            describe_place(&json->cells, &group->place);
            cells_real(&json->cells, "value", value);
            cells_flag(&json->cells, "is_share", ratio_is_share(ratio));
            json_close(json);
        }
    }
    json_close(json);
}

static enum profio_status put_counters(struct json *json, const char *key, struct counters counters,
                                       struct profio_error *error)
{
    bool is_by_event = counters.by == PROFIO_COUNTERS_BY_EVENT;
    enum profio_status status =
        counters.profile->sums_readings ? counters_compute(&counters, error) : PROFIO_OK;
    json_open(json, key, '[');
    for (size_t i = 0; counters.first_rows && i < table_count(&counters.profile->events); i++)
        for (const struct counter_row *row = counters.first_rows[i]; row; row = row->next)
            put_row(json, row, is_by_event);
    json_close(json);
    if (!is_by_event) /* a ratio holds only where both events were counted */
        put_ratios(json, &counters);
    counters_free(&counters);
    return status;
}

enum profio_status html_put_counters(struct html *html, const struct profio_profile *profile,
                                     struct profio_error *error)
{
    static const struct {
        const char *key;
        enum profio_counters_by by;
        bool of_samples;
    } parts[] = {{"activity", PROFIO_COUNTERS_BY_EVENT, true},
                 {"series", PROFIO_COUNTERS_BY_EVENT, false},
                 {"places", PROFIO_COUNTERS_BY_PLACE, false}};
    cells_count(&html->json.cells, "interval_ns", profile->readings.interval_ns);
    enum profio_status status = PROFIO_OK;
    for (size_t i = 0; status == PROFIO_OK && i < COUNT_OF(parts); i++)
        status = put_counters(&html->json, parts[i].key,
                              (struct counters){.profile = profile,
                                                .by = parts[i].by,
                                                .of_samples = parts[i].of_samples},
                              error);
    return status;
}
