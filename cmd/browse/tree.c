/* The call tree. A node gets its children when it is first unfolded. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "browse/cells.h"
#include "support/cleanup.h"

enum {
    OTHER_LINES = 5, /* of the screen, than its rows */
    HEAVY_ONE_IN = 20,
    USUAL_INDENTATION = 22,
    COLUMNS_PER_LEVEL = 8 /* of the screen; a deeper node shows its depth as a number */
};

struct tree {
    struct view view;
    struct profio_callgraph *callgraph;
    uint32_t *shown; /* by row: the index of its node */
};

static const struct profio_node *node_of(const struct view *view, uint32_t index)
{
    const struct profio_callgraph *callgraph = ((const struct tree *)view)->callgraph;
    return profio_tree_node(profio_callgraph_tree(callgraph, view->subject.event), index);
}

/* NULL past the last row. */
static const struct profio_node *node_at(const struct view *view, size_t row)
{
    return row < view->tables[0].count ? node_of(view, ((const struct tree *)view)->shown[row])
                                       : NULL;
}

static bool has_children(const struct profio_node *node)
{
    return node->total.samples > node->self.samples;
}

static bool is_unfolded(const struct view *view, size_t row)
{
    return node_at(view, row + 1) && node_at(view, row + 1)->depth > node_at(view, row)->depth;
}

/* Inserts a node and its later siblings at a row. */
static void insert(struct view *view, size_t row, uint32_t first)
{
    struct tree *tree = (struct tree *)view;
    size_t count = 0, *rows = &view->tables[0].count;
    for (uint32_t index = first; node_of(view, index); index = node_of(view, index)->next_sibling)
        count++;
    uint32_t *shown = realloc(tree->shown, (*rows + count + 1) * sizeof *shown);
    if (!shown)
        exit_out_of_memory();
    tree->shown = shown;
    memmove(shown + row + count, shown + row, (*rows - row) * sizeof *shown);
    *rows += count;
    for (uint32_t index = first; count-- > 0; index = node_of(view, index)->next_sibling)
        shown[row++] = index;
}

/* False if it has no children. */
static bool unfold(struct view *view, size_t row)
{
    struct tree *tree = (struct tree *)view;
    if (!node_at(view, row) || !has_children(node_at(view, row)))
        return false;
    if (!is_unfolded(view, row) &&
        profio_callgraph_open(tree->callgraph, view->subject.event, tree->shown[row],
                              &view->browser->notice) == PROFIO_OK)
        insert(view, row + 1, node_at(view, row)->first_child);
    return is_unfolded(view, row);
}

static void fold(struct view *view, size_t row)
{
    uint32_t *shown = ((struct tree *)view)->shown;
    size_t end = row + 1, *rows = &view->tables[0].count;
    while (end < *rows && node_at(view, end)->depth > node_at(view, row)->depth)
        end++;
    memmove(shown + row + 1, shown + end, (*rows - end) * sizeof *shown);
    *rows -= end - row - 1;
}

/* Along the heaviest path, for as long as that is heavy and all rows fit the screen. */
static void unfold_heavy_start(struct view *view)
{
    for (size_t row = 0; unfold(view, row); row++) {
        if (node_at(view, row + 1)->total.weight < view_totals(view)->weight / HEAVY_ONE_IN ||
            (row > 0 && view->tables[0].count + OTHER_LINES > (size_t)terminal_height())) {
            fold(view, row);
            return;
        }
    }
}

