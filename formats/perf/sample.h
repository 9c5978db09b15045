/* SAMPLE records. */
#ifndef FORMATS_PERF_SAMPLE_H
#define FORMATS_PERF_SAMPLE_H

#include "formats/perf/events.h"

struct perf_sample {
    struct perf_origin origin;
    uint64_t ip, period;
    /* With HAS_READ: counters, `stride` bytes apart, that each start with their value. */
    const uint8_t *counters;
    size_t counter_count, stride, id_offset;
    const uint8_t *chain;
    size_t chain_length;
};

/* Reads up to the end of the call chain. False if the record is too short for that. */
bool perf_read_sample(const struct perf_record *record, struct perf_event *event,
                      struct perf_sample *sample);

/* Remembers where the user half of some samples' chains lies. */
void perf_note_deferred_chain(struct perf *perf, struct perf_record *record,
                              const struct perf_origin *origin);

/* Emits one sample, or one for each counter of a group that its leader read. */
void perf_translate_sample(struct perf *perf, const struct perf_record *record);

#endif
