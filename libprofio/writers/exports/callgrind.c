/* The callgrind format, also in pmcstat's dialect. Each event is a column. */
#include <inttypes.h>
#include <string.h>

#include "views/calls/edges.h"
#include "writers/core/line.h"
#include "writers/exports/export.h"

#define UNKNOWN "???"

struct calltree {
    const struct export_job *job;
    bool is_pmcstat; /* which counts samples, and writes each name in full */
    struct edges edges;
    struct table names, name_pointers;
    VECTOR(size_t) columns; /* the events that have one */
    uint64_t *costs;        /* by event, for the edge that is being written */
};

static uint64_t cost_of(const struct calltree *tree, struct profio_amount amount)
{
    return tree->is_pmcstat ? amount.samples : export_value(tree->job, amount);
}

enum name_kind {
    NAME_OBJECT,
    NAME_FILE,
    NAME_NO_FILE, /* has the image's name, or namesakes in two images would be taken for one */
    NAME_FUNCTION
};

/* Returns the entry that numbers the name, or NULL when memory runs out. A long name that many
 * edges have is read only once. */
static const void *number_name(struct calltree *tree, enum name_kind kind, const char *name,
                               bool *added)
{
    uintptr_t key[] = {kind, (uintptr_t)name};
    const void **known = table_get(&tree->name_pointers, key, sizeof key, sizeof *known, added);
    const char *text =
        known && *added ? arena_format(&tree->names.arena, "%d%s", kind, name) : NULL;
    if (text)
        *known = table_get(&tree->names, text, strlen(text), 0, added);
    return known ? *known : NULL;
}

static void put_name(struct calltree *tree, const char *field, enum name_kind kind,
                     const char *name)
{
    struct profio_writer *writer = tree->job->writer;
    bool added = true;
    const void *known = tree->is_pmcstat ? NULL : number_name(tree, kind, name, &added);
    writer_require(writer, known || tree->is_pmcstat);
    fprintf(writer->stream, "%s=", field);
    if (known)
        fprintf(writer->stream, "(%" PRIu32 ")%s", table_index(known) + 1, added ? " " : "");
    if (!known || added)
        fprintf(writer->stream, "%s%s", kind == NAME_NO_FILE ? UNKNOWN : "",
                writer_one_line(writer, name));
    fputc('\n', writer->stream);
}

static void put_function(struct calltree *tree, uint32_t rank, bool is_callee)
{
    const struct profio_function *function =
        rank == NO_ID ? NULL : ranking_at(&tree->edges.ranking, rank);
    const char *file = function ? function->file : NULL, *image = function ? function->image : NULL;
    put_name(tree, is_callee ? "cob" : "ob", NAME_OBJECT, image ? image : UNKNOWN);
    put_name(tree, is_callee ? "cfi" : "fl", file ? NAME_FILE : NAME_NO_FILE,
             file                         ? file
             : image && !tree->is_pmcstat ? image
                                          : "");
    put_name(tree, is_callee ? "cfn" : "fn", NAME_FUNCTION,
             function           ? function->label
             : tree->is_pmcstat ? "root"
                                : "[root]");
}

static void put_edge(struct calltree *tree, const struct edge *edge)
{
    struct profio_writer *writer = tree->job->writer;
    if (edge->callee != NO_ID) {
        const struct profio_function *callee = ranking_at(&tree->edges.ranking, edge->callee);
        put_function(tree, edge->callee, true);
        fprintf(writer->stream, "calls=%" PRIu64 " 0x%" PRIx64 " %" PRIu32 "\n",
                edge->calls ? edge->calls : edge->samples, callee->address,
                function_definition(callee).number);
    }
    for (const struct edge_cost *cost = &edge->cost; cost; cost = cost->next)
        tree->costs[cost->event] = cost_of(tree, cost->amount);
    line_put_hex(writer, "0x", edge->address);
    line_put_decimal(writer, " ", edge->line);
    for (size_t i = 0; i < tree->columns.count; i++) {
        line_put_decimal(writer, " ", tree->costs[tree->columns.items[i]]);
        tree->costs[tree->columns.items[i]] = 0;
    }
    line_end(writer);
}

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* A letter, and then letters and digits; pmcstat adds underscores. NULL when memory runs out. */
static const char *column_name(struct calltree *tree, struct table *taken, const char *name,
                               size_t column)
{
    char *text = tree->is_pmcstat
                     ? arena_format(&taken->arena, "%s_%zu", name, column)
                     : arena_format(&taken->arena, "%s%s", is_letter(*name) ? "" : "E", name);
    if (!text)
        return NULL;
    char *end = text;
    for (const char *c = text; *c; c++)
        if (is_letter(*c) || (*c >= '0' && *c <= '9'))
            *end++ = *c;
        else if (tree->is_pmcstat)
            *end++ = '_';
    *end = '\0';
    while (text && table_find(taken, text, strlen(text)))
        text = arena_format(&taken->arena, "%sx%zu", text, column);
    return text ? table_intern(taken, text) : NULL;
}

