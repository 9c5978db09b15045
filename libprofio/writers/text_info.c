#include "writers/text.h"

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

static const char *phrase_whereabouts(struct page *page, const struct profile_image *image)
{
    const struct found_image *found = &image->found;
    if (found->image)
        return page_format(page, "%s: %s", image_status(image), found->image->path);
    if (found->fault)
        return page_format(page, "unusable: %s", found->fault);
    return found->tried ? page_format(page, "missing: tried %s", found->tried)
                        : "missing: no option says where to look";
}

static void write_images(struct page *page, const struct inventory *inventory)
{
    page_gap(page);
    page_paragraph(page, INK_BOLD, 0, "Images");
    for (size_t i = 0; i < inventory->images.count; i++) {
        const struct profile_image *image = inventory->images.items[i];
        uint64_t callers = image->samples.anywhere - image->samples.innermost;
        page_paragraph(page, INK_PLAIN, 2,
                       page_format(page, "%s: %s%s", image->name,
                                   phrase_count(page, image->samples.innermost, "sample"),
                                   callers ? page_format(page, ", callers in %s more",
                                                         page_number(page, callers))
                                           : ""));
        page_paragraph(page, image->blocked.anywhere ? INK_WARM : INK_DIM, 4,
                       phrase_whereabouts(page, image));
    }
}

void text_write_info(struct profio_writer *writer, const struct profio_profile *profile,
                     const struct inventory *inventory)
{
    struct page page = {.writer = writer};
    const struct profio_capture *capture;
    for (size_t i = 0; (capture = profio_profile_capture(profile, i)) != NULL; i++)
        write_capture(&page, capture);
    write_events(&page, profile);
    if (inventory->processes.count > 0)
        write_processes(&page, inventory);
    if (inventory->images.count > 0)
        write_images(&page, inventory);
    page_free(&page);
}
