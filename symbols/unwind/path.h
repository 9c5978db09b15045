/* Follows paths through machine code, and keeps track of what the registers and the stack hold in
 * terms of what the registers held at the start. */
#ifndef SYMBOLS_UNWIND_PATH_H
#define SYMBOLS_UNWIND_PATH_H

#include "symbols/unwind/code.h"

enum {
    MOST_SLOTS = 24
};

/* Its kind is RECIPE_UNKNOWN, RECIPE_SUM, RECIPE_LOADED or VALUE_STALE_LINK. Constants are sums
 * with REGISTER_ZERO. */
struct value {
    int32_t offset;
    uint8_t kind, base;
};

enum {
    VALUE_STALE_LINK = RECIPE_LOADED_EXPRESSION + 1, /* what a call leaves in the link register */
    /* As a base: the stack pointer just after it was first moved by an unknown amount. */
    BASE_REALIGNED = REGISTER_PC
};

/* A word of the stack that the path has written. */
struct slot {
    struct value address, value;
};

struct path {
    uint64_t address;
    unsigned conditional_count; /* of the next instructions, in Thumb code */
    /* It has just skipped a conditional change to the stack pointer, so a return under that
     * condition cannot be followed. */
    bool has_skipped;
    bool takes_conditions; /* instead, it follows such a return */
    bool is_behind_call;   /* which may never return, and it has taken no jump since */
    bool has_strayed;      /* into another function, which has saved what a call left in the link
                              register */
    bool is_guess;         /* it has passed a jump whose destination is not known */
    bool has_changed;      /* something that a rule depends on; only its user clears this */
    unsigned mark;         /* for its user */
    struct value registers[REGISTER_COUNT];
    size_t slot_count;
    struct slot slots[MOST_SLOTS];
};

/* The paths that are still to be followed. Those behind fewer calls come first, since the code that
 * follows a call may belong to something else. */
struct path_queue {
    VECTOR(struct path) now, later;
    size_t next_later;
};

static inline bool value_equals(struct value a, struct value b)
{
    return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

/* What the register held at the start. */
static inline struct value first_value(unsigned number)
{
    return (struct value){0, RECIPE_SUM, (uint8_t)number};
}

/* Starts with only the registers of the mask known. */
void path_start(struct path *path, uint64_t address, uint64_t known);

/* What the path has stored at the address, or NULL. */
const struct slot *path_slot_at(const struct path *path, struct value address);

/* In ARM code, a conditional change to the stack pointer is part of a conditional return. */
bool starts_conditional_return(const struct convention *convention,
                               const struct operation *operation);

/* Reads the step at the path's address, without taking it. */
void path_read(struct path *path, struct code *code, struct step *step);

/* Takes a step as if its call returned, or its branch was not taken. */
void path_pass(struct path *path, const struct code *code, const struct step *step);

/* Takes a step's jump or return, and gives the value of its `via` register. */
struct value path_leave(struct path *path, const struct code *code, const struct step *step);

void path_queue_add(struct path_queue *queue, struct code *code, const struct path *path,
                    bool is_deferred);

/* False if there is none. */
bool path_queue_take(struct path_queue *queue, struct path *path);

void path_queue_free(struct path_queue *queue);

#endif
