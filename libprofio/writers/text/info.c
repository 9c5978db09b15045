#include "writers/text/text.h"

/* "name=value name=value" */
static const char *phrase_details(struct page *page, struct profio_details details)
{
    struct cells cells = {0};
    cells_details(&cells, details);
    const char *phrase = "";
    for (size_t i = 0; i < cells.count; i++) {
        char buffer[CELL_TEXT_SIZE];
        phrase = page_format(page, "%s%s%s=%s", phrase, i ? " " : "", cells.items[i].name,
                             cell_text(&cells.items[i], buffer));
    }
    return phrase;
}

static void write_capture(struct page *page, const struct profio_capture *capture)
{
    page_paragraph(page, INK_BOLD, 0, capture->path);
    page_paragraph(page, INK_PLAIN, 2,
                   page_format(page, "Format:  %s", phrase_format(page, capture)));
    const char *target = capture->cpu ? capture->cpu : "unknown processor";
    if (capture->address_bytes)
        target = page_format(page, "%s, %u-bit", target, capture->address_bytes * 8);
    if (!capture->is_text)
        target = page_format(page, "%s, %s-endian", target, capture->big_endian ? "big" : "little");
    page_paragraph(page, INK_PLAIN, 2, page_format(page, "Target:  %s", target));
    struct cells start = {0};
    char buffer[CELL_TEXT_SIZE];
    cells_time(&start, "start", capture->start_time);
    page_paragraph(page, INK_PLAIN, 2,
                   page_format(page, "Time:    %s from %s",
                               capture->duration_ns == PROFIO_UNKNOWN
                                   ? "an unknown span"
                                   : phrase_duration(page, capture->duration_ns),
                               start.items[0].kind == CELL_NULL
                                   ? "an unknown date"
                                   : cell_text(&start.items[0], buffer)));
    page_paragraph(page, INK_DIM, 2, phrase_details(page, capture->details));
    page_gap(page);
}

static void write_events(struct page *page, const struct profio_profile *profile)
{
    page_paragraph(page, INK_BOLD, 0, profio_profile_event(profile, 0) ? "Events" : "No events");
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(profile, i)) != NULL; i++) {
        text_write_event(page, totals, 2);
        page_paragraph(page, INK_DIM, 4, phrase_details(page, totals->event->details));
        if (totals->event->conditions)
            page_paragraph(page, INK_DIM, 4,
                           page_format(page, "conditions=%s", totals->event->conditions));
    }
}

static void write_processes(struct page *page, const struct inventory *inventory)
{
    size_t count = inventory->processes.count, shown = MIN_OF(count, page->writer->top);
    bool has_readings = false;
    for (size_t i = 0; i < count; i++)
        has_readings |= inventory->processes.items[i].readings > 0;
    page_gap(page);
    page_paragraph(page, INK_BOLD, 0, "Processes");
    page_column(page, "Samples", FIT_NUMBER);
    if (has_readings)
        page_column(page, "Readings", FIT_NUMBER);
    page_column(page, "PID", FIT_NUMBER);
    page_column(page, "Name", FIT_NAME);
    for (size_t i = 0; i < shown; i++) {
        const struct inventory_process *process = &inventory->processes.items[i];
        page_cell(page, INK_PLAIN, page_number(page, process->samples));
        if (has_readings)
            page_cell(page, INK_PLAIN, page_number(page, process->readings));
        page_cell(page, INK_PLAIN, phrase_id(page, process->pid));
        page_cell(page, INK_PLAIN, process->comm ? process->comm : "-");
    }
    page_end_table(page);
    if (shown < count)
        page_paragraph(page, INK_DIM, 2,
                       page_format(page, "and %zu more; --top 0 shows all", count - shown));
}

static void write_fact(struct page *page, enum ink ink, const char *title, const char *text)
{
    if (text)
        page_paragraph(page, ink, 4, page_format(page, "%-8s %s", title, text));
}

static void write_search(struct page *page, const struct file_search *found)
{
    for (size_t i = 0; i < found->tried.count; i++)
        write_fact(page, INK_DIM, "Tried:", found->tried.items[i]);
    write_fact(page, INK_WARM, "Refused:", found->fault);
}

