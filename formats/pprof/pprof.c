/* pprof's profile.proto. The first pass makes an index, the second checks the samples and settles
 * the events, and the third emits the samples. */
#include "formats/pprof/events.h"
#include "formats/pprof/identify.h"
#include "formats/pprof/labels.h"
#include "formats/pprof/stacks.h"

struct pprof_reader {
    struct pprof_file file;
    struct pprof_events events;
    bool has_callers;
    size_t position; /* from which to look for the next sample */

    /* The current sample, which gives a record for each event that it has. */
    struct pprof_sample sample;
    struct pprof_stack stack;
    struct pprof_labels labels;
    size_t next_event;
    bool is_translated; /* the stack and the labels are its own */
};

static enum profio_status survey_samples(struct pprof_reader *reader, struct profio_error *error)
{
    enum profio_status status;
    size_t position = 0;
    while ((status = pprof_next_sample(&reader->file, &position, &reader->sample, error)) ==
           PROFIO_OK) {
        reader->has_callers |= reader->sample.locations.count > 1;
        pprof_check_events(&reader->events, &reader->sample);
    }
    return status == PROFIO_END ? PROFIO_OK : status;
}

static bool start_capture(const struct pprof_file *file)
{
    /* Like text, it does not show the target's byte order. */
    struct profio_capture *capture = source_start_capture(
        file->source, &(struct profio_capture){.is_text = true}, &(struct detail_list){0});
    uint64_t start = file->numbers[PROFILE_TIME_NANOS],
             duration = file->numbers[PROFILE_DURATION_NANOS];
    if (capture && start > 0 && start <= INT64_MAX)
        capture->start_time = (int64_t)(start / NS_PER_SECOND);
    if (capture && duration > 0 && duration <= INT64_MAX)
        capture->duration_ns = (int64_t)duration;
    return capture != NULL;
}

static enum profio_status open_pprof(struct source *source, void *state, struct profio_error *error)
{
    struct pprof_reader *reader = state;
    if (pprof_is_legacy(source->bytes))
        return fail(error, PROFIO_ERROR_UNSUPPORTED, source->name,
                    "this is a legacy profile of gperftools or Go; convert it with "
                    "`pprof -proto -output NEW.pb.gz PROGRAM FILE`");
    enum profio_status status = pprof_file_open(&reader->file, source, error);
    if (status == PROFIO_OK)
        status = pprof_plan_events(&reader->events, &reader->file, error);
    if (status == PROFIO_OK)
        status = survey_samples(reader, error);
    if (status == PROFIO_OK)
        status = pprof_report_early_end(&reader->file, error);
    if (status != PROFIO_OK)
        return status;
    reader->stack.starts_interrupted = pprof_events_interrupt(&reader->events);
    reader->next_event = reader->events.list.count;
    return start_capture(&reader->file) ? pprof_emit_events(&reader->events, source, error)
                                        : fail_memory(error);
}

static enum profio_status emit_sample(struct pprof_reader *reader, const struct pprof_event *event,
                                      uint64_t count, struct profio_error *error)
{
    struct pprof_file *file = &reader->file;
    const struct pprof_sample *sample = &reader->sample;
    enum profio_status status = PROFIO_OK;
    if (!reader->is_translated) {
        reader->is_translated = true;
        status = pprof_read_stack(&reader->stack, file, sample, error);
        if (status == PROFIO_OK)
            status = pprof_read_labels(&reader->labels, file, sample, error);
    }
    if (status == PROFIO_OK)
        status = pprof_charge(file, reader->stack.frame_count, sample->offset, error);
    if (status != PROFIO_OK)
        return status;
    const uint64_t *chain = reader->stack.chain.items;
    size_t depth = reader->stack.chain.count;
    struct given_samples samples = {.event = event->defined,
                                    .task = reader->labels.task,
                                    .cpu = reader->labels.cpu,
                                    .time_ns = PROFIO_UNKNOWN,
                                    .locations = chain,
                                    .depth = depth,
                                    .count = count,
                                    .weight = sample->values.items[event->column],
                                    .has_callers = reader->has_callers,
                                    .kernel = depth > 0 &&
                                              given_location_is_kernels(file->source, chain[0])};
    return given_emit(file->source, &samples, error);
}

static enum profio_status step(void *state, struct profio_error *error)
{
    struct pprof_reader *reader = state;
    while (reader->next_event < reader->events.list.count) {
        const struct pprof_event *event = &reader->events.list.items[reader->next_event++];
        uint64_t count = pprof_count_samples(&reader->events, event, &reader->sample);
        if (count > 0)
            return emit_sample(reader, event, count, error);
    }
    reader->next_event = 0;
    reader->is_translated = false;
    return pprof_next_sample(&reader->file, &reader->position, &reader->sample, error);
}

static void close_pprof(void *state)
{
    struct pprof_reader *reader = state;
    pprof_file_free(&reader->file);
    free(reader->events.list.items);
    pprof_sample_free(&reader->sample);
    pprof_stack_free(&reader->stack);
    pprof_labels_free(&reader->labels);
}

const struct format pprof_format = {.about = {"pprof", "profiles of Go, gperftools and others"},
                                    .probe = pprof_probe,
                                    .state_size = sizeof(struct pprof_reader),
                                    .open = open_pprof,
                                    .step = step,
                                    .close = close_pprof,
                                    .has_names = true,
                                    .passes = 3};
