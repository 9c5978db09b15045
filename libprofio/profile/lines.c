#include "profile/lines.h"

struct function_key {
    uint64_t image, address;
};

struct heat {
    struct function_key key;
    uint64_t self;
};

static struct function_key key_of(const struct location *location)
{
    return (struct function_key){(uintptr_t)location->image, location->function->address};
}

static int compare_heat(const void *left, const void *right)
{
    const struct heat *a = *(void *const *)left, *b = *(void *const *)right;
    return COMPARE(b->self, a->self);
}

/* Fills `heats` with the functions that the event's samples fell in. `weights` has a 0 for each
 * location, and is left so. */
static bool weigh_functions(const struct profio_profile *profile, const struct profile_event *event,
                            uint64_t *weights, struct table *heats)
{
    VECTOR(uint32_t) sampled = {0};
    bool ok = true;
    for (const struct stack *stack = event->stacks; ok && stack; stack = stack_next(stack)) {
        if (stack_depth(stack) == 0 || stack->weight == 0)
            continue;
        uint32_t number = stack_key(stack)->frames[0];
        ok = weights[number] > 0 || vector_push(&sampled, number);
        weights[number] += stack->weight;
    }
    for (size_t i = 0; ok && i < sampled.count; i++) {
        const struct location *location = location_at(&profile->locations, sampled.items[i]);
        uint64_t weight = weights[sampled.items[i]];
        weights[sampled.items[i]] = 0;
        if (!location->function)
            continue;
        struct function_key key = key_of(location);
        struct heat *heat = table_get(heats, &key, sizeof key, sizeof *heat, NULL);
        if ((ok = heat != NULL))
            *heat = (struct heat){key, heat->self + weight};
    }
    free(sampled.items);
    return ok;
}

/* Adds those that can be in the event's first rows: ties for the last place all count. Where too
 * few were sampled, any caller can be there, and `takes_all` is set. */
static bool choose_functions(const struct profio_profile *profile,
                             const struct profile_event *event, uint64_t *weights,
                             struct table *chosen, bool *takes_all)
{
    struct table heats = {0};
    bool ok = weigh_functions(profile, event, weights, &heats);
    size_t count = table_count(&heats);
    *takes_all |= count < profile->lined_rows;
    vector_sort(&heats.values, compare_heat);
    for (size_t i = 0; ok && !*takes_all && i < count; i++) {
        const struct heat *heat = table_at(&heats, i),
                          *last = table_at(&heats, profile->lined_rows - 1);
        ok = heat->self < last->self || table_get(chosen, &heat->key, sizeof heat->key, 0, NULL);
    }
    table_free(&heats);
    return ok;
}

static bool is_wanted(const struct location *location, const struct table *chosen)
{
    if (!location->placed || location->is_off_start)
        return false;
    if (!chosen || !location->function)
        return !chosen;
    struct function_key key = key_of(location);
    return table_find(chosen, &key, sizeof key) != NULL;
}

static bool read_location(struct location *location)
{
    struct image *file = location->image->found.image;
    if (!image_position(file, location->probe, &location->position) ||
        (location->function &&
         !image_definition(file, location->function, &location->position, &location->definition)))
        return false;
    /* A traced address stands for the whole function, not for what was inlined at its start. */
    if (location->kind == FUNCTION_START)
        location->position = (struct position){.line = location->definition};
    return true;
}

/* `chosen` is NULL for all functions. */
static bool read_locations(struct profio_profile *profile, const struct table *chosen)
{
    const struct table *distinct = &profile->locations.distinct;
    VECTOR(void *) wanted = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < table_count(distinct); i++) {
        struct location *location = table_at(distinct, i);
        ok = !is_wanted(location, chosen) ||
             (vector_push(&wanted, location) &&
              image_expect_position(location->image->found.image, location->probe));
    }
    for (size_t i = 0; ok && i < wanted.count; i++)
        ok = read_location(wanted.items[i]);
    free(wanted.items);
    return ok;
}

bool lines_read(struct profio_profile *profile)
{
    struct table chosen = {0};
    uint64_t *weights = calloc(table_count(&profile->locations.distinct) + 1, sizeof *weights);
    bool ok = weights != NULL, takes_all = profile->lined_rows == 0;
    for (const struct profile_event *event = NULL;
         ok && !takes_all && (event = profile_next_sampled(profile, event)) != NULL;)
        ok = choose_functions(profile, event, weights, &chosen, &takes_all);
    free(weights);
    ok = ok && read_locations(profile, takes_all ? NULL : &chosen);
    table_free(&chosen);
    return ok;
}
