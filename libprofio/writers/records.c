/* Writes the records of a reader, without a profile. */
#include "base/error.h"
#include "model/filter.h"
#include "model/task_names.h"
#include "writers/handle.h"

struct record_filter {
    const struct profio_filter *filter;
    struct task_names tasks;
    struct table names;
    struct time_window window; /* of the latest capture */
};

static enum profio_status start_capture(struct record_filter *state,
                                        const struct profio_capture *capture,
                                        struct profio_error *error)
{
    const struct time_filter *times = filter_times(state->filter);
    task_names_free(&state->tasks);
    state->window.ranges.count = 0;
    enum profio_status status = time_filter_check(times, capture, error);
    return status == PROFIO_OK
               ? fail_memory_unless(time_filter_narrow(times, capture, &(struct time_window){0},
                                                       &state->window, NULL),
                                    error)
               : status;
}

static bool is_kept(const struct record_filter *state, const struct profio_record *record)
{
    const struct profio_filter *filter = state->filter;
    const struct profio_sample *sample =
        record->kind == PROFIO_RECORD_SAMPLE ? &record->as.sample : NULL;
    bool is_reading = record->kind == PROFIO_RECORD_READING;
    if (record->event && !filter_keeps_event(filter, record->event->name))
        return false;
    if (record->kind == PROFIO_RECORD_CAPTURE || record->kind == PROFIO_RECORD_EVENT)
        return true;
    struct profio_thread thread = task_names_find(&state->tasks, record->pid, record->tid);
    return window_holds(&state->window, record->time_ns) &&
           filter_keeps_task(filter, &thread, record->cpu, sample || is_reading) &&
           (sample ? filter_keeps_mode(filter, sample->kernel) &&
                         filter_keeps_tags(filter, sample->tags)
                   : !is_reading || !filter_needs_modes(filter));
}

static enum profio_status write_record(struct profio_writer *writer, struct record_filter *state,
                                       const struct profio_record *record,
                                       struct profio_error *error)
{
    if (record->kind == PROFIO_RECORD_CAPTURE) {
        enum profio_status status = start_capture(state, record->as.capture, error);
        if (status != PROFIO_OK)
            return status;
    }
    if (!task_names_update(&state->tasks, record, &state->names))
        return fail_memory(error);
    if (is_kept(state, record))
        writer->format->write->record(writer, record);
    return result_end(writer, error);
}

enum profio_status profio_write_records(struct profio_writer *writer, struct profio_reader *reader,
                                        const struct profio_filter *filter,
                                        struct profio_error *error)
{
    struct record_filter state = {.filter = filter};
    const struct profio_record *record;
    enum profio_status status = result_start(writer, writer->format->write->record, error);
    while (status == PROFIO_OK &&
           (status = profio_reader_next(reader, &record, error)) == PROFIO_OK)
        status = write_record(writer, &state, record, error);
    task_names_free(&state.tasks);
    table_free(&state.names);
    free(state.window.ranges.items);
    return status == PROFIO_END ? PROFIO_OK : status;
}
