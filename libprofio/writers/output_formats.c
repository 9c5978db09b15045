/* The one list of output formats, with what each export needs of a profile. A new export is a file
 * in exports/ and a line here. */
#include "writers/output_formats.h"

#include "base/error.h"
#include "base/options.h"
#include "views/flat/flat.h"
#include "writers/exports/export.h"

extern const struct result_writers text_writers, json_writers, csv_writers, html_writers,
    pprof_writers, folded_writers, callgrind_writers, gmon_writers, speedscope_writers,
    trace_writers, ndjson_writers, prometheus_writers, grafana_writers, pmcstat_log_writers,
    pmcstat_graph_writers, pmcstat_calltree_writers, pmcstat_gmon_writers, pmcstat_samples_writers,
    pmcstat_chains_writers, saved_writers;

/* The last column has the flags that the profile needs, except that PROFIO_MERGE_TASKS is only
 * allowed: list it unless the export shows processes, threads or CPUs. An export that takes `by`
 * also has the needs of that flat profile, and one that takes an interval needs one. */
static const struct output_format formats[] = {
    {{"text", 0, false}, &text_writers, 0},
    {{"json", 0, false}, &json_writers, 0},
    {{"csv", 0, false}, &csv_writers, 0},
    {{"html", PROFIO_TAKES_INTERVAL | PROFIO_TAKES_SOURCES, false},
     &html_writers,
     PROFIO_READ_LINES | PROFIO_SUM_READINGS | PROFIO_KEEP_CALL_SITES | PROFIO_KEEP_SAMPLES},
    {{"pprof", 0, true}, &pprof_writers, PROFIO_READ_LINES},
    {{"folded", PROFIO_TAKES_SAMPLES | PROFIO_TAKES_TASKS, false},
     &folded_writers,
     PROFIO_MERGE_TASKS},
    {{"callgrind", PROFIO_TAKES_SAMPLES, false},
     &callgrind_writers,
     PROFIO_MERGE_TASKS | PROFIO_READ_LINES},
    {{"gmon", PROFIO_TAKES_SAMPLES | PROFIO_TAKES_IMAGE, true},
     &gmon_writers,
     PROFIO_MERGE_TASKS | PROFIO_INDEX_IMAGES},
    {{"speedscope", PROFIO_TAKES_SAMPLES, false},
     &speedscope_writers,
     PROFIO_MERGE_TASKS | PROFIO_READ_LINES},
    {{"trace", PROFIO_TAKES_INTERVAL, false},
     &trace_writers,
     PROFIO_SUM_READINGS | PROFIO_KEEP_SAMPLES},
    {{"ndjson", PROFIO_TAKES_BY, false}, &ndjson_writers, PROFIO_KEEP_CAPTURES},
    {{"prometheus", 0, false}, &prometheus_writers, PROFIO_SUM_READINGS},
    {{"grafana", PROFIO_TAKES_SAMPLES | PROFIO_TAKES_TASKS, false},
     &grafana_writers,
     PROFIO_MERGE_TASKS},
    {{"pmcstat-log", 0, false}, &pmcstat_log_writers, 0},
    {{"pmcstat-graph", 0, false}, &pmcstat_graph_writers, PROFIO_MERGE_TASKS},
    {{"pmcstat-calltree", 0, false},
     &pmcstat_calltree_writers,
     PROFIO_MERGE_TASKS | PROFIO_READ_LINES},
    {{"pmcstat-gmon", PROFIO_TAKES_IMAGE, true},
     &pmcstat_gmon_writers,
     PROFIO_MERGE_TASKS | PROFIO_INDEX_IMAGES},
    {{"pmcstat-samples", 0, false},
     &pmcstat_samples_writers,
     PROFIO_MERGE_TASKS | PROFIO_KEEP_SAMPLES},
    {{"pmcstat-chains", 0, false},
     &pmcstat_chains_writers,
     PROFIO_MERGE_TASKS | PROFIO_KEEP_SAMPLES | PROFIO_READ_LINES},
    {{"profio", PROFIO_TAKES_SOURCES, true},
     &saved_writers,
     PROFIO_READ_LINES | PROFIO_SUM_READINGS | PROFIO_KEEP_CALL_SITES | PROFIO_KEEP_CAPTURES |
         PROFIO_KEEP_SAMPLES | PROFIO_KEEP_READINGS | PROFIO_KEEP_CHECKSUMS},
};

const struct output_format *output_format_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i].about.name, name) == 0)
            return &formats[i];
    return NULL;
}

const struct profio_export_format *profio_export_format(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].write->export_profile && index-- == 0)
            return &formats[i].about;
    return NULL;
}

/* Adds them to `flags`. */
static enum profio_status find_needs(const struct output_format *format,
                                     const struct profio_export_options *options, size_t *flags,
                                     struct profio_error *error)
{
    size_t takes = format->about.takes;
    if (options->flags >= (size_t)PROFIO_EXPORT_NO_CODE << 1)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown export flags");
    struct keys keys = {0};
    enum profio_status status = takes & PROFIO_TAKES_BY ? export_row_keys(options, &keys, error)
                                : takes & PROFIO_TAKES_TASKS
                                    ? export_task_keys(options, &keys, error)
                                    : PROFIO_OK;
    if (status != PROFIO_OK)
        return status;
    *flags |= format->needs & ~(size_t)(keys.set & TASK_KEYS ? PROFIO_MERGE_TASKS : 0);
    if (takes & PROFIO_TAKES_BY)
        flat_add_needs(&keys, flags);
    return PROFIO_OK;
}

enum profio_status profio_export_needs(const char *name, const struct profio_export_options *given,
                                       struct profio_profile_options *profile,
                                       struct profio_error *error)
{
    const struct output_format *format = output_format_find(name);
    if (!format || !format->write->export_profile)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "there is no export named '%s'", name);
    struct profio_export_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status == PROFIO_OK)
        status = find_needs(format, &options, &profile->flags, error);
    if (format->about.takes & PROFIO_TAKES_INTERVAL && !profile->interval)
        profile->interval = "auto";
    return status;
}

enum profio_status output_format_check(const struct output_format *format,
                                       const struct export_job *job)
{
    char user[64];
    snprintf(user, sizeof user, "the export %s", format->about.name);
    size_t needs = 0;
    enum profio_status status = find_needs(format, &job->options, &needs, job->error);
    if (status == PROFIO_OK)
        status = profile_check(job->profile, needs, user, job->error);
    if (status == PROFIO_OK && format->about.takes & PROFIO_TAKES_INTERVAL &&
        !job->profile->readings.interval_ns)
        return fail(job->error, PROFIO_ERROR_ARGUMENT, NULL,
                    "%s needs a profile that was made with an interval", user);
    return status;
}
