#include "views/flat/groups.h"

#include "views/core/slices.h"

static bool add_slice(struct groups *groups, const struct profio_profile *profile,
                      const struct keys *keys, const struct slice *slice)
{
    int64_t part_key[] = {slice->stack, slice->time_ns};
    bool added = true;
    struct group_part *part =
        keys_have(keys, PROFIO_BY_TIME)
            ? table_get(&groups->parts, part_key, sizeof part_key, sizeof *part, &added)
            : arena_alloc(&groups->parts.arena, sizeof *part);
    if (!part)
        return false;
    part->figures.samples += slice->figures.samples;
    part->figures.weight += slice->figures.weight;
    part->figures.squared_weights += slice->figures.squared_weights;
    part->hook_weight += slice->hook_weight;
    if (!added)
        return true;
    part->stack = table_at(&profile->stacks, slice->stack);
    struct group_key key = {task_key_of(profile, stack_context(profile, part->stack), keys->set),
                            slice->time_ns};
    struct group *group = table_get(&groups->table, &key, sizeof key, sizeof *group, NULL);
    if (!group)
        return false;
    group->last = *(group->last ? &group->last->next : &group->first) = part;
    return true;
}

static bool fill_by_time(struct groups *groups, const struct profio_profile *profile,
                         const struct keys *keys, const struct stack *first,
                         const struct stack *end)
{
    uint32_t event = stack_key(first)->event;
    bool takes_all = !end && first == profile_event(profile, event)->stacks;
    struct slicer slicer =
        slicer_start(profile, event, takes_all ? NO_ID : stack_context(profile, first)->capture,
                     keys->interval_ns);
    size_t further = 0;
    for (struct slice slice; slicer_next(&slicer, &slice);) {
        groups->is_too_large = (further += slice.continues) > MAX_FLAT_ROWS;
        if (groups->is_too_large || !add_slice(groups, profile, keys, &slice))
            return false;
    }
    return true;
}

bool groups_fill(struct groups *groups, const struct profio_profile *profile,
                 const struct keys *keys, const struct stack *first, const struct stack *end)
{
    if (first != end && keys_have(keys, PROFIO_BY_TIME))
        return fill_by_time(groups, profile, keys, first, end);
    for (const struct stack *stack = first; stack != end; stack = stack_next(stack)) {
        struct slice whole = {table_index(stack), *stack,
                              hook_weight_at(&profile->stack_hooks, table_index(stack)),
                              PROFIO_UNKNOWN, false};
        if (!add_slice(groups, profile, keys, &whole))
            return false;
    }
    return true;
}

void groups_free(struct groups *groups)
{
    table_free(&groups->table);
    table_free(&groups->parts);
}
