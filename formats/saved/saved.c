/* A profile that `profio save` wrote. Its captures are given again as they were, with their names.
 */
#include "base/text.h"
#include "formats/container/container.h"
#include "saved/captures.h"
#include "saved/common.h"
#include "saved/names.h"

struct saved_reader {
    struct source *source;
    struct packed_part parts[2]; /* those that the two codecs read */
    struct codec captures, times;
    struct entry_list *entries; /* by kind; NULL until the first step */
    size_t captures_left, next_task;

    /* Of the capture that is being read. */
    struct whole_capture whole;
    VECTOR(void *) events;
    size_t next_group, next_reading;
    uint64_t single_samples_left;
    struct single_sample previous;
};

static const struct chunk *find_chunk(const struct source *source, const char *type)
{
    for (size_t i = 0; i < source->container->chunks.count; i++)
        if (chunk_is(&source->container->chunks.items[i], type))
            return &source->container->chunks.items[i];
    return NULL;
}

static enum confidence probe(struct bytes bytes, const struct settings *settings)
{
    (void)bytes;
    (void)settings;
    return CONFIDENCE_NONE; /* its container names it */
}

/* Half a baseline would pass for a faster build, so any damage refuses all of it. */
static enum profio_status open_saved(struct source *source, void *state, struct profio_error *error)
{
    ((struct saved_reader *)state)->source = source;
    const struct container *container = source->container;
    if (!container)
        return fail_at(error, PROFIO_ERROR_FORMAT, source->name, 0,
                       "expected a saved profile, which starts with the container's magic number");
    if (container->fault)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, container->fault_offset,
                       "the saved profile is damaged: %s", container->fault);
    if (!container->done || !find_chunk(source, "NAME") || !find_chunk(source, "CAPT"))
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, container->end,
                       "the saved profile is damaged: %s",
                       container->done ? "a chunk is missing" : "the file is cut short");
    return PROFIO_OK;
}

static struct packed_part part_of(const struct saved_reader *reader, const struct chunk *chunk)
{
    struct packed_part part = {reader->source->name, chunk->offset,   0,
                               chunk->data,          reader->entries, NULL};
    chunk_number(chunk, "size", &part.size);
    return part;
}

/* Copies a chunk, if there is one, to the tables. False when memory runs out. */
static bool keep_packed(const struct saved_reader *reader, const char *type,
                        struct packed_part **list)
{
    const struct chunk *chunk = find_chunk(reader->source, type);
    if (!chunk)
        return true;
    struct arena *arena = &reader->source->named.tables->arena;
    struct packed_part *part = arena_take(arena, sizeof *part + chunk->data.size);
    if (!part)
        return false;
    *part = part_of(reader, chunk);
    part->data.data = memcpy(part + 1, chunk->data.data, chunk->data.size);
    part->next = *list;
    *list = part;
    return text_keep(arena, &part->file_name);
}

static enum profio_status read_names(struct saved_reader *reader, struct profio_error *error)
{
    struct named_tables *tables = reader->source->named.tables;
    reader->entries = arena_alloc(&tables->arena, ENTRY_KINDS * sizeof *reader->entries);
    if (!reader->entries || !keep_packed(reader, "CODE", &tables->packed_code) ||
        !keep_packed(reader, "SRCE", &tables->packed_sources))
        return fail_memory(error);
    struct packed_part part = part_of(reader, find_chunk(reader->source, "NAME"));
    struct codec codec;
    enum profio_status status = codec_start_reading(&codec, &part, tables, error);
    if (status == PROFIO_OK) {
        code_names(&codec, tables, reader->entries);
        status = codec_check(&codec, error);
    }
    codec_free(&codec);
    return status;
}

/* The single samples are unpacked only for a profile that needs their times. */
static enum profio_status start_file(struct saved_reader *reader, struct profio_error *error)
{
    struct source *source = reader->source;
    const struct chunk *chunks[] = {find_chunk(source, "CAPT"), source->order == MERGE_GROUPED
                                                                    ? NULL
                                                                    : find_chunk(source, "TIME")};
    struct codec *codecs[] = {&reader->captures, &reader->times};
    enum profio_status status = read_names(reader, error);
    for (size_t i = 0; status == PROFIO_OK && i < COUNT_OF(chunks) && chunks[i]; i++) {
        reader->parts[i] = part_of(reader, chunks[i]);
        status = codec_start_reading(codecs[i], &reader->parts[i], source->named.tables, error);
    }
    if (status != PROFIO_OK)
        return status;
    code_warnings(&reader->captures, &source->warnings, STAGE_READING, STAGE_READING);
    reader->captures_left = code_length(&reader->captures, 0);
    codec_require(&reader->captures, reader->captures_left > 0, "it has no capture");
    return codec_check(&reader->captures, error);
}

/* An event keeps what it measures, unless the user gives it another name. */
static enum profio_status emit_event(struct saved_reader *reader, const struct saved_event *saved,
                                     struct profio_error *error)
{
    struct profio_event *event;
    enum profio_status status =
        source_emit_event(reader->source, &saved->event, NULL, &event, error);
    if (status != PROFIO_OK)
        return status;
    if (strcmp(event->name, saved->event.name) == 0) {
        event->measure = saved->event.measure;
        event->measure_scale = saved->event.measure_scale;
    }
    return fail_memory_unless(
        vector_push(&reader->events, event) &&
            (saved->lost == PROFIO_UNKNOWN || source_emit_lost(reader->source, event, saved->lost)),
        error);
}

