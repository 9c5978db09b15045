#include "formats/xlr/rings.h"

#include "base/error.h"

enum {
    AREA_SIZE = 576,
    AREAS_SIZE = XLR_CORES * AREA_SIZE,
    BLOCK_SIZE = AREAS_SIZE + 8,
    RING_SLOTS = 32,
    RING_OFFSET = 56,
    READY = 0xb007,
    SAMPLING = 0xc001,
    SAMPLES_EXAMINED = 4096,
    FAULT_WEIGHT = 2 * SAMPLES_EXAMINED,
    SAMPLES_TO_NOTICE = 4
};

struct area {
    size_t start;
    uint16_t magic, generation;
    uint32_t credit_mask, head, tail, overflows;
    unsigned selected;
};

/* A core that is offline leaves heap junk in its area. */
static bool read_area(struct bytes bytes, unsigned index, bool big_endian, struct area *area)
{
    *area = (struct area){.start = (size_t)index * AREA_SIZE};
    struct cursor cursor = cursor_at(bytes, area->start, big_endian);
    area->magic = cursor_u16(&cursor);
    area->generation = cursor_u16(&cursor);
    cursor_take(&cursor, 8);
    area->credit_mask = cursor_u32(&cursor);
    for (int thread = 0; thread < 4; thread++)
        area->selected += (unsigned)__builtin_popcountll(cursor_u64(&cursor));
    area->head = cursor_u32(&cursor);
    area->tail = cursor_u32(&cursor);
    cursor_take(&cursor, (size_t)RING_SLOTS * XLR_SAMPLE_SIZE);
    area->overflows = cursor_u32(&cursor);
    return !cursor.failed && (area->magic == READY || area->magic == SAMPLING) &&
           area->head < RING_SLOTS && area->tail < RING_SLOTS;
}

static size_t score_areas(struct bytes bytes, bool big_endian)
{
    size_t count = 0;
    struct area area;
    for (unsigned i = 0; i < XLR_CORES; i++)
        count += read_area(bytes, i, big_endian, &area);
    return count;
}

/* Scores the bytes as drained samples. Returns 0 unless nearly all of the first records are valid.
 * A tag in the wrong byte order can pass for another, so the score depends first on having few
 * faults, and then on the number of samples of the kernel's own categories. */
static size_t score_drain(struct bytes bytes, bool big_endian)
{
    size_t count = MIN_OF(bytes.size / XLR_SAMPLE_SIZE, SAMPLES_EXAMINED), own = 0, faults = 0;
    size_t valid = 0;
    uint32_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        struct xlr_sample sample = xlr_sample_at(bytes.data + i * XLR_SAMPLE_SIZE, big_endian);
        if ((sample.value | sample.timestamp | sample.tag | sample.duration) == 0)
            continue;
        if (!xlr_tag_is_valid(sample.tag)) {
            faults++;
            continue;
        }
        faults += valid++ > 0 && sample.timestamp - previous > INT32_MAX;
        previous = sample.timestamp;
        own += xlr_category(sample.tag) <= XLR_CREDITS;
    }
    return valid > 0 && faults <= valid / 8 ? (SAMPLES_EXAMINED - faults) * FAULT_WEIGHT + own : 0;
}

struct guess {
    enum xlr_form form; /* FORM_UNKNOWN if nothing fits */
    bool big_endian, either_order;
    size_t score;
};

static struct guess guess_order(struct bytes bytes, const struct settings *settings,
                                enum xlr_form form)
{
    size_t scores[2] = {0};
    for (int big = 0; big < 2; big++)
        if (setting_allows(settings->own[XLR_SET_FORM], form) &&
            settings_allow_order(settings, big))
            scores[big] = (form == FORM_DRAIN ? score_drain : score_areas)(bytes, big);
    size_t score = MAX_OF(scores[0], scores[1]);
    return (struct guess){score ? form : FORM_UNKNOWN, scores[1] > scores[0],
                          scores[0] == scores[1], score};
}

static bool has_usual_size(struct bytes bytes)
{
    return bytes.size == AREA_SIZE || bytes.size == AREAS_SIZE || bytes.size == BLOCK_SIZE;
}

static struct guess guess_form(struct bytes bytes, const struct settings *settings)
{
    uint64_t form = settings->own[XLR_SET_FORM].number;
    bool is_area = form ? form == FORM_AREA : bytes.size <= AREA_SIZE;
    struct guess areas = guess_order(bytes, settings, is_area ? FORM_AREA : FORM_BLOCK);
    struct guess drain = guess_order(bytes, settings, FORM_DRAIN);
    return areas.form && (has_usual_size(bytes) || !drain.form) ? areas : drain;
}

/* The first record may be the stock consumer's empty one. */
static bool starts_with_samples(struct bytes bytes, bool big_endian)
{
    size_t count = 1;
    while (count < MIN_OF(bytes.size / XLR_SAMPLE_SIZE, (size_t)SAMPLES_TO_NOTICE) &&
           xlr_tag_is_valid(xlr_sample_at(bytes.data + count * XLR_SAMPLE_SIZE, big_endian).tag))
        count++;
    return count == SAMPLES_TO_NOTICE;
}

