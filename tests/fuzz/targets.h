/* One fuzz target for each parser. Each takes a whole file through to the results, from the top
 * folder, and aborts if a promise is broken. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "base/cursor.h"

struct fuzz_target {
    const char *name;
    /* May write files in `folder`. True if the input was taken, and not refused. */
    bool (*run)(struct bytes input, const char *folder);
    const char *seeds; /* shell patterns within tests/testdata, with spaces between */
};

/* Ends with a NULL name. */
extern const struct fuzz_target fuzz_targets[];

#endif
