/* What the daemon sends, bare or in a container. Events and periods travel only the other way, in
 * the request. */
#include "formats/sb1250/run.h"

#include "base/error.h"
#include "base/input.h"

enum {
    START = 1,
    START_HEADER_SIZE = 8,
    START_SLOT_SIZE = 48,
    FIRST_PASS = 0,
    SECOND_PASS = 4,
    DRIVER_MAJOR = 2
};

static const char *const systems[] = {"linux", "netbsd", "icos", "vxworks", "amecfe"};

struct greeting {
    unsigned system, counters, aligned, little_endian, wide, major;
};

static bool read_greeting(struct bytes bytes, struct greeting *greeting)
{
    if (bytes.size < SB1250_GREETING_SIZE)
        return false;
    const uint8_t *p = bytes.data;
    *greeting = (struct greeting){p[0], p[1], p[2], p[3], p[4], p[6]};
    return greeting->system < COUNT_OF(systems) && greeting->counters <= SECOND_PASS &&
           (greeting->aligned | greeting->little_endian | greeting->wide) <= 1;
}

enum confidence sb1250_probe_stream(struct bytes bytes, const struct settings *settings)
{
    (void)settings; /* a byte order that contradicts the greeting gets a message of its own */
    struct greeting greeting;
    if (!read_greeting(bytes, &greeting) || greeting.major == 0 ||
        (greeting.counters != FIRST_PASS && greeting.counters != SECOND_PASS))
        return CONFIDENCE_NONE;
    struct cursor cursor = cursor_at(bytes, 8, !greeting.little_endian);
    bool is_1250 = (cursor_u64(&cursor) >> 16 & 0xffff) == 0x1250;
    cursor_take(&cursor, 8);
    unsigned type = cursor_u8(&cursor);
    if (type == SB1250_PID_IMAGE || type == SB1250_CONTEXT)
        return is_1250                          ? CONFIDENCE_STRUCTURE
               : greeting.major == DRIVER_MAJOR ? CONFIDENCE_WEAK
                                                : CONFIDENCE_NONE;
    return is_1250 ? CONFIDENCE_LIKELY : CONFIDENCE_NONE;
}

static enum profio_status take_greeting(struct sb1250_run *run, struct bytes bytes,
                                        struct profio_error *error)
{
    struct source *source = run->source;
    size_t offset = source_offset(source, bytes);
    struct greeting greeting;
    if (!read_greeting(bytes, &greeting))
        return fail_at(error, PROFIO_ERROR_FORMAT, source->name, offset,
                       "not an SB1250 stream: it does not start with the daemon's greeting");
    const char *unsupported = greeting.wide       ? "8-byte addresses"
                              : !greeting.aligned ? "unaligned addresses"
                              : greeting.counters != FIRST_PASS && greeting.counters != SECOND_PASS
                                  ? "counters other than an SB-1 core's"
                              : greeting.major != DRIVER_MAJOR ? "a driver version other than 2"
                                                               : NULL;
    if (unsupported)
        return fail_at(error, PROFIO_ERROR_UNSUPPORTED, source->name, offset,
                       "the greeting announces %s, for which no layout is known", unsupported);
    run->big_endian = !greeting.little_endian;
    if (!settings_allow_order(&source->settings, run->big_endian))
        return fail_at(error, PROFIO_ERROR_FORMAT, source->name, offset + 3,
                       "the stream is %s-endian, against the byte_order that was set",
                       byte_order_name(run->big_endian));
    run->system = systems[greeting.system];
    run->has_processes = greeting.system <= 1;
    run->is_first_pass = greeting.counters == FIRST_PASS;
    run->processor = run->is_first_pass ? "SB-1 pass 1" : "SB-1 pass 2";
    return PROFIO_OK;
}

static bool read_slot(struct sb1250_counter *counters, struct cursor *cursor)
{
    unsigned used = cursor_u8(cursor);
    bool uses_pointer = cursor_u8(cursor), valid = used <= SB1250_COUNTERS;
    cursor_take(cursor, 6);
    for (unsigned i = 0; i < SB1250_COUNTERS; i++) {
        cursor_take(cursor, 1);
        counters[i] = (struct sb1250_counter){.in_use = i < used,
                                              .uses_pointer = uses_pointer && i == 1,
                                              .code = cursor_u8(cursor) & SB1250_CODE_MASK};
    }
    for (unsigned i = 0; i < SB1250_COUNTERS; i++) {
        counters[i].period = cursor_u64(cursor);
        valid &= i >= used || (counters[i].period > 0 && counters[i].period >> 40 == 0);
    }
    return valid;
}

