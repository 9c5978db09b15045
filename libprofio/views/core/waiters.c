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

const struct profio_function *stack_waiter(const struct profio_profile *profile,
                                           const struct stack *stack)
{
    const struct profio_function *best = stack_function(profile, stack);
    enum telling most = TELLS_NOTHING;
    for (size_t i = 0; i < stack_depth(stack) && most < TELLS_PROGRAM; i++) {
        const struct profio_function *function =
            frame_function(profile, location_frames(profile, stack_location(profile, stack, i)));
        enum telling telling = telling_of(function);
        if (telling > most) {
            best = function;
            most = telling;
        }
    }
    return best;
}
