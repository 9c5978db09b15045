#include "views/flat/flat.h"

#include "base/error.h"
#include "base/text.h"
#include "views/core/cost.h"
#include "views/core/location_map.h"
#include "views/core/statistics.h"

/* What tells one row from another. Names are interned or belong to one image, so their pointers
 * identify them. */
struct row_key {
    uint64_t address, has_address, line;
    int64_t pid, tid, cpu;
    const struct profio_function *function;
    const char *image, *comm, *thread_name, *file, *tags;
};

struct row_tally {
    struct profio_row row;
    const struct profio_function *function;
    const struct profio_function *first_function; /* by line */
    double squared_weights;
    uint64_t hot_weight;
    uint32_t rank;     /* 0 without a ranking */
    uint8_t line_kind; /* by address: the enum address_kind of the location that gave its line */
};

struct profio_flat {
    struct table tallies;
    VECTOR(void *) sorted;
};

struct line_tally {
    uint64_t samples, weight;
};

#define NO_ROW UINT32_MAX

/* A row that a location counts for. */
struct link {
    uint32_t row;  /* its number plus 1, or NO_ROW; 0 until the location is met */
    uint32_t next; /* in `further_links`, plus 1; or 0 */
};

struct row_cost {
    struct profio_cost cost;
    double squared_weights;
    const struct stack *last_stack;
};

/* The arrays that every frame touches are small, so that they stay in the cache. */
struct grouping {
    const struct profio_profile *profile;
    struct profio_flat *flat;
    enum profio_by by;
    const struct ranking *ranking; /* or NULL */
    VECTOR(struct row_cost) costs; /* by row */
    struct location_map links;     /* of struct link: its innermost row */
    VECTOR(struct link) further_links;
    struct location_map selves; /* of struct line_tally */
    VECTOR(uint32_t) sampled;   /* the locations that have those */
    struct table lines;         /* struct line_key, to struct line_tally */
};

struct line_key {
    uint64_t tally, file, line;
};

static const struct row_key no_key = {
    .pid = PROFIO_UNKNOWN, .tid = PROFIO_UNKNOWN, .cpu = PROFIO_UNKNOWN};

static bool groups_tasks(enum profio_by by)
{
    return by == PROFIO_BY_PROCESS || by == PROFIO_BY_THREAD || by == PROFIO_BY_CPU ||
           by == PROFIO_BY_TAGS;
}

static struct row_key key_of_task(const struct profio_profile *profile, const struct stack *stack,
                                  enum profio_by by)
{
    const struct context *context = stack_context(profile, stack);
    const struct profio_thread *thread = context_thread(profile, context);
    struct row_key key = no_key;
    key.cpu = by == PROFIO_BY_CPU ? context->cpu : PROFIO_UNKNOWN;
    key.tags = by == PROFIO_BY_TAGS ? context->tags : NULL;
    if (by == PROFIO_BY_CPU || by == PROFIO_BY_TAGS)
        return key;
    key.pid = thread->pid;
    key.comm = thread->comm;
    if (by == PROFIO_BY_THREAD) {
        key.tid = thread->tid;
        key.thread_name = thread->name;
    }
    return key;
}

static struct row_tally *tally_for_key(struct grouping *grouping, struct row_key key, bool *added)
{
    struct profio_flat *flat = grouping->flat;
    struct row_tally *tally = table_get(&flat->tallies, &key, sizeof key, sizeof *tally, added);
    if (!tally || !*added)
        return tally;
    tally->row = (struct profio_row){.image = key.image,
                                     .address = key.address,
                                     .has_address = key.has_address,
                                     .pid = key.pid,
                                     .tid = key.tid,
                                     .cpu = key.cpu,
                                     .comm = key.comm,
                                     .thread_name = key.thread_name,
                                     .tags = key.tags,
                                     .line = PROFIO_UNKNOWN,
                                     .hot_line = PROFIO_UNKNOWN};
    return vector_push(&flat->sorted, tally) && vector_push(&grouping->costs, (struct row_cost){0})
               ? tally
               : NULL;
}

static void name_row(struct profio_row *row, const struct profio_function *function)
{
    row->function = function->name;
    row->symbol = function->symbol;
    row->other_names = function->other_names;
    row->other_name_count = function->other_name_count;
}

static struct row_tally *describe(struct row_tally *tally, const struct profio_function *function,
                                  struct source_line line)
{
    name_row(&tally->row, function);
    tally->row.file = source_line_path(line);
    tally->row.line = source_line_number(line);
    return tally;
}

