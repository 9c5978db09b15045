/* What `pmcstat -G` prints: a tree of callers for each sampled function. */
#include <inttypes.h>

#include "views/calls/branches.h"
#include "views/calls/paths.h"
#include "writers/exports/export.h"

#define NO_CALLER UINT32_MAX

enum {
    COUNT_WIDTH = 12,
    LONG_CHAIN = 1024,     /* more than hwpmc records */
    MOST_INDENT_MIB = 1024 /* for all chains that are longer */
};

/* The functions' ranks are followed by one for each location, for those with no name. */
struct graph {
    const struct export_job *job;
    struct ranking ranking;
    struct branches branches;
    uint64_t samples;
};

/* Like pmcstat, it drops the junk that a walk finds beyond the outermost frame. */
static bool add_stack(const struct graph *graph, struct paths *paths, const struct stack *stack)
{
    const struct profio_profile *profile = graph->job->profile;
    size_t depth = stack_depth(stack), limit = graph->job->options.depth;
    while (depth > 1 && stack_location(profile, stack, depth - 1)->image == NO_ID)
        depth--;
    paths->chain.count = 0;
    bool ok = depth > 0 || paths_trace(paths, stack);
    for (size_t i = 0; ok && i < depth && (!limit || i < limit); i++) {
        const struct location *location = stack_location(profile, stack, i);
        ok = vector_push(&paths->chain,
                         location->naming == NAMED
                             ? graph->ranking.ranks[location->function]
                             : (uint32_t)graph->ranking.functions.count + location->without_site);
    }
    return ok && paths_add(paths, paths->chain.items, paths->chain.count,
                           (struct profio_amount){stack->samples, stack->samples});
}

/* stackcollapse-pmc.pl counts only lines with no children, so a chain that ends where others go on
 * gets a line of its own. */
static bool add_event(struct graph *graph, const struct profile_event *event)
{
    struct paths plain = paths_start(graph->job->profile, &graph->ranking, KEEP_UNRESOLVED);
    bool ok = true;
    for (const struct stack *stack = event->stacks; ok && stack; stack = stack->next)
        ok = add_stack(graph, &plain, stack);
    ok = ok && paths_sort(&plain);
    for (size_t i = 0; ok && i < plain.sorted.count; i++) {
        const struct path *path = plain.sorted.items[i];
        bool goes_on = i + 1 < plain.sorted.count &&
                       path_overlap(plain.sorted.items[i + 1], path) == path_length(path);
        plain.chain.count = 0;
        for (size_t j = 0; ok && j < path_length(path); j++)
            ok = vector_push(&plain.chain, path_ranks(path)[j]);
        ok = ok && (!goes_on || vector_push(&plain.chain, NO_CALLER)) &&
             branches_add(&graph->branches, plain.chain.items, plain.chain.count, path->self);
    }
    graph->samples = plain.whole.samples;
    paths_free(&plain);
    return ok;
}

/* `image` is that of the line before, and gets this one's. */
static void put_name(const struct graph *graph, const struct branch *branch, const char **image)
{
    struct profio_writer *writer = graph->job->writer;
    size_t functions = graph->ranking.functions.count;
    if (branch->rank == NO_CALLER) {
        fputs("[no-caller]", writer->stream);
        return;
    }
    const struct location *location =
        branch->rank < functions
            ? NULL
            : profile_location(graph->job->profile, branch->rank - (uint32_t)functions);
    const struct profio_function *function = location
                                                 ? location_function(graph->job->profile, location)
                                                 : ranking_at(&graph->ranking, branch->rank);
    if (function->symbol)
        fputs(writer_one_line(writer, function->symbol), writer->stream);
    else
        fprintf(writer->stream, "0x%" PRIx64, location ? location->address : 0);
    const char *path = function->image ? function->image : "[unknown]";
    if (branch->node.depth == 0 || text_compare(path, *image) != 0)
        fprintf(writer->stream, " @ %s", writer_one_line(writer, path));
    *image = path;
}

static bool put_event(struct graph *graph, const struct profile_event *event)
{
    struct profio_writer *writer = graph->job->writer;
    const char *image = NULL;
    fprintf(writer->stream, "@ %s [%" PRIu64 " samples]\n",
            writer_one_line(writer, event->event.name), graph->samples);
    struct branch_walk walk;
    branch_walk_start(&walk, &graph->branches);
    while (writer_goes_on(writer) && branch_walk_next(&walk)) {
        const struct profio_node *node = &walk.branch.node;
        uint64_t count = node->total.samples;
        uint64_t whole =
            node->depth ? branch_walk_parent(&walk)->node.total.samples : graph->samples;
        int depth = (int)node->depth;
        fprintf(writer->stream, "%s%*s", depth ? "" : "\n", depth, "");
        if (count == whole)
            fputs("100.0% ", writer->stream);
        else
            fprintf(writer->stream, "%05.2f%% ", 100.0 * (double)count / (double)whole);
        int width = fprintf(writer->stream, " [%" PRIu64 "] ", count);
        fprintf(writer->stream, "%*s", MAX_OF(COUNT_WIDTH - width, 0) + depth, "");
        put_name(graph, &walk.branch, &image);
        fputc('\n', writer->stream);
    }
    fputc('\n', writer->stream);
    return branch_walk_end(&walk);
}

/* A line is indented twice by its depth, so a chain takes the square of its length in spaces. */
static enum profio_status check_indents(const struct export_job *job)
{
    const struct table *stacks = &job->profile->stacks;
    size_t limit = job->options.depth ? job->options.depth : SIZE_MAX;
    uint64_t spaces = 0;
    for (size_t i = 0; limit > LONG_CHAIN && i < table_count(stacks); i++) {
        uint64_t depth = MIN_OF(stack_depth(table_at(stacks, i)), limit);
        spaces += depth > LONG_CHAIN ? depth * depth : 0;
    }
    if (spaces <= (uint64_t)MOST_INDENT_MIB << 20)
        return PROFIO_OK;
    return fail(job->error, PROFIO_ERROR_LIMIT, NULL,
                "the chains are so deep that their indents would take more than %d MiB; give -z "
                "%d or less",
                MOST_INDENT_MIB, LONG_CHAIN);
}

static enum profio_status export_graph(const struct export_job *job)
{
    enum profio_status status = check_indents(job);
    if (status != PROFIO_OK)
        return status;
    struct graph graph = {.job = job};
    bool ok = ranking_init(&graph.ranking, job->profile, RANK_EACH);
    for (const struct profile_event *event = NULL;
         ok && (event = profile_next_sampled(job->profile, event));) {
        graph.branches = (struct branches){0};
        ok = add_event(&graph, event) && put_event(&graph, event);
        branches_free(&graph.branches);
    }
    ranking_free(&graph.ranking);
    return fail_memory_unless(ok, job->error);
}

const struct result_writers pmcstat_graph_writers = {.export_profile = export_graph};
