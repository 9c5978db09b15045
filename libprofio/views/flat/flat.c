#include "views/flat/flat.h"

#include "base/error.h"
#include "base/text.h"
#include "views/core/cost.h"
#include "views/core/slices.h"
#include "views/core/statistics.h"
#include "views/core/waiters.h"
#include "views/flat/code_rows.h"
#include "views/flat/groups.h"

enum {
    USUAL_INTERVALS = 20
};

struct row_key {
    struct code_key code;
    struct group_key group;
};

struct hot_line {
    struct source_line line; /* it has no file until there is one */
    struct profio_amount amount;
};

/* One piece of code in one group. `row` is filled in last, when the code has its final names. */
struct flat_row {
    struct profio_row row;
    struct row_key key;
    struct profio_cost cost;
    struct hot_line hot;
    double squared_weights;
    uint64_t hook_weight;
    uint32_t code, rank; /* the first is the index of its struct code_row */
};

struct profio_flat {
    struct arena arena;
    VECTOR(void *) sorted;
};

struct line_key {
    uint64_t row, file, line;
};

/* What a piece of code has in the present group: from every frame, and from the innermost. */
struct row_total {
    struct profio_amount amount;
    const struct stack *last_stack; /* NULL until it has anything */
};

struct row_self {
    struct profio_amount amount;
    double squared_weights;
    struct flat_row *row;
};

/* The arrays that every frame touches are small, so that they stay in the cache. */
struct summing {
    const struct flat_request *request;
    struct profio_flat *flat;
    struct code_rows code;
    bool is_too_large;

    /* Of the present group. */
    size_t first_row;
    VECTOR(struct row_total) totals; /* by the index of the struct code_row */
    VECTOR(struct row_self) costs;   /* the same */
    struct location_map selves;      /* of struct profio_amount */
    VECTOR(uint32_t) sampled;        /* the locations that have those */
    struct table lines;              /* struct line_key, to struct profio_amount */
};

/* A stack, or what one group has of it. */
struct summand {
    const struct stack *stack;
    const struct stack *figures; /* their address tells one summand from the next */
    uint64_t hook_weight;
};

static bool start_row(struct summing *summing, uint32_t code)
{
    struct profio_flat *flat = summing->flat;
    summing->is_too_large = flat->sorted.count == MAX_FLAT_ROWS && summing->request->keys.count > 1;
    struct flat_row *row = summing->is_too_large ? NULL : arena_alloc(&flat->arena, sizeof *row);
    if (!row)
        return false;
    row->code = code;
    summing->costs.items[code].row = row;
    return vector_push(&flat->sorted, row);
}

static inline bool charge(struct summing *summing, uint32_t code, struct summand part,
                          bool innermost)
{
    struct row_total *total = &summing->totals.items[code];
    if (UNLIKELY(!total->last_stack) && !start_row(summing, code))
        return false;
    amount_charge(&total->amount, &total->last_stack, part.figures);
    if (!innermost)
        return true;
    struct row_self *self = &summing->costs.items[code];
    amount_add(&self->amount, stack_amount(part.figures));
    self->squared_weights += part.figures->squared_weights;
    if (UNLIKELY(part.hook_weight > 0))
        self->row->hook_weight += part.hook_weight;
    return true;
}

static bool make_room_for_costs(struct summing *summing)
{
    while (summing->costs.count < table_count(&summing->code.rows))
        if (!vector_push(&summing->totals, (struct row_total){0}) ||
            !vector_push(&summing->costs, (struct row_self){0}))
            return false;
    return true;
}

static struct profio_amount *self_of(struct summing *summing, uint32_t location)
{
    return location_map_at(&summing->selves, summing->code.profile, location,
                           sizeof(struct profio_amount));
}

/* Charges the callers from `depth` on, as long as each counts for just one row that has begun. That
 * holds for nearly all. Returns the depth at which it stops. */
static inline size_t charge_plain_callers(const struct summing *summing, struct summand part,
                                          size_t depth)
{
    const struct link *links = (const void *)summing->code.links.array;
    const uint32_t *frames = stack_key(part.stack)->locations;
    struct row_total *totals = summing->totals.items;
    const struct profio_amount amount = stack_amount(part.figures);
    for (size_t end = links ? stack_depth(part.stack) : 0; depth < end; depth++) {
        struct link link = links[frames[depth]];
        if (link.row - 1 >= NO_ROW - 1 || link.next || !totals[link.row - 1].last_stack)
            break;
        struct row_total *total = &totals[link.row - 1];
        if (total->last_stack != part.figures)
            amount_add(&total->amount, amount);
        total->last_stack = part.figures;
    }
    return depth;
}

