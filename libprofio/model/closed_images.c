/* The image source of a profile whose files have been closed. It knows only the functions that the
 * profile has, which is enough to tell whether two images are builds of one program. */
#include "base/error.h"
#include "base/text.h"
#include "model/profile.h"

struct known_symbols {
    VECTOR(const char *) list;
    size_t file_count; /* of the functions that the file had */
};

struct closed_images {
    struct image_source source;
    size_t count;
    struct known_symbols images[];
};

static const struct known_symbols *symbols_of(const struct image_source *source, uint32_t image)
{
    return &((const struct closed_images *)source)->images[image];
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool find_symbol(struct image_source *source, uint32_t image, const char *name,
                        const uint64_t *address, bool *is_found)
{
    const struct known_symbols *known = symbols_of(source, image);
    *is_found = !address && known->list.count > 0 &&
                bsearch(&name, known->list.items, known->list.count, sizeof name, compare_names);
    return true;
}

/* The known names are spread over the file's count. */
static const char *function_name(struct image_source *source, uint32_t image, size_t index)
{
    const struct known_symbols *known = symbols_of(source, image);
    return known->list.count > 0
               ? known->list.items[(uint64_t)index * known->list.count / known->file_count]
               : NULL;
}

static enum profio_status check(struct image_source *source, struct profio_error *error)
{
    (void)source;
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the profile's images have been closed");
}

static void close_source(struct image_source *source)
{
    struct closed_images *closed = (struct closed_images *)source;
    for (size_t i = 0; i < closed->count; i++)
        free(closed->images[i].list.items);
    free(closed);
}

static bool list_symbols(const struct profio_profile *profile, struct closed_images *closed)
{
    for (size_t i = 0; i < profile->listed_functions.count; i++) {
        const struct profio_function *function = profile->listed_functions.items[i];
        const struct profile_image *image = function_image(profile, function);
        if (!function->symbol || !image || !image->file)
            continue;
        struct known_symbols *known = &closed->images[function_entry(function)->image];
        known->file_count = image->file->function_count;
        if (!vector_push(&known->list, function->symbol))
            return false;
    }
    for (size_t i = 0; i < closed->count; i++)
        vector_sort(&closed->images[i].list, compare_names);
    return true;
}

enum profio_status profio_profile_close_images(struct profio_profile *profile,
                                               struct profio_error *error)
{
    if (profile->builder || profile->is_query)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "only a finished profile that is not a query can close its images");
    size_t count = profile->images.count;
    struct closed_images *closed = calloc(1, sizeof *closed + count * sizeof closed->images[0]);
    if (!closed)
        return fail_memory(error);
    closed->count = count;
    closed->source = (struct image_source){.find_symbol = find_symbol,
                                           .function_name = function_name,
                                           .check = check,
                                           .close = close_source,
                                           .is_closed = true};
    bool ok = list_symbols(profile, closed);
    struct image_source *unwanted = ok ? profile->shared.image_source : &closed->source;
    profile->shared.image_source = ok ? &closed->source : profile->shared.image_source;
    unwanted->close(unwanted);
    return fail_memory_unless(ok, error);
}
