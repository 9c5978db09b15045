/* Forced into a shim's files with -include. It hands the calls that reach a device to a simulation,
 * which gets at the real ones as (open)(...). */
#ifndef TESTS_SIM_DEVICES_H
#define TESTS_SIM_DEVICES_H

#include "../../../shims/common/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

int sim_open(const char *path, int flags, ...);
#define open(...) sim_open(__VA_ARGS__)

int sim_ioctl(int fd, unsigned long request, ...);
#define ioctl(...) sim_ioctl(__VA_ARGS__)

#ifdef SIM_KERNEL_MEMORY
ssize_t sim_pread(int fd, void *to, size_t size, off_t offset);
ssize_t sim_pwrite(int fd, const void *from, size_t size, off_t offset);
int sim_nanosleep(const struct timespec *duration, struct timespec *left);
#define pread(...) sim_pread(__VA_ARGS__)
#define pwrite(...) sim_pwrite(__VA_ARGS__)
#define nanosleep(...) sim_nanosleep(__VA_ARGS__)
#endif

/* Ends the run when the shim does what the real device would not stand. */
#define sim_require(condition)                                                                     \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), _exit(70)))

/* Whether $SIM lists a word. */
static inline bool sim_wants(const char *word)
{
    const char *words = getenv("SIM");
    return words && strstr(words, word);
}

#endif
