/* RMI's XLR perfmon: what each hardware thread counted in each window of time. No addresses. */
#include <stdio.h>

#include "base/error.h"
#include "formats/xlr/sums.h"

enum {
    EVENT_MASK = 0x3f,
    THREAD_SHIFT = 11,
    THREAD_MASK = 3,
    ALL_THREADS = 1 << 13,
    MODE_BITS = 0x0e,
    LEVELS_IN_A_GROUP = 4
};

static const struct name {
    const char *kind;
    unsigned code;
    const char *name, *description;
} names[] = {
#include "formats/xlr/names.inc"
};

struct xlr_reader {
    struct source *source;
    struct xlr_rings rings;
    struct xlr_timeline timeline;
    struct xlr_walk walks[XLR_CORES];
    struct profio_reading count; /* the latest; it is reused, as gcc is slow to clear one */
    bool has_summed;
    struct xlr_sums sums;
    struct table events; /* the bits of a tag that tell events apart, to the event */
    struct detail_list details;
};

static const struct name *find_name(const char *kind, unsigned code)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].code == code && strcmp(names[i].kind, kind) == 0)
            return &names[i];
    return NULL;
}

/* A credit level's key holds its number among all 128. */
static enum profio_status define_event(struct xlr_reader *reader, uint32_t key, const char *doubt,
                                       struct profio_event **event, struct profio_error *error)
{
    static const char *const modes[] = {
        "exception", "kernel",      "supervisor",      "kernel,supervisor",
        "user",      "kernel,user", "supervisor,user", "kernel,supervisor,user"};
    unsigned category = xlr_category(key), rest = key & 0xffffff;
    unsigned code = rest >> XLR_EVENT_SHIFT & EVENT_MASK;
    const struct name *known =
        category == XLR_COUNTER ? find_name("cp0_event", code) : find_name("category", category);
    char name[48];
    struct profio_event draft = {.name = name, .unit = "raw", .unnamed = !known};
    struct detail_list details = {0};
    details_add_count(&details, "category", category);
    if (category == XLR_COUNTER) {
        snprintf(name, sizeof name, "XLR:%u", code);
        draft.name = known ? known->name : name;
        draft.unit = "events";
        details_add_hex(&details, "hw_code", code);
        draft.conditions = modes[(rest & MODE_BITS) >> 1];
    } else if (category == XLR_CREDITS) {
        snprintf(name, sizeof name, "CP2_CREDITS.%u", rest);
        draft.unit = "credits";
        details_add_count(&details, "credit_group", rest / LEVELS_IN_A_GROUP);
        details_add_count(&details, "register", 16 + rest / 8);
        details_add_count(&details, "select", rest % 8);
    } else {
        snprintf(name, sizeof name, "%s:0x%x", known ? known->name : "XLR", rest);
    }
    details_add_text(&details, "description", known ? known->description : NULL);
    draft.details = details_of(&details);
    return source_emit_event(reader->source, &draft, doubt, event, error);
}

static enum profio_status emit_reading(struct xlr_reader *reader, unsigned core, int64_t stamp,
                                       uint32_t key, const char *doubt,
                                       const struct profio_reading *reading,
                                       struct profio_error *error)
{
    struct profio_event **event = table_get(&reader->events, &key, sizeof key, sizeof *event, NULL);
    if (!event)
        return fail_memory(error);
    enum profio_status status = *event ? PROFIO_OK : define_event(reader, key, doubt, event, error);
    if (status != PROFIO_OK)
        return status;
    struct profio_record *record = source_draft(reader->source, PROFIO_RECORD_READING);
    record->event = *event;
    record->cpu = reader->rings.cores[core].cpu;
    record->time_ns = xlr_stamp_to_ns(&reader->timeline, stamp);
    record->details = details_of(&reader->details);
    record->as.reading = *reading;
    return fail_memory_unless(source_emit(reader->source), error);
}

static bool sums_readings(const struct xlr_reader *reader)
{
    return reader->source->grouped & GROUP_READINGS;
}

