#include "browse/cells.h"

#include <inttypes.h>
#include <string.h>

#define HOT_SHARE 0.10
#define WARM_SHARE 0.02

enum {
    NS_PER_SECOND = 1000000000,
    NS_DIGITS = 9
};

void add_share(struct row *row, uint64_t part, uint64_t whole, bool is_sparse)
{
    double share = whole ? (double)part / (double)whole : 0;
    row_add(row,
            share >= HOT_SHARE    ? INK_HOT
            : share >= WARM_SHARE ? INK_WARM
                                  : INK_PLAIN,
            "%s", "");
    if (part || !is_sparse)
        row_append(row, "%.2f%%", share * 100);
}

static bool counts_samples(const struct profio_event *event)
{
    return event->sampled && !event->lacks_sample_counts && !event->measures_waits;
}

static void append_quantity(struct row *row, const struct profio_event *event,
                            struct profio_amount amount)
{
    if (event->measures_waits)
        row_append(row, "%.3f s", (double)amount.weight / NS_PER_SECOND);
    else
        row_append(row, "%" PRIu64, counts_samples(event) ? amount.samples : amount.weight);
}

void add_quantity(struct row *row, const struct view *view, struct profio_amount amount,
                  bool is_sparse)
{
    row_add(row, INK_PLAIN, "%s", "");
    if (amount.samples || !is_sparse)
        append_quantity(row, view_totals(view)->event, amount);
}

const char *title_of_quantity(const struct view *view)
{
    const struct profio_event *event = view_totals(view)->event;
    return event->measures_waits   ? "Waited"
           : counts_samples(event) ? "Samples"
           : event->counts_calls   ? "Calls"
                                   : "Cost";
}

const char *total_title(const struct view *view)
{
    const struct profio_chains *chains = view_totals(view)->chains;
    return chains && chains->totals_are_lower_bounds ? "Total >=" : "Total";
}

void append_amount(struct row *row, const struct view *view, struct profio_amount amount)
{
    const struct profio_event *event = view_totals(view)->event;
    append_quantity(row, event, amount);
    if (counts_samples(event))
        row_append(row, amount.samples == 1 ? " sample" : " samples");
    else if (event->counts_calls)
        row_append(row, amount.weight == 1 ? " call" : " calls");
    else if (!event->measures_waits)
        row_append(row, " %s", event->unit);
}

void append_seconds(struct row *row, int64_t ns)
{
    int64_t fraction = ns % NS_PER_SECOND;
    int digits = NS_DIGITS;
    for (; digits > 0 && fraction % 10 == 0; digits--)
        fraction /= 10;
    row_append(row, "%" PRId64 "%s%.*" PRId64, ns / NS_PER_SECOND, digits ? "." : "", digits,
               fraction);
}

void append_position(struct row *row, const char *path, int64_t line)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    if (path)
        row_append(row, "%s", slash ? slash + 1 : path);
    if (path && line != PROFIO_UNKNOWN)
        row_append(row, ":%" PRId64, line);
}

const char *function_label(const struct view *view, const struct profio_function *function)
{
    return profio_names_label(view->browser->names, function);
}

void add_image(struct row *row, const struct view *view, const struct profio_function *function)
{
    row_add(row, INK_DIM, "%s",
            function && function->image ? profio_names_image(view->browser->names, function->image)
                                        : "");
}
