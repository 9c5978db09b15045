#include "views/trend/trend.h"

#include <math.h>

#include "writers/text/text.h"

/* A sparkline spans at least this part of its highest cost, so that noise looks flat. */
#define LEAST_SPAN 0.5

enum {
    WIDEST_SPARKLINE = 40,
    MOST_BUILDS_LISTED = 20
};

static const char *phrase_date(struct page *page, const struct profio_build *build)
{
    char buffer[CELL_TEXT_SIZE];
    if (!build->date_source)
        return "unknown";
    return page_format(page, "%s%s",
                       cell_text(&(struct cell){NULL, CELL_TIME, {.integer = build->date}}, buffer),
                       strcmp(build->date_source, "file") == 0 ? " (of its file)" : "");
}

static void write_builds(struct page *page, const struct profio_trend *trend)
{
    size_t skipped = trend->count > MOST_BUILDS_LISTED ? trend->count - MOST_BUILDS_LISTED : 0;
    page_paragraph(page, INK_BOLD, 0, phrase_count(page, trend->count, "build"));
    page_column(page, "Runs", FIT_NUMBER);
    page_column(page, "Date", FIT_BAR);
    page_column(page, "Build", FIT_PATH);
    for (size_t i = 0; i < trend->count; i++) {
        if (skipped && i >= MOST_BUILDS_LISTED / 2 && i < MOST_BUILDS_LISTED / 2 + skipped) {
            i += skipped - 1;
            page_cell(page, INK_DIM, "");
            page_cell(page, INK_DIM, page_format(page, "and %zu more", skipped));
            page_cell(page, INK_DIM, "");
            continue;
        }
        const struct profio_build *build = &trend->list[i];
        page_cell(page, INK_PLAIN, page_number(page, build->profile->shared.captures.count));
        page_cell(page, INK_PLAIN, phrase_date(page, build));
        page_cell(page, INK_PLAIN, build->name);
    }
    page_end_table(page);
}

/* Where builds share a bar it shows the highest, so that no peak is lost. */
static const char *phrase_sparkline(struct page *page, const struct profio_trend_point *points,
                                    size_t count)
{
    size_t per_bar = (count + WIDEST_SPARKLINE - 1) / WIDEST_SPARKLINE;
    double heights[WIDEST_SPARKLINE], lowest = INFINITY, highest = 0;
    for (size_t i = 0; i < WIDEST_SPARKLINE; i++)
        heights[i] = -1;
    for (size_t i = 0; i < count; i++) {
        if (points[i].runs == 0)
            continue;
        heights[i / per_bar] = fmax(heights[i / per_bar], points[i].cost);
        lowest = fmin(lowest, points[i].cost);
        highest = fmax(highest, points[i].cost);
    }
    double span = fmax(highest - lowest, LEAST_SPAN * highest),
           foot = (lowest + highest - span) / 2;
    const char *line = "";
    for (size_t i = 0; i * per_bar < count; i++)
        line = page_format(page, "%s%s", line,
                           heights[i] < 0 ? "?"
                                          : page_bar(locale_has_blocks(),
                                                     span > 0 ? (heights[i] - foot) / span : 0));
    return line;
}

static const char *phrase_value(struct page *page, const struct profio_trend_event *event,
                                double cost)
{
    return event->measure.per == PROFIO_PER_SHARE ? phrase_percent(page, cost)
                                                  : phrase_cost(page, cost);
}

static void add_names(struct page *page, const struct profio_function *function)
{
    page_cell(page, function ? INK_PLAIN : INK_BOLD,
              function ? phrase_function(page, function) : "[total]");
    page_cell(page, INK_PLAIN, function ? phrase_image(page, function->image) : "");
}

static void add_row(struct page *page, const struct profio_trend *trend,
                    const struct profio_trend_event *event, const struct profio_trend_row *row)
{
    const struct profio_trend_point *ends[] = {row->points, row->points + trend->count - 1};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        page_cell(page, INK_PLAIN, ends[i]->runs ? phrase_value(page, event, ends[i]->cost) : "?");
    page_cell(page, INK_PLAIN, ends[1]->runs ? phrase_percent(page, ends[1]->share) : "?");
    page_cell(page, row->changes ? INK_WARM : INK_DIM,
              phrase_sparkline(page, row->points, trend->count));
    add_names(page, row->function);
}

