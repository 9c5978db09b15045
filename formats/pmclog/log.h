/* The state of one log: from an INITIALIZE record to the next, or to the end of the file. */
#ifndef FORMATS_PMCLOG_LOG_H
#define FORMATS_PMCLOG_LOG_H

#include "formats/order/merge.h"
#include "formats/pmclog/identify.h"
#include "formats/pmclog/pack_facts.h"

#define PMCLOG_NO_CPU_TYPE UINT32_MAX

/* One pmcid: a counter on one CPU, or one that follows processes. */
struct pmclog_counter {
    size_t first_allocation; /* its offset plus 1; 0 if the log has none */
    struct profio_event *event;
    uint64_t weight;
    bool records_callers, appends_user_stack;
};

struct pmclog_log {
    struct source *source;
    const struct pack_facts *facts;
    struct table index_names; /* an index of a pmu-events table, to the name that those give it */
    struct pmclog_identity identity;
    struct pmclog_layout layout;
    uint32_t version, cpu_type;
    const char *architecture; /* as struct profio_capture names it, or NULL */
    bool is_arm64;
    char cpuid[PMCLOG_LONGEST_NAME + 1];
    int64_t start_time;
    size_t end;

    uint64_t clock_hz;   /* family B; 0: the counters are no measure of time */
    uint64_t time_zero;  /* a counter value, or in family A nanoseconds since 1970 */
    uint64_t last_stamp; /* family A */

    struct merge merge;
    struct table counters; /* pmcid to struct pmclog_counter */
    struct table kinds;    /* what was allocated, to the first event of that kind */
    struct table owners;   /* event and CPU, to the pmcid that counts it there */
    struct table loads;    /* pid to its latest exec and mapping, where clock_hz is 0 */
    bool has_attachment;   /* of a counter to a process */
    bool starts_command;   /* such a process executes a program */
    uint64_t late_records; /* records that the file has after a newer exec or mapping */
    bool kernel_seen;
    bool kernel_assumed; /* it was sampled before any record mapped it */
    uint64_t kernel_start;
};

static inline bool pmclog_is_sorted(const struct pmclog_log *log)
{
    return log->clock_hz && !log->source->is_verbatim;
}

/* Finds the log's end, warns of damage and fills `merge` and `counters`. */
enum profio_status pmclog_scan(struct pmclog_log *log, struct profio_error *error);

/* Returns the counter, which is created on first use. Returns NULL when memory runs out. */
struct pmclog_counter *pmclog_counter(struct pmclog_log *log, uint32_t pmcid);

/* Fills in `index_names`, after the scan. False when memory runs out. */
bool pmclog_name_indexes(struct pmclog_log *log);

/* Handles an allocation record. `defined` is set if it starts a new event. */
enum profio_status pmclog_allocate(struct pmclog_log *log, const struct pmclog_entry *entry,
                                   struct pmclog_counter **result, bool *defined,
                                   struct profio_error *error);

/* Finds the counter that a sample or count refers to. It gets an event even if its allocation is
 * lost. */
enum profio_status pmclog_find_counter(struct pmclog_log *log, const struct pmclog_entry *entry,
                                       struct pmclog_counter **result, bool *defined,
                                       struct profio_error *error);

/* The CPU of a pmcid, or PROFIO_UNKNOWN for one that follows processes. */
int64_t pmclog_counter_cpu(const struct pmclog_log *log, uint32_t pmcid);

#endif
