/* Messages have no length field, so one bad byte hides the rest until a new start is found. */
#include "formats/sb1250/run.h"

enum {
    CONTEXT_SIZE = 8,
    EVENTS_HEADER_SIZE = 4,
    PID_IMAGE_SIZE = 284,
    STOPPED_SIZE = 264,
    MAX_CPUS = 8,
    MESSAGES_TO_TRUST = 4
};

static const char too_long[] = "a message runs past the end of its buffer";

static void decode_events(const struct sb1250_stretch *stretch, size_t offset,
                          struct cursor *cursor, struct sb1250_message *message)
{
    cursor_take(cursor, 1);
    size_t count = cursor_u16(cursor), room = cursor_left(cursor) / 4;
    message->is_cut = stretch->is_cut && (offset == stretch->open_run || count > room);
    if (offset == stretch->open_run || message->is_cut)
        count = room;
    message->size = EVENTS_HEADER_SIZE + 4 * count;
}

const char *sb1250_decode(const struct sb1250_run *run, struct bytes bytes,
                          const struct sb1250_stretch *stretch, size_t offset,
                          struct sb1250_message *message)
{
    bytes.size = stretch->end;
    struct cursor cursor = cursor_at(bytes, offset, run->big_endian);
    *message = (struct sb1250_message){.type = cursor_u8(&cursor)};
    const char *fault = NULL;
    switch (message->type) {
    case SB1250_CONTEXT:
        message->size = CONTEXT_SIZE;
        message->cpu = cursor_u8(&cursor);
        message->slot = cursor_u8(&cursor);
        cursor_take(&cursor, 1);
        message->pid = cursor_u32(&cursor);
        if (message->cpu >= MAX_CPUS ||
            message->slot >= (run->form == FORM_DUMP ? run->slots : SB1250_SLOTS))
            fault = "a CONTEXT message names a CPU or slot that does not exist";
        break;
    case SB1250_EVENTS:
        decode_events(stretch, offset, &cursor, message);
        break;
    case SB1250_PID_IMAGE:
        message->size = PID_IMAGE_SIZE;
        cursor_take(&cursor, 3);
        message->pid = cursor_u32(&cursor);
        break;
    case SB1250_STOPPED:
        message->size = STOPPED_SIZE;
        cursor_take(&cursor, 7);
        fault = run->form == FORM_DUMP ? "a buffer holds a STOPPED message" : NULL;
        break;
    case SB1250_PID_DEAD:
        return "a PID_DEAD message, whose layout is not known";
    default:
        return "a message of unknown type";
    }
    if (cursor.failed || message->size > stretch->end - offset)
        return too_long;
    message->body = cursor;
    message->body.size = offset + message->size;
    return fault;
}

struct survey {
    struct sb1250_run *run;
    VECTOR(struct sb1250_stretch) valid;
    bool has_context;
    unsigned slot;
};

static bool can_resume_at(const struct sb1250_run *run, const struct sb1250_stretch *stretch,
                          size_t offset)
{
    struct sb1250_message message;
    for (unsigned i = 0; i < MESSAGES_TO_TRUST; i++, offset += message.size) {
        if (i > 1 && offset == stretch->end)
            break;
        if (sb1250_decode(run, run->source->bytes, stretch, offset, &message) ||
            (i == 0 && message.type != SB1250_CONTEXT) || message.is_cut)
            return false;
    }
    return true;
}

/* In a dump, the rest of a damaged buffer is stale and is skipped. A stream holds only what was
 * sent, so reading resumes at the next valid messages. */
static bool skip_damage(const struct sb1250_run *run, const struct sb1250_stretch *stretch,
                        size_t *position, const char *fault)
{
    size_t offset = *position;
    bool is_cut = stretch->is_cut && fault == too_long;
    size_t next = run->form == FORM_DUMP || is_cut ? stretch->end : offset + 1;
    while (next < stretch->end && !can_resume_at(run, stretch, next))
        next++;
    *position = next;
    return source_warn_of_damage(run->source, is_cut ? "truncated" : "damaged", offset,
                                 next - offset, "%s",
                                 is_cut ? "the file is cut inside a message" : fault);
}

