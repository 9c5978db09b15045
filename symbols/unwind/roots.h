/* Tells the functions with which a thread's stack starts. */
#ifndef SYMBOLS_UNWIND_ROOTS_H
#define SYMBOLS_UNWIND_ROOTS_H

#include "symbols/unwind/unwinder.h"

enum root_kind {
    NO_ROOT,
    NEAR_ROOT, /* `main`, or what starts a program or a thread: its callers are of no interest */
    THE_ROOT   /* it has no caller */
};

/* By the function's name, which may be NULL. This needs no code. */
enum root_kind root_by_name(const char *name, bool is_interrupted, bool in_kernel);

bool is_main_function(const char *name);

/* By the code, which also works in a stripped file. */
enum root_kind root_by_code(struct unwinder *unwinder, struct code_place place);

/* Whether the run-time system calls the function by hand, as if from an interrupted instruction. */
bool is_injected_function(const char *name);

#endif
