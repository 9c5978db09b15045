/* A flat object of named values. A row's keys are listed once, in tables/describe*.c, for both the
 * JSON and the CSV writer. */
#ifndef WRITERS_CORE_CELLS_H
#define WRITERS_CORE_CELLS_H

#include "base/details.h"

enum cell_kind {
    CELL_NULL,
    CELL_TEXT,
    CELL_SIGNED,
    CELL_COUNT,
    CELL_HEX,
    CELL_REAL,
    CELL_FLAG,
    CELL_TIME, /* seconds since 1970 */
    CELL_INTERVAL,
    CELL_ADDRESSES,
    CELL_TEXTS
};

struct cell {
    const char *name;
    enum cell_kind kind;
    union {
        const char *text;
        int64_t integer;
        uint64_t number;
        double reals[2];
        struct {
            const uint64_t *items;
            size_t count;
        } addresses;
        struct {
            const char *const *items;
            size_t count;
        } texts;
    } as;
};

/* Set `count` to 0 to start. It keeps pointers to what it is given. */
struct cells {
    size_t count;
    struct cell items[26 + MAX_DETAILS];
};

/* NULL and PROFIO_UNKNOWN give a null. */
void cells_text(struct cells *cells, const char *name, const char *text);
void cells_signed(struct cells *cells, const char *name, int64_t integer);
void cells_time(struct cells *cells, const char *name, int64_t seconds);

void cells_count(struct cells *cells, const char *name, uint64_t number);
void cells_hex(struct cells *cells, const char *name, uint64_t number);
void cells_real(struct cells *cells, const char *name, double real);
void cells_flag(struct cells *cells, const char *name, bool flag);
void cells_interval(struct cells *cells, const char *name, const double interval[2]);
void cells_addresses(struct cells *cells, const char *name, const uint64_t *items, size_t count);
void cells_texts(struct cells *cells, const char *name, const char *const *items, size_t count);
void cells_details(struct cells *cells, struct profio_details details);

/* NaN makes a null. */
struct cell cell_of_real(const char *name, double real);

/* Turns the cell that was added last into a null, unless `known`. */
void cells_last_if(struct cells *cells, bool known);

enum {
    CELL_TEXT_SIZE = 32
};

/* The plain text of a single value: not for intervals or lists. A null is empty. */
const char *cell_text(const struct cell *cell, char buffer[CELL_TEXT_SIZE]);

#endif