/* The four counts share one word, which stays in a register. */
static void count_samples(struct sb1250_counter *counters, struct cursor samples)
{
    for (size_t count; (count = MIN_OF(cursor_left(&samples) / 4, (size_t)UINT16_MAX)) > 0;) {
        const uint8_t *lowest_bytes =
            cursor_take(&samples, 4 * count) + (samples.big_endian ? 3 : 0);
        uint64_t counts = 0;
        for (size_t i = 0; i < count; i++)
            counts += (uint64_t)1 << 16 * (lowest_bytes[4 * i] % SB1250_COUNTERS);
        for (size_t i = 0; i < SB1250_COUNTERS; i++)
            counters[i].found += (uint16_t)(counts >> 16 * i);
    }
}

static void count_message(struct survey *survey, struct sb1250_message *message, size_t offset)
{
    struct sb1250_run *run = survey->run;
    if (message->type == SB1250_CONTEXT) {
        survey->has_context = true;
        survey->slot = message->slot;
    }
    if (message->type == SB1250_EVENTS)
        count_samples(run->counters[survey->slot], message->body);
    for (size_t i = 0; message->type == SB1250_PID_IMAGE && i < run->listed_images.count; i++)
        if (run->listed_images.items[i] == offset)
            run->listed_images.items[i] = 0;
    if (message->type != SB1250_STOPPED)
        return;
    run->state = STATE_STOPPED;
    run->has_drops = true;
    for (unsigned slot = 0; slot < SB1250_SLOTS; slot++)
        for (unsigned i = 0; i < SB1250_COUNTERS; i++)
            run->counters[slot][i].dropped = cursor_u64(&message->body);
}

static bool survey_stretch(struct survey *survey, struct sb1250_stretch stretch)
{
    struct sb1250_run *run = survey->run;
    struct sb1250_stretch part = stretch;
    survey->has_context &= stretch.has_context;
    size_t offset = stretch.start;
    while (offset < stretch.end) {
        struct sb1250_message message;
        const char *fault = sb1250_decode(run, run->source->bytes, &stretch, offset, &message);
        if (!fault && message.type == SB1250_EVENTS && !survey->has_context)
            fault = "samples come with no CONTEXT message to say whose they are";
        if (fault) {
            part.end = offset;
            if (!vector_push(&survey->valid, part) || !skip_damage(run, &stretch, &offset, fault))
                return false;
            part.start = offset;
            survey->has_context = false;
            continue;
        }
        if (message.type == SB1250_EVENTS && offset == stretch.open_run) {
            run->has_open_run = true;
            run->open_run_samples = cursor_left(&message.body) / 4;
        }
        count_message(survey, &message, offset);
        source_mark_read(run->source, &run->source->input, offset, message.size);
        offset += message.size;
        if (message.is_cut || message.type == SB1250_STOPPED)
            break;
    }
    if (offset < stretch.end && run->state == STATE_STOPPED && run->form == FORM_STREAM &&
        !source_warn_of_damage(run->source, "damaged", offset, stretch.end - offset,
                               "there are stray bytes behind the STOPPED message"))
        return false;
    part.end = offset;
    return vector_push(&survey->valid, part);
}

bool sb1250_survey(struct sb1250_run *run)
{
    struct survey survey = {.run = run};
    bool ok = true;
    for (size_t i = 0; ok && i < run->stretches.count; i++)
        ok = survey_stretch(&survey, run->stretches.items[i]);
    free(run->stretches.items);
    run->stretches.items = survey.valid.items;
    run->stretches.count = survey.valid.count;
    run->stretches.capacity = survey.valid.capacity;

    for (size_t i = 0; i < run->listed_images.count; i++) {
        if (run->listed_images.items[i] == 0)
            continue;
        return ok && source_warn_of_damage(
                         run->source, "damaged", run->listed_images.items[i], 0,
                         "the newpid table lists a program here that the messages do not "
                         "hold, so some samples may lack a name or have the wrong one");
    }
    return ok;
}
