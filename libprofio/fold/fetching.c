/* Fetches what the images of a profile lack. */
#include "base/error.h"
#include "fold/image_reader.h"
#include "model/profile.h"
#include "symbols/files/debuginfod_cache.h"
#include "symbols/names/load.h"
#include "symbols/names/positions.h"

static int compare_costs(const void *left, const void *right)
{
    const struct profile_image *a = *(void *const *)left, *b = *(void *const *)right;
    int order = image_share_compare(&a->samples, &b->samples);
    return order ? order : COMPARE(a, b);
}

/* A listing names functions, but has neither their lines nor their code. */
bool image_reader_fetch(struct image_source *source, uint32_t id, struct profio_fetcher *fetcher,
                        size_t *count)
{
    struct finder *finder = &image_reader_of(source)->images.finder;
    const struct mapped_image *image = table_at(&image_reader_of(source)->images.by_name, id);
    struct image *file = image->found.image, *fetched = NULL;
    if (file && (image->found.change || image_is_other_build(file, image->build_id)))
        file = NULL;
    struct download download = {DOWNLOAD_DEBUG_FILE,
                                file && file->build_id ? file->build_id : image->build_id,
                                image->name};
    bool needs_debug_file =
        !file || (finder->skips_lines ? image_is_stripped(file) : image_lacks_lines(file));
    if (needs_debug_file && !debuginfod_cache_fill(&finder->context, fetcher, download, &fetched))
        return false;
    *count += fetched != NULL;
    if ((file && (image_has_code(file) || (!file->elf && finder->skips_lines))) ||
        (fetched && image_has_code(fetched)))
        return true;
    download.kind = DOWNLOAD_EXECUTABLE;
    bool ok = debuginfod_cache_fill(&finder->context, fetcher, download, &fetched);
    *count += fetched != NULL;
    return ok;
}

enum profio_status profio_fetcher_fetch(struct profio_fetcher *fetcher,
                                        const struct profio_profile *profile, size_t *count,
                                        struct profio_error *error)
{
    *count = 0;
    enum profio_status status = profile_check(profile, PROFIO_MERGE_TASKS, "fetching", error);
    if (status != PROFIO_OK)
        return status;
    struct image_source *source = profile->shared.image_source;
    if ((status = source->check(source, error)) != PROFIO_OK)
        return status;
    VECTOR(const void *) images = {0};
    bool ok = true;
    for (uint32_t id = 0; ok && id < profile->images.count; id++) {
        const struct profile_image *image = profile_image(profile, id);
        ok = image->samples.anywhere == 0 || vector_push(&images, image);
    }
    vector_sort(&images, compare_costs);
    for (size_t i = 0; ok && i < images.count; i++)
        ok = source->fetch(
            source,
            (uint32_t)((const struct profile_image *)images.items[i] - profile->images.items),
            fetcher, count);
    free(images.items);
    return fail_memory_unless(ok, error);
}
