/* What the reader gives a format: the bytes of a capture, and a queue for its records and warnings.
 */
#ifndef FORMATS_CORE_SOURCE_H
#define FORMATS_CORE_SOURCE_H

#include <profio/record.h>

#include "base/bounds.h"
#include "base/input.h"
#include "base/reading.h"
#include "base/table.h"
#include "base/warnings.h"
#include "formats/core/settings.h"
#include "formats/order/merge.h"

struct source {
    struct input input;
    struct bytes bytes; /* those of the input */
    const char *name;
    const char *path;   /* of the file that holds `bytes`; NULL for a stream or a buffer */
    int64_t written_ns; /* as in struct profio_capture */
    const struct format *format;
    const struct container *container; /* NULL for a bare file */
    struct settings settings;
    enum merge_order order;
    size_t jobs;
    bool is_verbatim; /* see PROFIO_VERBATIM */
    struct warnings warnings;
    struct {
        size_t told, untold, offset; /* places, and where the first untold one is */
        uint64_t skipped;
    } damage;
    struct arena arena; /* lasts as long as the reader */

    struct progress progress;
    uint64_t passed, to_pass; /* bytes, each as often as it is read */

    struct profio_capture capture;
    size_t capture_start, capture_end; /* in `bytes`; all of them, unless the file holds several */
    const char *const *event_names;
    struct table given_names, final_names;
    size_t capture_count, event_count;

    VECTOR(struct profio_record) queue; /* what the latest step emitted */
    struct repeats repeats;             /* what a sample among those stands for */
    struct profio_record spare;         /* stands in when the queue cannot grow */
    bool failed;                        /* memory ran out; the reader reports that */
};

/* `hz` is from 1 to MAX_CLOCK_HZ. A time too large to hold is cut to some 290 years. */
static inline int64_t ticks_to_ns(uint64_t ticks, uint64_t hz)
{
    uint64_t seconds = MIN_OF(ticks / hz, (uint64_t)INT64_MAX / NS_PER_SECOND - 1);
    return (int64_t)(seconds * NS_PER_SECOND + ticks % hz * NS_PER_SECOND / hz);
}

/* Queues a record of which nothing is known yet. Fill it in before emitting another. */
static inline struct profio_record *source_emit(struct source *source, enum profio_record_kind kind)
{
    bool has_room = source->queue.count < source->queue.capacity;
    source->queue.count += has_room;
    has_room = has_room || vector_push(&source->queue, source->spare);
    source->failed |= !has_room;
    struct profio_record *record =
        has_room ? &source->queue.items[source->queue.count - 1] : &source->spare;
    record->kind = kind;
    record->event = NULL;
    record->pid = record->tid = record->cpu = record->time_ns = PROFIO_UNKNOWN;
    record->details = (struct profio_details){NULL, 0};
    return record;
}

/* Says that bytes of the source's input, or of a further one, have been read. */
static inline void source_pass(struct source *source, struct input *input, size_t offset,
                               size_t size)
{
    source->passed += size;
    if (input_pass(input, offset, size))
        progress_report(&source->progress, "reading", MIN_OF(source->passed, source->to_pass),
                        source->to_pass);
}

/* The same for bytes of its own input. */
static inline void source_pass_bytes(struct source *source, const uint8_t *data, size_t size)
{
    source_pass(source, &source->input, (size_t)(data - source->bytes.data), size);
}

/* Like table_get, and a failure is the source's. */
static inline void *source_table_get(struct source *source, struct table *table, const void *key,
                                     size_t key_size, size_t value_size, bool *added)
{
    void *value = table_get(table, key, key_size, value_size, added);
    source->failed |= !value;
    return value;
}

/* Forgets the events of the file's previous capture and emits a copy of `draft`, with the
 * path, the format and `details`. */
struct profio_capture *source_start_capture(struct source *source,
                                            const struct profio_capture *draft,
                                            const struct detail_list *details);

/* Makes a lasting copy of `draft` with an index, a measure and a unique name, renamed if the user
 * asked. `doubt` says why the name may be wrong, or is NULL. */
enum profio_status source_define_event(struct source *source, const struct profio_event *draft,
                                       const char *doubt, struct profio_event **event,
                                       struct profio_error *error);

/* The same, and emits the definition. */
enum profio_status source_emit_event(struct source *source, const struct profio_event *draft,
                                     const char *doubt, struct profio_event **event,
                                     struct profio_error *error);

/* `event` may be NULL, and `count` PROFIO_UNKNOWN. */
struct profio_record *source_emit_lost(struct source *source, const struct profio_event *event,
                                       int64_t count);

/* Warns that `skipped` bytes at `offset` could not be read. `code` is "damaged" or "truncated".
 * Only the first places get a warning each. */
void source_warn_of_damage(struct source *source, const char *code, size_t offset, size_t skipped,
                           const char *format, ...) PRINTF_LIKE(5, 6);

/* The same for any file of a capture. */
void source_warn_of_file(struct source *source, const char *file, const char *code, size_t offset,
                         size_t skipped, const char *cause);

/* These two are for the reader. The first warns of the places that got no warning. The second fails
 * if a record, which is no sample, goes past a limit. */
void source_sum_up_damage(struct source *source);
enum profio_status source_check_record(const struct source *source,
                                       const struct profio_record *record,
                                       struct profio_error *error);

/* Where bytes that lie inside the source start. */
static inline size_t source_offset(const struct source *source, struct bytes part)
{
    return (size_t)(part.data - source->bytes.data);
}

#endif
