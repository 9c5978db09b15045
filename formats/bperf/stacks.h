/* Tells the threads of Broadcom's table apart by where their stacks lie. */
#ifndef FORMATS_BPERF_STACKS_H
#define FORMATS_BPERF_STACKS_H

#include "formats/bperf/entry.h"

struct bperf_stack {
    uint64_t lowest, highest;
    uint32_t thread; /* plus 1; 0 until it is met */
};

/* A zeroed struct is empty. */
struct bperf_stacks {
    struct table words;
    VECTOR(struct bperf_stack) ranges;
    uint32_t threads;
};

/* Add every entry's stack word, and then split. Returns false when memory runs out. */
bool bperf_stacks_add(struct bperf_stacks *stacks, uint64_t word);

/* Words more than `gap` bytes apart are on two stacks. */
void bperf_stacks_split(struct bperf_stacks *stacks, uint64_t gap);

/* Threads are numbered from 0 as they are met. */
uint32_t bperf_stacks_thread(struct bperf_stacks *stacks, uint64_t word);

void bperf_stacks_free(struct bperf_stacks *stacks);

#endif
