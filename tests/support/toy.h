/* A made-up kernel and logs of it, for tests that need chains and names of their own. */
#ifndef TESTS_TOY_H
#define TESTS_TOY_H

#include "tests/support/log_builder.h"

/* Function n starts here, and is 0x100 bytes long. */
#define TOY_START(n) (0xffffffff80001000u + 0x100 * (uint64_t)(n))
#define TOY(n) (TOY_START(n) + 0x10)

/* Writes a listing of the functions, which end with NULL, as $T/name. Returns "-k" and its path. */
const char *toy_kernel(const char *name, const char *const *functions);

/* Adds one kernel chain several times, a microsecond apart. */
void toy_repeat(struct log *log, unsigned count, const uint64_t *pcs);
#define toy_samples(log, count, ...) toy_repeat(log, count, (const uint64_t[]){__VA_ARGS__, 0})

/* Names that some output would take for syntax; it ends with NULL. */
extern const char *const awkward_names[];

/* A log in which "main" calls awkward_names[i] in i + 1 samples. Returns the options that read it.
 */
const char *awkward_capture(void);

#endif
