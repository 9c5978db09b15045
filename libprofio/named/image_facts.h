/* What is known of an image without its file. A saved profile keeps all of it. */
#ifndef NAMED_IMAGE_FACTS_H
#define NAMED_IMAGE_FACTS_H

#include <profio/common.h>

#include "base/text_list.h"

enum {
    SKETCH_SIZE = 64
};

/* The ELF file or symbol listing that was found for an image. Addresses are the file's own. */
struct profile_file {
    const char *path;
    const char *build_id;     /* or NULL */
    const char *architecture; /* as struct profio_capture names it, or NULL */
    unsigned address_bytes;
    bool big_endian, is_listing, is_stripped;
    bool fits;                     /* nothing shows that it is not what ran, at that address */
    bool has_scattered_code;       /* a module whose code is not one section at the address 0 */
    uint64_t lowest, highest;      /* of all that it loads */
    uint64_t code_start, code_end; /* both 0 for a listing */
    uint64_t last_symbol;          /* the highest symbol that has code just ahead of it, or 0 */
    size_t function_count;         /* 0 unless its symbols have been read */
    int64_t written_ns;            /* when it was last changed, since 1970; or 0 */
};

/* A search for a file, and its outcome. */
struct file_search {
    const char *path;  /* of the file that was found, or NULL */
    const char *fault; /* why a file that is there cannot be used, or NULL */
    struct text_list tried;
};

/* How an image's file was looked for, and what it lacks. */
struct image_report {
    bool is_duplicate; /* another image has the same path and file, and stands for this one */
    /* "found", "missing", "unusable", "mismatched", "doubtful", "unplaced" or "named". */
    const char *status;
    struct file_search file, debug_file;
    const char *trouble;           /* what is wrong with the file that was found, or NULL */
    const char *build_id, *target; /* of that file; each may be NULL */
    const char *symbols; /* "full", "listing", "mini", "go", "dynamic" or "none"; or NULL */
    bool is_listing;
    const char *missing[5]; /* of "file", "address", "symbols", "lines" and "code" */
    size_t missing_count;
};

/* The parts of the warnings about an image that do not depend on how many samples it has. A text
 * that does not apply is NULL. */
struct image_advice {
    /* Why its file looks like another build, and what follows the samples in that warning. */
    const char *doubt, *doubt_remedy;
    /* The warning for samples that lack a usable file has these two texts around their number. */
    const char *blocked_code, *blocked_start, *blocked_end;
    const char *path;         /* of its file */
    const char *debug_remedy; /* for a file that lacks names or lines */
    struct profio_warning symbol_warnings[2];
    size_t symbol_warning_count;
    bool looks_wrong, is_trusted, lacks_local_names, lacks_lines;
};

/* The names of a file's functions, as their CRC-32s. Each list is sorted, and has no repeats. */
struct symbol_hashes {
    /* The lowest ones, without start-up code. They are a fair sample, which shows how many names
     * two files share. */
    uint32_t sketch[SKETCH_SIZE];
    size_t sketch_count;
    const uint32_t *all; /* only for a stripped file */
    size_t all_count;
    uint32_t file_crc; /* of all its bytes if it has no build id, to tell builds apart; else 0 */
};

struct image_facts {
    struct profile_file file; /* its path is NULL if none was found, or no sample needed one */
    bool has_doubtful_names, has_clones;
    struct image_report report;
    struct image_advice advice;
    struct symbol_hashes symbols;
    const struct profio_warning *listing_warnings; /* that reading its code gave */
    size_t listing_warning_count;
};

uint32_t symbol_hash(const char *name);

/* Sorts them and drops the repeats. Returns how many are left. */
size_t symbol_hashes_sort(uint32_t *hashes, size_t count);

/* Looks in `all`. */
bool symbol_hashes_have(const struct symbol_hashes *hashes, const char *name);

/* Estimates the share of each file's functions that the other has too, and gives their mean. */
double symbol_hashes_similarity(const struct symbol_hashes *a, const struct symbol_hashes *b);

#endif
