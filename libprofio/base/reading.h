#ifndef BASE_READING_H
#define BASE_READING_H

#include <profio/record.h>

/* Returns a reading of which only the value is known. */
static inline struct profio_reading reading_of(enum profio_reading_kind kind, uint64_t value)
{
    return (struct profio_reading){.kind = kind,
                                   .value = value,
                                   .duration_ns = PROFIO_UNKNOWN,
                                   .hw_thread = PROFIO_UNKNOWN,
                                   .span_start_ns = PROFIO_UNKNOWN,
                                   .span_ns = PROFIO_UNKNOWN,
                                   .passes = 1,
                                   .min = PROFIO_UNKNOWN,
                                   .max = PROFIO_UNKNOWN};
}

#endif
