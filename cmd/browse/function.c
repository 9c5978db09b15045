/* One function: the sites that call it, and the calls that it makes. */
#include <inttypes.h>

#include "browse/cells.h"

enum {
    CALLERS,
    CALLEES,

    BAR_WIDTH = 16
};

struct function {
    struct view view;
    struct profio_callsites *callsites;
    const struct profio_callee *callee;
};

static const struct profio_site *site_at(const struct view *view, size_t table, size_t index)
{
    const struct profio_callee *callee = ((const struct function *)view)->callee;
    return (table == CALLERS ? profio_callee_site : profio_callee_call)(callee, index);
}

static void add_caller(struct row *row, const struct view *view, const struct profio_site *site)
{
    const struct profio_function *function =
        site->kind == PROFIO_SITE_SAMPLE ? site->callee : site->caller;
    row_add(row, INK_PLAIN, "%s%s",
            site->kind == PROFIO_SITE_TRAP      ? "trap in "
            : site->kind == PROFIO_SITE_INLINED ? "inlined into "
                                                : "",
            function ? function_label(view, function) : "[not traced]");
    if (site->has_offset)
        row_append(row, "+0x%" PRIx64, site->offset);
}

static void fill(const struct view *view, const struct table *table, size_t index, struct row *row)
{
    size_t side = (size_t)(table - view->tables);
    const struct profio_site *site = site_at(view, side, index);
    const struct profio_function *other = side == CALLERS ? site->caller : site->callee;
    /* A function's calls are no part of the number of times that it was called. */
    uint64_t whole = ((const struct function *)view)->callee->cost.total,
             part = side == CALLEES && view_totals(view)->event->counts_calls ? 0
                                                                              : site->amount.weight;
    int length = part ? (int)((double)part / (double)whole * BAR_WIDTH + 0.5) : 0;
    add_quantity(row, view, site->amount, false);
    add_share(row, part, whole, part != site->amount.weight);
    row_add(row, INK_WARM, "%.*s", length ? length : part > 0, "################");
    if (side == CALLERS)
        add_caller(row, view, site);
    else
        row_add(row, INK_PLAIN, "%s%s", function_label(view, site->callee),
                site->kind == PROFIO_SITE_TRAP      ? " (trap)"
                : site->kind == PROFIO_SITE_INLINED ? " (inlined)"
                                                    : "");
    row_add(row, INK_DIM, "%s", "");
    if (site->has_address)
        row_append(row, "0x%" PRIx64, site->address);
    row_add(row, INK_PLAIN, "%s", "");
    append_position(row, site->file, site->line);
    add_image(row, view, other && other->image != view->subject.function->image ? other : NULL);
}

static void set_up(struct view *view, size_t side, const char *title, const char *if_empty)
{
    struct table *table = &view->tables[side];
    *table = (struct table){{{.title = title_of_quantity(view)},
                             {.title = "Share"},
                             {"", COLUMN_FIXED, 3, .width = BAR_WIDTH},
                             {title, .kind = COLUMN_NAME},
                             {"Address", COLUMN_PATH, .dispensability = 4},
                             {"Source", COLUMN_PATH, .dispensability = 1},
                             {"Image", COLUMN_PATH, .dispensability = 2}},
                            .fill = fill,
                            .if_empty = if_empty};
    while (site_at(view, side, table->count))
        table->count++;
}

static bool load(struct view *view)
{
    struct function *own = (struct function *)view;
    const struct profio_function *function = view->subject.function;
    struct profio_callsites_options options = {
        .size = sizeof options, .only = function, .flags = PROFIO_WITH_CALLEES};
    if (function->stands_for_missing)
        return view_notify(view, "%s stands for callers that were not recorded.", function->label);
    if (profio_callsites_create(view->profile, &options, &own->callsites, &view->browser->notice) !=
        PROFIO_OK)
        return false;
    if (!(own->callee = profio_callsites_callee(own->callsites, view->subject.event, 0)))
        return view_notify(view, "%s has no samples here.", function_label(view, function));
    const struct profio_site *first = site_at(view, CALLERS, 0);
    bool has_callers = !first || first->kind != PROFIO_SITE_SAMPLE;
    set_up(view, CALLERS, has_callers ? "Called from" : "Sampled at", "No caller is known.");
    set_up(view, CALLEES, "Callee",
           has_callers ? "No samples fell in what it calls." : "The capture records no callers.");
    view->active = !first && view->tables[CALLEES].count > 0 ? CALLEES : CALLERS;
    return true;
}

static void unload(struct view *view)
{
    profio_callsites_free(((struct function *)view)->callsites);
}

static void heading(const struct view *view, struct row *lines)
{
    const struct profio_callee *callee = ((const struct function *)view)->callee;
    const struct profio_function *function = callee->function;
    uint64_t whole = view_totals(view)->weight;
    row_add(lines, INK_BOLD, "%s%s (%s)", function_label(view, function),
            function->inlined ? " (inlined)" : "", function->image ? function->image : "no image");
    row_add(lines, INK_PLAIN, "  ");
    append_amount(lines, view,
                  (struct profio_amount){callee->cost.total_samples, callee->cost.total});
    row_append(lines, ", %.2f%% of all; its own: ",
               whole ? 100 * (double)callee->cost.total / (double)whole : 0);
    append_amount(lines, view,
                  (struct profio_amount){callee->cost.self_samples, callee->cost.self});
    if (callee->without_caller.samples > 0) {
        row_add(lines, INK_PLAIN, "  with no known caller: ");
        append_amount(lines, view, callee->without_caller);
    }
}

static const struct profio_function *function(const struct view *view)
{
    const struct profio_site *site = site_at(view, view->active, view_cursor(view));
    return !site ? NULL : view->active == CALLERS ? site->caller : site->callee;
}

static bool press(struct view *view, int key)
{
    const struct profio_site *site = site_at(view, view->active, view_cursor(view));
    struct subject subject = view->subject;
    if (key != 'a' && key != 'A')
        return false;
    subject.site = key == 'A' ? site : NULL;
    subject.function = subject.site && site->caller ? site->caller : subject.function;
    view_open(view->browser, &source_view, subject);
    return true;
}

static void command(const struct view *view, struct row *words)
{
    (void)view;
    row_append(words, "callsites --top=0 --with-callees");
}

const struct view_kind function_view = {.size = sizeof(struct function),
                                        .load = load,
                                        .unload = unload,
                                        .heading = heading,
                                        .function = function,
                                        .press = press,
                                        .command = command};
