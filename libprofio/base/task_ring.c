#include "base/task_ring.h"

#include "base/macros.h"

/* Runs a task, or waits for a change if none may start. The lock is held before and after. */
static void work_or_wait(struct task_ring *ring)
{
    if (ring->started == ring->submitted ||
        (ring->order == TASKS_IN_TURN && ring->started > ring->finished)) {
        pthread_cond_wait(&ring->changed, &ring->lock);
        return;
    }
    size_t place = ring->started++ % ring->capacity;
    pthread_mutex_unlock(&ring->lock);
    ring->task(ring->context, place);
    pthread_mutex_lock(&ring->lock);
    ring->is_finished[place] = true;
    ring->finished++;
    pthread_cond_broadcast(&ring->changed);
}

static void *work(void *context)
{
    struct task_ring *ring = context;
    pthread_mutex_lock(&ring->lock);
    while (!ring->is_closing)
        work_or_wait(ring);
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}

bool task_ring_open(struct task_ring *ring, size_t jobs, size_t capacity, enum task_order order,
                    worker_task *task, void *context)
{
    *ring = (struct task_ring){.task = task, .context = context, .order = order};
    ring->most_threads = workers_count(jobs, order == TASKS_IN_TURN ? 2 : capacity) - 1;
    if (pthread_mutex_init(&ring->lock, NULL) != 0)
        return false;
    if (pthread_cond_init(&ring->changed, NULL) != 0) {
        pthread_mutex_destroy(&ring->lock);
        return false;
    }
    ring->capacity = capacity;
    return true;
}

void task_ring_submit(struct task_ring *ring)
{
    pthread_mutex_lock(&ring->lock);
    ring->is_finished[task_ring_next(ring)] = false;
    ring->submitted++;
    pthread_mutex_unlock(&ring->lock);
    pthread_cond_signal(&ring->changed);
    if (ring->thread_count < MIN_OF(ring->most_threads, task_ring_pending(ring) - 1) &&
        pthread_create(&ring->threads[ring->thread_count], NULL, work, ring) == 0)
        ring->thread_count++;
}

size_t task_ring_collect(struct task_ring *ring)
{
    size_t place = ring->collected++ % ring->capacity;
    pthread_mutex_lock(&ring->lock);
    while (!ring->is_finished[place])
        work_or_wait(ring);
    pthread_mutex_unlock(&ring->lock);
    return place;
}

void task_ring_close(struct task_ring *ring)
{
    if (ring->capacity == 0)
        return;
    pthread_mutex_lock(&ring->lock);
    ring->is_closing = true;
    pthread_mutex_unlock(&ring->lock);
    pthread_cond_broadcast(&ring->changed);
    while (ring->thread_count > 0)
        pthread_join(ring->threads[--ring->thread_count], NULL);
    pthread_cond_destroy(&ring->changed);
    pthread_mutex_destroy(&ring->lock);
    ring->capacity = 0;
}
