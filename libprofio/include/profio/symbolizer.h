/* Turns addresses into functions, without a capture. */
#ifndef PROFIO_SYMBOLIZER_H
#define PROFIO_SYMBOLIZER_H

#include <profio/common.h>

struct profio_symbolizer;

struct profio_symbol {
    uint64_t address;     /* as asked */
    const char *image;    /* the file that covers the address, or NULL */
    const char *function; /* NULL if no function covers it */
    uint64_t offset;      /* from the function's start */
};

/* Each of `files` is an ELF file or a symbol listing, as "FILE", "FILE@ADDR" or "FILE@+SLIDE".
 * ADDR is the run-time address of `_text` in a Linux kernel, of the first section in a relocatable
 * module, and otherwise of the lowest PT_LOAD. Where files overlap, the first wins. */
PROFIO_API enum profio_status profio_symbolizer_open(const char *const *files,
                                                     struct profio_symbolizer **symbolizer,
                                                     struct profio_error *error);

/* The result is valid until the next call. */
PROFIO_API const struct profio_symbol *
profio_symbolizer_lookup(struct profio_symbolizer *symbolizer, uint64_t address);

/* NULL past the last. */
PROFIO_API const struct profio_warning *
profio_symbolizer_warning(const struct profio_symbolizer *symbolizer, size_t index);

PROFIO_API void profio_symbolizer_close(struct profio_symbolizer *symbolizer);

#endif
