#include "writers/text/text.h"

#include <inttypes.h>
#include <string.h>

const char *phrase_count(struct page *page, uint64_t count, const char *noun)
{
    return page_format(page, "%s %s%s", page_number(page, count), noun, plural(count));
}

const char *phrase_label(struct page *page, const struct profio_function *function)
{
    return function && !function_is_rest(function) ? profio_names_label(page_names(page), function)
                                                   : "[unresolved]";
}

const char *phrase_function(struct page *page, const struct profio_function *function)
{
    return page_cut(page, phrase_label(page, function));
}

const char *phrase_name(struct page *page, const char *name)
{
    return page_cut(page, profio_names_function(page_names(page), name));
}

const char *phrase_image(struct page *page, const char *path)
{
    return path ? profio_names_image(page_names(page), path) : "[no image]";
}

void text_know_functions(struct page *page, const struct profio_profile *profile)
{
    writer_require(page->writer,
                   !page_names(page) || short_names_add_profile(&page->names, profile));
}

void text_know_function(struct page *page, const struct profio_function *function)
{
    writer_require(page->writer, !page_names(page) || short_names_add(&page->names, function));
}

const char *phrase_id(struct page *page, int64_t id)
{
    return id == PROFIO_UNKNOWN ? "-" : page_format(page, "%" PRId64, id);
}

const char *phrase_format(struct page *page, const struct profio_capture *capture)
{
    return capture->version ? page_format(page, "%s %s", capture->format, capture->version)
                            : capture->format;
}

const char *phrase_duration(struct page *page, int64_t ns)
{
    return page_format(page, "%.3f s", (double)ns / NS_PER_SECOND);
}

const char *phrase_weight(struct page *page, const struct profio_event *event, uint64_t weight)
{
    return event->measures_waits ? phrase_duration(page, (int64_t)weight)
                                 : page_number(page, weight);
}

const char *phrase_quantity(struct page *page, const struct profio_event *event,
                            struct profio_amount amount)
{
    return event->sampled && !event->measures_waits ? page_number(page, amount.samples)
                                                    : phrase_weight(page, event, amount.weight);
}

const char *quantity_title(const struct profio_event *event)
{
    return event->measures_waits ? "Waited" : event->sampled ? "Samples" : "Cost";
}

const char *phrase_amount(struct page *page, const struct profio_event *event,
                          struct profio_amount amount)
{
    if (event->measures_waits)
        return page_format(page, "%s in %s", phrase_weight(page, event, amount.weight),
                           phrase_count(page, amount.samples, "wait"));
    return event->sampled        ? phrase_count(page, amount.samples, "sample")
           : event->counts_calls ? phrase_count(page, amount.weight, "call")
                                 : page_format(page, "%" PRIu64 " %s", amount.weight, event->unit);
}

const char *phrase_seconds(struct page *page, int64_t ns)
{
    int64_t fraction = ns % NS_PER_SECOND;
    int digits = 9;
    for (; digits > 0 && fraction % 10 == 0; digits--)
        fraction /= 10;
    return page_format(page, "%" PRId64 "%s%.*" PRId64, ns / NS_PER_SECOND, digits ? "." : "",
                       digits, fraction);
}

const char *phrase_percent(struct page *page, double share)
{
    return page_format(page, "%.2f%%", share * 100);
}

const char *phrase_position(struct page *page, const char *path, int64_t line)
{
    if (!path || line == PROFIO_UNKNOWN)
        return path ? text_base_name(path) : "";
    return page_format(page, "%s:%" PRId64, text_base_name(path), line);
}

const char *phrase_ratio(struct page *page, size_t ratio, double value)
{
    return ratio_is_share(ratio) ? phrase_percent(page, value) : page_format(page, "%.3f", value);
}

const char *phrase_cost(struct page *page, double cost)
{
    return page_format(page, "%.*f", decimals_for(cost), cost);
}

const char *phrase_measure(struct page *page, const struct profio_measure *measure)
{
    return page_format(page, "%s per %s", measure->unit, measure->per_name);
}

const char *phrase_ledger(struct page *page, const struct profio_ledger *ledger)
{
    return page_format(page, "%s attributed, %s unresolved, %s filtered; lost: %s",
                       page_number(page, ledger->attributed), page_number(page, ledger->unresolved),
                       page_number(page, ledger->filtered),
                       ledger->lost == PROFIO_UNKNOWN ? "unknown"
                                                      : page_number(page, (uint64_t)ledger->lost));
}

