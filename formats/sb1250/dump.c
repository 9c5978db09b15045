/* A copy of the driver's memory block: a header with the slot table, and two buffers. */
#include "formats/sb1250/run.h"

#include "base/error.h"

enum {
    NO_BUFFER = 2,
    SLICE_OFFSET = 32,
    SLOTS_OFFSET = 96,
    SLOTS_END = 1120,
    NEWPID_ENTRIES = 160,
    SAMPLES_IN_A_SLICE = 16
};

static const struct layout {
    const char *system;
    size_t block_size, buffer_size, first_buffer, newpid;
    size_t slack; /* a buffer that closes with more room than this was stopped */
} layouts[] = {
    {"linux", 65536, 31544, 2448, 1152, 300},
    {"vxworks", 131072, 64328, 2416, 1128, 16},
    {"vxworks", 131072, 64324, 2424, 1128, 16}, /* with 64-bit pointers */
};

static const struct layout *const linux_layout = &layouts[0];

struct header {
    struct bytes bytes;
    bool big_endian;
    const struct layout *layout;
    unsigned current, older, newpids[2], slot, slots;
    uint32_t next, last_event, full[2];
};

static bool read_header(struct header *header)
{
    struct cursor cursor = cursor_at(header->bytes, 4, header->big_endian);
    header->current = cursor_u8(&cursor);
    header->older = cursor_u8(&cursor);
    header->newpids[0] = cursor_u8(&cursor);
    header->newpids[1] = cursor_u8(&cursor);
    header->next = cursor_u32(&cursor);
    header->last_event = cursor_u32(&cursor);
    header->full[0] = cursor_u32(&cursor);
    header->full[1] = cursor_u32(&cursor);
    cursor_take(&cursor, 4);
    header->slot = cursor_u8(&cursor);
    header->slots = cursor_u8(&cursor);
    size_t limit = header->layout->buffer_size;
    return header->bytes.size >= SLOTS_END && header->current <= NO_BUFFER && header->older <= 1 &&
           header->slot < header->slots && header->slots <= SB1250_SLOTS &&
           (header->next | header->full[0] | header->full[1]) % 4 == 0 && header->next <= limit &&
           header->full[0] <= limit && header->full[1] <= limit;
}

/* A drained buffer keeps its old bytes, and has no length. */
static struct sb1250_stretch buffer_of(const struct header *header, unsigned index)
{
    size_t start = header->layout->first_buffer + index * header->layout->buffer_size;
    bool is_current = index == header->current;
    size_t end = start + (is_current ? header->next : header->full[index]);
    bool is_open = is_current && header->last_event >= 4 && header->last_event <= header->next;
    return (struct sb1250_stretch){.start = MIN_OF(start, header->bytes.size),
                                   .end = MIN_OF(end, header->bytes.size),
                                   .open_run = is_open ? start + header->last_event - 4 : 0,
                                   .is_cut = end > header->bytes.size};
}

/* How many bytes of the buffers are valid messages. */
static size_t count_valid_bytes(const struct header *header)
{
    const struct sb1250_run run = {
        .big_endian = header->big_endian, .form = FORM_DUMP, .slots = header->slots};
    size_t valid = 0;
    for (unsigned index = 0; index < 2; index++) {
        struct sb1250_stretch buffer = buffer_of(header, index);
        struct sb1250_message message;
        size_t offset = buffer.start;
        while (offset < buffer.end &&
               !sb1250_decode(&run, header->bytes, &buffer, offset, &message) &&
               (offset > buffer.start || message.type == SB1250_CONTEXT))
            offset += message.size;
        valid += offset - buffer.start;
    }
    return valid;
}

/* A file of another size than a block's was cut or padded, and only its messages show its layout.
 * The result has no layout if none fits. */
static struct header find_header(struct bytes bytes, const struct settings *settings, size_t *valid)
{
    struct header best = {0};
    size_t best_score = 0;
    for (size_t i = 0; i < 2 * COUNT_OF(layouts); i++) {
        struct header header = {.bytes = bytes, .big_endian = i % 2, .layout = &layouts[i / 2]};
        if (!settings_allow_order(settings, header.big_endian) || !read_header(&header) ||
            (header.next == 0 && settings->byte_order == ORDER_UNKNOWN))
            continue;
        size_t score = 2 * count_valid_bytes(&header) + (bytes.size == header.layout->block_size);
        if (score > best_score) {
            best = header;
            best_score = score;
        }
    }
    *valid = best_score / 2;
    return best;
}

enum confidence sb1250_probe_dump(struct bytes bytes, const struct settings *settings)
{
    size_t valid;
    struct header header = find_header(bytes, settings, &valid);
    if (!header.layout)
        return CONFIDENCE_NONE;
    return valid > 0 && bytes.size == header.layout->block_size ? CONFIDENCE_STRUCTURE
                                                                : CONFIDENCE_LIKELY;
}

