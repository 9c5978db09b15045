/* Gauges with no timestamps and no two series alike, as node_exporter's textfile collector needs.
 */
#include <string.h>

#include "views/flat/flat.h"
#include "writers/exports/export.h"

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

static const char *const own_labels[] = {"event", "state", "unit",   "function", "image",
                                         "code",  "cpu",   "region", "ratio"};

enum metric {
    DURATION,
    START_TIME,
    WARNINGS,
    SAMPLES,
    LOST,
    WEIGHT,
    SELF_SAMPLES,
    SELF_WEIGHT,
    SELF_RATIO,
    TOTAL_RATIO,
    COUNTED,
    ESTIMATE,
    RATE,
    LEVEL,
    DERIVED,
    METRIC_COUNT
};

/* The collector drops files whose help for one name differs, so these are a contract too. */
static const char *const metrics[METRIC_COUNT][2] = {
    {"capture_duration_seconds", "Length of the captures, added up."},
    {"capture_start_time_seconds", "Start of the latest capture, in seconds since 1970."},
    {"warnings", "Warnings about the captures and their images."},
    {"samples", "Samples that were read, by what became of them."},
    {"lost_samples", "Samples that the target says it dropped."},
    {"event_weight", "Weight of the samples that the filters kept."},
    {"function_self_samples", "Samples taken in the function itself."},
    {"function_self_weight", "Weight of the samples taken in the function itself."},
    {"function_self_ratio", "Share of the event in the function itself."},
    {"function_inclusive_ratio", "Share of the event in the function and what it called."},
    {"reading_value", "Events that a counter counted."},
    {"reading_estimate",
     "Events that a counter counted, made up for the time in which it did not."},
    {"reading_rate", "Events in a second."},
    {"reading_level", "Average of a momentary value."},
    {"derived_ratio", "Ratio of two counters, such as instructions per cycle."}};

struct series_line {
    enum metric metric;
    size_t order;
    const char *labels, *value;
};

/* Lines are gathered first, since those of one metric must stand together. */
struct exposition {
    const struct export_job *job;
    struct cells labels; /* of the next lines */
    VECTOR(struct series_line) lines;
    VECTOR(char) text;
    struct arena arena;
};

static void append(struct exposition *out, const char *text, bool is_value)
{
    for (; *text; text++) {
        bool is_special = is_value && (*text == '\\' || *text == '"');
        writer_require(out->job->writer, (!is_special || vector_push(&out->text, '\\')) &&
                                             vector_push(&out->text, *text));
    }
}

static void append_label(struct exposition *out, const char *key, const char *value)
{
    if (!*value)
        return;
    append(out, out->text.count ? "," : "{", false);
    append(out, key, false);
    append(out, "=\"", false);
    /* A name that already looks escaped is escaped again, so that two names never come out the
     * same. */
    for (const char *mark; (mark = strstr(value, "\\x")) != NULL; value = mark + 1) {
        const char *start = arena_copy_text(&out->arena, value, (size_t)(mark - value));
        writer_require(out->job->writer, start != NULL);
        append(out, start ? writer_one_line(out->job->writer, start) : "", true);
        append(out, "\\x5c", true);
    }
    append(out, writer_one_line(out->job->writer, value), true);
    append(out, "\"", false);
}

static void add_line(struct exposition *out, enum metric metric, struct cell value)
{
    const struct profio_writer *writer = out->job->writer;
    char buffer[CELL_TEXT_SIZE];
    out->text.count = 0;
    for (size_t i = 0; i < out->labels.count; i++)
        append_label(out, out->labels.items[i].name, cell_text(&out->labels.items[i], buffer));
    for (size_t i = 0; i < table_count(&writer->labels); i++)
        append_label(out, writer_label(writer, i).key, writer_label(writer, i).value);
    append(out, out->text.count ? "}" : "", false);
    struct series_line line = {
        metric, out->lines.count,
        out->text.count ? arena_copy_text(&out->arena, out->text.items, out->text.count) : "",
        arena_format(&out->arena, "%s", cell_text(&value, buffer))};
    writer_require(out->job->writer, line.labels && line.value && vector_push(&out->lines, line));
}

