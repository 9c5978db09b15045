/* Sorts the samples of a flat profile into groups, by their task and their time. */
#ifndef VIEWS_FLAT_GROUPS_H
#define VIEWS_FLAT_GROUPS_H

#include "views/core/keys.h"

enum {
    MAX_FLAT_ROWS = 4000000
};

struct group_key {
    struct task_key task;
    int64_t time_ns; /* or PROFIO_UNKNOWN */
};

/* What one stack has in one group. */
struct group_part {
    const struct stack *stack;
    struct stack figures;
    uint64_t hook_weight;
    struct group_part *next;
};

/* Its key is a struct group_key. */
struct group {
    struct group_part *first, *last;
};

/* Zeroed, it is empty. */
struct groups {
    struct table table, parts;
    bool is_too_large; /* waits made more than MAX_FLAT_ROWS further parts */
};

/* Takes one event's stacks from `first` up to `end`: all of them, or those of one capture. False
 * when memory runs out, or if it gets too large. */
bool groups_fill(struct groups *groups, const struct profio_profile *profile,
                 const struct keys *keys, const struct stack *first, const struct stack *end);

void groups_free(struct groups *groups);

#endif
