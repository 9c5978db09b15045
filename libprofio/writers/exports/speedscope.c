/* speedscope's file, with a profile for each event. */
#include <string.h>

#include "writers/exports/export.h"
#include "writers/json_stream.h"

#define SPEEDSCOPE_SCHEMA "https://www.speedscope.app/file-format-schema.json"

static void put_speedscope_frames(struct json *json, const struct ranking *ranking)
{
    json_open(json, "shared", '{');
    json_open(json, "frames", '[');
    for (size_t id = 0; id < ranking->routines.count; id++) {
        const struct routine *routine = ranking_at(ranking, id);
        const char *file = source_line_path(routine->definition);
        json_open(json, NULL, '{');
        cells_text(&json->cells, "name", routine->label);
        if (file || routine->image)
            cells_text(&json->cells, "file", file ? file : routine->image->name);
        if (source_line_is_known(routine->definition))
            cells_count(&json->cells, "line", routine->definition.number);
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
    cells_count(&json->cells, "endValue", export_value(job, paths->whole[BEFORE]));
    json_open(json, "samples", '[');
    for (size_t i = 0; i < paths->sorted.count; i++) {
        json_open(json, NULL, '[');
        for (size_t j = 0; j < path_length(paths->sorted.items[i]); j++)
            json_put_count(json, path_ids(paths->sorted.items[i])[j]);
        json_close(json);
    }
    json_close(json);
    json_open(json, "weights", '[');
    for (size_t i = 0; i < paths->sorted.count; i++)
        json_put_count(
            json, export_value(job, ((const struct path *)paths->sorted.items[i])->self[BEFORE]));
    json_close(json);
    json_close(json);
}

static enum profio_status export_speedscope(const struct export_job *job)
{
    const struct profio_profile *profile = job->profile;
    const struct profio_capture *capture = profio_profile_capture(profile, 0);
    struct ranking ranking = {0};
    bool ok = ranking_make(&ranking, profile, LIKE_ITSELF);
    struct json json = {.writer = job->writer, .style = JSON_ONE_LINE};
    json_open(&json, NULL, '{');
    cells_text(&json.cells, "$schema", SPEEDSCOPE_SCHEMA);
    cells_text(&json.cells, "exporter", "profio@" PROFIO_VERSION);
    cells_text(&json.cells, "name", capture ? text_base_name(capture->path) : "");
    put_speedscope_frames(&json, &ranking);
    json_open(&json, "profiles", '[');
    for (const struct profile_event *event = NULL;
         ok && (event = profile_next_sampled(profile, event));) {
        struct paths paths = {.ranking = &ranking};
        ok = paths_add_event(&paths, profile, event, BEFORE) && paths_sort(&paths);
        if (ok)
            put_speedscope_profile(job, &json, &event->event, &paths);
        paths_free(&paths);
    }
    json_close(&json);
    json_close(&json);
    ranking_free(&ranking);
    return export_outcome(job, ok);
}

const struct syntax speedscope_syntax = {.name = "speedscope", .profile = export_speedscope};
