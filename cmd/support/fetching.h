/* What --debuginfod adds to a run. There is one fetcher, so that its time limit is the run's. */
#ifndef CMD_SUPPORT_FETCHING_H
#define CMD_SUPPORT_FETCHING_H

#include "support/arguments.h"

/* Opens the fetcher if the option was given, and reports a failure. */
enum exit_status fetching_start(const struct arguments *arguments);

/* NULL without the option. */
struct profio_fetcher *fetching_fetcher(void);

/* Prints the warnings that are new. Returns `status`, unless --strict refuses one. */
enum exit_status fetching_warn(const struct arguments *arguments, enum exit_status status);

void fetching_end(void);

#endif
