/* Broadcom's SB1250 profiler: one address for each counter overflow, with no times or callers. */
#include "base/error.h"
#include "base/text.h"
#include "formats/sb1250/tally.h"

enum {
    NAME_SIZE = 256
};

#define KERNEL_START 0x80000000u

struct sb1250_reader {
    struct sb1250_run run;
    size_t stretch, offset;
    struct sb1250_message context;
    struct cursor samples; /* what is left of an EVENTS message */
    struct sb1250_tally tally;
    bool is_emptying_tally;
    struct table images; /* a struct image_place, to a struct image_run */

    uint64_t pc;
    char name[NAME_SIZE + 1];
    struct detail_list details;
};

/* Identifies the PID_IMAGE message that an IMAG chunk belongs to. */
struct image_place {
    int64_t buffer, offset, pid;
};

struct image_run {
    const struct chunk *first;
    size_t count;
};

static enum confidence probe(struct bytes bytes, const struct settings *settings)
{
    struct setting_value form = settings->own[SB1250_SET_FORM];
    enum confidence as_dump =
        setting_allows(form, FORM_DUMP) ? sb1250_probe_dump(bytes, settings) : CONFIDENCE_NONE;
    enum confidence as_stream =
        setting_allows(form, FORM_STREAM) ? sb1250_probe_stream(bytes, settings) : CONFIDENCE_NONE;
    return MAX_OF(as_dump, as_stream);
}

static enum profio_status open_bare(struct sb1250_run *run, struct profio_error *error)
{
    struct source *source = run->source;
    const struct settings *settings = &source->settings;
    uint64_t form = settings->own[SB1250_SET_FORM].number;
    bool is_stream = form ? form == FORM_STREAM
                          : sb1250_probe_stream(source->bytes, settings) >
                                sb1250_probe_dump(source->bytes, settings);
    return is_stream ? sb1250_open_stream(run, error) : sb1250_open_dump(run, error);
}

static bool start_capture(struct sb1250_run *run)
{
    static const char *const states[] = {NULL, "running", "stopped"};
    struct detail_list details = {0};
    details_add_text(&details, "form", run->form == FORM_DUMP ? "dump" : "stream");
    details_add_text(&details, "layout", run->system);
    details_add_text(&details, "state", states[run->state]);
    if (run->has_slots)
        details_add_count(&details, "slots", run->slots);
    if (run->form == FORM_DUMP) {
        details_add_count(&details, "buffers_with_data", run->buffers);
        details_add_count(&details, "samples_drained_earlier", sb1250_count_drained(run));
    }
    if (run->has_open_run)
        details_add_count(&details, "samples_in_open_run", run->open_run_samples);
    struct profio_capture capture = {.cpu = run->processor ? run->processor : "SB-1",
                                     .architecture = "mips",
                                     .big_endian = run->big_endian,
                                     .addresses_cut = true,
                                     .address_bytes = 4};
    return container_start_capture(run->source, &capture, &details);
}

static struct image_place place_of(const struct chunk *image)
{
    return (struct image_place){chunk_count(image, "buffer"), chunk_count(image, "offset"),
                                chunk_count(image, "pid")};
}

/* The kernel is mapped at once. A process's images wait for its PID_IMAGE message. */
static bool take_images(struct sb1250_reader *reader)
{
    const struct container *container = reader->run.source->container;
    for (size_t i = 0; container && i < container->chunks.count; i++) {
        const struct chunk *chunk = &container->chunks.items[i];
        if (!chunk_is(chunk, "IMAG"))
            continue;
        struct image_place place = place_of(chunk);
        if (place.pid == PROFIO_UNKNOWN && !container_emit_image(reader->run.source, chunk))
            return false;
        struct image_run *run = table_get(&reader->images, &place, sizeof place, sizeof *run, NULL);
        if (!run)
            return false;
        run->first = run->first ? run->first : chunk;
        run->count += run->first + run->count == chunk;
    }
    return true;
}

