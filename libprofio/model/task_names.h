/* Follows the names of the processes and threads of one capture. Exits change nothing, since
 * samples can trail them. An id starts afresh when a fork reuses it. */
#ifndef MODEL_TASK_NAMES_H
#define MODEL_TASK_NAMES_H

#include <profio/profile.h>

#include "base/table.h"

/* Zeroed, it knows no names. */
struct task_names {
    struct table processes, threads;
};

/* Takes in forks, execs and names, and interns the names in `strings`. False when memory runs out.
 */
bool task_names_update(struct task_names *names, const struct profio_record *record,
                       struct table *strings);

struct profio_thread task_names_find(const struct task_names *names, int64_t pid, int64_t tid);

/* Leaves it zeroed. */
void task_names_free(struct task_names *names);

#endif
