#include "base/pack.h"

#include "base/bounds.h"
#include "base/details.h"
#include "base/error.h"
#include "base/text.h"

enum {
    MOST_WRAPPERS = 3,
    TAR_MAGIC_OFFSET = 257
};

bool is_pack(struct bytes bytes)
{
    return bytes_hold(bytes, 0, "PK\x03\x04") || (bytes_hold(bytes, TAR_MAGIC_OFFSET, "ustar") &&
                                                  memchr(bytes.data, 0, TAR_MAGIC_OFFSET));
}

struct node_key {
    uint64_t parent;
    char name[NAME_MAX];
};

/* With `adds`, a node that is missing is made as a folder, and NULL means that memory ran out. */
static struct pack_node *child_of(struct pack *pack, struct pack_node *parent, const char *name,
                                  size_t length, bool adds)
{
    struct node_key key = {.parent = (uintptr_t)parent};
    memcpy(key.name, name, MIN_OF(length, sizeof key.name));
    size_t size = sizeof key.parent + MIN_OF(length, sizeof key.name);
    if (!adds)
        return table_find(&pack->nodes, &key, size);
    bool added;
    struct pack_node *node = table_get(&pack->nodes, &key, size, sizeof *node, &added);
    if (node && added) {
        *node = (struct pack_node){.kind = MEMBER_FOLDER,
                                   .name = (const char *)table_key(node) + sizeof key.parent,
                                   .parent = parent,
                                   .next = parent->first_child};
        parent->first_child = node;
    }
    return node;
}

/* `links` counts those that may still be followed; with NULL none is, and nodes are added. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_LINKS */
static struct pack_node *walk(struct pack *pack, struct pack_node *node, const char *path,
                              unsigned *links, bool follows_last)
{
    node = path[0] == '/' ? &pack->top : node;
    for (size_t length; node && *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        struct pack_node *folder = node;
        if (length <= 2 && strspn(path, ".") >= length)
            node = length == 2 && node->parent ? node->parent : node;
        else
            node = child_of(pack, folder, path, length, !links);
        if (node && links && node->kind == MEMBER_LINK && (follows_last || path[length]))
            node = (*links)-- > 0 ? walk(pack, node->parent, node->target, links, true) : NULL;
    }
    return node;
}

struct pack_node *pack_find(struct pack *pack, const char *path, bool follows_link)
{
    return walk(pack, &pack->top, path, &(unsigned){MAX_LINKS}, follows_link);
}

bool pack_path_of(const struct pack_node *node, const char *top, char path[PATH_MAX])
{
    size_t end = strlen(top);
    for (const struct pack_node *step = node; step->parent; step = step->parent)
        end += strlen(step->name) + 1;
    if (end >= PATH_MAX)
        return false;
    path[end] = '\0';
    for (; node->parent; node = node->parent) {
        end -= strlen(node->name);
        memcpy(path + end, node->name, strlen(node->name));
        path[--end] = '/';
    }
    memcpy(path, top, end);
    return true;
}

static enum profio_status add_file(struct pack *pack, struct archive_reader *reader,
                                   const struct archive_member *member, struct pack_node *node,
                                   const struct progress *progress, struct profio_error *error)
{
    enum profio_status status = spool_start_part(&pack->spool, member->size, error);
    node->offset = pack->spool.size;
    if (status == PROFIO_OK)
        status = archive_reader_copy(reader, &pack->spool, progress, error);
    node->size = pack->spool.size - node->offset;
    node->written_ns = member->written_ns;
    node->fault = archive_reader_fault(reader);
    bool is_listed = node->kind == MEMBER_FILE; /* a later member replaces one of the same name */
    node->kind = MEMBER_FILE;
    if (status != PROFIO_OK)
        return status;
    return fail_memory_unless(text_keep(&pack->nodes.arena, &node->fault) &&
                                  (is_listed || vector_push(&pack->files, node)),
                              error);
}

static enum profio_status add_member(struct pack *pack, struct archive_reader *reader,
                                     const struct archive_member *member,
                                     const struct progress *progress, struct profio_error *error)
{
    if (member->kind == MEMBER_OTHER || strlen(member->path) >= PATH_MAX ||
        (member->target && strlen(member->target) >= PATH_MAX))
        return PROFIO_OK;
    struct pack_node *node = walk(pack, &pack->top, member->path, NULL, false);
    if (!node)
        return fail_memory(error);
    if (table_count(&pack->nodes) > MAX_MEMBERS)
        return fail_at(error, PROFIO_ERROR_LIMIT, pack->name, archive_reader_offset(reader),
                       "it holds more files and folders than the limit of %d", MAX_MEMBERS);
    if (member->kind == MEMBER_FOLDER || node == &pack->top)
        return PROFIO_OK;
    if (member->kind == MEMBER_FILE)
        return add_file(pack, reader, member, node, progress, error);
    if (node->kind == MEMBER_FILE)
        return PROFIO_OK;
    node->kind = MEMBER_LINK;
    node->target = arena_format(&pack->nodes.arena, "%s%s", member->kind == MEMBER_LINK ? "" : "/",
                                member->target);
    const struct pack_node *original = node->target && member->kind == MEMBER_HARD_LINK
                                           ? pack_find(pack, node->target, false)
                                           : NULL;
    if (original && original->kind == MEMBER_FILE) {
        node->kind = MEMBER_FILE;
        node->offset = original->offset;
        node->size = original->size;
        node->written_ns = original->written_ns;
        node->fault = original->fault;
    }
    return fail_memory_unless(node->target, error);
}

