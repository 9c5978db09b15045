/* A recording's events: their attributes, which decide the layout of records, and their ids. */
#ifndef FORMATS_PERF_EVENTS_H
#define FORMATS_PERF_EVENTS_H

#include <profio/record.h>

#include "base/table.h"
#include "formats/perf/record.h"

struct perf_event {
    /* From its attributes. */
    uint32_t type, flags;
    uint64_t config, period_or_frequency, sample_type, read_format, branch_type, user_registers;
    uint16_t max_stack, index; /* the second is its place in the list */
    /* The offsets of the fields in the body of a sample. `fixed_size` is where those fields end. */
    size_t ip_offset, tid_offset, time_offset, cpu_offset, period_offset, fixed_size;
    size_t trailer_size; /* of the origin that ends the kernel's other records */

    /* From elsewhere in the file; each may be NULL. */
    const char *name, *unit;
    const struct perf_event *leader;
    double scale;        /* from its counts to `unit`, or 0 */
    bool is_off_cpu;     /* its samples are waits, from `perf record --off-cpu` */
    bool marks_switches; /* it is context-switches, or a sched_switch whose fields are known */

    /* From the scan. */
    bool has_samples;
    uint64_t readings;
    uint64_t period; /* of all its samples, or 0 */
    bool is_multiplexed, is_throttled;
    struct perf_siblings *siblings; /* if it has readings and a kind of core; else NULL */

    const struct profio_event *defined; /* NULL if it only tracks tasks and mappings */
};

struct perf_events {
    VECTOR(void *) list;
    struct table by_id;
    bool read_counters; /* in their samples */
    bool has_off_cpu;
    bool copy_stacks;
    /* If there are several events, records hold their event's id. `id_offset` counts from the start
     * of a sample's body, and `id_distance` back from the end of any other record. */
    bool has_ids;
    size_t id_offset, id_distance;
};

/* Notes that the event has samples of that period. */
static inline void perf_note_period(struct perf_event *event, uint64_t period)
{
    event->period = !event->has_samples || event->period == period ? period : 0;
    event->has_samples = true;
}

enum profio_status perf_add_event(struct perf *perf, struct bytes attr, struct cursor ids,
                                  struct profio_error *error);

void perf_name_event(struct perf *perf, struct perf_event *event, const char *name);

/* Reads simpleperf's list of the ids of counters that it opened during the recording. */
bool perf_add_further_ids(struct perf *perf, struct cursor *body);

/* Reads an entry of the table by which perf named events until 3.11. */
bool perf_name_by_config(struct perf *perf, struct cursor *cursor);

/* Reads the body of an EVENT_UPDATE record. */
void perf_update_event(struct perf *perf, struct cursor *body);

/* Returns NULL if no event has that id. */
struct perf_event *perf_event_of_id(const struct perf *perf, uint64_t id);

/* Takes the origin off the end of one of the kernel's records other than a sample. */
struct perf_origin perf_take_origin(const struct perf *perf, struct perf_record *record);

/* Returns the time by which a record is sorted. It moves the record's cursor. */
uint64_t perf_time_of(const struct perf *perf, struct perf_record *record);

#endif
