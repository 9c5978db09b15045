#include "writers/tables/json_members.h"

#include <string.h>

#include "views/diff/diff.h"
#include "views/trend/trend.h"

enum {
    MOST_WARNINGS_OF_A_CODE = 5
};

void json_put_labels(struct json *json)
{
    json_open(json, "labels", '{');
    for (size_t i = 0; i < table_count(&json->writer->labels); i++) {
        struct label label = writer_label(json->writer, i);
        cells_text(&json->cells, label.key, label.value);
        json_flush(json);
    }
    json_close(json);
}

void json_put_ledger(struct json *json, const struct profio_event_totals *totals)
{
    const struct profio_chains *chains = totals->chains;
    JSON_OBJECT_OF(json, "ledger", describe_ledger(&json->cells, totals->ledger));
    if (chains)
        JSON_OBJECT_OF(json, "chains", describe_chains(&json->cells, chains));
    else
        cells_text(&json->cells, "chains", NULL);
    cells_flag(&json->cells, "totals_are_lower_bounds", chains && chains->totals_are_lower_bounds);
}

/* Items of the open array. `side` is NULL but in a diff. */
static void put_captures(struct json *json, const struct profio_profile *profile, const char *side)
{
    const struct profio_capture *capture;
    for (size_t i = 0; (capture = profio_profile_capture(profile, i)) != NULL; i++) {
        json_open(json, NULL, '{');
        if (side)
            cells_text(&json->cells, "side", side);
        describe_shared_capture(&json->cells, capture);
        json_close(json);
    }
}

static bool is_past_limit(struct json *json, struct table *counts, const char *code)
{
    size_t *count = table_get(counts, code, strlen(code), sizeof *count, NULL);
    writer_require(json->writer, count);
    return count && ++*count > MOST_WARNINGS_OF_A_CODE;
}

/* Whose warnings they are, in a diff or a trend. */
struct owner {
    const char *key, *name;
};

static const struct owner no_owner;

/* A page lists only the first few of each code, and counts the rest. */
static void put_warnings(struct json *json, const struct warnings *warnings, struct owner owner,
                         size_t *left_out)
{
    struct table counts = {0};
    const struct profio_warning *warning;
    for (size_t i = 0; (warning = warnings_at(warnings, i)) != NULL; i++) {
        if (json->style == JSON_IN_SCRIPT && is_past_limit(json, &counts, warning->code)) {
            ++*left_out;
            continue;
        }
        json_open(json, NULL, '{');
        if (owner.key)
            cells_text(&json->cells, owner.key, owner.name);
        describe_warning(&json->cells, warning);
        json_close(json);
    }
    table_free(&counts);
}

static void end_warnings(struct json *json, size_t left_out)
{
    json_close(json);
    if (json->style == JSON_IN_SCRIPT)
        cells_count(&json->cells, "warnings_left_out", left_out);
}

void json_put_captures(struct json *json, const struct profio_profile *profile)
{
    json_open(json, "captures", '[');
    put_captures(json, profile, NULL);
    json_close(json);
}

void json_put_warnings(struct json *json, const struct profio_profile *profile,
                       const struct warnings *further)
{
    size_t left_out = 0;
    json_open(json, "warnings", '[');
    put_warnings(json, &profile->warnings, no_owner, &left_out);
    put_warnings(json, further, no_owner, &left_out);
    end_warnings(json, left_out);
}

void json_put_diff_captures(struct json *json, const struct profio_diff *diff)
{
    json_open(json, "captures", '[');
    for (enum side side = BEFORE; side < SIDES; side++)
        put_captures(json, diff->sides[side].profile, side_name(side));
    json_close(json);
}

void json_put_verdict(struct json *json, const struct profio_diff_event *event)
{
    json_flush(json);
    describe_diff_event(&json->cells, event);
    JSON_OBJECT_OF(json, "total", describe_diff_total(&json->cells, event));
}

void json_put_diff_warnings(struct json *json, const struct profio_diff *diff)
{
    size_t left_out = 0;
    json_open(json, "warnings", '[');
    for (enum side side = BEFORE; side < SIDES; side++)
        put_warnings(json, &diff->sides[side].profile->warnings,
                     (struct owner){"side", side_name(side)}, &left_out);
    put_warnings(json, &json->writer->warnings, no_owner, &left_out);
    end_warnings(json, left_out);
}

static void put_points(struct json *json, const char *key, const struct profio_trend_point *points,
                       size_t count, size_t offset)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < count; i++) {
        if (points[i].runs > 0)
            json_put_real(json, *(const double *)(const void *)((const char *)&points[i] + offset));
        else
            json_put_text(json, NULL);
    }
    json_close(json);
}

static void put_trend_row(struct json *json, const char *key, const struct profio_trend_row *row,
                          size_t count)
{
    json_open(json, key, '{');
    if (row->function) {
        describe_function_name(&json->cells, row->function);
        cells_text(&json->cells, "image", row->function->image);
    }
    put_points(json, "costs", row->points, count, offsetof(struct profio_trend_point, cost));
    put_points(json, "lowest", row->points, count, offsetof(struct profio_trend_point, lowest));
    put_points(json, "highest", row->points, count, offsetof(struct profio_trend_point, highest));
    put_points(json, "shares", row->points, count, offsetof(struct profio_trend_point, share));
    json_open(json, "changes", '[');
    for (const struct profio_trend_change *change = row->changes; change; change = change->next)
        JSON_OBJECT_OF(json, NULL, describe_trend_change(&json->cells, change));
    json_close(json);
    json_close(json);
}

static void put_trend_events(struct json *json, const struct profio_trend *trend, size_t top)
{
    json_open(json, "events", '[');
    for (size_t i = 0; i < trend->events.count; i++) {
        const struct event_trend *event = &trend->events.items[i];
        json_open(json, NULL, '{');
        cells_text(&json->cells, "name", event->event.event->name);
        cells_text(&json->cells, "unit", event->event.measure.unit);
        describe_measure(&json->cells, &event->event.measure);
        put_trend_row(json, "total", &event->event.total, trend->count);
        json_open(json, "rows", '[');
        for (size_t row = 0; row < event->row_count && writer_goes_on(json->writer); row++)
            if (trend_shows_row(event, row, top))
                put_trend_row(json, NULL, &event->rows[row], trend->count);
        json_close(json);
        json_close(json);
    }
    json_close(json);
}

void json_put_trend(struct json *json, const struct profio_trend *trend, size_t top)
{
    json_open(json, "builds", '[');
    for (size_t i = 0; i < trend->count; i++) {
        json_open(json, NULL, '{');
        describe_build(&json->cells, &trend->list[i], "name");
        cells_count(&json->cells, "runs", trend->list[i].profile->shared.captures.count);
        json_put_captures(json, trend->list[i].profile);
        json_close(json);
    }
    json_close(json);
    put_trend_events(json, trend, top);
    size_t left_out = 0;
    json_open(json, "warnings", '[');
    for (size_t i = 0; i < trend->count; i++)
        put_warnings(json, &trend->list[i].profile->warnings,
                     (struct owner){"build", trend->list[i].name}, &left_out);
    put_warnings(json, &json->writer->warnings, no_owner, &left_out);
    end_warnings(json, left_out);
}
