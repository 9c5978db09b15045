#include "writers/text/page.h"

#include <inttypes.h>
#include <langinfo.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#define ELLIPSIS "..."
#define NAME_STARTS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_<("

enum {
    GUTTER = 2,
    ELLIPSIS_WIDTH = sizeof ELLIPSIS - 1,
    USEFUL_PATH = 20, /* "libstdc++.so.6.0.30" fits */
    USEFUL_NAME = 24,
    USEFUL_NOTE = 22,
    AMPLE_NAME = 40,
    MOST_HELD_CELLS = 1 << 15,
    WIDEST_ALIGNED = 80,
    BYTES_FOR_A_COLUMN = 8, /* enough for a character and its accents */
    SHORT_TEXT = 10,
    NARROWEST = ELLIPSIS_WIDTH + 2
};

const char *page_format(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_format_list(&page->arena, format, arguments);
    va_end(arguments);
    writer_require(page->writer, text);
    return text ? text : "";
}

const char *page_number(struct page *page, uint64_t number)
{
    return page_format(page, "%" PRIu64, number);
}

/* More than a line can show. Rows that repeat a long name then need not each hold it. */
static int most_bytes(const struct page *page)
{
    size_t width = MAX_OF(page->writer->width, WIDEST_ALIGNED);
    return width > INT_MAX / BYTES_FOR_A_COLUMN ? INT_MAX : (int)width * BYTES_FOR_A_COLUMN;
}

const char *page_cut(struct page *page, const char *name)
{
    int most = most_bytes(page);
    return name[strnlen(name, (size_t)most)] ? page_format(page, "%.*s", most, name) : name;
}

bool locale_has_blocks(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

bool page_can_draw(const struct page *page)
{
    return page->writer->is_terminal && locale_has_blocks();
}

const char *page_bar(bool as_block, double height)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {"_", ".", "-", "=", "+", "*", "#", "@"};
    size_t last = COUNT_OF(blocks) - 1,
           bar = height > 0 ? (size_t)(height * (double)last + 0.5) : 0;
    return (as_block ? blocks : plain)[MIN_OF(bar, last)];
}

/* Steps over one character of escaped text and returns the columns that it takes. */
static size_t advance(const char **text)
{
    uint32_t c;
    *text += text_decode(*text, &c);
    int width = c < 0x80 ? 1 : wcwidth((wchar_t)c);
    return width < 0 ? 1 : (size_t)width;
}

/* The end of the longest start of `text` that fits; `used` gets its width. */
static const char *fitting_end(const char *text, size_t room, size_t *used)
{
    *used = 0;
    for (const char *next = text; *text; text = next) {
        size_t width = advance(&next);
        if (width > room - *used)
            break;
        *used += width;
    }
    return text;
}

static void write_inked(const struct page *page, enum ink ink, const char *text, const char *end,
                        const char *after)
{
    static const char *const codes[] = {"",         "\033[1m",    "\033[2m",
                                        "\033[33m", "\033[1;31m", "\033[32m"};
    bool inked = page->writer->color && ink != INK_PLAIN;
    fprintf(page->writer->stream, "%s%.*s%s%s", inked ? codes[ink] : "", (int)(end - text), text,
            after, inked ? "\033[0m" : "");
}

void page_paragraph(struct page *page, enum ink ink, size_t indent, const char *text)
{
    text = writer_one_line(page->writer, text);
    for (size_t margin = indent; *text && writer_goes_on(page->writer); margin = indent + GUTTER) {
        size_t used, room = MAX_OF(page->writer->width, margin + NARROWEST) - margin;
        const char *end = fitting_end(text, room, &used), *space = end;
        while (*end && space > text && *space != ' ')
            space--;
        end = space > text ? space : end;
        fprintf(page->writer->stream, "%*s", (int)margin, "");
        write_inked(page, ink, text, end, "");
        fputc('\n', page->writer->stream);
        text = end + strspn(end, " ");
    }
}

void page_gap(struct page *page)
{
    fputc('\n', page->writer->stream);
}

static bool loses_start(const struct column *column)
{
    return column->fit == FIT_PATH || column->fit == FIT_NOTE;
}

void page_cell(struct page *page, enum ink ink, const char *text)
{
    struct column *column = &page->columns[page->cells.count % page->column_count];
    if (loses_start(column)) {
        size_t length = strlen(text);
        text += length - MIN_OF(length, (size_t)most_bytes(page));
    } else {
        text = page_cut(page, text);
    }
    struct page_cell cell = {page_format(page, "%s", writer_one_line(page->writer, text)), NULL, 0,
                             ink};
    fitting_end(cell.text, SIZE_MAX, &cell.width);
    column->widest = MAX_OF(column->widest, cell.width);
    writer_require(page->writer, vector_push(&page->cells, cell));
}

void page_brief(struct page *page, const char *text)
{
    if (page->cells.count > 0)
        page->cells.items[page->cells.count - 1].brief =
            page_format(page, "%s", writer_one_line(page->writer, text));
}

void page_column(struct page *page, const char *title, enum column_fit fit)
{
    page->columns[page->column_count++] = (struct column){.fit = fit};
    page_cell(page, INK_DIM, title);
}

static size_t excess_width(const struct page *page)
{
    size_t total = 0;
    for (size_t i = 0; i < page->column_count; i++)
        total += page->columns[i].width ? GUTTER + page->columns[i].width : 0;
    return total - MIN_OF(total, page->writer->width);
}

