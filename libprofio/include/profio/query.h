/* Narrows a profile that has been read, so that many questions need only one reading. */
#ifndef PROFIO_QUERY_H
#define PROFIO_QUERY_H

#include <profio/profile.h>

/* Without either of these, inlined functions are shown as in the profile that is queried. */
#define PROFIO_QUERY_INLINES 1u    /* they get frames of their own; needs PROFIO_READ_LINES */
#define PROFIO_QUERY_NO_INLINES 2u /* they count for the function that they were inlined into */

/* The result keeps no single samples, which saves time and memory. It then has no views over time.
 */
#define PROFIO_QUERY_SUMS_ONLY 4u

struct profio_query {
    size_t size;
    size_t flags;
    /* To choose by process, thread or CPU, the profile must not have PROFIO_MERGE_TASKS. To choose
     * by time or mode it needs PROFIO_KEEP_SAMPLES, and PROFIO_KEEP_READINGS if it has readings. */
    const struct profio_filter *filter;
    /* A pattern is a function's whole name, or an extended regular expression for a part of one.
     * Patterns keep all readings. If the profile sums its samples into counters or time series,
     * they need the same flags as a time does. */
    const char *const *focus;  /* keeps only the samples whose chain has a match */
    const char *const *ignore; /* leaves out the samples whose chain has a match */
};

/* Makes a finished profile of what the query chooses, which every view and writer takes. Its ledger
 * counts the other samples as filtered. It has the warnings of `profile`, with their counts, except
 * those about images in which it has no samples. `profile` does not change, and must outlive the
 * result, which profio_profile_free ends. Fails if the profile lacks what the query needs. */
PROFIO_API enum profio_status profio_profile_query(const struct profio_profile *profile,
                                                   const struct profio_query *query,
                                                   struct profio_profile **result,
                                                   struct profio_error *error);

#endif
