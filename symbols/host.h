/* Whether this machine, and its files, are the ones that a capture was made with. */
#ifndef SYMBOLS_HOST_H
#define SYMBOLS_HOST_H

#include "symbols/image.h"

/* By its name and its kernel's release. */
bool host_made(const struct profio_capture *capture);

/* Whether it runs Linux of that release, which is NULL if it is not known. */
bool host_may_run_linux(const char *release);

/* Whether the running kernel has that build id. */
bool host_runs_build(struct arena *arena, const char *build_id);

/* The vdso of this process; empty if there is none. */
struct bytes host_vdso(void);

/* Says how a file shows that it is no longer the one that ran, or gives NULL. The two numbers are
 * those of struct profio_map. */
const char *host_file_change(const char *path, const struct profio_capture *capture,
                             uint64_t device, uint64_t inode);

#endif