const char *phrase_chains(struct page *page, const struct profio_chains *chains)
{
    return page_format(page, "chains: %s whole, %s cut, %s broken, %s unchecked; %s repaired%s",
                       page_number(page, chains->whole), page_number(page, chains->cut),
                       page_number(page, chains->broken), page_number(page, chains->unchecked),
                       page_number(page, chains->repaired),
                       chains->totals_are_lower_bounds ? "; totals are lower bounds" : "");
}

const char *phrase_total_title(const struct page *page, const struct profio_event_totals *totals)
{
    if (!totals->chains || !totals->chains->totals_are_lower_bounds)
        return "Total";
    return page_can_draw(page) ? "Total ≥" : "Total >=";
}

const char *phrase_hooks(struct page *page, const struct profio_event_totals *totals)
{
    if (!event_has_measured_hooks(totals->event))
        return "The figures include the hooks' own cost, which was not measured.";
    return page_format(
        page, "The hooks' own cost is taken out: %s %s, or %s of what was counted.%s",
        page_number(page, totals->hook_weight), totals->event->unit,
        phrase_percent(page, share_of(totals->hook_weight, totals->hook_weight + totals->weight)),
        totals->event->hooks == PROFIO_HOOKS_MIXED
            ? " Some captures did not measure it, and still include it."
            : "");
}

void text_write_captures(struct page *page, const struct profio_profile *profile)
{
    size_t count = 0;
    for (const struct profio_capture *capture;
         (capture = profio_profile_capture(profile, count)) != NULL; count++) {
        if (count >= MOST_CAPTURES_LISTED)
            continue;
        const char *line = page_format(page, "%s: %s", capture->path, phrase_format(page, capture));
        if (capture->cpu)
            line = page_format(page, "%s, %s", line, capture->cpu);
        if (capture->duration_ns != PROFIO_UNKNOWN)
            line = page_format(page, "%s, %s", line, phrase_duration(page, capture->duration_ns));
        page_paragraph(page, INK_PLAIN, 0, line);
    }
    if (count > MOST_CAPTURES_LISTED)
        page_paragraph(
            page, INK_PLAIN, 0,
            page_format(page, "and %s",
                        phrase_count(page, count - MOST_CAPTURES_LISTED, "more capture")));
    /* The report repeats this warning, since a saved report loses standard error. */
    for (uint32_t id = 0; id < profile->images.count; id++) {
        const struct profile_image *image = profile_image(profile, id);
        if (image->has_doubtful_names && image->samples.anywhere > 0)
            page_paragraph(
                page, INK_HOT, 0,
                page_format(page,
                            "Do not trust the names in %s: its file looks like another build.",
                            image->name));
    }
}

static const char *phrase_waits(struct page *page, const struct profio_event_totals *totals)
{
    uint64_t unknown = totals->weight - totals->blocked_weight - totals->preempted_weight;
    return page_format(page, "%s, %s in all: %s blocked, %s preempted%s",
                       phrase_count(page, totals->ledger->read - totals->ledger->filtered, "wait"),
                       phrase_duration(page, (int64_t)totals->weight),
                       phrase_duration(page, (int64_t)totals->blocked_weight),
                       phrase_duration(page, (int64_t)totals->preempted_weight),
                       unknown ? page_format(page, ", %s of unknown cause",
                                             phrase_duration(page, (int64_t)unknown))
                               : "");
}

static const char *phrase_exact_count(struct page *page, const struct profio_event_totals *totals)
{
    const struct profio_event *event = totals->event;
    bool has_unit = strcmp(event->unit, "events") != 0;
    return page_format(page, "%s%s%s%s", page_number(page, totals->weight), has_unit ? " " : "",
                       has_unit ? event->unit : "",
                       event->hooks == PROFIO_HOOKS_NONE ? ", counted exactly" : "");
}

