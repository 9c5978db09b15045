/* Chooses the locations whose source lines are read. DWARF is slow, and a text report shows only
 * its top rows. */
#include "fold/builder.h"
#include "symbols/names/positions.h"

struct function_key {
    uint64_t image, address;
};

struct function_weight {
    struct function_key key;
    uint64_t self;
};

static struct function_key key_of(const struct resolved_address *location)
{
    return (struct function_key){(uintptr_t)location->image, location->function->address};
}

static int compare_weights(const void *left, const void *right)
{
    const struct function_weight *a = *(void *const *)left, *b = *(void *const *)right;
    return COMPARE(b->self, a->self);
}

/* Fills `functions` with the functions that the event's samples fell in. `weights` is scratch space
 * with a zero for each location, and is zeroed again on return. */
static bool weigh_functions(const struct builder *builder, const struct profile_event *event,
                            uint64_t *weights, struct table *functions)
{
    VECTOR(uint32_t) sampled = {0};
    bool ok = true;
    for (const struct stack *stack = event->stacks; ok && stack; stack = stack_next(stack)) {
        if (stack_depth(stack) == 0 || stack->weight == 0)
            continue;
        uint32_t number = stack_key(stack)->locations[0];
        ok = weights[number] > 0 || vector_push(&sampled, number);
        weights[number] += stack->weight;
    }
    for (size_t i = 0; ok && i < sampled.count; i++) {
        const struct resolved_address *location =
            location_at(&builder->locations, sampled.items[i]);
        uint64_t weight = weights[sampled.items[i]];
        weights[sampled.items[i]] = 0;
        if (!location->function)
            continue;
        struct function_key key = key_of(location);
        struct function_weight *entry = table_get(functions, &key, sizeof key, sizeof *entry, NULL);
        if ((ok = entry != NULL))
            *entry = (struct function_weight){key, entry->self + weight};
    }
    free(sampled.items);
    return ok;
}

/* Adds the functions that can be in the event's top rows, with all that tie for the last place. If
 * fewer were sampled than there are rows, any caller can be listed too, and `takes_all` is set. */
static bool choose_functions(const struct builder *builder, const struct profile_event *event,
                             uint64_t *weights, struct table *chosen, bool *takes_all)
{
    struct table functions = {0};
    bool ok = weigh_functions(builder, event, weights, &functions);
    size_t count = table_count(&functions);
    *takes_all |= count < builder->functions_with_lines;
    vector_sort(&functions.values, compare_weights);
    for (size_t i = 0; ok && !*takes_all && i < count; i++) {
        const struct function_weight *entry = table_at(&functions, i),
                                     *last =
                                         table_at(&functions, builder->functions_with_lines - 1);
        ok = entry->self < last->self || table_get(chosen, &entry->key, sizeof entry->key, 0, NULL);
    }
    table_free(&functions);
    return ok;
}

/* `chosen` is NULL for all functions. */
static bool is_wanted(const struct resolved_address *location, const struct table *chosen)
{
    if (!location->placed || location->is_off_start)
        return false;
    if (!chosen || !location->function)
        return !chosen;
    struct function_key key = key_of(location);
    return table_find(chosen, &key, sizeof key) != NULL;
}

bool choose_lines(const struct builder *builder, bool *reads_line)
{
    struct table chosen = {0};
    size_t count = table_count(&builder->locations.distinct);
    uint64_t *weights = calloc(count + 1, sizeof *weights);
    bool ok = weights != NULL, takes_all = builder->functions_with_lines == 0;
    for (const struct profile_event *event = NULL;
         ok && !takes_all && (event = profile_next_sampled(builder->profile, event)) != NULL;)
        ok = choose_functions(builder, event, weights, &chosen, &takes_all);
    free(weights);
    for (uint32_t id = 0; ok && id < count; id++) {
        const struct resolved_address *location = location_at(&builder->locations, id);
        reads_line[id] = profile_uses_location(builder->profile, id) &&
                         is_wanted(location, takes_all ? NULL : &chosen);
        ok = !reads_line[id] ||
             image_expect_position(location->image->found.image, location->instruction);
    }
    table_free(&chosen);
    return ok;
}
