/* One flat line for each row of each capture's report, for databases. */
#include "writers/exports/export.h"
#include "writers/tables/json_members.h"

/* The stacks of one capture and event. */
struct part {
    const struct profile_event *event;
    const struct stack *first, *end;
    size_t capture;
};

static enum profio_status write_part(const struct export_job *job, const struct keys *keys,
                                     const struct part *part)
{
    const struct profio_capture *capture = profio_profile_capture(job->profile, part->capture);
    const struct profio_event *event = &part->event->event;
    struct profio_flat *flat;
    enum profio_status status = flat_make(
        &(struct flat_request){
            .profile = job->profile, .keys = *keys, .first = part->first, .end = part->end},
        &flat, job->error);
    const struct profio_row *row;
    writer_use_capture_labels(job->writer, capture);
    for (size_t i = 0; flat && (row = profio_flat_row(flat, i)) != NULL; i++) {
        struct json json = json_start(job->writer, JSON_ONE_LINE);
        json_open(&json, NULL, '{');
        cells_text(&json.cells, "schema", "profio.row/1");
        cells_text(&json.cells, "capture", capture->path);
        cells_time(&json.cells, "start_time", capture->start_time);
        cells_text(&json.cells, "event", event->name);
        cells_text(&json.cells, "unit", event->unit);
        json_put_labels(&json);
        describe_row(&json.cells, row, keys, part->event->totals.has_noise);
        describe_row_source(&json.cells, row, keys);
        describe_hook_cost(&json.cells, event, row->hook_weight, row->self);
        json_close(&json);
    }
    profio_flat_free(flat);
    return status;
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return a->capture != b->capture ? COMPARE(a->capture, b->capture)
                                    : COMPARE(a->event->event.index, b->event->event.index);
}

static enum profio_status export_ndjson(const struct export_job *job)
{
    const struct profio_profile *profile = job->profile;
    struct keys keys;
    enum profio_status status = export_row_keys(&job->options, &keys, job->error);
    if (status == PROFIO_OK)
        status = flat_prepare(profile, &keys, job->error);
    if (status != PROFIO_OK)
        return status;
    VECTOR(struct part) parts = {0};
    bool ok = true;
    for (const struct profile_event *event = NULL;
         (event = profile_next_sampled(profile, event));) {
        for (const struct stack *stack = event->stacks, *end; ok && stack; stack = end) {
            end = stack_past_capture(profile, stack);
            ok = vector_push(
                &parts, (struct part){event, stack, end, stack_context(profile, stack)->capture});
        }
    }
    vector_sort(&parts, compare_parts);
    status = fail_memory_unless(ok, job->error);
    for (size_t i = 0; status == PROFIO_OK && i < parts.count && writer_goes_on(job->writer); i++)
        status = write_part(job, &keys, &parts.items[i]);
    free(parts.items);
    return status;
}

const struct result_writers ndjson_writers = {.export_profile = export_ndjson};
