#ifndef CMD_SUPPORT_CORES_H
#define CMD_SUPPORT_CORES_H

#include <stddef.h>

/* How many this process may run on; at least 1. */
size_t cores_count(void);

#endif
