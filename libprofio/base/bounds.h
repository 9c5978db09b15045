/* The limits that docs/limits.md states. Each lies well above real use. */
#ifndef BASE_BOUNDS_H
#define BASE_BOUNDS_H

#include <stdint.h>

enum {
    MAX_CAPTURES = 10000,   /* in one file */
    MAX_EVENTS = 4096,      /* in a capture, and in a profile */
    MAX_DEPTH = 1 << 14,    /* of a chain */
    MAX_NAME = 8192,        /* bytes of any name or path in a capture */
    MAX_MAPPINGS = 1 << 20, /* of one process at a time */
    MAX_MEMBERS = 1 << 20,  /* files and folders of a pack */
    MAX_LINKS = 40,         /* symbolic ones in a path */
    MAX_INLINED = 1024,     /* frames that another tool gives for one address */
    MAX_SOURCE_SIZE = 256 << 20,
    MAX_CFI_PROGRAM = 1 << 20,       /* bytes of call-frame instructions for one function */
    MAX_ANALYSED_FUNCTION = 1 << 20, /* bytes of code */
    MAX_SWEPT_CODE = 256 << 20,      /* bytes that are searched for unnamed functions */
    MAX_GO_NAME = 1 << 16,           /* bytes of a name or a path in .gopclntab */
    MAX_GO_VALUES = 1 << 18,         /* changes of line, file or inlined call in one Go function */
    MAX_SEARCHED_INSTRUCTIONS = 1 << 14, /* on the way from an address to a return */
    MAX_SYMBOLS_COMPARED = 1 << 14,      /* in one search of a hash table of dynamic symbols */
    MAX_LINES_AHEAD = 4096, /* of a log, in a search for what places or checks an image */
    MAX_CODE_SEGMENTS = 256,
    MAX_OVERLAP = 16, /* how often the parts of an ELF file may use its bytes, on average */
    MAX_COMPRESSION_RATIO = 1000, /* decompressed size divided by compressed size */
    MAX_RUN = 256 << 20,          /* repeats of a single byte in a stream */
    RATIO_APPLIES_ABOVE = 1 << 30
};

#define TOO_MANY_EVENTS "more than %d events, which is the limit"

#define MAX_STREAM_SIZE ((uint64_t)64 << 30)

#endif
