/* The entries of a table: Broadcom's own, or the shim's, which also keep call sites and regions. */
#ifndef FORMATS_BPERF_ENTRY_H
#define FORMATS_BPERF_ENTRY_H

#include "formats/bperf/catalog.h"
#include "formats/bperf/settings.h"

enum bperf_kind {
    BPERF_ENTER,
    BPERF_EXIT,
    BPERF_START, /* of a region; these two are the shim's */
    BPERF_STOP
};

struct bperf_layout {
    bool big_endian;
    bool threaded;
    bool is_from_shim;
    unsigned word; /* the size of an address */
    unsigned counters;
    size_t size;
};

struct bperf_entry {
    enum bperf_kind kind;
    uint64_t function; /* or the region's id */
    uint64_t call_site, stack, time;
    uint32_t thread, hook;
    bool is_interrupt;
    uint32_t counters[BPERF_MAX_COUNTERS];
};

struct bperf_layout bperf_native_layout(bool big_endian, unsigned word, bool threaded,
                                        unsigned counters);

/* Returns false unless the settings give the whole layout. */
bool bperf_layout_of_settings(const struct settings *settings, struct bperf_layout *layout);

/* Returns the minimum size of one of the shim's entries. */
static inline size_t bperf_shim_entry_size(unsigned word, unsigned counters)
{
    return 8 + 2 * word + 12 + 4 * counters;
}

/* `p` has `layout->size` bytes. */
struct bperf_entry bperf_entry_at(const struct bperf_layout *layout, const uint8_t *p);

/* Counts the entries of Broadcom's table that come before its unused part. */
size_t bperf_count_entries(const struct bperf_layout *layout, struct bytes bytes);

#endif
