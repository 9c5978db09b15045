#include "writers/tables/json_members.h"

#include <string.h>

#include "views/diff/diff.h"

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

/* A page lists only the first few of each code, and counts the rest. */
static void put_warnings(struct json *json, const struct warnings *warnings, const char *side,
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
        if (side)
            cells_text(&json->cells, "side", side);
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
    put_warnings(json, &profile->warnings, NULL, &left_out);
    put_warnings(json, further, NULL, &left_out);
    end_warnings(json, left_out);
}

void json_put_diff_captures(struct json *json, const struct profio_diff *diff)
{
    json_open(json, "captures", '[');
    for (enum side side = BEFORE; side < SIDES; side++)
        put_captures(json, diff->profiles[side], side_name(side));
    json_close(json);
}

void json_put_diff_warnings(struct json *json, const struct profio_diff *diff)
{
    size_t left_out = 0;
    json_open(json, "warnings", '[');
    for (enum side side = BEFORE; side < SIDES; side++)
        put_warnings(json, &diff->profiles[side]->warnings, side_name(side), &left_out);
    put_warnings(json, &json->writer->warnings, NULL, &left_out);
    end_warnings(json, left_out);
}
