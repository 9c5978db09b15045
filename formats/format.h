/* What a capture format implements, and what the reader gives it. */
#ifndef FORMATS_FORMAT_H
#define FORMATS_FORMAT_H

#include <profio/record.h>

#include "base/cursor.h"
#include "base/table.h"
#include "base/warnings.h"

enum byte_order {
    ORDER_UNKNOWN,
    ORDER_LITTLE,
    ORDER_BIG
};

/* What the user said about the file. Zero: nothing. */
struct settings {
    enum byte_order byte_order;
    unsigned address_bytes;
    uint64_t clock_hz;
};

struct source {
    struct bytes bytes;
    const char *name;
    struct settings settings;
    bool relaxed_order; /* see profio_reader_relax_order */
    struct warnings warnings;
    struct arena arena; /* lasts as long as the reader */

    const char *const *event_names;
    struct table given_names, final_names;
    size_t event_count;
};

enum bid {
    BID_NONE = 0,
    BID_GUESS = 10,     /* some stretch of the file has the format's structure */
    BID_STRUCTURE = 50, /* the file has the structure from its first byte */
    BID_MAGIC = 100
};

struct format {
    const char *name;
    /* Has no side effects. */
    enum bid (*bid)(struct bytes bytes, const struct settings *settings);
    /* `close` is called on whatever is left in `state`, even after a failure. */
    enum profio_status (*open)(struct source *source, void **state, struct profio_error *error);
    enum profio_status (*next)(void *state, const struct profio_record **record,
                               struct profio_error *error);
    void (*close)(void *state);
};

/* Ends with NULL. */
extern const struct format *const format_table[];

enum {
    MAX_EVENTS = 4096
};

/* The fastest clock whose ticks convert to nanoseconds within 64 bits. */
#define MAX_CLOCK_HZ 18000000000u

/* `hz` is from 1 to MAX_CLOCK_HZ. A time too large to hold is cut to some 290 years. */
static inline int64_t ticks_to_ns(uint64_t ticks, uint64_t hz)
{
    uint64_t seconds = MIN_OF(ticks / hz, (uint64_t)INT64_MAX / NS_PER_SECOND - 1);
    return (int64_t)(seconds * NS_PER_SECOND + ticks % hz * NS_PER_SECOND / hz);
}

/* Forgets the events of the previous capture in the file. */
void source_start_capture(struct source *source);

/* Makes a lasting copy of `draft` with an index and a unique name, renamed if the user asked. */
enum profio_status source_define_event(struct source *source, const struct profio_event *draft,
                                       struct profio_event **event, struct profio_error *error);

/* Starts a record of which nothing is known yet. */
static inline void record_start(struct profio_record *record, enum profio_record_kind kind)
{
    record->kind = kind;
    record->event = NULL;
    record->pid = record->tid = record->cpu = record->time_ns = PROFIO_UNKNOWN;
    record->details = (struct profio_details){NULL, 0};
}

#endif