static void add_count(struct exposition *out, enum metric metric, uint64_t count)
{
    add_line(out, metric, (struct cell){NULL, CELL_COUNT, {.number = count}});
}

static void add_real(struct exposition *out, enum metric metric, double real)
{
    add_line(out, metric, (struct cell){NULL, CELL_REAL, {.reals = {real}}});
}

/* Starts the labels anew. `key` may be NULL. */
static void label(struct exposition *out, const struct profio_event *event, const char *key,
                  const char *value)
{
    out->labels.count = 0;
    if (event)
        cells_text(&out->labels, "event", event->name);
    if (key)
        cells_text(&out->labels, key, value);
}

static void add_captures(struct exposition *out)
{
    const struct profio_profile *profile = out->job->profile;
    double duration_ns = 0;
    int64_t start = PROFIO_UNKNOWN;
    for (size_t i = 0; i < profile->shared.captures.count; i++) {
        const struct profio_capture *capture = profile->shared.captures.items[i];
        duration_ns += (double)MAX_OF(capture->duration_ns, 0);
        start = MAX_OF(start, capture->start_time);
    }
    label(out, NULL, NULL, NULL);
    if (duration_ns > 0)
        add_real(out, DURATION, duration_ns / NS_PER_SECOND);
    if (start >= 0)
        add_count(out, START_TIME, (uint64_t)start);
    struct table codes = {0};
    const struct profio_warning *warning;
    for (size_t i = 0; (warning = profio_profile_warning(profile, i)) != NULL; i++) {
        uint64_t *count =
            table_get(&codes, warning->code, strlen(warning->code), sizeof *count, NULL);
        if (writer_require(out->job->writer, count))
            ++*count;
    }
    for (size_t i = 0; i < table_count(&codes); i++) {
        label(out, NULL, "code", table_key(table_at(&codes, i)));
        add_count(out, WARNINGS, *(const uint64_t *)table_at(&codes, i));
    }
    table_free(&codes);
}

static void add_ledger(struct exposition *out, const struct profile_event *event)
{
    static const char *const states[] = {"attributed", "unresolved", "filtered"};
    const struct profio_ledger *ledger = &event->ledger;
    const uint64_t counts[] = {ledger->attributed, ledger->unresolved, ledger->filtered};
    label(out, &event->event, NULL, NULL);
    if (ledger->lost != PROFIO_UNKNOWN)
        add_count(out, LOST, (uint64_t)ledger->lost);
    if (ledger->read == 0 && !event->event.sampled)
        return;
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        label(out, &event->event, "state", states[i]);
        add_count(out, SAMPLES, counts[i]);
    }
    label(out, &event->event, "unit", event->event.unit);
    add_count(out, WEIGHT, event->totals.weight);
}

/* `function` is NULL for the sum of the rows past the top, whose total is not known. */
static void add_function(struct exposition *out, const struct profile_event *event,
                         const struct profio_function *function, const struct profio_row *row)
{
    label(out, &event->event, "function", function ? function->label : "[other]");
    cells_text(&out->labels, "image", image_lasting_name(row->image));
    add_count(out, SELF_SAMPLES, row->self_samples);
    add_count(out, SELF_WEIGHT, row->self);
    add_real(out, SELF_RATIO, share_of(row->self, event->totals.weight));
    if (function)
        add_real(out, TOTAL_RATIO, row->total_share);
}

/* Functions with one name in one image would make one series twice, so the ranking joins them. */
static void add_functions(struct exposition *out, const struct profile_event *event,
                          const struct ranking *ranking)
{
    struct profio_writer *writer = out->job->writer;
    struct flat_request request = {.profile = out->job->profile,
                                   .keys = keys_of(PROFIO_BY_FUNCTION),
                                   .first = event->stacks,
                                   .ranking = ranking};
    struct profio_flat *flat;
    if (!writer_require(writer, flat_make(&request, &flat, out->job->error) == PROFIO_OK))
        return;
    struct profio_row rest = {0};
    size_t count = 0;
    for (const struct profio_row *row; (row = profio_flat_row(flat, count)) != NULL; count++) {
        if (count < writer->top) {
            add_function(out, event, row->code, row);
        } else {
            rest.self_samples += row->self_samples;
            rest.self += row->self;
        }
    }
    if (count > writer->top)
        add_function(out, event, NULL, &rest);
    profio_flat_free(flat);
}

