#include "tests/fuzz/results.h"

#include <jansson.h>
#include <stdlib.h>

#include "base/macros.h"

struct sink {
    const char *format;
    char *text;
    size_t size;
    FILE *stream;
    struct profio_writer *writer;
};

static void demand(bool holds, const char *promise)
{
    if (!holds) {
        fprintf(stderr, "broken promise: %s\n", promise);
        abort();
    }
}

static void check_harmless(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint8_t c = (uint8_t)text[i];
        bool is_wide_control = c == 0xc2 && i + 1 < size && (uint8_t)text[i + 1] < 0xa0;
        bool is_harmless = c == '\n' || c == '\t' || (c >= ' ' && c != 0x7f && !is_wide_control);
        demand(is_harmless, "no control character reaches the terminal");
    }
}

static void check_warning(const struct profio_warning *warning)
{
    check_harmless(warning->message, strlen(warning->message));
}

static bool succeeds(enum profio_status status, const struct profio_error *error)
{
    if (status == PROFIO_OK || status == PROFIO_END)
        return status == PROFIO_OK;
    demand(error->status == status && error->cause[0], "an error has a cause");
    demand(status != PROFIO_ERROR_MEMORY, "a small file needs little memory");
    check_harmless(error->message, strlen(error->message));
    return false;
}

static void sink_open(struct sink *sink, const char *format)
{
    struct profio_writer_options options = {
        .size = sizeof options, .format = format, .top = 20, .flags = PROFIO_WRITE_TERMINAL};
    sink->format = format;
    sink->stream = open_memstream(&sink->text, &sink->size);
    demand(sink->stream &&
               profio_writer_create(sink->stream, &options, &sink->writer, NULL) == PROFIO_OK,
           "the format exists");
}

static void check_json(const char *text, size_t size)
{
    json_error_t error;
    for (; size > 1; text += error.position, size -= (size_t)error.position) {
        json_t *value =
            json_loadb(text, size, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &error);
        demand(value != NULL, "JSON is well formed");
        json_decref(value);
    }
}

static void check_saved(const char *data, size_t size)
{
    struct profio_error error;
    struct profio_reader *reader = NULL;
    struct profio_profile *profile = NULL;
    struct profio_profile_options options = {.size = sizeof options, .flags = PROFIO_KEEP_SAMPLES};
    demand(profio_reader_open_buffer(data, size, "saved", NULL, &reader, &error) == PROFIO_OK &&
               profio_profile_create(&options, &profile, &error) == PROFIO_OK &&
               profio_profile_add(profile, reader, &error) == PROFIO_OK &&
               profio_profile_finish(profile, &error) == PROFIO_OK,
           "what was saved opens");
    profio_profile_free(profile);
    profio_reader_close(reader);
}

static void sink_close(struct sink *sink, bool is_whole)
{
    profio_writer_free(sink->writer);
    fclose(sink->stream);
    bool is_saved = strcmp(sink->format, "profio") == 0;
    if (is_whole && is_saved)
        check_saved(sink->text, sink->size);
    if (!is_saved && !strstr(sink->format, "pprof") && !strstr(sink->format, "gmon"))
        check_harmless(sink->text, sink->size);
    if (is_whole && strstr("ndjson speedscope trace", sink->format))
        check_json(sink->text, sink->size);
    free(sink->text);
}

static void check_ledger(const struct profio_profile *profile)
{
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(profile, i)) != NULL; i++) {
        const struct profio_ledger *ledger = totals->ledger;
        demand(ledger->read == ledger->attributed + ledger->unresolved + ledger->filtered,
               "the ledger balances");
        const struct profio_chains *chains = totals->chains;
        demand(!chains || chains->whole + chains->cut + chains->broken + chains->unchecked ==
                              ledger->attributed + ledger->unresolved,
               "the chains add up to the kept samples");
        struct profio_flat *flat;
        demand(profio_flat_create(profile, i, PROFIO_BY_FUNCTION, &flat, NULL) == PROFIO_OK,
               "each event has a flat profile");
        uint64_t named = 0, unnamed = 0, weight = 0;
        const struct profio_row *row;
        for (size_t j = 0; (row = profio_flat_row(flat, j)) != NULL; j++) {
            *(row->function ? &named : &unnamed) += row->self_samples;
            weight += row->self;
            demand(row->self <= row->total && row->total <= totals->weight,
                   "a total lies between its self and the whole");
        }
        demand(named == ledger->attributed && unnamed == ledger->unresolved &&
                   weight == totals->weight,
               "the rows add up to the ledger");
        profio_flat_free(flat);
    }
}

enum view {
    REPORT,
    INFO,
    COUNTERS,
    CALLSITES,
    CALLGRAPH,
    ANNOTATION,
    DIFF,
    TREND,
    QUERY,
    GROUPS,
    TIMELINE,
    SAMPLES,
    RECORDS,
    EXPORT
};

#define SERIES PROFIO_SUM_READINGS

