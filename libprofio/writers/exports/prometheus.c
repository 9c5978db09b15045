/* Gauges with no timestamps and no two series alike, as node_exporter's textfile collector needs.
 */
#include <string.h>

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
    bool ok;
};

static void append(struct exposition *out, const char *text, bool is_value)
{
    for (; *text; text++) {
        bool is_special = is_value && (*text == '\\' || *text == '"');
        out->ok &= (!is_special || vector_push(&out->text, '\\')) && vector_push(&out->text, *text);
    }
}

static void append_label(struct exposition *out, const char *key, const char *value)
{
    if (!*value)
        return;
    append(out, out->text.count ? "," : "{", false);
    append(out, key, false);
    append(out, "=\"", false);
    /* A name that looks escaped already must not come out like one that had to be. */
    for (const char *mark; (mark = strstr(value, "\\x")) != NULL; value = mark + 1) {
        const char *start = arena_copy_text(&out->arena, value, (size_t)(mark - value));
        out->ok &= start != NULL;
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
    out->ok &= line.labels && line.value && vector_push(&out->lines, line);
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
    for (size_t i = 0; i < profile->captures.count; i++) {
        const struct profio_capture *capture = profile->captures.items[i];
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
    for (size_t i = 0; out->ok && (warning = profio_profile_warning(profile, i)) != NULL; i++) {
        uint64_t *count =
            table_get(&codes, warning->code, strlen(warning->code), sizeof *count, NULL);
        out->ok = count && ++*count;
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

/* The total of the remainder is not known. */
static void add_function(struct exposition *out, const struct profile_event *event,
                         const struct routine *routine, const struct cost *cost)
{
    label(out, &event->event, "function", routine ? routine->label : "[other]");
    cells_text(&out->labels, "image", routine ? routine_image(routine) : NULL);
    add_count(out, SELF_SAMPLES, cost->self_samples);
    add_count(out, SELF_WEIGHT, cost->self);
    add_real(out, SELF_RATIO, share_of(cost->self, event->totals.weight));
    if (routine)
        add_real(out, TOTAL_RATIO, share_of(cost->total, event->totals.weight));
}

static int compare_costs(const void *left, const void *right)
{
    int order = cost_compare(*(void *const *)left, *(void *const *)right);
    return order ? order
                 : COMPARE(*(const uint32_t *)table_key(*(void *const *)left),
                           *(const uint32_t *)table_key(*(void *const *)right));
}

static void add_functions(struct exposition *out, const struct profile_event *event,
                          const struct ranking *ranking)
{
    struct paths paths = {.ranking = ranking};
    struct table costs = {0};
    VECTOR(void *) sorted = {0};
    for (const struct stack *stack = event->stacks; out->ok && stack; stack = stack->next) {
        out->ok = paths_trace(&paths, out->job->profile, stack, BEFORE);
        for (size_t i = 0; out->ok && i < paths.chain.count; i++) {
            bool added;
            struct cost *cost =
                table_get(&costs, &paths.chain.items[i], sizeof(uint32_t), sizeof *cost, &added);
            out->ok = cost && (!added || vector_push(&sorted, cost));
            if (cost)
                cost_charge(cost, stack, i == 0);
        }
    }
    vector_sort(&sorted, compare_costs);
    struct cost rest = {0};
    for (size_t i = 0; i < sorted.count; i++) {
        const struct cost *cost = sorted.items[i];
        if (i < out->job->writer->top) {
            add_function(out, event, ranking_at(ranking, *(const uint32_t *)table_key(cost)), cost);
        } else {
            rest.self_samples += cost->self_samples;
            rest.self += cost->self;
        }
    }
    if (sorted.count > out->job->writer->top)
        add_function(out, event, NULL, &rest);
    free(sorted.items);
    table_free(&costs);
    paths_free(&paths);
}

static void label_place(struct exposition *out, const struct counter_place *place)
{
    cells_signed(&out->labels, "cpu", place->cpu);
    cells_text(&out->labels, "region", place->region);
}

static void add_group(struct exposition *out, const struct counter_group *group)
{
    double value;
    for (size_t i = 0; i < group->rows.count; i++) {
        const struct counter_row *row = group->rows.items[i];
        const struct tally *tally = &row->figures.tally;
        label(out, row->totals->event, "unit", row->totals->event->unit);
        label_place(out, &group->place);
        if (counter_is_level(row)) {
            add_real(out, LEVEL, tally_average(tally));
            continue;
        }
        add_count(out, COUNTED, tally->value);
        add_real(out, ESTIMATE, tally->estimate);
        if (counter_rate(&row->figures, &value))
            add_real(out, RATE, value);
    }
    for (size_t ratio = 0; ratio < RATIO_COUNT; ratio++) {
        label(out, NULL, "ratio", ratio_name(ratio));
        label_place(out, &group->place);
        if (counter_ratio(group, ratio, &value))
            add_real(out, DERIVED, value);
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
    struct counters counters = {.profile = profile, .by = PROFIO_COUNTERS_BY_CPU};
    enum profio_status status = check_labels(job);
    if (status == PROFIO_OK && profile->sums_readings)
        status = counters_compute(&counters, job->error);
    struct ranking ranking = {0};
    struct exposition out = {.job = job};
    out.ok = status == PROFIO_OK && ranking_make(&ranking, profile, LIKE_LABEL_AND_IMAGE);
    add_captures(&out);
    for (size_t i = 0; out.ok && i < table_count(&profile->events); i++) {
        const struct profile_event *event = table_at(&profile->events, i);
        if (event->totals.selected) {
            add_ledger(&out, event);
            add_functions(&out, event, &ranking);
        }
    }
    for (size_t i = 0; out.ok && i < counters.groups.count; i++)
        add_group(&out, counters.groups.items[i]);
    if (out.ok)
        write_lines(&out);
    free(out.lines.items);
    free(out.text.items);
    arena_free(&out.arena);
    ranking_free(&ranking);
    counters_free(&counters);
    return status == PROFIO_OK ? export_outcome(job, out.ok) : status;
}

const struct syntax prometheus_syntax = {.name = "prometheus", .profile = export_prometheus};
