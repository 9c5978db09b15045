/* Opens the captures that the operands name. Each function reports its own failures. */
#ifndef CMD_SUPPORT_CAPTURES_H
#define CMD_SUPPORT_CAPTURES_H

#include "support/arguments.h"

/* Fails unless there is at least one capture, and standard input is among them at most once. */
enum exit_status captures_check(const struct arguments *arguments);

/* Reads them all into a finished profile and prints its warnings, which may refuse it under
 * --strict. Free the profile either way. */
enum exit_status captures_read_profile(const struct arguments *arguments, size_t flags,
                                       struct profio_profile **profile);

/* Its two steps. */
enum exit_status captures_fold(const struct arguments *arguments, size_t flags,
                               struct profio_profile **profile);
enum exit_status captures_warn(const struct arguments *arguments,
                               const struct profio_profile *profile);

/* Warns of each --event-name that none of the profiles, which end with NULL, has used. The
 * functions above do that themselves, but for one of several builds. */
void captures_check_event_names(const struct arguments *arguments,
                                const struct profio_profile *const *profiles);

#endif