static bool add_frames(struct summing *summing, struct summand part)
{
    struct code_rows *code = &summing->code;
    const uint32_t *frames = stack_key(part.stack)->locations;
    for (size_t i = 0, depth = stack_depth(part.stack); i < depth;
         i = charge_plain_callers(summing, part, i + 1)) {
        struct link *link = code_rows_link_at(code, frames[i]);
        if (!link || (UNLIKELY(!link->row) &&
                      !(code_rows_link(code, frames[i], link) && make_room_for_costs(summing))))
            return false;
        if (link->row == NO_ROW)
            continue;
        if (!charge(summing, link->row - 1, part, i == 0))
            return false;
        while (link->next) {
            link = &code->further_links.items[link->next - 1];
            if (!charge(summing, link->row - 1, part, false))
                return false;
        }
    }
    struct profio_amount *self = self_of(summing, frames[0]);
    if (!self || (self->samples == 0 && !vector_push(&summing->sampled, frames[0])))
        return false;
    amount_add(self, stack_amount(part.figures));
    return true;
}

static bool add_part(struct summing *summing, struct summand part)
{
    const struct flat_request *request = summing->request;
    if (request->keys.set & CODE_KEYS && stack_depth(part.stack) > 0 && !request->takes_waiters)
        return add_frames(summing, part);
    const struct code_row *row = code_rows_function(
        &summing->code, request->takes_waiters
                            ? stack_waiter(request->profile, part.stack)
                            : profile_function(request->profile, UNRESOLVED_FUNCTION));
    return row && make_room_for_costs(summing) && charge(summing, table_index(row), part, true);
}

/* Of two lines with one weight, the earlier wins. */
static bool charge_line(struct summing *summing, uint32_t number, struct profio_amount self)
{
    const struct profio_profile *profile = summing->code.profile;
    const struct location *location = profile_location(profile, number);
    const struct link *link = code_rows_link_at(&summing->code, number);
    struct source_line line = location_line(profile, location);
    if (!link || !source_line_is_known(line) || location->kind == FUNCTION_START ||
        !((const struct code_row *)table_at(&summing->code.rows, link->row - 1))->row.function)
        return link != NULL;
    struct line_key key = {link->row, (uintptr_t)line.file->identity, line.number};
    struct profio_amount *sum = table_get(&summing->lines, &key, sizeof key, sizeof *sum, NULL);
    if (!sum)
        return false;
    amount_add(sum, self);
    struct hot_line *hot = &summing->costs.items[link->row - 1].row->hot;
    if (!hot->line.file || sum->weight > hot->amount.weight ||
        (sum->weight == hot->amount.weight &&
         (line.number < hot->line.number ||
          (line.number == hot->line.number && strcmp(line.file->path, hot->line.file->path) <= 0))))
        *hot = (struct hot_line){line, *sum};
    return true;
}

/* Moves the sums to the group's rows, and leaves all ready for the next group. */
static bool end_group(struct summing *summing, const struct group_key *group)
{
    bool has_hot_lines = keys_code(&summing->request->keys) == PROFIO_BY_FUNCTION;
    for (size_t i = 0; i < summing->sampled.count; i++) {
        struct profio_amount *self = self_of(summing, summing->sampled.items[i]);
        if (!self || (has_hot_lines && !charge_line(summing, summing->sampled.items[i], *self)))
            return false;
        *self = (struct profio_amount){0};
    }
    summing->sampled.count = 0;
    table_free(&summing->lines);
    for (; summing->first_row < summing->flat->sorted.count; summing->first_row++) {
        struct flat_row *whole = summing->flat->sorted.items[summing->first_row];
        struct row_total *total = &summing->totals.items[whole->code];
        struct row_self *self = &summing->costs.items[whole->code];
        whole->key.group = *group;
        whole->cost = (struct profio_cost){self->amount.samples, self->amount.weight,
                                           total->amount.samples, total->amount.weight};
        whole->squared_weights = self->squared_weights;
        *total = (struct row_total){0};
        *self = (struct row_self){0};
    }
    return true;
}

static bool sum_groups(struct summing *summing)
{
    const struct flat_request *request = summing->request;
    struct groups groups = {0};
    bool ok = groups_fill(&groups, request->profile, &request->keys, request->first, request->end);
    summing->is_too_large = groups.is_too_large;
    for (size_t i = 0; ok && i < table_count(&groups.table); i++) {
        const struct group *group = table_at(&groups.table, i);
        for (const struct group_part *part = group->first; ok && part; part = part->next)
            ok =
                add_part(summing, (struct summand){part->stack, &part->figures, part->hook_weight});
        ok = ok && end_group(summing, table_key(group));
    }
    groups_free(&groups);
    return ok;
}

