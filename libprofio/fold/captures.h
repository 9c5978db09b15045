/* The steps of the builder that concern a whole capture. Each returns false when memory runs out.
 */
#ifndef FOLD_CAPTURES_H
#define FOLD_CAPTURES_H

#include "fold/builder.h"

/* Ends the one before. */
bool start_capture(struct builder *builder, const struct profio_capture *capture,
                   struct capture_checksum checksum);

bool define_event(struct builder *builder, const struct profio_event *defined);

/* Keeps the moment of a loss, if it has one and the profile keeps times. */
bool note_loss(struct builder *builder, struct loss loss);

bool end_capture(struct builder *builder);

static inline struct run_key run_key_of(const struct builder *builder,
                                        const struct profile_event *event)
{
    return (struct run_key){(uint32_t)builder->profile->shared.captures.count - 1,
                            (uint32_t)event->event.index};
}

/* Call before samples are counted. An event has a period only if all its samples have the same. */
static inline void note_period(struct profile_event *event, struct event_run *run, uint64_t period)
{
    event->event.period = event->ledger.read == 0 || event->event.period == period ? period : 0;
    run->event.period = run->read == 0 || run->event.period == period ? period : 0;
}

/* NULL unless the capture that is being read was saved. */
static inline const struct saved_capture *saved_capture_of(const struct builder *builder)
{
    return builder->named.record ? builder->named.record->saved : NULL;
}

/* The times that the capture holds, which are all unless it was saved with a filter. */
static inline const struct time_window *recorded_window_of(const struct builder *builder)
{
    static const struct time_window all_times;
    return saved_capture_of(builder) ? &saved_capture_of(builder)->window : &all_times;
}

#endif