static void write_rows(struct page *page, const struct profio_trend *trend,
                       const struct event_trend *event)
{
    size_t shown = 0;
    page_gap(page);
    page_column(page, "First", FIT_OPTIONAL);
    page_column(page, "Last", FIT_OPTIONAL);
    page_column(page, "Share", FIT_NUMBER);
    page_column(page, "Trend", FIT_BAR);
    page_column(page, "Function", FIT_NAME);
    page_column(page, "Image", FIT_PATH);
    if (event->event.measure.per != PROFIO_PER_SHARE)
        add_row(page, trend, &event->event, &event->event.total);
    for (size_t i = 0; i < event->row_count; i++) {
        if (!trend_shows_row(event, i, page->writer->top))
            continue;
        add_row(page, trend, &event->event, &event->rows[i]);
        shown++;
    }
    page_end_table(page);
    text_write_rest(page, event->row_count - shown, "more function");
}

struct listed_change {
    const struct profio_trend_change *change;
    const struct profio_trend_row *row;
    size_t order;
};

static int compare_changes(const void *left, const void *right)
{
    const struct listed_change *a = left, *b = right;
    return a->change->build != b->change->build ? COMPARE(a->change->build, b->change->build)
                                                : COMPARE(a->order, b->order);
}

static void add_change(struct page *page, const struct profio_trend *trend,
                       const struct profio_trend_event *event, struct listed_change listed)
{
    const struct profio_trend_change *change = listed.change;
    const char *name = trend->list[change->build].name;
    bool grew = change->costs[1] > change->costs[0];
    page_cell(page, INK_BOLD,
              change->earliest == change->latest
                  ? name
                  : page_format(page, "%s (%s to %s)", name, trend->list[change->earliest].name,
                                trend->list[change->latest].name));
    page_cell(page, grew ? INK_HOT : INK_GOOD,
              page_format(page, "%s%s", event->measure.per == PROFIO_PER_SHARE ? "share " : "",
                          grew ? "grew" : "shrank"));
    page_cell(page, INK_PLAIN,
              change->costs[0] > 0
                  ? page_format(page, "%+.1f%%", (change->costs[1] / change->costs[0] - 1) * 100)
                  : "new");
    page_cell(page, INK_PLAIN,
              isnan(change->change) ? "-" : page_format(page, "%+.1f%%", change->change * 100));
    add_names(page, listed.row->function);
}

static void write_changes(struct page *page, const struct profio_trend *trend,
                          const struct event_trend *event)
{
    VECTOR(struct listed_change) list = {0};
    for (size_t i = 0; i <= event->row_count; i++) {
        const struct profio_trend_row *row = i ? &event->rows[i - 1] : &event->event.total;
        for (const struct profio_trend_change *change = row->changes; change; change = change->next)
            writer_require(page->writer,
                           vector_push(&list, (struct listed_change){change, row, i}));
    }
    vector_sort(&list, compare_changes);
    page_gap(page);
    page_paragraph(page, INK_BOLD, 2,
                   list.count ? "Changes beyond noise:" : "Nothing changed by more than noise.");
    if (list.count > 0) {
        page_column(page, "At build", FIT_PATH);
        page_column(page, "Verdict", FIT_NUMBER);
        page_column(page, "By", FIT_NUMBER);
        page_column(page, "Of total", FIT_NUMBER);
        page_column(page, "Function", FIT_NAME);
        page_column(page, "Image", FIT_PATH);
        for (size_t i = 0; i < list.count; i++)
            add_change(page, trend, &event->event, list.items[i]);
        page_end_table(page);
    }
    free(list.items);
}

void text_write_trend(struct profio_writer *writer, const struct profio_trend *trend)
{
    struct page page = page_start(writer);
    write_builds(&page, trend);
    for (size_t i = 0; i < trend->events.count; i++)
        for (size_t j = 0; j < trend->events.items[i].row_count; j++)
            text_know_function(&page, trend->events.items[i].rows[j].function);
    for (size_t i = 0; i < trend->events.count; i++) {
        const struct event_trend *event = &trend->events.items[i];
        const struct profio_measure *measure = &event->event.measure;
        page_gap(&page);
        page_paragraph(&page, INK_BOLD, 0,
                       page_format(&page, "%s: %s", event->event.event->name,
                                   measure->per == PROFIO_PER_SHARE
                                       ? "by share"
                                       : phrase_measure(&page, measure)));
        if (measure->note)
            page_paragraph(&page, INK_WARM, 2, measure->note);
        write_rows(&page, trend, event);
        write_changes(&page, trend, event);
    }
    page_free(&page);
}
