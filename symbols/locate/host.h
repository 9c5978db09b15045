/* Whether this machine, and its files, are the ones that a capture was made with. */
#ifndef SYMBOLS_LOCATE_HOST_H
#define SYMBOLS_LOCATE_HOST_H

#include "symbols/locate/finder.h"

/* Whether this machine has the capture's host name and kernel release. */
bool host_made_capture(const struct profio_capture *capture);

/* Whether this machine runs that release of Linux, or any release if that is NULL. */
bool host_may_run_linux(const char *release);

/* Whether the running kernel has that build id. */
bool host_runs_build(const char *build_id);

/* The vdso of this process; empty if there is none. */
struct bytes host_vdso(void);

/* Compares a file on this host with what the capture recorded. Sets `found->change` if it is not
 * the file that ran, `is_unconfirmed` if that is in doubt, and `is_same_file` if it surely is. */
void host_check_file(const struct image_request *request, struct found_image *found);

/* Sets `found->change` if a JIT map on this host was written by an earlier process. */
void host_check_jit_map(const struct image_request *request, struct found_image *found);

#endif
