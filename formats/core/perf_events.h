/* What the names of Linux perf's events mean, in a recording and in the text that perf prints. */
#ifndef FORMATS_CORE_PERF_EVENTS_H
#define FORMATS_CORE_PERF_EVENTS_H

#include <profio/record.h>

enum {
    LONGEST_BARE_NAME = 128
};

/* An event that has the same number and name on every machine. */
struct perf_generic {
    uint32_t type, config;
    const char *name, *measure;
};

/* Both return NULL for any other event. */
const struct perf_generic *perf_generic_by_number(uint32_t type, uint32_t config);
const struct perf_generic *perf_generic_by_name(const char *bare_name);

/* Gives "instructions" for "cpu_core/instructions/u" or "instructions:u". */
void perf_cut_to_bare_name(const char *name, char bare[LONGEST_BARE_NAME]);

/* Whether the name starts with that of a PMU of which a processor may have one for each kind of
 * core. */
bool perf_name_has_core_pmu(const char *name);

/* Sets the measure of an event that was chosen from a PMU's own list. */
void perf_measure_by_bare_name(struct profio_event *event);

/* Returns the `conditions` of an event, which may be NULL. */
const char *perf_conditions(bool excludes_user, bool excludes_kernel, bool excludes_host);

#endif
