/* A function's source above its instructions. The two cursors stay on one line. */
#include <inttypes.h>
#include <string.h>

#include "browse/cells.h"

enum {
    SOURCE,
    CODE,

    TAB_STOP = 4
};

struct source {
    struct view view;
    struct profio_annotation *annotation;
    const struct profio_annotated *function;
};

static const struct profio_annotated *annotated(const struct view *view)
{
    return ((const struct source *)view)->function;
}

static const struct profio_line *line_at(const struct view *view, size_t index)
{
    return profio_annotated_line(annotated(view), index);
}

static const struct profio_instruction *instruction_at(const struct view *view, size_t index)
{
    return profio_annotated_instruction(annotated(view), index);
}

/* No wait ends in the function that asked for it, so all that lies below counts as its own. */
static struct profio_amount own_amount(const struct view *view, const struct profio_cost *cost)
{
    return view_totals(view)->event->measures_waits
               ? (struct profio_amount){cost->total_samples, cost->total}
               : (struct profio_amount){cost->self_samples, cost->self};
}

static bool is_hotter(const struct view *view, const struct profio_cost *a,
                      const struct profio_cost *b)
{
    uint64_t own = own_amount(view, a).weight, other = own_amount(view, b).weight;
    return own != other ? own > other : a->total > b->total;
}

static void add_costs(struct row *row, const struct view *view, const struct profio_cost *cost)
{
    struct profio_amount own = own_amount(view, cost);
    add_share(row, own.weight, own_amount(view, &annotated(view)->cost).weight, true);
    add_quantity(row, view, own, true);
    add_quantity(row, view, (struct profio_amount){cost->total_samples, cost->total}, true);
}

static void add_source_text(struct row *row, const char *text)
{
    char spaced[CELL_SIZE];
    size_t length = 0;
    for (; *text && length + TAB_STOP < sizeof spaced; text++) {
        do
            spaced[length++] = (char)(*text == '\t' ? ' ' : *text);
        while (*text == '\t' && length % TAB_STOP);
    }
    row_add(row, INK_PLAIN, "%.*s", (int)length, spaced);
}

static void fill_line(const struct view *view, const struct table *table, size_t index,
                      struct row *row)
{
    (void)table;
    const struct profio_line *line = line_at(view, index);
    add_costs(row, view, &line->cost);
    row_add(row, INK_DIM, "%s", line->file ? "" : "no line");
    append_position(row, line->file, line->line);
    add_source_text(row, line->text ? line->text : "");
}

static void fill_instruction(const struct view *view, const struct table *table, size_t index,
                             struct row *row)
{
    (void)table;
    const struct profio_instruction *instruction = instruction_at(view, index);
    bool is_of_line = view->tables[SOURCE].fill &&
                      instruction->line == line_at(view, view->tables[SOURCE].cursor);
    add_costs(row, view, &instruction->cost);
    row_add(row, is_of_line ? INK_BOLD : INK_DIM, "%s", "");
    append_position(row, instruction->line->file, instruction->line->line);
    row_add(row, INK_DIM, "0x%" PRIx64, instruction->address);
    row_add(row, is_of_line ? INK_BOLD : INK_PLAIN, "%s",
            instruction->text ? instruction->text : "");
    if (!instruction->target_function)
        return;
    row_append(row, " <%s",
               profio_names_function(view->browser->names, instruction->target_function));
    if (instruction->target_offset)
        row_append(row, "+0x%" PRIx64, instruction->target_offset);
    row_append(row, ">");
}

static void show_line_of_instruction(struct view *view)
{
    const struct profio_instruction *instruction = instruction_at(view, view->tables[CODE].cursor);
    for (size_t i = 0; instruction && i < view->tables[SOURCE].count; i++)
        if (line_at(view, i) == instruction->line)
            table_show(&view->tables[SOURCE], i);
}

static void show_hottest_instruction_of_line(struct view *view)
{
    const struct profio_line *line = line_at(view, view->tables[SOURCE].cursor);
    const struct profio_instruction *best = NULL, *instruction;
    for (size_t i = 0; (instruction = instruction_at(view, i)) != NULL; i++) {
        if (instruction->line != line ||
            (best && !is_hotter(view, &instruction->cost, &best->cost)))
            continue;
        best = instruction;
        table_show(&view->tables[CODE], i);
    }
}

static void moved(struct view *view)
{
    if (view->active == CODE)
        show_line_of_instruction(view);
    else
        show_hottest_instruction_of_line(view);
}

/* A call ends at the address of its site. */
static bool is_at_site(const struct profio_instruction *instruction, const struct profio_site *site)
{
    const struct profio_line *line = instruction->line;
    if (instruction->cost.total_samples == 0)
        return false;
    if (!site->has_address)
        return line->file && site->file && line->line == site->line &&
               strcmp(line->file, site->file) == 0;
    return instruction->address < site->address + (site->kind != PROFIO_SITE_CALL);
}