static void fill(const struct view *view, const struct table *table, size_t index, struct row *row)
{
    (void)table;
    const struct profio_node *node = node_at(view, index);
    const struct profio_function *function = node->function;
    uint64_t whole = view_totals(view)->weight;
    uint32_t deepest = (uint32_t)terminal_width() / COLUMNS_PER_LEVEL;
    add_share(row, node->total.weight, whole, false);
    add_share(row, node->self.weight, whole, true);
    add_quantity(row, view, node->total, false);
    row_add(row,
            (function->name || function->has_address) && !function->stands_for_missing ? INK_PLAIN
                                                                                       : INK_DIM,
            "%*s", 2 * (int)(node->depth < deepest ? node->depth : deepest), "");
    if (node->depth > deepest)
        row_append(row, "[%" PRIu32 "] ", node->depth);
    row_append(row, "%c %s%s",
               !has_children(node)        ? ' '
               : is_unfolded(view, index) ? '-'
                                          : '+',
               function_label(view, function), function->inlined ? " (inlined)" : "");
    add_image(row, view, function);
}

static bool load(struct view *view)
{
    struct tree *tree = (struct tree *)view;
    bool of_callers = view->subject.tree_flags & PROFIO_CALLERS;
    struct profio_callgraph_options options = {
        .size = sizeof options, .flags = view->subject.tree_flags | PROFIO_ON_DEMAND};
    if (profio_callgraph_create(view->profile, &options, &tree->callgraph,
                                &view->browser->notice) != PROFIO_OK)
        return false;
    view->tables[0] = (struct table){{{.title = of_callers ? "Total" : total_title(view)},
                                      {.title = of_callers ? NULL : "Self"},
                                      {title_of_quantity(view), .dispensability = 1},
                                      {of_callers ? "Function and callers" : "Function and callees",
                                       .kind = COLUMN_NAME, .indentation = USUAL_INDENTATION},
                                      {"Image", COLUMN_PATH, .dispensability = 2}},
                                     .fill = fill,
                                     .if_empty = "No samples."};
    insert(view, 0, 0);
    if (!of_callers)
        unfold_heavy_start(view);
    return true;
}

static void unload(struct view *view)
{
    profio_callgraph_free(((struct tree *)view)->callgraph);
    free(((struct tree *)view)->shown);
    ((struct tree *)view)->shown = NULL;
}

static void heading(const struct view *view, struct row *lines)
{
    size_t flags = view->subject.tree_flags;
    row_add(lines, INK_BOLD, "Call tree of %s%s", flags & PROFIO_CALLERS ? "callers" : "callees",
            flags & PROFIO_COLLAPSE_RECURSION ? ", with recursion collapsed" : "");
}

static const struct profio_function *function(const struct view *view)
{
    const struct profio_node *node = node_at(view, view_cursor(view));
    return node ? node->function : NULL;
}

static bool press_on_node(struct view *view, int key)
{
    struct table *table = &view->tables[0];
    const struct profio_node *node = node_at(view, table->cursor);
    bool is_open = node && is_unfolded(view, table->cursor);
    if (!node || (key != PRESS_LEFT && key != PRESS_RIGHT && key != ' ' && key != '*'))
        return false;
    if (is_open && (key == PRESS_LEFT || key == ' ')) {
        fold(view, table->cursor);
    } else if (key == PRESS_LEFT) {
        while (node->depth > 0 && node_at(view, table->cursor)->depth >= node->depth)
            table->cursor--;
    } else if (key == '*') {
        while (unfold(view, table->cursor))
            table->cursor++;
    } else {
        table->cursor += unfold(view, table->cursor) && is_open;
    }
    return true;
}

static bool press(struct view *view, int key)
{
    if (key != 'i' && key != 'r')
        return press_on_node(view, key);
    view->subject.tree_flags ^= key == 'i' ? PROFIO_CALLERS : PROFIO_COLLAPSE_RECURSION;
    view_reload(view);
    return true;
}

static void command(const struct view *view, struct row *words)
{
    size_t flags = view->subject.tree_flags;
    row_append(words, "callgraph --top=0 --threshold=0%s%s",
               flags & PROFIO_CALLERS ? " --callers" : "",
               flags & PROFIO_COLLAPSE_RECURSION ? " --collapse-recursion" : "");
}

const struct view_kind tree_view = {.size = sizeof(struct tree),
                                    .load = load,
                                    .unload = unload,
                                    .heading = heading,
                                    .function = function,
                                    .press = press,
                                    .command = command};