/* Where the stacks outnumber the locations, it pays to meet those in their own order first. */
static bool link_in_order(struct summing *summing)
{
    struct code_rows *code = &summing->code;
    const struct profio_profile *profile = code->profile;
    const struct flat_request *request = summing->request;
    if ((request->keys.set & CODE_KEYS) != 1u << PROFIO_BY_FUNCTION || request->takes_waiters ||
        !request->first || request->end ||
        request->first != profile_event(profile, stack_key(request->first)->event)->stacks ||
        table_count(&profile->stacks) / profile->events.count < profile->shared.locations.count / 2)
        return true;
    for (uint32_t id = 0; id < profile->shared.locations.count; id++) {
        struct link *link = code_rows_link_at(code, id);
        if (!link || (profile_uses_location(profile, id) && !code_rows_link(code, id, link)))
            return false;
    }
    return make_room_for_costs(summing);
}

/* Without a task or a time among the keys, all stacks are one group. */
static bool sum_stacks(struct summing *summing, struct weight_sums *whole)
{
    static const struct group_key all = {
        {{PROFIO_UNKNOWN, PROFIO_UNKNOWN, NULL, NULL}, PROFIO_UNKNOWN, NULL, NULL}, PROFIO_UNKNOWN};
    const struct flat_request *request = summing->request;
    bool has_groups = request->keys.set & ~(unsigned)CODE_KEYS;
    uint64_t weight = 0;
    for (const struct stack *stack = request->first; stack != request->end;
         stack = stack_next(stack)) {
        weight += stack->weight;
        whole->squares += stack->squared_weights;
        uint64_t hook_weight = hook_weight_at(&request->profile->stack_hooks, table_index(stack));
        if (!has_groups && !add_part(summing, (struct summand){stack, stack, hook_weight}))
            return false;
    }
    whole->weights = (double)weight;
    return has_groups ? sum_groups(summing) : end_group(summing, &all);
}

static void name_row(struct flat_row *whole, const struct code_row *code)
{
    const struct group_key *group = &whole->key.group;
    struct profio_row *row = &whole->row;
    *row = code->row;
    whole->key.code = *(const struct code_key *)table_key(code);
    row->code = code->function ? code->function : row->code;
    whole->rank = code->rank;
    row->pid = group->task.thread.pid;
    row->tid = group->task.thread.tid;
    row->comm = group->task.thread.comm;
    row->thread_name = group->task.thread.name;
    row->cpu = group->task.cpu;
    row->tags = group->task.tags;
    row->time_ns = group->time_ns;
    row->hot_file = source_line_path(whole->hot.line);
    row->hot_line = source_line_number(whole->hot.line);
    row->hot_samples = whole->hot.amount.samples;
}

static void set_figures(struct flat_row *sums, struct weight_sums whole, bool has_noise)
{
    struct profio_row *row = &sums->row;
    row->self_samples = sums->cost.self_samples;
    row->total_samples = sums->cost.total_samples;
    row->self = sums->cost.self;
    row->total = sums->cost.total;
    row->hook_weight = sums->hook_weight;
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
    const struct flat_row *first = *(void *const *)left, *second = *(void *const *)right;
    const struct profio_row *a = &first->row, *b = &second->row;
    int order = a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(b->total, a->total);
    order = order ? order : COMPARE(first->rank, second->rank);
    order = order ? order : COMPARE(a->time_ns, b->time_ns);
    order = order ? order : text_compare(a->function, b->function);
    order = order ? order : text_compare(a->image, b->image);
    order = order ? order : COMPARE(a->address, b->address);
    order = order ? order : text_compare(a->file, b->file);
    order = order ? order : COMPARE(a->line, b->line);
    order = order ? order : COMPARE(a->has_address, b->has_address);
    order = order ? order : COMPARE(a->offset, b->offset);
    return order ? order : task_key_compare(&first->key.group.task, &second->key.group.task);
}

static int compare_totals(const void *left, const void *right)
{
    const struct profio_row *a = *(void *const *)left, *b = *(void *const *)right;
    return a->total != b->total ? COMPARE(b->total, a->total) : compare_rows(left, right);
}

enum profio_status flat_make(const struct flat_request *request, struct profio_flat **result,
                             struct profio_error *error)
{
    struct profio_flat *flat = calloc(1, sizeof *flat);
    struct summing summing = {
        .request = request,
        .flat = flat,
        .code = {.profile = request->profile, .keys = &request->keys, .ranking = request->ranking}};
    struct weight_sums whole = {0};
    bool ok = flat && link_in_order(&summing) && sum_stacks(&summing, &whole);
    for (size_t i = 0; ok && i < flat->sorted.count; i++) {
        struct flat_row *row = flat->sorted.items[i];
        name_row(row, table_at(&summing.code.rows, row->code));
        set_figures(
            row, whole,
            profio_profile_event(request->profile, stack_key(request->first)->event)->has_noise);
    }
    code_rows_free(&summing.code);
    free(summing.totals.items);
    free(summing.costs.items);
    location_map_free(&summing.selves);
    free(summing.sampled.items);
    table_free(&summing.lines);
    *result = ok ? flat : NULL;
    if (ok) {
        vector_sort(&flat->sorted, request->keys.sorts_by_total ? compare_totals : compare_rows);
        return PROFIO_OK;
    }
    profio_flat_free(flat);
    return summing.is_too_large
               ? fail(error, PROFIO_ERROR_LIMIT, NULL,
                      "the keys make more than %d rows; give fewer, or a longer interval",
                      MAX_FLAT_ROWS)
               : fail_memory(error);
}

