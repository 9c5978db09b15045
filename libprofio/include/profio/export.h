/* Profiles in the formats of other tools. docs/export.md describes each.
 *
 * The writer's format chooses the export. The profile needs, or gains from:
 *   "folded", "grafana", "speedscope", "callgrind", "gmon"
 *   "pprof"       no PROFIO_MERGE_TASKS, for its labels
 *   "ndjson"      PROFIO_KEEP_CAPTURES
 *   "prometheus"  PROFIO_SUM_READINGS
 *   "trace"       PROFIO_SUM_READINGS, PROFIO_KEEP_SAMPLES and an interval
 *   "html"        PROFIO_SUM_READINGS, PROFIO_KEEP_CALL_SITES and an interval
 * These are pmcstat's -G, -F, -g, -m and -a. The last two need PROFIO_KEEP_SAMPLES:
 *   "pmcstat-graph", "pmcstat-calltree", "pmcstat-gmon", "pmcstat-samples", "pmcstat-chains"
 * profio_write_records writes its -R as "pmcstat-log", from a reader with PROFIO_VERBATIM.
 */
#ifndef PROFIO_EXPORT_H
#define PROFIO_EXPORT_H

#include <profio/writer.h>

#define PROFIO_EXPORT_SAMPLES 1u /* counts samples, where a format has no room for weights too */
#define PROFIO_EXPORT_WIDE 2u    /* pmcstat-gmon: counters of 64 bits */

struct profio_export_options {
    size_t size;
    size_t flags;
    const char *event; /* for a format that holds one; NULL: the first with samples */
    const char *image; /* gmon: by path or base name; NULL: the one with the most samples */
    size_t by;         /* ndjson: an enum profio_by */
    size_t depth;      /* pmcstat-graph: the frames of each chain; 0: all */
    const char *const *source_dirs, *const *source_maps; /* html: as for an annotation */
};

/* The writer's `top` limits the functions in "prometheus", and those with source in "html". A
 * format that holds one image fails with PROFIO_ERROR_ABSENT if that has nothing to write. */
PROFIO_API enum profio_status profio_write_export(struct profio_writer *writer,
                                                  struct profio_profile *profile,
                                                  const struct profio_export_options *options,
                                                  struct profio_error *error);

#endif
