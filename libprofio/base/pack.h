/* A tar or zip archive as a tree of files. Their bytes lie in one spool, and their names only in a
 * table, so no name or link in a pack ever reaches the file system. */
#ifndef BASE_PACK_H
#define BASE_PACK_H

#include <limits.h>

#include "base/libarchive.h"
#include "base/md5.h"
#include "base/table.h"

/* pmcpack gives the file of its facts the name of the log, and this ending. */
#define PACK_FACTS_ENDING ".pmcpack"

struct pack_node {
    enum member_kind kind; /* a file, a folder or a link */
    const char *name;
    struct pack_node *parent, *first_child, *next;
    const char *target; /* of a link */
    bool is_shortcut;   /* a link that the archive does not have; see pack.c */
    uint64_t offset, size;
    int64_t written_ns;
    const char *fault;       /* why a file is not whole, or NULL */
    const uint8_t *checksum; /* the MD5 that it must have, or NULL */
};

struct pack {
    size_t users;
    const char *name;
    struct pack_node top;
    struct table nodes;
    VECTOR(void *) files; /* in the archive's order, without hard links */
    struct spool spool;
    uint64_t stored_size;
    const char *fault; /* why the archive could not be read to its end, or NULL */
    size_t fault_offset;
};

bool is_pack(struct bytes bytes);

/* It no longer needs the input afterwards. `progress` may be NULL. */
enum profio_status pack_open(struct input *input, const char *name, const struct progress *progress,
                             struct pack **result, struct profio_error *error);

/* Follows links, and the last one only if that is asked for. An absolute link starts at the top,
 * and
 * ".." stops there. NULL if there is nothing. */
struct pack_node *pack_find(struct pack *pack, const char *path, bool follows_link);

/* Gives `top` followed by the node's path. False if that is too long. */
bool pack_path_of(const struct pack_node *node, const char *top, char path[PATH_MAX]);

/* As input_open. `name` is for messages. */
enum profio_status pack_read(const struct pack *pack, const struct pack_node *file,
                             const char *name, const struct progress *progress, struct input *input,
                             struct profio_error *error);

/* Frees it when the last user is gone. `pack` may be NULL. */
void pack_release(struct pack *pack);

#endif
