/* Reaches the XLR perfmon block, which a FreeBSD kernel offers only as its own memory.
 * Each function reports its own failures. */
#ifndef SHIMS_XLR_KERNEL_H
#define SHIMS_XLR_KERNEL_H

#include "../common/command.h"

/* Starts the sampler, unless it runs already. Close the block either way. */
bool kernel_open_block(void);

/* Each is a system call, which also orders it against the ones before. */
bool kernel_read(size_t offset, void *to, size_t size);
bool kernel_write(size_t offset, const void *from, size_t size);

/* Stops the sampler if kernel_open_block started it, which frees the block. */
bool kernel_close_block(void);

#endif
