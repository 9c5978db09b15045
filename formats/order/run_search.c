#include "formats/order/run_search.h"

/* The search looks only as far ahead as the scan has come, since a log may end at any record. Its
 * pieces do not depend on the number of threads, so that no result does. */
enum {
    SMALLEST_PIECE = 1 << 14,
    LARGEST_PIECE = 2 << 20,
    PIECES_PER_DOUBLING = 4,
    SMALLEST_FOR_THREADS = 1 << 20
};

bool run_list_add(struct run_list *runs, const void *run, size_t size)
{
    if (runs->count == runs->capacity)
        runs->items = vector_grow(runs->items, &runs->capacity, size);
    if (runs->count == runs->capacity)
        return false;
    memcpy(runs->items + runs->count++ * size, run, size);
    return true;
}

static void work(void *context, size_t place)
{
    struct run_search *search = context;
    struct searched_piece *piece = &search->pieces[place];
    piece->runs.count = 0;
    piece->result = search->search(search->context, piece->start, piece->end, &piece->runs);
}

static void submit_pieces(struct run_search *search, size_t offset)
{
    size_t most = search->submitted < SMALLEST_FOR_THREADS ? 1 : search->ring.capacity;
    while (task_ring_pending(&search->ring) < most &&
           search->submitted < search->end - search->start &&
           search->submitted / 2 <= offset - search->start) {
        struct searched_piece *piece = &search->pieces[task_ring_next(&search->ring)];
        size_t size =
            MIN_OF(search->submitted / PIECES_PER_DOUBLING + SMALLEST_PIECE, (size_t)LARGEST_PIECE);
        piece->start = search->start + search->submitted;
        piece->end = piece->start + MIN_OF(size, search->end - piece->start);
        search->submitted = piece->end - search->start;
        task_ring_submit(&search->ring);
    }
}

bool run_search_find(struct run_search *search, size_t offset, const void **run)
{
    *run = NULL;
    if (offset >= search->end)
        return true;
    if (search->ring.capacity == 0 &&
        !task_ring_open(&search->ring, search->jobs,
                        workers_count(2 * search->jobs + 1, MAX_RING_CAPACITY), TASKS_AT_ONCE, work,
                        search))
        return false;
    while (!search->piece || offset >= search->piece->end) {
        submit_pieces(search, offset);
        search->piece = &search->pieces[task_ring_collect(&search->ring)];
        search->next_run = 0;
        if (!search->piece->result)
            return false;
    }
    for (const struct run_list *runs = &search->piece->runs; search->next_run < runs->count;
         search->next_run++) {
        const struct merge_stretch *next =
            (const void *)(runs->items + search->next_run * search->run_size);
        if (next->first.offset >= offset) {
            *run = next->first.offset == offset ? next : NULL;
            break;
        }
    }
    return true;
}

void run_search_end(struct run_search *search)
{
    task_ring_close(&search->ring);
    for (size_t i = 0; i < MAX_RING_CAPACITY; i++)
        free(search->pieces[i].runs.items);
    *search = (struct run_search){0};
}
