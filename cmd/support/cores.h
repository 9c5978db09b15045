#ifndef CMD_SUPPORT_CORES_H
#define CMD_SUPPORT_CORES_H

#include <stddef.h>

/* Returns the number of cores that this process may run on, which is at least 1. */
size_t cores_count(void);

#endif
