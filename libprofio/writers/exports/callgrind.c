/* The callgrind format, also in pmcstat's dialect. Each event is a column.
 *
 * Readers take a function's inclusive cost to be the sum of the calls to it. So a root calls each
 * outermost function, and a chain charges only the outermost of its calls to one function. */
#include <inttypes.h>
#include <string.h>

#include "writers/exports/export.h"
#include "writers/line.h"

#define NONE UINT32_MAX
#define UNKNOWN "???"

/* Self cost at a location if `callee` is NONE, else a call. The root's `function` is NONE. */
struct entry_key {
    uint32_t function, callee, location;
};

/* The columns that an entry has no charge for hold 0. */
struct charge {
    size_t column;
    uint64_t cost;
    const struct charge *earlier; /* or NULL */
};

struct entry {
    uint64_t address;
    uint32_t line;
    uint64_t samples, calls; /* `calls` are exact, from a trace */
    struct charge latest;
};

struct step {
    const struct frame *frame;
    uint32_t location;
};

struct calltree {
    const struct export_job *job;
    bool is_pmcstat; /* which counts samples, and writes each name in full */
    size_t columns;
    struct ranking ranking;
    struct table entries, names;
    VECTOR(void *) sorted;
    VECTOR(struct step) steps;
    uint64_t *costs;                  /* by column, for the entry that is being written */
    const struct stack **last_stacks; /* by id: the latest that called it */
};

static uint64_t cost_of(const struct calltree *tree, const struct stack *stack)
{
    return tree->is_pmcstat ? stack->samples : export_value(tree->job, stack_amount(stack));
}

static uint32_t id_of(const struct calltree *tree, const struct step *step)
{
    return step ? ranking_id(&tree->ranking, BEFORE, step->frame->routine) : NONE;
}

/* Either step may be NULL. NULL when memory runs out. */
static struct entry *entry_for(struct calltree *tree, const struct step *caller,
                               const struct step *callee)
{
    struct entry_key key = {id_of(tree, caller), id_of(tree, callee),
                            caller ? caller->location : NONE};
    bool added;
    struct entry *entry = table_get(&tree->entries, &key, sizeof key, sizeof *entry, &added);
    if (!entry || !added)
        return entry;
    if (key.location != NONE) {
        entry->address = location_at(&tree->job->profile->locations, key.location)->address;
        entry->line = frame_own_line(caller->frame);
    }
    return vector_push(&tree->sorted, entry) ? entry : NULL;
}

/* The columns come in rising order. `entry` is NULL if memory ran out. */
static bool charge(struct calltree *tree, struct entry *entry, size_t column, uint64_t cost)
{
    if (!entry)
        return false;
    if (entry->latest.column != column && entry->latest.cost > 0) {
        struct charge *earlier = arena_take(&tree->entries.arena, sizeof *earlier);
        if (!earlier)
            return false;
        *earlier = entry->latest;
        entry->latest = (struct charge){.earlier = earlier};
    }
    entry->latest.column = column;
    entry->latest.cost += cost;
    return true;
}

static bool add_stack(struct calltree *tree, const struct profio_event *event,
                      const struct stack *stack, size_t column)
{
    const struct profio_profile *profile = tree->job->profile;
    struct frame nothing = {.routine = routine_of_nothing(&profile->routines)};
    tree->steps.count = 0;
    for (size_t i = 0; i < stack_depth(stack); i++)
        for (const struct frame *frame = stack_location(profile, stack, i)->frames; frame;
             frame = frame->outer)
            if (!vector_push(&tree->steps, (struct step){frame, stack_key(stack)->frames[i]}))
                return false;
    if (tree->steps.count == 0 && !vector_push(&tree->steps, (struct step){&nothing, NONE}))
        return false;
    const struct step *steps = tree->steps.items, *caller = NULL;
    for (size_t i = tree->steps.count; i-- > 0; caller = &steps[i]) {
        struct entry *call = entry_for(tree, caller, &steps[i]);
        const struct stack **last = &tree->last_stacks[id_of(tree, &steps[i])];
        if (!charge(tree, call, column, *last == stack ? 0 : cost_of(tree, stack)))
            return false;
        *last = stack;
        call->samples += stack->samples;
        call->calls += event->counts_calls && i == 0 ? stack->samples : 0;
    }
    return charge(tree, entry_for(tree, caller, NULL), column, cost_of(tree, stack));
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = *(void *const *)left, *b = *(void *const *)right;
    const struct entry_key *a_key = table_key(a), *b_key = table_key(b);
    int order = COMPARE((uint32_t)(a_key->function + 1), (uint32_t)(b_key->function + 1));
    order = order ? order : COMPARE((uint32_t)(a_key->callee + 1), (uint32_t)(b_key->callee + 1));
    order = order ? order : COMPARE(a->address, b->address);
    return order ? order : COMPARE(a->line, b->line);
}

enum name_kind {
    NAME_OBJECT,
    NAME_FILE,
    NAME_NO_FILE, /* has the image's name, or namesakes in two images would be taken for one */
    NAME_FUNCTION
};

