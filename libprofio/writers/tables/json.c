/* profio's own JSON documents. share/profio.schema.json describes them. */
#include "views/annotation/annotation.h"
#include "views/calls/callgraph.h"
#include "views/calls/callsites.h"
#include "views/counters/counters.h"
#include "views/diff/diff.h"
#include "views/timeline/timeline.h"
#include "writers/tables/json_members.h"

static void start_document(struct json *json, const char *schema,
                           const struct profio_profile *profile)
{
    json_open(json, NULL, '{');
    cells_text(&json->cells, "schema", schema);
    json_put_captures(json, profile);
    json_put_labels(json);
}

static void end_document(struct json *json, const struct profio_profile *profile,
                         const struct warnings *further)
{
    json_put_warnings(json, profile, further);
    json_close(json);
}

static void open_event(struct json *json, const struct profio_event_totals *totals)
{
    json_open(json, NULL, '{');
    describe_event(&json->cells, totals);
    json_put_ledger(json, totals);
}

static void put_events(struct json *json, const char *key, const struct profio_profile *profile,
                       bool selected)
{
    json_open(json, key, '[');
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(profile, i)) != NULL; i++) {
        if (totals->selected != selected)
            continue;
        open_event(json, totals);
        json_close(json);
    }
    json_close(json);
}

/* Closes an array and the object whose last member it is. */
static void close_both(struct json *json)
{
    json_close(json);
    json_close(json);
}

/* Closes `events` too. */
static void end_view(struct json *json, const struct profio_profile *profile,
                     const struct warnings *further)
{
    json_close(json);
    put_events(json, "excluded_events", profile, false);
    end_document(json, profile, further);
}

static void put_ratio(struct json *json, const struct report *report, size_t index)
{
    size_t ratio = report->ratios.items[index];
    json_open(json, NULL, '{');
    cells_text(&json->cells, "name", ratio_name(ratio));
    describe_fraction(&json->cells, ratio, report->whole[index]);
    json_open(json, "rows", '[');
    for (size_t i = 0; i < table_count(&report->ratio_rows); i++) {
        const struct ratio_row *row = table_at(&report->ratio_rows, i);
        json_open(json, NULL, '{');
        describe_row_key(&json->cells, row->row, &report->keys);
        describe_fraction(&json->cells, ratio, row->fractions[index]);
        json_close(json);
    }
    close_both(json);
}

static void put_waiters(struct json *json, const struct profio_flat *waiters,
                        const struct keys *keys)
{
    json_open(json, "waiters", '[');
    const struct profio_row *row;
    for (size_t i = 0; (row = profio_flat_row(waiters, i)) != NULL; i++)
        JSON_OBJECT_OF(json, NULL, describe_waiter(&json->cells, row, keys));
    json_close(json);
}

static void write_report(struct profio_writer *writer, const struct report *report)
{
    struct json json = json_start(writer, JSON_LINES);
    start_document(&json, "profio.report/1", report->profile);
    if (keys_have(&report->keys, PROFIO_BY_TIME))
        cells_count(&json.cells, "interval_ns", report->keys.interval_ns);
    json_open(&json, "events", '[');
    for (size_t i = 0; i < report->events.count; i++) {
        const struct event_report *event = &report->events.items[i];
        open_event(&json, event->totals);
        if (event->waiters)
            put_waiters(&json, event->waiters, &report->keys);
        json_open(&json, "rows", '[');
        const struct profio_row *row;
        for (size_t j = 0; (row = profio_flat_row(event->flat, j)) != NULL; j++) {
            json_open(&json, NULL, '{');
            describe_row(&json.cells, row, &report->keys, event->totals->has_noise);
            describe_row_source(&json.cells, row, &report->keys);
            describe_hook_cost(&json.cells, event->totals->event, row->hook_weight, row->self);
            json_close(&json);
        }
        close_both(&json);
    }
    json_close(&json);
    json_open(&json, "ratios", '[');
    for (size_t i = 0; i < report->ratios.count; i++)
        put_ratio(&json, report, i);
    end_view(&json, report->profile, &writer->warnings);
}

