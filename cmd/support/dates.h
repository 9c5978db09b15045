#ifndef CMD_SUPPORT_DATES_H
#define CMD_SUPPORT_DATES_H

#include <stdbool.h>
#include <stdint.h>

/* Reads seconds since 1970, or a date of ISO 8601 such as 2026-03-01, 2026-03-01T12:30Z or, as git
 * prints it, 2026-03-01 12:30:00 +0100. One with no zone is in UTC. */
bool date_read(const char *text, int64_t *seconds);

#endif
