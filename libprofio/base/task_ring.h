/* Runs tasks in other threads while the caller goes on, and hands them back in the order in which
 * they were submitted. The caller keeps the data of each task in an array of `capacity` places. */
#ifndef BASE_TASK_RING_H
#define BASE_TASK_RING_H

#include <stdbool.h>

#include "base/workers.h"

enum {
    MAX_RING_CAPACITY = 17
};

enum task_order {
    TASKS_AT_ONCE,
    TASKS_IN_TURN /* each starts only when the one before has finished */
};

/* A zeroed ring may be given to task_ring_close. An open one must not be moved. */
struct task_ring {
    worker_task *task; /* is given the task's place */
    void *context;
    enum task_order order;
    size_t capacity;
    size_t submitted, started, finished, collected;
    bool is_finished[MAX_RING_CAPACITY];
    bool is_closing;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t thread_count, most_threads;
    pthread_t threads[MAX_RING_CAPACITY];
};

/* The caller counts as one of the `jobs`. A thread starts only when two tasks are pending, so a
 * small input needs none. `capacity` is from 1 to MAX_RING_CAPACITY. Returns false when memory runs
 * out. */
bool task_ring_open(struct task_ring *ring, size_t jobs, size_t capacity, enum task_order order,
                    worker_task *task, void *context);

static inline size_t task_ring_pending(const struct task_ring *ring)
{
    return ring->submitted - ring->collected;
}

/* The place of the task that will be submitted next. It is free unless the ring is full. */
static inline size_t task_ring_next(const struct task_ring *ring)
{
    return ring->submitted % ring->capacity;
}

void task_ring_submit(struct task_ring *ring);

/* Returns the place of the oldest pending task once that has finished. Until then it runs tasks
 * itself, so the work gets done even if no thread could be started. */
size_t task_ring_collect(struct task_ring *ring);

/* Waits for the tasks that are running, and drops those that have not started. */
void task_ring_close(struct task_ring *ring);

#endif
