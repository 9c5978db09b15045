/* The times that a profile keeps of a capture, and what that leaves of a wait. */
#ifndef MODEL_WINDOWS_H
#define MODEL_WINDOWS_H

#include "named/runs.h"

/* Sorts the ranges, and joins those that touch. */
void window_normalize(struct time_window *window);

bool windows_are_equal(const struct time_window *a, const struct time_window *b);

bool window_holds(const struct time_window *window, int64_t time_ns);

/* How many nanoseconds of the range it keeps. */
int64_t window_overlap(const struct time_window *window, struct time_range range);

/* A wait begins at `start`, and lasts for `ns` of the time that its window keeps. */
struct wait {
    int64_t start;
    uint64_t ns;
};

/* Takes the first part without a gap off the wait. False when nothing is left. */
bool wait_take_piece(struct wait *wait, const struct time_window *window, struct time_range *piece);

/* Cuts a wait of the window `outer` down to what `inner` keeps. False if that is nothing. */
bool wait_narrow(struct wait *wait, const struct time_window *outer,
                 const struct time_window *inner);

#endif
