/* Each public call here makes its view of a profile, and hands that to the writer's format. */
#include "base/options.h"
#include "views/calls/callgraph.h"
#include "views/calls/callsites.h"
#include "views/diff/diff.h"
#include "views/flat/report.h"
#include "views/inventory/inventory.h"
#include "views/trend/trend.h"
#include "writers/handle.h"

static bool adopt_warnings(struct profio_writer *writer, const struct warnings *warnings)
{
    return writer_require(writer, warnings_copy_from(&writer->warnings, warnings, 0));
}

static enum profio_status write_inventory(struct profio_writer *writer,
                                          const struct profio_profile *profile, bool only_images,
                                          struct profio_error *error)
{
    enum profio_status status = result_start(writer, writer->format->write->info, error);
    if (status != PROFIO_OK)
        return status;
    struct inventory inventory;
    status = inventory_init(&inventory, profile, error);
    inventory.only_images = only_images;
    if (status == PROFIO_OK) {
        writer->format->write->info(writer, profile, &inventory);
        status = result_end(writer, error);
    }
    inventory_free(&inventory);
    return status;
}

enum profio_status profio_write_info(struct profio_writer *writer,
                                     const struct profio_profile *profile,
                                     struct profio_error *error)
{
    return write_inventory(writer, profile, false, error);
}

enum profio_status profio_write_images(struct profio_writer *writer,
                                       const struct profio_profile *profile,
                                       struct profio_error *error)
{
    return write_inventory(writer, profile, true, error);
}

enum profio_status profio_write_report(struct profio_writer *writer,
                                       const struct profio_profile *profile, enum profio_by by,
                                       struct profio_error *error)
{
    enum profio_status status = result_start(writer, writer->format->write->report, error);
    if (status != PROFIO_OK)
        return status;
    struct report report;
    status = report_init(&report, profile, by, error);
    if (status == PROFIO_OK) {
        writer->format->write->report(writer, &report);
        status = result_end(writer, error);
    }
    report_free(&report);
    return status;
}

enum profio_status profio_write_counters(struct profio_writer *writer,
                                         const struct profio_profile *profile,
                                         enum profio_counters_by by, struct profio_error *error)
{
    struct profio_counters *counters = NULL;
    enum profio_status status = result_start(writer, writer->format->write->counters, error);
    if (status == PROFIO_OK)
        status = profio_counters_create(profile, by, &counters, error);
    if (status == PROFIO_OK) {
        writer->format->write->counters(writer, counters);
        status = result_end(writer, error);
    }
    profio_counters_free(counters);
    return status;
}

enum profio_status profio_write_callsites(struct profio_writer *writer,
                                          const struct profio_profile *profile,
                                          const struct profio_callsites_options *options,
                                          struct profio_error *error)
{
    struct profio_callsites *callsites = NULL;
    enum profio_status status = result_start(writer, writer->format->write->callsites, error);
    if (status == PROFIO_OK)
        status = profio_callsites_create(profile, options, &callsites, error);
    if (status == PROFIO_OK) {
        if (adopt_warnings(writer, &callsites->warnings))
            writer->format->write->callsites(writer, callsites);
        status = result_end(writer, error);
    }
    profio_callsites_free(callsites);
    return status;
}

enum profio_status profio_write_callgraph(struct profio_writer *writer,
                                          const struct profio_profile *profile,
                                          const struct profio_callgraph_options *options,
                                          struct profio_error *error)
{
    struct profio_callgraph *callgraph = NULL;
    enum profio_status status = result_start(writer, writer->format->write->callgraph, error);
    if (status == PROFIO_OK)
        status = profio_callgraph_create(profile, options, &callgraph, error);
    if (status == PROFIO_OK) {
        if (adopt_warnings(writer, &callgraph->warnings))
            writer->format->write->callgraph(writer, callgraph);
        status = result_end(writer, error);
    }
    profio_callgraph_free(callgraph);
    return status;
}

enum profio_status profio_write_annotation(struct profio_writer *writer,
                                           const struct profio_annotation *annotation,
                                           struct profio_error *error)
{
    enum profio_status status = result_start(writer, writer->format->write->annotation, error);
    if (status != PROFIO_OK)
        return status;
    writer->format->write->annotation(writer, annotation);
    return result_end(writer, error);
}

enum profio_status profio_write_diff(struct profio_writer *writer,
                                     const struct profio_profile *before,
                                     const struct profio_profile *after,
                                     const struct profio_diff_options *options, size_t *regressions,
                                     struct profio_error *error)
{
    struct profio_diff *diff = NULL;
    enum profio_status status = result_start(writer, writer->format->write->diff, error);
    if (status == PROFIO_OK)
        status = profio_diff_create(before, after, options, &diff, error);
    if (status == PROFIO_OK) {
        if (adopt_warnings(writer, &diff->builds.warnings))
            writer->format->write->diff(writer, diff);
        status = result_end(writer, error);
    }
    if (regressions)
        *regressions = diff ? diff->gate.regressions : 0;
    profio_diff_free(diff);
    return status;
}

enum profio_status profio_write_trend(struct profio_writer *writer,
                                      const struct profio_trend *trend, struct profio_error *error)
{
    enum profio_status status = result_start(writer, writer->format->write->trend, error);
    if (status != PROFIO_OK)
        return status;
    if (adopt_warnings(writer, &trend->builds.warnings))
        writer->format->write->trend(writer, trend);
    return result_end(writer, error);
}

enum profio_status profio_write_export(struct profio_writer *writer,
                                       const struct profio_profile *profile,
                                       const struct profio_export_options *options,
                                       struct profio_error *error)
{
    struct export_job job = {.writer = writer, .profile = profile, .error = error};
    enum profio_status status = result_start(writer, writer->format->write->export_profile, error);
    if (status == PROFIO_OK)
        status = options_read(&job.options, sizeof job.options, options, error);
    if (status == PROFIO_OK)
        status = output_format_check(writer->format, &job);
    if (status == PROFIO_OK)
        status = writer->format->write->export_profile(&job);
    return status == PROFIO_OK ? result_end(writer, error) : status;
}
