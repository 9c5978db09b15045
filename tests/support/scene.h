/* A small program in assembly, and a perf.data whose samples a test places in it by hand. */
#ifndef TESTS_SCENE_H
#define TESTS_SCENE_H

#include "tests/support/perf_builder.h"
#include "tests/support/programs.h"

struct scene {
    const char *app;
    struct recording *recording;
};

/* Builds a static x86-64 program as $T/app, which the recording maps as /app. */
struct scene scene_of(const char *source, const char *flags);

/* The address of the function's first instruction whose text holds `part`. */
uint64_t at_text(struct scene scene, const char *function, const char *part);

/* That of the next one, which for a call is its return address. */
uint64_t behind(struct scene scene, const char *function, const char *part);

/* Saves the recording, and gives its folded stacks in sorted order. */
const char *stacks(struct scene scene, const char *options);

/* "whole cut broken unchecked repaired" of the saved recording. */
const char *chain_ledger(const char *options);

#endif
