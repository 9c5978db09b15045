#include "writers/html/html.h"

#include <string.h>

#include "views/diff/diff.h"
#include "writers/exports/export.h"

#define DATA_MARK "@DATA@"

static const unsigned char page[] = {
#include "libprofio/writers/html/page.inc"
    0};

static void start_page(struct html *html, const char *kind)
{
    const char *text = (const char *)page;
    fwrite(text, 1, (size_t)(strstr(text, DATA_MARK) - text), html->json.writer->stream);
    json_open(&html->json, NULL, '{');
    cells_text(&html->json.cells, "kind", kind);
    cells_text(&html->json.cells, "version", PROFIO_VERSION);
    cells_count(&html->json.cells, "most_captures_listed", MOST_CAPTURES_LISTED);
    cells_count(&html->json.cells, "widest_gap", WIDEST_GAP);
    cells_real(&html->json.cells, "hot_share", HOT_SHARE);
    json_put_labels(&html->json);
}

static void put_functions(struct html *html)
{
    struct json *json = &html->json;
    json_open(json, "functions", '[');
    for (size_t rank = 0; rank < html->ranking->functions.count; rank++) {
        const struct profio_function *function = ranking_at(html->ranking, rank);
        struct source_line definition = function_definition(function);
        json_open(json, NULL, '[');
        json_put_text(json, function->label);
        json_put_text(json, function->image);
        html_put_file(html, definition.file);
        json_put_count(json, definition.number);
        json_put_text(json, !function->name || function->stands_for_missing ? "unresolved"
                            : function->inlined                             ? "inlined"
                            : function->kernel                              ? "kernel"
                                                                            : "user");
        json_close(json);
    }
    json_close(json);
}

static void end_page(struct html *html)
{
    put_functions(html);
    html_put_sources(html);
    json_close(&html->json);
    fputs(strstr((const char *)page, DATA_MARK) + strlen(DATA_MARK), html->json.writer->stream);
    html_warn_of_sources(html);
    table_free(&html->included_sources);
    table_free(&html->identities);
    table_free(&html->files);
    table_free(&html->texts);
}

/* Each path leaves out what it shares with the one before. Frees the paths, of which a diff has two
 * sets that agree index by index. */
static void put_paths(struct html *html, struct paths *sides, size_t side_count, bool ok)
{
    struct json *json = &html->json;
    for (size_t side = 0; side < side_count; side++)
        ok = ok && paths_sort(&sides[side]);
    json_open(json, "paths", '[');
    for (size_t i = 0; writer_require(json->writer, ok) && i < sides->sorted.count; i++) {
        const struct path *path = paths_at(sides, i);
        size_t overlap = path_overlap(i ? paths_at(sides, i - 1) : NULL, path);
        json_put_count(json, overlap);
        json_put_count(json, path_length(path) - overlap);
        for (size_t j = overlap; j < path_length(path); j++)
            json_put_count(json, path_ranks(path)[j]);
        for (size_t side = 0; side < side_count; side++) {
            json_put_count(json, paths_at(&sides[side], i)->self.samples);
            json_put_count(json, paths_at(&sides[side], i)->self.weight);
        }
    }
    json_close(json);
    for (size_t side = 0; side < side_count; side++)
        paths_free(&sides[side]);
}

static void put_rows(struct html *html, const struct profio_profile *profile,
                     const struct profile_event *event)
{
    struct json *json = &html->json;
struct profio_flat *flat; profio_flat_create(profile, event->event.index, PROFIO_BY_FUNCTION, &flat, NULL);
    writer_require(json->writer, flat);
    json_open(json, "rows", '[');
    const struct profio_row *row;
    for (size_t i = 0; flat && (row = profio_flat_row(flat, i)) != NULL; i++) {
        json_open(json, NULL, '[');
        html_put_function(html, flat_row_function(row));
        const uint64_t counts[] = {row->self_samples, row->self, row->total_samples, row->total};
        for (size_t j = 0; j < COUNT_OF(counts); j++)
            json_put_count(json, counts[j]);
        for (int end = 0; end < 2; end++) /* in millionths */
            json_put_count(json, (uint64_t)(row->self_ci95[end] * 1e6 + 0.5));
        if (hooks_dominate(row->hook_weight, row->self))
            json_put_count(json, row->hook_weight);
        json_close(json);
    }
    json_close(json);
    profio_flat_free(flat);
}

static void describe_totals(struct json *json, const struct profio_event_totals *totals)
{
    describe_event(&json->cells, totals);
    cells_flag(&json->cells, "counts_calls", totals->event->counts_calls);
    cells_flag(&json->cells, "has_noise", totals->has_noise);
    json_put_ledger(json, totals);
}

