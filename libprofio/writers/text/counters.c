#include <string.h>

#include "views/counters/counters.h"
#include "writers/text/text.h"

enum {
    NARROWEST_CHART = 10,
    WIDEST_CHART = 60,
    BESIDE_A_CHART = 55 /* columns */
};

/* Which columns have anything to show. */
struct sheet {
    struct page page;
    const struct profio_counters *counters;
    size_t groups; /* that are shown */
    bool cpu, hw_thread, pid, tid, region;
    bool counts, levels, estimates, rates;
};

static const struct counter_group *group_at(const struct sheet *sheet, size_t index)
{
    return sheet->counters->groups.items[index];
}

static void choose_columns(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->groups; i++) {
        const struct counter_group *group = group_at(sheet, i);
        sheet->cpu |= group->place.cpu != PROFIO_UNKNOWN;
        sheet->hw_thread |= group->place.hw_thread != PROFIO_UNKNOWN;
        sheet->pid |= group->place.pid != PROFIO_UNKNOWN;
        sheet->tid |= group->place.tid != PROFIO_UNKNOWN;
        sheet->region |= group->place.region != NULL;
        for (size_t j = 0; j < group->rows.count; j++) {
            const struct counter_row *row = group->rows.items[j];
            sheet->levels |= counter_is_level(row);
            sheet->counts |= !counter_is_level(row);
            sheet->estimates |= row->figures.tally.covered_ns > row->figures.tally.counted_ns;
            sheet->rates |= counter_of(sheet->counters, row, NULL).has_rate;
        }
    }
}

static void add_place_columns(struct sheet *sheet)
{
    struct page *page = &sheet->page;
    if (sheet->cpu)
        page_column(page, "CPU", FIT_NUMBER);
    if (sheet->hw_thread)
        page_column(page, "Thread", FIT_NUMBER);
    if (sheet->pid) {
        page_column(page, "PID", FIT_NUMBER);
        page_column(page, "Process", FIT_NAME);
    }
    if (sheet->tid)
        page_column(page, "TID", FIT_NAME);
    if (sheet->region)
        page_column(page, "Region", FIT_NAME);
}

static void add_place_cells(struct sheet *sheet, const struct profio_place *place)
{
    struct page *page = &sheet->page;
    if (sheet->cpu)
        page_cell(page, INK_PLAIN, phrase_id(page, place->cpu));
    if (sheet->hw_thread)
        page_cell(page, INK_PLAIN, phrase_id(page, place->hw_thread));
    if (sheet->pid) {
        page_cell(page, INK_PLAIN, phrase_id(page, place->pid));
        page_cell(page, INK_PLAIN, place->comm ? place->comm : "-");
    }
    if (sheet->tid)
        page_cell(page, INK_PLAIN,
                  page_format(page, "%s%s%s", phrase_id(page, place->tid),
                              place->thread_name ? " " : "",
                              place->thread_name ? place->thread_name : ""));
    if (sheet->region)
        page_cell(page, INK_PLAIN, place->region ? place->region : "-");
}

static void start_table(struct sheet *sheet, const char *title)
{
    page_gap(&sheet->page);
    page_paragraph(&sheet->page, INK_BOLD, 0, title);
    add_place_columns(sheet);
}

static void start_row(struct sheet *sheet, const struct counter_row *row)
{
    const struct profio_event *event = row->totals->event;
    bool needs_unit = !counter_is_level(row) && strcmp(event->unit, "events") != 0;
    add_place_cells(sheet, &row->group->place);
    page_cell(&sheet->page, INK_PLAIN,
              needs_unit ? page_format(&sheet->page, "%s (%s)", event->name, event->unit)
                         : event->name);
}

static const char *phrase_figure(struct page *page, double amount)
{
    return page_format(page, "%.*f", amount < 100 ? 2 : 0, amount);
}

static void add_count_columns(struct sheet *sheet)
{
    struct page *page = &sheet->page;
    page_column(page, "Total", FIT_NUMBER);
    if (sheet->estimates) {
        page_column(page, "Counted", FIT_OPTIONAL);
        page_column(page, "Estimate", FIT_NUMBER);
    }
    if (sheet->rates)
        page_column(page, "Per second", FIT_OPTIONAL);
}

