/* Turns addresses into functions and source lines, without a capture. */
#ifndef PROFIO_SYMBOLIZER_H
#define PROFIO_SYMBOLIZER_H

#include <profio/images.h>

struct profio_symbolizer;

/* A function that was inlined, and where it was called. */
struct profio_inlined {
    const char *function, *call_file;   /* each may be NULL */
    int64_t call_line;                  /* or PROFIO_UNKNOWN */
    const struct profio_inlined *outer; /* into which it was inlined; NULL for the ELF function */
};

struct profio_symbol {
    const char *input; /* the words that were read, or NULL */
    uint64_t address;  /* as asked, or that of the symbol that was asked for */
    bool has_address;
    const char *image;                    /* the file that covers the address, or NULL */
    const char *function;                 /* the ELF function, or NULL */
    const char *symbol;                   /* the same, not demangled */
    uint64_t offset;                      /* from the function's start */
    const char *file;                     /* of the innermost position, or NULL */
    int64_t line;                         /* or PROFIO_UNKNOWN */
    const struct profio_inlined *inlined; /* the innermost, or NULL */
    /* Why there is no function: a stable code from docs/output.md, and words. Else both are NULL.
     */
    const char *reason, *message;
    /* Functions that were folded into one with `function`. The address is as much theirs. */
    const char *const *other_names;
    size_t other_name_count;
    /* In a log: the folders that may stand ahead of the kernel's tree in `file` and `call_file`. It
     * ends with NULL, and may be NULL. */
    const char *const *source_roots;
    /* "libz.so.1+0x1a2b0" if there is no `function`, but its bounds are known. Else it is NULL.
     * `offset` then counts from `function_address`, which is as the image's symbols would give it.
     */
    const char *unnamed_function;
    uint64_t function_address; /* set with either name */
};

/* An instruction in the "Code:" line of an oops. */
struct profio_logged_instruction {
    uint64_t address; /* by the program counter, or else from the line's start */
    const char *code; /* its numbers as the line has them */
    const char *text;
    bool is_marked; /* the program counter was there */
    bool is_fault;  /* the same, unless the line only shows the program that entered the kernel */
};

/* Fails if a file or folder named in the options cannot be used. */
PROFIO_API enum profio_status profio_symbolizer_open(const struct profio_image_options *options,
                                                     struct profio_symbolizer **symbolizer,
                                                     struct profio_error *error);

/* A result is valid until the next. After an error the symbolizer can only be closed. */
PROFIO_API enum profio_status profio_symbolizer_lookup(struct profio_symbolizer *symbolizer,
                                                       uint64_t address,
                                                       const struct profio_symbol **symbol,
                                                       struct profio_error *error);

/* Changes no result. Addresses that are announced like this, and then looked up or read in the same
 * order, are answered much faster, as their DWARF is read together and in several threads. */
PROFIO_API enum profio_status profio_symbolizer_expect(struct profio_symbolizer *symbolizer,
                                                       uint64_t address,
                                                       struct profio_error *error);

/* Starts on a line of addresses as people paste them: hex, "[<c0123456>]", "f+0x1c/0x80 [module]".
 * `line` must last until profio_symbolizer_next, which answers each in turn, returns PROFIO_END. */
PROFIO_API void profio_symbolizer_read(struct profio_symbolizer *symbolizer, const char *line,
                                       size_t length);
PROFIO_API enum profio_status profio_symbolizer_next(struct profio_symbolizer *symbolizer,
                                                     const struct profio_symbol **symbol,
                                                     struct profio_error *error);

/* Like profio_symbolizer_read, for a line of an oops, a panic or a backtrace. The line is the
 * `length` bytes at `offset` in `log`, without its line ending. Give the lines in order, and as
 * much of the log as there is, since Linux tells its slide last. A line at offset 0 starts a
 * further part. */
PROFIO_API enum profio_status profio_symbolizer_read_log(struct profio_symbolizer *symbolizer,
                                                         const char *log, size_t size,
                                                         size_t offset, size_t length,
                                                         struct profio_error *error);

/* Those of the log's line that was read last; NULL past the last. They last until the next line. */
PROFIO_API const struct profio_logged_instruction *
profio_symbolizer_instruction(const struct profio_symbolizer *symbolizer, size_t index);

/* NULL past the last. Files are read as they are needed, so a lookup can add more. */
PROFIO_API const struct profio_warning *
profio_symbolizer_warning(const struct profio_symbolizer *symbolizer, size_t index);

PROFIO_API void profio_symbolizer_close(struct profio_symbolizer *symbolizer);

#endif
