/* Each file of a shim includes this first, so that it builds with no flags. */
#ifndef SHIMS_SYSTEM_H
#define SHIMS_SYSTEM_H

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PFC_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PFC_PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

#define PFC_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

#endif