enum confidence xlr_probe(struct bytes bytes, const struct settings *settings)
{
    struct guess guess = guess_form(bytes, settings);
    if (guess.form == FORM_DRAIN &&
        (settings->own[XLR_SET_FORM].text || guess.score % FAULT_WEIGHT > 0))
        return CONFIDENCE_LIKELY;
    if (guess.form == FORM_DRAIN)
        return starts_with_samples(bytes, guess.big_endian) ? CONFIDENCE_FAINT : CONFIDENCE_NONE;
    if (!guess.form)
        return CONFIDENCE_NONE;
    return has_usual_size(bytes) ? CONFIDENCE_STRUCTURE : CONFIDENCE_WEAK;
}

static unsigned queued_in(const struct area *area)
{
    return (area->tail - area->head) % RING_SLOTS;
}

/* The producer writes the slot after `tail`, and the stock consumer reads the slot at `head`. So
 * that one holds a real sample which the consumer has yet to deliver. */
static bool add_ring(struct xlr_rings *rings, unsigned index, const struct area *area)
{
    struct xlr_core *core = &rings->cores[index];
    unsigned queued = queued_in(area);
    for (unsigned age = RING_SLOTS; age-- > 0;) {
        size_t start =
            area->start + RING_OFFSET + (size_t)((area->tail - age) % RING_SLOTS) * XLR_SAMPLE_SIZE;
        const char *status = age < queued ? "queued" : age == queued ? "held" : "history";
        if (!vector_push(&rings->pieces,
                         (struct xlr_piece){start, start + XLR_SAMPLE_SIZE, status, index}))
            return false;
    }
    core->overflows = area->overflows;
    core->has_credit_mask = true;
    core->credit_mask = area->credit_mask;
    return true;
}

static bool describe_core(struct xlr_rings *rings, struct source *source, unsigned index,
                          const struct area *area)
{
    static const char *const keys[XLR_CORES] = {"core0", "core1", "core2", "core3",
                                                "core4", "core5", "core6", "core7"};
    const char *state = !area ? "uninitialised" : "enabled";
    if (area && area->magic == SAMPLING)
        state = arena_format(
            &source->arena, "active,generation=0x%04x,events_selected=%u,queued=%u,overflows=%u",
            area->generation, area->selected, queued_in(area), (unsigned)area->overflows);

    details_add_text(&rings->details, rings->form == FORM_AREA ? "core" : keys[index], state);
    return state != NULL;
}

static bool take_areas(struct xlr_rings *rings, struct source *source)
{
    struct bytes bytes = source->bytes;
    unsigned count = rings->form == FORM_AREA ? 1 : XLR_CORES;
    size_t whole = rings->form == FORM_AREA ? AREA_SIZE : BLOCK_SIZE;
    if (rings->form == FORM_BLOCK && bytes.size >= BLOCK_SIZE) {
        rings->interval = load_u32(bytes.data + AREAS_SIZE + 4, rings->big_endian);
        details_add_count(&rings->details, "clock",
                          load_u32(bytes.data + AREAS_SIZE, rings->big_endian));
    }
    for (unsigned i = 0; i < count && (i + 1) * (size_t)AREA_SIZE <= bytes.size; i++) {
        struct area area;
        bool is_valid = read_area(bytes, i, rings->big_endian, &area);
        if (!describe_core(rings, source, i, is_valid ? &area : NULL))
            return false;
        if (!is_valid && (area.magic == READY || area.magic == SAMPLING) &&
            !source_warn_of_damage(source, "damaged", area.start, AREA_SIZE,
                                   "core %u has a magic number, but its head or tail is no slot",
                                   i))
            return false;
        if (is_valid && !add_ring(rings, i, &area))
            return false;
    }
    rings->has_overflows = true;
    if (bytes.size > whole)
        return source_warn_of_damage(source, "damaged", whole, bytes.size - whole,
                                     "there are stray bytes behind the %s",
                                     xlr_form_name(rings->form));
    return bytes.size >= (size_t)count * AREA_SIZE ||
           source_warn_of_damage(source, "truncated", bytes.size - bytes.size % AREA_SIZE,
                                 bytes.size % AREA_SIZE, "the block is cut short of its %d bytes",
                                 BLOCK_SIZE);
}

static struct xlr_piece delivered_piece(struct bytes file, struct bytes samples, unsigned core)
{
    size_t start = (size_t)(samples.data - file.data);
    return (struct xlr_piece){start, start + samples.size - samples.size % XLR_SAMPLE_SIZE,
                              "delivered", core};
}

static bool warn_if_cut(struct source *source, struct bytes samples)
{
    size_t odd = samples.size % XLR_SAMPLE_SIZE;
    return !odd || source_warn_of_damage(source, "truncated",
                                         source_offset(source, samples) + samples.size - odd, odd,
                                         "the last sample is cut");
}

