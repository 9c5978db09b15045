#include "formats/bperf/table.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/bperf/identify.h"

enum {
    USER_STACK_GAP = 32 << 10,
    KERNEL_STACK_GAP = 4 << 10,
    STEPS_TO_TRUST = 8,
    MICROSECONDS = 1000000,
    LARGEST_ENTRY = 4096,
    ENTRIES_AT_ONCE = 1 << 14
};

struct survey {
    size_t entries, impossible, first_impossible;
    size_t rises, falls; /* steps of the counters */
    bool first_counter_moves, is_kernel;
};

static bool holds_entries(const struct bperf_table *table, const struct chunk *chunk)
{
    return chunk_is(chunk, table->trace.layout.is_from_shim ? "BCAL" : "BTAB");
}

static bool is_possible(const struct bperf_layout *layout, const struct bperf_entry *entry)
{
    return layout->is_from_shim || (entry->kind <= BPERF_EXIT && entry->function != 0);
}

static size_t count_entries(struct source *source, const struct bperf_layout *layout)
{
    size_t count = 0;
    for (size_t more = ENTRIES_AT_ONCE; more == ENTRIES_AT_ONCE; count += more) {
        size_t start = count * layout->size;
        struct bytes piece = {source->bytes.data + start,
                              MIN_OF(source->bytes.size - start, ENTRIES_AT_ONCE * layout->size)};
        more = bperf_count_entries(layout, piece);
        source_mark_bytes_read(source, piece.data, piece.size);
    }
    return count;
}

/* Broadcom's library silently stops recording a few entries before the end of the table. */
static enum profio_status take_bare(struct bperf_table *table, struct source *source,
                                    struct profio_error *error)
{
    struct bperf_layout *layout = &table->trace.layout;
    enum profio_status status = bperf_identify(source, layout, error);
    if (status != PROFIO_OK)
        return status;
    struct bytes bytes = source->bytes;
    size_t count = count_entries(source, layout), used = count * layout->size;
    size_t end = bytes.size, slack = layout->counters == 3 ? 4 : 0;
    while (end > used && bytes.data[end - 1] == 0)
        end--;
    bool is_cut = bytes.size - used < layout->size;
    if (end > used + slack &&
        !source_warn_of_damage(source, is_cut ? "truncated" : "damaged", used, end - used, "%s",
                               is_cut ? "the last entry is cut"
                                      : "an empty entry ends the table, but more follows it"))
        return fail_memory(error);
    table->is_full = bytes.size / layout->size - count == (layout->threaded ? 3u : 4u);
    table->bare = (struct chunk){.type = "BTAB", .data = {bytes.data, used}};
    table->chunks = &table->bare;
    table->end = table->chunks + 1;
    return PROFIO_OK;
}

static enum profio_status take_container(struct bperf_table *table, struct source *source,
                                         struct profio_error *error)
{
    struct bperf_trace *trace = &table->trace;
    const struct settings *settings = &source->settings;
    const struct chunk *info = table->chunks = source->container->chunks.items;
    table->end = info + source->container->chunks.count;
    bool is_valid = bperf_layout_of_settings(settings, &trace->layout);
    const char *timeline = chunk_text(info, "timeline");
    trace->times_each_thread = text_compare(timeline, "thread") == 0;
    uint64_t size, counters = UINT64_MAX, time_bits = 32;
    if (chunk_number(info, "entry_bytes", &size)) {
        chunk_number(info, "snapshot_words", &counters);
        is_valid = chunk_number(info, "time_bits", &time_bits) &&
                   (trace->times_each_thread || text_compare(timeline, "shared") == 0) &&
                   bperf_address_bytes(settings) && counters <= BPERF_MAX_COUNTERS &&
                   size >= bperf_shim_entry_size(trace->layout.word, (unsigned)counters) &&
                   size <= LARGEST_ENTRY && time_bits >= 1 && time_bits <= 64;
        trace->layout.is_from_shim = true;
        trace->layout.threaded = false;
        trace->layout.counters = (unsigned)counters;
        trace->layout.size = (size_t)size;
    }
    if (!is_valid || !settings->own[BPERF_SET_CORE].text)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, info->offset,
                       "the container does not give the core and a sound layout of its entries");
    trace->time_mask = UINT64_MAX >> (64 - time_bits);
    return PROFIO_OK;
}

