#include "views/core/waiters.h"

#include "base/text.h"

enum telling {
    TELLS_NOTHING,
    TELLS_KERNEL,
    TELLS_LIBRARY,
    TELLS_PROGRAM
};

static enum telling telling_of(const struct profio_function *function)
{
    if (function->stands_for_missing || !function->image)
        return TELLS_NOTHING;
    if (function->kernel)
        return function->name && strstr(function->name, "schedule") ? TELLS_NOTHING : TELLS_KERNEL;
    const char *name = text_base_name(function->image);
    return text_ends_with(name, ".so") || strstr(name, ".so.") || text_starts_with(name, "[vdso")
               ? TELLS_LIBRARY
               : TELLS_PROGRAM;
}

static const struct profio_function *function_at(const struct profio_profile *profile,
                                                 const struct stack *stack, size_t depth)
{
    return frame_function(profile, location_frames(profile, stack_location(profile, stack, depth)));
}

size_t stack_waiter_depth(const struct profio_profile *profile, const struct stack *stack)
{
    size_t best = 0;
    enum telling most = TELLS_NOTHING;
    for (size_t i = 0; i < stack_depth(stack) && most < TELLS_PROGRAM; i++) {
        enum telling telling = telling_of(function_at(profile, stack, i));
        if (telling > most) {
            best = i;
            most = telling;
        }
    }
    return best;
}

const struct profio_function *stack_waiter(const struct profio_profile *profile,
                                           const struct stack *stack)
{
    return stack_depth(stack) > 0 ? function_at(profile, stack, stack_waiter_depth(profile, stack))
                                  : stack_function(profile, stack);
}