static void put_totals(struct calltree *tree, const char *field)
{
    FILE *stream = tree->job->writer->stream;
    fputs(field, stream);
    for (size_t i = 0; i < tree->columns.count; i++) {
        const struct profile_event *event =
            profile_event(tree->job->profile, tree->columns.items[i]);
        fprintf(stream, " %" PRIu64,
                cost_of(tree, (struct profio_amount){event->ledger.read - event->ledger.filtered,
                                                     event->totals.weight}));
    }
    fputs(tree->columns.count ? "\n" : " 0\n", stream);
}

static bool put_header(struct calltree *tree)
{
    struct profio_writer *writer = tree->job->writer;
    fputs(tree->is_pmcstat ? "version: 1\ncreator: pmcstat\n"
                           : "# callgrind format\nversion: 1\ncreator: profio " PROFIO_VERSION "\n",
          writer->stream);
    fputs("positions: instr line\n", writer->stream);
    struct table taken = {0};
    bool ok = true;
    for (const struct profile_event *event = NULL;
         ok && (event = profile_next_sampled(tree->job->profile, event));) {
        const char *name = column_name(tree, &taken, event->event.name, table_count(&taken));
        ok = name && vector_push(&tree->columns, event->event.index);
        if (ok && !tree->is_pmcstat)
            fprintf(writer->stream, "event: %s : %s\n", name,
                    writer_one_line(writer, event->event.name));
    }
    fputs("events:", writer->stream);
    for (size_t i = 0; i < table_count(&taken); i++)
        fprintf(writer->stream, " %s", (const char *)table_key(table_at(&taken, i)));
    fputs(tree->columns.count ? "\n" : " samples\n", writer->stream);
    table_free(&taken);
    put_totals(tree, "summary:");
    return ok;
}

static void put_edges(struct calltree *tree)
{
    const struct edge *last = NULL;
    for (size_t i = 0; i < tree->edges.sorted.count && writer_goes_on(tree->job->writer); i++) {
        const struct edge *edge = tree->edges.sorted.items[i];
        if (!last || edge->caller != last->caller)
            put_function(tree, edge->caller, false);
        put_edge(tree, edge);
        last = edge;
    }
    if (!tree->is_pmcstat)
        put_totals(tree, "totals:");
}

static enum profio_status write_calltree(const struct export_job *job, bool is_pmcstat)
{
    struct calltree tree = {.job = job,
                            .is_pmcstat = is_pmcstat,
                            .costs = calloc(job->profile->events.count + 1, sizeof *tree.costs)};
    enum profio_status status =
        fail_memory_unless(edges_init(&tree.edges, job->profile) && tree.costs, job->error);
    if (status == PROFIO_OK)
        status = export_check_columns(job, tree.edges.sorted.count, "places and calls");
    if (status == PROFIO_OK)
        status = fail_memory_unless(put_header(&tree), job->error);
    if (status == PROFIO_OK)
        put_edges(&tree);
    edges_free(&tree.edges);
    table_free(&tree.names);
    table_free(&tree.name_pointers);
    free(tree.columns.items);
    free(tree.costs);
    return status;
}

static enum profio_status export_callgrind(const struct export_job *job)
{
    return write_calltree(job, false);
}

static enum profio_status export_calltree(const struct export_job *job)
{
    return write_calltree(job, true);
}

const struct result_writers callgrind_writers = {.export_profile = export_callgrind};
const struct result_writers pmcstat_calltree_writers = {.export_profile = export_calltree};
