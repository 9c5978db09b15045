/* The file system, in which packs stand as folders: "run.tar.gz/run/run.pmclog" is a file in one.
 */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include "base/pack.h"
#include "base/text_list.h"

struct mount {
    const char *path;
    struct pack *pack;
};

/* Zeroed, there are none. */
struct mounts {
    VECTOR(struct mount) list;
    struct table paths;
};

/* Keeps the pack, and returns the path of its top: its name, unless another has that. NULL when
 * memory runs out. */
const char *mounts_add(struct mounts *mounts, struct pack *pack);

/* Unpacks an input that is a pack, and keeps it. `progress` may be NULL. */
enum profio_status mounts_unpack(struct mounts *mounts, struct input *input, const char *name,
                                 const struct progress *progress, struct mount *mount,
                                 struct profio_error *error);

/* Opens the archive at `path`, which may lie in another. A file that is none gives
 * PROFIO_ERROR_FORMAT. */
enum profio_status mounts_open(struct mounts *mounts, const char *path, struct mount *mount,
                               struct profio_error *error);

/* The one in which the path lies, or NULL. */
const struct mount *mounts_find(const struct mounts *mounts, const char *path);

void mounts_free(struct mounts *mounts);

/* These act as the C library's functions of the same names do, and return true on success. In a
 * pack a `struct stat` has only the kind and the size. */
bool files_stat(const struct mounts *mounts, const char *path, struct stat *file);
bool files_lstat(const struct mounts *mounts, const char *path, struct stat *file);
bool files_readlink(const struct mounts *mounts, const char *path, char target[PATH_MAX]);
bool files_realpath(const struct mounts *mounts, const char *path, char real[PATH_MAX]);

/* Adds the sorted names in a folder, without "." and "..". False, with errno set, on failure. */
bool files_list(const struct mounts *mounts, const char *folder, struct arena *arena,
                struct text_list *names);

/* As input_is_plain_file and input_open. */
bool files_is_plain(const struct mounts *mounts, const char *path);
enum profio_status files_open(const struct mounts *mounts, const char *path,
                              const struct progress *progress, struct input *input,
                              struct profio_error *error);

#endif
