/* Makes a capture that leads the unwinder and the check of chains through an image's code. */
#ifndef TESTS_FUZZ_SAMPLING_H
#define TESTS_FUZZ_SAMPLING_H

#include "base/cursor.h"

/* A perf.data in pipe form, which maps the ELF file as /image. Its samples, chains and stack copies
 * hold addresses from all over that file. It lasts until the next call. */
struct bytes fuzz_sample_image(struct bytes image, unsigned choice);

#endif
