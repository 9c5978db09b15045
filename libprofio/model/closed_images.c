/* The image source of a profile whose files have been closed. It keeps the hashes of their names,
 * which are all that a diff needs. */
#include "base/error.h"
#include "model/profile.h"

struct closed_images {
    struct image_source source;
    struct arena arena;
    struct symbol_hashes images[];
};

static bool hash_symbols(struct image_source *source, uint32_t image,
                         const struct symbol_hashes **hashes)
{
    *hashes = &((struct closed_images *)source)->images[image];
    return true;
}

static enum profio_status check(struct image_source *source, struct profio_error *error)
{
    (void)source;
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the profile's images have been closed");
}

static void close_source(struct image_source *source)
{
    arena_free(&((struct closed_images *)source)->arena);
    free(source);
}

/* A kernel is paired as such, whatever its names are. */
static bool copy_hashes(const struct profio_profile *profile, struct closed_images *closed)
{
    struct image_source *source = profile->shared.image_source;
    for (uint32_t id = 0; id < profile->images.count; id++) {
        const struct profile_image *image = profile_image(profile, id);
        const struct symbol_hashes *hashes;
        if (!image->file || image->samples.anywhere == 0 ||
            (image->is_kernel && !image->file->is_stripped))
            continue;
        if (!source->hash_symbols(source, id, &hashes))
            return false;
        size_t size = hashes->all_count * sizeof *hashes->all;
        uint32_t *all = arena_take(&closed->arena, size);
        if (!all)
            return false;
        closed->images[id] = *hashes;
        closed->images[id].all = size > 0 ? memcpy(all, hashes->all, size) : NULL;
    }
    return true;
}

enum profio_status profio_profile_close_images(struct profio_profile *profile,
                                               struct profio_error *error)
{
    if (profile->builder || profile->is_query)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "only a finished profile that is not a query can close its images");
    struct image_source *open = profile->shared.image_source;
    enum profio_status status = open->is_closed ? PROFIO_OK : open->check(open, error);
    if (status != PROFIO_OK)
        return status;
    struct closed_images *closed =
        calloc(1, sizeof *closed + profile->images.count * sizeof closed->images[0]);
    if (!closed)
        return fail_memory(error);
    closed->source = (struct image_source){
        .hash_symbols = hash_symbols, .check = check, .close = close_source, .is_closed = true};
    bool ok = copy_hashes(profile, closed);
    struct image_source *unwanted = ok ? open : &closed->source;
    profile->shared.image_source = ok ? &closed->source : open;
    unwanted->close(unwanted);
    return fail_memory_unless(ok, error);
}
