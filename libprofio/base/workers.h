/* Spreads independent pieces of work over threads. */
#ifndef BASE_WORKERS_H
#define BASE_WORKERS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

enum {
    MAX_WORKERS = 64
};

/* Which thread gets which item varies, and must not show in any result. */
typedef void worker_task(void *context, size_t item);

/* A zeroed struct may be given to workers_finish, which then does nothing. */
struct workers {
    worker_task *task;
    void *context;
    size_t items, started;
    atomic_size_t next_item;
    pthread_t threads[MAX_WORKERS];
};

/* Returns the number of workers for so many items if the user allows `jobs`. A `jobs` of 0 means 1.
 */
size_t workers_count(size_t jobs, size_t items);

/* Starts the threads and returns at once. The caller counts as one of the `jobs`. */
void workers_start(struct workers *workers, size_t jobs, size_t items, worker_task *task,
                   void *context);

/* Works on the items in the calling thread too, and returns when all are done. So the work gets
 * done even if no thread could be started. */
void workers_finish(struct workers *workers);

/* Calls workers_start and then workers_finish. */
void workers_run(size_t jobs, size_t items, worker_task *task, void *context);

#endif