static void put_name(struct calltree *tree, const char *field, enum name_kind kind,
                     const char *name)
{
    struct profio_writer *writer = tree->job->writer;
    uintptr_t key[] = {kind, (uintptr_t)name};
    bool added = true;
    const void *known =
        tree->is_pmcstat ? NULL : table_get(&tree->names, key, sizeof key, 0, &added);
    fprintf(writer->stream, "%s=", field);
    if (known)
        fprintf(writer->stream, "(%" PRIu32 ")%s", table_index(known) + 1, added ? " " : "");
    if (!known || added)
        fprintf(writer->stream, "%s%s", kind == NAME_NO_FILE ? UNKNOWN : "",
                writer_one_line(writer, name));
    fputc('\n', writer->stream);
}

static void put_function(struct calltree *tree, uint32_t id, bool is_callee)
{
    const struct routine *routine = id == NONE ? NULL : ranking_at(&tree->ranking, id);
    const char *file = routine ? source_line_path(routine->definition) : NULL;
    const char *image = routine ? routine_image(routine) : NULL;
    put_name(tree, is_callee ? "cob" : "ob", NAME_OBJECT, image ? image : UNKNOWN);
    put_name(tree, is_callee ? "cfi" : "fl", file ? NAME_FILE : NAME_NO_FILE,
             file                         ? file
             : image && !tree->is_pmcstat ? image
                                          : "");
    put_name(tree, is_callee ? "cfn" : "fn", NAME_FUNCTION,
             routine            ? routine->label
             : tree->is_pmcstat ? "root"
                                : "[root]");
}

static void put_entry(struct calltree *tree, const struct entry *entry)
{
    struct profio_writer *writer = tree->job->writer;
    const struct entry_key *key = table_key(entry);
    if (key->callee != NONE) {
        const struct routine *callee = ranking_at(&tree->ranking, key->callee);
        put_function(tree, key->callee, true);
        fprintf(writer->stream, "calls=%" PRIu64 " 0x%" PRIx64 " %" PRIu32 "\n",
                entry->calls ? entry->calls : entry->samples,
                callee->function ? callee->function->address : 0, callee->definition.number);
    }
    memset(tree->costs, 0, tree->columns * sizeof *tree->costs);
    for (const struct charge *each = &entry->latest; each; each = each->earlier)
        tree->costs[each->column] = each->cost;
    line_put_hex(writer, "0x", entry->address);
    line_put_decimal(writer, " ", entry->line);
    for (size_t i = 0; i < tree->columns; i++)
        line_put_decimal(writer, " ", tree->costs[i]);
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
    for (const struct profile_event *event = NULL;
         (event = profile_next_sampled(tree->job->profile, event));) {
        uint64_t total = 0;
        for (const struct stack *stack = event->stacks; stack; stack = stack->next)
            total += cost_of(tree, stack);
        fprintf(stream, " %" PRIu64, total);
    }
    fputs(tree->columns ? "\n" : " 0\n", stream);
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
        ok = name != NULL;
        if (ok && !tree->is_pmcstat)
            fprintf(writer->stream, "event: %s : %s\n", name,
                    writer_one_line(writer, event->event.name));
    }
    fputs("events:", writer->stream);
    for (size_t i = 0; i < table_count(&taken); i++)
        fprintf(writer->stream, " %s", (const char *)table_key(table_at(&taken, i)));
    fputs(tree->columns ? "\n" : " samples\n", writer->stream);
    table_free(&taken);
    put_totals(tree, "summary:");
    return ok;
}

static bool gather(struct calltree *tree)
{
    const struct profio_profile *profile = tree->job->profile;
    tree->columns = export_count_events(profile);
    tree->costs = calloc(tree->columns + 1, sizeof *tree->costs);
    tree->last_stacks = calloc(table_count(&profile->routines), sizeof *tree->last_stacks);
    bool ok =
        tree->costs && tree->last_stacks && ranking_make(&tree->ranking, profile, LIKE_ITSELF);
    size_t column = 0;
    for (const struct profile_event *event = NULL; (event = profile_next_sampled(profile, event));
         column++)
        for (const struct stack *stack = event->stacks; ok && stack; stack = stack->next)
            ok = add_stack(tree, &event->event, stack, column);
    vector_sort(&tree->sorted, compare_entries);
    return ok;
}

static void put_entries(struct calltree *tree)
{
    const struct entry_key *last = NULL;
    for (size_t i = 0; i < tree->sorted.count && writer_goes_on(tree->job->writer); i++) {
        const struct entry_key *key = table_key(tree->sorted.items[i]);
        if (!last || key->function != last->function)
            put_function(tree, key->function, false);
        put_entry(tree, tree->sorted.items[i]);
        last = key;
    }
    if (!tree->is_pmcstat)
        put_totals(tree, "totals:");
}

static enum profio_status write_calltree(const struct export_job *job, bool is_pmcstat)
{
    struct calltree tree = {.job = job, .is_pmcstat = is_pmcstat};
    enum profio_status status = export_outcome(job, gather(&tree));
    if (status == PROFIO_OK)
        status = export_check_columns(job, tree.sorted.count, "places and calls");
    if (status == PROFIO_OK)
        status = export_outcome(job, put_header(&tree));
    if (status == PROFIO_OK)
        put_entries(&tree);
    ranking_free(&tree.ranking);
    table_free(&tree.entries);
    table_free(&tree.names);
    free(tree.sorted.items);
    free(tree.steps.items);
    free(tree.costs);
    free(tree.last_stacks);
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

const struct syntax callgrind_syntax = {.name = "callgrind", .profile = export_callgrind};
const struct syntax pmcstat_calltree_syntax = {.name = "pmcstat-calltree",
                                               .profile = export_calltree};
