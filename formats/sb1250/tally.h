/* Counts equal samples. A sample is only four bytes, so nearly all of a long run repeat others. */
#ifndef FORMATS_SB1250_TALLY_H
#define FORMATS_SB1250_TALLY_H

#include "formats/sb1250/run.h"

struct sb1250_sample {
    uint32_t word; /* the address, and the counter in its two lowest bits */
    uint32_t pid;
    uint8_t cpu, slot;
};

struct sb1250_count {
    uint32_t word, pid;
    uint32_t cpu_and_slot;
    uint32_t count; /* 0 in a free place */
};

/* A zeroed tally is empty. */
struct sb1250_tally {
    struct sb1250_count *places;
    size_t place_count;
    uint64_t seed;
    VECTOR(uint32_t) used; /* places, in the order of their first samples */
    size_t taken;          /* of those */
    uint64_t samples;
};

/* Whether it must be emptied before more is added. */
bool sb1250_tally_is_full(const struct sb1250_tally *tally);

/* Adds the samples of an EVENTS message. Returns false when memory runs out. */
bool sb1250_tally_add(struct sb1250_tally *tally, const struct sb1250_message *context,
                      struct cursor samples);

/* Takes out the next sample, and returns how often it was added; or 0 if the tally is empty. Once
 * it has been called, nothing may be added until it has returned 0. */
uint32_t sb1250_tally_take(struct sb1250_tally *tally, struct sb1250_sample *sample);

void sb1250_tally_free(struct sb1250_tally *tally);

#endif
