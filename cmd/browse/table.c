#include "browse/table.h"

#include <stdarg.h>
#include <string.h>

enum {
    USEFUL_NAME = 28,
    USEFUL_PATH = 22,
    SHORTEST_CUT_NAME = 12
};

static void append(struct row *row, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static void append(struct row *row, const char *format, va_list arguments)
{
    char *cell = row->cells[row->count - 1];
    size_t length = strlen(cell);
    vsnprintf(cell + length, CELL_SIZE - length, format, arguments);
}

void row_add(struct row *row, enum ink ink, const char *format, ...)
{
    if (row->count == MOST_CELLS)
        return;
    row->inks[row->count] = ink;
    row->cells[row->count++][0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    append(row, format, arguments);
    va_end(arguments);
}

void row_append(struct row *row, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(row, format, arguments);
    va_end(arguments);
}

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

size_t table_height(const struct table *table)
{
    return !table->fill ? 0 : !table->is_text + (table->count ? table->count : 1);
}

static void scroll_to_cursor(struct table *table)
{
    size_t height = (size_t)larger(table->height, 1),
           last = table->count > height ? table->count - height : 0;
    if (table->is_text)
        table->first = table->cursor = table->cursor < last ? table->cursor : last;
    else if (table->first == SIZE_MAX)
        table->first = table->cursor > height / 2 ? table->cursor - height / 2 : 0;
    else if (table->cursor < table->first)
        table->first = table->cursor;
    else if (table->cursor >= table->first + height)
        table->first = table->cursor + 1 - height;
    table->first = table->first < last ? table->first : last;
}

/* A column of paths appears with its first text. */
static void measure(struct table *table, const struct row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        struct column *column = &table->columns[i];
        if (column->title && column->kind != COLUMN_FIXED &&
            (*row->cells[i] || column->kind != COLUMN_PATH))
            column->width = larger(larger(column->width, terminal_measure(column->title)),
                                   terminal_measure(row->cells[i]));
    }
}

/* Gives each column what it needs to be read, or nothing. Returns the room that is left. */
static int choose_columns(const struct table *table, int *widths)
{
    int room = terminal_width();
    for (size_t i = 0; i < MOST_CELLS; i++) {
        const struct column *column = &table->columns[i];
        widths[i] =
            smaller(column->width, column->kind == COLUMN_NAME   ? USEFUL_NAME + column->indentation
                                   : column->kind == COLUMN_PATH ? USEFUL_PATH
                                                                 : column->width);
        room -= widths[i] ? GUTTER + widths[i] : 0;
    }
    for (int dispensability = MOST_CELLS; dispensability > 0; dispensability--) {
        for (size_t i = 0; i < MOST_CELLS && room < 0; i++) {
            if (table->columns[i].dispensability != dispensability || !widths[i])
                continue;
            room += GUTTER + widths[i];
            widths[i] = 0;
        }
    }
    return room;
}

static void fit_columns(const struct table *table, int *widths)
{
    int room = choose_columns(table, widths);
    for (enum column_kind kind = COLUMN_NAME; kind <= COLUMN_PATH; kind++) {
        for (size_t i = 0; i < MOST_CELLS; i++) {
            if (table->columns[i].kind != kind || !widths[i])
                continue;
            int width = larger(smaller(widths[i] + room, table->columns[i].width), 1);
            room -= width - widths[i];
            widths[i] = width;
        }
    }
}

/* A name with scopes keeps its innermost ones, and its indentation in a tree. */
static int tail_of(const struct column *column, const char *text, int width)
{
    if (column->kind != COLUMN_NAME || column->is_prose || !strstr(text, "::"))
        return column->kind == COLUMN_PATH ? width : 0;
    int room = width - (int)strspn(text, " +-[]0123456789");
    return room > SHORTEST_CUT_NAME ? (room - GUTTER) * 3 / 4 : 0;
}

static void draw_row(const struct table *table, const int *widths, int y, const struct row *row)
{
    int x = table->is_text ? 0 : GUTTER;
    for (size_t i = 0; i < row->count; i++) {
        enum column_kind kind = table->columns[i].kind;
        int width = table->is_text ? terminal_width() : widths[i],
            padding = kind == COLUMN_NUMBER ? width - terminal_measure(row->cells[i]) : 0;
        if (width == 0)
            continue;
        terminal_put((struct span){y, x + padding, width - padding}, row->inks[i], row->cells[i],
                     tail_of(&table->columns[i], row->cells[i], width));
        x += width + GUTTER;
    }
}

static const struct row *make_row(const struct table *table, const struct view *view, size_t index,
                                  struct row *row)
{
    row->count = 0;
    table->fill(view, table, index, row);
    return row;
}

void table_draw(struct table *table, const struct view *view, int top, int height, bool is_active)
{
    table->top = top + !table->is_text;
    table->height = larger(height - !table->is_text, 0);
    if (table->count == 0 && table->if_empty && height > 0)
        terminal_put((struct span){top, GUTTER, terminal_width()}, INK_DIM, table->if_empty, 0);
    if (table->count == 0 || table->height == 0)
        return;
    scroll_to_cursor(table);
    size_t left = table->count - table->first,
           shown = left < (size_t)table->height ? left : (size_t)table->height;
    struct row row;
    int widths[MOST_CELLS];
    for (size_t i = 0; i < shown; i++)
        measure(table, make_row(table, view, table->first + i, &row));
    fit_columns(table, widths);
    for (size_t i = 0; i < shown; i++)
        draw_row(table, widths, table->top + (int)i, make_row(table, view, table->first + i, &row));
    if (table->is_text)
        return;
    row.count = 0;
    for (size_t i = 0; i < MOST_CELLS; i++)
        row_add(&row, INK_DIM, "%s", table->columns[i].title ? table->columns[i].title : "");
    draw_row(table, widths, top, &row);
    struct span cursor = {table->top + (int)(table->cursor - table->first), 0, terminal_width()};
    terminal_put(cursor, INK_DIM, is_active ? ">" : "", 0);
    if (is_active)
        terminal_paint(cursor, INK_CHOSEN);
}

void table_show(struct table *table, size_t index)
{
    table->cursor = index;
    if (index < table->first || index - table->first >= (size_t)table->height)
        table->first = SIZE_MAX;
}

bool table_move(struct table *table, int key)
{
    size_t page = (size_t)larger(table->height - 1, 1), last = table->count ? table->count - 1 : 0,
           step = key == PRESS_UP || key == PRESS_DOWN             ? 1
                  : key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN ? page
                                                                   : last;
    if (key == PRESS_UP || key == PRESS_PAGE_UP || key == PRESS_HOME)
        table->cursor -= step < table->cursor ? step : table->cursor;
    else if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN || key == PRESS_END)
        table->cursor += step < last - table->cursor ? step : last - table->cursor;
    else
        return false;
    return true;
}
