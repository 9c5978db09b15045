/* A counter may report both deltas and totals, and a total includes the deltas before it. */
#ifndef FOLD_RUNNING_TOTALS_H
#define FOLD_RUNNING_TOTALS_H

#include <profio/record.h>

#include "base/table.h"

/* Gives how much a reading adds to what its process had counted. Show it every reading, also those
 * that a filter leaves out. `births` tells processes with one id apart. False when memory runs out.
 */
bool running_totals_add(struct table *totals, const struct profio_record *record, uint64_t births,
                        uint64_t *gain);

#endif
