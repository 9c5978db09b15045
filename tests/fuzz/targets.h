/* One fuzz target for each parser. Each takes a whole file through to the results, from the top
 * folder, and aborts if a promise is broken. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "base/cursor.h"

/* An input that may grow to `room` bytes. */
struct fuzz_room {
    uint8_t *data;
    size_t size, room;
};

/* Changes some bytes, and returns their new number. */
typedef size_t fuzz_changer(uint8_t *data, size_t size, size_t room);

struct fuzz_target {
    const char *name;
    /* May write files in `folder`. True if the input was taken, and not refused. */
    bool (*run)(struct bytes input, const char *folder);
    /* Shell patterns within tests/testdata, with spaces between. A .gz file is unpacked first. */
    const char *seeds;
    /* For a format whose bytes cannot be changed at random; else NULL. Returns the new size. */
    size_t (*change)(struct fuzz_room input, unsigned seed, fuzz_changer *change);
};

/* Ends with a NULL name. */
extern const struct fuzz_target fuzz_targets[];

#endif
