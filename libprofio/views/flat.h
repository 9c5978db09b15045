/* What other views may know of a flat profile's rows. */
#ifndef VIEWS_FLAT_H
#define VIEWS_FLAT_H

#include <profio/flat.h>

#include "profile/profile.h"

/* Bytes that are equal for one row in the flat profiles of different events. */
struct bytes flat_row_key(const struct profio_row *row);

/* The sum of the squares of the self weights. */
double flat_row_squares(const struct profio_row *row);

#endif