static void read_slots(struct sb1250_run *run, const struct header *header)
{
    struct cursor cursor = cursor_at(header->bytes, SLOTS_OFFSET, header->big_endian);
    struct cursor pointers = cursor_at(header->bytes, SLOTS_END, header->big_endian);
    for (unsigned slot = 0; slot < header->slots; slot++) {
        bool uses_pointer = header->layout != linux_layout && cursor_u8(&pointers);
        for (unsigned i = 0; i < SB1250_COUNTERS; i++) {
            struct sb1250_counter counter = {.uses_pointer = uses_pointer && i == 1};
            counter.total = cursor_u64(&cursor);
            counter.dropped = cursor_u64(&cursor);
            cursor_take(&cursor, 8);
            uint64_t reload = cursor_u32(&cursor);
            reload |= (uint64_t)cursor_u8(&cursor) << 32;
            counter.period = ((uint64_t)1 << 40) - reload;
            cursor_take(&cursor, 1);
            counter.code = cursor_u8(&cursor) & SB1250_CODE_MASK;
            counter.in_use = cursor_u8(&cursor);
            run->counters[slot][i] = counter.in_use ? counter : (struct sb1250_counter){0};
        }
    }
    run->slots = header->slots;
    run->has_slots = run->has_drops = true;
}

/* Stopping the driver adds the counts of the current time slice to its slot, and does not clear
 * them. So they are added here only while it runs. */
static void add_current_slice(struct sb1250_run *run, const struct header *header)
{
    struct cursor cursor = cursor_at(header->bytes, SLICE_OFFSET, header->big_endian);
    for (unsigned i = 0; run->state == STATE_RUNNING && i < SB1250_COUNTERS; i++) {
        struct sb1250_counter *counter = &run->counters[header->slot][i];
        uint32_t total = cursor_u32(&cursor), dropped = cursor_u32(&cursor);
        cursor_take(&cursor, 8);
        counter->total += counter->in_use ? total : 0;
        counter->dropped += counter->in_use ? dropped : 0;
    }
}

/* Returns false when memory runs out. */
static bool find_state(struct sb1250_run *run, const struct header *header)
{
    struct setting_value given = run->source->settings.own[SB1250_SET_STATE];
    uint64_t cycles = run->counters[header->slot][0].total;
    if (header->current != NO_BUFFER) {
        run->state = STATE_RUNNING;
    } else if (given.text) {
        run->state = (enum run_state)given.number;
    } else if (header->next <= header->layout->buffer_size - header->layout->slack) {
        run->state = STATE_STOPPED;
    } else if (header->slots == 1) {
        run->state = cycles > 0 ? STATE_STOPPED : STATE_RUNNING;
    } else {
        /* Until the driver is stopped, a slot's total covers only whole time slices. */
        run->state = cycles % SAMPLES_IN_A_SLICE != 0 ? STATE_STOPPED : STATE_RUNNING;
        return source_warn(run->source, "assumed-setting",
                           "the dump does not show whether profiling had been stopped, which "
                           "changes the totals by one turn; assumed --set state=%s",
                           run->state == STATE_STOPPED ? "stopped" : "running");
    }
    return true;
}

static bool add_buffer(struct sb1250_run *run, const struct header *header, unsigned index)
{
    struct sb1250_stretch buffer = buffer_of(header, index);
    struct cursor table =
        cursor_at(header->bytes, header->layout->newpid + (size_t)index * NEWPID_ENTRIES * 4,
                  run->big_endian);
    bool is_whole = buffer.start < buffer.end && !buffer.is_cut && run->has_processes;
    for (unsigned i = 0; is_whole && i < MIN_OF(header->newpids[index], NEWPID_ENTRIES); i++)
        if (!vector_push(&run->listed_images, buffer.start + cursor_u32(&table)))
            return false;
    run->buffers += buffer.start < buffer.end;
    return vector_push(&run->stretches, buffer);
}

enum profio_status sb1250_open_dump(struct sb1250_run *run, struct profio_error *error)
{
    struct source *source = run->source;
    size_t valid;
    struct header header = find_header(source->bytes, &source->settings, &valid);
    if (!header.layout)
        return fail_at(
            error, PROFIO_ERROR_FORMAT, source->name, 0,
            "%s an SB1250 dump: a block of 65536 or 131072 bytes with a sound header%s",
            source->settings.own[SB1250_SET_FORM].text ? "not" : "neither a stream's greeting nor",
            source->settings.byte_order ? " in the byte_order that was set" : "");
    run->form = FORM_DUMP;
    run->big_endian = header.big_endian;
    run->system = header.layout->system;
    run->has_processes = header.layout == linux_layout;
    read_slots(run, &header);
    bool ok = find_state(run, &header);
    add_current_slice(run, &header);

    size_t size = source->bytes.size, block_size = header.layout->block_size;
    if (size != block_size)
        ok &= source_warn_of_damage(source, size < block_size ? "truncated" : "damaged",
                                    MIN_OF(size, block_size), size - MIN_OF(size, block_size),
                                    "the file has %zu bytes, and the driver's block %zu", size,
                                    block_size);
    return fail_memory_unless(ok && add_buffer(run, &header, header.older) &&
                                  add_buffer(run, &header, !header.older),
                              error);
}

bool sb1250_read_linux_header(struct sb1250_run *run, struct bytes bytes)
{
    struct header header = {.bytes = bytes, .big_endian = run->big_endian, .layout = linux_layout};
    if (!read_header(&header))
        return false;
    read_slots(run, &header);
    add_current_slice(run, &header);
    return true;
}
