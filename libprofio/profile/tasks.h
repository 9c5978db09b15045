/* Follows the processes and threads of one capture. Exits change nothing, since samples can trail
 * them; an id starts afresh when a fork reuses it. */
#ifndef PROFILE_TASKS_H
#define PROFILE_TASKS_H

#include <profio/record.h>

#include "base/table.h"
#include "profile/space.h"

struct process {
    const char *comm; /* or NULL */
    uint64_t life;    /* counts forks and execs, each of which ends the threads' names */
    uint64_t births;  /* counts forks, each of which makes it a new process */
    struct space space;
    struct space former; /* from before an exec that was recorded as it began */
};

/* Zeroed, it is empty. Names are interned and outlive tasks_reset. */
struct tasks {
    struct table processes, threads, names;
};

/* Takes in forks, execs and names. False when memory runs out. */
bool tasks_update(struct tasks *tasks, const struct profio_record *record);

/* Made on first use. NULL when memory runs out. */
struct process *tasks_process(struct tasks *tasks, int64_t pid);

static inline int64_t process_id(const struct process *process)
{
    return *(const int64_t *)table_key(process);
}

/* NULL if the capture has not named the thread. */
const char *tasks_thread_name(const struct tasks *tasks, const struct process *process,
                              int64_t tid);

void tasks_reset(struct tasks *tasks);
void tasks_free(struct tasks *tasks);

#endif
