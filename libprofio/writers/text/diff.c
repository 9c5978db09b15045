#include "views/diff/diff.h"
#include "writers/text/text.h"

static void add_row(struct page *page, const struct profio_diff_event *event,
                    const struct profio_diff_row *row)
{
    enum ink ink = !row->significant ? INK_DIM : row->delta_share > 0 ? INK_HOT : INK_GOOD;
    page_cell(page, INK_PLAIN, phrase_percent(page, row->shares[BEFORE]));
    page_cell(page, INK_PLAIN, phrase_percent(page, row->shares[AFTER]));
    page_cell(page, ink, page_format(page, "%+.2f", row->delta_share * 100));
    page_cell(page, INK_DIM,
              row->delta_ci95[0] == row->delta_ci95[1]
                  ? "exact"
                  : page_format(page, "%+.1f to %+.1f", row->delta_ci95[0] * 100,
                                row->delta_ci95[1] * 100));
    page_cell(page, INK_PLAIN,
              event->has_one_unit
                  ? page_format(page, "%+.0f", row->weights[AFTER] - row->weights[BEFORE])
                  : "-");
    page_cell(page, ink,
              row->presence ? page_format(page, "%s, %s", row->presence, row->verdict)
                            : row->verdict);
    page_cell(page, row->function->name ? INK_PLAIN : INK_DIM,
              phrase_function(page, row->function));
    page_cell(page, INK_PLAIN, row->function->image ? row->function->image : "[no image]");
}

static void write_rows(struct page *page, const struct event_diff *event)
{
    size_t count = MIN_OF(event->rows.count, page->writer->top), significant = 0;
    page_gap(page);
    page_column(page, "Before", FIT_NUMBER);
    page_column(page, "After", FIT_NUMBER);
    page_column(page, "Points", FIT_NUMBER);
    page_column(page, "95% interval", FIT_OPTIONAL);
    page_column(page, "Absolute", FIT_OPTIONAL);
    page_column(page, "Verdict", FIT_NUMBER);
    page_column(page, "Function", FIT_NAME);
    page_column(page, "Image", FIT_PATH);
    for (size_t i = 0; i < event->rows.count; i++) {
        const struct profio_diff_row *row = &event->rows.items[i];
        significant += row->significant;
        if (i < count)
            add_row(page, &event->event, row);
    }
    page_end_table(page);
    text_write_rest(page, event->rows.count - count, "more row");
    page_paragraph(page, INK_BOLD, 2,
                   page_format(page,
                               "%zu of %s changed by more than noise, allowing for so many tests.",
                               significant, phrase_count(page, event->rows.count, "function")));
}

static const char *phrase_side(struct page *page, const struct event_diff *event, enum side side)
{
    const struct profile_event *source = event->sides[side];
    const struct profio_ledger *ledger = &source->ledger;
    return page_format(
        page, "%s: %s in %s; %s", side_name(side), phrase_count(page, ledger->read, "sample"),
        phrase_count(page, event->runs[side].count, "run"), phrase_ledger(page, ledger));
}

static void write_event(struct page *page, const struct event_diff *event)
{
    const struct profile_event *before = event->sides[BEFORE], *after = event->sides[AFTER];
    double from = event->event.weights[BEFORE];
    double to = event->event.weights[AFTER];
    const char *heading =
        event->event.has_one_unit
            ? page_format(page, "%s: from %.0f to %.0f %s a run", after->event.name, from, to,
                          after->event.unit)
            : page_format(page, "%s: from %.0f %s to %.0f %s a run", after->event.name, from,
                          before->event.unit, to, after->event.unit);
    if (event->event.has_one_unit && from > 0)
        heading = page_format(page, "%s (%+.1f%%)", heading, (to / from - 1) * 100);
    page_gap(page);
    page_paragraph(page, INK_BOLD, 0, heading);
    for (enum side side = BEFORE; side < SIDES; side++)
        page_paragraph(page, INK_PLAIN, 2, phrase_side(page, event, side));
    page_paragraph(page, INK_PLAIN, 2, event->event.note);
    write_rows(page, event);
}

void text_write_diff(struct profio_writer *writer, const struct profio_diff *diff)
{
    struct page page = page_start(writer);
    for (enum side side = BEFORE; side < SIDES; side++) {
        page_paragraph(&page, INK_BOLD, 0, side == BEFORE ? "Before" : "After");
        text_write_captures(&page, diff->profiles[side]);
    }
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
