/* Builds programs for the tests, and asks LLVM's tools what is in them. Each skips the test if a
 * tool is missing. */
#ifndef TESTS_PROGRAMS_H
#define TESTS_PROGRAMS_H

#include "tests/support/support.h"

#define PROGRAMS "tests/testdata/programs"
#define X86_64 "x86_64-linux-gnu"
#define MIPS "mips-linux-gnu"

/* Builds layers.c as $T/name with clang and lld, which serve any target. */
const char *build_layers(const char *name, const char *target, const char *flags);

/* The same for a source that needs no C library, which is saved as $T/name.c. */
const char *build_source(const char *name, const char *target, const char *flags,
                         const char *source);

/* A function in assembly, for build_source. */
#define FUNCTION(name, code)                                                                       \
    "__asm__(\".text\\n.type " name ", %function\\n" name ": " code "\\n.size " name ", . - " name \
    "\");\n"

/* layers.c, with this host's compiler and linker. */
const char *build_layers_here(const char *name, const char *flags);

struct listed_symbol {
    uint64_t address, size;
    char type;
    const char *name;
};

/* The defined symbols by address, ending with a NULL name. */
const struct listed_symbol *symbols_of(const char *path);

uint64_t address_of(const char *path, const char *function);

struct listed_instruction {
    uint64_t address;
    const char *text;
};

/* In the order of the file, ending with a NULL text. */
const struct listed_instruction *instructions_of(const char *path);

/* The first instruction whose text holds `part`, from the start of that function on. */
const struct listed_instruction *instruction_with(const char *path, const char *function,
                                                  const char *part);

struct stretch {
    uint64_t start, size;
};

struct stretch section_of(const char *path, const char *name);

const char *hex(uint64_t value);

/* "function file:line", then "< function file:line" for each inlined call, with bare file names. */
const char *chain_of(json_t *symbol);

#endif
