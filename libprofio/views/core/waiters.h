/* Every wait ends in the scheduler, so its innermost function says nothing about it. */
#ifndef VIEWS_CORE_WAITERS_H
#define VIEWS_CORE_WAITERS_H

#include "model/profile.h"

/* The innermost function of the program itself. Failing that, the innermost of a library, or the
 * first in the kernel that is not the scheduler's. */
const struct profio_function *stack_waiter(const struct profio_profile *profile,
                                           const struct stack *stack);

size_t stack_waiter_depth(const struct profio_profile *profile, const struct stack *stack);

/* What best says what the thread was doing: the waiter of a wait, and else the innermost. */
static inline const struct profio_function *stack_activity(const struct profio_profile *profile,
                                                           const struct stack *stack)
{
    return profile_event(profile, stack_key(stack)->event)->event.measures_waits
               ? stack_waiter(profile, stack)
               : stack_function(profile, stack);
}

#endif