static enum profio_status open_reader(struct source *source, void *state,
                                      struct profio_error *error)
{
    struct sb1250_reader *reader = state;
    struct sb1250_run *run = &reader->run;
    run->source = source;
    enum profio_status status =
        source->container ? sb1250_open_container(run, error) : open_bare(run, error);
    if (status != PROFIO_OK)
        return status;
    if (!sb1250_survey(run))
        return fail_memory(error);
    const struct container *container = source->container;
    if (!run->has_drops && (!container || container->done) &&
        !source_warn_of_damage(source, "truncated", container ? container->end : source->bytes.size,
                               0,
                               "the stream ends with no STOPPED message, so its last samples and "
                               "the count of drops are missing"))
        return fail_memory(error);
    return start_capture(run) && take_images(reader) ? sb1250_define_events(run, error)
                                                     : fail_memory(error);
}

static bool emit_sample(struct sb1250_reader *reader, struct sb1250_sample taken, uint32_t count)
{
    unsigned index = taken.word % SB1250_COUNTERS;
    const struct sb1250_counter *counter = &reader->run.counters[taken.slot][index];
    if (!counter->event) /* the file has changed since the survey */
        return true;
    reader->pc = taken.word - index;
    reader->run.source->repeats = (struct repeats){.count = count};
    reader->details.count = 0;
    details_add_count(&reader->details, "slot", taken.slot);
    details_add_count(&reader->details, "counter", index);

    /* A system without processes is one image, wherever it lies. */
    bool kernel = reader->pc >= KERNEL_START || !reader->run.has_processes;
    struct profio_record *record = source_draft(reader->run.source, PROFIO_RECORD_SAMPLE);
    record->event = counter->event;
    record->pid = taken.pid == SB1250_NO_PID ? PROFIO_UNKNOWN : taken.pid;
    record->cpu = taken.cpu;
    record->details = details_of(&reader->details);
    struct profio_sample *sample = &record->as.sample;
    *sample = blank_sample;
    sample->pcs = &reader->pc;
    sample->depth = 1;
    sample->kernel_depth = sample->kernel = kernel;
    sample->weight = counter->weight;
    return source_emit(reader->run.source);
}

/* Finds the IMAG chunks of one message, and returns their number. They lie together, and are used
 * only once. */
static size_t find_images(const struct sb1250_reader *reader, const struct sb1250_stretch *stretch,
                          uint32_t pid, const struct chunk **first)
{
    const struct source *source = reader->run.source;
    if (!stretch->chunk)
        return 0;
    size_t offset = reader->offset - source_offset(source, stretch->chunk->data);
    struct image_place place = {chunk_count(stretch->chunk, "buffer"), (int64_t)offset, pid};
    struct image_run *found = table_find(&reader->images, &place, sizeof place);
    if (!found)
        return 0;
    size_t count = found->count;
    *first = found->first;
    found->count = 0;
    return count;
}

/* The image id, base and size are junk unless a daemon filled them in, and nothing says when. */
static bool emit_program(struct sb1250_reader *reader, const struct sb1250_stretch *stretch,
                         struct sb1250_message *message)
{
    cursor_take(&message->body, 20);
    const uint8_t *name = cursor_take(&message->body, NAME_SIZE);
    if (message->pid == SB1250_NO_PID || !name) /* the daemon's placeholder */
        return true;
    memcpy(reader->name, name, NAME_SIZE);
    const struct chunk *images = NULL;
    size_t count = find_images(reader, stretch, message->pid, &images), own = 0;
    while (own < count && text_compare(chunk_text(&images[own], "path"), reader->name) != 0)
        own++;
    struct profio_map program = own < count ? chunk_image(&images[own]) : (struct profio_map){0};

    struct profio_record *record = source_draft(reader->run.source, PROFIO_RECORD_EXEC);
    record->pid = message->pid;
    record->as.exec = (struct profio_exec){.path = reader->name,
                                           .anchor = program.anchor,
                                           .address = program.address,
                                           .linker_bias = program.address,
                                           .build_id = program.build_id,
                                           .page_size = program.page_size};
    bool ok = source_emit(reader->run.source);
    for (size_t i = 0; ok && i < count; i++)
        ok = i == own || container_emit_image(reader->run.source, &images[i]);
    return ok;
}

