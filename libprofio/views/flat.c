#include "views/flat.h"

#include "base/error.h"
#include "base/text.h"
#include "views/statistics.h"

/* What tells one row from another. Names are interned or belong to one image, so their pointers
 * identify them. */
struct row_key {
    uint64_t address, has_address, offset, line;
    int64_t pid, tid, cpu;
    const char *function, *image, *comm, *thread_name;
    const char *file, *inlined;
};

struct row_tally {
    struct profio_row row;
    double squared_weights;
    uint64_t hot_weight;
    const struct stack *last_stack; /* counts a row once in a chain */
};

struct profio_flat {
    struct table tallies;
    VECTOR(void *) sorted;
};

struct grouping {
    const struct profio_profile *profile;
    struct profio_flat *flat;
    enum profio_by by;
    /* By location, filled as they are met: the rows that it counts for, innermost
     * first and ending with NULL. */
    struct row_tally ***tallies_of;
    struct table lines; /* struct line_key, to struct line_tally */
};

struct line_key {
    uint64_t tally, file, line;
};

struct line_tally {
    uint64_t samples, weight;
};

static const struct row_key no_key = {
    .pid = PROFIO_UNKNOWN, .tid = PROFIO_UNKNOWN, .cpu = PROFIO_UNKNOWN};

static bool groups_tasks(enum profio_by by)
{
    return by == PROFIO_BY_PROCESS || by == PROFIO_BY_THREAD || by == PROFIO_BY_CPU;
}

static struct row_key key_of_context(const struct context *context, enum profio_by by)
{
    struct row_key key = no_key;
    if (by == PROFIO_BY_CPU) {
        key.cpu = context->cpu;
        return key;
    }
    key.pid = context->pid;
    key.comm = context->comm;
    if (by == PROFIO_BY_THREAD) {
        key.tid = context->tid;
        key.thread_name = context->thread_name;
    }
    return key;
}

static struct row_tally *tally_for_key(struct profio_flat *flat, struct row_key key, bool *added)
{
    struct row_tally *tally = table_get(&flat->tallies, &key, sizeof key, sizeof *tally, added);
    if (!tally || !*added)
        return tally;
    tally->row = (struct profio_row){.image = key.image,
                                     .address = key.address,
                                     .has_address = key.has_address,
                                     .offset = key.offset,
                                     .pid = key.pid,
                                     .tid = key.tid,
                                     .cpu = key.cpu,
                                     .comm = key.comm,
                                     .thread_name = key.thread_name,
                                     .line = PROFIO_UNKNOWN,
                                     .hot_line = PROFIO_UNKNOWN};
    return vector_push(&flat->sorted, tally) ? tally : NULL;
}

static struct row_tally *describe(struct row_tally *tally, const char *name, const char *symbol,
                                  struct source_line line)
{
    tally->row.function = name;
    tally->row.symbol = symbol;
    tally->row.file = source_line_path(line);
    tally->row.line = source_line_number(line);
    return tally;
}

static struct row_key key_in_image(const struct location *location)
{
    struct row_key key = no_key;
    key.image = location->image ? location->image->name : NULL;
    return key;
}

static struct row_tally *function_tally(struct grouping *grouping, const struct location *location)
{
    struct row_key key = key_in_image(location);
    const struct function *function = grouping->by == PROFIO_BY_IMAGE ? NULL : location->function;
    if (function) {
        key.function = function->name;
        key.address = function->address;
        key.has_address = true;
    }
    bool by_address = grouping->by == PROFIO_BY_ADDRESS, added;
    if (by_address) {
        key.offset = function ? location->address - function->address : 0;
        key.address = location->address;
        key.has_address = true;
    }
    struct row_tally *tally = tally_for_key(grouping->flat, key, &added);
    if (!tally || !function || (!added && tally->row.file))
        return tally;
    return describe(tally, location->name, function->name,
                    by_address                       ? location->position.line
                    : grouping->by == PROFIO_BY_LINE ? (struct source_line){0}
                                                     : location->definition);
}

/* Each unit has its own entry for a function in a header, so its name and place identify it. */
static struct row_tally *inlined_tally(struct grouping *grouping, const struct location *location,
                                       const struct scope *scope)
{
    struct row_key key = key_in_image(location);
    key.inlined = table_intern(&location->image->found.image->context->strings, scope->symbol);
    key.file = scope->declared.file ? scope->declared.file->identity : NULL;
    key.line = scope->declared.number;
    bool added;
    struct row_tally *tally = key.inlined ? tally_for_key(grouping->flat, key, &added) : NULL;
    if (!tally || !added)
        return tally;
    tally->row.inlined = true;
    return describe(tally, scope->name, scope->symbol, scope->declared);
}