static void put_counter_row(struct json *json, const struct profio_counters *counters,
                            const struct counter_row *row)
{
    struct profio_counter counter = counter_of(counters, row, NULL);
    json_open(json, NULL, '{');
    describe_counter_key(&json->cells, &counter);
    describe_figures(&json->cells, &counter);
    describe_hook_cost(&json->cells, counter.event, counter.hook_weight, counter.total);
    if (counters->profile->readings.interval_ns) {
        json_open(json, "series", '[');
        for (size_t i = 0; i < row->points.count; i++) {
            struct profio_counter point = counter_of(counters, row, row->points.items[i]);
            json_open(json, NULL, '{');
            cells_signed(&json->cells, "time_ns", point.time_ns);
            describe_figures(&json->cells, &point);
            json_close(json);
        }
        json_close(json);
    }
    json_close(json);
}

static void put_counted_event(struct json *json, const struct profio_counters *counters,
                              const struct profio_event_totals *totals)
{
    json_open(json, NULL, '{');
    describe_counted_event(&json->cells, totals);
    json_open(json, "rows", '[');
    for (const struct counter_row *row = counters->first_rows[totals->event->index]; row;
         row = row->next)
        put_counter_row(json, counters, row);
    close_both(json);
}

static void write_counters(struct profio_writer *writer, const struct profio_counters *counters)
{
    struct json json = json_start(writer, JSON_LINES);
    const struct profio_profile *profile = counters->profile;
    start_document(&json, "profio.counters/1", profile);
    cells_count(&json.cells, "interval_ns", profile->readings.interval_ns);
    cells_last_if(&json.cells, profile->readings.interval_ns != 0);
    json_open(&json, "events", '[');
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(profile, i)) != NULL; i++)
        if (totals->selected && !totals->event->sampled)
            put_counted_event(&json, counters, totals);
    json_close(&json);
    json_open(&json, "ratios", '[');
    const struct profio_ratio *ratio;
    for (size_t i = 0; (ratio = profio_counters_ratio(counters, i)) != NULL; i++) {
        json_open(&json, NULL, '{');
        cells_text(&json.cells, "name", ratio->name);
        describe_place(&json.cells, ratio->place);
        cells_real(&json.cells, "value", ratio->value);
        json_close(&json);
    }
    json_close(&json);
    end_document(&json, profile, &writer->warnings);
}

static void write_info(struct profio_writer *writer, const struct profio_profile *profile,
                       const struct inventory *inventory)
{
    struct json json = json_start(writer, JSON_LINES);
    json_open(&json, NULL, '{');
    cells_text(&json.cells, "schema", "profio.info/1");
    json_open(&json, "captures", '[');
    for (size_t i = 0; profio_profile_capture(profile, i); i++)
        JSON_OBJECT_OF(&json, NULL,
                       describe_capture(&json.cells, profio_profile_capture(profile, i)));
    json_close(&json);
    json_put_labels(&json);
    put_events(&json, "events", profile, true);
    json_open(&json, "processes", '[');
    for (size_t i = 0; i < inventory->processes.count; i++)
        JSON_OBJECT_OF(&json, NULL, describe_process(&json.cells, &inventory->processes.items[i]));
    json_close(&json);
    json_open(&json, "images", '[');
    for (size_t i = 0; i < inventory->images.count; i++)
        JSON_OBJECT_OF(&json, NULL, describe_image(&json.cells, &inventory->images.items[i]));
    end_view(&json, profile, &writer->warnings);
}

static void write_record(struct profio_writer *writer, const struct profio_record *record)
{
    struct json json = json_start(writer, JSON_ONE_LINE);
    JSON_OBJECT_OF(&json, NULL, describe_record(&json.cells, record));
}

static void write_sample(struct profio_writer *writer, const struct named_sample *sample,
                         struct profio_names *names)
{
    (void)names;
    struct json json = json_start(writer, JSON_ONE_LINE);
    json_open(&json, NULL, '{');
    describe_named_sample(&json.cells, sample);
    json_open(&json, "frames", '[');
    for (const struct profio_frame *frame = sample->stack.frames; frame; frame = frame->caller)
        JSON_OBJECT_OF(&json, NULL, describe_frame(&json.cells, frame));
    close_both(&json);
}

