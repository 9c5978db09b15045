#include "base/workers.h"

#include "base/macros.h"

static void *work(void *context)
{
    struct workers *workers = context;
    for (size_t item; (item = atomic_fetch_add(&workers->next_item, 1)) < workers->items;)
        workers->task(workers->context, item);
    return NULL;
}

size_t workers_count(size_t jobs, size_t items)
{
    size_t count = MIN_OF(jobs, items);
    return count == 0 ? 1 : MIN_OF(count, (size_t)MAX_WORKERS);
}

void workers_start(struct workers *workers, size_t jobs, size_t items, worker_task *task,
                   void *context)
{
    workers->task = task;
    workers->context = context;
    workers->items = items;
    workers->started = 0;
    atomic_store(&workers->next_item, 0);
    while (workers->started + 1 < workers_count(jobs, items) &&
           pthread_create(&workers->threads[workers->started], NULL, work, workers) == 0)
        workers->started++;
}

void workers_finish(struct workers *workers)
{
    work(workers);
    while (workers->started > 0)
        pthread_join(workers->threads[--workers->started], NULL);
}

void workers_run(size_t jobs, size_t items, worker_task *task, void *context)
{
    struct workers workers = {0};
    workers_start(&workers, jobs, items, task, context);
    workers_finish(&workers);
}