static void count_single_samples(struct saved_reader *reader)
{
    const struct whole_capture *whole = &reader->whole;
    struct codec *codec = &reader->captures;
    bool needs_them = whole->has_single_samples && reader->source->order != MERGE_GROUPED;
    codec_require(codec, !needs_them || reader->times.reads, "the chunk of its samples is missing");
    for (size_t i = 0; i < whole->groups.count && codec_is_sound(codec); i++) {
        const struct sample_group *group = &whole->groups.items[i];
        codec_require(codec,
                      group->count == 1 || whole->events.items[group->event].event.sampled ||
                          whole->capture.has_names,
                      "exact counts are summed");
        reader->single_samples_left +=
            needs_them ? MIN_OF(group->count, (uint64_t)MAX_CHUNK_SIZE + 1) : 0;
    }
    reader->next_group = needs_them ? whole->groups.count : 0;
}

static enum profio_status start_capture(struct saved_reader *reader, struct profio_error *error)
{
    struct source *source = reader->source;
    struct whole_capture *whole = &reader->whole;
    whole_capture_free(whole);
    reader->captures_left--;
    reader->events.count = reader->next_reading = 0;
    reader->previous = (struct single_sample){0};
    code_capture(&reader->captures, whole);
    count_single_samples(reader);
    enum profio_status status = codec_check(&reader->captures, error);
    if (status != PROFIO_OK)
        return status;
    struct profio_capture *capture =
        source_start_capture(source, &whole->capture, &(struct detail_list){0});
    if (!capture)
        return fail_memory(error);
    *capture = whole->capture;
    capture->saved_in = source->name;
    source->named.saved = &whole->saved;
    for (size_t i = 0; status == PROFIO_OK && i < whole->events.count; i++)
        status = emit_event(reader, &whole->events.items[i], error);
    return status;
}

static struct profio_record *draft_record(struct saved_reader *reader, enum profio_record_kind kind,
                                          const struct named_task *task, int64_t cpu)
{
    struct profio_record *record = source_draft(reader->source, kind);
    reader->source->named.task = task;
    record->pid = task->thread.pid;
    record->tid = task->thread.tid;
    record->cpu = cpu;
    return record;
}

static bool emit_samples(struct saved_reader *reader, const struct sample_group *group,
                         struct repeats amount, int64_t time_ns)
{
    struct source *source = reader->source;
    struct profio_record *record =
        draft_record(reader, PROFIO_RECORD_SAMPLE, group->task, group->cpu);
    source->repeats = amount;
    source->named.ending = group->ending;
    source->named.marks = group->marks;
    record->event = reader->events.items[group->event];
    record->time_ns = time_ns;
    record->as.sample = blank_sample;
    record->as.sample.pcs =
        group->depth > 0 ? reader->whole.frames.items + group->first_frame : NULL;
    record->as.sample.depth = group->depth;
    record->as.sample.kernel = group->kernel;
    record->as.sample.hook_weight = group->hook_weight;
    return source_emit(source);
}

static enum profio_status emit_single_sample(struct saved_reader *reader,
                                             struct profio_error *error)
{
    reader->single_samples_left--;
    struct single_sample sample = code_single_sample(&reader->times, &reader->whole,
                                                     (struct single_sample){0}, &reader->previous);
    if (!codec_is_sound(&reader->times))
        return codec_check(&reader->times, error);
    struct repeats amount = {1, sample.weight, (double)sample.weight * (double)sample.weight};
    return fail_memory_unless(
        emit_samples(reader, &reader->whole.groups.items[sample.group], amount, sample.time_ns),
        error);
}

static bool emit_group(struct saved_reader *reader)
{
    const struct sample_group *group = &reader->whole.groups.items[reader->next_group++];
    return emit_samples(reader, group,
                        (struct repeats){group->count, group->weight, group->squared_weights},
                        PROFIO_UNKNOWN);
}

static bool emit_reading(struct saved_reader *reader)
{
    const struct saved_reading *saved = &reader->whole.readings.items[reader->next_reading++];
    struct profio_record *record =
        draft_record(reader, PROFIO_RECORD_READING, saved->task, saved->cpu);
    reader->source->named.adds_nothing = saved->adds_nothing;
    record->event = reader->events.items[saved->event];
    record->time_ns = saved->time_ns;
    record->as.reading = saved->reading;
    return source_emit(reader->source);
}

/* A profile also lists the tasks that have no samples. */
static bool emit_task(struct saved_reader *reader)
{
    const struct named_task *task = reader->entries[ENTRY_TASK].items[reader->next_task++];
    draft_record(reader, PROFIO_RECORD_NAME, task, PROFIO_UNKNOWN)->as.name = NULL;
    return source_emit(reader->source);
}

static enum profio_status step(void *state, struct profio_error *error)
{
    struct saved_reader *reader = state;
    if (reader->single_samples_left > 0)
        return emit_single_sample(reader, error);
    if (reader->next_group < reader->whole.groups.count)
        return fail_memory_unless(emit_group(reader), error);
    if (reader->next_reading < reader->whole.readings.count)
        return fail_memory_unless(emit_reading(reader), error);
    if (!reader->entries)
        return start_file(reader, error);
    if (reader->captures_left > 0)
        return start_capture(reader, error);
    if (reader->next_task < reader->entries[ENTRY_TASK].count)
        return fail_memory_unless(emit_task(reader), error);
    return PROFIO_END;
}

static void close_saved(void *state)
{
    struct saved_reader *reader = state;
    codec_free(&reader->captures);
    codec_free(&reader->times);
    whole_capture_free(&reader->whole);
    free(reader->events.items);
}

const struct format saved_format = {.about = {"profio", "a profile that profio save wrote"},
                                    .chunk_types = "NAME CAPT TIME CODE SRCE",
                                    .probe = probe,
                                    .state_size = sizeof(struct saved_reader),
                                    .open = open_saved,
                                    .step = step,
                                    .close = close_saved,
                                    .has_names = true};