static void compare_counters(struct survey *survey, const struct bperf_layout *layout,
                             const struct bperf_entry *a, const struct bperf_entry *b)
{
    for (unsigned i = 0; i < layout->counters; i++) {
        uint32_t step = (b->counters[i] - a->counters[i]) << 1; /* bit 31 may not be valid */
        survey->rises += step > 0 && step <= INT32_MAX;
        survey->falls += step > INT32_MAX;
    }
    survey->first_counter_moves |= a->counters[0] != b->counters[0];
}

static bool survey_chunk(struct bperf_table *table, const struct chunk *chunk,
                         struct survey *survey)
{
    struct source *source = table->trace.source;
    const struct bperf_layout *layout = &table->trace.layout;
    size_t start = source_offset(source, chunk->data), odd = chunk->data.size % layout->size;
    size_t end = start + chunk->data.size - odd;
    if (odd && !source_warn_of_damage(source, "damaged", end, odd, "a chunk ends inside an entry"))
        return false;
    struct bperf_entry entries[2] = {0}, *entry = &entries[0], *previous = &entries[1];
    for (size_t offset = start; offset < end; offset += layout->size) {
        source_mark_read(source, &source->input, offset, layout->size);
        bperf_read_entry(layout, source->bytes.data + offset, entry);
        if (!is_possible(layout, entry)) {
            survey->first_impossible = survey->impossible++ ? survey->first_impossible : offset;
            continue;
        }
        if (previous->function)
            compare_counters(survey, layout, previous, entry);
        survey->entries++;
        survey->is_kernel = entry->function >> (8 * layout->word - 1);
        table->trace.has_calls |= entry->kind <= BPERF_EXIT;
        if (layout->threaded && !bperf_stacks_add(&table->stacks, entry->stack))
            return false;
        previous = entry;
        entry = &entries[entry == entries];
    }
    return true;
}

static bool find_threads(struct bperf_table *table, const struct survey *survey)
{
    struct source *source = table->trace.source;
    uint64_t given = source->settings.own[BPERF_SET_STACK_GAP].number;
    uint64_t gap = given ? given : survey->is_kernel ? KERNEL_STACK_GAP : USER_STACK_GAP;
    bperf_stacks_split(&table->stacks, gap);
    return table->stacks.ranges.count <= 1 || given ||
           source_warn(source, "assumed-setting",
                       "found %zu threads by the gaps between their stacks; assumed "
                       "--set stack_gap=%" PRIu64,
                       table->stacks.ranges.count, gap);
}

/* Decides what the stored counters are, and which way they run. */
static enum profio_status choose_counters(struct bperf_trace *trace, const struct bperf_core *core,
                                          const struct survey *survey, struct profio_error *error)
{
    const char *name = trace->source->name;
    trace->counters = trace->layout.counters;
    trace->clock_hz = trace->source->settings.clock_hz;
    if (!core) {
        bool falls = survey->falls > survey->rises;
        trace->core = (struct bperf_core){NULL, trace->counters, falls ? 32 : 31, falls};
        return PROFIO_OK;
    }
    trace->core = *core;
    if (strcmp(core->name, "clock") == 0) { /* its counters are never filled in */
        trace->counters = 0;
        trace->clock_hz = trace->clock_hz ? trace->clock_hz : MICROSECONDS;
        return PROFIO_OK;
    }
    if (trace->counters > core->counters)
        return fail(error, PROFIO_ERROR_FORMAT, name, "a %s has only %u counters, not %u",
                    core->name, core->counters, trace->counters);
    size_t against = core->counts_down ? survey->rises : survey->falls;
    if (!trace->source->container && against >= STEPS_TO_TRUST &&
        against > (survey->rises + survey->falls) / 10 * 9 + 1)
        return fail(error, PROFIO_ERROR_FORMAT, name,
                    "the counters %s, unlike those of a %s; these fit: %s",
                    core->counts_down ? "rise" : "fall", core->name,
                    core->counts_down
                        ? "--set core=bmips5000; --set core=mips5k; --set core=mips34k"
                        : "--set core=bmips3300; --set core=bmips4380");
    /* On the 5K and the 34K, Broadcom's hook stores a control word and then counter 0. */
    if (text_starts_with(core->name, "mips") && !trace->layout.is_from_shim &&
        trace->counters > 0 && !survey->first_counter_moves) {
        trace->first_counter = 1;
        trace->counters--;
    }
    return PROFIO_OK;
}

static const char *architecture_of(const struct source *source)
{
    static const char *const known[] = {"x86", "mips", "powerpc", "arm"};
    if (!source->container)
        return "mips";
    const char *stated = chunk_text(source->container->chunks.items, "architecture");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_compare(stated, known[i]) == 0)
            return known[i];
    return NULL;
}

