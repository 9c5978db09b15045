/* The kernel modules under some folders, which are listed when the first is asked for. */
#ifndef SYMBOLS_LOCATE_MODULE_INDEX_H
#define SYMBOLS_LOCATE_MODULE_INDEX_H

#include "base/table.h"
#include "base/text_list.h"

/* Set `folders` and zero the rest. */
struct module_index {
    const char **folders;
    bool is_listed;
    struct table paths;
};

/* Whether two file names are one module's. A compressed file's ending does not count, and Linux
 * takes
 * '-' and '_' for the same. */
bool is_same_module(const char *a, const char *b);

/* `module` is a name as kallsyms has it. */
bool is_file_of_module(const char *path, const char *module);

/* `paths` gets the files of that name, the shallowest first. False when memory runs out. */
bool module_index_find(struct module_index *index, const char *name, struct text_list *paths);

void module_index_free(struct module_index *index);

#endif
