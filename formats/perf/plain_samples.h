/* The fast path of the scan. A plain sample is valid, has a time, and is of an event that has
 * nothing to do with waits. */
#ifndef FORMATS_PERF_PLAIN_SAMPLES_H
#define FORMATS_PERF_PLAIN_SAMPLES_H

#include "formats/order/run_search.h"
#include "formats/perf/perf.h"

/* Zeroed but for the first two members, it is ready. Its threads read the recording's events, so
 * call run_search_end before those change. */
struct plain_samples {
    struct perf *perf;
    const struct perf_part *part;
    struct run_search search;
};

/* Adds the runs from `offset` in the part on to the merge and the counts, and moves `offset` to
 * their end. Returns false when memory runs out. */
bool perf_take_plain_samples(struct plain_samples *plain, size_t *offset);

#endif
