#include <inttypes.h>

#include "writers/text/text.h"

#define WARM_SHARE 0.02
#define ROUGH_FACTOR 1.5

static bool names_functions(enum profio_by by)
{
    return by == PROFIO_BY_ADDRESS || by == PROFIO_BY_FUNCTION || by == PROFIO_BY_LINE;
}

/* The keys that get columns. Those of code share some, and a thread has those of its process. */
static struct keys shown_keys(const struct keys *keys)
{
    struct keys shown = {0};
    for (size_t i = 0; i < keys->count; i++) {
        enum profio_by by = keys->list[i];
        by = 1u << by & CODE_KEYS                                           ? keys_code(keys)
             : by == PROFIO_BY_PROCESS && keys_have(keys, PROFIO_BY_THREAD) ? PROFIO_BY_THREAD
                                                                            : by;
        if (!keys_have(&shown, by))
            shown.list[shown.count++] = by;
        shown.set |= 1u << by;
    }
    return shown;
}

static void add_columns_of_key(struct page *page, enum profio_by by, const char *function_title)
{
    if (by == PROFIO_BY_TIME)
        page_column(page, "Time", FIT_BAR);
    if (by == PROFIO_BY_ADDRESS)
        page_column(page, "Address", FIT_NUMBER);
    if (by == PROFIO_BY_LINE)
        page_column(page, "Line", FIT_PATH);
    if (names_functions(by))
        page_column(page, function_title, FIT_NAME);
    if (names_functions(by) || by == PROFIO_BY_IMAGE)
        page_column(page, "Image", FIT_PATH);
    if (by == PROFIO_BY_THREAD) {
        page_column(page, "TID", FIT_NUMBER);
        page_column(page, "Thread", FIT_NAME);
    }
    if (by == PROFIO_BY_THREAD || by == PROFIO_BY_PROCESS) {
        page_column(page, "PID", FIT_NUMBER);
        page_column(page, "Process", FIT_NAME);
    }
    if (by == PROFIO_BY_CPU)
        page_column(page, "CPU", FIT_NUMBER);
    if (by == PROFIO_BY_TAGS)
        page_column(page, "Tags", FIT_NAME);
}

static void add_key_columns(struct page *page, const struct keys *keys, const char *function_title)
{
    struct keys shown = shown_keys(keys);
    for (size_t i = 0; i < shown.count; i++)
        add_columns_of_key(page, shown.list[i], function_title);
}

static void add_name(struct page *page, const char *name, const char *otherwise)
{
    page_cell(page, name ? INK_PLAIN : INK_DIM, name ? name : otherwise);
}

static const char *phrase_other_names(struct page *page, const char *function,
                                      const struct profio_row *row)
{
    const char *label = short_names_join(page_names(page), &page->arena, function, row->other_names,
                                         row->other_name_count);
    writer_require(page->writer, label);
    return label ? page_cut(page, label) : function;
}

static void add_code_cells(struct page *page, const struct profio_row *row, enum profio_by by)
{
    const char *function = row->function                         ? phrase_name(page, row->function)
                           : row->code && row->code->has_address ? phrase_function(page, row->code)
                                                                 : NULL;
    if (by == PROFIO_BY_ADDRESS) {
        page_cell(page, INK_PLAIN,
                  row->has_address ? page_format(page, "0x%" PRIx64, row->address) : "-");
        if (row->has_offset)
            function = page_format(page, "%s+0x%" PRIx64, function, row->offset);
    }
    bool is_line = by == PROFIO_BY_LINE && row->file;
    if (by == PROFIO_BY_LINE)
        add_name(page, is_line ? page_format(page, "%s:%" PRId64, row->file, row->line) : NULL,
                 "[no line]");
    if (row->other_name_count > 0)
        function = phrase_other_names(page, function, row);
    if (row->inlined)
        function = page_format(page, "%s (inlined)", function);
    if (names_functions(by))
        add_name(page, function, is_line ? "-" : "[unresolved]");
    add_name(page, row->image && names_functions(by) ? phrase_image(page, row->image) : row->image,
             is_line ? "-" : "[no image]");
}

/* As --time takes it. */
static const char *phrase_interval(struct page *page, int64_t start, uint64_t length)
{
    return page_format(page, "%s..%s", phrase_seconds(page, start),
                       phrase_seconds(page, start + MIN_OF((int64_t)length, INT64_MAX - start)));
}

static void add_cells_of_key(struct page *page, const struct profio_row *row, enum profio_by by,
                             uint64_t interval_ns)
{
    if (1u << by & CODE_KEYS)
        add_code_cells(page, row, by);
    if (by == PROFIO_BY_TIME)
        add_name(page, row->time_ns < 0 ? NULL : phrase_interval(page, row->time_ns, interval_ns),
                 "-");
    if (by == PROFIO_BY_THREAD) {
        page_cell(page, INK_PLAIN, phrase_id(page, row->tid));
        add_name(page, row->thread_name, "-");
    }
    if (by == PROFIO_BY_THREAD || by == PROFIO_BY_PROCESS) {
        page_cell(page, INK_PLAIN, phrase_id(page, row->pid));
        add_name(page, row->comm, "-");
    }
    if (by == PROFIO_BY_CPU)
        page_cell(page, INK_PLAIN, phrase_id(page, row->cpu));
    if (by == PROFIO_BY_TAGS)
        add_name(page,
                 row->tags ? task_key_label(&(struct task_key){.tags = row->tags}, by, &page->arena)
                           : NULL,
                 "-");
}