static const char *phrase_gaps(struct page *page, const struct inventory_image *entry)
{
    static const char *const words[][2] = {{"file", "the file that ran"},
                                           {"address", "its load address"},
                                           {"symbols", "the names of local functions"},
                                           {"lines", "source lines"},
                                           {"code", "instructions"}};
    const char *phrase = NULL;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_is_among(words[i][0], entry->report.missing, entry->report.missing_count))
            phrase = phrase ? page_format(page, "%s, %s", phrase, words[i][1]) : words[i][1];
    return phrase ? phrase : "nothing";
}

static void write_image_in_full(struct page *page, const struct inventory_image *entry)
{
    const struct profile_image *image = entry->image;
    const struct image_report *report = &entry->report;
    const char *path = report->file.path, *debug_path = report->debug_file.path;
    write_fact(page, INK_PLAIN,
               "Ran:", image->build_id ? page_format(page, "build id %s", image->build_id) : NULL);
    if (image->has_given_names) {
        write_fact(page, INK_PLAIN, "Names:", "from the file of stacks");
        return;
    }
    write_search(page, &report->file);
    if (!path && !report->file.fault && report->file.tried.count == 0)
        write_fact(page, INK_DIM, "Tried:", "nowhere, as no option says where to look");
    if (path) {
        write_fact(page, INK_PLAIN, "Found:",
                   report->is_listing
                       ? page_format(page, "%s (a listing)", path)
                       : page_format(page, "%s (%s, build id %s, symbols: %s)", path,
                                     report->target, report->build_id ? report->build_id : "none",
                                     report->symbols));
        write_fact(page, INK_WARM, strcmp(report->status, "doubtful") == 0 ? "Doubt:" : "Refused:",
                   report->trouble);
        write_search(page, &report->debug_file);
        write_fact(page, INK_PLAIN, "Found:",
                   debug_path ? page_format(page, "%s (its debug file)", debug_path) : NULL);
    }
    write_fact(page, report->missing_count > 0 ? INK_WARM : INK_PLAIN,
               "Missing:", phrase_gaps(page, entry));
}

static const char *phrase_search(struct page *page, const struct image_report *report)
{
    const struct file_search *found = &report->file;
    if (found->path)
        return page_format(page, "%s: %s", report->status, found->path);
    if (strcmp(report->status, "named") == 0)
        return "named: the file of stacks has its names";
    if (found->fault)
        return page_format(page, "unusable: %s", found->fault);
    const char *phrase = "missing: no option says where to look";
    for (size_t i = 0; i < found->tried.count; i++)
        phrase =
            page_format(page, "%s%s", i ? page_format(page, "%s, ", phrase) : "missing: tried ",
                        found->tried.items[i]);
    return phrase;
}

static void write_images(struct page *page, const struct inventory *inventory)
{
    page_paragraph(page, INK_BOLD, 0, inventory->images.count > 0 ? "Images" : "No images");
    for (size_t i = 0; i < inventory->images.count; i++) {
        const struct profile_image *image = inventory->images.items[i].image;
        uint64_t callers = image->samples.anywhere - image->samples.innermost,
                 unresolved = inventory->only_images ? image_unresolved(image) : 0;
        page_paragraph(
            page, inventory->only_images ? INK_BOLD : INK_PLAIN, 2,
            page_format(
                page, "%s: %s%s%s", image->name,
                phrase_count(page, image->samples.innermost, "sample"),
                unresolved ? page_format(page, " (%s unresolved)", page_number(page, unresolved))
                           : "",
                callers ? page_format(page, ", callers in %s more", page_number(page, callers))
                        : ""));
        if (inventory->only_images)
            write_image_in_full(page, &inventory->images.items[i]);
        else
            page_paragraph(page, image->blocked.anywhere ? INK_WARM : INK_DIM, 4,
                           phrase_search(page, &inventory->images.items[i].report));
    }
}

static void write_overview(struct page *page, const struct profio_profile *profile,
                           const struct inventory *inventory)
{
    const struct profio_capture *capture;
    for (size_t i = 0; (capture = profio_profile_capture(profile, i)) != NULL; i++)
        write_capture(page, capture);
    write_events(page, profile);
    if (inventory->processes.count > 0)
        write_processes(page, inventory);
    if (inventory->images.count > 0)
        page_gap(page);
}

void text_write_info(struct profio_writer *writer, const struct profio_profile *profile,
                     const struct inventory *inventory)
{
    struct page page = page_start(writer);
    if (!inventory->only_images)
        write_overview(&page, profile, inventory);
    if (inventory->only_images || inventory->images.count > 0)
        write_images(&page, inventory);
    page_free(&page);
}
