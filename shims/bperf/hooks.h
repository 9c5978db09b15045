/* The table that the hooks fill. It never wraps, since a gap would leave the open calls unknown. */
#ifndef BSHIM_HOOKS_H
#define BSHIM_HOOKS_H

#include "counters.h"

#include <stdatomic.h>

enum entry_kind {
    ENTRY_ENTER,
    ENTRY_EXIT,
    ENTRY_START,
    ENTRY_STOP
};

/* man/profio-container.5 gives this layout, for the BCAL chunk. */
struct entry {
    uint64_t time;
    const void *function; /* or the region's name */
    const void *call_site;
    uint32_t stack,
        hook; /* low halves of where the hook was called: they show calls that never returned */
    _Atomic uint32_t tag; /* the thread * 4 + the kind; stored last, and 0 until then */
    struct snapshot snapshot;
};

/* `table` is zeroed. */
UNTRACED void bshim_hooks_start(struct entry *table, size_t capacity);

/* Before the start: fills `count` entries with this thread's calls of an empty function. */
UNTRACED void bshim_hooks_rehearse(struct entry *table, size_t count);

/* Marks the end, and gives the number of entries that were begun. Other threads may still be
 * filling some. */
UNTRACED size_t bshim_hooks_stop(void);

/* What did not fit since the start. */
uint64_t bshim_hooks_lost(enum entry_kind kind);

/* Threads are numbered from 1 as they are met. */
UNTRACED uint32_t bshim_hooks_thread(void);

/* Keeps the shim's own work in this thread out of the table. Calls nest, and each tells whether it
 * is the outermost. */
UNTRACED bool bshim_hooks_mute(bool muted);

#endif
