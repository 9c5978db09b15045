/* Broadcom's bperf: bare snapshots of the counters here, and bprofile tables in table.c. */
#include "base/error.h"
#include "formats/bperf/identify.h"
#include "formats/bperf/table.h"

struct bperf_reader {
    struct source *source;
    const struct bperf_core *core;
    struct bperf_table table;

    enum bperf_form form;
    struct cursor snapshots;
    struct profio_event *events[BPERF_MAX_COUNTERS];
};

/* Snapshots have no recognisable structure. They are assumed only if the user has given all the
 * settings that they need, and none that is only for tables. */
static enum bperf_form choose_form(const struct source *source, const struct bperf_core *core)
{
    const struct settings *settings = &source->settings;
    if (source->container)
        return FORM_TABLE;
    if (settings->own[BPERF_SET_FORM].text)
        return (enum bperf_form)settings->own[BPERF_SET_FORM].number;
    if (!core || !settings->byte_order || settings->own[BPERF_SET_VARIANT].text ||
        settings->own[BPERF_SET_COUNTERS].text ||
        source->bytes.size % (4 * (size_t)core->counters) != 0 || bperf_may_be_table(source->bytes))
        return FORM_TABLE;

    return FORM_SNAPSHOTS;
}

static enum profio_status check_snapshots(const struct bperf_reader *reader,
                                          struct profio_error *error)
{
    struct source *source = reader->source;
    if (!reader->core)
        return fail(error, PROFIO_ERROR_FORMAT, source->name,
                    "snapshots do not show their core; these fit: --set core= with bmips3300, "
                    "bmips4380, bmips5000, mips5k, mips34k or clock");
    if (!source->settings.byte_order)
        return fail(error, PROFIO_ERROR_FORMAT, source->name,
                    "snapshots do not show their byte order; these fit: --set byte_order=big; "
                    "--set byte_order=little");
    size_t one = 4 * (size_t)reader->core->counters, size = source->bytes.size;
    size_t odd = size % (reader->form == FORM_PAIRS ? 2 * one : one);
    if (size < 2 * one)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, size,
                       "a difference needs two snapshots of %zu bytes each", one);
    bool ok = !odd ||
              source_warn_of_damage(source, "truncated", size - odd, odd, "the last %s is cut",
                                    reader->form == FORM_PAIRS ? "pair of snapshots" : "snapshot");
    return fail_memory_unless(ok, error);
}

static enum profio_status open_snapshots(struct bperf_reader *reader,
                                         const struct bperf_counter *mode,
                                         struct profio_error *error)
{
    struct source *source = reader->source;
    if (!source->settings.own[BPERF_SET_FORM].text &&
        !source_warn(source, "assumed-setting",
                     "the file is no bprofile table; assumed --set form=snapshots"))
        return fail_memory(error);
    enum profio_status status = check_snapshots(reader, error);
    if (status != PROFIO_OK)
        return status;
    bool big_endian = source->settings.byte_order == ORDER_BIG;
    source->bytes_to_read = source->bytes.size;
    reader->snapshots = cursor_at(source->bytes, 0, big_endian);
    struct detail_list details = {0};
    details_add_text(&details, "form", reader->form == FORM_PAIRS ? "pairs" : "snapshots");
    details_add_text(&details, "core", reader->core->name);
    details_add_text(&details, "mode", source->settings.own[BPERF_SET_MODE].text);
    struct profio_capture capture = {
        .cpu = reader->core->name, .architecture = "mips", .big_endian = big_endian};
    if (!source_start_capture(source, &capture, &details) ||
        (!mode && !source_warn(source, "unnamed-event",
                               "snapshots do not say what they counted; give --set mode=MODE")))
        return fail_memory(error);
    for (unsigned i = 0; status == PROFIO_OK && i < reader->core->counters; i++)
        status = bperf_emit_counter(source, mode, i, NULL, false, &reader->events[i], error);
    return status;
}

static enum profio_status step_snapshots(struct bperf_reader *reader, struct profio_error *error)
{
    size_t one = 4 * (size_t)reader->core->counters;
    if (cursor_left(&reader->snapshots) < 2 * one)
        return PROFIO_END;
    struct cursor *start = &reader->snapshots, stop = *start;
    source_mark_read(reader->source, &reader->source->input, start->position,
                     reader->form == FORM_PAIRS ? 2 * one : one);
    cursor_take(&stop, one);
    for (unsigned i = 0; i < reader->core->counters; i++) {
        uint32_t before = cursor_u32(start), after = cursor_u32(&stop);
        struct profio_record *record = source_draft(reader->source, PROFIO_RECORD_READING);
        record->event = reader->events[i];
        record->as.reading =
            reading_of(PROFIO_READING_DELTA, bperf_difference(reader->core, before, after));
        if (!source_emit(reader->source))
            return fail_memory(error);
    }
    if (reader->form == FORM_PAIRS)
        *start = stop;
    return PROFIO_OK;
}

static enum profio_status open_reader(struct source *source, void *state,
                                      struct profio_error *error)
{
    struct bperf_reader *reader = state;
    reader->source = source;
    const struct bperf_counter *mode;
    enum profio_status status =
        bperf_find_mode(source, source->settings.own[BPERF_SET_CORE].text,
                        source->settings.own[BPERF_SET_MODE].text, &reader->core, &mode, error);
    if (status != PROFIO_OK)
        return status;
    reader->form = choose_form(source, reader->core);

    return reader->form == FORM_TABLE
               ? bperf_table_open(&reader->table, source, reader->core, mode, error)
               : open_snapshots(reader, mode, error);
}

static enum profio_status step(void *state, struct profio_error *error)
{
    struct bperf_reader *reader = state;
    return reader->form == FORM_TABLE ? bperf_table_step(&reader->table, error)
                                      : step_snapshots(reader, error);
}

static void close_reader(void *state)
{
    struct bperf_reader *reader = state;
    bperf_table_free(&reader->table);
}

static const struct setting own_settings[] = {
    [BPERF_SET_FORM] = {{"form", "table|snapshots|pairs"},
                        "table, snapshots or pairs",
                        .kind = SETTING_CHOICE},
    [BPERF_SET_CORE] = {{"core", "NAME"}, "a name", .kind = SETTING_NAME},
    [BPERF_SET_MODE] = {{"mode", "NAME"}, "a name", .kind = SETTING_NAME},
    [BPERF_SET_ABI] = {{"abi", "o32|n32|n64"}, "o32, n32 or n64", .kind = SETTING_CHOICE},
    [BPERF_SET_VARIANT] = {{"variant", "single|threaded"},
                           "single or threaded",
                           .kind = SETTING_CHOICE},
    [BPERF_SET_COUNTERS] =
        {{"counters", "0..4"}, "from 0 to 4", .kind = SETTING_NUMBER, .min = 0, .max = 4},
    [BPERF_SET_STACK_GAP] = {{"stack_gap", "BYTES"},
                             "a number of bytes",
                             .kind = SETTING_NUMBER,
                             .min = 1,
                             .max = UINT64_MAX,
                             .applies_to_containers = true},
    {.about.key = NULL}};

const struct format bperf_format = {
    .about = {"bperf", "Broadcom's bprofile tables and counter snapshots"},
    .settings = own_settings,
    .chunk_types = "BTAB BCAL BREG PROC IMAG THRD",
    .probe = bperf_probe,
    .state_size = sizeof(struct bperf_reader),
    .open = open_reader,
    .step = step,
    .close = close_reader,
    .passes = 3,
};