/* Emits a sample of the latest message or of the tally, if one is due. */
static bool emit_due_sample(struct sb1250_reader *reader)
{
    const struct sb1250_message *context = &reader->context;
    struct sb1250_sample sample = {0, context->pid, (uint8_t)context->cpu, (uint8_t)context->slot};
    uint32_t count = 1;
    if (reader->is_emptying_tally)
        reader->is_emptying_tally = (count = sb1250_tally_take(&reader->tally, &sample)) > 0;
    else
        sample.word = cursor_u32(&reader->samples);
    return count == 0 || emit_sample(reader, sample, count);
}

static bool take_samples(struct sb1250_reader *reader, struct cursor samples)
{
    if (reader->run.source->order != MERGE_GROUPED) {
        reader->samples = samples;
        return true;
    }
    bool ok = sb1250_tally_add(&reader->tally, &reader->context, samples);
    reader->is_emptying_tally = sb1250_tally_is_full(&reader->tally);
    return ok;
}

static enum profio_status step(void *state, struct profio_error *error)
{
    struct sb1250_reader *reader = state;
    struct sb1250_run *run = &reader->run;
    if (reader->is_emptying_tally || cursor_left(&reader->samples) > 0)
        return fail_memory_unless(emit_due_sample(reader), error);
    if (reader->stretch == run->stretches.count)
        return (reader->is_emptying_tally = reader->tally.samples > 0) ? PROFIO_OK : PROFIO_END;
    const struct sb1250_stretch *stretch = &run->stretches.items[reader->stretch];
    reader->offset = MAX_OF(reader->offset, stretch->start);
    if (reader->offset >= stretch->end) {
        reader->stretch++;
        reader->offset = 0;
        return PROFIO_OK;
    }
    struct sb1250_message message;
    if (sb1250_decode(run, run->source->bytes, stretch, reader->offset, &message))
        return fail_at(error, PROFIO_ERROR_DAMAGED, run->source->name, reader->offset,
                       "the file changed while it was read");
    /* The samples so far are of the programs that ran before. */
    if (message.type == SB1250_PID_IMAGE && (reader->is_emptying_tally = reader->tally.samples > 0))
        return PROFIO_OK;
    if (message.type == SB1250_CONTEXT)
        reader->context = message;
    if ((message.type == SB1250_EVENTS && !take_samples(reader, message.body)) ||
        (message.type == SB1250_PID_IMAGE && !emit_program(reader, stretch, &message)))
        return fail_memory(error);
    source_mark_read(run->source, &run->source->input, reader->offset, message.size);
    reader->offset += message.size;
    return PROFIO_OK;
}

static void close_reader(void *state)
{
    struct sb1250_reader *reader = state;
    free(reader->run.stretches.items);
    free(reader->run.listed_images.items);
    table_free(&reader->images);
    sb1250_tally_free(&reader->tally);
}

static const struct setting own_settings[] = {
    [SB1250_SET_FORM] = {{"form", "dump|stream"}, "dump or stream", .kind = SETTING_CHOICE},
    [SB1250_SET_STATE] = {{"state", "running|stopped"},
                          "running or stopped",
                          .kind = SETTING_CHOICE},
    [SB1250_SET_REQUEST] = {{"request", "FILE"}, "a file", .kind = SETTING_FILE},
    {.about.key = NULL}};

const struct format sb1250_format = {
    .about = {"sb1250", "dumps and streams of Broadcom's SB1250 profiler"},
    .settings = own_settings,
    .chunk_types = "SGRT SREQ SHDR SMSG IMAG",
    .probe = probe,
    .state_size = sizeof(struct sb1250_reader),
    .open = open_reader,
    .step = step,
    .close = close_reader,
    .passes = 2,
};