static void write_symbol(struct profio_writer *writer, const struct profio_symbol *symbol,
                         size_t log_line)
{
    struct json json = json_start(writer, JSON_ONE_LINE);
    json_open(&json, NULL, '{');
    describe_symbol(&json.cells, symbol, log_line);
    describe_symbol_start(&json.cells, symbol);
    json_open(&json, "inlined", '[');
    for (const struct profio_inlined *inlined = symbol->inlined; inlined; inlined = inlined->outer)
        JSON_OBJECT_OF(&json, NULL, describe_inlined(&json.cells, inlined));
    close_both(&json);
}

static void put_annotated(struct json *json, const struct profio_annotated *annotated)
{
    const struct profio_line *line;
    const struct profio_instruction *instruction;
    json_open(json, NULL, '{');
    describe_annotated(&json->cells, annotated);
    json_open(json, "lines", '[');
    for (size_t i = 0; (line = profio_annotated_line(annotated, i)) != NULL; i++)
        JSON_OBJECT_OF(json, NULL, describe_line(&json->cells, line));
    json_close(json);
    json_open(json, "instructions", '[');
    for (size_t i = 0; (instruction = profio_annotated_instruction(annotated, i)) != NULL; i++)
        JSON_OBJECT_OF(json, NULL,
                       describe_instruction(&json->cells, annotated->function, instruction));
    close_both(json);
}

static void write_annotation(struct profio_writer *writer,
                             const struct profio_annotation *annotation)
{
    struct json json = json_start(writer, JSON_LINES);
    start_document(&json, "profio.annotate/1", annotation->profile);
    json_open(&json, "events", '[');
    const struct profio_event_totals *totals;
    for (size_t event = 0; (totals = profio_profile_event(annotation->profile, event)) != NULL;
         event++) {
        if (!annotation_has_event(totals))
            continue;
        open_event(&json, totals);
        json_open(&json, "rows", '[');
        const struct profio_annotated *annotated;
        for (size_t i = 0; (annotated = profio_annotation_function(annotation, event, i)) != NULL;
             i++)
            put_annotated(&json, annotated);
        close_both(&json);
    }
    end_view(&json, annotation->profile, &annotation->warnings);
}

static void put_event_sites(struct json *json, const struct profio_callsites *callsites,
                            const struct event_sites *event)
{
    cells_flag(&json->cells, "has_callers", event->has_callers);
    json_open(json, "callees", '[');
    for (size_t i = 0; i < event->callees.count; i++)
        JSON_OBJECT_OF(json, NULL, describe_callee(&json->cells, event->callees.items[i]));
    json_close(json);
    json_open(json, "rows", '[');
    const struct profio_site *site;
    for (size_t i = 0; i < event->callees.count; i++)
        for (size_t j = 0; (site = callsites_next_row(callsites, event->callees.items[i], &j));)
            JSON_OBJECT_OF(json, NULL, describe_site(&json->cells, site));
    close_both(json);
}

static void write_callsites(struct profio_writer *writer, const struct profio_callsites *callsites)
{
    struct json json = json_start(writer, JSON_LINES);
    start_document(&json, "profio.callsites/1", callsites->profile);
    json_open(&json, "events", '[');
    for (const struct profio_event_totals *totals = NULL;
         (totals = profile_next_selected(callsites->profile, totals));) {
        open_event(&json, totals);
        put_event_sites(&json, callsites, &callsites->events[totals->event->index]);
    }
    end_view(&json, callsites->profile, &writer->warnings);
}

static void write_callgraph(struct profio_writer *writer, const struct profio_callgraph *callgraph)
{
    struct json json = json_start(writer, JSON_LINES);
    start_document(&json, "profio.callgraph/1", callgraph->profile);
    cells_text(&json.cells, "tree", callgraph->of_callers ? "callers" : "callees");
    json_open(&json, "events", '[');
    for (const struct profio_event_totals *totals = NULL;
         (totals = profile_next_selected(callgraph->profile, totals));) {
        struct branch_walk walk;
        open_event(&json, totals);
        describe_tree(&json.cells, callgraph_start_walk(callgraph, totals->event->index, &walk));
        json_open(&json, "rows", '[');
        for (const struct profio_node *node;
             writer_goes_on(writer) && (node = callgraph_next_node(callgraph, &walk));) {
            json_open(&json, NULL, '{');
            describe_node(&json.cells, node, walk.index, totals->weight);
            if (callgraph->keys.count > 0)
                describe_node_kind(&json.cells, node);
            json_close(&json);
        }
        writer_require(writer, branch_walk_end(&walk));
        close_both(&json);
    }
    end_view(&json, callgraph->profile, &writer->warnings);
}

