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
    int steps = draws ? 8 : 1, length = (int)(MIN_OF(share, 1) * BAR_WIDTH * steps + 0.5);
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

static const char *phrase_callee(struct page *page, const struct profio_site *site)
{
    return page_format(page, "%s%s", phrase_function(page, site->callee),
                       site->kind == PROFIO_SITE_TRAP      ? " (trap)"
                       : site->kind == PROFIO_SITE_INLINED ? " (inlined)"
                                                           : "");
}

/* The sites that lead to a function, or the calls that it makes. */
struct site_table {
    const struct profio_site *(*site_at)(const struct profio_callee *callee, size_t index);
    size_t count;
    const char *title;
};

static void write_sites(struct page *page, const struct profio_event *counted,
                        const struct profio_callee *callee, struct site_table table)
{
    bool has_images = false, has_sources = false, has_addresses = false,
         are_calls = table.site_at == profio_callee_call;
    size_t count = MIN_OF(table.count, page->writer->top);
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        const struct profio_site *site = table.site_at(callee, i);
        has_images |= site->caller && site->caller->image != site->callee->image;
        has_sources |= site->file != NULL;
        has_addresses |= site->has_address;
    }
    page_column(page, counted->counts_calls ? "Calls" : quantity_title(counted), FIT_NUMBER);
    page_column(page, "Share", FIT_NUMBER);
    page_column(page, "", FIT_BAR);
    page_column(page, table.title, FIT_NAME);
    page_column(page, has_addresses ? "Address" : "", FIT_DETAIL);
    page_column(page, has_sources ? "Source" : "", FIT_PATH);
    page_column(page, has_images ? "Image" : "", FIT_NOTE);
    for (size_t i = 0; i < count; i++) {
        const struct profio_site *site = table.site_at(callee, i);
        const struct profio_function *other = are_calls ? site->callee : site->caller;
        /* A function's calls are no part of the number of times that it was called. */
        bool has_share = !are_calls || !counted->counts_calls;
        double share = has_share ? share_of(site->amount.weight, callee->cost.total) : 0;
        page_cell(page, INK_PLAIN, phrase_quantity(page, counted, site->amount));
        page_cell(page, INK_PLAIN, has_share ? phrase_percent(page, share) : "-");
        page_cell(page, INK_WARM, phrase_bar(page, share));
        page_cell(page, INK_PLAIN, are_calls ? phrase_callee(page, site) : phrase_site(page, site));
        page_cell(page, INK_DIM,
                  site->has_address ? page_format(page, "0x%" PRIx64, site->address) : "");
        page_cell(page, INK_PLAIN, phrase_position(page, site->file, site->line));
        page_cell(page, INK_DIM,
                  has_images && other && other->image ? phrase_image(page, other->image) : "");
    }
    page_end_table(page);
    text_write_rest(page, table.count - count, "more row");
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
            page, "%s%s (%s): %s, %s of all", phrase_label(page, function),
            function->inlined ? " (inlined)" : "", function->image ? function->image : "no image",
            phrase_amount(page, counted,
                          (struct profio_amount){callee->cost.total_samples, callee->cost.total}),
            phrase_percent(page, share_of(callee->cost.total, totals->weight))));
    write_sites(page, counted, callee,
                (struct site_table){profio_callee_site, entry->sites.count,
                                    has_callers ? "Called from" : "Sampled at"});
    if (callee->without_caller.samples > 0)
        page_paragraph(page, INK_DIM, 2,
                       page_format(page, "%s whose chain ends here%s",
                                   phrase_amount(page, counted, callee->without_caller),
                                   entry->has_gap ? ", or lacks the caller" : ""));
    write_sites(page, counted, callee,
                (struct site_table){profio_callee_call, entry->calls.count, "Callee"});
}

void text_write_callsites(struct profio_writer *writer, const struct profio_callsites *callsites)
{
    struct page page = page_start(writer);
    text_know_functions(&page, callsites->profile);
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
