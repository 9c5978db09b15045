/* Profiles in the formats of other tools. docs/export.md describes each.
 *
 * The writer's format chooses the export. "pmcstat-graph", "pmcstat-calltree", "pmcstat-gmon",
 * "pmcstat-samples" and "pmcstat-chains" are pmcstat's -G, -F, -g, -m and -a. profio_write_records
 * writes its -R as "pmcstat-log", from a reader with PROFIO_VERBATIM.
 *
 * "profio" is a saved profile, which a reader opens like a capture; see docs/saved.md. Make its
 * profile with PROFIO_NO_DEMANGLE, so that whoever reads it can choose. */
#ifndef PROFIO_EXPORT_H
#define PROFIO_EXPORT_H

#include <profio/writer.h>

#define PROFIO_EXPORT_SAMPLES 1u /* counts samples, where a format has no room for weights too */
#define PROFIO_EXPORT_WIDE 2u    /* pmcstat-gmon: counters of 64 bits */

/* For a saved profile. */
#define PROFIO_EXPORT_SOURCE 4u   /* adds the source lines that annotations show */
#define PROFIO_EXPORT_NO_TIMES 8u /* keeps only the sums of the samples */
#define PROFIO_EXPORT_NO_CODE 16u /* leaves out the instructions */

struct profio_export_options {
    size_t size;
    size_t flags;
    const char *event; /* for a format that holds one; NULL: the first with samples */
    const char *image; /* gmon: by path or base name; NULL: the one with the most samples */
    size_t by;         /* ndjson: an enum profio_by */
    size_t depth;      /* pmcstat-graph: the frames of each chain; 0: all */
    const char *const *source_dirs, *const *source_maps; /* html and profio: as for an annotation */
    /* ndjson: replaces `by`. folded and grafana: its keys are as for a call graph. May be NULL. */
    const struct profio_grouping *grouping;
};

/* Which options mean anything to an export. */
#define PROFIO_TAKES_SAMPLES 1u /* PROFIO_EXPORT_SAMPLES */
#define PROFIO_TAKES_IMAGE 2u
#define PROFIO_TAKES_BY 4u
#define PROFIO_TAKES_SOURCES 8u
#define PROFIO_TAKES_INTERVAL 16u /* in the profile's options */
#define PROFIO_TAKES_TASKS 32u    /* `grouping`, for frames of tasks */

struct profio_export_format {
    const char *name;
    size_t takes;
    bool is_binary;
};

/* Lists the exports; NULL past the last. */
PROFIO_API const struct profio_export_format *profio_export_format(size_t index);

/* Adds to `profile` the flags that an export with those options needs, and PROFIO_MERGE_TASKS if it
 * allows that. If it needs an interval and `profile` has none, that becomes "auto". For several
 * exports of one profile, keep PROFIO_MERGE_TASKS only if each gives it. */
PROFIO_API enum profio_status profio_export_needs(const char *format,
                                                  const struct profio_export_options *options,
                                                  struct profio_profile_options *profile,
                                                  struct profio_error *error);

/* Fails, and writes nothing, if the profile lacks what the format needs. The writer's `top` limits
 * the functions in "prometheus", and those with source in "html". A format that holds one image
 * fails with PROFIO_ERROR_ABSENT if that has nothing to write. */
PROFIO_API enum profio_status profio_write_export(struct profio_writer *writer,
                                                  const struct profio_profile *profile,
                                                  const struct profio_export_options *options,
                                                  struct profio_error *error);

#endif