static struct row_tally *function_tally(struct grouping *grouping,
                                        const struct profio_function *function)
{
    uint32_t rank = grouping->ranking ? grouping->ranking->ranks[function->id] : 0;
    function = grouping->ranking ? ranking_at(grouping->ranking, rank) : function;
    struct row_key key = no_key;
    key.image = function->image;
    key.function = grouping->by != PROFIO_BY_IMAGE && function->name ? function : NULL;
    key.has_address = key.function && function->has_address;
    key.address = key.has_address ? function->address : 0;
    bool added;
    struct row_tally *tally = tally_for_key(grouping, key, &added);
    if (!tally)
        return NULL;
    tally->function = function;
    tally->rank = rank;
    if (!added || !key.function)
        return tally;
    tally->row.inlined = function->inlined;
    return describe(tally, function,
                    grouping->by == PROFIO_BY_LINE ? (struct source_line){0}
                                                   : function_definition(function));
}

static struct row_tally *address_tally(struct grouping *grouping, const struct location *location)
{
    const struct profio_function *function = location_function(grouping->profile, location);
    struct row_key key = no_key;
    key.image = function->image;
    key.function = function->name ? function : NULL;
    key.has_address = location_has_address(location);
    key.address = key.has_address ? location->address : 0;
    bool added;
    struct row_tally *tally = tally_for_key(grouping, key, &added);
    if (!tally || !function->name)
        return tally;
    /* As a return address it has the line of the call ahead of it, so its own line wins. */
    struct source_line line = location_line(grouping->profile, location);
    if (!added && tally->row.file && (!line.file || location->kind >= tally->line_kind))
        return tally;
    tally->line_kind = location->kind;
    tally->row.has_offset = key.has_address && function->has_address;
    tally->row.offset = function->has_address ? location->address - function->address : 0;
    return describe(tally, function, line);
}

static struct row_tally *line_tally(struct grouping *grouping,
                                    const struct profio_function *function, struct source_line line)
{
    if (!source_line_is_known(line))
        return function_tally(grouping, function);
    struct row_key key = no_key;
    key.file = line.file->identity;
    key.line = line.number;
    bool added;
    struct row_tally *tally = tally_for_key(grouping, key, &added);
    if (!tally)
        return NULL;
    if (added) {
        describe(tally, function, line)->row.image = function->image;
        tally->first_function = function;
    }
    if (strcmp(line.file->path, tally->row.file) < 0)
        tally->row.file = line.file->path;
    if (tally->first_function != function)
        name_row(&tally->row, profile_function(grouping->profile, UNRESOLVED_FUNCTION));
    if (tally->row.image != function->image)
        tally->row.image = NULL;
    return tally;
}

/* Adds a row to the end of a location's list, which `last` leads to. */
static bool add_link(struct grouping *grouping, struct link **last, const struct row_tally *tally)
{
    if (!tally)
        return false;
    if ((*last)->row) {
        (*last)->next = (uint32_t)grouping->further_links.count + 1;
        if (!vector_push(&grouping->further_links, (struct link){0}))
            return false;
        *last = &grouping->further_links.items[grouping->further_links.count - 1];
    }
    (*last)->row = table_index(tally) + 1;
    return true;
}

static bool link_location(struct grouping *grouping, uint32_t number, struct link *last)
{
    const struct profio_profile *profile = grouping->profile;
    const struct location *location = profile_location(profile, number);
    if (location->kind == MISSING_CALLERS) {
        last->row = NO_ROW;
        return true;
    }
    if (grouping->by == PROFIO_BY_ADDRESS)
        return add_link(grouping, &last, address_tally(grouping, location));
    if (grouping->by != PROFIO_BY_LINE) {
        for (const struct frame *frame = location_frames(profile, location); frame;
             frame = frame_outer(frame))
            if (!add_link(grouping, &last,
                          function_tally(grouping, frame_function(profile, frame))))
                return false;
        return true;
    }
    /* Even an inlined function without a name has a line from which it was called. */
    uint32_t last_frame =
        profile->flags & PROFIO_EXPAND_INLINES ? location->last_frame : location->first_frame;
    for (uint32_t id = location->first_frame; id <= last_frame; id++)
        if (!add_link(grouping, &last,
                      line_tally(grouping, location_function(profile, location),
                                 profile->shared.frames.items[id].line)))
            return false;
    return true;
}

static struct link *link_of(struct grouping *grouping, uint32_t number)
{
    return location_map_at(&grouping->links, grouping->profile, number, sizeof(struct link));
}