static void add_key_cells(struct page *page, const struct profio_row *row, const struct keys *keys)
{
    struct keys shown = shown_keys(keys);
    for (size_t i = 0; i < shown.count; i++)
        add_cells_of_key(page, row, shown.list[i], keys->interval_ns);
}

static bool counts_samples(const struct profio_event *event)
{
    return event->sampled && !event->lacks_sample_counts && !event->measures_waits;
}

static void add_row(struct page *page, const struct profio_row *row,
                    const struct profio_event_totals *totals)
{
    bool sampled = counts_samples(totals->event);
    enum ink heat = row->self_share >= HOT_SHARE    ? INK_HOT
                    : row->self_share >= WARM_SHARE ? INK_WARM
                                                    : INK_PLAIN;
    page_cell(page, heat,
              page_format(page, "%s%s", hooks_dominate(row->hook_weight, row->self) ? "~" : "",
                          phrase_percent(page, row->self_share)));
    if (totals->has_noise)
        page_cell(
            page, INK_DIM,
            page_format(page, "%.1f-%.1f%%", row->self_ci95[0] * 100, row->self_ci95[1] * 100));
    page_cell(page, INK_PLAIN,
              sampled ? page_number(page, row->self_samples)
                      : phrase_weight(page, totals->event, row->self));
    page_cell(page, INK_PLAIN, phrase_percent(page, row->total_share));
    if (!sampled)
        page_cell(page, INK_PLAIN, phrase_weight(page, totals->event, row->total));
    if (event_has_measured_hooks(totals->event))
        page_cell(page, INK_DIM, page_number(page, row->hook_weight));
}

static bool shows_sources(const struct page *page, const struct event_report *event,
                          const struct keys *keys)
{
    const struct profio_row *row;
    for (size_t i = 0; keys_code(keys) != PROFIO_BY_LINE && i < page->writer->top &&
                       (row = profio_flat_row(event->flat, i)) != NULL;
         i++)
        if (row->file || row->hot_file)
            return true;
    return false;
}

/* The hottest line has its file only if that is another. A narrow page keeps only that line. */
static void add_source(struct page *page, const struct profio_row *row)
{
    const char *source = phrase_position(page, row->file, row->line);
    if (!row->hot_file) {
        page_cell(page, INK_DIM, source);
        return;
    }
    const char *hot =
        page_format(page, "hot %s", phrase_position(page, row->hot_file, row->hot_line));
    page_cell(page, INK_DIM,
              !*source ? hot
              : text_compare(row->file, row->hot_file) == 0
                  ? page_format(page, "%s, hot %s", source, phrase_id(page, row->hot_line))
                  : page_format(page, "%s, %s", source, hot));
    page_brief(page, hot);
}

struct shown_row {
    const struct profio_row *row;
    size_t place; /* in the flat profile */
};

static int compare_times(const void *left, const void *right)
{
    const struct shown_row *a = left, *b = right;
    int order = COMPARE(a->row->time_ns, b->row->time_ns);
    return order ? order : COMPARE(a->place, b->place);
}

/* Where the program waited. The flat profile of the same stacks starts with the scheduler. */
static void write_waiters(struct page *page, const struct profio_flat *waiters,
                          const struct keys *keys)
{
    page_gap(page);
    page_column(page, "Share", FIT_NUMBER);
    page_column(page, "Waited", FIT_NUMBER);
    page_column(page, "Waits", FIT_OPTIONAL);
    add_key_columns(page, keys, "Waiting function");
    size_t count = 0;
    for (const struct profio_row *row; (row = profio_flat_row(waiters, count)) != NULL; count++) {
        if (count >= page->writer->top)
            continue;
        page_cell(page, INK_PLAIN, phrase_percent(page, row->self_share));
        page_cell(page, INK_PLAIN, phrase_duration(page, (int64_t)row->self));
        page_cell(page, INK_PLAIN, page_number(page, row->self_samples));
        add_key_cells(page, row, keys);
    }
    page_end_table(page);
    text_write_rest(page, count - MIN_OF(count, page->writer->top), "more row");
}