static const struct result {
    enum view view;
    const char *format; /* NULL: any of text, JSON and CSV */
    size_t flags;       /* of the profile; an export adds its own */
} results[] = {
    {REPORT, NULL, PROFIO_NEED_LINES},
    {REPORT, NULL, PROFIO_EXPAND_INLINES},
    {INFO, NULL, SERIES},
    {COUNTERS, NULL, SERIES},
    {CALLSITES, NULL, PROFIO_READ_LINES | PROFIO_KEEP_CALL_SITES},
    {CALLGRAPH, NULL, PROFIO_MERGE_TASKS},
    {QUERY, NULL, SERIES | PROFIO_READ_LINES | PROFIO_KEEP_SAMPLES | PROFIO_KEEP_READINGS},
    {ANNOTATION, NULL, PROFIO_MERGE_TASKS},
    {DIFF, NULL, PROFIO_KEEP_CAPTURES},
    {TREND, NULL, PROFIO_KEEP_CAPTURES},
    {RECORDS, NULL, 0},
    {EXPORT, "pprof", 0},
    {EXPORT, "folded", 0},
    {EXPORT, "callgrind", 0},
    {EXPORT, "gmon", 0},
    {EXPORT, "speedscope", 0},
    {EXPORT, "trace", 0},
    {EXPORT, "ndjson", 0},
    {EXPORT, "prometheus", 0},
    {EXPORT, "grafana", 0},
    {EXPORT, "html", 0},
    {EXPORT, "pmcstat-graph", 0},
    {EXPORT, "pmcstat-chains", 0},
    {EXPORT, "pmcstat-gmon", 0},
    {RECORDS, "pmcstat-log", 0},
    {EXPORT, "profio", 0},
    {GROUPS, NULL, PROFIO_KEEP_SAMPLES},
    {TIMELINE, NULL, PROFIO_KEEP_SAMPLES},
    {SAMPLES, NULL, PROFIO_KEEP_SAMPLES | PROFIO_EXPAND_INLINES},
};

static const char *plain_format(unsigned choice)
{
    return (const char *[]){"text", "json", "csv"}[choice % 3];
}

static enum profio_status write_annotation(struct profio_writer *writer,
                                           struct profio_profile *profile,
                                           struct profio_error *error)
{
    struct profio_annotation *annotation;
    enum profio_status status = profio_annotation_create(profile, NULL, &annotation, error);
    if (status == PROFIO_OK)
        status = profio_write_annotation(writer, annotation, error);
    profio_annotation_free(annotation);
    return status;
}

static enum profio_status write_query(struct profio_writer *writer, unsigned variant,
                                      const struct profio_profile *profile,
                                      struct profio_error *error)
{
    struct profio_query query = {.size = sizeof query, .flags = PROFIO_QUERY_INLINES};
    *(variant % 2 ? &query.focus : &query.ignore) = (const char *[]){"a", NULL};
    struct profio_profile *narrowed;
    enum profio_status status = profio_profile_query(profile, &query, &narrowed, error);
    if (status == PROFIO_OK) {
        check_ledger(narrowed);
        status = profio_write_report(writer, narrowed, PROFIO_BY_FUNCTION, error);
    }
    profio_profile_free(narrowed);
    return status;
}

/* Unequal work makes the sides differ. */
static enum profio_status write_diff(struct profio_writer *writer, unsigned variant,
                                     const struct profio_profile *profile,
                                     struct profio_error *error)
{
    struct profio_diff_options options = {.size = sizeof options,
                                          .fail_above = variant & 1 ? "2" : NULL,
                                          .work = variant & 2 ? (double[]){3, 1} : NULL,
                                          .work_count = 2};
    return profio_write_diff(writer, profile, profile, &options, NULL, error);
}

static enum profio_status write_trend(struct profio_writer *writer, unsigned variant,
                                      const struct profio_profile *profile,
                                      struct profio_error *error)
{
    struct profio_trend_options options = {.size = sizeof options,
                                           .work = variant & 2 ? (double[]){3, 3, 1, 1} : NULL,
                                           .work_count = 4};
    struct profio_trend *trend;
    enum profio_status status = profio_trend_create(
        (const struct profio_profile *[]){profile, profile, profile, profile, NULL}, &options,
        &trend, error);
    if (status == PROFIO_OK)
        status = profio_write_trend(writer, trend, error);
    profio_trend_free(trend);
    return status;
}

