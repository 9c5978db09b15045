#include <inttypes.h>

#include "views/calls/callgraph.h"
#include "writers/text/text.h"

enum {
    MOST_GUIDES = 24 /* a deeper node shows its depth as a number */
};

struct tree {
    struct page *page;
    const struct profio_callgraph *callgraph;
    const struct profio_event_totals *totals;
    const struct event_tree *event;
    const char *guides[MOST_GUIDES + 1]; /* by depth: what stands ahead of a node's children */
};

static const char *phrase_branch(struct tree *tree, const struct profio_node *node)
{
    struct page *page = tree->page;
    static const char *const drawn[] = {"│", "├─", "└─"}, *const plain[] = {"|", "|-", "`-"};
    const char *const *lines = page_can_draw(page) ? drawn : plain;
    if (node->depth == 0)
        return tree->guides[0] = "";
    if (node->depth > MOST_GUIDES)
        return page_format(page, "%s[%" PRIu32 "] ", tree->guides[MOST_GUIDES], node->depth);
    bool is_last = node->next_sibling == PROFIO_NO_NODE;
    const char *above = tree->guides[node->depth - 1];
    tree->guides[node->depth] = page_format(page, "%s%s  ", above, is_last ? " " : lines[0]);
    return page_format(page, "%s%s ", above, lines[1 + is_last]);
}

static void add_row(struct tree *tree, const struct profio_node *node)
{
    struct page *page = tree->page;
    const struct profio_event_totals *totals = tree->totals;
    const struct profio_function *function = node->function;
    bool is_new_image = node->depth <= tree->callgraph->keys.count ||
                        tree->event->nodes.items[node->parent].function->image != function->image;
    page_cell(page, INK_PLAIN, phrase_percent(page, share_of(node->total.weight, totals->weight)));
    if (!tree->callgraph->of_callers)
        page_cell(page, INK_WARM,
                  node->self.weight
                      ? phrase_percent(page, share_of(node->self.weight, totals->weight))
                      : "");
    page_cell(page, INK_PLAIN, phrase_quantity(page, totals->event, node->total));
    page_cell(page, function->name && !function->stands_for_missing ? INK_PLAIN : INK_DIM,
              page_format(page, "%s%s%s%s", phrase_branch(tree, node),
                          phrase_function(page, function), function->inlined ? " (inlined)" : "",
                          node->hidden.samples ? " ..." : ""));
    page_cell(page, INK_DIM,
              !is_new_image || function->stands_for_missing || function->task_key ? ""
              : function->image                                                   ? function->image
                                                                                  : "[no image]");
}

static void write_amount(const struct tree *tree, struct profio_amount amount, const char *fate)
{
    struct page *page = tree->page;
    if (amount.samples > 0)
        page_paragraph(
            page, INK_DIM, 2,
            page_format(page, "%s (%s) %s", phrase_count(page, amount.samples, "sample"),
                        phrase_percent(page, share_of(amount.weight, tree->totals->weight)), fate));
}

static void write_tree(struct tree *tree)
{
    struct page *page = tree->page;
    const struct event_tree *event = tree->event;
    struct profio_amount hidden = event->tree.hidden, past_top = {0};
    page_gap(page);
    page_column(page,
                tree->callgraph->of_callers ? "Total" : phrase_total_title(page, tree->totals),
                FIT_NUMBER);
    if (!tree->callgraph->of_callers)
        page_column(page, "Self", FIT_NUMBER);
    page_column(page, quantity_title(tree->totals->event), FIT_OPTIONAL);
    page_column(page, tree->callgraph->of_callers ? "Function and callers" : "Function and callees",
                FIT_NAME);
    page_column(page, "Image", FIT_PATH);
    size_t roots = 0;
    for (size_t i = 0; i < event->nodes.count; i++) {
        const struct profio_node *node = &event->nodes.items[i];
        roots += node->depth == 0;
        if (roots <= page->writer->top) {
            add_row(tree, node);
            amount_add(&hidden, node->hidden);
        } else if (node->depth == 0) {
            amount_add(&past_top, node->total);
        }
    }
    page_end_table(page);
    write_amount(tree, past_top, "in further trees; --top 0 shows all");
    write_amount(tree, hidden,
                 tree->callgraph->depth == SIZE_MAX
                     ? "in branches below the threshold; --threshold 0 shows all"
                     : "in branches below the threshold or past the depth");
    write_amount(tree, event->tree.left_out, "left out by --focus or --ignore");
}

void text_write_callgraph(struct profio_writer *writer, const struct profio_callgraph *callgraph)
{
    struct page page = page_start(writer);
    text_write_captures(&page, callgraph->profile);
    for (const struct profio_event_totals *totals = NULL;
         (totals = profile_next_selected(callgraph->profile, totals));) {
        struct tree tree = {
            &page, callgraph, totals, &callgraph->events[totals->event->index], {0}};
        if (text_start_event(&page, totals) && totals->ledger->read > totals->ledger->filtered)
            write_tree(&tree);
    }
    page_free(&page);
}
