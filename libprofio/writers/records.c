/* Writes the records of a reader, without a profile. */
#include "base/error.h"
#include "model/filter.h"
#include "model/task_names.h"
#include "writers/handle.h"

struct record_filter {
    const struct profio_filter *filter;
    struct task_names tasks;
    struct table names;
};

static enum profio_status write_record(struct profio_writer *writer, struct record_filter *state,
                                       const struct profio_record *record,
                                       struct profio_error *error)
{
    const struct profio_filter *filter = state->filter;
    bool is_capture = record->kind == PROFIO_RECORD_CAPTURE;
    if (is_capture) {
        task_names_free(&state->tasks);
        enum profio_status status = filter_check_capture(filter, record->as.capture, error);
        if (status != PROFIO_OK)
            return status;
    }
    if (!task_names_update(&state->tasks, record, &state->names))
        return fail_memory(error);
    bool is_definition = is_capture || record->kind == PROFIO_RECORD_EVENT;
    if ((!record->event || filter_keeps_event(filter, record->event->name)) &&
        (is_definition ||
         filter_keeps(filter, record,
                      task_names_find(&state->tasks, record->pid, record->tid).comm)))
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
    return status == PROFIO_END ? PROFIO_OK : status;
}
