/* The public walk through the named stacks of an event. */
#include <profio/stacks.h>

#include "base/error.h"
#include "model/profile.h"

struct profio_stacks {
    const struct profio_profile *profile;
    const struct stack *next;
    struct profio_stack current;
    VECTOR(struct profio_frame) frames;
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

static bool list_frames(struct profio_stacks *stacks, const struct stack *stack)
{
    const struct profio_profile *profile = stacks->profile;
    stacks->frames.count = 0;
    for (size_t i = 0; i < stack_depth(stack); i++) {
        const struct location *location = stack_location(profile, stack, i);
        for (const struct frame *frame = location_frames(profile, location); frame;
             frame = frame_outer(frame))
            if (!vector_push(&stacks->frames,
                             (struct profio_frame){
                                 frame_function(profile, frame), location->address,
                                 location_has_address(location), source_line_path(frame->line),
                                 source_line_number(frame->line), NULL}))
                return false;
    }
    for (size_t i = 1; i < stacks->frames.count; i++)
        stacks->frames.items[i - 1].caller = &stacks->frames.items[i];
    return stacks->frames.count > 0 ||
           vector_push(&stacks->frames,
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
    if (!list_frames(stacks, next))
        return fail_memory(error);
    const struct context *context = stack_context(stacks->profile, next);
    stacks->current =
        (struct profio_stack){stacks->frames.items, context_thread(stacks->profile, context),
                              context->cpu, stack_amount(next)};
    stacks->next = stack_next(next);
    *stack = &stacks->current;
    return PROFIO_OK;
}

void profio_stacks_free(struct profio_stacks *stacks)
{
    if (stacks)
        free(stacks->frames.items);
    free(stacks);
}
