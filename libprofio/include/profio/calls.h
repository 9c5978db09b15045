/* Who calls whom: call-site histograms and call trees. docs/calls.md has the layouts. */
#ifndef PROFIO_CALLS_H
#define PROFIO_CALLS_H

#include <profio/writer.h>

struct profio_callsites_options {
    size_t size;
    const char *const *functions; /* names of callees, mangled or not; none: all */
};

/* A trace has the addresses of its sites only in a profile with PROFIO_KEEP_CALL_SITES. Fails with
 * PROFIO_ERROR_ABSENT if a name matches no function that was sampled. */
PROFIO_API enum profio_status profio_write_callsites(struct profio_writer *writer,
                                                     const struct profio_profile *profile,
                                                     const struct profio_callsites_options *options,
                                                     struct profio_error *error);

/* The roots are the sampled functions and their children the callers, instead of the reverse. */
#define PROFIO_CALLERS 1u

/* A pattern is a whole name, or an extended regular expression for a part of one. */
struct profio_callgraph_options {
    size_t size;
    size_t flags;
    size_t depth;              /* how many levels are shown; 0: all */
    const char *threshold;     /* in decimal percent of the event: lighter branches are hidden */
    const char *const *focus;  /* keeps the chains with a match, which becomes their root */
    const char *const *ignore; /* leaves out the chains with a match */
};

PROFIO_API enum profio_status profio_write_callgraph(struct profio_writer *writer,
                                                     const struct profio_profile *profile,
                                                     const struct profio_callgraph_options *options,
                                                     struct profio_error *error);

#endif
