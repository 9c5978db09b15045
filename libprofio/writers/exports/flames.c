/* The flame graphs of one event or of its diff: folded stacks, and Grafana's rows. */
#include <float.h>
#include <string.h>

#include "base/lines.h"
#include "views/diff/diff.h"
#include "writers/core/json_stream.h"
#include "writers/core/line.h"
#include "writers/exports/export.h"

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

/* `before` is NULL but in a diff, where it agrees with `paths` index by index. */
static void put_folded_line(const struct export_job *job, const struct text_piece *names,
                            const struct paths *paths, const struct paths *before, size_t index)
{
    struct profio_writer *writer = job->writer;
    const struct path *path = paths_at(paths, index);
    const uint32_t *ranks = path_ranks(path);
    for (size_t i = 0, length = path_length(path); i < length && line_drain(writer); i++) {
        if (i > 0)
            line_put(writer, ";");
        line_put_bytes(writer, names[ranks[i]].text, names[ranks[i]].length);
    }
    if (before) {
        char scaled[DBL_MAX_10_EXP + 8];
        double scale =
            paths->whole.weight ? share_of(paths->whole.weight, before->whole.weight) : 1;
        snprintf(scaled, sizeof scaled, " %.0f",
                 (double)paths_at(before, index)->self.weight * scale);
        line_put(writer, scaled);
    }
    line_put_decimal(writer, " ", export_value(job, path->self));
    line_end(writer);
}

static bool write_folded(const struct export_job *job, struct paths *paths, struct paths *before)
{
    struct arena arena = {0};
    size_t count = paths->ranking->functions.count;
    struct text_piece *names = arena_alloc(&arena, count * sizeof *names);
    bool ok = names && paths_sort(paths) && (!before || paths_sort(before));
    for (size_t rank = 0; ok && rank < count; rank++)
        ok = (names[rank] = fold_name(job->writer, &arena, ranking_at(paths->ranking, rank)->label))
                 .text != NULL;
    for (size_t i = 0; ok && i < paths->sorted.count && !job->writer->error_number; i++) {
        path_fetch(paths_at(paths, MIN_OF(i + PATHS_AHEAD, paths->sorted.count - 1)));
        put_folded_line(job, names, paths, before, i);
    }
    arena_free(&arena);
    return ok;
}

/* `right` is NULL but in a diff. */
static void put_grafana_row(const struct export_job *job, struct json *json, uint32_t level,
                            const char *label, const struct node *left, const struct node *right)
{
    json_open(json, NULL, '{');
    cells_count(&json->cells, "level", level);
    cells_count(&json->cells, "value", export_value(job, left->total));
    cells_count(&json->cells, "self", export_value(job, node_self(left)));
    cells_text(&json->cells, "label", label);
    if (right) {
        cells_count(&json->cells, "valueRight", right->total.weight);
        cells_count(&json->cells, "selfRight", node_self(right).weight);
    }
    json_close(json);
}

/* Grafana scales the sides of a diff itself. */
static bool write_grafana(const struct export_job *job, struct paths *paths, struct paths *before)
{
    if (!paths_make_tree(paths) || (before && !paths_make_tree(before)))
        return false;
    const struct paths *left = before ? before : paths;
    struct json json = json_start(job->writer, JSON_LINES);
    json_open(&json, NULL, '[');
    put_grafana_row(job, &json, 0, "total", &(struct node){.total = left->whole},
                    before ? &(struct node){.total = paths->whole} : NULL);
    for (size_t i = 0; i < paths->nodes.count; i++) {
        const struct node *node = &paths->nodes.items[i];
        put_grafana_row(job, &json, node->depth + 1, ranking_at(paths->ranking, node->rank)->label,
                        &left->nodes.items[i], before ? node : NULL);
    }
    json_close(&json);
    return true;
}

typedef bool flame_writer(const struct export_job *job, struct paths *paths, struct paths *before);

static enum profio_status export_flame(const struct export_job *job, flame_writer *write)
{
    const struct profile_event *event;
    struct keys keys;
    enum profio_status status = export_task_keys(&job->options, &keys, job->error);
    if (status == PROFIO_OK)
        status = export_one_event(job, &event);
    if (status != PROFIO_OK)
        return status;
    struct ranking ranking;
    struct task_frames tasks = {0};
    struct paths paths = paths_start(job->profile, &ranking, KEEP_UNRESOLVED);
    paths.tasks = &tasks;
    bool ok = ranking_init(&ranking, job->profile, RANK_BY_LABEL) &&
              task_frames_init(&tasks, job->profile, &keys, &ranking) &&
              (!event || paths_add_event(&paths, event)) && write(job, &paths, NULL);
    paths_free(&paths);
    task_frames_free(&tasks);
    ranking_free(&ranking);
    return fail_memory_unless(ok, job->error);
}

static void diff_flame(struct profio_writer *writer, const struct profio_diff *diff,
                       flame_writer *write)
{
    const struct event_diff *chosen = NULL;
    size_t count = 0;
    for (size_t i = 0; i < diff->events.count; i++) {
        const struct event_diff *event = &diff->events.items[i];
        count += event->rows.count > 0;
        if (event->rows.count > 0 && export_wants_later_event(chosen ? chosen->sides[AFTER] : NULL))
            chosen = event;
    }
    struct paths sides[SIDES];
    writer_require(
        writer, diff_make_paths(diff, chosen, KEEP_UNRESOLVED, sides) &&
                    (!chosen || count == 1 ||
                     warnings_add(&writer->warnings, "partial-export", NOTICE, NULL,
                                  "this format holds one event, here %s; --event chooses another",
                                  chosen->sides[AFTER]->event.name)) &&
                    write(&(struct export_job){.writer = writer}, &sides[AFTER], &sides[BEFORE]));
    paths_free(&sides[BEFORE]);
    paths_free(&sides[AFTER]);
}

static enum profio_status export_folded(const struct export_job *job)
{
    return export_flame(job, write_folded);
}

static enum profio_status export_grafana(const struct export_job *job)
{
    return export_flame(job, write_grafana);
}

static void diff_folded(struct profio_writer *writer, const struct profio_diff *diff)
{
    diff_flame(writer, diff, write_folded);
}

static void diff_grafana(struct profio_writer *writer, const struct profio_diff *diff)
{
    diff_flame(writer, diff, write_grafana);
}

const struct result_writers folded_writers = {.diff = diff_folded, .export_profile = export_folded};
const struct result_writers grafana_writers = {.diff = diff_grafana,
                                               .export_profile = export_grafana};
