/* The lists from which an event, a process or a thread is chosen. */
#include <inttypes.h>

#include "browse/cells.h"

/* The events that have samples, of those that --event left. */
static const struct profio_event_totals *event_at(const struct view *view, size_t index)
{
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(view->profile, i)) != NULL; i++)
        if (totals->selected && totals->ledger->read > 0 && index-- == 0)
            break;
    return totals;
}

static void fill_event(const struct view *view, const struct table *table, size_t index,
                       struct row *row)
{
    (void)table;
    const struct profio_event_totals *totals = event_at(view, index);
    row_add(row, INK_PLAIN, "%" PRIu64, totals->ledger->read - totals->ledger->filtered);
    row_add(row, INK_PLAIN, "%" PRIu64 " %s", totals->weight, totals->event->unit);
    row_add(row, INK_PLAIN, "%s", totals->event->name);
}

static bool load_events(struct view *view)
{
    struct table *table = &view->tables[0];
    *table = (struct table){
        {{.title = "Samples"}, {"Weight", .dispensability = 1}, {"Event", .kind = COLUMN_NAME}},
        .fill = fill_event};
    for (; event_at(view, table->count); table->count++)
        if (event_at(view, table->count) == view_totals(view))
            table_show(table, table->count);
    return true;
}

static const char *event_name(const struct view *view, size_t index)
{
    return event_at(view, index)->event->name;
}

static bool press_on_event(struct view *view, int key)
{
    if (key != PRESS_ENTER && key != PRESS_RIGHT)
        return false;
    struct subject subject = view->subject;
    subject.event = event_at(view, view_cursor(view))->event->index;
    view_apply_choice(view->browser, subject);
    return true;
}

static void heading(const struct view *view, struct row *lines)
{
    row_add(lines, INK_BOLD, "Choose %s with Enter",
            view->kind == &events_view    ? "an event"
            : view->kind == &threads_view ? "a thread"
                                          : "a process");
}

const struct view_kind events_view = {.size = sizeof(struct view),
                                      .role = ROLE_CHOICE,
                                      .load = load_events,
                                      .heading = heading,
                                      .name = event_name,
                                      .press = press_on_event};

/* Its scope lacks what is to be chosen. */
struct tasks {
    struct view view;
    struct profio_flat *rows;
};

/* The first row is NULL, and stands for all. */
static const struct profio_row *task_at(const struct view *view, size_t index)
{
    return index ? profio_flat_row(((const struct tasks *)view)->rows, index - 1) : NULL;
}

static const char *task_name(const struct view *view, size_t index)
{
    const struct profio_row *task = task_at(view, index);
    const char *name = !task                         ? "[all]"
                       : view->kind == &threads_view ? task->thread_name
                                                     : task->comm;
    return name ? name : "-";
}

static void add_id(struct row *row, int64_t id)
{
    row_add(row, INK_PLAIN, "%s", "");
    if (id != PROFIO_UNKNOWN)
        row_append(row, "%" PRId64, id);
}

static void fill_task(const struct view *view, const struct table *table, size_t index,
                      struct row *row)
{
    (void)table;
    const struct profio_event_totals *totals = view_totals(view);
    const struct profio_row *task = task_at(view, index);
    struct profio_amount amount =
        task ? (struct profio_amount){task->self_samples, task->self}
             : (struct profio_amount){totals->ledger->read - totals->ledger->filtered,
                                      totals->weight};
    add_share(row, amount.weight, totals->weight, false);
    add_quantity(row, view, amount, false);
    add_id(row, task ? task->tid : PROFIO_UNKNOWN);
    add_id(row, task ? task->pid : PROFIO_UNKNOWN);
    row_add(row, INK_PLAIN, "%s", task_name(view, index));
    row_add(row, INK_DIM, "%s", task && task->comm ? task->comm : "");
}

static bool load_tasks(struct view *view)
{
    bool are_threads = view->kind == &threads_view;
    if (profio_flat_create(view->profile, view->subject.event,
                           are_threads ? PROFIO_BY_THREAD : PROFIO_BY_PROCESS,
                           &((struct tasks *)view)->rows, &view->browser->notice) != PROFIO_OK)
        return false;
    struct table *table = &view->tables[0];
    *table = (struct table){{{.title = "Share"},
                             {.title = title_of_quantity(view)},
                             {.title = are_threads ? "TID" : NULL},
                             {.title = "PID"},
                             {are_threads ? "Thread" : "Process", .kind = COLUMN_NAME},
                             {are_threads ? "Process" : NULL, COLUMN_PATH, .dispensability = 1}},
                            .fill = fill_task,
                            .count = 1};
    while (task_at(view, table->count))
        table->count++;
    return true;
}

static void unload_tasks(struct view *view)
{
    profio_flat_free(((struct tasks *)view)->rows);
}

static bool press_on_task(struct view *view, int key)
{
    if (key != PRESS_ENTER && key != PRESS_RIGHT)
        return false;
    bool are_threads = view->kind == &threads_view;
    const struct profio_row *task = task_at(view, view_cursor(view));
    struct subject subject = view->subject;
    int64_t id = !task ? 0 : are_threads ? task->tid : task->pid;
    if (id == PROFIO_UNKNOWN)
        return !view_notify(view, "The capture does not say whose samples these are.");
    if (task)
        snprintf(are_threads ? subject.scope.tid : subject.scope.pid, sizeof subject.scope.pid,
                 "%" PRId64, id);
    view_apply_choice(view->browser, subject);
    return true;
}

static void command(const struct view *view, struct row *words)
{
    row_append(words, "report --top=0 --by=%s", view->kind == &threads_view ? "thread" : "process");
}

#define TASKS_VIEW                                                                                 \
    {                                                                                              \
        .size = sizeof(struct tasks), .role = ROLE_CHOICE, .load = load_tasks,                     \
        .unload = unload_tasks, .heading = heading, .name = task_name, .press = press_on_task,     \
        .command = command                                                                         \
    }

const struct view_kind processes_view = TASKS_VIEW, threads_view = TASKS_VIEW;
