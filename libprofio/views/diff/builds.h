/* What a diff and a trend share: the builds that they compare, and what their runs are measured by.
 */
#ifndef VIEWS_DIFF_BUILDS_H
#define VIEWS_DIFF_BUILDS_H

#include <profio/diff.h>

#include "views/core/idle.h"
#include "views/diff/matching.h"

struct builds {
    struct matching matching;
    struct idle_finder idle;
    bool has_per;        /* the caller chose `per` */
    enum profio_per per; /* PROFIO_PER_WORK if there is work */
    const double **work; /* by build, and then by capture; or NULL */
    const char *work_unit;
    bool **saturated;     /* the same; a build's are NULL until they are needed */
    struct table *events; /* by build: the name of each selected event, to a pointer to it */
    void **by_rank;       /* all NULL, except while a struct event_costs uses it */
    struct warnings warnings;
    struct arena arena;
};

/* The members that the options of a diff and of a trend have in common. */
struct measure_options {
    const char *per;
    const double *work;
    size_t work_count;
    const char *work_unit;
};

/* Each of `list` needs its profile and its `where`, and must outlive the builds, which start as
 * zeros. `user` is for messages. Free them either way. */
enum profio_status builds_init(struct builds *builds, struct build *list, size_t count,
                               enum uneven_names uneven, struct measure_options options,
                               const char *user, struct profio_error *error);

static inline const struct build *build_at(const struct builds *builds, size_t index)
{
    return &builds->matching.builds[index];
}

static inline bool build_is_idle_at(const struct builds *builds, size_t index,
                                    const struct stack *stack)
{
    const struct build *build = build_at(builds, index);
    return stack_is_idle(&builds->idle, build->profile, &build->ranking, stack);
}

/* NULL if the build has no such event, or a filter left it out. */
const struct profile_event *builds_find_event(const struct builds *builds, size_t build,
                                              const char *name);

/* Says that an event is left out for that. False when memory runs out. */
bool warn_of_mixed_hooks(struct warnings *warnings, const char *event);

void builds_free(struct builds *builds);

#endif
