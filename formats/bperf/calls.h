/* The open calls of one thread. */
#ifndef FORMATS_BPERF_CALLS_H
#define FORMATS_BPERF_CALLS_H

#include "formats/bperf/entry.h"

enum {
    BPERF_LONGEST_CHAIN = 2048 /* that a sample holds, and that is searched */
};

/* Each array has its calls at its end, innermost first, as a sample wants them. Zeroed, it is
 * empty. */
struct bperf_calls {
    uint64_t *functions, *call_sites, *places;
    uint64_t
        *own_sites; /* 0 for an inlined call, to which compilers give the site of the outer one */
    size_t depth, capacity;
};

static inline size_t bperf_calls_top(const struct bperf_calls *calls)
{
    return calls->capacity - calls->depth;
}

/* For one more call, so that pushing it moves none of the others. False when memory runs out. */
bool bperf_calls_make_room(struct bperf_calls *calls);

void bperf_calls_push(struct bperf_calls *calls, const struct bperf_entry *entry);

/* A longjmp, or an exception in clang's code, leaves calls without their exits. These give the
 * depth of the calls that an entry shows to be still open: with the one that it returns from, or 0
 * if there is none; and ahead of the one that it enters, which needs one of the shim's entries. */
size_t bperf_calls_open_at_exit(const struct bperf_calls *calls, const struct bperf_entry *entry);
size_t bperf_calls_open_at_enter(const struct bperf_calls *calls, const struct bperf_entry *entry);

void bperf_calls_free(struct bperf_calls *calls);

#endif
