/* Finds the file for an image that a capture or a log names. It looks only where the user pointed,
 * unless a build id, or the capture's host and release, can show that a file of this host is the
 * right one. */
#ifndef SYMBOLS_LOCATE_FINDER_H
#define SYMBOLS_LOCATE_FINDER_H

#include <profio/images.h>

#include "symbols/files/search.h"
#include "symbols/locate/module_index.h"
#include "symbols/placement/image_set.h"

enum image_role {
    ROLE_USER,
    ROLE_KERNEL,
    ROLE_MODULE
};

/* The pack that a capture came in. Both are NULL if there is none. */
struct capture_pack {
    const char *root, *folder; /* the target's tree in it, and where the capture lies */
};

/* What a capture knows about an image. All fields but the path and the role may be 0. */
struct image_request {
    const char *path, *build_id;
    enum image_role role;
    bool is_generated;     /* the file is a JIT map, which grows as the program runs */
    bool prefers_given;    /* a file of the -e options comes before the sysroot */
    bool is_written_later; /* as in struct profio_map */
    const struct profio_capture *capture;
    struct capture_pack pack;
    const char *kernel_build_id;
    uint64_t address, size, device, inode, generation; /* as in struct profio_map */
    int64_t age_ns; /* the time from its first mapping to the end of the capture */
};

struct chosen_file {
    const char *name;
    struct image *image;
    bool used;
};

/* A zeroed finder can be closed. It owns every image that it gives out. */
struct finder {
    struct symbol_context context;
    bool skips_lines, trusts_images;
    struct image *kernel;     /* the ELF file if there is one, else the listing; or NULL */
    struct image *kallsyms;   /* the kernel's listing, or NULL */
    const char *kernel_fault; /* why the kernel that was given cannot be used, or NULL */
    const char *kernel_folder;
    VECTOR(struct chosen_file) named;
    struct image_set unmapped; /* the files for addresses that no mapping covers */
    struct module_index module_index;
    struct table modules; /* maps a name to its struct module */
};

/* A Linux module, known by its name alone. */
struct module {
    struct found_image found;
    struct image_ranges ranges; /* where the kallsyms has it */
};

/* Opens the files that the options name. */
enum profio_status finder_open(struct finder *finder, const struct profio_image_options *given,
                               struct profio_error *error);

/* Checks a folder that the user gave. If it is an archive, `path` gets that of its top. */
enum profio_status finder_open_folder(struct finder *finder, const char **path,
                                      struct profio_error *error);

/* The file that the user named for an image, which then counts as used; or NULL. */
struct image *finder_named(struct finder *finder, const char *path, enum image_role role);

/* All of these return false or NULL when memory runs out. */

/* Keeps the pack in which a capture has that path. */
bool finder_add_pack(struct finder *finder, struct pack *pack, const char *capture_path,
                     struct capture_pack *result);

bool finder_find(struct finder *finder, const struct image_request *request,
                 struct found_image *found);

/* Finds a kallsyms that has a Linux module at its recorded address; `listing` gets NULL if there is
 * none. Unless `seeks` is set, only the one that the user gave is tried. */
bool finder_find_listing(struct finder *finder, const struct image_request *request, bool seeks,
                         struct image **listing);

struct module *finder_module(struct finder *finder, const char *name, size_t length);

/* If a kallsyms has the address in a module, sets `where` to that module's file, or else to the
 * listing. */
bool finder_find_in_modules(struct finder *finder, uint64_t address, struct image_address *where);

void finder_close(struct finder *finder);

#endif
