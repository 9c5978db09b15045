/* The open calls of one thread. */
#ifndef FORMATS_BPERF_CALLS_H
#define FORMATS_BPERF_CALLS_H

#include "formats/bperf/entry.h"

enum {
    BPERF_LONGEST_CHAIN = 2048 /* the most calls that a sample holds, and that a search covers */
};

/* The calls fill each array from its end, so that they lie innermost first, as in a sample. A
 * zeroed struct is empty. */
struct bperf_calls {
    uint64_t *functions, *call_sites, *places;
    /* Like `call_sites`, but 0 for an inlined call, to which compilers give the outer call's site.
     */
    uint64_t *own_sites;
    size_t depth, capacity;
};

static inline size_t bperf_calls_top(const struct bperf_calls *calls)
{
    return calls->capacity - calls->depth;
}

/* Makes room for one more call, so that pushing it moves none of the others. Returns false when
 * memory runs out. */
bool bperf_calls_make_room(struct bperf_calls *calls);

void bperf_calls_push(struct bperf_calls *calls, const struct bperf_entry *entry);

/* A longjmp, or an exception in code that clang built, ends calls without exit entries. These two
 * return how many calls an entry shows to be still open. The first counts the call that exits, and
 * returns 0 if that is not open. The second does not count the call that is entered, and works only
 * on the shim's entries. */
size_t bperf_calls_open_at_exit(const struct bperf_calls *calls, const struct bperf_entry *entry);
size_t bperf_calls_open_at_enter(const struct bperf_calls *calls, const struct bperf_entry *entry);

void bperf_calls_free(struct bperf_calls *calls);

#endif