static struct row_tally *line_tally(struct grouping *grouping, const struct location *location,
                                    struct source_line line)
{
    if (!source_line_is_known(line))
        return function_tally(grouping, location);
    struct row_key key = no_key;
    key.file = line.file->identity;
    key.line = line.number;
    bool added;
    struct row_tally *tally = tally_for_key(grouping->flat, key, &added);
    if (!tally)
        return NULL;
    const char *symbol = location->function ? location->function->name : NULL;
    if (added)
        describe(tally, location->name, symbol, line)->row.image = location->image->name;
    if (tally->row.symbol != symbol)
        tally->row.function = tally->row.symbol = NULL;
    if (tally->row.image != location->image->name)
        tally->row.image = NULL;
    return tally;
}

static struct row_tally **list_tallies(struct grouping *grouping, const struct location *location)
{
    bool by_line = grouping->by == PROFIO_BY_LINE;
    bool expands =
        grouping->profile->expands_inlines && (by_line || grouping->by == PROFIO_BY_FUNCTION);
    const struct scope *innermost = expands ? location->position.scope : NULL;
    size_t count = 2;
    for (const struct scope *scope = innermost; scope && scope->outer; scope = scope->outer)
        count++;
    struct row_tally **list = arena_alloc(&grouping->lines.arena, count * sizeof *list),
                     **next = list;
    if (!list || (by_line && !(*next++ = line_tally(grouping, location, location->position.line))))
        return NULL;
    for (const struct scope *scope = innermost; scope && scope->outer; scope = scope->outer) {
        if (!by_line && !scope->symbol)
            continue;
        *next = by_line ? line_tally(grouping, location, scope->called)
                        : inlined_tally(grouping, location, scope);
        if (!*next++)
            return NULL;
    }
    return by_line || (*next = function_tally(grouping, location)) ? list : NULL;
}

/* `number` is that of a location. NULL when memory runs out. */
static struct row_tally **tallies_for(struct grouping *grouping, uint32_t number)
{
    if (!grouping->tallies_of[number])
        grouping->tallies_of[number] =
            list_tallies(grouping, location_at(&grouping->profile->locations, number));
    return grouping->tallies_of[number];
}

static bool charge(struct row_tally *tally, const struct stack *stack, bool innermost)
{
    if (!tally)
        return false;
    if (innermost) {
        tally->row.self_samples += stack->samples;
        tally->row.self += stack->weight;
        tally->squared_weights += stack->squared_weights;
    }
    if (tally->last_stack != stack) {
        tally->row.total_samples += stack->samples;
        tally->row.total += stack->weight;
        tally->last_stack = stack;
    }
    return true;
}

/* Of two lines with one weight, the earlier wins. */
static bool charge_line(struct grouping *grouping, struct row_tally *tally,
                        const struct stack *stack)
{
    const struct location *location =
        location_at(&grouping->profile->locations, stack_key(stack)->frames[0]);
    struct source_line line = location->position.line;
    if (!source_line_is_known(line) || !tally->row.function || location->kind == FUNCTION_START)
        return true;
    struct line_key key = {(uintptr_t)tally, (uintptr_t)line.file->identity, line.number};
    struct line_tally *sum = table_get(&grouping->lines, &key, sizeof key, sizeof *sum, NULL);
    if (!sum)
        return false;
    sum->samples += stack->samples;
    sum->weight += stack->weight;
    struct profio_row *row = &tally->row;
    if (!row->hot_file || sum->weight > tally->hot_weight ||
        (sum->weight == tally->hot_weight && line.number <= row->hot_line)) {
        tally->hot_weight = sum->weight;
        row->hot_samples = sum->samples;
        row->hot_file = line.file->path;
        row->hot_line = line.number;
    }
    return true;
}