static void add_count_cells(struct sheet *sheet, const struct profio_counter *counter)
{
    struct page *page = &sheet->page;
    page_cell(page, INK_PLAIN,
              page_format(page, "%s%s", counter->approximate ? "~" : "",
                          page_number(page, counter->total)));
    if (sheet->estimates) {
        double share = counter->elapsed_ns > 0 ? counter->counted_ns / counter->elapsed_ns : 1;
        page_cell(page, INK_DIM, page_format(page, "%.0f%%", MIN_OF(share, 1) * 100));
        page_cell(page, INK_PLAIN, page_format(page, "%.0f", counter->estimate));
    }
    if (sheet->rates)
        page_cell(page, INK_PLAIN, counter->has_rate ? phrase_figure(page, counter->rate) : "-");
}

static void add_spread_columns(struct page *page, const char *count_title)
{
    page_column(page, count_title, FIT_NUMBER);
    page_column(page, "Average", FIT_NUMBER);
    page_column(page, "Min", FIT_OPTIONAL);
    page_column(page, "Max", FIT_OPTIONAL);
}

static void add_spread_cells(struct page *page, const struct profio_counter *counter)
{
    bool has_spread = counter->is_level || counter->place->region;
    page_cell(page, INK_PLAIN, has_spread ? page_number(page, counter->count) : "-");
    page_cell(page, INK_PLAIN, has_spread ? phrase_figure(page, counter->average) : "-");
    page_cell(page, INK_PLAIN, phrase_id(page, counter->min));
    page_cell(page, INK_PLAIN, phrase_id(page, counter->max));
}

static void add_figure_columns(struct sheet *sheet, bool levels)
{
    if (!levels)
        add_count_columns(sheet);
    if (levels || sheet->region)
        add_spread_columns(&sheet->page, levels ? "Readings" : "Passes");
}

static void add_figure_cells(struct sheet *sheet, struct profio_counter counter)
{
    if (!counter.is_level)
        add_count_cells(sheet, &counter);
    if (counter.is_level || sheet->region)
        add_spread_cells(&sheet->page, &counter);
}

static void add_whole(struct sheet *sheet, const struct counter_row *row)
{
    start_row(sheet, row);
    add_figure_cells(sheet, counter_of(sheet->counters, row, NULL));
}

static void add_points(struct sheet *sheet, const struct counter_row *row)
{
    struct page *page = &sheet->page;
    for (size_t i = 0; i < row->points.count; i++) {
        struct profio_counter point = counter_of(sheet->counters, row, row->points.items[i]);
        start_row(sheet, row);
        page_cell(page, INK_PLAIN,
                  page_format(page, "%.9g", (double)point.time_ns / NS_PER_SECOND));
        add_figure_cells(sheet, point);
    }
}

/* What a chart shows: a level, or else events a second. */
static double height_of(const struct sheet *sheet, const struct counter_row *row,
                        const struct counter_point *point)
{
    struct profio_counter counter = counter_of(sheet->counters, row, point);
    if (counter.is_level)
        return counter.average;
    if (counter.place->region || !counter.has_rate)
        return counter.estimate * NS_PER_SECOND /
               (double)sheet->counters->profile->readings.interval_ns;
    return counter.rate;
}

static void add_chart(struct sheet *sheet, const struct counter_row *row)
{
    size_t room = sheet->page.writer->width, intervals = sheet->counters->intervals;
    room = MIN_OF(MAX_OF(room, BESIDE_A_CHART + NARROWEST_CHART) - BESIDE_A_CHART, WIDEST_CHART);
    size_t per_bar = (intervals + room - 1) / room;

    /* Where intervals share a bar it shows the highest, so that no peak is lost. */
    double heights[WIDEST_CHART], peak = 0;
    for (size_t i = 0; i < WIDEST_CHART; i++)
        heights[i] = -1;
    for (size_t i = 0; i < row->points.count; i++) {
        const struct counter_point *point = row->points.items[i];
        double *height = &heights[point->interval / per_bar];
        *height = MAX_OF(*height, height_of(sheet, row, point));
        peak = MAX_OF(peak, *height);
    }
    char chart[4 * WIDEST_CHART] = "";
    for (size_t i = 0; i * per_bar < intervals; i++)
        text_append(chart, sizeof chart, "", "%s",
                    heights[i] < 0
                        ? " "
                        : page_bar(page_can_draw(&sheet->page), peak > 0 ? heights[i] / peak : 0));
    start_row(sheet, row);
    page_cell(&sheet->page, INK_WARM, chart);
    page_cell(&sheet->page, INK_PLAIN, phrase_figure(&sheet->page, peak));
}

