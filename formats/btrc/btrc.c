/* Broadcom's btrc: sums of counter differences over named regions, as printed on a console. Each
 * run of reports in one mode is a capture. */
#include "base/error.h"
#include "base/text.h"
#include "formats/btrc/console.h"

enum {
    NS_PER_MS = 1000000
};

struct btrc_reader {
    struct source *source;
    struct btrc_console console;
    size_t next;
    bool timed, has_warned_of_repeats;

    /* Of the current capture. */
    struct profio_event *events[BPERF_MAX_COUNTERS];
    struct table latest; /* a region, to its latest report */
    int64_t time_ms;
};

static bool have_same_mode(const struct btrc_report *a, const struct btrc_report *b)
{
    return a->mode.counters == b->mode.counters &&
           memcmp(a->mode.names, b->mode.names, sizeof a->mode.names) == 0;
}

static enum profio_status start_capture(struct btrc_reader *reader,
                                        const struct btrc_report *report,
                                        struct profio_error *error)
{
    struct source *source = reader->source;
    const struct btrc_mode *mode = &report->mode;
    const struct bperf_counter *known = mode->known;
    struct detail_list details = {0};
    details_add_text(&details, "core", known && mode->is_certain ? known->core : NULL);
    details_add_text(&details, "mode", known ? known->mode : NULL);
    struct profio_capture capture = {.cpu = known && mode->is_certain ? known->core : NULL,
                                     .architecture = "mips",
                                     .is_text = true,
                                     .timed = reader->timed};
    bool ok = source_start_capture(source, &capture, &details) != NULL;
    table_free(&reader->latest);
    reader->time_ms = 0;
    if (!mode->names[0])
        ok &= source_warn(source, "unnamed-event",
                          "line %zu: the names of the counters are lost; give --set core=CORE "
                          "--set mode=MODE",
                          report->line);
    if (known && !mode->is_certain && strcmp(known->core, "mips5k") == 0)
        ok &= source_warn(
            source, "assumed-setting",
            "line %zu: a 34K prints the same names for other events; assumed --set core=mips5k",
            report->line);
    enum profio_status status = fail_memory_unless(ok, error);
    for (unsigned i = 0; status == PROFIO_OK && i < mode->counters; i++)
        status =
            bperf_emit_counter(source, known, i, mode->names[i], false, &reader->events[i], error);
    return status;
}

static uint64_t total_of(const struct btrc_report *report, unsigned counter)
{
    return (uint64_t)report->values[BTRC_TOTAL][counter];
}

static int64_t figure_of(const struct btrc_report *report, enum btrc_row row, unsigned counter)
{
    return report->has_row[row] ? report->values[row][counter] : PROFIO_UNKNOWN;
}

/* Whether the later report includes the earlier one. Printing a report does not reset a region, so
 * it does unless the program reset the region itself. What it adds must then lie between its own
 * minimum and maximum. */
static bool includes_earlier(const struct btrc_report *earlier, const struct btrc_report *later)
{
    if (later->passes < earlier->passes)
        return false;
    uint64_t added = later->passes - earlier->passes;
    bool has_extremes = earlier->has_row[BTRC_MAX] && earlier->has_row[BTRC_MIN] &&
                        later->has_row[BTRC_MAX] && later->has_row[BTRC_MIN];
    for (unsigned i = 0; i < later->mode.counters; i++) {
        if (earlier->states[i] >= BTRC_RESTORED || later->states[i] >= BTRC_RESTORED)
            continue;
        if (total_of(later, i) < total_of(earlier, i))
            return false;
        uint64_t gain = total_of(later, i) - total_of(earlier, i);
        int64_t max = later->values[BTRC_MAX][i], min = later->values[BTRC_MIN][i];
        bool is_exact = later->states[i] == BTRC_EXACT;
        if ((added == 0 && gain > 0) ||
            (has_extremes &&
             (max < earlier->values[BTRC_MAX][i] || min > earlier->values[BTRC_MIN][i] ||
              (is_exact && (gain > added * (uint64_t)max || gain < added * (uint64_t)min)))))
            return false;
    }
    return true;
}

