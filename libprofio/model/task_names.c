#include "model/task_names.h"

#include "base/text.h"

struct task_name {
    const char *name;
    /* A process counts its forks and execs here. A thread's name holds while the two are equal. */
    uint64_t generation;
};

static struct task_name *process_of(struct task_names *names, int64_t pid)
{
    return table_get(&names->processes, &pid, sizeof pid, sizeof(struct task_name), NULL);
}

struct profio_thread task_names_find(const struct task_names *names, int64_t pid, int64_t tid)
{
    int64_t key[] = {pid, tid};
    const struct task_name *process = table_find(&names->processes, &pid, sizeof pid),
                           *thread = process ? table_find(&names->threads, key, sizeof key) : NULL;
    return (struct profio_thread){pid, tid, process ? process->name : NULL,
                                  thread && thread->generation == process->generation ? thread->name
                                                                                      : NULL};
}

bool task_names_update(struct task_names *names, const struct profio_record *record,
                       struct table *strings)
{
    if (record->kind != PROFIO_RECORD_NAME && record->kind != PROFIO_RECORD_EXEC &&
        record->kind != PROFIO_RECORD_FORK)
        return true;
    struct task_name *process = process_of(names, record->pid), *task = process;
    if (!process)
        return false;
    process->generation += record->kind != PROFIO_RECORD_NAME;
    if (record->kind == PROFIO_RECORD_FORK) {
        process->name = task_names_find(names, record->as.parent, PROFIO_UNKNOWN).comm;
        return true;
    }
    if (record->kind == PROFIO_RECORD_EXEC)
        return !record->as.exec.path ||
               (process->name = table_intern(strings, text_base_name(record->as.exec.path)));
    int64_t key[] = {record->pid, record->tid};
    if (record->tid != PROFIO_UNKNOWN &&
        !(task = table_get(&names->threads, key, sizeof key, sizeof *task, NULL)))
        return false;
    *task = (struct task_name){table_intern(strings, record->as.name), process->generation};
    return task->name != NULL;
}

void task_names_free(struct task_names *names)
{
    table_free(&names->processes);
    table_free(&names->threads);
}
