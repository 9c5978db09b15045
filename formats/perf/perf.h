/* The state of a perf.data reader. A first pass, the scan, learns what the file holds and finds the
 * time order. The records are then translated one by one.
 *
 * In this folder, a function that stores or emits something returns false when memory runs out. It
 * reports a record that is too short through the `failed` flag of the record's cursor. */
#ifndef FORMATS_PERF_PERF_H
#define FORMATS_PERF_PERF_H

#include "formats/core/format.h"
#include "formats/order/merge.h"
#include "formats/perf/events.h"
#include "formats/perf/maps.h"
#include "formats/perf/parts.h"
#include "formats/perf/stat.h"
#include "formats/perf/waits.h"

/* What the header says. Each text may be NULL. */
struct perf_facts {
    const char *host, *release, *version, *machine, *cpu, *cpuid, *command;
    const char *subcommand; /* of perf, which wrote the file: "record", or "inject" */
    int64_t sleep_ns;       /* if the command ends with `sleep SECONDS`; else 0 */
    uint32_t online_cpus;   /* 0 if unknown */
    bool is_simpleperf;
    bool has_unwound_chains;    /* which `perf inject` has made of stack copies */
    uint64_t wall_ns, clock_ns; /* the same moment on the wall clock and on perf's clock, or 0 */
};

/* What the scan counted. */
struct perf_counts {
    uint64_t samples, strays; /* `strays` are samples of no known event */
    uint64_t first_time, last_time;
    uint64_t throttles, trace_bytes;
    bool has_idle, has_overflowed, has_final_losses;
};

/* A time of 0 is none. */
static inline void perf_note_time(struct perf_counts *counts, uint64_t time)
{
    if (time - 1 < counts->first_time - 1)
        counts->first_time = time;
    counts->last_time = MAX_OF(counts->last_time, time);
}

struct perf {
    struct source *source;
    bool big_endian, is_pipe, is_folder;
    bool may_be_powerpc;
    bool is_sorted; /* every record has a time; otherwise they are read in file order */
    struct perf_facts facts;
    struct perf_counts counts;
    struct perf_parts parts;
    struct perf_events events;
    struct perf_maps maps;
    struct perf_stat stat;
    struct perf_switches switches;
    struct perf_waits waits;
    struct merge merge;
    const struct profio_event *sole_event; /* or NULL */
    struct table names;                    /* a thread's id, to its name */
    struct table processes; /* the ids that were seen, if there is an off-CPU event */
    struct table deferred;  /* a cookie and a thread, to the offset of the user half of a chain */
    struct table values;    /* a counter's id and thread, to what the last sample read of it */
    struct detail_list details;
    struct profio_user_state user_state;
    uint64_t registers[64];
    uint64_t pcs[2 * MAX_CHAIN_WORDS + 1];
};

/* Returns NULL if the sample's id is unknown. Samples that perf synthesizes have the id 0. */
static ALWAYS_INLINE struct perf_event *perf_event_of_sample(const struct perf *perf,
                                                             const struct perf_record *record)
{
    const struct perf_events *events = &perf->events;
    if (events->list.count == 0 || !record->body.data)
        return NULL;
    uint64_t id = events->has_ids && record->body.size >= events->id_offset + 8
                      ? load_u64(record->body.data + events->id_offset, record->body.big_endian)
                      : 0;
    return id == 0 ? events->list.items[0] : perf_event_of_id(perf, id);
}

enum profio_status perf_scan(struct perf *perf, struct profio_error *error);

/* Emits the capture, its events and its kernel, and warns of what the scan found. */
enum profio_status perf_start(struct perf *perf, struct profio_error *error);

/* Emits what the record stands for. */
bool perf_translate(struct perf *perf, struct perf_record *record);

/* Whether a LOST_SAMPLES record is perf's final count of an event's lost samples, and not a report
 * of the kernel's. */
bool perf_is_final_loss_count(const struct perf_record *record, const struct perf_origin *origin);

/* Like source_draft, with the task and the time of `origin`. */
struct profio_record *perf_draft(struct perf *perf, enum profio_record_kind kind,
                                 const struct perf_origin *origin);

/* Names a thread, and also its process if it is the main thread. `name` must stay valid. */
bool perf_emit_name(struct perf *perf, const struct perf_origin *origin, const char *name);

#endif
