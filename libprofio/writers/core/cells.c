#include "writers/core/cells.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static void add(struct cells *cells, struct cell cell)
{
    if (cells->count < COUNT_OF(cells->items))
        cells->items[cells->count++] = cell;
}

void cells_last_if(struct cells *cells, bool known)
{
    if (!known)
        cells->items[cells->count - 1].kind = CELL_NULL;
}

void cells_text(struct cells *cells, const char *name, const char *text)
{
    add(cells, (struct cell){name, text ? CELL_TEXT : CELL_NULL, {.text = text}});
}

void cells_signed(struct cells *cells, const char *name, int64_t integer)
{
    add(cells, (struct cell){name, CELL_SIGNED, {.integer = integer}});
    cells_last_if(cells, integer != PROFIO_UNKNOWN);
}

void cells_time(struct cells *cells, const char *name, int64_t seconds)
{
    add(cells, (struct cell){name, CELL_TIME, {.integer = seconds}});
    cells_last_if(cells, seconds != PROFIO_UNKNOWN && (time_t)seconds == seconds);
}

void cells_count(struct cells *cells, const char *name, uint64_t number)
{
    add(cells, (struct cell){name, CELL_COUNT, {.number = number}});
}

void cells_hex(struct cells *cells, const char *name, uint64_t number)
{
    add(cells, (struct cell){name, CELL_HEX, {.number = number}});
}

struct cell cell_of_real(const char *name, double real)
{
    return (struct cell){name, isnan(real) ? CELL_NULL : CELL_REAL, {.reals = {real}}};
}

void cells_real(struct cells *cells, const char *name, double real)
{
    add(cells, cell_of_real(name, real));
}

void cells_flag(struct cells *cells, const char *name, bool flag)
{
    add(cells, (struct cell){name, CELL_FLAG, {.number = flag}});
}

void cells_interval(struct cells *cells, const char *name, const double interval[2])
{
    add(cells, (struct cell){name, CELL_INTERVAL, {.reals = {interval[0], interval[1]}}});
}

void cells_addresses(struct cells *cells, const char *name, const uint64_t *items, size_t count)
{
    add(cells, (struct cell){name, CELL_ADDRESSES, {.addresses = {items, count}}});
}

void cells_texts(struct cells *cells, const char *name, const char *const *items, size_t count)
{
    add(cells, (struct cell){name, CELL_TEXTS, {.texts = {items, count}}});
}

void cells_details(struct cells *cells, struct profio_details details)
{
    for (size_t i = 0; i < details.count; i++) {
        const struct profio_detail *detail = &details.items[i];
        if (detail->kind == PROFIO_DETAIL_TEXT)
            cells_text(cells, detail->name, detail->text);
        else if (detail->kind == PROFIO_DETAIL_HEX)
            cells_hex(cells, detail->name, detail->number);
        else
            cells_count(cells, detail->name, detail->number);
    }
}

static void format_time(time_t seconds, char buffer[CELL_TEXT_SIZE])
{
    struct tm date;
    if (gmtime_r(&seconds, &date))
        strftime(buffer, CELL_TEXT_SIZE, "%Y-%m-%dT%H:%M:%SZ", &date);
}

static void format_real(double real, char buffer[CELL_TEXT_SIZE])
{
    snprintf(buffer, CELL_TEXT_SIZE, "%.15g", real);
    char *comma = strchr(buffer, ','); /* from the locale of the library's caller */
    if (comma)
        *comma = '.';
}

const char *cell_text(const struct cell *cell, char buffer[CELL_TEXT_SIZE])
{
    buffer[0] = '\0';
    switch (cell->kind) {
    case CELL_TEXT:
        return cell->as.text;
    case CELL_FLAG:
        return cell->as.number ? "true" : "false";
    case CELL_SIGNED:
        snprintf(buffer, CELL_TEXT_SIZE, "%" PRId64, cell->as.integer);
        break;
    case CELL_COUNT:
        snprintf(buffer, CELL_TEXT_SIZE, "%" PRIu64, cell->as.number);
        break;
    case CELL_HEX:
        snprintf(buffer, CELL_TEXT_SIZE, "0x%" PRIx64, cell->as.number);
        break;
    case CELL_REAL:
        format_real(cell->as.reals[0], buffer);
        break;
    case CELL_TIME:
        format_time((time_t)cell->as.integer, buffer);
        break;
    default:
        break;
    }
    return buffer;
}
