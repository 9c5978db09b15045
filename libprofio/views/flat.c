#include "views/flat.h"

#include "base/error.h"
#include "base/text.h"
#include "views/statistics.h"

/* What tells one row from another. Names are interned or belong to one image, so their pointers
 * identify them. */
struct row_key {
    uint64_t address, has_address, offset;
    int64_t pid, tid, cpu;
    const char *function, *image, *comm, *thread_name;
};

struct row_tally {
    struct profio_row row;
    double squared_weights;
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
    void **tally_of; /* by location or by context, filled as they are met */
};

static const struct row_key no_key = {
    .pid = PROFIO_UNKNOWN, .tid = PROFIO_UNKNOWN, .cpu = PROFIO_UNKNOWN};

static bool groups_tasks(enum profio_by by)
{
    return by == PROFIO_BY_PROCESS || by == PROFIO_BY_THREAD || by == PROFIO_BY_CPU;
}

static struct row_key key_of_location(const struct location *location, enum profio_by by)
{
    struct row_key key = no_key;
    key.image = location->image ? location->image->name : NULL;
    if (by != PROFIO_BY_IMAGE && location->function) {
        key.function = location->function->name;
        key.address = location->function->address;
        key.has_address = true;
    }
    if (by == PROFIO_BY_ADDRESS) {
        key.offset = location->function ? location->address - key.address : 0;
        key.address = location->address;
        key.has_address = true;
    }
    return key;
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

static struct row_tally *tally_for_key(struct profio_flat *flat, struct row_key key)
{
    bool added;
    struct row_tally *tally = table_get(&flat->tallies, &key, sizeof key, sizeof *tally, &added);
    if (!tally || !added)
        return tally;
    tally->row = (struct profio_row){.function = key.function,
                                     .image = key.image,
                                     .address = key.address,
                                     .has_address = key.has_address,
                                     .offset = key.offset,
                                     .pid = key.pid,
                                     .tid = key.tid,
                                     .cpu = key.cpu,
                                     .comm = key.comm,
                                     .thread_name = key.thread_name};
    return vector_push(&flat->sorted, tally) ? tally : NULL;
}

/* `number` is that of a location or a context. */
static struct row_tally *tally_for(const struct grouping *grouping, uint32_t number)
{
    const struct profio_profile *profile = grouping->profile;
    if (!grouping->tally_of[number])
        grouping->tally_of[number] = tally_for_key(
            grouping->flat,
            groups_tasks(grouping->by)
                ? key_of_context(context_at(profile, number), grouping->by)
                : key_of_location(location_at(&profile->locations, number), grouping->by));
    return grouping->tally_of[number];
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

static bool add_stack(const struct grouping *grouping, const struct stack *stack)
{
    const struct stack_key *key = stack_key(stack);
    size_t depth = stack_depth(stack);
    if (groups_tasks(grouping->by))
        return charge(tally_for(grouping, key->context), stack, true);
    if (depth == 0)
        return charge(tally_for_key(grouping->flat, no_key), stack, true);
    for (size_t i = 0; i < depth; i++)
        if (!charge(tally_for(grouping, key->frames[i]), stack, i == 0))
            return false;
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
    size_t keys = table_count(groups_tasks(by) ? &profile->contexts : &profile->locations.distinct);
    struct grouping grouping = {profile, flat, by, calloc(keys + 1, sizeof(void *))};
    struct weight_sums whole = {(double)event->totals.weight, 0};
    bool ok = grouping.tally_of != NULL;
    for (const struct stack *stack = event->stacks; ok && stack; stack = stack->next) {
        whole.squares += stack->squared_weights;
        ok = add_stack(&grouping, stack);
    }
    free(grouping.tally_of);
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
    if (event >= table_count(&profile->events) || (unsigned)by > PROFIO_BY_ADDRESS)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "no such event or grouping");
    if (groups_tasks(by) && profile->merges_tasks)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "the profile has merged its processes, threads and CPUs");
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