/* It has the heaviest rows, and shows them by time if that is the first key. */
static void write_table(struct page *page, const struct event_report *event,
                        const struct keys *keys)
{
    bool sampled = counts_samples(event->totals->event);
    page_gap(page);
    page_column(page, "Self", FIT_NUMBER);
    if (event->totals->has_noise)
        page_column(page, "95% interval", FIT_DETAIL);
    page_column(page,
                sampled                                ? "Samples"
                : event->totals->event->measures_waits ? "Waited"
                                                       : "Own cost",
                sampled ? FIT_OPTIONAL : FIT_NUMBER);
    page_column(page, phrase_total_title(page, event->totals), FIT_NUMBER);
    if (!sampled)
        page_column(page, "With callees", FIT_OPTIONAL);
    if (event_has_measured_hooks(event->totals->event))
        page_column(page, "Hooks", FIT_OPTIONAL);
    add_key_columns(page, keys, "Function");
    bool has_rough_rows = false, has_sources = shows_sources(page, event, keys);
    if (has_sources)
        page_column(page, "Source", FIT_NOTE);

    struct profio_row rest = {0};
    VECTOR(struct shown_row) shown = {0};
    size_t count = 0;
    for (const struct profio_row *row; (row = profio_flat_row(event->flat, count)) != NULL;
         count++) {
        if (count < page->writer->top) {
            writer_require(page->writer, vector_push(&shown, (struct shown_row){row, count}));
        } else {
            rest.self_samples += row->self_samples;
            rest.self_share += row->self_share;
        }
    }
    if (keys->list[0] == PROFIO_BY_TIME)
        vector_sort(&shown, compare_times);
    for (size_t i = 0; i < shown.count; i++) {
        const struct profio_row *row = shown.items[i].row;
        has_rough_rows |= hooks_dominate(row->hook_weight, row->self);
        add_row(page, row, event->totals);
        add_key_cells(page, row, keys);
        if (has_sources)
            add_source(page, row);
    }
    free(shown.items);
    page_end_table(page);
    if (count > page->writer->top)
        page_paragraph(page, INK_DIM, 2,
                       page_format(page, "and %s with %s (%s); --top 0 shows all",
                                   phrase_count(page, count - page->writer->top, "more row"),
                                   phrase_count(page, rest.self_samples, "sample"),
                                   phrase_percent(page, rest.self_share)));
    if (has_rough_rows)
        page_paragraph(page, INK_DIM, 2,
                       "~ The hooks cost more than what is left, so the figure is rough.");
}

/* A ratio of few samples is marked. */
static void add_ratio_cell(struct page *page, size_t ratio, struct fraction fraction)
{
    double value, interval[2];
    if (!ratio_value(ratio, fraction, &value)) {
        page_cell(page, INK_DIM, "-");
        return;
    }
    bool is_rough = ratio_interval(ratio, fraction, interval)
                        ? interval[0] < value / ROUGH_FACTOR
                        : value == 0 && fraction.below_variance > 0;
    page_cell(page, is_rough ? INK_DIM : INK_PLAIN,
              page_format(page, "%s%s", is_rough ? "~" : "", phrase_ratio(page, ratio, value)));
}

static void write_ratios(struct page *page, const struct report *report)
{
    const char *whole = "";
    double value;
    for (size_t i = 0; i < report->ratios.count; i++) {
        size_t ratio = report->ratios.items[i];
        if (ratio_value(ratio, report->whole[i], &value))
            whole = page_format(page, "%s%s %s %s", whole, *whole ? "," : ":", ratio_title(ratio),
                                phrase_ratio(page, ratio, value));
    }
    page_gap(page);
    page_paragraph(page, INK_BOLD, 0, page_format(page, "Ratios%s", whole));
    page_gap(page);
    for (size_t i = 0; i < report->ratios.count; i++)
        page_column(page, ratio_title(report->ratios.items[i]), FIT_NUMBER);
    add_key_columns(page, &report->keys, "Function");
    for (size_t i = 0; i < MIN_OF(table_count(&report->ratio_rows), page->writer->top); i++) {
        const struct ratio_row *row = table_at(&report->ratio_rows, i);
        for (size_t j = 0; j < report->ratios.count; j++)
            add_ratio_cell(page, report->ratios.items[j], row->fractions[j]);
        add_key_cells(page, row->row, &report->keys);
    }
    page_end_table(page);
}

void text_write_report(struct profio_writer *writer, const struct report *report)
{
    struct page page = page_start(writer);
    text_know_functions(&page, report->profile);
    text_write_captures(&page, report->profile);
    uint64_t readings = 0;
    for (size_t i = 0; i < report->events.count; i++) {
        const struct event_report *event = &report->events.items[i];
        readings += event->totals->readings;
        if (!text_start_event(&page, event->totals) || !profio_flat_row(event->flat, 0))
            continue;
        if (event->waiters)
            write_waiters(&page, event->waiters, &report->keys);
        write_table(&page, event, &report->keys);
    }
    if (table_count(&report->ratio_rows) > 0)
        write_ratios(&page, report);
    if (report->events.count == 0 || readings > 0) {
        page_gap(&page);
        page_paragraph(
            &page, INK_PLAIN, 0,
            readings > 0
                ? page_format(&page, "%s with no address, so in no profile; see `profio counters`.",
                              phrase_count(&page, readings, "reading"))
                : "No events, so no samples.");
    }
    page_free(&page);
}
