/* Turns a table's entries into samples and readings. Each stretch between two entries is charged to
 * the calls that were open, and each call is a sample of the event `calls`. */
#ifndef FORMATS_BPERF_TRACE_H
#define FORMATS_BPERF_TRACE_H

#include "formats/bperf/call_tree.h"

/* A meter adds up the differences between neighbouring entries, so that it misses no wrap of a
 * counter. */
struct bperf_meter {
    bool has_last;
    struct bperf_entry last;
    uint64_t sums[BPERF_MAX_COSTS];
    uint64_t hook_sums[BPERF_MAX_COSTS]; /* the hooks' part, in the units of the weights */
};

/* The table reader fills in the first group of fields as it learns about the table. */
struct bperf_trace {
    struct source *source;
    struct bperf_layout layout;
    struct bperf_core core;
    unsigned first_counter, counters; /* the stored counters that mean something */
    uint64_t time_mask, clock_hz;
    struct bperf_hooks hooks;
    bool has_calls;
    bool times_each_thread; /* threads ran side by side, so a stretch ends at its thread's entry */
    bool is_user;           /* the code ran in user mode, whatever its addresses suggest */

    struct profio_event *calls, *costs[BPERF_MAX_COSTS];
    int64_t pid;
    uint64_t generation; /* counts the gaps, each of which ends all open calls */
    struct bperf_meter meter;
    struct bperf_thread *last_thread, *interrupted;
    struct table threads, region_names, names;
    struct bperf_call_tree tree;
    unsigned sampled_sums;  /* a bit for each index of a sum whose event has had a sample */
    uint64_t latest_summed; /* the time, in ticks, of the latest sample in the tree */
    uint64_t functions[BPERF_LONGEST_CHAIN], sites[BPERF_LONGEST_CHAIN]; /* of a chain from it */
    bool has_cut_chains;
    uint64_t late, backward, abandoned, stray_exits, stray_stops, open_regions;
};

static inline struct bperf_trace bperf_trace_of(struct source *source)
{
    return (struct bperf_trace){.source = source, .time_mask = UINT32_MAX, .pid = PROFIO_UNKNOWN};
}

/* Emits the events. */
enum profio_status bperf_trace_start(struct bperf_trace *trace, const struct bperf_counter *mode,
                                     bool counts_lost, struct profio_error *error);

/* The functions that return bool return false when memory runs out. */

bool bperf_trace_name_region(struct bperf_trace *trace, uint64_t id, const char *name);

/* Emits the records for an entry. `next` is the following entry in Broadcom's table, or NULL. */
bool bperf_trace_add(struct bperf_trace *trace, struct bperf_entry *entry,
                     const struct bperf_entry *next);

/* Where samples may be grouped, most are kept in the tree. This emits the next of their sums, and
 * clears `has_more` if there was none. No entry may be added until then. */
bool bperf_trace_emit_sum(struct bperf_trace *trace, bool *has_more);

/* Notes that entries are missing here, which ends all open calls. */
void bperf_trace_break(struct bperf_trace *trace);

/* The time of the latest entry, or PROFIO_UNKNOWN. */
int64_t bperf_trace_now(const struct bperf_trace *trace);

bool bperf_trace_warn(const struct bperf_trace *trace);
void bperf_trace_free(struct bperf_trace *trace);

#endif
