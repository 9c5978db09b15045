#include "browse/screen.h"

#include <inttypes.h>
#include <string.h>

enum {
    FOOTER_LINES = 2,
    LEAST_TABLE_LINES = 4 /* for which the heading gives way */
};

static struct span whole_line(int y)
{
    return (struct span){y, 0, terminal_width()};
}

/* Returns the first line below it. */
static int draw_heading(const struct view *view)
{
    struct row lines = {0};
    view->kind->heading(view, &lines);
    int y = 0;
    for (; y < (int)lines.count && y + LEAST_TABLE_LINES + FOOTER_LINES < terminal_height(); y++)
        terminal_put(whole_line(y), lines.inks[y], lines.cells[y], 0);
    return y + (y > 0 && view->kind != &timeline_view);
}

/* Two tables share the lines evenly, unless one needs fewer. A blank line parts them. */
static void draw_tables(struct view *view, int top)
{
    int room = terminal_height() - FOOTER_LINES - top;
    size_t upper = table_height(&view->tables[0]), lower = table_height(&view->tables[1]),
           gap = upper && lower, shared = room > 1 ? (size_t)room - gap : 0,
           most = shared - (lower < shared / 2 ? lower : shared / 2);
    upper = upper < most ? upper : most;
    table_draw(&view->tables[0], view, top, (int)upper, view->active == 0);
    table_draw(&view->tables[1], view, top + (int)(upper + gap), (int)(shared - upper),
               view->active == 1);
}

static void draw_detail(const struct view *view)
{
    const char *notice = view->browser->notice.message;
    const struct profio_function *function =
        view->kind->function ? view->kind->function(view) : NULL;
    struct row line = {.count = 1};
    if (view->kind->detail && view->tables[view->active].count > 0) {
        view->kind->detail(view, &line);
    } else if (function && function->name) {
        row_append(&line, "%s", function->label);
        if (function->has_address)
            row_append(&line, " at 0x%" PRIx64, function->address);
    }
    terminal_put(whole_line(terminal_height() - FOOTER_LINES), *notice ? INK_HOT : INK_DIM,
                 *notice ? notice : line.cells[0], *notice ? terminal_width() * 3 / 4 : 0);
}

static void describe_subject(const struct view *view, struct row *row)
{
    const struct scope *scope = &view->subject.scope;
    row_add(row, INK_PLAIN, "%s", view_totals(view)->event->name);
    if (*scope->pid)
        row_append(row, ", pid %s", scope->pid);
    if (*scope->tid)
        row_append(row, ", tid %s", scope->tid);
    if (*scope->time)
        row_append(row, ", time %s", scope->time);
}

/* Extends one of the two halves of the status line, if there is room. */
static void offer(struct row *halves, size_t half, const char *text)
{
    size_t length = strlen(halves->cells[half]);
    if (terminal_measure(halves->cells[0]) + GUTTER + terminal_measure(halves->cells[1]) +
            terminal_measure(text) <=
        terminal_width())
        snprintf(halves->cells[half] + length, CELL_SIZE - length, "%s", text);
}

static void draw_status(const struct view *view, const struct search *search)
{
    struct span span = whole_line(terminal_height() - 1);
    struct row row = {0};
    if (search->is_typed) {
        row_add(&row, INK_PLAIN, "/%s%s", search->text, search->has_match ? "" : "  (not found)");
        terminal_put(span, INK_PLAIN, row.cells[0], span.width);
        return;
    }
    const struct table *table = &view->tables[view->active];
    char place[64];
    snprintf(place, sizeof place, "  row %zu of %zu", table->cursor + 1, table->count);
    row_add(&row, INK_PLAIN, "? keys  q quit");
    describe_subject(view, &row);
    offer(&row, 0, view->below ? "  Esc back" : "");
    offer(&row, 0, profio_profile_warning(view->profile, 0) ? "  w warnings" : "");
    offer(&row, 1, table->count > 0 && !table->is_text ? place : "");
    int taken = terminal_measure(row.cells[0]) + GUTTER,
        start = span.width - terminal_measure(row.cells[1]);
    start = start > taken ? start : taken;
    terminal_put(span, INK_PLAIN, row.cells[0], 0);
    terminal_put((struct span){span.y, start, span.width - start}, INK_PLAIN, row.cells[1], 0);
    terminal_paint(span, INK_CHOSEN);
}

void screen_draw(struct view *view, const struct search *search)
{
    terminal_erase();
    draw_tables(view, draw_heading(view));
    if (view->kind->decorate)
        view->kind->decorate(view);
    draw_detail(view);
    draw_status(view, search);
}
