/* Runs the command as a user would, and reads its results. Tests run from the top folder.
 * Whatever these helpers return lasts until the test ends, and failures end the test. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdint.h>
#include <string.h>

#include "base/cursor.h"
#include "base/macros.h"

#define CAPTURES "tests/testdata/freebsd"
#define ROOT CAPTURES "/root"
#define SYMBOLS "tests/testdata/symbols"
#define SB1250 "tests/testdata/sb1250"
#define XLR "tests/testdata/xlr"
#define BPERF "tests/testdata/bperf"
#define PERF "tests/testdata/perf"

void *allocate(size_t size);
char *text(const char *format, ...) PRINTF_LIKE(1, 2);

/* `piece` over and over, cut to `size` bytes. */
const char *repeated(const char *piece, size_t size);

/* A path in this test's own folder, which shell commands know as $T. */
const char *scratch(const char *name);

/* The bytes are followed by a NUL. */
struct bytes read_file(const char *path);
const char *write_file(const char *name, const void *data, size_t size);

/* The files that match space-separated shell patterns within tests/testdata, ending with NULL. */
const char **fixtures(const char *patterns);

/* Ends the test, and says so: Criterion alone would not. */
void skip(const char *reason);

/* A path in the reference captures. Skips the test without PROFIO_CORPUS. */
const char *corpus(const char *name);

/* Skips the test unless the program is on PATH. */
void need_program(const char *name);

/* Whether an optional library is built in, by its name in the Makefile's WITHOUT. */
bool has_library(const char *name);
void need_library(const char *name);

/* Skips the test under qemu-user, where profio is not of the machine that the tools work for. */
void need_native_profio(void);

/* Skips the test if there is none. */
const char *mips_compiler(void);

/* Cross-builds tests/testdata/programs/nest.c as $T/name. Skips the test without the compiler. */
const char *build_for_mips(const char *name, const char *flags);

/* Put ahead of a command, it caps processor time and memory. ASan and qemu need more of both. */
#if defined(IS_EMULATED)
#define CAPPED "ulimit -t 300; "
#elif defined(HAS_ASAN)
#define CAPPED "ulimit -t 60; "
#else
#define CAPPED "ulimit -t 20; ulimit -v 1000000; "
#endif

/* The ELF file of the command, for the shell. Under qemu-user, `profio` is a script. */
#ifdef IS_EMULATED
#define COMMAND_FILE "\"$B/profio.real\""
#else
#define COMMAND_FILE "\"$B/profio\""
#endif

struct result {
    int status;
    const char *out, *err;
};

/* Runs a shell command with the built programs on PATH. */
struct result shell(const char *format, ...) PRINTF_LIKE(1, 2);

/* These demand exit status 0. `records` gives an array of the lines. */
const char *output(const char *format, ...) PRINTF_LIKE(1, 2);
json_t *document(const char *format, ...) PRINTF_LIKE(1, 2);
json_t *records(const char *format, ...) PRINTF_LIKE(1, 2);

json_t *parsed(const char *json);

/* An array of the values on these lines. */
json_t *json_lines(const char *lines);

/* Follows a path such as "events.0.ledger", which must exist. */
json_t *at(json_t *value, const char *path);

/* The items whose `key` has that text. */
json_t *where(json_t *array, const char *key, const char *value);

/* The values of the space-separated `keys`, with "-" for null; an array's items joined by "; ". */
const char *pick(json_t *value, const char *keys);

/* A tab-separated table without its header, as arrays of strings. */
json_t *table(const char *contents);
json_t *table_file(const char *path);
const char *field(json_t *row, size_t column);
uint64_t number_in(json_t *row, size_t column);

/* The second field of the row whose first is `key`, or NULL. */
const char *fact(json_t *rows, const char *key);

/* The number at `path`, which may be written in hex. */
uint64_t number_at(json_t *value, const char *path);

/* The sum of the number at `path` in each item. */
double sum_at(json_t *array, const char *path);

/* Demands exactly one item whose `key` has that text. */
json_t *only(json_t *array, const char *key, const char *value);

/* The lines in sorted order. */
const char *sorted(const char *lines);

/* Seeded, and the same on every host. */
uint32_t draw(uint64_t *seed, uint32_t limit);

void check_text(const char *actual, const char *expected, const char *file, int line);
void check_contains(const char *actual, const char *part, bool wanted, const char *file, int line);
void check_failure(struct result result, int status, const char *message, const char *file,
                   int line);

#define expect_text(actual, expected) check_text(actual, expected, __FILE__, __LINE__)
#define expect_contains(actual, part) check_contains(actual, part, true, __FILE__, __LINE__)
#define expect_lacks(actual, part) check_contains(actual, part, false, __FILE__, __LINE__)

/* That exit status, that text on standard error, and nothing on standard output. */
#define expect_failure(result, status, message)                                                    \
    check_failure(result, status, message, __FILE__, __LINE__)

#endif
