#include <inttypes.h>

#include "views/calls/callsites.h"
#include "writers/text/text.h"

enum {
    BAR_WIDTH = 16
};

static const char *phrase_bar(struct page *page, double share)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    bool draws = page_can_draw(page);
    int steps = draws ? 8 : 1, length = (int)(share * BAR_WIDTH * steps + 0.5);
    length = length == 0 && share > 0 ? 1 : length;
    const char *bar = "";
    for (; length >= steps; length -= steps)
        bar = page_format(page, "%s%s", bar, draws ? "█" : "#");
    return page_format(page, "%s%s", bar, eighths[length]);
}

static const char *phrase_site(struct page *page, const struct profio_site *site)
{
    const struct profio_function *function =
        site->kind == PROFIO_SITE_SAMPLE ? site->callee : site->caller;
    const char *text = phrase_function(page, function);
    if (site->has_offset)
        text = page_format(page, "%s+0x%" PRIx64, text, site->offset);
    if (site->kind == PROFIO_SITE_TRAP || site->kind == PROFIO_SITE_INLINED)
        text = page_format(page, "%s %s",
                           site->kind == PROFIO_SITE_TRAP ? "trap in" : "inlined into", text);
    return function ? text : "[not traced]";
}

static void write_sites(struct page *page, const struct profio_event *counted, bool has_callers,
                        const struct profio_callee *callee, size_t count)
{
    bool has_images = false, has_sources = false, has_addresses = false;
    for (size_t i = 0; i < count; i++) {
        const struct profio_site *site = profio_callee_site(callee, i);
        has_images |= site->caller && site->caller->image != callee->function->image;
        has_sources |= site->file != NULL;
        has_addresses |= site->has_address;
    }
    page_column(page, counted->counts_calls ? "Calls" : quantity_title(counted), FIT_NUMBER);
    page_column(page, "Share", FIT_NUMBER);
    page_column(page, "", FIT_BAR);
    page_column(page, has_callers ? "Called from" : "Sampled at", FIT_NAME);
    page_column(page, has_addresses ? "Address" : "", FIT_OPTIONAL);
    page_column(page, has_sources ? "Source" : "", FIT_PATH);
    page_column(page, has_images ? "Image" : "", FIT_NOTE);
    for (size_t i = 0; i < count; i++) {
        const struct profio_site *site = profio_callee_site(callee, i);
        double share = share_of(site->amount.weight, callee->cost.total);
        const char *image = has_images && site->caller ? site->caller->image : NULL;
        page_cell(page, INK_PLAIN, phrase_quantity(page, counted, site->amount));
        page_cell(page, INK_PLAIN, phrase_percent(page, share));
        page_cell(page, INK_WARM, phrase_bar(page, share));
        page_cell(page, INK_PLAIN, phrase_site(page, site));
        page_cell(page, INK_DIM,
                  site->has_address ? page_format(page, "0x%" PRIx64, site->address) : "");
        page_cell(page, INK_PLAIN, phrase_position(page, site->file, site->line));
        page_cell(page, INK_DIM, image ? image : "");
    }
    page_end_table(page);
}

static void write_callee(struct page *page, const struct profio_event_totals *totals,
                         bool has_callers, const struct callee_entry *entry)
{
    const struct profio_callee *callee = &entry->callee;
    const struct profio_function *function = callee->function;
    const struct profio_event *counted = totals->event;
    page_gap(page);
    page_paragraph(
        page, INK_BOLD, 0,
        page_format(
            page, "%s%s (%s): %s, %s of all", function->name ? function->label : "[unresolved]",
            function->inlined ? " (inlined)" : "", function->image ? function->image : "no image",
            phrase_amount(page, counted,
                          (struct profio_amount){callee->cost.total_samples, callee->cost.total}),
            phrase_percent(page, share_of(callee->cost.total, totals->weight))));
    size_t count = MIN_OF(entry->sites.count, page->writer->top);
    if (count > 0)
        write_sites(page, counted, has_callers, callee, count);
    text_write_rest(page, entry->sites.count - count, "more row");
    if (callee->without_caller.samples > 0)
        page_paragraph(page, INK_DIM, 2,
                       page_format(page, "%s whose chain ends here%s",
                                   phrase_amount(page, counted, callee->without_caller),
                                   entry->has_gap ? ", or lacks the caller" : ""));
}

void text_write_callsites(struct profio_writer *writer, const struct profio_callsites *callsites)
{
    struct page page = page_start(writer);
    text_write_captures(&page, callsites->profile);
    for (const struct profio_event_totals *totals = NULL;
         (totals = profile_next_selected(callsites->profile, totals));) {
        const struct event_sites *event = &callsites->events[totals->event->index];
        if (!text_start_event(&page, totals))
            continue;
        if (!event->has_callers && event->callees.count > 0)
            page_paragraph(&page, INK_PLAIN, 2,
                           "The capture records no callers. These are the sampled addresses within "
                           "each function.");
        size_t count = MIN_OF(event->callees.count, callsites->named ? SIZE_MAX : writer->top);
        for (size_t j = 0; j < count; j++)
            write_callee(&page, totals, event->has_callers, event->callees.items[j]);
        if (count < event->callees.count)
            page_gap(&page);
        text_write_rest(&page, event->callees.count - count, "more function");
    }
    page_free(&page);
}
