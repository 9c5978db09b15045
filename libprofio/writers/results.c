/* Each public call here makes its view of a profile, and hands that to the writer's format. */
#include "base/error.h"
#include "base/options.h"
#include "views/annotation/annotation.h"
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

static enum profio_status start_result_of(struct profio_writer *writer, bool can_hold,
                                          const struct profio_profile *const *profiles,
                                          size_t count, struct profio_error *error)
{
    enum profio_status status = result_start(writer, can_hold, error);
    return status == PROFIO_OK
               ? fail_memory_unless(writer_use_labels(writer, profiles, count), error)
               : status;
}

static enum profio_status write_inventory(struct profio_writer *writer,
                                          const struct profio_profile *profile, bool only_images,
                                          struct profio_error *error)
{
    enum profio_status status =
        start_result_of(writer, writer->format->write->info, &profile, 1, error);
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

enum profio_status profio_write_ledger(struct profio_writer *writer,
                                       const struct profio_profile *profile, size_t event,
                                       struct profio_error *error)
{
    enum profio_status status = result_start(writer, writer->format->write->ledger, error);
    if (status == PROFIO_OK)
        status = profile_check(profile, ANY_PROFILE, "a ledger", error);
    if (status != PROFIO_OK)
        return status;
    if (event >= profile->events.count)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "no such event");
    writer->format->write->ledger(writer, profile, profio_profile_event(profile, event));
    return result_end(writer, error);
}

static enum profio_status write_report(struct profio_writer *writer,
                                       const struct profio_profile *profile,
                                       const struct keys *keys, struct profio_error *error)
{
    enum profio_status status =
        start_result_of(writer, writer->format->write->report, &profile, 1, error);
    if (status != PROFIO_OK)
        return status;
    struct report report;
    status = report_init(&report, profile, keys, error);
    if (status == PROFIO_OK) {
        writer->format->write->report(writer, &report);
        status = result_end(writer, error);
    }
    report_free(&report);
    return status;
}

enum profio_status profio_write_report(struct profio_writer *writer,
                                       const struct profio_profile *profile, enum profio_by by,
                                       struct profio_error *error)
{
    struct keys keys;
    enum profio_status status = keys_of_number((unsigned)by, &keys, error);
    return status == PROFIO_OK ? write_report(writer, profile, &keys, error) : status;
}

enum profio_status profio_write_report_grouped(struct profio_writer *writer,
                                               const struct profio_profile *profile,
                                               const struct profio_grouping *grouping,
                                               struct profio_error *error)
{
    struct keys keys;
    enum profio_status status = keys_of_grouping(grouping, &keys, error);
    return status == PROFIO_OK ? write_report(writer, profile, &keys, error) : status;
}

enum profio_status profio_write_timeline(struct profio_writer *writer,
                                         const struct profio_profile *profile,
                                         const struct profio_timeline_options *given,
                                         struct profio_error *error)
{
    const struct result_writers *write = writer->format->write;
    struct profio_timeline_options options;
    struct profio_timeline *timeline = NULL;
    enum profio_status status = start_result_of(writer, write->timeline, &profile, 1, error);
    if (status == PROFIO_OK)
        status = options_read(&options, sizeof options, given, error);
    if (status != PROFIO_OK)
        return status;
    options.size = sizeof options;
    if (!options.most_intervals && write->timeline_columns)
        options.most_intervals = write->timeline_columns(writer);
    status = profio_timeline_create(profile, &options, &timeline, error);
    if (status == PROFIO_OK) {
        write->timeline(writer, timeline);
        status = result_end(writer, error);
    }
    profio_timeline_free(timeline);
    return status;
}

enum profio_status profio_write_counters(struct profio_writer *writer,
                                         const struct profio_profile *profile,
                                         enum profio_counters_by by, struct profio_error *error)
{
    struct profio_counters *counters = NULL;
    enum profio_status status =
        start_result_of(writer, writer->format->write->counters, &profile, 1, error);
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
    enum profio_status status =
        start_result_of(writer, writer->format->write->callsites, &profile, 1, error);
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
    enum profio_status status =
        start_result_of(writer, writer->format->write->callgraph, &profile, 1, error);
    if (status == PROFIO_OK)
        status = callgraph_create_for_walks(profile, options, &callgraph, error);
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
    enum profio_status status =
        start_result_of(writer, writer->format->write->annotation, &annotation->profile, 1, error);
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
    enum profio_status status =
        start_result_of(writer, writer->format->write->diff,
                        (const struct profio_profile *[]){before, after}, 2, error);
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
    size_t count = trend->builds.matching.count;
    const struct profio_profile **profiles =
        calloc(count + 1, sizeof(const struct profio_profile *));
    for (size_t i = 0; profiles && i < count; i++)
        profiles[i] = build_at(&trend->builds, i)->profile;
    enum profio_status status =
        profiles ? start_result_of(writer, writer->format->write->trend, profiles, count, error)
                 : fail_memory(error);
    free(profiles);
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
    enum profio_status status =
        start_result_of(writer, writer->format->write->export_profile, &profile, 1, error);
    if (status == PROFIO_OK)
        status = options_read(&job.options, sizeof job.options, options, error);
    if (status == PROFIO_OK)
        status = output_format_check(writer->format, &job);
    if (status == PROFIO_OK)
        status = writer->format->write->export_profile(&job);
    return status == PROFIO_OK ? result_end(writer, error) : status;
}
