/* The fast path of a scan. Nearly all records of a long capture are plain samples, of which the
 * scan needs little more than the places and the times. Threads search for runs of them ahead of
 * the scan, each from where a record seems to start. If the scan arrives at the start of a run, it
 * takes the whole run, with the same result as record by record. */
#ifndef FORMATS_ORDER_RUN_SEARCH_H
#define FORMATS_ORDER_RUN_SEARCH_H

#include "base/task_ring.h"
#include "formats/order/merge.h"

/* A format's runs are structs of one size that start with a struct merge_stretch. */
struct run_list {
    char *items;
    size_t count, capacity;
};

/* Adds to `runs` those that start between `start` and `end`, in file order. Returns false when
 * memory runs out. Several threads call it at once, while the scan goes on. */
typedef bool piece_search(const void *context, size_t start, size_t end, struct run_list *runs);

struct searched_piece {
    size_t start, end;
    struct run_list runs;
    bool result; /* of its search */
};

/* Fill in the first six members, and zero the rest. It must not be moved once it is used. */
struct run_search {
    piece_search *search;
    const void *context;
    size_t run_size, jobs;
    size_t start, end; /* of the records */

    struct task_ring ring;
    size_t submitted; /* the bytes from `start` on that are in pieces */
    struct searched_piece pieces[MAX_RING_CAPACITY];
    const struct searched_piece *piece; /* in which the scan is, or NULL */
    size_t next_run;
};

/* Returns false when memory runs out. */
bool run_list_add(struct run_list *runs, const void *run, size_t size);

/* Gives the run that starts at `offset`, or NULL. Offsets must not decrease from call to call.
 * Returns false when memory runs out. */
bool run_search_find(struct run_search *search, size_t offset, const void **run);

/* Stops the threads, and frees all. */
void run_search_end(struct run_search *search);

#endif