static void add_rows(struct sheet *sheet, bool levels,
                     void (*add)(struct sheet *sheet, const struct counter_row *row))
{
    for (size_t i = 0; i < sheet->groups; i++) {
        const struct counter_group *group = group_at(sheet, i);
        for (size_t j = 0; j < group->rows.count; j++)
            if (counter_is_level(group->rows.items[j]) == levels)
                add(sheet, group->rows.items[j]);
    }
    page_end_table(&sheet->page);
}

static void write_figures(struct sheet *sheet, bool levels)
{
    struct page *page = &sheet->page;
    const char *title = levels ? "Levels" : "Counts";
    start_table(sheet, title);
    page_column(page, "Event", FIT_NAME);
    add_figure_columns(sheet, levels);
    add_rows(sheet, levels, add_whole);
    if (sheet->counters->intervals == 0)
        return;

    double step = (double)sheet->counters->profile->readings.interval_ns / NS_PER_SECOND;
    start_table(sheet, page_format(page, "%s in steps of %.9g s", title, step));
    page_column(page, "Event", FIT_NAME);
    if (page->writer->is_terminal) {
        page_column(page, "Trend", FIT_NUMBER);
        page_column(page, levels ? "Peak" : "Peak/s", FIT_NUMBER);
    } else {
        page_column(page, "From (s)", FIT_NUMBER);
        add_figure_columns(sheet, levels);
    }
    add_rows(sheet, levels, page->writer->is_terminal ? add_chart : add_points);
}

static void write_ratios(struct sheet *sheet)
{
    struct page *page = &sheet->page;
    bool shown[RATIO_COUNT] = {0};
    double value;
    for (size_t i = 0; i < sheet->groups; i++)
        for (size_t ratio = 0; ratio < RATIO_COUNT; ratio++)
            shown[ratio] |= counter_ratio(group_at(sheet, i), ratio, &value);
    if (!memchr(shown, true, sizeof shown))
        return;
    start_table(sheet, "Ratios");
    for (size_t ratio = 0; ratio < RATIO_COUNT; ratio++)
        if (shown[ratio])
            page_column(page, ratio_title(ratio), FIT_NUMBER);
    for (size_t i = 0; i < sheet->groups; i++) {
        const struct counter_group *group = group_at(sheet, i);
        if (!memchr(group->has_ratio, true, sizeof group->has_ratio))
            continue;
        add_place_cells(sheet, &group->place);
        for (size_t ratio = 0; ratio < RATIO_COUNT; ratio++)
            if (shown[ratio])
                page_cell(page, INK_PLAIN,
                          counter_ratio(group, ratio, &value) ? phrase_ratio(page, ratio, value)
                                                              : "-");
    }
    page_end_table(page);
}

static void write_hook_notes(struct page *page, const struct profio_counters *counters)
{
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(counters->profile, i)) != NULL; i++) {
        if (totals->event->hooks == PROFIO_HOOKS_NONE || !counters->first_rows[i])
            continue;
        const char *note = totals->hook_weight > 0 || !event_has_measured_hooks(totals->event)
                               ? phrase_hooks(page, totals)
                               : "The hooks' own cost is taken out.";
        page_paragraph(page, INK_DIM, 2, page_format(page, "%s: %s", totals->event->name, note));
    }
}

void text_write_counters(struct profio_writer *writer, const struct profio_counters *counters)
{
    size_t count = counters->groups.count;
    struct sheet sheet = {
        .page = page_start(writer), .counters = counters, .groups = MIN_OF(count, writer->top)};
    struct page *page = &sheet.page;
    choose_columns(&sheet);
    text_write_captures(page, counters->profile);
    if (sheet.counts)
        write_figures(&sheet, false);
    write_hook_notes(page, counters);
    if (sheet.levels)
        write_figures(&sheet, true);
    write_ratios(&sheet);
    if (count == 0 || count > sheet.groups)
        page_gap(page);
    if (count == 0)
        page_paragraph(page, INK_PLAIN, 0,
                       counters->by == PROFIO_COUNTERS_BY_REGION ? "No readings of regions."
                       : table_count(&counters->profile->stacks) > 0
                           ? "No readings. `profio report` shows the samples."
                           : "No readings.");
    if (count > sheet.groups)
        page_paragraph(
            page, INK_DIM, 0,
            page_format(page, "and the rows of %zu more; --top 0 shows all", count - sheet.groups));
    page_free(page);
}