static bool start_capture(const struct bperf_table *table, const struct survey *survey)
{
    const struct bperf_trace *trace = &table->trace;
    const struct bperf_layout *layout = &trace->layout;
    struct source *source = trace->source;
    struct detail_list details = {0};
    details_add_text(&details, "form", "table");
    details_add_text(&details, "core", source->settings.own[BPERF_SET_CORE].text);
    details_add_text(&details, "mode", source->settings.own[BPERF_SET_MODE].text);
    if (!layout->is_from_shim) {
        details_add_text(&details, "abi", layout->word == 4 ? "o32" : "n64");
        details_add_text(&details, "variant", layout->threaded ? "threaded" : "single");
    }
    details_add_count(&details, "counters", layout->counters);
    details_add_count(&details, "entry_size", layout->size);
    details_add_count(&details, "entries", survey->entries);
    if (!source->container) {
        details_add_count(&details, "slots_in_file", source->bytes.size / layout->size);
        details_add_text(&details, "table_filled", table->is_full ? "yes" : "no");
    }
    if (trace->clock_hz)
        details_add_count(&details, "clock_hz", trace->clock_hz);
    struct profio_capture capture = {.cpu = trace->core.name,
                                     .architecture = architecture_of(source),
                                     .big_endian = layout->big_endian,
                                     .timed = trace->clock_hz != 0,
                                     .address_bytes = layout->word};
    return container_start_capture(source, &capture, &details);
}

static bool warn_of_survey(const struct bperf_table *table, const struct survey *survey,
                           const struct bperf_counter *mode)
{
    const struct bperf_trace *trace = &table->trace;
    struct source *source = trace->source;
    bool ok = true;
    if (survey->impossible > 0)
        ok &= source_warn_of_damage(source, "damaged", survey->first_impossible,
                                    survey->impossible * trace->layout.size,
                                    "found %zu slot%s with neither an entry nor an exit",
                                    survey->impossible, plural(survey->impossible));
    if (trace->counters > 0 && survey->entries > 1 && survey->rises + survey->falls == 0)
        ok &=
            source_warn(source, "doubtful-event",
                        "the counters never move; in Linux user mode most cores leave them empty, "
                        "which --set core=clock allows for");
    if (!mode && trace->counters > 0)
        ok &= source_warn(source, "unnamed-event",
                          "a table does not say what its counters counted; give %s--set mode=MODE",
                          trace->core.name ? "" : "--set core=CORE ");
    return ok;
}

enum profio_status bperf_table_open(struct bperf_table *table, struct source *source,
                                    const struct bperf_core *core, const struct bperf_counter *mode,
                                    struct profio_error *error)
{
    table->trace = bperf_trace_of(source);
    enum profio_status status =
        source->container ? take_container(table, source, error) : take_bare(table, source, error);
    if (status != PROFIO_OK)
        return status;
    struct survey survey = {0};
    for (const struct chunk *chunk = table->chunks; chunk < table->end; chunk++)
        if (holds_entries(table, chunk) && !survey_chunk(table, chunk, &survey))
            return fail_memory(error);
    status = choose_counters(&table->trace, core, &survey, error);
    if (status != PROFIO_OK)
        return status;
    if (table->trace.layout.is_from_shim)
        bperf_hooks_read(&table->trace.hooks, table->chunks, table->trace.clock_hz);
    if (!find_threads(table, &survey) || !warn_of_survey(table, &survey, mode) ||
        !start_capture(table, &survey))
        return fail_memory(error);
    table->next = table->chunks;
    bool counts_lost =
        source->container && chunk_count(source->container->done, "lost_entries") != PROFIO_UNKNOWN;
    return bperf_trace_start(&table->trace, mode, counts_lost, error);
}

static bool emit_name(struct bperf_trace *trace, int64_t tid, const char *name)
{
    if (!name)
        return true;
    struct profio_record *record = source_draft(trace->source, PROFIO_RECORD_NAME);
    record->pid = trace->pid;
    record->tid = tid;
    record->as.name = name;
    return source_emit(trace->source);
}

/* The images that follow replace all earlier ones. */
static bool enter_process(struct bperf_trace *trace, const struct chunk *chunk)
{
    trace->pid = chunk_count(chunk, "pid");
    trace->is_user = true;
    struct profio_record *record = source_draft(trace->source, PROFIO_RECORD_UNMAP);
    record->pid = trace->pid;
    record->as.unmap = (struct profio_unmap){0, UINT64_MAX, false};
    return source_emit(trace->source) &&
           emit_name(trace, PROFIO_UNKNOWN, chunk_text(chunk, "name"));
}