size_t profio_flat_needs(enum profio_by by)
{
    struct keys keys = keys_of((unsigned)by < KEY_KINDS ? by : PROFIO_BY_FUNCTION);
    return keys_needs(&keys);
}

void flat_add_needs(const struct keys *keys, size_t *flags)
{
    *flags |= keys_needs(keys);
    if (keys_code(keys) != PROFIO_BY_FUNCTION && keys_code(keys) != PROFIO_BY_LINE)
        *flags &= ~(size_t)PROFIO_EXPAND_INLINES;
}

enum profio_status profio_grouping_needs(const struct profio_grouping *grouping,
                                         struct profio_profile_options *profile,
                                         struct profio_error *error)
{
    struct keys keys;
    enum profio_status status = keys_of_grouping(grouping, &keys, error);
    if (status == PROFIO_OK)
        flat_add_needs(&keys, &profile->flags);
    return status;
}

enum profio_status flat_prepare(const struct profio_profile *profile, struct keys *keys,
                                struct profio_error *error)
{
    enum profio_status status =
        profile_check(profile, keys->set & TASK_KEYS ? PROFIO_SKIP_ADDRESSES : ANY_PROFILE,
                      "a grouping by process, thread or CPU", error);
    if (status == PROFIO_OK && keys_have(keys, PROFIO_BY_LINE))
        status = profile->has_lines ? profile_check(profile, ANY_PROFILE | PROFIO_READ_LINES,
                                                    "a grouping by line", error)
                                    : fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                                           "the profile has not read its lines");
    return status == PROFIO_OK && keys_have(keys, PROFIO_BY_TIME)
               ? slices_choose_interval(profile, &keys->interval_ns, USUAL_INTERVALS,
                                        "group by time", error)
               : status;
}

static enum profio_status create(const struct profio_profile *profile, size_t event,
                                 struct keys keys, bool takes_waiters, struct profio_flat **flat,
                                 struct profio_error *error)
{
    enum profio_status status = flat_prepare(profile, &keys, error);
    if (status != PROFIO_OK)
        return status;
    if (event >= profile->events.count)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "no such event");
    return flat_make(&(struct flat_request){.profile = profile,
                                            .keys = keys,
                                            .first = profile_event(profile, event)->stacks,
                                            .takes_waiters = takes_waiters},
                     flat, error);
}

enum profio_status profio_flat_create(const struct profio_profile *profile, size_t event,
                                      enum profio_by by, struct profio_flat **flat,
                                      struct profio_error *error)
{
    struct keys keys;
    *flat = NULL;
    enum profio_status status = keys_of_number((unsigned)by, &keys, error);
    return status == PROFIO_OK ? create(profile, event, keys, false, flat, error) : status;
}

enum profio_status profio_flat_create_grouped(const struct profio_profile *profile, size_t event,
                                              const struct profio_grouping *grouping,
                                              struct profio_flat **flat, struct profio_error *error)
{
    struct keys keys;
    *flat = NULL;
    enum profio_status status = keys_of_grouping(grouping, &keys, error);
    return status == PROFIO_OK ? create(profile, event, keys, false, flat, error) : status;
}

enum profio_status profio_flat_create_waiters(const struct profio_profile *profile, size_t event,
                                              struct profio_flat **flat, struct profio_error *error)
{
    *flat = NULL;
    return create(profile, event, keys_of(PROFIO_BY_FUNCTION), true, flat, error);
}

const struct profio_row *profio_flat_row(const struct profio_flat *flat, size_t index)
{
    return index < flat->sorted.count ? flat->sorted.items[index] : NULL;
}

struct bytes flat_row_key(const struct profio_row *row)
{
    const struct row_key *key = &((const struct flat_row *)row)->key;
    return (struct bytes){(const uint8_t *)key, sizeof *key};
}

double flat_row_squares(const struct profio_row *row)
{
    return ((const struct flat_row *)row)->squared_weights;
}

void profio_flat_free(struct profio_flat *flat)
{
    if (!flat)
        return;
    arena_free(&flat->arena);
    free(flat->sorted.items);
    free(flat);
}
