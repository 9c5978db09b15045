/* The public walk through the named stacks of an event. */
#include "views/calls/stacks.h"

#include "base/error.h"

struct profio_stacks {
    const struct profio_profile *profile;
    const struct stack *next;
    struct profio_stack current;
    struct frame_list frames;
};

enum profio_status profio_stacks_create(const struct profio_profile *profile, size_t event,
                                        struct profio_stacks **stacks, struct profio_error *error)
{
    *stacks = NULL;
    enum profio_status status =
        profile_check(profile, ANY_PROFILE, "a walk through the stacks", error);
    if (status != PROFIO_OK)
        return status;
    if (event >= profile->events.count)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "no such event");
    if (!(*stacks = malloc(sizeof **stacks)))
        return fail_memory(error);
    **stacks =
        (struct profio_stacks){.profile = profile, .next = profile_event(profile, event)->stacks};
    return PROFIO_OK;
}

bool stack_list_frames(const struct profio_profile *profile, const struct stack *stack,
                       struct frame_list *frames)
{
    frames->list.count = 0;
    for (size_t i = 0; i < stack_depth(stack); i++) {
        const struct location *location = stack_location(profile, stack, i);
        for (const struct frame *frame = location_frames(profile, location); frame;
             frame = frame_outer(frame))
            if (!vector_push(&frames->list,
                             (struct profio_frame){
                                 frame_function(profile, frame), location->address,
                                 location_has_address(location), source_line_path(frame->line),
                                 source_line_number(frame->line), NULL}))
                return false;
    }
    for (size_t i = 1; i < frames->list.count; i++)
        frames->list.items[i - 1].caller = &frames->list.items[i];
    return frames->list.count > 0 ||
           vector_push(&frames->list,
                       (struct profio_frame){.function = stack_function(profile, stack),
                                             .line = PROFIO_UNKNOWN});
}

enum profio_status profio_stacks_next(struct profio_stacks *stacks,
                                      const struct profio_stack **stack, struct profio_error *error)
{
    const struct stack *next = stacks->next;
    *stack = NULL;
    if (!next)
        return PROFIO_END;
    if (!stack_list_frames(stacks->profile, next, &stacks->frames))
        return fail_memory(error);
    const struct context *context = stack_context(stacks->profile, next);
    stacks->current =
        (struct profio_stack){stacks->frames.list.items, context_thread(stacks->profile, context),
                              context->cpu, stack_amount(next)};
    stacks->next = stack_next(next);
    *stack = &stacks->current;
    return PROFIO_OK;
}

void profio_stacks_free(struct profio_stacks *stacks)
{
    if (stacks)
        free(stacks->frames.list.items);
    free(stacks);
}