/* False if the site that is asked for is not known. */
static bool place_cursors(struct view *view)
{
    struct table *lines = &view->tables[SOURCE], *code = &view->tables[CODE];
    const struct profio_site *site = view->subject.site;
    size_t line = 0, instruction = 0;
    for (size_t i = 0; i < lines->count; i++)
        line = is_hotter(view, &line_at(view, i)->cost, &line_at(view, line)->cost) ? i : line;
    bool has_site = false;
    for (size_t i = 0; i < code->count; i++) {
        bool is_site = site && is_at_site(instruction_at(view, i), site);
        has_site |= is_site;
        if (is_site || (!has_site && is_hotter(view, &instruction_at(view, i)->cost,
                                               &instruction_at(view, instruction)->cost)))
            instruction = i;
    }
    table_show(lines, line);
    table_show(code, instruction);
    if (has_site)
        show_line_of_instruction(view);
    else if (lines->count > 0)
        show_hottest_instruction_of_line(view);
    view->active = lines->count == 0 ? CODE : SOURCE;
    return has_site || !site;
}

static void set_up(struct view *view)
{
    const struct profio_cost *cost = &annotated(view)->cost;
    struct table *lines = &view->tables[SOURCE], *code = &view->tables[CODE];
    bool has_calls = cost->total_samples > own_amount(view, cost).samples;
    *code = (struct table){{{.title = "Share", .width = sizeof "100.00%" - 1},
                            {title_of_quantity(view), .dispensability = 1},
                            {has_calls ? "With calls" : NULL, .dispensability = 2},
                            {"Line", COLUMN_PATH, .dispensability = 3},
                            {.title = "Address"},
                            {"Instruction", .kind = COLUMN_NAME, .is_prose = true}},
                           .fill = fill_instruction};
    if (line_at(view, 0) && line_at(view, 0)->file) {
        *lines = *code;
        lines->fill = fill_line;
        lines->columns[3].dispensability = 0;
        lines->columns[4] = (struct column){"Source", .kind = COLUMN_NAME, .is_prose = true};
        while (line_at(view, lines->count))
            lines->count++;
    }
    while (instruction_at(view, code->count))
        code->count++;
}

static bool load(struct view *view)
{
    struct source *source = (struct source *)view;
    const struct arguments *arguments = view->browser->arguments;
    const struct profio_function *function = view->subject.function;
    struct profio_annotation_options options = {.size = sizeof options,
                                                .source_dirs = arguments->values[OPTION_SOURCE_DIR],
                                                .source_maps = arguments->values[OPTION_SOURCE_MAP],
                                                .only = function};
    if (function->inlined)
        return view_notify(view, "It is inlined. Press Enter, and then A on one of its callers.");
    if (profio_annotation_create(view->profile, &options, &source->annotation,
                                 &view->browser->notice) != PROFIO_OK)
        return false;
    if (!(source->function =
              profio_annotation_function(source->annotation, view->subject.event, 0)))
        return view_notify(view, "%s has no code to show.", function_label(view, function));
    set_up(view);
    return place_cursors(view) ||
           view_notify(view, "The capture does not show which of its calls this was.");
}

static void unload(struct view *view)
{
    profio_annotation_free(((struct source *)view)->annotation);
}

static void heading(const struct view *view, struct row *lines)
{
    const struct profio_annotated *function = annotated(view);
    const struct profio_warning *warning =
        profio_annotation_warning(((const struct source *)view)->annotation, 0);
    row_add(lines, INK_BOLD, "%s: ", function_label(view, function->function));
    append_amount(lines, view, own_amount(view, &function->cost));
    if (argument(view->browser->arguments, OPTION_INLINE))
        row_append(lines, " with its inlined code,");
    row_append(lines, " in %s", function->function->image);
    if (function->no_disassembly)
        row_add(lines, INK_DIM, "  No instructions: %s.", function->no_disassembly);
    if (warning)
        row_add(lines, INK_WARM, "  w: %s", warning->message);
}

static void detail(const struct view *view, struct row *line)
{
    const struct profio_instruction *instruction = instruction_at(view, view->tables[CODE].cursor);
    const struct profio_line *source =
        view->active == SOURCE ? line_at(view, view_cursor(view)) : instruction->line;
    if (instruction && instruction->line == source && instruction->inlined_function)
        row_append(line, "Inlined %s, ",
                   profio_names_function(view->browser->names, instruction->inlined_function));
    if (source->file)
        row_append(line, "%s:%" PRId64, source->file, source->line);
}

static const struct profio_function *function(const struct view *view)
{
    return view->subject.function;
}

static const struct profio_warning *warning(const struct view *view, size_t index)
{
    return profio_annotation_warning(((const struct source *)view)->annotation, index);
}

static void command(const struct view *view, struct row *words)
{
    (void)view;
    row_append(words, "annotate --no-fold");
}

const struct view_kind source_view = {.size = sizeof(struct source),
                                      .load = load,
                                      .unload = unload,
                                      .heading = heading,
                                      .detail = detail,
                                      .function = function,
                                      .moved = moved,
                                      .warning = warning,
                                      .command = command};