static void put_stretches(struct json *json, const char *key, const struct profio_track *track,
                          const struct profio_stretch *(*at)(const struct profio_track *, size_t))
{
    json_open(json, key, '[');
    const struct profio_stretch *stretch;
    for (size_t i = 0; (stretch = at(track, i)) != NULL; i++)
        JSON_OBJECT_OF(json, NULL, describe_stretch(&json->cells, stretch));
    json_close(json);
}

static void write_timeline(struct profio_writer *writer, const struct profio_timeline *timeline)
{
    struct json json = json_start(writer, JSON_LINES);
    start_document(&json, "profio.timeline/1", timeline->profile);
    cells_signed(&json.cells, "start_ns", timeline->axis.start_ns);
    cells_signed(&json.cells, "interval_ns", timeline->axis.interval_ns);
    cells_count(&json.cells, "intervals", timeline->axis.intervals);
    json_open(&json, "lost", '[');
    for (size_t i = 0; i < timeline->losses.count; i++)
        JSON_OBJECT_OF(&json, NULL, describe_loss(&json.cells, &timeline->losses.items[i]));
    json_close(&json);
    json_open(&json, "events", '[');
    for (const struct profio_event_totals *totals = NULL;
         (totals = profile_next_selected(timeline->profile, totals));) {
        open_event(&json, totals);
        json_open(&json, "rows", '[');
        const struct profio_track *track;
        for (size_t i = 0; (track = profio_timeline_track(timeline, totals->event->index, i));
             i++) {
            json_open(&json, NULL, '{');
            describe_track(&json.cells, track, &timeline->keys);
            put_stretches(&json, "series", track, profio_track_point);
            put_stretches(&json, "stretches", track, profio_track_stretch);
            json_close(&json);
        }
        close_both(&json);
    }
    end_view(&json, timeline->profile, &writer->warnings);
}

static void put_event_diff(struct json *json, const struct event_diff *whole)
{
    const struct profio_diff_event *event = &whole->event;
    struct profile_event both;
    diff_join_sides(whole, &both);
    open_event(json, &both.totals);
    json_put_verdict(json, event);
    for (enum side side = BEFORE; side < SIDES; side++) {
        json_open(json, side_name(side), '{');
        describe_event(&json->cells, event->totals[side]);
        describe_diff_side(&json->cells, event, side);
        json_put_ledger(json, event->totals[side]);
        json_close(json);
    }
    json_open(json, "rows", '[');
    for (size_t i = 0; i < whole->rows.count; i++)
        JSON_OBJECT_OF(json, NULL, describe_diff_row(&json->cells, event, &whole->rows.items[i]));
    close_both(json);
}

static void write_diff(struct profio_writer *writer, const struct profio_diff *diff)
{
    struct json json = json_start(writer, JSON_LINES);
    json_open(&json, NULL, '{');
    cells_text(&json.cells, "schema", "profio.diff/1");
    json_put_diff_captures(&json, diff);
    json_put_labels(&json);
    json_open(&json, "events", '[');
    for (size_t i = 0; i < diff->events.count; i++)
        put_event_diff(&json, &diff->events.items[i]);
    json_close(&json);
    json_put_diff_warnings(&json, diff);
    json_close(&json);
}

static void write_trend(struct profio_writer *writer, const struct profio_trend *trend)
{
    struct json json = json_start(writer, JSON_LINES);
    json_open(&json, NULL, '{');
    cells_text(&json.cells, "schema", "profio.trend/1");
    json_put_labels(&json);
    json_put_trend(&json, trend, SIZE_MAX);
    json_close(&json);
}

const struct result_writers json_writers = {.report = write_report,
                                            .counters = write_counters,
                                            .info = write_info,
                                            .record = write_record,
                                            .sample = write_sample,
                                            .symbol = write_symbol,
                                            .annotation = write_annotation,
                                            .callsites = write_callsites,
                                            .callgraph = write_callgraph,
                                            .timeline = write_timeline,
                                            .diff = write_diff,
                                            .trend = write_trend};