/* `base` is the offset of `bytes` in the file `name`. */
static enum profio_status take_request(struct sb1250_run *run, struct bytes bytes, const char *name,
                                       size_t base, struct profio_error *error)
{
    bool asks_for_greeting = bytes.size > 0 && bytes.data[0] == 0;
    struct cursor cursor = cursor_at(bytes, asks_for_greeting, run->big_endian);
    bool starts = cursor_u8(&cursor) == START;
    run->slots = cursor_u8(&cursor);
    cursor_take(&cursor, START_HEADER_SIZE - 2);
    if (!starts || run->slots < 1 || run->slots > SB1250_SLOTS ||
        cursor_left(&cursor) < (size_t)run->slots * START_SLOT_SIZE)
        return fail_at(error, PROFIO_ERROR_FORMAT, name, base + asks_for_greeting,
                       "not an SB1250 request: expected a whole START with 1 to 8 slots");
    for (unsigned slot = 0; slot < run->slots; slot++) {
        size_t offset = cursor.position;
        if (!read_slot(run->counters[slot], &cursor))
            return fail_at(
                error, PROFIO_ERROR_FORMAT, name, base + offset,
                "slot %u of the request needs at most 4 counters, with %s-endian periods "
                "of 1 to 40 bits",
                slot, byte_order_name(run->big_endian));
    }
    run->has_slots = true;
    return PROFIO_OK;
}

enum profio_status sb1250_open_stream(struct sb1250_run *run, struct profio_error *error)
{
    struct source *source = run->source;
    const char *path = source->settings.own[SB1250_SET_REQUEST].text;
    run->form = FORM_STREAM;
    enum profio_status status = take_greeting(run, source->bytes, error);
    struct input request;
    if (status == PROFIO_OK && path &&
        (status = input_open(&request, path, NULL, error)) == PROFIO_OK) {
        status = take_request(run, request.bytes, path, 0, error);
        input_close(&request);
    }
    struct sb1250_stretch all = {
        .start = SB1250_GREETING_SIZE, .end = source->bytes.size, .is_cut = true};
    return status != PROFIO_OK || vector_push(&run->stretches, all) ? status : fail_memory(error);
}

static bool add_messages(struct sb1250_run *run, const struct chunk *chunk, bool has_context)
{
    size_t start = source_offset(run->source, chunk->data);
    return vector_push(&run->stretches,
                       (struct sb1250_stretch){.start = start,
                                               .end = start + chunk->data.size,
                                               .is_cut = chunk_count(chunk, "cut") == 1,
                                               .has_context = has_context,
                                               .chunk = chunk});
}

enum profio_status sb1250_open_container(struct sb1250_run *run, struct profio_error *error)
{
    struct source *source = run->source;
    run->form = FORM_STREAM;
    run->big_endian = source->settings.byte_order == ORDER_BIG;
    run->has_processes = true;
    enum profio_status status = PROFIO_OK;
    bool is_unbroken = false;
    for (size_t i = 0; status == PROFIO_OK && i < source->container->chunks.count; i++) {
        const struct chunk *chunk = &source->container->chunks.items[i];
        input_mark_read(&source->input, chunk->offset, chunk->data.size);
        is_unbroken &= !chunk->after_gap;
        if (chunk_is(chunk, "SGRT")) {
            status = take_greeting(run, chunk->data, error);
        } else if (chunk_is(chunk, "SREQ")) {
            status = take_request(run, chunk->data, source->name,
                                  source_offset(source, chunk->data), error);
        } else if (chunk_is(chunk, "SHDR")) {
            run->system = systems[0]; /* only the Linux shim copies the driver's header */
            run->state = chunk_count(chunk, "stopped") == 1 ? STATE_STOPPED : STATE_RUNNING;
            if (!sb1250_read_linux_header(run, chunk->data) &&
                !source_warn_of_damage(source, "damaged", chunk->offset, chunk->data.size,
                                       "a copy of the driver's header is not sound"))
                return fail_memory(error);
        } else if (chunk_is(chunk, "SMSG")) {
            status = fail_memory_unless(add_messages(run, chunk, is_unbroken), error);
            is_unbroken = true;
        }
    }
    return status;
}
