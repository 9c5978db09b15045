/* Finds the files into which an image's symbols and DWARF were moved. */
#ifndef SYMBOLS_FILES_DEBUG_FILE_H
#define SYMBOLS_FILES_DEBUG_FILE_H

#include "symbols/files/search.h"

/* The state of the search for one image's separate debug file. */
struct debug_search {
    const char *target_path; /* where the image lay on the target, or NULL */
    bool is_done;
    struct found_image found;
    struct image *embedded; /* its MiniDebugInfo, once the symbols have been read from that */
};

/* Whether the file itself has DWARF. */
bool image_has_dwarf(const struct image *file);

/* Fills in `image->debug` once, unless the image has DWARF itself. False when memory runs out. */
bool debug_file_find(struct image *image);

/* Tries the places where debug files are kept by build id. False when memory runs out. */
bool debug_file_try_build_id(struct search *search, const char *build_id);

/* Makes `file` the debug file of `image`, and gives it the same addresses. */
void debug_file_adopt(struct image *image, struct image *file);

/* The image itself or its debug file, whichever has DWARF; or NULL. */
struct image *debug_file_with_dwarf(struct image *image);

/* Finds the file into which dwz moved the DWARF that `file` shares with others. `name` gets the
 * path in its .gnu_debugaltlink, or NULL if it has none. False when memory runs out. */
bool debug_file_find_shared(const struct image *file, const char **name, struct found_image *found);

#endif
