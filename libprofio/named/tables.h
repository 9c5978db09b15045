/* The names that come with a profile and need no image: those of a saved profile, or of another
 * tool's stacks. A reader adds them to the tables of the profile that it is read into. Equal
 * entries are kept once, so a pointer identifies each, and none moves. */
#ifndef NAMED_TABLES_H
#define NAMED_TABLES_H

#include <profio/annotation.h>

#include "base/source_file.h"
#include "base/table.h"
#include "base/warnings.h"
#include "named/image_facts.h"
#include "named/kinds.h"

struct named_image {
    const char *path, *build_id; /* as the capture has them; the second may be NULL */
    bool is_kernel, is_module;
    const struct image_facts *facts; /* NULL unless it comes from a saved profile */
};

/* Every struct source_file of the tables is the start of one of these. */
struct named_file {
    struct source_file file;
    uint8_t checksum[MD5_SIZE];
    uint64_t version; /* tells the texts that were saved for one path apart; 0 if there is none */
};

struct named_instruction {
    struct profio_instruction instruction;
    struct source_line line;
    bool is_new_scope;
};

struct named_code {
    struct source_line definition;
    const char *no_disassembly; /* why it has no instructions, or NULL */
    const struct named_instruction *instructions;
    size_t count;
};

struct named_function {
    const struct named_image *image; /* or NULL */
    const char *symbol;              /* NULL if it has only an image and an address */
    const char *name; /* NULL unless the file gives one that differs from the symbol */
    struct source_line definition;
    bool inlined, has_address;
    uint64_t address, size, code_size;
    struct text_list other_names, aliases;
    const struct named_code *code; /* NULL until a saved profile's code has been unpacked */
};

struct named_frame {
    const struct named_function *function; /* NULL if it is not known */
    struct source_line line;
};

/* As struct location in model/functions.h. */
struct named_location {
    const struct named_image *image; /* or NULL */
    uint64_t address, instruction;
    enum address_kind kind;
    enum naming naming;
    bool follows_no_call;
    /* It has only a run-time address, which the capture's mappings are to resolve. */
    bool is_raw;
    const struct named_location *call_site, *without_site; /* both NULL unless it has a site */
    /* The inlined calls from the innermost, and then the function that holds the address. */
    const struct named_frame *frames;
    size_t frame_count; /* at least 1 */
};

/* Who ran. What is not known is NULL or PROFIO_UNKNOWN. */
struct named_task {
    struct profio_thread thread;
    const char *tags; /* further facts about its samples: sorted "KEY=VALUE" lines */
};

extern const struct named_task unknown_task;

/* The lines of a source file that were saved. The others are empty. */
struct named_source {
    const struct source_file *file;
    const char *path; /* where it was found, or NULL */
    enum source_refusal refusal;
    int64_t edited_ns;
    struct text_piece *lines;
    size_t line_count;
};

/* Zeroed, they are empty. */
struct named_tables {
    struct table texts, images, files, identities, functions, locations, tasks;
    struct table sources;     /* the `identity` pointer of a file, to struct named_source */
    struct warnings warnings; /* of the saved profiles' images */
    bool has_sysroot;         /* as in struct image_source, when sources were saved */
    struct packed_part *packed_code, *packed_sources; /* see saved/ */
    VECTOR(uint64_t) key;                             /* scratch space */
    struct arena arena;
};

/* Each of these returns the tables' own copy, or NULL when memory runs out. Whatever a draft points
 * to must be the tables' own already, except a location's list of frames. */

const char *named_add_text(struct named_tables *tables, struct text_piece text);

/* Two builds of one path are two images. */
const struct named_image *named_add_image(struct named_tables *tables,
                                          const struct named_image *draft);

/* Files that differ in `version` get different `identity` pointers. The checksum is copied. */
const struct source_file *named_add_file(struct named_tables *tables,
                                         const struct source_file *draft, uint64_t version);

struct named_function *named_add_function(struct named_tables *tables,
                                          const struct named_function *draft);

const struct named_location *named_add_location(struct named_tables *tables,
                                                const struct named_location *draft);

const struct named_task *named_add_task(struct named_tables *tables,
                                        const struct named_task *draft);

/* Whether two files hold the same build of an image that a capture knows by `build_id`. */
bool is_same_build(const char *build_id, const struct profile_file *a, uint32_t a_crc,
                   const struct profile_file *b, uint32_t b_crc);

void named_tables_free(struct named_tables *tables);

#endif
