/* The flat profile under the ledger. For waits, the waiting functions come first. */
#include <stdlib.h>
#include <string.h>

#include "browse/cells.h"
#include "support/cleanup.h"

struct flat {
    struct view view;
    struct profio_flat *rows[2]; /* by table */
};

static const struct profio_row *row_at(const struct view *view, size_t table, size_t index)
{
    const struct profio_flat *rows = ((const struct flat *)view)->rows[table];
    return rows ? profio_flat_row(rows, index) : NULL;
}

static void fill(const struct view *view, const struct table *table, size_t index, struct row *row)
{
    const struct profio_row *data = row_at(view, (size_t)(table - view->tables), index);
    uint64_t whole = view_totals(view)->weight;
    add_share(row, data->self, whole, false);
    add_quantity(row, view, (struct profio_amount){data->self_samples, data->self}, false);
    add_share(row, data->total, whole, false);
    row->inks[row->count - 1] = INK_PLAIN;
    row_add(row, data->function ? INK_PLAIN : INK_DIM, "%s%s", function_label(view, data->code),
            data->inlined ? " (inlined)" : "");
    add_image(row, view, data->code);
    row_add(row, INK_DIM, "%s", "");
    append_position(row, data->hot_file, data->hot_line);
}

static void set_up(struct view *view, size_t index, bool has_waiters)
{
    struct table *table = &view->tables[index];
    *table = (struct table){{{.title = has_waiters ? "Share" : "Self"},
                             {title_of_quantity(view), .dispensability = 2},
                             {.title = has_waiters ? NULL : total_title(view)},
                             {has_waiters ? "Waiting function" : "Function", .kind = COLUMN_NAME},
                             {"Image", COLUMN_PATH, .dispensability = 1},
                             {"Hot line", COLUMN_PATH, .dispensability = 3}},
                            .fill = fill,
                            .if_empty = "The filters leave no samples of this event."};
    while (row_at(view, index, table->count))
        table->count++;
}

static bool load(struct view *view)
{
    struct flat *flat = (struct flat *)view;
    struct profio_error *error = &view->browser->notice;
    const struct profio_event_totals *totals = view_totals(view);
    struct profio_grouping grouping = {.size = sizeof grouping, .sort = view->subject.sort};
    bool has_waiters = totals->event->measures_waits && totals->chains;
    if (profio_flat_create_grouped(view->profile, view->subject.event, &grouping,
                                   &flat->rows[has_waiters], error) != PROFIO_OK ||
        (has_waiters && profio_flat_create_waiters(view->profile, view->subject.event,
                                                   &flat->rows[0], error) != PROFIO_OK))
        return false;
    set_up(view, 0, has_waiters);
    if (has_waiters)
        set_up(view, 1, false);
    return true;
}

static void unload(struct view *view)
{
    profio_flat_free(((struct flat *)view)->rows[0]);
    profio_flat_free(((struct flat *)view)->rows[1]);
}

/* The ledger is last, and the list of captures ahead of it may be long. */
static void add_last_lines(struct row *lines, char *text)
{
    size_t count = 0;
    for (const char *c = text; *c; c++)
        count += *c == '\n';
    for (char *rest, *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (count-- <= MOST_CELLS)
            row_add(lines, *line == ' ' ? INK_PLAIN : INK_BOLD, "%s", line);
}

static void heading(const struct view *view, struct row *lines)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    struct profio_writer *writer = NULL;
    struct profio_writer_options options = {.size = sizeof options,
                                            .width = (size_t)terminal_width()};
    if (!stream || profio_writer_create(stream, &options, &writer, NULL) != PROFIO_OK ||
        profio_write_ledger(writer, view->profile, view->subject.event, NULL) != PROFIO_OK ||
        fclose(stream) != 0)
        exit_out_of_memory();
    profio_writer_free(writer);
    add_last_lines(lines, text);
    free(text);
}

static const struct profio_function *function(const struct view *view)
{
    const struct profio_row *row = row_at(view, view->active, view_cursor(view));
    return row ? row->code : NULL;
}

static const char *name(const struct view *view, size_t index)
{
    return function_label(view, row_at(view, view->active, index)->code);
}

static bool sorts_by_total(const struct view *view)
{
    return view->subject.sort && strcmp(view->subject.sort, "total") == 0;
}

static bool press(struct view *view, int key)
{
    if (key != 's')
        return false;
    view->subject.sort = sorts_by_total(view) ? "self" : "total";
    view_notify(view, "Sorted by %s.", view->subject.sort);
    view_reload(view);
    return true;
}

static void command(const struct view *view, struct row *words)
{
    row_append(words, "report --top=0%s", sorts_by_total(view) ? " --sort=total" : "");
}

const struct view_kind flat_view = {.size = sizeof(struct flat),
                                    .load = load,
                                    .unload = unload,
                                    .heading = heading,
                                    .function = function,
                                    .name = name,
                                    .press = press,
                                    .command = command};
