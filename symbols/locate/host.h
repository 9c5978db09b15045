/* Whether this machine, and its files, are the ones that a capture was made with. */
#ifndef SYMBOLS_LOCATE_HOST_H
#define SYMBOLS_LOCATE_HOST_H

#include "symbols/locate/finder.h"

/* By its name and its kernel's release. */
bool host_made_capture(const struct profio_capture *capture);

/* Whether it runs Linux of that release, which is NULL if it is not known. */
bool host_may_run_linux(const char *release);

/* Whether the running kernel has that build id. */
bool host_runs_build(const char *build_id);

/* The vdso of this process; empty if there is none. */
struct bytes host_vdso(void);

/* Sets `found->change` or `found->is_unconfirmed` if its file, which has the wanted path on this
 * host, shows that it is not or may not be the one that ran, and `found->is_same_file` if it is. */
void host_check_file(const struct image_request *request, struct found_image *found);

/* Sets `found->change` if a compiler's list on this host is not that of the process that ran. */
void host_check_jit_map(const struct image_request *request, struct found_image *found);

#endif
