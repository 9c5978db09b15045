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
    struct branch_walk walk;
};

static const char *phrase_branch(const struct tree *tree)
{
    struct page *page = tree->page;
    static const char *const drawn[] = {"│  ", "   ", "├─ ", "└─ "};
    static const char *const plain[] = {"|  ", "   ", "|- ", "`- "};
    const char *const *lines = page_can_draw(page) ? drawn : plain;
    uint32_t depth = tree->walk.branch.node.depth;
    char guides[MOST_GUIDES * sizeof "├─ "] = "", *end = guides;
    for (size_t i = 1; i <= MIN_OF(depth, (uint32_t)MOST_GUIDES); i++)
        end = stpcpy(end, lines[(i == depth ? 2 : 0) + tree->walk.above.items[i].is_last]);
    return depth > MOST_GUIDES ? page_format(page, "%s[%" PRIu32 "] ", guides, depth)
                               : page_format(page, "%s", guides);
}

static void add_row(struct tree *tree, const struct profio_node *node)
{
    struct page *page = tree->page;
    const struct profio_event_totals *totals = tree->totals;
    const struct profio_function *function = node->function;
    bool is_new_image =
        node->depth <= tree->callgraph->keys.count ||
        ranking_at(&tree->callgraph->ranking, branch_walk_parent(&tree->walk)->rank)->image !=
            function->image;
    page_cell(page, INK_PLAIN, phrase_percent(page, share_of(node->total.weight, totals->weight)));
    if (!tree->callgraph->of_callers)
        page_cell(page, INK_WARM,
                  node->self.weight
                      ? phrase_percent(page, share_of(node->self.weight, totals->weight))
                      : "");
    page_cell(page, INK_PLAIN, phrase_quantity(page, totals->event, node->total));
    page_cell(
        page, !function_is_rest(function) && !function->stands_for_missing ? INK_PLAIN : INK_DIM,
        page_format(page, "%s%s%s%s", phrase_branch(tree), phrase_function(page, function),
                    function->inlined ? " (inlined)" : "", node->hidden.samples ? " ..." : ""));
    page_cell(page, INK_DIM,
              !is_new_image || function->stands_for_missing || function->task_key
                  ? ""
                  : phrase_image(page, function->image));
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
    const struct profio_tree *whole =
        callgraph_start_walk(tree->callgraph, tree->totals->event->index, &tree->walk);
    struct profio_amount hidden = whole->hidden;
    struct profio_amount past_top = branch_walk_keep_roots(&tree->walk, page->writer->top);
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
    for (const struct profio_node *node;
         writer_goes_on(page->writer) &&
         (node = callgraph_next_node(tree->callgraph, &tree->walk));) {
        add_row(tree, node);
        amount_add(&hidden, node->hidden);
        page_drain(page);
    }
    writer_require(page->writer, branch_walk_end(&tree->walk));
    page_end_table(page);
    write_amount(tree, past_top, "in further trees; --top 0 shows all");
    write_amount(tree, hidden,
                 tree->callgraph->depth == 0
                     ? "in branches below the threshold; --threshold 0 shows all"
                     : "in branches below the threshold or past the depth");
    write_amount(tree, whole->left_out, "left out by --focus or --ignore");
}

void text_write_callgraph(struct profio_writer *writer, const struct profio_callgraph *callgraph)
{
    struct page page = page_start(writer);
    text_know_functions(&page, callgraph->profile);
    text_write_captures(&page, callgraph->profile);
    for (const struct profio_event_totals *totals = NULL;
         (totals = profile_next_selected(callgraph->profile, totals));) {
        struct tree tree = {.page = &page, .callgraph = callgraph, .totals = totals};
        if (text_start_event(&page, totals) && totals->ledger->read > totals->ledger->filtered)
            write_tree(&tree);
    }
    page_free(&page);
}