static inline enum profio_status add_reading(struct xlr_reader *reader, const struct xlr_walk *walk,
                                             uint32_t key, const char *doubt,
                                             const struct profio_reading *reading,
                                             struct profio_error *error)
{
    unsigned core = (unsigned)(walk->core - reader->rings.cores);
    return sums_readings(reader)
               ? fail_memory_unless(
                     xlr_sums_add(&reader->sums, core, walk->stamp, key, doubt, reading), error)
               : emit_reading(reader, core, walk->stamp, key, doubt, reading, error);
}

static enum profio_status add_count(struct xlr_reader *reader, const struct xlr_walk *walk,
                                    struct profio_error *error)
{
    uint32_t tag = walk->sample.tag;
    struct profio_reading *reading = &reader->count;
    reading->value = walk->sample.value;
    reading->hw_thread =
        tag & ALL_THREADS ? PROFIO_UNKNOWN : (int64_t)(tag >> THREAD_SHIFT & THREAD_MASK);
    if (!xlr_time_reading(&reader->timeline, walk, reading))
        return fail_memory(error);
    uint32_t key = tag & (0xff000000u | EVENT_MASK << XLR_EVENT_SHIFT | ALL_THREADS | MODE_BITS);
    return add_reading(reader, walk, key, NULL, reading, error);
}

static bool is_group_25(const struct xlr_reader *reader, const struct xlr_walk *walk)
{
    if (xlr_are_pair(walk->previous, walk->sample))
        return true;
    struct xlr_walk ahead = *walk;
    xlr_walk_next(&reader->timeline, &ahead);
    if (ahead.has_sample && xlr_are_pair(walk->sample, ahead.sample))
        return false;
    /* If both groups are selected, samples come in pairs. The oldest sample of a ring is then the
     * second of its pair, and the newest the first. */
    uint32_t selected = walk->core->has_credit_mask
                            ? walk->core->credit_mask >> XLR_SHARED_GROUP & 3
                        : reader->timeline.pairs_group_24 ? 3
                                                          : 0;
    return selected == 2 || (selected == 3 && walk->count == 1);
}

static enum profio_status add_credits(struct xlr_reader *reader, const struct xlr_walk *walk,
                                      struct profio_error *error)
{
    uint32_t group = walk->sample.tag & 0xff;
    bool is_doubtful = group == XLR_SHARED_GROUP && !walk->core->has_credit_mask &&
                       !reader->timeline.pairs_group_24;
    group += group == XLR_SHARED_GROUP && is_group_25(reader, walk);
    if (!sums_readings(reader))
        details_add_count(&reader->details, "credit_group", group);
    enum profio_status status = PROFIO_OK;
    for (uint32_t i = 0; status == PROFIO_OK && i < LEVELS_IN_A_GROUP; i++) {
        struct profio_reading level =
            reading_of(PROFIO_READING_LEVEL, walk->sample.value >> (24 - 8 * i) & 0xff);
        status = add_reading(
            reader, walk, XLR_CREDITS << 24 | (group * LEVELS_IN_A_GROUP + i),
            is_doubtful && i == 0 ? "the kernel gives credit groups 24 and 25 one tag" : NULL,
            &level, error);
    }
    return status;
}

static enum profio_status add_sample(struct xlr_reader *reader, const struct xlr_walk *walk,
                                     struct profio_error *error)
{
    const struct xlr_sample *sample = &walk->sample;
    if (xlr_category(sample->tag) == XLR_COUNTER)
        return add_count(reader, walk, error);
    if (xlr_category(sample->tag) == XLR_CREDITS)
        return add_credits(reader, walk, error);
    /* Nothing says that these are deltas, so they must not be summed. */
    struct profio_reading level = reading_of(PROFIO_READING_LEVEL, sample->value);
    return add_reading(reader, walk, sample->tag, NULL, &level, error);
}

static void describe_sample(struct detail_list *details, const struct xlr_walk *walk)
{
    details->count = 0;
    details_add_text(details, "status", walk->status);
    details_add_hex(details, "tag", walk->sample.tag);
    details_add_count(details, "counter", walk->sample.value);
    details_add_count(details, "timestamp", walk->sample.timestamp);
    details_add_count(details, "duration", walk->sample.duration);
}

/* A full ring refuses samples of any event. */
static bool emit_overflows(struct xlr_reader *reader)
{
    for (unsigned i = 0; i < XLR_CORES; i++) {
        const struct xlr_core *core = &reader->rings.cores[i];
        struct profio_record *record = source_draft(reader->source, PROFIO_RECORD_LOST);
        record->cpu = core->cpu;
        record->as.lost = (int64_t)MIN_OF(core->overflows, INT64_MAX);
        if (core->overflows > 0 && !source_emit(reader->source))
            return false;
    }
    return true;
}

