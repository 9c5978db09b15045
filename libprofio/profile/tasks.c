#include "profile/tasks.h"

#include "base/text.h"

/* Its key is its process's id and its own. */
struct thread {
    uint64_t life;
    const char *name;
};

struct process *tasks_process(struct tasks *tasks, int64_t pid)
{
    return table_get(&tasks->processes, &pid, sizeof pid, sizeof(struct process), NULL);
}

const char *tasks_thread_name(const struct tasks *tasks, const struct process *process, int64_t tid)
{
    int64_t key[] = {process_id(process), tid};
    const struct thread *thread = table_find(&tasks->threads, key, sizeof key);
    return thread && thread->life == process->life ? thread->name : NULL;
}

static bool name_task(struct tasks *tasks, struct process *process, int64_t tid, const char *name)
{
    name = table_intern(&tasks->names, name);
    if (tid == PROFIO_UNKNOWN) {
        process->comm = name;
        return name != NULL;
    }
    int64_t key[] = {process_id(process), tid};
    struct thread *thread = table_get(&tasks->threads, key, sizeof key, sizeof *thread, NULL);
    if (thread)
        *thread = (struct thread){process->life, name};
    return thread && name;
}

bool tasks_update(struct tasks *tasks, const struct profio_record *record)
{
    if (record->kind != PROFIO_RECORD_NAME && record->kind != PROFIO_RECORD_EXEC &&
        record->kind != PROFIO_RECORD_FORK)
        return true;
    struct process *process = tasks_process(tasks, record->pid);
    if (!process)
        return false;
    if (record->kind == PROFIO_RECORD_NAME)
        return name_task(tasks, process, record->tid, record->as.name);
    process->life++;
    if (record->kind == PROFIO_RECORD_EXEC) {
        const char *path = record->as.exec.path;
        process->former = path ? (struct space){0} : process->space;
        process->space = (struct space){0};
        return !path || name_task(tasks, process, PROFIO_UNKNOWN, text_base_name(path));
    }
    struct process *parent = tasks_process(tasks, record->as.parent);
    if (!parent)
        return false;
    process->births++;
    process->former = (struct space){0};
    process->comm = parent->comm;
    space_fork(&parent->space, &process->space);
    return true;
}

void tasks_reset(struct tasks *tasks)
{
    table_free(&tasks->processes);
    table_free(&tasks->threads);
}

void tasks_free(struct tasks *tasks)
{
    tasks_reset(tasks);
    table_free(&tasks->names);
}