static void put_events(struct html *html, const struct profio_callsites *callsites,
                       const struct profio_annotation *annotation)
{
    const struct profio_profile *profile = callsites->profile;
    json_open(&html->json, "events", '[');
    for (const struct profio_event_totals *totals = NULL;
         (totals = profile_next_selected(profile, totals));) {
        size_t index = totals->event->index;
        json_open(&html->json, NULL, '{');
        describe_totals(&html->json, totals);
        struct paths paths = paths_start(profile, html->ranking, JOIN_UNRESOLVED);
        put_paths(html, &paths, 1, paths_add_event(&paths, profile_event(profile, index)));
        put_rows(html, profile, profile_event(profile, index));
        html_put_sites(html, &callsites->events[index]);
        html_put_code(html, &annotation->events[index]);
        json_close(&html->json);
    }
    json_close(&html->json);
}

static enum profio_status write_profile(const struct export_job *job, struct html *html,
                                        const struct profio_callsites *callsites,
                                        const struct profio_annotation *annotation)
{
    struct json *json = &html->json;
    start_page(html, "profile");
    json_put_captures(json, job->profile);
    json_put_warnings(json, job->profile, &job->writer->warnings);
    put_events(html, callsites, annotation);
    enum profio_status status = html_put_counters(html, job->profile, job->error);
    end_page(html);
    return status;
}

static enum profio_status export_html(const struct export_job *job)
{
    struct profio_writer *writer = job->writer;
    struct profio_annotation_options options = {.size = sizeof options,
                                                .top = writer->top,
                                                .source_dirs = job->options.source_dirs,
                                                .source_maps = job->options.source_maps};
    struct profio_annotation *annotation;
    struct profio_callsites *callsites = NULL; /* whose warnings the page gives in its own words */
    struct ranking ranking = {0};
    enum profio_status status =
        annotation_create_for_page(job->profile, &options, &annotation, job->error);
    if (status == PROFIO_OK)
        status = profio_callsites_create(job->profile, NULL, &callsites, job->error);
    if (status == PROFIO_OK)
        status =
            fail_memory_unless(ranking_init(&ranking, job->profile, RANK_EACH) &&
                                   warnings_copy_from(&writer->warnings, &annotation->warnings, 0),
                               job->error);
    if (status == PROFIO_OK) {
        struct html html = {.json = json_start(writer, JSON_IN_SCRIPT), .ranking = &ranking};
        status = write_profile(job, &html, callsites, annotation);
    }
    ranking_free(&ranking);
    profio_callsites_free(callsites);
    profio_annotation_free(annotation);
    return status;
}

static void put_event_diff(struct html *html, const struct profio_diff *diff,
                           const struct event_diff *event)
{
    struct json *json = &html->json;
    json_open(json, NULL, '{');
    json_put_verdict(json, &event->event);
    json_open(json, "sides", '[');
    for (enum side side = BEFORE; side < SIDES; side++) {
        json_open(json, NULL, '{');
        describe_diff_side(&json->cells, &event->event, side);
        cells_real(&json->cells, "weight_to_cost", event->event.weight_to_cost[side]);
        describe_totals(json, &event->sides[side]->totals);
        json_close(json);
    }
    json_close(json);
    struct paths sides[SIDES];
    put_paths(html, sides, SIDES, diff_make_paths(diff, event, JOIN_UNRESOLVED, sides));
    json_open(json, "rows", '[');
    for (size_t i = 0; i < event->rows.count; i++) {
        const struct profio_diff_row *row = &event->rows.items[i];
        json_open(json, NULL, '{');
        cells_count(&json->cells, "id", row->function->id);
        describe_diff_row(&json->cells, &event->event, row);
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

static void write_diff(struct profio_writer *writer, const struct profio_diff *diff)
{
    struct html html = {.json = json_start(writer, JSON_IN_SCRIPT),
                        .ranking = &diff->sides[AFTER].ranking};
    start_page(&html, "diff");
    json_put_diff_captures(&html.json, diff);
    json_put_diff_warnings(&html.json, diff);
    json_open(&html.json, "events", '[');
    for (size_t i = 0; i < diff->events.count; i++)
        put_event_diff(&html, diff, &diff->events.items[i]);
    json_close(&html.json);
    end_page(&html);
}

static void write_trend(struct profio_writer *writer, const struct profio_trend *trend)
{
    struct html html = {.json = json_start(writer, JSON_IN_SCRIPT),
                        .ranking = &(struct ranking){0}};
    start_page(&html, "trend");
    json_put_trend(&html.json, trend, writer->top);
    end_page(&html);
}

const struct result_writers html_writers = {
    .diff = write_diff, .trend = write_trend, .export_profile = export_html};
