#define _GNU_SOURCE /* for sched_getaffinity */
#include "support/cores.h"

#include <sched.h>
#include <unistd.h>

size_t cores_count(void)
{
#ifdef __linux__
    cpu_set_t allowed; /* which taskset or a container may have narrowed */
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}
