/* Stands in for FreeBSD's header; see sysctl(3). */
#include <stddef.h>

int sysctlbyname(const char *name, void *old, size_t *old_size, const void *value, size_t size);