static void label_place(struct exposition *out, const struct profio_place *place)
{
    cells_signed(&out->labels, "cpu", place->cpu);
    cells_text(&out->labels, "region", place->region);
}

static void add_counters(struct exposition *out, struct profio_counters *counters)
{
    const struct profio_counter *counter;
    for (size_t i = 0; (counter = profio_counters_row(counters, i)) != NULL; i++) {
        label(out, counter->event, "unit", counter->event->unit);
        label_place(out, counter->place);
        if (counter->is_level) {
            add_real(out, LEVEL, counter->average);
            continue;
        }
        add_count(out, COUNTED, counter->total);
        add_real(out, ESTIMATE, counter->estimate);
        if (counter->has_rate)
            add_real(out, RATE, counter->rate);
    }
    const struct profio_ratio *ratio;
    for (size_t i = 0; (ratio = profio_counters_ratio(counters, i)) != NULL; i++) {
        label(out, NULL, "ratio", ratio->name);
        label_place(out, ratio->place);
        add_real(out, DERIVED, ratio->value);
    }
}

static int compare_lines(const void *left, const void *right)
{
    const struct series_line *a = left, *b = right;
    return a->metric != b->metric ? COMPARE(a->metric, b->metric) : COMPARE(a->order, b->order);
}

static void write_lines(struct exposition *out)
{
    FILE *stream = out->job->writer->stream;
    vector_sort(&out->lines, compare_lines);
    for (size_t i = 0; i < out->lines.count && writer_goes_on(out->job->writer); i++) {
        const struct series_line *line = &out->lines.items[i];
        const char *name = metrics[line->metric][0];
        if (i == 0 || line[-1].metric != line->metric)
            fprintf(stream, "# HELP profio_%s %s\n# TYPE profio_%s gauge\n", name,
                    metrics[line->metric][1], name);
        fprintf(stream, "profio_%s%s %s\n", name, line->labels, line->value);
    }
}

static enum profio_status check_labels(const struct export_job *job)
{
    for (size_t i = 0; i < table_count(&job->writer->labels); i++) {
        const char *key = writer_label(job->writer, i).key;
        if (!strchr(LETTERS, *key) || key[strspn(key, LETTERS "0123456789")] ||
            text_starts_with(key, "__"))
            return fail(
                job->error, PROFIO_ERROR_ARGUMENT, NULL,
                "label '%s': Prometheus takes letters, digits and '_', with no digit or '__' first",
                key);
        for (size_t j = 0; j < COUNT_OF(own_labels); j++)
            if (strcmp(key, own_labels[j]) == 0)
                return fail(job->error, PROFIO_ERROR_ARGUMENT, NULL,
                            "label '%s': the metrics have one of that name already", key);
    }
    return PROFIO_OK;
}

static enum profio_status export_prometheus(const struct export_job *job)
{
    const struct profio_profile *profile = job->profile;
    struct profio_counters *counters;
    enum profio_status status = check_labels(job);
    if (status == PROFIO_OK)
        status = profio_counters_create(profile, PROFIO_COUNTERS_BY_CPU, &counters, job->error);
    if (status != PROFIO_OK)
        return status;
    struct ranking ranking;
    struct exposition out = {.job = job};
    writer_require(job->writer, ranking_init(&ranking, profile, RANK_BY_LABEL_AND_IMAGE));
    add_captures(&out);
    for (size_t i = 0; i < profile->events.count && writer_goes_on(job->writer); i++) {
        const struct profile_event *event = profile_event(profile, i);
        if (event->totals.selected) {
            add_ledger(&out, event);
            add_functions(&out, event, &ranking);
        }
    }
    add_counters(&out, counters);
    write_lines(&out);
    free(out.lines.items);
    free(out.text.items);
    arena_free(&out.arena);
    ranking_free(&ranking);
    profio_counters_free(counters);
    return PROFIO_OK;
}

const struct result_writers prometheus_writers = {.export_profile = export_prometheus};
