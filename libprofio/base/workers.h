/* Spreads independent pieces of work over threads. */
#ifndef BASE_WORKERS_H
#define BASE_WORKERS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

enum {
    MOST_WORKERS = 64
};

/* Which thread gets which item varies, and must not show in any result. */
typedef void worker_task(void *context, size_t item);

/* Zeroed, it has nothing to finish. */
struct workers {
    worker_task *task;
    void *context;
    size_t items, started;
    atomic_size_t next_item;
    pthread_t threads[MOST_WORKERS];
};

/* How many workers there are for so many items, where the user allows `jobs`; 0 means 1. */
size_t workers_count(size_t jobs, size_t items);

/* Starts all but one of `jobs`, which is the caller, and returns at once. */
void workers_start(struct workers *workers, size_t jobs, size_t items, worker_task *task,
                   void *context);

/* Joins in, and returns when all items are done, even where no thread could be had. */
void workers_finish(struct workers *workers);

/* Both of those. */
void workers_run(size_t jobs, size_t items, worker_task *task, void *context);

#endif
