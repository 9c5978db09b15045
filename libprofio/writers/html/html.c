#include "writers/html/html.h"

#include <string.h>

#include "views/core/slices.h"
#include "views/core/statistics.h"
#include "views/diff/diff.h"
#include "views/trend/trend.h"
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
    cells_count(&html->json.cells, "many_chains_one_in", MANY_CHAINS_ONE_IN);
    cells_real(&html->json.cells, "z_95", Z_95);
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
        json_put_text(json, function->stands_for_missing ? "missing"
                            : function_is_rest(function) ? "unresolved"
                            : !function->name            ? "unnamed"
                            : function->inlined          ? "inlined"
                            : function->kernel           ? "kernel"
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
    free(html->packed.items);
}

/* An item of the open array: all that chose the samples of a profile. */
static void put_filters_of(struct html *html, const struct profio_profile *profile)
{
    struct text_list filters = {0};
    struct arena arena = {0};
    for (uint32_t i = 0; i < profile->shared.captures.count; i++)
        writer_require(html->json.writer, profile_list_filters(profile, i, &filters, &arena));
    json_open(&html->json, NULL, '[');
    for (size_t i = 0; i < filters.count; i++)
        json_put_text(&html->json, filters.items[i]);
    json_close(&html->json);
    arena_free(&arena);
}

/* `after` is NULL but in a diff. */
static void put_filters(struct html *html, const struct profio_profile *profile,
                        const struct profio_profile *after)
{
    json_open(&html->json, "filters", '[');
    put_filters_of(html, profile);
    if (after)
        put_filters_of(html, after);
    json_close(&html->json);
}

static void describe_totals(struct json *json, const struct profio_event_totals *totals)
{
    describe_event(&json->cells, totals);
    cells_flag(&json->cells, "counts_calls", totals->event->counts_calls);
    cells_flag(&json->cells, "measures_waits", totals->event->measures_waits);
    cells_flag(&json->cells, "has_noise", totals->has_noise);
    json_put_ledger(json, totals);
}

static void put_events(struct html *html, const struct profio_annotation *annotation)
{
    const struct profio_profile *profile = annotation->profile;
    uint32_t *page_stacks = calloc(table_count(&profile->stacks) + 1, sizeof *page_stacks);
    writer_require(html->json.writer,
                   page_stacks && location_order_init(&html->locations, profile));
    json_open(&html->json, "events", '[');
    for (const struct profio_event_totals *totals = NULL;
         writer_goes_on(html->json.writer) && (totals = profile_next_selected(profile, totals));) {
        const struct profile_event *event = profile_event(profile, totals->event->index);
        json_open(&html->json, NULL, '{');
        describe_totals(&html->json, totals);
        html_put_stacks(html, annotation, event, page_stacks);
        html_put_samples(html, profile, event, page_stacks);
        json_close(&html->json);
    }
    json_close(&html->json);
    location_order_free(&html->locations);
    free(page_stacks);
}

static enum profio_status write_profile(const struct export_job *job, struct html *html,
                                        const struct profio_annotation *annotation)
{
    struct json *json = &html->json;
    start_page(html, "profile");
    json_put_captures(json, job->profile);
    put_filters(html, job->profile, NULL);
    json_put_warnings(json, job->profile, &job->writer->warnings);
    html_put_times(html, job->profile);
    put_events(html, annotation);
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
    struct ranking ranking = {0};
    enum profio_status status =
        annotation_create_for_page(job->profile, &options, &annotation, job->error);
    if (status == PROFIO_OK)
        status =
            fail_memory_unless(ranking_init(&ranking, job->profile, RANK_EACH) &&
                                   warnings_copy_from(&writer->warnings, &annotation->warnings, 0),
                               job->error);
    if (status == PROFIO_OK) {
        struct html html = {.json = json_start(writer, JSON_IN_SCRIPT),
                            .ranking = &ranking,
                            .span = profile_span(job->profile)};
        status = write_profile(job, &html, annotation);
    }
    ranking_free(&ranking);
    profio_annotation_free(annotation);
    return status;
}

/* The paths of the two sides agree index by index. */
static void put_diff_paths(struct html *html, const struct profio_diff *diff,
                           const struct event_diff *event)
{
    struct paths sides[SIDES];
    if (writer_require(html->json.writer, diff_make_paths(diff, event, JOIN_UNRESOLVED, sides) &&
                                              paths_sort(&sides[BEFORE]) &&
                                              paths_sort(&sides[AFTER]))) {
        html_put_paths(html, sides);
        for (size_t i = 0; i < sides->sorted.count; i++) {
            for (enum side side = BEFORE; side < SIDES; side++) {
                html_pack(html, paths_at(&sides[side], i)->self.samples);
                html_pack(html, paths_at(&sides[side], i)->self.weight);
            }
        }
        html_put_packed(html, "amounts");
    }
    paths_free(&sides[BEFORE]);
    paths_free(&sides[AFTER]);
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
    put_diff_paths(html, diff, event);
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
    put_filters(&html, diff->sides[BEFORE].profile, diff->sides[AFTER].profile);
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
    put_filters(&html, trend->list[0].profile, NULL);
    json_put_trend(&html.json, trend, writer->top);
    end_page(&html);
}

const struct result_writers html_writers = {
    .diff = write_diff, .trend = write_trend, .export_profile = export_html};
