#include <jansson.h>

#include "writers/writer.h"

/* ASCII keeps every control character escaped, wherever the output goes. */
#define STYLE (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

/* These two take over `value`. jansson accepts NULL for either side, so a failed allocation needs
 * no test until the end. */
static json_t *put(struct profio_writer *writer, json_t *object, const char *key, json_t *value)
{
    bool failed = json_object_set_new_nocheck(object, key, value) != 0;
    writer->failed |= failed;
    return failed ? NULL : value;
}

static json_t *append(struct profio_writer *writer, json_t *array, json_t *value)
{
    bool failed = json_array_append_new(array, value) != 0;
    writer->failed |= failed;
    return failed ? NULL : value;
}

static json_t *string_of(struct profio_writer *writer, const char *text)
{
    return json_string_nocheck(writer_escape(writer, text, ESCAPE_INVALID));
}

static json_t *list_of(struct profio_writer *writer, const struct cell *cell)
{
    json_t *array = json_array();
    for (size_t i = 0; cell->kind == CELL_INTERVAL && i < 2; i++)
        append(writer, array, json_real(cell->as.reals[i]));
    for (size_t i = 0; cell->kind == CELL_ADDRESSES && i < cell->as.addresses.count; i++) {
        char buffer[CELL_TEXT_SIZE];
        struct cell address = {NULL, CELL_HEX, {.number = cell->as.addresses.items[i]}};
        append(writer, array, json_string_nocheck(cell_text(&address, buffer)));
    }
    for (size_t i = 0; cell->kind == CELL_TEXTS && i < cell->as.texts.count; i++)
        append(writer, array, string_of(writer, cell->as.texts.items[i]));
    return array;
}

static json_t *value_of(struct profio_writer *writer, const struct cell *cell)
{
    char buffer[CELL_TEXT_SIZE];
    switch (cell->kind) {
    case CELL_NULL:
        return json_null();
    case CELL_SIGNED:
        return json_integer(cell->as.integer);
    case CELL_COUNT: /* jansson's integers are signed */
        return cell->as.number <= INT64_MAX ? json_integer((json_int_t)cell->as.number)
                                            : json_real((double)cell->as.number);
    case CELL_REAL:
        return json_real(cell->as.reals[0]);
    case CELL_FLAG:
        return json_boolean(cell->as.number);
    case CELL_INTERVAL:
    case CELL_ADDRESSES:
    case CELL_TEXTS:
        return list_of(writer, cell);
    default:
        return string_of(writer, cell_text(cell, buffer));
    }
}

/* Empties `cells` for the next object. */
static json_t *object_of(struct profio_writer *writer, struct cells *cells)
{
    json_t *object = json_object();
    for (size_t i = 0; i < cells->count; i++)
        put(writer, object, cells->items[i].name, value_of(writer, &cells->items[i]));
    cells->count = 0;
    return object;
}

static void write_value(struct profio_writer *writer, json_t *value, size_t flags)
{
    char *text = writer->failed ? NULL : json_dumps(value, STYLE | flags);
    json_decref(value);
    if (!text) {
        writer->failed = true;
        return;
    }
    fputs(text, writer->stream);
    fputc('\n', writer->stream);
    json_free_t release;
    json_get_alloc_funcs(NULL, &release);
    release(text);
}

static void put_labels(struct profio_writer *writer, json_t *document)
{
    json_t *labels = put(writer, document, "labels", json_object());
    for (const char **pair = writer->labels; *pair; pair++) {
        const char *value = text_pair_value(*pair);
        const char *key = arena_copy_text(&writer->arena, *pair, (size_t)(value - 1 - *pair));
        json_t *string = string_of(writer, value);
        put(writer, labels, key ? writer_escape(writer, key, ESCAPE_INVALID) : NULL, string);
    }
}

static json_t *start_document(struct profio_writer *writer, const char *schema,
                              const struct profio_profile *profile)
{
    struct cells cells = {0};
    json_t *document = json_object();
    put(writer, document, "schema", json_string(schema));
    json_t *captures = put(writer, document, "captures", json_array());
    const struct profio_capture *capture;
    for (size_t i = 0; (capture = profio_profile_capture(profile, i)) != NULL; i++) {
        describe_capture(&cells, capture);
        append(writer, captures, object_of(writer, &cells));
    }
    put_labels(writer, document);
    return document;
}

static void append_warnings(struct profio_writer *writer, json_t *array,
                            const struct warnings *warnings)
{
    struct cells cells = {0};
    for (size_t i = 0; warnings_at(warnings, i); i++) {
        describe_warning(&cells, warnings_at(warnings, i));
        append(writer, array, object_of(writer, &cells));
    }
}

