/* What is costly to read from the images and seldom needed, so that a profile does not hold it.
 * This is the only way in which a view reaches a file. An `image` is an id in the profile. Results
 * live as long as the profile, and a function that returns a bool gives false when memory runs out.
 */
#ifndef MODEL_IMAGE_SOURCE_H
#define MODEL_IMAGE_SOURCE_H

#include <profio/annotation.h>
#include <profio/images.h>

#include "base/source_file.h"
#include "base/warnings.h"
#include "named/image_facts.h"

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

    /* The advice says whether lines are lacking only if `asks_for_lines` is set. */
    bool (*advise)(struct image_source *source, uint32_t image, bool asks_for_lines,
                   struct image_advice *advice);

    /* For an image that has a file. */
    bool (*hash_symbols)(struct image_source *source, uint32_t image,
                         const struct symbol_hashes **hashes);

    /* Adds the other symbols at the address of a function that has one. The names last until the
     * next `check`. */
    bool (*list_aliases)(struct image_source *source, const struct profio_function *function,
                         struct arena *arena, struct text_list *aliases);

    bool (*list_code)(struct image_source *source, struct code_listing *listing);

    /* `file` comes from `list_code`. The text lies in `arena`, and the caller frees `text->lines`.
     */
    bool (*read_source)(struct image_source *source, const struct source_file *file,
                        struct source_places places, struct arena *arena, struct source_text *text);

    /* Downloads what the image lacks, and adds the number of new files to `count`. */
    bool (*fetch)(struct image_source *source, uint32_t image, struct profio_fetcher *fetcher,
                  size_t *count);

    /* Copies the warnings that the calls above have raised about some images. `is_wanted` has a
     * flag for each of `count`. */
    bool (*copy_warnings)(struct image_source *source, const bool *is_wanted, size_t count,
                          struct warnings *warnings);

    /* Fails if a file has been overwritten. Call it before the others, which could crash on such a
     * file, and again after them. */
    enum profio_status (*check)(struct image_source *source, struct profio_error *error);

    void (*close)(struct image_source *source);

    bool has_sysroot; /* sources are looked for in the target's file tree */
    /* It has no files. `check` then fails, and only `hash_symbols` may be called. */
    bool is_closed;
};

#endif
