/* The flame graphs of one event or of its diff: folded stacks, and Grafana's rows. */
#include <float.h>
#include <string.h>

#include "base/lines.h"
#include "writers/exports/export.h"
#include "writers/json_stream.h"
#include "writers/line.h"

/* flamegraph.pl has no escapes. It would take a number at the end of a line for a second count. */
static struct text_piece fold_name(struct profio_writer *writer, struct arena *arena,
                                   const char *label)
{
    label = writer_one_line(writer, label);
    char *name = arena_copy_text(arena, label, strlen(label));
    char *space = name ? strrchr(name, ' ') : NULL;
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    for (char *c = name; c && (c = strchr(c, ';')) != NULL;)
        *c = ':';
    return (struct text_piece){name, strlen(label)};
}

static void put_folded_line(const struct export_job *job, const struct text_piece *names,
                            const struct path *path, const double *before_scale)
{
    struct profio_writer *writer = job->writer;
    const uint32_t *ids = path_ids(path);
    for (size_t i = 0, length = path_length(path); i < length && line_drain(writer); i++) {
        if (i > 0)
            line_put(writer, ";");
        line_put_bytes(writer, names[ids[i]].text, names[ids[i]].length);
    }
    char before[DBL_MAX_10_EXP + 8];
    if (before_scale) {
        snprintf(before, sizeof before, " %.0f", (double)path->self[BEFORE].weight * *before_scale);
        line_put(writer, before);
    }
    line_put_decimal(writer, " ", export_value(job, path->self[before_scale ? AFTER : BEFORE]));
    line_end(writer);
}

/* `before_scale` is for a diff. */
static bool write_folded(const struct export_job *job, struct paths *paths,
                         const double *before_scale)
{
    struct arena arena = {0};
    size_t count = paths->ranking->routines.count;
    struct text_piece *names = arena_alloc(&arena, count * sizeof *names);
    bool ok = names && paths_sort(paths);
    for (size_t id = 0; ok && id < count; id++)
        ok = (names[id] = fold_name(job->writer, &arena, ranking_at(paths->ranking, id)->label))
                 .text != NULL;
    for (size_t i = 0; ok && i < paths->sorted.count && !job->writer->stream_errno; i++) {
        path_fetch(paths->sorted.items[MIN_OF(i + PATHS_AHEAD, paths->sorted.count - 1)]);
        put_folded_line(job, names, paths->sorted.items[i], before_scale);
    }
    arena_free(&arena);
    return ok;
}

static void put_grafana_row(const struct export_job *job, struct json *json, const char *label,
                            const struct node *node, bool is_diff)
{
    json_open(json, NULL, '{');
    cells_count(&json->cells, "level", node->depth);
    cells_count(&json->cells, "value", export_value(job, node->total[BEFORE]));
    cells_count(&json->cells, "self", export_value(job, node_self(node, BEFORE)));
    cells_text(&json->cells, "label", label);
    if (is_diff) {
        cells_count(&json->cells, "valueRight", node->total[AFTER].weight);
        cells_count(&json->cells, "selfRight", node_self(node, AFTER).weight);
    }
    json_close(json);
}

/* Grafana scales the sides of a diff itself. */
static bool write_grafana(const struct export_job *job, struct paths *paths,
                          const double *before_scale)
{
    if (!paths_grow_tree(paths))
        return false;
    struct json json = {.writer = job->writer};
    json_open(&json, NULL, '[');
    struct node root = {.total = {paths->whole[BEFORE], paths->whole[AFTER]}};
    put_grafana_row(job, &json, "total", &root, before_scale != NULL);
    for (size_t i = 0; i < paths->nodes.count; i++) {
        struct node node = paths->nodes.items[i];
        node.depth++;
        put_grafana_row(job, &json, ranking_at(paths->ranking, node.id)->label, &node,
                        before_scale != NULL);
    }
    json_close(&json);
    return true;
}

typedef bool flame_writer(const struct export_job *job, struct paths *paths,
                          const double *before_scale);

static enum profio_status export_flame(const struct export_job *job, flame_writer *write)
{
    const struct profile_event *event;
    enum profio_status status = export_one_event(job, &event);
    if (status != PROFIO_OK)
        return status;
    struct ranking ranking = {0};
    struct paths paths = {.ranking = &ranking};
    bool ok = ranking_make(&ranking, job->profile, LIKE_LABEL) &&
              (!event || paths_add_event(&paths, job->profile, event, BEFORE)) &&
              write(job, &paths, NULL);
    paths_free(&paths);
    ranking_free(&ranking);
    return export_outcome(job, ok);
}

static void diff_flame(struct profio_writer *writer, const struct diff *diff, flame_writer *write)
{
    const struct event_diff *chosen = NULL;
    size_t count = 0;
    for (size_t i = 0; i < diff->events.count; i++) {
        const struct event_diff *event = &diff->events.items[i];
        count += event->rows.count > 0;
        if (event->rows.count > 0 && export_wants_later_event(chosen ? chosen->sides[AFTER] : NULL))
            chosen = event;
    }
    if (chosen && count > 1)
        warnings_add(&writer->warnings, "partial-export", NOTICE, NULL,
                     "this format holds one event, here %s; --event chooses another",
                     chosen->sides[AFTER]->event.name);
    struct paths paths = {.ranking = &diff->matching.ranking};
    bool ok = !chosen || diff_add_paths(diff, chosen, &paths);
    double scale = paths.whole[AFTER].weight
                       ? share_of(paths.whole[AFTER].weight, paths.whole[BEFORE].weight)
                       : 1;
    writer->failed |= !ok || !write(&(struct export_job){.writer = writer}, &paths, &scale);
    paths_free(&paths);
}

static enum profio_status export_folded(const struct export_job *job)
{
    return export_flame(job, write_folded);
}

static enum profio_status export_grafana(const struct export_job *job)
{
    return export_flame(job, write_grafana);
}

static void diff_folded(struct profio_writer *writer, const struct diff *diff)
{
    diff_flame(writer, diff, write_folded);
}

static void diff_grafana(struct profio_writer *writer, const struct diff *diff)
{
    diff_flame(writer, diff, write_grafana);
}

const struct syntax folded_syntax = {
    .name = "folded", .diff = diff_folded, .profile = export_folded};
const struct syntax grafana_syntax = {
    .name = "grafana", .diff = diff_grafana, .profile = export_grafana};
