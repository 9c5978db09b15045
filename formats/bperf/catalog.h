/* Broadcom's cores, and what their counters count in each mode. */
#ifndef FORMATS_BPERF_CATALOG_H
#define FORMATS_BPERF_CATALOG_H

#include "formats/container/container.h"

enum {
    BPERF_MAX_COUNTERS = 5
};

struct bperf_core {
    const char *name;
    unsigned counters; /* in a snapshot */
    unsigned bits;
    bool counts_down;
};

/* A mode is a sequence of these, one for each counter of its core. */
struct bperf_counter {
    const char *core, *mode;
    unsigned index;
    const char *name, *config_words, *doubt;
};

/* Returns the count between two readings. It is right if the counter has not gone through its whole
 * range in between. */
static inline uint32_t bperf_difference(const struct bperf_core *core, uint32_t start,
                                        uint32_t stop)
{
    return (core->counts_down ? start - stop : stop - start) & UINT32_MAX >> (32 - core->bits);
}

const struct bperf_core *bperf_find_core(const char *name);

/* Iterates over the modes of all cores. Pass NULL to get the first. Returns NULL after the last. */
const struct bperf_counter *bperf_next_mode(const struct bperf_counter *mode);

/* Looks up the core and the mode that the settings name. A result is NULL if its name is. */
enum profio_status bperf_find_mode(const struct source *source, const char *core_name,
                                   const char *mode_name, const struct bperf_core **core,
                                   const struct bperf_counter **mode, struct profio_error *error);

/* Emits the event of one counter. Without a `mode`, it gets `name`, or else a label. */
enum profio_status bperf_emit_counter(struct source *source, const struct bperf_counter *mode,
                                      unsigned index, const char *name, bool counts_lost,
                                      struct profio_event **event, struct profio_error *error);

#endif
