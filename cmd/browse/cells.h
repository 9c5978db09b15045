/* The cells that several views share. They read as those of the plain commands do. */
#ifndef CMD_BROWSE_CELLS_H
#define CMD_BROWSE_CELLS_H

#include "browse/view.h"

/* Both are empty for nothing, if `is_sparse`. A share is coloured by its size. */
void add_share(struct row *row, uint64_t part, uint64_t whole, bool is_sparse);
void add_quantity(struct row *row, const struct view *view, struct profio_amount amount,
                  bool is_sparse);

/* Of the columns for add_quantity, and for a share with callees. */
const char *title_of_quantity(const struct view *view);
const char *total_title(const struct view *view);

/* Such as "534 samples", at the end of the latest cell. */
void append_amount(struct row *row, const struct view *view, struct profio_amount amount);

/* Exact, and without the unit. */
void append_seconds(struct row *row, int64_t ns);

/* By base name. It adds nothing if `path` is NULL. */
void append_position(struct row *row, const char *path, int64_t line);

const char *function_label(const struct view *view, const struct profio_function *function);
void add_image(struct row *row, const struct view *view, const struct profio_function *function);

#endif
