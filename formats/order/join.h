/* Reads one sample for all those that are like it and that no change to their process parts. Most
 * samples of a long capture repeat others, and finding out which is much cheaper than reading them.
 * The file is cut into batches, which several threads work on at once. Batches do not depend on the
 * number of threads, so no result does. */
#ifndef FORMATS_ORDER_JOIN_H
#define FORMATS_ORDER_JOIN_H

#include "formats/order/merge.h"

/* Like merge_next. It takes over a merge that has given no record yet. */
enum profio_status join_next(struct merge *merge, size_t *offset, struct repeats *repeats,
                             struct profio_error *error);

void join_free(struct join *join);

#endif