void text_write_event(struct page *page, const struct profio_event_totals *totals, size_t indent)
{
    const struct profio_event *event = totals->event;
    const struct profio_ledger *ledger = totals->ledger;
    const char *amount = phrase_count(page, ledger->read, "sample");
    if (ledger->read == 0 && (totals->readings > 0 || !event->sampled))
        amount =
            page_format(page, "%s, no samples", phrase_count(page, totals->readings, "reading"));
    else if (!event->sampled)
        amount = phrase_exact_count(page, totals);
    else if (event->measures_waits)
        amount = phrase_waits(page, totals);
    else if (event->lacks_sample_counts)
        amount = page_format(page, "%s %s, from an unknown number of samples",
                             page_number(page, totals->weight), event->unit);
    else if (event->period > 1)
        amount = page_format(page, "%s, one every %s %s", amount, page_number(page, event->period),
                             event->unit);
    if (event->sampled && !event->lacks_sample_counts && !event->measures_waits &&
        strcmp(event->unit, "samples") != 0 &&
        totals->weight != event->period * (ledger->read - ledger->filtered))
        amount = page_format(page, "%s, standing for %s %s", amount,
                             page_number(page, totals->weight), event->unit);
    page_paragraph(page, INK_BOLD, indent, page_format(page, "%s: %s", event->name, amount));
    if (ledger->read == 0 && ledger->lost == PROFIO_UNKNOWN)
        return;
    /* The ledger of a trace counts its records, which the heading does not give. */
    page_paragraph(page, INK_PLAIN, indent + 2,
                   event->sampled || ledger->read == 0
                       ? phrase_ledger(page, ledger)
                       : page_format(page, "%s: %s", phrase_count(page, ledger->read, "record"),
                                     phrase_ledger(page, ledger)));
    if (totals->chains && event->sampled)
        page_paragraph(page, INK_PLAIN, indent + 2, phrase_chains(page, totals->chains));
    if (event->hooks != PROFIO_HOOKS_NONE)
        page_paragraph(page, INK_PLAIN, indent + 2, phrase_hooks(page, totals));
}

bool text_start_event(struct page *page, const struct profio_event_totals *totals)
{
    if (totals->readings > 0 && totals->ledger->read == 0)
        return false;
    page_gap(page);
    text_write_event(page, totals, 0);
    return true;
}

void text_write_rest(struct page *page, size_t count, const char *noun)
{
    if (count > 0)
        page_paragraph(
            page, INK_DIM, 2,
            page_format(page, "and %s; --top 0 shows all", phrase_count(page, count, noun)));
}

static void write_ledger(struct profio_writer *writer, const struct profio_profile *profile,
                         const struct profio_event_totals *totals)
{
    struct page page = page_start(writer);
    text_write_captures(&page, profile);
    text_write_event(&page, totals, 0);
    page_free(&page);
}

static void write_word(struct profio_writer *writer, const char *text)
{
    text = writer_one_line(writer, text);
    if (*text && !strpbrk(text, " \"")) {
        fputs(text, writer->stream);
        return;
    }
    fputc('"', writer->stream);
    for (; *text; text++)
        fprintf(writer->stream, "%s%c", *text == '"' ? "\\" : "", *text);
    fputc('"', writer->stream);
}

static void write_record(struct profio_writer *writer, const struct profio_record *record)
{
    struct cells cells = {0};
    describe_record(&cells, record);
    if (record->time_ns == PROFIO_UNKNOWN)
        fputs("-", writer->stream);
    else
        fprintf(writer->stream, "%" PRId64 ".%09" PRId64, record->time_ns / NS_PER_SECOND,
                record->time_ns % NS_PER_SECOND);
    fprintf(writer->stream, " %-7s", cells.items[0].as.text);
    for (const struct cell *cell = cells.items + 1; cell < cells.items + cells.count; cell++) {
        char buffer[CELL_TEXT_SIZE];
        if (cell->kind == CELL_NULL || strcmp(cell->name, "time_ns") == 0)
            continue;
        fprintf(writer->stream, " %s=", cell->name);
        if (cell->kind != CELL_ADDRESSES)
            write_word(writer, cell_text(cell, buffer));
        writer_put_addresses(writer, cell, ",");
    }
    fputc('\n', writer->stream);
}

const struct result_writers text_writers = {.report = text_write_report,
                                            .ledger = write_ledger,
                                            .counters = text_write_counters,
                                            .info = text_write_info,
                                            .record = write_record,
                                            .sample = text_write_sample,
                                            .symbol = text_write_symbol,
                                            .annotation = text_write_annotation,
                                            .callsites = text_write_callsites,
                                            .callgraph = text_write_callgraph,
                                            .timeline = text_write_timeline,
                                            .timeline_columns = text_timeline_columns,
                                            .diff = text_write_diff,
                                            .trend = text_write_trend,
                                            .repeats_logs = true};
