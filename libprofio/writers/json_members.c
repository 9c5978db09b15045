#include "writers/json_members.h"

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

void json_put_ledger(struct json *json, const struct profio_ledger *ledger)
{
    JSON_OBJECT_OF(json, "ledger", describe_ledger(&json->cells, ledger));
}

/* Items of the open array. `side` is NULL but in a diff. */
static void put_captures(struct json *json, const struct profio_profile *profile, const char *side)
{
    const struct profio_capture *capture;
    for (size_t i = 0; (capture = profio_profile_capture(profile, i)) != NULL; i++) {
        json_open(json, NULL, '{');
        if (side)
            cells_text(&json->cells, "side", side);
        describe_capture(&json->cells, capture);
        json_close(json);
    }
}

static void put_warnings(struct json *json, const struct warnings *warnings, const char *side)
{
    for (size_t i = 0; warnings_at(warnings, i); i++) {
        json_open(json, NULL, '{');
        if (side)
            cells_text(&json->cells, "side", side);
        describe_warning(&json->cells, warnings_at(warnings, i));
        json_close(json);
    }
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
    json_open(json, "warnings", '[');
    put_warnings(json, &profile->warnings, NULL);
    put_warnings(json, further, NULL);
    json_close(json);
}

void json_put_diff_captures(struct json *json, const struct diff *diff)
{
    json_open(json, "captures", '[');
    for (enum side side = BEFORE; side < SIDES; side++)
        put_captures(json, diff->profiles[side], side_name(side));
    json_close(json);
}

void json_put_diff_warnings(struct json *json, const struct diff *diff)
{
    json_open(json, "warnings", '[');
    for (enum side side = BEFORE; side < SIDES; side++)
        put_warnings(json, &diff->profiles[side]->warnings, side_name(side));
    put_warnings(json, diff->warnings, NULL);
    json_close(json);
}
