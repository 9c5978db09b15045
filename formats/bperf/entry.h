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

enum {
    BPERF_KIND_BITS = 3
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

static inline uint64_t bperf_word_at(const struct bperf_layout *layout, const uint8_t *p)
{
    return layout->word == 8 ? load_u64(p, layout->big_endian) : load_u32(p, layout->big_endian);
}

/* `p` has `layout->size` bytes. Counters that the layout lacks are 0. */
static inline void bperf_read_entry(const struct bperf_layout *layout, const uint8_t *p,
                                    struct bperf_entry *entry)
{
    const bool order = layout->big_endian;
    const size_t word = layout->word;
    if (layout->is_from_shim) {
        const uint8_t *rest = p + 8 + 2 * word;
        uint32_t tag = load_u32(rest + 8, order);
        *entry = (struct bperf_entry){.kind = tag & BPERF_KIND_BITS,
                                      .function = bperf_word_at(layout, p + 8),
                                      .call_site = bperf_word_at(layout, p + 8 + word),
                                      .stack = load_u32(rest, order),
                                      .time = load_u64(p, order),
                                      .thread = tag >> 2,
                                      .hook = load_u32(rest + 4, order)};
        p = rest + 12;
    } else {
        uint64_t first = bperf_word_at(layout, p), address = first & ~(uint64_t)BPERF_KIND_BITS;
        p += layout->threaded ? word : 0;
        *entry =
            (struct bperf_entry){.kind = first & BPERF_KIND_BITS,
                                 .function = layout->threaded ? bperf_word_at(layout, p) : address,
                                 .stack = layout->threaded ? address : 0,
                                 .time = load_u32(p + word, order)};
        /* A Linux kernel's hook clears the stack word's top bit. */
        entry->is_interrupt =
            layout->threaded && (entry->function & ~entry->stack) >> (8 * word - 1);
        p += word + 4;
    }
    for (size_t i = 0; i < layout->counters; i++)
        entry->counters[i] = load_u32(p + 4 * i, order);
}

/* Counts the entries of Broadcom's table that come before its unused part. */
size_t bperf_count_entries(const struct bperf_layout *layout, struct bytes bytes);

#endif
