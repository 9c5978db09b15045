/* Notes the build ids and load addresses that the Linux driver does not record. */
#ifndef SHIMS_SB1250_IMAGES_H
#define SHIMS_SB1250_IMAGES_H

#include "../common/container.h"

void images_save_kernel(struct pfc_file *file);

/* For the PID_IMAGE message at `offset` in the buffer of that number. */
void images_save_process(struct pfc_file *file, unsigned long buffer, uint32_t offset, uint32_t pid,
                         const char *program);

#endif
