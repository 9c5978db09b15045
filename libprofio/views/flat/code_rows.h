/* The pieces of code that a flat profile has rows for, and the ones that each location counts for.
 */
#ifndef VIEWS_FLAT_CODE_ROWS_H
#define VIEWS_FLAT_CODE_ROWS_H

#include "views/core/keys.h"
#include "views/core/location_map.h"
#include "views/core/ranking.h"

/* Names are interned or belong to one image, so their pointers identify them. */
struct code_key {
    uint64_t address, has_address, line;
    const struct profio_function *function;
    const char *image, *file, *padding; /* the last is for 32-bit hosts */
};

/* Its key is a struct code_key. Later locations may still change its names. */
struct code_row {
    struct profio_row row; /* without figures */
    const struct profio_function *function;
    const struct profio_function *first_function; /* by line */
    uint32_t rank;                                /* 0 without a ranking */
    uint8_t line_kind; /* by address: the enum address_kind of the location that gave its line */
};

#define NO_ROW UINT32_MAX

/* A row that a location counts for. */
struct link {
    uint32_t row;  /* its index plus 1, or NO_ROW; 0 until the location is met */
    uint32_t next; /* in `further_links`, plus 1; or 0 */
};

struct code_rows {
    const struct profio_profile *profile;
    const struct keys *keys;
    const struct ranking *ranking; /* or NULL */
    struct table rows;
    struct location_map links; /* of struct link: its innermost row */
    VECTOR(struct link) further_links;
};

/* These give false or NULL when memory runs out. */

/* Fills in the link of a location that has not been met. */
bool code_rows_link(struct code_rows *code, uint32_t location, struct link *link);

static inline struct link *code_rows_link_at(struct code_rows *code, uint32_t location)
{
    return location_map_at(&code->links, code->profile, location, sizeof(struct link));
}

/* Where no key names code, all functions have one row. */
struct code_row *code_rows_function(struct code_rows *code, const struct profio_function *function);

void code_rows_free(struct code_rows *code);

#endif
