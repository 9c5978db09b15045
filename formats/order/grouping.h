/* Merges identical samples unless their process changed between them. Most samples of a long
 * capture repeat others, and finding the repeats is much cheaper than reading them. The file is cut
 * into batches, which several threads work on at once. The batches do not depend on the number of
 * threads, so no result does. */
#ifndef FORMATS_ORDER_GROUPING_H
#define FORMATS_ORDER_GROUPING_H

#include "formats/order/merge.h"

/* Like merge_next. It takes over a merge that has given no record yet. */
enum profio_status grouping_next(struct merge *merge, struct merged_record *record,
                                 struct repeats *repeats, struct profio_error *error);

void grouping_free(struct grouping *grouping);

#endif
