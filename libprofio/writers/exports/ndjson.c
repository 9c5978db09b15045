/* One flat line for each row of each capture's report, for databases. */
#include "writers/exports/export.h"
#include "writers/tables/json_members.h"

/* The stacks of one capture and event. */
struct part {
    const struct profile_event *event;
    const struct stack *first, *end;
    size_t capture;
};

static bool write_part(const struct export_job *job, const struct part *part)
{
    enum profio_by by = (enum profio_by)job->options.by;
    const struct profio_capture *capture = profio_profile_capture(job->profile, part->capture);
    const struct profio_event *event = &part->event->event;
    struct profio_flat *flat = flat_of_stacks(job->profile, by, NULL, part->first, part->end);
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
        describe_row(&json.cells, row, by, part->event->totals.has_noise);
        describe_row_source(&json.cells, row, by);
        describe_hook_cost(&json.cells, event, row->hook_weight, row->self);
        json_close(&json);
    }
    profio_flat_free(flat);
    return flat != NULL;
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
    enum profio_status status = flat_check(profile, (enum profio_by)job->options.by, job->error);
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
    for (size_t i = 0; ok && i < parts.count && writer_goes_on(job->writer); i++)
        ok = write_part(job, &parts.items[i]);
    free(parts.items);
    return fail_memory_unless(ok, job->error);
}

const struct result_writers ndjson_writers = {.export_profile = export_ndjson};
