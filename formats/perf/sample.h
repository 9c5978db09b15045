/* SAMPLE records. */
#ifndef FORMATS_PERF_SAMPLE_H
#define FORMATS_PERF_SAMPLE_H

#include "formats/order/merge.h"
#include "formats/perf/events.h"

/* With HAS_READ: counters, `stride` bytes apart, that each start with their value. */
struct perf_counters {
    const uint8_t *first;
    size_t count, stride, id_offset;
    size_t end; /* in the sample's body; SIZE_MAX if they do not fit */
};

struct perf_sample {
    struct perf_origin origin;
    uint64_t ip, period;
    struct perf_counters counters;
    const uint8_t *chain;
    size_t chain_length;
    size_t end; /* of those fields, in the record's body */
    enum perf_mode mode;
    bool has_ip;
    bool is_sum_of_run; /* it sums the waits of the whole run, and its time only sorts it */
};

/* Part of perf_read_sample. */
struct perf_counters perf_read_counters(struct cursor body, uint64_t format);

/* Part of perf_read_sample. */
static ALWAYS_INLINE bool perf_read_fields(const struct perf_record *record,
                                           struct perf_event *event, struct perf_sample *sample)
{
    const uint8_t *body = record->body.data;
    const bool order = record->body.big_endian;
    size_t size = record->body.size, end = event->fixed_size;
    uint64_t type = event->sample_type;
    if (!body || end > size)
        return false;
    *sample = (struct perf_sample){
        .origin = {event,
                   type & HAS_TID ? perf_load_id(body + event->tid_offset, order) : PROFIO_UNKNOWN,
                   type & HAS_TID ? perf_load_id(body + event->tid_offset + 4, order)
                                  : PROFIO_UNKNOWN,
                   type & HAS_CPU ? perf_load_id(body + event->cpu_offset, order) : PROFIO_UNKNOWN,
                   type & HAS_TIME ? load_u64(body + event->time_offset, order) : 0},
        .ip = type & HAS_IP ? load_u64(body + event->ip_offset, order) : 0,
        .period = type & HAS_PERIOD               ? load_u64(body + event->period_offset, order)
                  : event->flags & ATTR_FREQUENCY ? 0
                                                  : event->period_or_frequency,
        .mode = perf_mode_of(record),
        .has_ip = type & HAS_IP};
    if (type & HAS_READ) {
        sample->counters = perf_read_counters(cursor_at((struct bytes){body, size}, end, order),
                                              event->read_format);
        end = sample->counters.end;
    }
    sample->end = end;
    if (end > size || !(type & HAS_CALLCHAIN))
        return end <= size;
    uint64_t length = size - end >= 8 ? load_u64(body + end, order) : UINT64_MAX;
    if (length >= (size - end) / 8)
        return false;
    sample->chain = body + end + 8;
    sample->chain_length = (size_t)length;
    sample->end += 8 + 8 * sample->chain_length;
    return true;
}

/* Has failed if the record is too short for it. */
struct cursor perf_raw_field(const struct perf_record *record, const struct perf_sample *sample);

/* Corrects the fields of a sample of an off-CPU event. Returns false if the record is too short for
 * them. */
bool perf_read_wait(const struct perf *perf, const struct perf_record *record,
                    struct perf_sample *sample);

/* Reads up to the end of the call chain. Returns false if the record is too short for that. Each
 * pass calls it for every sample, and uses only some of the fields. */
static ALWAYS_INLINE bool perf_read_sample(const struct perf *perf,
                                           const struct perf_record *record,
                                           struct perf_event *event, struct perf_sample *sample)
{
    if (!UNLIKELY(event->is_off_cpu))
        return perf_read_fields(record, event, sample);
    /* With copies, the usual path can keep the record and the sample in registers. */
    struct perf_record own = *record;
    struct perf_sample wait;
    if (!perf_read_fields(&own, event, &wait) || !perf_read_wait(perf, &own, &wait))
        return false;
    *sample = wait;
    return true;
}

/* Implements `group_stretch` of struct merge_callbacks. The context is the struct perf. */
bool perf_group_stretch(const void *context, const struct merge_stretch *stretch,
                        struct batch *batch);

/* Remembers where the user half of some samples' chains lies. */
bool perf_note_deferred_chain(struct perf *perf, struct perf_record *record,
                              const struct perf_origin *origin);

/* Gives `made` the stack of the sample at that offset. */
void perf_take_stack(struct perf *perf, size_t offset, struct profio_sample *made);

/* Emits one sample, or one for each counter of a group that its leader read. */
bool perf_translate_sample(struct perf *perf, const struct perf_record *record);

#endif
