/* Calls the library as a program would. Failures end the test. */
#ifndef TESTS_LIBRARY_H
#define TESTS_LIBRARY_H

#include <profio/profio.h>

#include "tests/support/support.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A finished profile, which the caller frees. The sizes of both options are filled in. */
struct profio_profile *library_fold(const char *const *paths, struct profio_image_options images,
                                    struct profio_profile_options options);

/* From keys and values in turn. The caller frees it. */
struct profio_filter *library_filter(const char *const *pairs);

/* What `export --to` takes, ending with NULL. */
const char *const *library_exports(bool with_binary);

/* A writer to $T/written. library_written ends it, and gives what it wrote. */
struct sink {
    FILE *stream;
    struct profio_writer *writer;
};

struct sink library_sink(const char *format);
struct bytes library_written(struct sink sink);

#endif
