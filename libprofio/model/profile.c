#include "model/profile.h"

#include "base/error.h"

#define FLAG(name)                                                                                 \
    {                                                                                              \
        name, #name                                                                                \
    }

static const struct {
    size_t flag;
    const char *name;
} checked_flags[] = {
    FLAG(PROFIO_MERGE_TASKS),  FLAG(PROFIO_SKIP_ADDRESSES),  FLAG(PROFIO_SUM_READINGS),
    FLAG(PROFIO_READ_LINES),   FLAG(PROFIO_KEEP_CALL_SITES), FLAG(PROFIO_KEEP_CAPTURES),
    FLAG(PROFIO_KEEP_SAMPLES), FLAG(PROFIO_KEEP_READINGS),   FLAG(PROFIO_KEEP_CHECKSUMS)};

enum profio_status profile_check(const struct profio_profile *profile, size_t needs,
                                 const char *user, struct profio_error *error)
{
    if (profile->builder)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the profile has not been finished");
    size_t has = profile->flags | (profile->shared.captures.count > 1 ? 0 : PROFIO_KEEP_CAPTURES);
    needs |= table_count(&profile->stacks) == 0 ? PROFIO_SKIP_ADDRESSES : 0;
    needs |= needs & PROFIO_NEED_LINES ? PROFIO_READ_LINES : 0;
    size_t wrong = (needs & ~has & ~(size_t)ANY_PROFILE) | (has & ~needs & ANY_PROFILE);
    for (size_t i = 0; i < COUNT_OF(checked_flags); i++)
        if (wrong & checked_flags[i].flag)
            return fail(
                error, PROFIO_ERROR_ARGUMENT, NULL, "%s needs a profile that was made with%s %s%s",
                user, has & checked_flags[i].flag ? "out" : "", checked_flags[i].name,
                checked_flags[i].flag == PROFIO_READ_LINES ? ", and with a `top` of 0" : "");
    return PROFIO_OK;
}

bool profile_list_filters(const struct profio_profile *profile, uint32_t capture,
                          struct text_list *list, struct arena *arena)
{
    const struct profile_capture *own = profile->shared.captures.items[capture];
    bool ok = true;
    for (const char *const *pair = own->saved_filters; ok && pair && *pair; pair++)
        ok = text_list_has(list, *pair) || text_list_add(list, arena, *pair);
    for (size_t i = 0; ok && i < profile->filters.count; i++)
        ok = text_list_has(list, profile->filters.items[i]) ||
             text_list_add(list, arena, profile->filters.items[i]);
    return ok;
}

bool event_has_callers(const struct profio_profile *profile, const struct profile_event *event)
{
    for (const struct stack *stack = event->stacks; stack; stack = stack->next)
        if (stack_depth(stack) > 1 ||
            (stack_depth(stack) == 1 && stack_location(profile, stack, 0)->kind == FUNCTION_START))
            return true;
    return false;
}

struct stack sample_figures(const struct profio_profile *profile, size_t id)
{
    const struct stack *group = table_count(&profile->sample_groups) > 0
                                    ? table_find(&profile->sample_groups, &id, sizeof id)
                                    : NULL;
    uint64_t weight = profile->samples.items[id].weight;
    double recorded = (double)(weight + hook_weight_at(&profile->sample_hooks, id));
    return group ? *group : (struct stack){1, weight, recorded * recorded, NULL};
}

const struct stack *stack_past_capture(const struct profio_profile *profile,
                                       const struct stack *stack)
{
    uint32_t capture = stack_context(profile, stack)->capture;
    while (stack && stack_context(profile, stack)->capture == capture)
        stack = stack->next;
    return stack;
}

const struct profile_event *profile_next_sampled(const struct profio_profile *profile,
                                                 const struct profile_event *event)
{
    for (size_t i = event ? event->event.index + 1 : 0; i < profile->events.count; i++)
        if ((event = profile_event(profile, i))->stacks)
            return event;
    return NULL;
}

const struct profio_event_totals *profile_next_selected(const struct profio_profile *profile,
                                                        const struct profio_event_totals *totals)
{
    for (size_t i = totals ? totals->event->index + 1 : 0;
         (totals = profio_profile_event(profile, i)) != NULL; i++)
        if (totals->selected)
            break;
    return totals;
}

const struct profio_capture *profio_profile_capture(const struct profio_profile *profile,
                                                    size_t index)
{
    return index < profile->shared.captures.count ? profile->shared.captures.items[index] : NULL;
}

const struct profio_event_totals *profio_profile_event(const struct profio_profile *profile,
                                                       size_t index)
{
    return index < profile->events.count ? &profile_event(profile, index)->totals : NULL;
}

const struct profio_thread *profio_profile_thread(const struct profio_profile *profile,
                                                  size_t index)
{
    const struct table *threads = &profile->shared.threads;
    return index < table_count(threads) ? table_key(table_at(threads, index)) : NULL;
}

const struct profio_warning *profio_profile_warning(const struct profio_profile *profile,
                                                    size_t index)
{
    return warnings_at(&profile->warnings, index);
}
