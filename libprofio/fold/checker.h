/* The state of the check of one call chain. A chain has up to two parts, the kernel's and that of
 * user code, and each starts with an interrupted instruction. */
#ifndef FOLD_CHECKER_H
#define FOLD_CHECKER_H

#include "base/bounds.h"
#include "fold/chain_marks.h"
#include "fold/gaps.h"

enum {
    MOST_ADDED = LONGEST_ROUTE + 3 /* frames that one step of the check can add */
};

struct checker {
    struct profio_profile *profile;
    struct fact_list *facts;
    struct gap_list gaps;
    bool repairs, has_wrong_images;
    uint32_t gap; /* the location for missing callers */
    bool has_moved_stacks;
    const uint16_t *deepest; /* by event */

    /* The chain that is being checked. */
    const struct stack_key *recorded;
    size_t recorded_depth, next; /* the index of the frame to look at */
    size_t real_depth;           /* without the false frames of profio's own unwinding */
    struct stack_key *key;       /* the result, with room for MAX_DEPTH + MOST_ADDED frames */
    size_t depth;
    bool has_junk;
    /* Where a gap lies that hides `main` or a thread's function, if a walk skipped to what starts
     * them; else 0. */
    size_t hidden_root;
};

static inline bool has_mark(const struct checker *checker, unsigned mark)
{
    return checker->recorded->marks & mark;
}

static inline void add_frame(struct checker *checker, uint32_t id)
{
    checker->key->locations[checker->depth++] = id;
}

/* The frame so many places behind the next one, or NO_ID past the end of its part. */
static inline uint32_t peek(const struct checker *checker, size_t distance)
{
    for (size_t i = checker->next; i < checker->recorded_depth; i++) {
        uint32_t id = checker->recorded->locations[i];
        if (checker->facts->facts.items[id].is_interrupted)
            break;
        if (i == checker->next + distance)
            return id;
    }
    return NO_ID;
}

/* Checks and repairs a part that was found by walking frame pointers, from behind its first frame.
 * False when memory runs out. */
bool check_walk(struct checker *checker, bool in_kernel);

#endif
