/* Notes which files this process has loaded, with their load addresses and build ids. */
#ifndef BSHIM_IMAGES_H
#define BSHIM_IMAGES_H

#include "../common/container.h"

/* The images that the capture last listed. A zeroed struct is empty. */
struct bshim_images {
    unsigned long long loads, unloads;
    size_t count;
    uint64_t marks[256];
    char program[PATH_MAX]; /* kept, since /proc forgets it when the first thread ends */
};

/* Adds the facts about this machine to the INFO chunk. */
void bshim_describe_machine(struct pfc_file *file);

/* Call ahead of each batch of entries. After an unload, another library may have had the same
 * addresses, so this lists only those that stayed, and returns true: then call it again behind the
 * batch. */
bool bshim_save_images(struct pfc_file *file, struct bshim_images *images);

#endif
