#include "formats/packed_captures.h"

#include "base/text.h"

/* Only the files of the best rank are read. Another tool's stacks beside a capture were made from
 * it, and a faint likeness among other files is chance. */
enum rank {
    NO_CAPTURE,
    MAYBE_CAPTURE,
    NAMED_STACKS,
    CAPTURE
};

enum {
    MOST_INNER_PACKS = 16
};

struct selection {
    struct packed_captures *captures;
    struct source *source;
    capture_judge *judge;
    void *data;
    enum rank best;
    struct text_list inner_packs;
};

/* perf keeps the run before as ".old", and macOS adds a "._" file for each. */
static bool is_left_out(const struct pack *pack, const struct pack_node *file)
{
    struct input start = {0};
    bool is_image = spool_read_part(&pack->spool, file->offset, MIN_OF(file->size, 4u), &start) &&
                    bytes_hold(start.bytes, 0, "\177ELF");
    input_close(&start);
    return is_image || file->size == 0 || text_starts_with(file->name, "._") ||
           text_ends_with(file->name, ".old") || text_ends_with(file->name, ".tar.bz2") ||
           text_ends_with(file->name, PACK_FACTS_ENDING);
}

static enum rank rank_of(const struct selection *selection, struct bytes bytes)
{
    const struct format *format;
    enum confidence confidence = selection->judge(selection->data, bytes, &format);
    if (confidence < CONFIDENCE_LIKELY)
        return confidence > CONFIDENCE_LAST_RESORT ? MAYBE_CAPTURE : NO_CAPTURE;
    return format && format->has_names ? NAMED_STACKS : CAPTURE;
}

static enum profio_status consider(struct selection *selection, const struct mount *mount,
                                   const struct pack_node *file, struct profio_error *error)
{
    char path[PATH_MAX];
    if (is_left_out(mount->pack, file) || !pack_path_of(file, mount->path, path))
        return PROFIO_OK;
    struct input input;
    enum profio_status status = pack_read(mount->pack, file, path, NULL, &input, error);
    if (status != PROFIO_OK)
        return status == PROFIO_ERROR_FORMAT ? PROFIO_OK : status;
    bool is_inner_pack = is_pack(input.bytes);
    enum rank rank = is_inner_pack ? NO_CAPTURE : rank_of(selection, input.bytes);
    input_close(&input);
    if (!is_inner_pack && (rank == NO_CAPTURE || rank < selection->best))
        return PROFIO_OK;
    struct arena *arena = &selection->source->arena;
    const char *copy = arena_copy_text(arena, path, strlen(path));
    if (is_inner_pack)
        return fail_memory_unless(copy && text_list_add(&selection->inner_packs, arena, copy),
                                  error);
    selection->captures->paths.count =
        rank > selection->best ? 0 : selection->captures->paths.count;
    selection->best = rank;
    return fail_memory_unless(copy && vector_push(&selection->captures->paths, copy), error);
}

static enum profio_status consider_all(struct selection *selection, struct mount mount,
                                       struct profio_error *error)
{
    enum profio_status status = PROFIO_OK;
    for (size_t i = 0; status == PROFIO_OK && i < mount.pack->files.count; i++)
        status = consider(selection, &mount, mount.pack->files.items[i], error);
    return status;
}

/* CI services put a zip around whatever a job keeps. `pack` gets one of them that is damaged. */
static enum profio_status consider_inner_packs(struct selection *selection,
                                               const struct pack **pack, struct profio_error *error)
{
    size_t count = selection->inner_packs.count;
    if (count > MOST_INNER_PACKS)
        return fail(error, PROFIO_ERROR_LIMIT, (*pack)->name,
                    "it holds %zu archives, and the limit is %d; unpack it", count,
                    MOST_INNER_PACKS);
    enum profio_status status = PROFIO_OK;
    for (size_t i = 0; status == PROFIO_OK && i < count; i++) {
        struct mount mount;
        status =
            mounts_open(&selection->source->mounts, selection->inner_packs.items[i], &mount, error);
        if (status != PROFIO_OK)
            break;
        *pack = mount.pack->fault ? mount.pack : *pack;
        status = consider_all(selection, mount, error);
    }
    return status;
}

static enum profio_status check_choice(const struct selection *selection, const struct pack *pack,
                                       struct profio_error *error)
{
    const char *const *paths = selection->captures->paths.items;
    if (selection->best == NO_CAPTURE && pack->fault)
        return fail_at(error, PROFIO_ERROR_DAMAGED, pack->name, pack->fault_offset,
                       "no capture in the archive can be read: %s", pack->fault);
    if (selection->best == NO_CAPTURE)
        return fail(
            error, PROFIO_ERROR_FORMAT, pack->name,
            "the archive holds no capture that profio can read; one of images goes after -r "
            "or --debug-dir");
    if (selection->best == MAYBE_CAPTURE && selection->captures->paths.count > 1)
        return fail(error, PROFIO_ERROR_FORMAT, pack->name,
                    "cannot tell which of its files are captures, such as %s and %s; unpack it",
                    text_base_name(paths[0]), text_base_name(paths[1]));
    return fail_memory_unless(
        !pack->fault || source_warn_of_damage(selection->source, "damaged", pack->fault_offset, 0,
                                              "part of the archive is lost: %s", pack->fault),
        error);
}

enum profio_status packed_captures_find(struct packed_captures *captures, struct source *source,
                                        capture_judge *judge, void *data,
                                        struct profio_error *error)
{
    struct mount mount;
    enum profio_status status = mounts_unpack(&source->mounts, &source->input, source->name,
                                              &source->progress, &mount, error);
    input_close(&source->input);
    if (status != PROFIO_OK)
        return status;
    struct selection selection = {captures, source, judge, data, NO_CAPTURE, {0}};
    const struct pack *pack = mount.pack;
    status = consider_all(&selection, mount, error);
    if (status == PROFIO_OK && selection.best <= MAYBE_CAPTURE)
        status = consider_inner_packs(&selection, &pack, error);
    vector_sort(&captures->paths, text_compare_items);
    return status == PROFIO_OK ? check_choice(&selection, pack, error) : status;
}