/* Returns XLR_ANY_CORE if the chunk names none. The shim writes the core first. */
static unsigned core_of(const struct chunk *chunk)
{
    const uint8_t *fact = chunk->facts.data;
    int64_t cpu =
        bytes_hold(chunk->facts, 0, "cpu=") && fact[4] >= '0' && fact[4] <= '9' && !fact[5]
            ? fact[4] - '0'
            : chunk_count(chunk, "cpu");
    return cpu >= 0 && cpu < XLR_CORES ? (unsigned)cpu : XLR_ANY_CORE;
}

static bool take_run(struct xlr_rings *rings, struct source *source, const struct chunk *first)
{
    for (size_t offset = first->offset; offset < first->run_end;) {
        struct chunk chunk;
        offset = chunk_read_in_run(source->bytes, offset, first->run_end, &chunk);
        input_mark_read(&source->input, chunk.offset, offset - chunk.offset);
        fetch_near(source->bytes.data + offset, 2 * FETCH_AHEAD);
        unsigned core = core_of(&chunk);
        if (core == XLR_ANY_CORE) {
            if (!source_warn_of_damage(source, "damaged", chunk.offset, chunk.data.size,
                                       "a batch of samples names no core from 0 to 7"))
                return false;
            continue;
        }
        rings->cores[core].end = offset;
        chunk_number(&chunk, "overflows", &rings->cores[core].overflows);
        if (!warn_if_cut(source, chunk.data))
            return false;
    }
    return vector_push(&rings->pieces,
                       (struct xlr_piece){first->offset, first->run_end, NULL, XLR_ANY_CORE});
}

static bool take_chunks(struct xlr_rings *rings, struct source *source)
{
    const struct chunk *info = source->container->chunks.items;
    uint64_t interval = 0, mask = 0;
    chunk_number(info, "interval", &interval);
    bool has_mask = chunk_number(info, "credit_mask", &mask);
    rings->interval = (uint32_t)interval;
    rings->form = FORM_DRAIN;
    rings->big_endian = source->settings.byte_order == ORDER_BIG;
    rings->has_overflows = true;
    for (unsigned i = 0; i < XLR_CORES; i++) {
        rings->cores[i].has_credit_mask = has_mask;
        rings->cores[i].credit_mask = (uint32_t)mask;
    }
    for (size_t i = 0; i < source->container->chunks.count; i++)
        if (chunk_is(&info[i], "RING") && !take_run(rings, source, &info[i]))
            return false;
    return true;
}

enum profio_status xlr_find_rings(struct xlr_rings *rings, struct source *source,
                                  struct profio_error *error)
{
    for (unsigned i = 0; i < XLR_CORES; i++)
        rings->cores[i].cpu = i;
    if (source->container)
        return fail_memory_unless(take_chunks(rings, source), error);

    const struct settings *settings = &source->settings;

    struct guess guess = guess_form(source->bytes, settings);
    if (!guess.form)
        return fail_at(error, PROFIO_ERROR_FORMAT, source->name, 0,
                       "not an XLR capture%s: expected a block or an area with a core's magic "
                       "number, or a run of 16-byte samples",
                       settings->own[XLR_SET_FORM].text || settings->byte_order
                           ? " of the kind that was set"
                           : "");
    if (guess.either_order)
        return fail(error, PROFIO_ERROR_FORMAT, source->name,
                    "the bytes do not settle the layout; these fit: --set byte_order=big; "
                    "--set byte_order=little");
    rings->form = guess.form;
    rings->big_endian = guess.big_endian;
    if (guess.form != FORM_BLOCK)
        rings->cores[0].cpu = settings->own[XLR_SET_CPU].text
                                  ? (int64_t)settings->own[XLR_SET_CPU].number
                                  : PROFIO_UNKNOWN;
    bool ok =
        guess.form == FORM_DRAIN
            ? warn_if_cut(source, source->bytes) &&
                  vector_push(&rings->pieces, delivered_piece(source->bytes, source->bytes, 0))
            : take_areas(rings, source);
    return fail_memory_unless(ok, error);
}

bool xlr_next_piece(const struct xlr_rings *rings, struct bytes bytes, unsigned core,
                    struct xlr_place *place, struct xlr_piece *piece)
{
    while (place->piece < rings->pieces.count) {
        *piece = rings->pieces.items[place->piece];
        size_t offset = MAX_OF(place->offset, piece->start);
        if (piece->core != XLR_ANY_CORE) {
            place->piece++;
        } else if (offset >= piece->end ||
                   (core != XLR_ANY_CORE && offset >= rings->cores[core].end)) {
            place->piece++;
            continue;
        } else {
            struct chunk chunk;
            place->offset = chunk_read_in_run(bytes, offset, piece->end, &chunk);
            *piece = delivered_piece(bytes, chunk.data, core_of(&chunk));
        }
        if (piece->core != XLR_ANY_CORE && (core == XLR_ANY_CORE || piece->core == core))
            return true;
    }
    return false;
}
