/* speedscope's file, with a profile for each event. */
#include <string.h>

#include "views/calls/paths.h"
#include "writers/core/json_stream.h"
#include "writers/exports/export.h"

#define SPEEDSCOPE_SCHEMA "https://www.speedscope.app/file-format-schema.json"

static void put_speedscope_frames(struct json *json, const struct ranking *ranking)
{
    json_open(json, "shared", '{');
    json_open(json, "frames", '[');
    for (size_t rank = 0; rank < ranking->functions.count; rank++) {
        const struct profio_function *function = ranking_at(ranking, rank);
        const char *file = function->file;
        json_open(json, NULL, '{');
        cells_text(&json->cells, "name", function->label);
        if (file || function->image)
            cells_text(&json->cells, "file", file ? file : function->image);
        if (file && function->line != PROFIO_UNKNOWN)
            cells_signed(&json->cells, "line", function->line);
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

static void put_speedscope_profile(const struct export_job *job, struct json *json,
                                   const struct profio_event *event, const struct paths *paths)
{
    json_open(json, NULL, '{');
    cells_text(&json->cells, "type", "sampled");
    cells_text(&json->cells, "name", event->name);
    cells_text(&json->cells, "unit",
               strcmp(export_unit(job, event), "ns") == 0 ? "nanoseconds" : "none");
    cells_count(&json->cells, "startValue", 0);
    cells_count(&json->cells, "endValue", export_value(job, paths->whole));
    json_open(json, "samples", '[');
    for (size_t i = 0; i < paths->sorted.count; i++) {
        json_open(json, NULL, '[');
        for (size_t j = 0; j < path_length(paths_at(paths, i)); j++)
            json_put_count(json, path_ranks(paths_at(paths, i))[j]);
        json_close(json);
    }
    json_close(json);
    json_open(json, "weights", '[');
    for (size_t i = 0; i < paths->sorted.count; i++)
        json_put_count(json, export_value(job, paths_at(paths, i)->self));
    json_close(json);
    json_close(json);
}

static enum profio_status export_speedscope(const struct export_job *job)
{
    const struct profio_profile *profile = job->profile;
    const struct profio_capture *capture = profio_profile_capture(profile, 0);
    struct ranking ranking;
    bool ok = ranking_init(&ranking, profile, RANK_EACH);
    struct json json = json_start(job->writer, JSON_ONE_LINE);
    json_open(&json, NULL, '{');
    cells_text(&json.cells, "$schema", SPEEDSCOPE_SCHEMA);
    cells_text(&json.cells, "exporter", "profio@" PROFIO_VERSION);
    cells_text(&json.cells, "name", capture ? text_base_name(capture->path) : "");
    put_speedscope_frames(&json, &ranking);
    json_open(&json, "profiles", '[');
    for (const struct profile_event *event = NULL;
         ok && (event = profile_next_sampled(profile, event));) {
        struct paths paths = paths_start(profile, &ranking, KEEP_UNRESOLVED);
        ok = paths_add_event(&paths, event) && paths_sort(&paths);
        if (ok)
            put_speedscope_profile(job, &json, &event->event, &paths);
        paths_free(&paths);
    }
    json_close(&json);
    json_close(&json);
    ranking_free(&ranking);
    return fail_memory_unless(ok, job->error);
}

const struct result_writers speedscope_writers = {.export_profile = export_speedscope};
