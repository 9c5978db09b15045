/* Adds up the readings of each event, core and thread, for a profile that needs no single ones. */
#ifndef FORMATS_XLR_SUMS_H
#define FORMATS_XLR_SUMS_H

#include "formats/xlr/timeline.h"

struct xlr_sum {
    unsigned core;
    uint32_t key;      /* of its event */
    const char *doubt; /* as its first reading had it */
    int64_t first_stamp, last_stamp;
    struct profio_reading reading; /* its passes are the readings */
};

enum {
    XLR_SUM_CACHE_BITS = 12
};

/* Zeroed, it is empty. table_free frees it. */
struct xlr_sums {
    struct table table;
    struct xlr_sum *cached[1 << XLR_SUM_CACHE_BITS];
    uint32_t part; /* a new part of all sums begins before one could overflow */
    uint32_t readings_in_part;
    size_t taken;
};

/* Returns false when memory runs out. */
bool xlr_sums_add(struct xlr_sums *sums, unsigned core, int64_t stamp, uint32_t key,
                  const char *doubt, const struct profio_reading *reading);

/* Returns the sums in the order in which their first readings were taken, and then NULL. Nothing
 * can be added afterwards. */
const struct xlr_sum *xlr_sums_take(struct xlr_sums *sums);

#endif
