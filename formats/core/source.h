/* What the reader gives a format: the bytes of a capture, and a queue for its records. */
#ifndef FORMATS_CORE_SOURCE_H
#define FORMATS_CORE_SOURCE_H

#include <profio/record.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/files.h"
#include "base/reading.h"
#include "base/table.h"
#include "base/warnings.h"
#include "formats/core/settings.h"
#include "formats/order/merge.h"
#include "named/records.h"

struct source {
    struct input input;
    struct bytes bytes; /* those of the input */
    const char *name;
    const char *path;     /* of the file that holds `bytes`; NULL for a stream or a buffer */
    struct mounts mounts; /* have the pack in which `path` lies, if it does */
    int64_t written_ns;   /* as in struct profio_capture */
    const struct format *format;
    const struct container *container; /* NULL for a bare file */
    struct settings settings;
    enum merge_order order;
    unsigned grouped; /* enum further_groups */
    size_t jobs;
    bool is_verbatim; /* see PROFIO_VERBATIM */
    struct warnings warnings;
    struct {
        size_t reported, unreported; /* damaged places */
        size_t offset;               /* of the first unreported one */
        uint64_t skipped;
    } damage;
    struct arena arena; /* lasts as long as the reader */

    struct progress progress;
    uint64_t bytes_read, bytes_to_read; /* a byte counts each time that it is read */

    struct profio_capture capture;
    size_t capture_start, capture_end; /* in `bytes`; all of them, unless the file holds several */
    const char *const *event_names;
    struct table given_names, final_names;
    size_t capture_count, event_count;

    /* The records that the latest step emitted. There is always room for one more. */
    VECTOR(struct profio_record) queue;
    struct repeats repeats; /* the totals of the samples that the queued one stands for */
    struct named_record named;
};

/* Every function here that returns bool returns false when memory runs out. */

/* `hz` is from 1 to MAX_CLOCK_HZ. A time that is too large is clamped to about 290 years. */
static inline int64_t ticks_to_ns(uint64_t ticks, uint64_t hz)
{
    uint64_t seconds = MIN_OF(ticks / hz, (uint64_t)INT64_MAX / NS_PER_SECOND - 1);
    return (int64_t)(seconds * NS_PER_SECOND + ticks % hz * NS_PER_SECOND / hz);
}

/* Returns the next record, with an unknown task and time. Fill it in, and then call source_emit. */
static inline struct profio_record *source_draft(struct source *source,
                                                 enum profio_record_kind kind)
{
    struct profio_record *record = &source->queue.items[source->queue.count];
    record->kind = kind;
    record->event = NULL;
    record->pid = record->tid = record->cpu = record->time_ns = PROFIO_UNKNOWN;
    record->details = (struct profio_details){NULL, 0};
    return record;
}

/* A reader starts each sample as a copy of this, as gcc is slow to clear a struct of its size. */
extern const struct profio_sample blank_sample;

/* Only source_emit and source_init call this. */
bool source_grow_queue(struct source *source);

/* Adds the latest draft to the queue. Pointers to the draft are no longer valid afterwards. */
static inline MUST_CHECK bool source_emit(struct source *source)
{
    if (UNLIKELY(source->queue.count + 1 == source->queue.capacity) && !source_grow_queue(source))
        return false;
    source->queue.count++;
    return true;
}

/* Notes that bytes of the source's input, or of a further one, have been read. That releases their
 * pages and reports the progress. */
static inline void source_mark_read(struct source *source, struct input *input, size_t offset,
                                    size_t size)
{
    source->bytes_read += size;
    if (input_mark_read(input, offset, size))
        progress_report(&source->progress, "reading",
                        MIN_OF(source->bytes_read, source->bytes_to_read), source->bytes_to_read);
}

/* Like source_mark_read, for bytes of the source's own input. */
static inline void source_mark_bytes_read(struct source *source, const uint8_t *data, size_t size)
{
    source_mark_read(source, &source->input, (size_t)(data - source->bytes.data), size);
}

/* Forgets the events of the file's previous capture and emits a copy of `draft`, with the
 * path, the format and `details`. Returns NULL when memory runs out. */
MUST_CHECK struct profio_capture *source_start_capture(struct source *source,
                                                       const struct profio_capture *draft,
                                                       const struct detail_list *details);

/* Makes a lasting copy of `draft` with an index, a measure and a unique name, renamed if the user
 * asked. `doubt` says why the name may be wrong, or is NULL. */
enum profio_status source_define_event(struct source *source, const struct profio_event *draft,
                                       const char *doubt, struct profio_event **event,
                                       struct profio_error *error);

/* Like source_define_event, and also emits the definition. */
enum profio_status source_emit_event(struct source *source, const struct profio_event *draft,
                                     const char *doubt, struct profio_event **event,
                                     struct profio_error *error);

/* Emits a record of lost samples. `event` may be NULL, and `count` may be PROFIO_UNKNOWN. */
MUST_CHECK bool source_emit_lost(struct source *source, const struct profio_event *event,
                                 int64_t count);

/* Adds a warning that is not severe. Its message starts with the name of the file. */
MUST_CHECK bool source_warn(struct source *source, const char *code, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Warns that `skipped` bytes at `offset` could not be read. `code` is "damaged" or "truncated".
 * Only the first places get a warning each. */
MUST_CHECK bool source_warn_of_damage(struct source *source, const char *code, size_t offset,
                                      size_t skipped, const char *format, ...) PRINTF_LIKE(5, 6);

/* Like source_warn_of_damage, for any file of a capture. */
MUST_CHECK bool source_warn_of_file(struct source *source, const char *file, const char *code,
                                    size_t offset, size_t skipped, const char *cause);

/* The reader calls the next four. */

/* Copies what it needs of `name` and the options. Free the source either way. */
MUST_CHECK bool source_init(struct source *source, const char *name,
                            const struct profio_reader_options *options);
void source_free(struct source *source);

/* Adds one warning for all damaged places that got none of their own. */
MUST_CHECK bool source_warn_of_remaining_damage(struct source *source);

/* Fails if a record other than a sample goes past a limit. */
enum profio_status source_check_record(const struct source *source,
                                       const struct profio_record *record,
                                       struct profio_error *error);

/* Returns the offset of `part`, which must lie inside the source's bytes. */
static inline size_t source_offset(const struct source *source, struct bytes part)
{
    return (size_t)(part.data - source->bytes.data);
}

#endif
