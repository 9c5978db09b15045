/* The members that JSON documents and the HTML report share. */
#ifndef WRITERS_TABLES_JSON_MEMBERS_H
#define WRITERS_TABLES_JSON_MEMBERS_H

#include "writers/core/json_stream.h"
#include "writers/tables/describe.h"

void json_put_labels(struct json *json);
void json_put_ledger(struct json *json, const struct profio_event_totals *totals);
void json_put_captures(struct json *json, const struct profio_profile *profile);

/* `further` has a view's own warnings. */
void json_put_warnings(struct json *json, const struct profio_profile *profile,
                       const struct warnings *further);

void json_put_diff_captures(struct json *json, const struct profio_diff *diff);
void json_put_diff_warnings(struct json *json, const struct profio_diff *diff);

/* How an event of a diff was judged, and what became of its total. */
void json_put_verdict(struct json *json, const struct profio_diff_event *event);

/* Its builds, events and warnings. Each event has its `top` hottest rows and those that changed. */
void json_put_trend(struct json *json, const struct profio_trend *trend, size_t top);

#endif