static struct line_tally *self_of(struct grouping *grouping, uint32_t number)
{
    return location_map_at(&grouping->selves, grouping->profile, number, sizeof(struct line_tally));
}

/* Of two lines with one weight, the earlier wins. */
static bool charge_line(struct grouping *grouping, uint32_t number)
{
    const struct location *location = profile_location(grouping->profile, number);
    const struct link *link = link_of(grouping, number);
    const struct line_tally *self = self_of(grouping, number);
    if (!link || !self)
        return false;
    struct row_tally *tally = table_at(&grouping->flat->tallies, link->row - 1);
    struct source_line line = location_line(grouping->profile, location);
    if (!source_line_is_known(line) || !tally->row.function || location->kind == FUNCTION_START)
        return true;
    struct line_key key = {(uintptr_t)tally, (uintptr_t)line.file->identity, line.number};
    struct line_tally *sum = table_get(&grouping->lines, &key, sizeof key, sizeof *sum, NULL);
    if (!sum)
        return false;
    sum->samples += self->samples;
    sum->weight += self->weight;
    struct profio_row *row = &tally->row;
    if (!row->hot_file || sum->weight > tally->hot_weight ||
        (sum->weight == tally->hot_weight &&
         (line.number < row->hot_line ||
          (line.number == row->hot_line && strcmp(line.file->path, row->hot_file) <= 0)))) {
        tally->hot_weight = sum->weight;
        row->hot_samples = sum->samples;
        row->hot_file = line.file->path;
        row->hot_line = line.number;
    }
    return true;
}

static inline void charge(struct grouping *grouping, uint32_t row, const struct stack *stack,
                          bool innermost)
{
    struct row_cost *sums = &grouping->costs.items[row];
    cost_charge(&sums->cost, &sums->last_stack, stack, innermost);
    if (!innermost)
        return;
    sums->squared_weights += stack->squared_weights;
    uint64_t hook_weight = hook_weight_at(&grouping->profile->stack_hooks, table_index(stack));
    if (hook_weight > 0)
        ((struct row_tally *)table_at(&grouping->flat->tallies, row))->row.hook_weight +=
            hook_weight;
}

static bool add_frames(struct grouping *grouping, const struct stack *stack)
{
    const uint32_t *frames = stack_key(stack)->locations;
    for (size_t i = 0, depth = stack_depth(stack); i < depth; i++) {
        struct link *link = link_of(grouping, frames[i]);
        if (!link || (!link->row && !link_location(grouping, frames[i], link)))
            return false;
        if (link->row == NO_ROW)
            continue;
        charge(grouping, link->row - 1, stack, i == 0);
        while (link->next) {
            link = &grouping->further_links.items[link->next - 1];
            charge(grouping, link->row - 1, stack, false);
        }
    }
    struct line_tally *self = self_of(grouping, frames[0]);
    if (!self || (self->samples == 0 && !vector_push(&grouping->sampled, frames[0])))
        return false;
    self->samples += stack->samples;
    self->weight += stack->weight;
    return true;
}

static bool add_stack(struct grouping *grouping, const struct stack *stack)
{
    if (!groups_tasks(grouping->by) && stack_depth(stack) > 0)
        return add_frames(grouping, stack);
    bool added;
    const struct row_tally *tally =
        groups_tasks(grouping->by)
            ? tally_for_key(grouping, key_of_task(grouping->profile, stack, grouping->by), &added)
            : function_tally(grouping, stack_function(grouping->profile, stack));
    if (!tally || !grouping->costs.items)
        return false;
    charge(grouping, table_index(tally), stack, true);
    return true;
}

static void set_figures(struct row_tally *tally, const struct row_cost *sums,
                        struct weight_sums whole, bool has_noise)
{
    struct profio_row *row = &tally->row;
    const struct profio_cost *cost = &sums->cost;
    row->self_samples = cost->self_samples;
    row->total_samples = cost->total_samples;
    row->self = cost->self;
    row->total = cost->total;
    tally->squared_weights = sums->squared_weights;
    if (whole.weights > 0) {
        row->self_share = (double)row->self / whole.weights;
        row->total_share = (double)row->total / whole.weights;
    }
    row->self_ci95[0] = row->self_ci95[1] = row->self_share;
    if (has_noise)
        share_interval((struct weight_sums){(double)row->self, sums->squared_weights}, whole,
                       row->self_ci95);
}