static enum profio_status write_view(struct profio_writer *writer, enum view view, unsigned variant,
                                     struct profio_profile *profile, struct profio_error *error)
{
    struct profio_callgraph_options graph = {
        .size = sizeof graph, .flags = variant % 2 | (variant & 4 ? PROFIO_COLLAPSE_RECURSION : 0)};
    struct profio_callsites_options sites = {.size = sizeof sites, .flags = variant % 2};
    struct profio_grouping grouping = {
        .size = sizeof grouping, .keys = variant % 2 ? "time,thread,function" : "tags,cpu,address"};
    struct profio_timeline_options tracks = {.size = sizeof tracks,
                                             .keys = variant % 2 ? "process,cpu" : NULL};
    graph.keys = variant & 2 ? "process,thread" : NULL;
    switch (view) {
    case GROUPS:
        return profio_write_report_grouped(writer, profile, &grouping, error);
    case TIMELINE:
        return profio_write_timeline(writer, profile, &tracks, error);
    case SAMPLES:
        return profio_write_samples(writer, profile, error);
    case REPORT:
        return profio_write_report(writer, profile, variant % (PROFIO_BY_TAGS + 1), error);
    case INFO:
        return (variant % 2 ? profio_write_images : profio_write_info)(writer, profile, error);
    case COUNTERS:
        return profio_write_counters(writer, profile, variant % (PROFIO_COUNTERS_BY_REGION + 1),
                                     error);
    case CALLSITES:
        return profio_write_callsites(writer, profile, &sites, error);
    case CALLGRAPH:
        return profio_write_callgraph(writer, profile, &graph, error);
    case ANNOTATION:
        return write_annotation(writer, profile, error);
    case DIFF:
        return write_diff(writer, variant, profile, error);
    case TREND:
        return write_trend(writer, variant, profile, error);
    case QUERY:
        return write_query(writer, variant, profile, error);
    default:
        return profio_write_export(writer, profile, NULL, error);
    }
}

static bool fold(struct profio_reader *reader, const struct profio_image_options *images,
                 const struct result *result, unsigned variant, struct sink *sink)
{
    struct profio_profile_options options = {.size = sizeof options,
                                             .images = images,
                                             .flags = result->flags,
                                             .interval = result->flags & SERIES ? "auto" : NULL};
    struct profio_error error;
    demand(result->view != EXPORT ||
               profio_export_needs(result->format, NULL, &options, NULL) == PROFIO_OK,
           "the export exists");
    struct profio_profile *profile;
    bool is_taken = succeeds(profio_profile_create(&options, &profile, &error), &error) &&
                    succeeds(profio_profile_add(profile, reader, &error), &error) &&
                    succeeds(profio_profile_finish(profile, &error), &error);
    if (is_taken)
        check_ledger(profile);
    for (size_t i = 0; is_taken && profio_profile_warning(profile, i); i++)
        check_warning(profio_profile_warning(profile, i));
    sink_close(sink, is_taken &&
                         succeeds(write_view(sink->writer, result->view, variant, profile, &error),
                                  &error));
    profio_profile_free(profile);
    return is_taken;
}

bool fuzz_capture(struct bytes capture, const struct profio_reader_options *reading,
                  const struct profio_image_options *images, unsigned choice)
{
    const struct result *result = &results[choice % COUNT_OF(results)];
    unsigned variant = choice / COUNT_OF(results);
    struct profio_reader_options options = *reading;
    options.flags = result->view == RECORDS && result->format ? PROFIO_VERBATIM : 0;
    struct profio_error error;
    struct profio_reader *reader;
    if (!succeeds(profio_reader_open_buffer(capture.data, capture.size, "input", &options, &reader,
                                            &error),
                  &error))
        return false;
    struct sink sink;
    sink_open(&sink, result->format ? result->format : plain_format(variant));
    bool is_taken;
    if (result->view == RECORDS) {
        is_taken = succeeds(profio_write_records(sink.writer, reader, NULL, &error), &error);
        sink_close(&sink, is_taken);
    } else {
        is_taken = fold(reader, images, result, variant / 3, &sink);
    }
    profio_reader_close(reader);
    return is_taken;
}

static void answer_lines(struct profio_symbolizer *symbolizer, struct bytes text,
                         struct profio_writer *writer)
{
    struct profio_error error;
    const struct profio_symbol *symbol;
    for (size_t start = 0, end = 0; start < text.size; start = ++end) {
        while (end < text.size && text.data[end] != '\n')
            end++;
        profio_symbolizer_read(symbolizer, (const char *)text.data + start, end - start);
        while (succeeds(profio_symbolizer_next(symbolizer, &symbol, &error), &error))
            demand(profio_write_symbol(writer, symbol, &error) == PROFIO_OK &&
                       !symbol->function == !!symbol->reason,
                   "an address has a name or a reason");
    }
}

bool fuzz_symbolize(struct bytes text, const struct profio_image_options *images, unsigned choice)
{
    struct profio_error error;
    struct profio_symbolizer *symbolizer;
    if (!succeeds(profio_symbolizer_open(images, &symbolizer, &error), &error))
        return false;
    struct sink sink;
    sink_open(&sink, plain_format(choice));
    answer_lines(symbolizer, text, sink.writer);
    sink_close(&sink, true);
    sink_open(&sink, plain_format(choice));
    sink_close(&sink, succeeds(profio_write_log(sink.writer, symbolizer, (const char *)text.data,
                                                text.size, &error),
                               &error));
    for (size_t i = 0; profio_symbolizer_warning(symbolizer, i); i++)
        check_warning(profio_symbolizer_warning(symbolizer, i));
    profio_symbolizer_close(symbolizer);
    return true;
}