static bool add_stack(struct grouping *grouping, const struct stack *stack)
{
    const struct stack_key *key = stack_key(stack);
    size_t depth = stack_depth(stack);
    if (groups_tasks(grouping->by) || depth == 0) {
        struct row_key row =
            groups_tasks(grouping->by)
                ? key_of_context(context_at(grouping->profile, key->context), grouping->by)
                : no_key;
        bool added;
        return charge(tally_for_key(grouping->flat, row, &added), stack, true);
    }
    for (size_t i = 0; i < depth; i++) {
        struct row_tally **tallies = tallies_for(grouping, key->frames[i]);
        if (!tallies || (i == 0 && grouping->by == PROFIO_BY_FUNCTION &&
                         !charge_line(grouping, tallies[0], stack)))
            return false;
        for (size_t j = 0; tallies[j]; j++)
            charge(tallies[j], stack, i == 0 && j == 0);
    }
    return true;
}

static void set_shares(struct row_tally *tally, struct weight_sums whole, bool sampled)
{
    struct profio_row *row = &tally->row;
    if (whole.weights > 0) {
        row->self_share = (double)row->self / whole.weights;
        row->total_share = (double)row->total / whole.weights;
    }
    row->self_ci95[0] = row->self_ci95[1] = row->self_share;
    if (sampled)
        share_interval((struct weight_sums){(double)row->self, tally->squared_weights}, whole,
                       row->self_ci95);
}

static int compare_rows(const void *left, const void *right)
{
    const struct profio_row *a = *(void *const *)left, *b = *(void *const *)right;
    int order = a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(b->total, a->total);
    order = order ? order : text_compare(a->function, b->function);
    order = order ? order : text_compare(a->image, b->image);
    order = order ? order : text_compare(a->file, b->file);
    order = order ? order : COMPARE(a->line, b->line);
    order = order ? order : COMPARE(a->address, b->address);
    order = order ? order : COMPARE(a->has_address, b->has_address);
    order = order ? order : COMPARE(a->offset, b->offset);
    order = order ? order : COMPARE(a->pid, b->pid);
    order = order ? order : COMPARE(a->tid, b->tid);
    order = order ? order : COMPARE(a->cpu, b->cpu);
    order = order ? order : text_compare(a->comm, b->comm);
    return order ? order : text_compare(a->thread_name, b->thread_name);
}

static bool fill(struct profio_flat *flat, const struct profio_profile *profile,
                 const struct profile_event *event, enum profio_by by)
{
    struct grouping grouping = {.profile = profile, .flat = flat, .by = by};
    grouping.tallies_of =
        calloc(table_count(&profile->locations.distinct) + 1, sizeof *grouping.tallies_of);
    struct weight_sums whole = {(double)event->totals.weight, 0};
    bool ok = grouping.tallies_of != NULL;
    for (const struct stack *stack = event->stacks; ok && stack; stack = stack->next) {
        whole.squares += stack->squared_weights;
        ok = add_stack(&grouping, stack);
    }
    free(grouping.tallies_of);
    table_free(&grouping.lines);
    for (size_t i = 0; i < flat->sorted.count; i++)
        set_shares(flat->sorted.items[i], whole, event->event.sampled);
    vector_sort(&flat->sorted, compare_rows);
    return ok;
}

enum profio_status profio_flat_create(const struct profio_profile *profile, size_t event,
                                      enum profio_by by, struct profio_flat **flat,
                                      struct profio_error *error)
{
    *flat = NULL;
    enum profio_status status = profile_check_finished(profile, error);
    if (status != PROFIO_OK)
        return status;
    if (event >= table_count(&profile->events) || (unsigned)by > PROFIO_BY_LINE)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "no such event or grouping");
    if (groups_tasks(by) && profile->merges_tasks)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "the profile has merged its processes, threads and CPUs");
    if (by == PROFIO_BY_LINE && !profile->reads_lines)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the profile has not read its lines");
    *flat = calloc(1, sizeof **flat);
    if (*flat && fill(*flat, profile, table_at(&profile->events, event), by))
        return PROFIO_OK;
    profio_flat_free(*flat);
    *flat = NULL;
    return fail_memory(error);
}

const struct profio_row *profio_flat_row(const struct profio_flat *flat, size_t index)
{
    return index < flat->sorted.count ? flat->sorted.items[index] : NULL;
}

struct bytes flat_row_key(const struct profio_row *row)
{
    return (struct bytes){table_key(row), table_key_size(row)};
}

double flat_row_squares(const struct profio_row *row)
{
    return ((const struct row_tally *)row)->squared_weights;
}

void profio_flat_free(struct profio_flat *flat)
{
    if (!flat)
        return;
    table_free(&flat->tallies);
    free(flat->sorted.items);
    free(flat);
}
