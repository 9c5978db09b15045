/* Linux's perf.data, as a file, a pipe or a folder. */
#include "base/error.h"
#include "formats/perf/folder.h"
#include "formats/perf/header.h"
#include "formats/perf/sample.h"

static enum confidence probe(struct bytes bytes, const struct settings *settings)
{
    (void)settings;
    return perf_starts_at(bytes, 0) ? CONFIDENCE_MAGIC : CONFIDENCE_NONE;
}

static size_t peek(void *context, size_t offset, uint64_t *time)
{
    struct perf *perf = context;
    struct perf_record record = perf_record_at(&perf->parts, offset, perf->big_endian);
    *time = perf_time_of(perf, &record);
    return MAX_OF(record.size, (size_t)RECORD_HEADER_SIZE); /* even if the file has changed */
}

static void mark_read(void *context, size_t offset, size_t size)
{
    perf_mark_read(context, offset, size);
}

static void release(const void *context, size_t start, size_t end)
{
    perf_release(context, start, end);
}

static enum profio_status open_reader(struct source *source, void *state,
                                      struct profio_error *error)
{
    struct perf *perf = state;
    perf->source = source;
    perf->merge = merge_of((struct merge_callbacks){peek, mark_read, perf_group_stretch, release},
                           perf, source->jobs);
    enum profio_status status = perf_read_header(perf, error);
    if (status == PROFIO_OK && perf->is_folder)
        status = perf_add_folder(perf, error);
    if (status == PROFIO_OK)
        status = perf_scan(perf, error);
    return status == PROFIO_OK ? perf_start(perf, error) : status;
}

static enum profio_status step(void *state, struct profio_error *error)
{
    struct perf *perf = state;
    struct merged_record next;
    /* A sample that reads counters weighs what they gained since the one before. */
    enum merge_order order = perf->events.read_counters ? MERGE_EXACT : perf->source->order;
    /* Samples with a copy of the stack are all different. */
    if (order == MERGE_GROUPED && perf->events.copy_stacks)
        order = MERGE_RELAXED;
    enum profio_status status =
        merge_next(&perf->merge, order, &next, &perf->source->repeats, error);
    if (status != PROFIO_OK)
        return status;
    struct perf_record record = next.copy.size > 0
                                    ? perf_record_in(next.copy, 0, perf->big_endian)
                                    : perf_record_at(&perf->parts, next.offset, perf->big_endian);
    record.offset = next.offset;
    merge_step_over(&perf->merge, MAX_OF(record.size, (size_t)RECORD_HEADER_SIZE));
    return fail_memory_unless(perf_translate(perf, &record), error);
}

static void close_reader(void *state)
{
    struct perf *perf = state;
    merge_free(&perf->merge);
    perf_parts_free(&perf->parts);
    perf_maps_free(&perf->maps);
    perf_stat_free(&perf->stat);
    free(perf->switches.list.items);
    table_free(&perf->switches.seen_cpus);
    free(perf->waits.list.items);
    free(perf->events.list.items);
    table_free(&perf->events.by_id);
    table_free(&perf->names);
    table_free(&perf->processes);
    table_free(&perf->deferred);
    table_free(&perf->values);
}

const struct format perf_format = {
    .about = {"perf", "Linux's perf.data, as a file, a pipe or a folder"},
    .probe = probe,
    .state_size = sizeof(struct perf),
    .open = open_reader,
    .step = step,
    .close = close_reader,
    .passes = 2,
    .main_file = PERF_MAIN_FILE,
    .list_folder = perf_list_folder,
};