/* `further` has a view's own warnings, or is NULL. */
static void end_document(struct profio_writer *writer, json_t *document,
                         const struct profio_profile *profile, const struct warnings *further)
{
    json_t *warnings = put(writer, document, "warnings", json_array());
    append_warnings(writer, warnings, &profile->warnings);
    if (further)
        append_warnings(writer, warnings, further);
    write_value(writer, document, JSON_INDENT(2));
}

static json_t *append_event(struct profio_writer *writer, json_t *events,
                            const struct profio_event_totals *totals)
{
    struct cells cells = {0};
    describe_event(&cells, totals);
    json_t *event = append(writer, events, object_of(writer, &cells));
    describe_ledger(&cells, totals->ledger);
    put(writer, event, "ledger", object_of(writer, &cells));
    return event;
}

static void put_events(struct profio_writer *writer, json_t *document, const char *key,
                       const struct profio_profile *profile, bool selected)
{
    json_t *events = put(writer, document, key, json_array());
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(profile, i)) != NULL; i++)
        if (totals->selected == selected)
            append_event(writer, events, totals);
}

static void put_report_ratios(struct profio_writer *writer, json_t *document,
                              const struct report *report)
{
    struct cells cells = {0};
    json_t *ratios = put(writer, document, "ratios", json_array());
    for (size_t i = 0; i < report->ratios.count; i++) {
        size_t ratio = report->ratios.items[i];
        cells_text(&cells, "name", ratio_name(ratio));
        describe_fraction(&cells, ratio, &report->whole);
        json_t *rows =
            put(writer, append(writer, ratios, object_of(writer, &cells)), "rows", json_array());
        for (size_t j = 0; j < table_count(&report->ratio_rows); j++) {
            const struct ratio_row *row = table_at(&report->ratio_rows, j);
            describe_row_key(&cells, row->row, report->by);
            describe_fraction(&cells, ratio, &row->amounts);
            append(writer, rows, object_of(writer, &cells));
        }
    }
}

static void write_report(struct profio_writer *writer, const struct report *report)
{
    struct cells cells = {0};
    json_t *document = start_document(writer, "profio.report/1", report->profile);
    json_t *events = put(writer, document, "events", json_array());
    for (size_t i = 0; i < report->events.count; i++) {
        const struct event_report *event = &report->events.items[i];
        json_t *rows =
            put(writer, append_event(writer, events, event->totals), "rows", json_array());
        const struct profio_row *row;
        for (size_t j = 0; (row = profio_flat_row(event->flat, j)) != NULL; j++) {
            describe_row(&cells, row, report->by, event->totals->event->sampled);
            describe_row_source(&cells, row, report->by);
            append(writer, rows, object_of(writer, &cells));
        }
    }
    put_report_ratios(writer, document, report);
    put_events(writer, document, "excluded_events", report->profile, false);
    end_document(writer, document, report->profile, NULL);
}

static void append_counter_row(struct profio_writer *writer, json_t *rows,
                               const struct counters *counters, const struct counter_row *row)
{
    struct cells cells = {0};
    describe_place(&cells, &row->group->place);
    cells_text(&cells, "kind", counter_is_level(row) ? "level" : "delta");
    describe_figures(&cells, row, &row->figures);
    json_t *object = append(writer, rows, object_of(writer, &cells));
    json_t *series = counters->profile->readings.interval_ns
                         ? put(writer, object, "series", json_array())
                         : NULL;
    for (size_t i = 0; i < row->points.count; i++) {
        const struct counter_point *point = row->points.items[i];
        cells_count(&cells, "time_ns", counter_time(counters, point));
        describe_figures(&cells, row, &point->figures);
        append(writer, series, object_of(writer, &cells));
    }
}

static void append_group_ratios(struct profio_writer *writer, json_t *ratios,
                                const struct counter_group *group)
{
    struct cells cells = {0};
    double value;
    for (size_t ratio = 0; ratio < RATIO_COUNT; ratio++) {
        if (!counter_ratio(group, ratio, &value))
            continue;
        cells_text(&cells, "name", ratio_name(ratio));
        describe_place(&cells, &group->place);
        cells_real(&cells, "value", value);
        append(writer, ratios, object_of(writer, &cells));
    }
}

