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
    /* The low halves of where the hook was called. They reveal calls that never returned. */
    uint32_t stack, hook;
    _Atomic uint32_t tag; /* the thread * 4 + the kind; stored last, and 0 until then */
    struct snapshot snapshot;
};

/* `table` is zeroed. */
UNTRACED void bshim_hooks_start(struct entry *table, size_t capacity);

/* Fills `count` entries with this thread's calls of an empty function, to measure the hooks. Call
 * it before recording starts. */
UNTRACED void bshim_hooks_calibrate(struct entry *table, size_t count);

/* Marks the end, and gives the number of entries that were begun. Other threads may still be
 * filling some. */
UNTRACED size_t bshim_hooks_stop(void);

/* Returns how many entries of that kind did not fit in the table. */
uint64_t bshim_hooks_lost(enum entry_kind kind);

/* Threads are numbered from 1 as they are met. */
UNTRACED uint32_t bshim_hooks_thread(void);

/* Keeps the shim's own work in this thread out of the table. Calls nest, and each tells whether it
 * is the outermost. */
UNTRACED bool bshim_hooks_mute(bool muted);

#endif
