#include "views/diff/diff.h"

#include <math.h>

#include "writers/text/text.h"

static enum ink ink_of(const struct profio_change *change)
{
    return !change->direction ? INK_DIM : change->direction > 0 ? INK_HOT : INK_GOOD;
}

static const char *phrase_change(struct page *page, const struct profio_change *change)
{
    return isnan(change->change) ? "-" : page_format(page, "%+.2f%%", change->change * 100);
}

static const char *phrase_interval(struct page *page, const struct profio_change *change)
{
    if (isnan(change->change))
        return "-";
    return change->ci95[0] == change->ci95[1]
               ? "exact"
               : page_format(page, "%+.1f to %+.1f", change->ci95[0] * 100, change->ci95[1] * 100);
}

static const char *phrase_verdict(struct page *page, const struct profio_diff_event *event,
                                  const struct profio_diff_row *row)
{
    return page_format(
        page, "%s%s%s%s", row->presence ? row->presence : "", row->presence ? ", " : "",
        row->significant && event->measure.per == PROFIO_PER_SHARE ? "share " : "", row->verdict);
}

static void add_row(struct page *page, const struct profio_diff_event *event,
                    const struct profio_diff_row *row)
{
    page_cell(page, INK_PLAIN, phrase_percent(page, row->shares[BEFORE]));
    page_cell(page, INK_PLAIN, phrase_percent(page, row->shares[AFTER]));
    page_cell(page, ink_of(&row->self), phrase_change(page, &row->self));
    if (event->has_callers)
        page_cell(page, ink_of(&row->total), phrase_change(page, &row->total));
    page_cell(page, INK_DIM, phrase_interval(page, row_change(row)));
    page_cell(page, ink_of(row_change(row)), phrase_verdict(page, event, row));
    page_cell(page, row->function->name ? INK_PLAIN : INK_DIM,
              page_format(page, "%s%s", phrase_function(page, row->function),
                          row->explains_total ? " and callees" : ""));
    page_cell(page, INK_PLAIN, phrase_image(page, row->function->image));
}

/* Noise is summed up, unless all rows are asked for. */
static bool is_worth_a_row(const struct page *page, const struct profio_diff_row *row)
{
    return page->writer->top == SIZE_MAX || row->significant ||
           strcmp(row->verdict, "inconclusive") == 0;
}

/* The shares and own costs of the rows that are not shown, so that the columns add up. */
struct rest {
    size_t count;
    double shares[SIDES];
    struct profio_change self;
};

static void add_rest(struct page *page, const struct profio_diff_event *event,
                     const struct rest *rest)
{
    for (enum side side = BEFORE; side < SIDES; side++)
        page_cell(page, INK_DIM, phrase_percent(page, rest->shares[side]));
    page_cell(page, INK_DIM, phrase_change(page, &rest->self));
    for (size_t i = 0; i < 2u + event->has_callers; i++)
        page_cell(page, INK_DIM, "");
    page_cell(page, INK_DIM, page_format(page, "[%s]", phrase_count(page, rest->count, "other")));
    page_cell(page, INK_DIM, "");
}

static void start_table(struct page *page, const struct profio_diff_event *event)
{
    page_column(page, "Before", FIT_NUMBER);
    page_column(page, "After", FIT_NUMBER);
    page_column(page, event->measure.per == PROFIO_PER_SHARE ? "Own share" : "Own cost",
                FIT_NUMBER);
    if (event->has_callers)
        page_column(page, "With callees", FIT_NUMBER);
    page_column(page, "95% interval", FIT_DETAIL);
    page_column(page, "Verdict", FIT_NUMBER);
    page_column(page, "Function", FIT_NAME);
    page_column(page, "Image", FIT_PATH);
}