static void narrow(struct page *page, enum column_fit fit, size_t least)
{
    for (size_t i = page->column_count; i-- > 0;) {
        struct column *column = &page->columns[i];
        size_t excess = excess_width(page);
        if ((column->fit == FIT_TEXT ? FIT_NAME : column->fit) == fit && column->width > least &&
            excess > 0)
            column->width -= MIN_OF(excess, column->width - least);
    }
}

/* By how much names, paths and notes can shrink and still be read. */
static size_t spare_width(const struct page *page)
{
    size_t spare = 0;
    for (size_t i = 0; i < page->column_count; i++) {
        const struct column *column = &page->columns[i];
        size_t useful = column->fit == FIT_PATH                              ? USEFUL_PATH
                        : column->fit == FIT_NAME || column->fit == FIT_TEXT ? USEFUL_NAME
                        : column->fit == FIT_NOTE                            ? USEFUL_NOTE
                                                                             : SIZE_MAX;
        spare += column->width - MIN_OF(column->width, useful);
    }
    return spare;
}

static void leave_out(struct page *page, enum column_fit fit)
{
    for (size_t i = page->column_count; i-- > 0;)
        if (page->columns[i].fit == fit &&
            excess_width(page) > (fit == FIT_DETAIL ? 0 : spare_width(page)))
            page->columns[i].width = 0;
}

static void fit_columns(struct page *page)
{
    static const struct {
        enum column_fit fit;
        size_t least;
    } cuts[] = {{FIT_NAME, AMPLE_NAME},  {FIT_PATH, USEFUL_PATH}, {FIT_NOTE, USEFUL_NOTE},
                {FIT_NAME, USEFUL_PATH}, {FIT_PATH, SHORT_TEXT},  {FIT_NAME, SHORT_TEXT},
                {FIT_PATH, NARROWEST},   {FIT_NAME, NARROWEST}};
    for (size_t i = 0; i < page->column_count; i++)
        page->columns[i].width = page->columns[i].widest;
    leave_out(page, FIT_DETAIL);
    leave_out(page, FIT_NOTE);
    leave_out(page, FIT_OPTIONAL);
    for (size_t i = 0; i < COUNT_OF(cuts); i++)
        narrow(page, cuts[i].fit, cuts[i].least);
}

/* How much of the room goes to the start of a text that is cut. The rest goes to its end. The lines
 * of a tree, ahead of a name's first letter, stay. */
static size_t room_for_start(const struct column *column, const char *text, size_t room)
{
    if (column->fit != FIT_NAME || !strstr(text, "::"))
        return loses_start(column) ? 0 : room;
    size_t guides = 0;
    while (*text && !strchr(NAME_STARTS, *text))
        guides += advance(&text);
    return guides + SHORT_TEXT < room ? guides + (room - guides) / 4 : room;
}

/* Returns the width that it wrote. */
static size_t write_cell(const struct page *page, const struct page_cell *cell,
                         const struct column *column)
{
    size_t width = cell->width;
    const char *text = cell->text;
    if (cell->brief && width > column->width) {
        text = cell->brief;
        fitting_end(text, SIZE_MAX, &width);
    }
    const char *end = text + strlen(text);
    if (width <= column->width) {
        write_inked(page, cell->ink, text, end, "");
        return width;
    }
    size_t room = column->width - ELLIPSIS_WIDTH, head;
    write_inked(page, cell->ink, text, fitting_end(text, room_for_start(column, text, room), &head),
                ELLIPSIS);
    while (width > room - head)
        width -= advance(&text);
    if (width > 0)
        write_inked(page, cell->ink, text, end, "");
    return head + ELLIPSIS_WIDTH + width;
}

static void write_row(const struct page *page, const struct page_cell *cells)
{
    size_t padding = 0; /* written only ahead of text, so that no line ends in spaces */
    for (size_t i = 0; i < page->column_count; i++) {
        const struct column *column = &page->columns[i];
        if (column->width == 0)
            continue;
        bool is_number =
            column->fit == FIT_NUMBER || column->fit == FIT_OPTIONAL || column->fit == FIT_DETAIL;
        /* Where nothing is cut, one long text must not push the other rows out of sight. */
        size_t room = is_number || page->writer->width == SIZE_MAX
                          ? MIN_OF(column->width, WIDEST_ALIGNED)
                          : column->width;
        if (cells[i].width == 0) {
            padding += GUTTER + room;
            continue;
        }
        padding += GUTTER + (is_number ? room - MIN_OF(room, cells[i].width) : 0);
        fprintf(page->writer->stream, "%*s", (int)padding, "");
        size_t width = write_cell(page, &cells[i], column);
        padding = is_number ? 0 : room - MIN_OF(room, width);
    }
    fputc('\n', page->writer->stream);
}

static void write_rows(struct page *page)
{
    fit_columns(page);
    for (size_t i = 0; i < page->cells.count && writer_goes_on(page->writer);
         i += page->column_count)
        write_row(page, page->cells.items + i);
    page->cells.count = 0;
}

void page_end_table(struct page *page)
{
    write_rows(page);
    page->column_count = 0;
}

void page_drain(struct page *page)
{
    if (page->cells.count < MOST_HELD_CELLS)
        return;
    write_rows(page);
    arena_clear(&page->arena);
}

void page_free(struct page *page)
{
    free(page->cells.items);
    writer_require(page->writer, !page->names.has_failed);
    short_names_clear(&page->names);
    arena_free(&page->arena);
}
