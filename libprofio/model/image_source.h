/* What is costly to read from the images and seldom needed, so that a profile does not hold it.
 * This is the only way in which a view reaches a file. An `image` is an id in the profile. Results
 * live as long as the profile, and a function that returns a bool gives false when memory runs out.
 */
#ifndef MODEL_IMAGE_SOURCE_H
#define MODEL_IMAGE_SOURCE_H

#include <profio/annotation.h>

#include "base/source_file.h"
#include "base/text_list.h"
#include "base/warnings.h"

/* A search for a file, and its outcome. */
struct file_search {
    const char *path;  /* of the file that was found, or NULL */
    const char *fault; /* why a file that is there cannot be used, or NULL */
    struct text_list tried;
};

/* How an image's file was looked for, and what it lacks. */
struct image_report {
    bool is_duplicate; /* another image has the same path and file, and stands for this one */
    /* "found", "missing", "unusable", "mismatched", "doubtful" or "unplaced". */
    const char *status;
    struct file_search file, debug_file;
    const char *trouble;           /* what is wrong with the file that was found, or NULL */
    const char *build_id, *target; /* of that file; each may be NULL */
    const char *symbols;           /* "full", "listing", "mini", "dynamic" or "none"; or NULL */
    bool is_listing;
    const char *missing[5]; /* of "file", "address", "symbols", "lines" and "code" */
    size_t missing_count;
};

/* A request for the instructions of a function that has an address. */
struct code_listing {
    const struct profio_function *function;
    const uint64_t *sampled; /* addresses in it, sorted; there is at least one */
    size_t sampled_count;
    bool warns_of_lines; /* if the image has none */
    /* Is given each instruction in turn, with a text that lasts for the call. `is_new_scope` is
     * false if it belongs to the same inlined copy of a function as the one before. */
    bool (*add)(void *data, struct profio_instruction instruction, struct source_line line,
                bool is_new_scope);
    void *data;

    /* The results. A function that is not disassembled gets only the sampled addresses. */
    struct source_line definition;
    const char *no_disassembly;
};

struct image_source {
    /* Looks for the file if no sample has needed it. */
    bool (*report)(struct image_source *source, uint32_t image, struct image_report *report);

    /* Whether the image's file has a symbol of that name; at that address, unless that is NULL. */
    bool (*find_symbol)(struct image_source *source, uint32_t image, const char *name,
                        const uint64_t *address, bool *is_found);

    /* `index` lies below the file's `function_count`. The name lasts until the next `check`. It is
     * NULL if it is unknown. */
    const char *(*function_name)(struct image_source *source, uint32_t image, size_t index);

    bool (*list_code)(struct image_source *source, struct code_listing *listing);

    /* `file` comes from `list_code`. The text lies in `arena`, and the caller frees `text->lines`.
     */
    bool (*read_source)(struct image_source *source, const struct source_file *file,
                        struct source_places places, struct arena *arena, struct source_text *text);

    /* Copies the warnings that the calls above have raised about some images. `is_wanted` has a
     * flag for each of `count`. */
    bool (*copy_warnings)(struct image_source *source, const bool *is_wanted, size_t count,
                          struct warnings *warnings);

    /* Fails if a file has been overwritten. Call it before the others, which could crash on such a
     * file, and again after them. */
    enum profio_status (*check)(struct image_source *source, struct profio_error *error);

    void (*close)(struct image_source *source);

    bool has_sysroot; /* sources are looked for in the target's file tree */
    /* It has no files, and knows only the profile's own functions. `check` then fails, but
     * `find_symbol` and `function_name` may be called. */
    bool is_closed;
};

#endif
