#ifndef CMD_BROWSE_BROWSER_H
#define CMD_BROWSE_BROWSER_H

#include "support/arguments.h"

/* Shows the profile until the user quits. Call terminal_check first. Reports its own failures. */
enum exit_status browser_run(const struct arguments *arguments,
                             const struct profio_profile *profile);

#endif