static void write_rows(struct page *page, const struct event_diff *event)
{
    size_t count = 0, significant = 0, shown = 0;
    struct rest rest = {0};
    page_gap(page);
    for (; count < event->rows.count && !row_is_explained(&event->rows.items[count]); count++) {
        const struct profio_diff_row *row = &event->rows.items[count];
        significant += row->significant;
        if (shown < page->writer->top && is_worth_a_row(page, row)) {
            if (shown++ == 0)
                start_table(page, &event->event);
            add_row(page, &event->event, row);
            continue;
        }
        rest.count++;
        for (enum side side = BEFORE; side < SIDES; side++)
            rest.shares[side] += row->shares[side];
        rest.self.change += row->self.change;
    }
    if (shown > 0 && rest.count > 0)
        add_rest(page, &event->event, &rest);
    page_end_table(page);
    page_paragraph(
        page, INK_BOLD, 2,
        page_format(page, "%zu of %s changed by more than noise, allowing for so many tests%s.",
                    significant, phrase_count(page, count, "function"),
                    rest.count > 0 ? "; --top 0 shows all" : ""));
    if (shown > 0 && event->event.measure.per != PROFIO_PER_SHARE)
        page_paragraph(page, INK_DIM, 2,
                       "Before and After are shares. Costs change in percent of the total before.");
}

static const char *phrase_side(struct page *page, const struct profio_diff_event *event,
                               enum side side)
{
    const struct profio_ledger *ledger = event->totals[side]->ledger;
    double idle = event->idle_shares[side];
    if (event->totals[side]->event->lacks_sample_counts)
        return page_format(page, "%s: an unknown number of samples in %s", side_name(side),
                           phrase_count(page, event->runs[side], "run"));
    return page_format(
        page, "%s: %s in %s; %s%s", side_name(side), phrase_count(page, ledger->read, "sample"),
        phrase_count(page, event->runs[side], "run"), phrase_ledger(page, ledger),
        idle > 0 ? page_format(page, "; %.1f%% idle, which is no cost", idle * 100) : "");
}

static const char *phrase_heading(struct page *page, const struct profio_diff_event *event)
{
    const char *name = event->totals[AFTER]->event->name;
    const struct profio_change *total = &event->total;
    if (event->measure.per == PROFIO_PER_SHARE)
        return page_format(page, "%s: by share", name);
    const char *heading =
        page_format(page, "%s: from %s to %s %s", name, phrase_cost(page, total->costs[BEFORE]),
                    phrase_cost(page, total->costs[AFTER]), phrase_measure(page, &event->measure));
    if (event->runs[BEFORE] == 0 || event->runs[AFTER] == 0)
        return heading;
    if (total->costs[BEFORE] == 0)
        return page_format(page, "%s: %s", heading, total->verdict);
    return page_format(page, "%s (%+.1f%%, %s): %s", heading, total->change * 100,
                       phrase_interval(page, total), total->verdict);
}

static void write_event(struct page *page, const struct event_diff *whole)
{
    const struct profio_diff_event *event = &whole->event;
    page_gap(page);
    page_paragraph(page, INK_BOLD, 0, phrase_heading(page, event));
    for (enum side side = BEFORE; side < SIDES; side++)
        page_paragraph(page, INK_PLAIN, 2, phrase_side(page, event, side));
    if (event->measure.note)
        page_paragraph(page, INK_WARM, 2, event->measure.note);
    page_paragraph(page, INK_PLAIN, 2, event->note);
    write_rows(page, whole);
}

void text_write_diff(struct profio_writer *writer, const struct profio_diff *diff)
{
    struct page page = page_start(writer);
    for (enum side side = BEFORE; side < SIDES; side++) {
        page_paragraph(&page, INK_BOLD, 0, side == BEFORE ? "Before" : "After");
        text_write_captures(&page, diff->sides[side].profile);
    }
    for (size_t i = 0; i < diff->events.count; i++)
        for (size_t j = 0; j < diff->events.items[i].rows.count; j++)
            text_know_function(&page, diff->events.items[i].rows.items[j].function);
    bool has_rows = false;
    for (size_t i = 0; i < diff->events.count; i++) {
        has_rows |= diff->events.items[i].rows.count > 0;
        if (diff->events.items[i].rows.count > 0)
            write_event(&page, &diff->events.items[i]);
    }
    if (!has_rows) {
        page_gap(&page);
        page_paragraph(&page, INK_PLAIN, 0, "There are no samples to compare.");
    }
    page_free(&page);
}
