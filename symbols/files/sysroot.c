#include "symbols/files/sysroot.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/bounds.h"
#include "base/text.h"

struct walk {
    const struct mounts *mounts;
    char *found; /* the root, and then the components so far, none of which is a link */
    size_t root_length, length;
    char rest[PATH_MAX];
    unsigned links;
};

static void step_up(struct walk *walk)
{
    while (walk->length > walk->root_length && walk->found[--walk->length] != '/')
        continue;
}

/* Puts the target of the link at `found` in place of the last component. */
static bool follow_link(struct walk *walk)
{
    char target[PATH_MAX];
    size_t length = files_readlink(walk->mounts, walk->found, target) ? strlen(target) : 0;
    size_t rest_size = strlen(walk->rest) + 1;
    if (length == 0 || length + rest_size > sizeof target || ++walk->links > MAX_LINKS)
        return false;
    memmove(walk->rest + length, walk->rest, rest_size);
    memcpy(walk->rest, target, length);
    if (target[0] == '/')
        walk->length = walk->root_length;
    step_up(walk);
    return true;
}

/* Moves one component from `rest` to `found`. */
static bool step(struct walk *walk)
{
    const char *name = walk->rest + strspn(walk->rest, "/");
    size_t length = strcspn(name, "/");
    bool is_dots = length <= 2 && strspn(name, ".") >= length;
    if (!is_dots) {
        if (walk->length + length + 2 > PATH_MAX)
            return false;
        walk->found[walk->length++] = '/';
        memcpy(walk->found + walk->length, name, length);
        walk->length += length;
        walk->found[walk->length] = '\0';
    } else if (length == 2) {
        step_up(walk);
    }
    memmove(walk->rest, name + length, strlen(name + length) + 1);
    struct stat file;
    return is_dots || (files_lstat(walk->mounts, walk->found, &file) &&
                       (!S_ISLNK(file.st_mode) || follow_link(walk)));
}

static bool walk_inside(const struct mounts *mounts, const char *root, const char *path,
                        char found[PATH_MAX])
{
    struct walk walk = {
        .mounts = mounts, .found = found, .root_length = (size_t)folder_length(root)};
    if (walk.root_length >= PATH_MAX || strlen(path) >= sizeof walk.rest)
        return false;
    walk.length = walk.root_length;
    memcpy(found, root, walk.root_length);
    memcpy(walk.rest, path, strlen(path) + 1);
    while (walk.rest[0])
        if (!step(&walk))
            return false;
    found[walk.length] = '\0';
    return true;
}

bool sysroot_resolve(const struct mounts *mounts, const char *root, const char *path,
                     char found[PATH_MAX])
{
    struct stat file;
    return (root ? walk_inside(mounts, root, path, found)
                 : snprintf(found, PATH_MAX, "%s", path) < PATH_MAX) &&
           files_stat(mounts, found, &file) && S_ISREG(file.st_mode);
}
