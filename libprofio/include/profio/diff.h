/* What changed between two profiles, and whether that is more than noise. See docs/diff.md. */
#ifndef PROFIO_DIFF_H
#define PROFIO_DIFF_H

#include <profio/writer.h>

struct profio_diff_options {
    size_t size;
    /* In decimal percentage points. A share that grew significantly, and by more, is a regression.
     */
    const char *fail_above;
};

/* Each capture is one run, so a profile of several needs PROFIO_KEEP_CAPTURES. The writer's format
 * may also be "html", "folded" or "grafana". `regressions` may be NULL. */
PROFIO_API enum profio_status profio_write_diff(struct profio_writer *writer,
                                                const struct profio_profile *before,
                                                const struct profio_profile *after,
                                                const struct profio_diff_options *options,
                                                size_t *regressions, struct profio_error *error);

#endif
