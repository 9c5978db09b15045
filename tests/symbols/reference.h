/* Compares `profio symbolize` with llvm-symbolizer. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "tests/support/programs.h"

/* In each kind but the last, every file, line and inlined function is the same. */
enum agreement {
    AGREE,
    DIFFER_ALIAS,   /* each has another name of the same address */
    DIFFER_LABEL,   /* llvm-symbolizer names a label inside the function */
    DIFFER_PADDING, /* it stretches a symbol over bytes that are in no function */
    DIFFER_OTHERWISE,
    AGREEMENT_COUNT
};

struct comparison {
    size_t counts[AGREEMENT_COUNT];
    size_t with_lines, with_inlines;
};

/* `count` seeded addresses, spread evenly over the bytes of `stretches`, which end with a size of
 * 0. NULL means all functions that have a size. `options` are for profio. */
struct comparison compare_with_llvm(const char *path, const struct stretch *stretches, size_t count,
                                    const char *options);

/* Files of Debian's kernel under PROFIO_KERNEL. Without that, they skip the test. */
const char *kernel_file(const char *pattern);
const char *vmlinux(void);

#endif