/* `earlier` is the report that this one includes, or NULL. */
static bool emit_report(struct btrc_reader *reader, const struct btrc_report *report,
                        const struct btrc_report *earlier)
{
    struct source *source = reader->source;
    for (unsigned i = 0; i < report->mode.counters; i++) {
        struct profio_reading reading =
            reading_of(PROFIO_READING_DELTA,
                       total_of(report, i) -
                           (earlier ? MIN_OF(total_of(earlier, i), total_of(report, i)) : 0));
        reading.region = report->region;
        reading.passes = report->passes - (earlier ? earlier->passes : 0);
        reading.min = figure_of(report, BTRC_MIN, i);
        reading.max = figure_of(report, BTRC_MAX, i);
        reading.approximate = report->states[i] != BTRC_EXACT;
        if (report->states[i] == BTRC_OVERFLOWED &&
            !(earlier && earlier->states[i] == BTRC_OVERFLOWED) &&
            !source_warn(source, "overflowed-total",
                         "line %zu: the total of %s in %s overflowed; it is taken from the "
                         "average, and may be short by up to one for each pass",
                         report->line, reader->events[i]->name, report->region))
            return false;
        struct profio_record *record = source_draft(source, PROFIO_RECORD_READING);
        record->event = reader->events[i];
        record->time_ns = reader->timed ? reader->time_ms * NS_PER_MS : PROFIO_UNKNOWN;
        record->as.reading = reading;
        if (!source_emit(source))
            return false;
    }
    return true;
}

static enum profio_status step(void *state, struct profio_error *error)
{
    struct btrc_reader *reader = state;
    if (reader->next == reader->console.reports.count)
        return PROFIO_END;
    const struct btrc_report *report = &reader->console.reports.items[reader->next++];
    if (reader->next == 1 || !have_same_mode(report - 1, report)) {
        enum profio_status status = start_capture(reader, report, error);
        if (status != PROFIO_OK)
            return status;
    } else if (reader->timed) { /* the clock starts again with the program */
        reader->time_ms += MAX_OF(report->time_ms - report[-1].time_ms, 0);
        reader->time_ms = MIN_OF(reader->time_ms, INT64_MAX / NS_PER_MS);
    }

    const struct btrc_report **latest =
        table_get(&reader->latest, &report->region, sizeof report->region, sizeof *latest, NULL);
    if (!latest)
        return fail_memory(error);
    const struct btrc_report *earlier =
        *latest && includes_earlier(*latest, report) ? *latest : NULL;
    if (earlier && !reader->has_warned_of_repeats &&
        !source_warn(reader->source, "repeated-report",
                     "line %zu: this report on %s seems to include the one on line %zu, so only "
                     "what it adds is counted; likewise for any others",
                     report->line, report->region, earlier->line))
        return fail_memory(error);
    reader->has_warned_of_repeats |= earlier != NULL;
    *latest = report;
    bool adds_nothing = earlier && earlier->passes >= report->passes;
    return fail_memory_unless(adds_nothing || emit_report(reader, report, earlier), error);
}

static enum profio_status open_reader(struct source *source, void *state,
                                      struct profio_error *error)
{
    struct btrc_reader *reader = state;
    reader->source = source;
    reader->timed = true;
    enum profio_status status = btrc_read_console(&reader->console, source, error);
    for (size_t i = 0; i < reader->console.reports.count; i++)
        reader->timed &= reader->console.reports.items[i].time_ms != PROFIO_UNKNOWN;
    return status;
}

static void close_reader(void *state)
{
    struct btrc_reader *reader = state;
    btrc_free_console(&reader->console);
    table_free(&reader->latest);
}

static const struct setting own_settings[] = {
    [BTRC_SET_CORE] = {{"core", "NAME"}, "a name", .kind = SETTING_NAME},
    [BTRC_SET_MODE] = {{"mode", "NAME"}, "a name", .kind = SETTING_NAME},
    {.about.key = NULL}};

const struct format btrc_format = {
    .about = {"btrc", "Broadcom's btrc reports in a console log"},
    .settings = own_settings,
    .probe = btrc_probe,
    .probes_whole_file = true,
    .state_size = sizeof(struct btrc_reader),
    .open = open_reader,
    .step = step,
    .close = close_reader,
    .passes = 1,
};