static int compare_rows(const void *left, const void *right)
{
    const struct profio_row *a = *(void *const *)left, *b = *(void *const *)right;
    int order = a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(b->total, a->total);
    order = order
                ? order
                : COMPARE(((const struct row_tally *)a)->rank, ((const struct row_tally *)b)->rank);
    order = order ? order : text_compare(a->function, b->function);
    order = order ? order : text_compare(a->image, b->image);
    order = order ? order : COMPARE(a->address, b->address);
    order = order ? order : text_compare(a->file, b->file);
    order = order ? order : COMPARE(a->line, b->line);
    order = order ? order : COMPARE(a->has_address, b->has_address);
    order = order ? order : COMPARE(a->offset, b->offset);
    order = order ? order : COMPARE(a->pid, b->pid);
    order = order ? order : COMPARE(a->tid, b->tid);
    order = order ? order : COMPARE(a->cpu, b->cpu);
    order = order ? order : text_compare(a->comm, b->comm);
    order = order ? order : text_compare(a->tags, b->tags);
    return order ? order : text_compare(a->thread_name, b->thread_name);
}

static void grouping_free(struct grouping *grouping)
{
    free(grouping->costs.items);
    location_map_free(&grouping->links);
    free(grouping->further_links.items);
    location_map_free(&grouping->selves);
    free(grouping->sampled.items);
    table_free(&grouping->lines);
}

struct profio_flat *flat_of_stacks(const struct profio_profile *profile, enum profio_by by,
                                   const struct ranking *ranking, const struct stack *first,
                                   const struct stack *end)
{
    struct profio_flat *flat = calloc(1, sizeof *flat);
    struct grouping grouping = {.profile = profile, .flat = flat, .by = by, .ranking = ranking};
    uint64_t weight = 0;
    double squares = 0;
    bool ok = flat != NULL;
    for (const struct stack *stack = first; ok && stack != end; stack = stack_next(stack)) {
        weight += stack->weight;
        squares += stack->squared_weights;
        ok = add_stack(&grouping, stack);
    }
    for (size_t i = 0; ok && by == PROFIO_BY_FUNCTION && i < grouping.sampled.count; i++)
        ok = charge_line(&grouping, grouping.sampled.items[i]);
    for (size_t i = 0; ok && i < grouping.costs.count; i++)
        set_figures(flat->sorted.items[i], &grouping.costs.items[i],
                    (struct weight_sums){(double)weight, squares},
                    profio_profile_event(profile, stack_key(first)->event)->has_noise);
    grouping_free(&grouping);
    if (!ok) {
        profio_flat_free(flat);
        return NULL;
    }
    vector_sort(&flat->sorted, compare_rows);
    return flat;
}

size_t profio_flat_needs(enum profio_by by)
{
    if (groups_tasks(by))
        return 0;
    return PROFIO_MERGE_TASKS | (by == PROFIO_BY_IMAGE  ? 0
                                 : by == PROFIO_BY_LINE ? PROFIO_NEED_LINES
                                                        : PROFIO_READ_LINES);
}

enum profio_status flat_check(const struct profio_profile *profile, enum profio_by by,
                              struct profio_error *error)
{
    if ((unsigned)by > PROFIO_BY_TAGS)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "no such grouping");
    if (by == PROFIO_BY_LINE && !profile->has_lines)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the profile has not read its lines");
    if (by == PROFIO_BY_LINE)
        return profile_check(profile, ANY_PROFILE | PROFIO_READ_LINES, "a grouping by line", error);
    return profile_check(profile, groups_tasks(by) ? PROFIO_SKIP_ADDRESSES : ANY_PROFILE,
                         "a grouping by process, thread or CPU", error);
}

enum profio_status profio_flat_create(const struct profio_profile *profile, size_t event,
                                      enum profio_by by, struct profio_flat **flat,
                                      struct profio_error *error)
{
    *flat = NULL;
    enum profio_status status = flat_check(profile, by, error);
    if (status != PROFIO_OK)
        return status;
    if (event >= profile->events.count)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "no such event");
    *flat = flat_of_stacks(profile, by, NULL, profile_event(profile, event)->stacks, NULL);
    return fail_memory_unless(*flat, error);
}

const struct profio_row *profio_flat_row(const struct profio_flat *flat, size_t index)
{
    return index < flat->sorted.count ? flat->sorted.items[index] : NULL;
}

struct bytes flat_row_key(const struct profio_row *row)
{
    return (struct bytes){table_key(row), table_key_size(row)};
}

const struct profio_function *flat_row_function(const struct profio_row *row)
{
    return ((const struct row_tally *)row)->function;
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