static void write_counters(struct profio_writer *writer, const struct counters *counters)
{
    struct cells cells = {0};
    const struct profio_profile *profile = counters->profile;
    json_t *document = start_document(writer, "profio.counters/1", profile);
    uint64_t interval_ns = profile->readings.interval_ns;
    put(writer, document, "interval_ns",
        interval_ns ? json_integer((json_int_t)interval_ns) : json_null());
    json_t *events = put(writer, document, "events", json_array());
    json_t *ratios = put(writer, document, "ratios", json_array());
    json_t *rows_by_event = json_array();
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(profile, i)) != NULL; i++) {
        json_t *rows = append(writer, rows_by_event, json_array());
        if (!totals->selected || totals->event->sampled)
            continue;
        describe_counted_event(&cells, totals);
        put(writer, append(writer, events, object_of(writer, &cells)), "rows", json_incref(rows));
    }
    for (size_t i = 0; i < counters->groups.count; i++) {
        const struct counter_group *group = counters->groups.items[i];
        for (size_t j = 0; j < group->rows.count; j++) {
            const struct counter_row *row = group->rows.items[j];
            append_counter_row(writer, json_array_get(rows_by_event, row->totals->event->index),
                               counters, row);
        }
        append_group_ratios(writer, ratios, group);
    }
    json_decref(rows_by_event);
    end_document(writer, document, profile, NULL);
}

static void write_info(struct profio_writer *writer, const struct profio_profile *profile,
                       const struct inventory *inventory)
{
    struct cells cells = {0};
    json_t *document = start_document(writer, "profio.info/1", profile);
    put_events(writer, document, "events", profile, true);
    put_events(writer, document, "excluded_events", profile, false);
    json_t *processes = put(writer, document, "processes", json_array());
    for (size_t i = 0; i < inventory->processes.count; i++) {
        describe_process(&cells, &inventory->processes.items[i]);
        append(writer, processes, object_of(writer, &cells));
    }
    json_t *images = put(writer, document, "images", json_array());
    for (size_t i = 0; i < inventory->images.count; i++) {
        describe_image(&cells, &inventory->images.items[i]);
        append(writer, images, object_of(writer, &cells));
    }
    end_document(writer, document, profile, NULL);
}

static void write_record(struct profio_writer *writer, const struct profio_record *record)
{
    struct cells cells = {0};
    describe_record(&cells, record);
    write_value(writer, object_of(writer, &cells), 0);
}

static void write_symbol(struct profio_writer *writer, const struct profio_symbol *symbol,
                         size_t log_line)
{
    struct cells cells = {0};
    describe_symbol(&cells, symbol, log_line);
    json_t *object = object_of(writer, &cells),
           *chain = put(writer, object, "inlined", json_array());
    for (const struct profio_inlined *inlined = symbol->inlined; inlined;
         inlined = inlined->outer) {
        describe_inlined(&cells, inlined);
        append(writer, chain, object_of(writer, &cells));
    }
    write_value(writer, object, 0);
}

static void append_annotated(struct profio_writer *writer, json_t *rows,
                             const struct annotated_function *function, uint64_t event_weight)
{
    struct cells cells = {0};
    describe_annotated(&cells, function, event_weight);
    json_t *row = append(writer, rows, object_of(writer, &cells));
    json_t *lines = put(writer, row, "lines", json_array());
    for (size_t i = 0; i < function->lines.count; i++) {
        describe_line(&cells, function, function->lines.items[i]);
        append(writer, lines, object_of(writer, &cells));
    }
    json_t *instructions = put(writer, row, "instructions", json_array());
    for (size_t i = 0; i < function->instructions.count; i++) {
        describe_instruction(&cells, function, &function->instructions.items[i]);
        append(writer, instructions, object_of(writer, &cells));
    }
}

static void write_annotation(struct profio_writer *writer,
                             const struct profio_annotation *annotation)
{
    json_t *document = start_document(writer, "profio.annotate/1", annotation->profile);
    json_t *events = put(writer, document, "events", json_array());
    for (size_t i = 0; i < annotation->events.count; i++) {
        const struct annotated_event *event = annotation->events.items[i];
        json_t *rows =
            put(writer, append_event(writer, events, event->totals), "rows", json_array());
        for (size_t j = 0; j < event->functions.count; j++)
            append_annotated(writer, rows, event->functions.items[j], event->totals->weight);
    }
    put_events(writer, document, "excluded_events", annotation->profile, false);
    end_document(writer, document, annotation->profile, &annotation->warnings);
}

const struct syntax json_syntax = {"json",       write_report, write_counters,  write_info,
                                   write_record, write_symbol, write_annotation};
