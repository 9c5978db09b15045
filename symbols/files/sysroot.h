#ifndef SYMBOLS_FILES_SYSROOT_H
#define SYMBOLS_FILES_SYSROOT_H

#include "base/files.h"

/* Finds the regular file that `path` would be if `root` were "/": neither ".." nor a symbolic
 * link leads outside. With no root, `path` is this host's. False if there is none. */
bool sysroot_resolve(const struct mounts *mounts, const char *root, const char *path,
                     char found[PATH_MAX]);

#endif