/* These two return PROFIO_END once all readings have been emitted. */

static enum profio_status emit_earliest(struct xlr_reader *reader, struct profio_error *error)
{
    struct xlr_walk *earliest = NULL;
    for (struct xlr_walk *walk = reader->walks; walk < reader->walks + XLR_CORES; walk++)
        if (walk->has_sample && (!earliest || walk->stamp < earliest->stamp))
            earliest = walk;
    if (!earliest)
        return PROFIO_END;
    describe_sample(&reader->details, earliest);
    enum profio_status status = add_sample(reader, earliest, error);
    xlr_walk_next(&reader->timeline, earliest);
    return status;
}

static enum profio_status emit_sum(struct xlr_reader *reader, struct profio_error *error)
{
    if (!reader->has_summed) {
        reader->has_summed = true;
        struct xlr_sweep sweep;
        xlr_sweep_start(&reader->timeline, &sweep);
        for (const struct xlr_walk *walk;
             (walk = xlr_sweep_next(&reader->timeline, &sweep)) != NULL;) {
            enum profio_status status = add_sample(reader, walk, error);
            if (status != PROFIO_OK)
                return status;
        }
    }
    const struct xlr_sum *sum = xlr_sums_take(&reader->sums);
    if (!sum)
        return PROFIO_END;
    reader->source->repeats.count = sum->reading.passes;
    return emit_reading(reader, sum->core, sum->last_stamp, sum->key, sum->doubt, &sum->reading,
                        error);
}

static enum profio_status step(void *state, struct profio_error *error)
{
    struct xlr_reader *reader = state;
    enum profio_status status =
        sums_readings(reader) ? emit_sum(reader, error) : emit_earliest(reader, error);
    return status != PROFIO_END || emit_overflows(reader) ? status : fail_memory(error);
}

static enum profio_status open_reader(struct source *source, void *state,
                                      struct profio_error *error)
{
    struct xlr_reader *reader = state;
    struct xlr_rings *rings = &reader->rings;
    reader->source = source;
    reader->count = reading_of(PROFIO_READING_DELTA, 0);

    enum profio_status status = xlr_find_rings(rings, source, error);
    if (status != PROFIO_OK)
        return status;
    if (!xlr_timeline_build(&reader->timeline, source, rings))
        return fail_memory(error);

    uint64_t overflows = 0;
    for (unsigned core = 0; core < XLR_CORES; core++) {
        reader->walks[core] = xlr_walk_start(&reader->timeline, core);
        overflows += rings->cores[core].overflows;
    }
    details_add_text(&rings->details, "form", xlr_form_name(rings->form));
    details_add_count(&rings->details, "interval", reader->timeline.interval);
    details_add_count(&rings->details, "clock_hz", reader->timeline.clock_hz);
    if (rings->has_overflows)
        details_add_count(&rings->details, "overflows", overflows);
    struct profio_capture capture = {
        .cpu = "XLR", .architecture = "mips", .big_endian = rings->big_endian, .timed = true};
    return fail_memory_unless(container_start_capture(source, &capture, &rings->details), error);
}

static void close_reader(void *state)
{
    struct xlr_reader *reader = state;
    free(reader->rings.pieces.items);
    table_free(&reader->sums.table);
    table_free(&reader->timeline.series);
    table_free(&reader->events);
}

static const struct setting own_settings[] = {
    [XLR_SET_FORM] = {{"form", "block|area|drain"}, "block, area or drain", .kind = SETTING_CHOICE},
    [XLR_SET_CPU] =
        {{"cpu", "N"}, "a core's number", .kind = SETTING_NUMBER, .min = 0, .max = INT32_MAX},
    {.about.key = NULL}};

const struct format xlr_format = {
    .about = {"xlr", "sample rings of RMI's XLR perfmon"},
    .settings = own_settings,
    .chunk_types = "RING",
    .probe = xlr_probe,
    .state_size = sizeof(struct xlr_reader),
    .open = open_reader,
    .step = step,
    .close = close_reader,
    .passes = 3,
};
