/* The kernel modules under some folders, which are listed when the first is asked for. */
#ifndef SYMBOLS_LOCATE_MODULE_INDEX_H
#define SYMBOLS_LOCATE_MODULE_INDEX_H

#include "base/files.h"

struct module_index {
    const struct mounts *mounts;
    const char **folders;
    bool is_listed;
    struct table paths;
};

/* `folders` ends with NULL. It and `mounts` must outlast the index. */
void module_index_init(struct module_index *index, const struct mounts *mounts,
                       const char **folders);

/* `paths` gets the files of that name, the shallowest first. False when memory runs out. */
bool module_index_find(struct module_index *index, const char *name, struct text_list *paths);

void module_index_free(struct module_index *index);

#endif
