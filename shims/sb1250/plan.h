/* What to sample, from the options that both SB1250 shims take. */
#ifndef SHIMS_SB1250_PLAN_H
#define SHIMS_SB1250_PLAN_H

#include "../common/command.h"

#define PLAN_OPTIONS "o:t:c:e:" HELP_OPTIONS
#define PLAN_USAGE                                                                                 \
    "  -o FILE            the capture to write; - is standard output\n"                            \
    "  -t SECONDS         how long to record (default: until Ctrl-C)\n"                            \
    "  -c PERIOD          cycles between two samples (default 1000000)\n"                          \
    "  -e EVENT[:PERIOD]  a further event (default period 100000): instructions,\n"                \
    "                     loads, stores, dcache-misses, branches, branch-misses,\n"                \
    "                     or a code. More than three take turns\n"

enum {
    PLAN_SLOTS = 8,
    PLAN_COUNTERS = 4
};

enum message_type {
    MESSAGE_STOPPED = 1,
    MESSAGE_PID_IMAGE = 2,
    MESSAGE_CONTEXT = 4,
    MESSAGE_EVENTS = 5
};

enum {
    PID_IMAGE_SIZE = 284
};

struct plan_slot {
    unsigned used;
    uint8_t codes[PLAN_COUNTERS];
    uint64_t periods[PLAN_COUNTERS];
};

/* Counter 0 of every slot counts cycles, which decide when the driver switches to the next slot. */
struct plan {
    const char *output;
    uint64_t duration_ns;
    unsigned slot_count;
    struct plan_slot slots[PLAN_SLOTS];
};

void plan_start(struct plan *plan);

/* Takes one of PLAN_OPTIONS, and refuses anything else. */
void plan_take_option(struct plan *plan, int option, char *value);

#endif