/* The folder that holds all else, as "run" and then "root" do in what pmcpack makes; or NULL. */
static struct pack_node *find_wrapper(struct pack *pack, const struct pack_node *folder)
{
    static const char *const of_systems[] = {"bin", "boot", "home", "lib", "lib64", "libexec",
                                             "opt", "sbin", "tmp",  "usr", "var",   ".build-id"};
    struct pack_node *found = NULL;
    for (struct pack_node *child = folder->first_child; child; child = child->next) {
        if (child->kind != MEMBER_FOLDER || strcmp(child->name, "__MACOSX") == 0)
            continue;
        if (found || (text_is_among(child->name, of_systems, COUNT_OF(of_systems)) &&
                      !child_of(pack, child, "root", strlen("root"), false)))
            return NULL;
        found = child;
    }
    return found;
}

/* People pack a tree from inside it or with its folder. Links at the top make both the same. False
 * when memory runs out. */
static bool add_shortcuts(struct pack *pack)
{
    const struct pack_node *wrapper = &pack->top;
    for (unsigned level = 0; level < MOST_WRAPPERS && (wrapper = find_wrapper(pack, wrapper));
         level++) {
        for (const struct pack_node *child = wrapper->first_child; child; child = child->next) {
            size_t length = strlen(child->name);
            struct pack_node *link = child_of(pack, &pack->top, child->name, length, false);
            char path[PATH_MAX];
            if ((link && !link->is_shortcut) || !pack_path_of(child, "", path))
                continue;
            if (!(link = child_of(pack, &pack->top, child->name, length, true)) ||
                !(link->target = arena_copy_text(&pack->nodes.arena, path, strlen(path))))
                return false;
            link->kind = MEMBER_LINK;
            link->is_shortcut = true;
        }
    }
    return true;
}

static enum profio_status read_members(struct pack *pack, struct input *input,
                                       const struct progress *progress, struct profio_error *error)
{
    struct archive_reader *reader;
    enum profio_status status =
        archive_reader_open(input->bytes, false, pack->name, &reader, error);
    if (status != PROFIO_OK)
        return status;
    struct archive_member member;
    for (size_t done = 0; status == PROFIO_OK && archive_reader_next(reader, &member);) {
        status = add_member(pack, reader, &member, progress, error);
        size_t offset = archive_reader_offset(reader);
        input_mark_read(input, MIN_OF(done, offset), offset - MIN_OF(done, offset));
        done = offset;
    }
    pack->fault =
        input->decompression_error ? input->decompression_error : archive_reader_fault(reader);
    for (size_t i = 0; !pack->fault && i < pack->files.count; i++) {
        const struct pack_node *file = pack->files.items[i];
        pack->fault = file->size == 0 ? file->fault : NULL; /* such as an encrypted one */
    }
    pack->fault_offset = archive_reader_offset(reader);
    if (status == PROFIO_OK)
        status = fail_memory_unless(
            text_keep(&pack->nodes.arena, &pack->fault) && add_shortcuts(pack), error);
    archive_reader_close(reader);
    return status;
}

enum profio_status pack_open(struct input *input, const char *name, const struct progress *progress,
                             struct pack **result, struct profio_error *error)
{
    struct pack *pack = *result = calloc(1, sizeof *pack);
    if (!pack)
        return fail_memory(error);
    pack->users = 1;
    pack->top.kind = MEMBER_FOLDER;
    pack->name = arena_copy_text(&pack->nodes.arena, name, strlen(name));
    pack->stored_size = input_stored_size(input);
    pack->spool = spool_start(pack->name, pack->stored_size);
    enum profio_status status =
        pack->name ? read_members(pack, input, progress, error) : fail_memory(error);
    if (status != PROFIO_OK) {
        pack_release(pack);
        *result = NULL;
    }
    return status;
}

static bool has_checksum(struct bytes bytes, const uint8_t *checksum)
{
    uint8_t digest[MD5_SIZE];
    md5_of(bytes, digest);
    return memcmp(digest, checksum, MD5_SIZE) == 0;
}

enum profio_status pack_read(const struct pack *pack, const struct pack_node *file,
                             const char *name, const struct progress *progress, struct input *input,
                             struct profio_error *error)
{
    if (!spool_read_part(&pack->spool, file->offset, file->size, input))
        return fail_errno(error, name, "cannot read");
    if (file->checksum && !file->fault && !has_checksum(input->bytes, file->checksum)) {
        input_close(input);
        return fail(error, PROFIO_ERROR_DAMAGED, name,
                    "it is not the file that was packed, which had another checksum");
    }
    input->stored_size = pack->stored_size;
    input->decompression_error = file->fault;
    enum profio_status status = input_expand(input, name, progress, error);
    input->written_ns = file->written_ns;
    return status;
}

void pack_release(struct pack *pack)
{
    if (!pack || --pack->users > 0)
        return;
    spool_free(&pack->spool);
    table_free(&pack->nodes);
    free(pack->files.items);
    free(pack);
}