static bool take_chunk(struct bperf_table *table, const struct chunk *chunk)
{
    struct bperf_trace *trace = &table->trace;
    uint64_t id;
    bool ok = true;
    if (chunk->after_gap)
        bperf_trace_break(trace);
    if (holds_entries(table, chunk))
        table->entries = chunk->data;
    else if (chunk_is(chunk, "PROC"))
        ok = enter_process(trace, chunk);
    else if (chunk_is(chunk, "IMAG"))
        ok = container_emit_image(trace->source, chunk);
    else if (chunk_is(chunk, "THRD") && chunk_count(chunk, "tid") != PROFIO_UNKNOWN)
        ok = emit_name(trace, chunk_count(chunk, "tid"), chunk_text(chunk, "name"));
    else if (chunk_is(chunk, "BREG") && chunk_number(chunk, "id", &id) && chunk_text(chunk, "name"))
        return bperf_trace_name_region(trace, id, chunk_text(chunk, "name"));
    for (size_t i = 0; i < trace->source->queue.count; i++)
        trace->source->queue.items[i].time_ns = bperf_trace_now(trace);
    return ok;
}

static bool end_table(struct bperf_table *table)
{
    struct bperf_trace *trace = &table->trace;
    struct source *source = trace->source;
    const struct chunk *done = source->container ? source->container->done : NULL;
    int64_t entries = chunk_count(done, "lost_entries"), calls = chunk_count(done, "lost_calls");
    bool ok = calls <= 0 || !trace->calls || source_emit_lost(source, trace->calls, calls);
    for (unsigned cost = 0; entries > 0 && cost <= trace->counters; cost++)
        ok &= source_emit_lost(source, trace->costs[cost], entries);
    if (table->is_full || chunk_count(done, "filled") == 1)
        ok &= source_warn(source, "partial-capture",
                          "the table filled up, so it covers only the start of the run");
    return ok && bperf_trace_warn(trace);
}

/* Goes on until an entry emits a record, since that points into the open calls. */
static bool take_entries(struct bperf_table *table)
{
    struct bperf_trace *trace = &table->trace;
    const struct bperf_layout *layout = &trace->layout;
    struct bytes *rest = &table->entries;
    const uint8_t *start = rest->data;
    struct bperf_entry entries[2], *entry = &entries[0], *next = &entries[1];
    bperf_read_entry(layout, rest->data, entry);
    bool ok = true;
    for (size_t count = 1; ok; count++) {
        *rest = (struct bytes){rest->data + layout->size, rest->size - layout->size};
        bool has_next = rest->size >= layout->size;
        if (has_next)
            bperf_read_entry(layout, rest->data, next);
        if (layout->threaded && is_possible(layout, entry))
            entry->thread = bperf_stacks_thread(&table->stacks, entry->stack);
        if (is_possible(layout, entry))
            ok = bperf_trace_add(
                trace, entry,
                has_next && !layout->is_from_shim && is_possible(layout, next) ? next : NULL);
        else
            bperf_trace_break(trace);
        if (!has_next || trace->source->queue.count > 0 || count == ENTRIES_AT_ONCE)
            break;
        entry = next;
        next = &entries[next == entries];
    }
    source_mark_bytes_read(trace->source, start, (size_t)(rest->data - start));
    table->is_emitting_sums = bperf_call_tree_is_full(&trace->tree);
    return ok;
}

enum profio_status bperf_table_step(struct bperf_table *table, struct profio_error *error)
{
    struct bperf_trace *trace = &table->trace;
    if (table->is_emitting_sums)
        return fail_memory_unless(bperf_trace_emit_sum(trace, &table->is_emitting_sums), error);
    if (table->entries.size >= trace->layout.size)
        return fail_memory_unless(take_entries(table), error);
    /* Any other chunk may change what addresses and threads mean. */
    table->is_emitting_sums = table_count(&trace->tree.nodes) > 0 &&
                              (table->next == table->end || !holds_entries(table, table->next));
    if (table->is_emitting_sums)
        return PROFIO_OK;
    if (table->next < table->end)
        return fail_memory_unless(take_chunk(table, table->next++), error);
    return end_table(table) ? PROFIO_END : fail_memory(error);
}

void bperf_table_free(struct bperf_table *table)
{
    bperf_trace_free(&table->trace);
    bperf_stacks_free(&table->stacks);
}
