#include "views/inventory.h"

#include <string.h>

#include "base/text.h"
#include "symbols/files/debug_file.h"
#include "symbols/names/load.h"

static int compare_identities(const void *left, const void *right)
{
    const struct inventory_process *a = left, *b = right;
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : text_compare(a->comm, b->comm);
}

static int compare_processes(const void *left, const void *right)
{
    const struct inventory_process *a = left, *b = right;
    if (a->samples != b->samples)
        return COMPARE(b->samples, a->samples);
    return a->readings != b->readings ? COMPARE(b->readings, a->readings)
                                      : compare_identities(a, b);
}

static int compare_images(const void *left, const void *right)
{
    const struct profile_image *a = ((const struct inventory_image *)left)->image,
                               *b = ((const struct inventory_image *)right)->image;
    int order = image_share_compare(&a->samples, &b->samples);
    return order ? order : strcmp(a->name, b->name);
}

/* Adds up the threads and CPUs of each process. */
static void merge_processes(struct inventory *inventory)
{
    vector_sort(&inventory->processes, compare_identities);
    struct inventory_process *items = inventory->processes.items;
    size_t kept = 0;
    for (size_t i = 0; i < inventory->processes.count; i++) {
        if (kept > 0 && compare_identities(&items[kept - 1], &items[i]) == 0) {
            items[kept - 1].samples += items[i].samples;
            items[kept - 1].readings += items[i].readings;
        } else {
            items[kept++] = items[i];
        }
    }
    inventory->processes.count = kept;
}

static bool add_image(struct inventory *inventory, struct images *images,
                      struct profile_image *image)
{
    if (!images_seek(images, image))
        return false;
    if (image->twin)
        return true;
    struct inventory_image entry = {.image = image};
    struct image *file = image->found.image;
    if (file && !debug_file_find(file))
        return false;
    entry.symbols = file ? image_symbol_source(file) : NULL;
    bool is_right = file && (image->trouble == PLACED || image->trouble == PLACE_UNKNOWN);
    const char *gaps[] = {!is_right ? "file" : NULL,
                          is_right && image->trouble != PLACED ? "address" : NULL,
                          is_right && image_is_stripped(file) ? "symbols" : NULL,
                          is_right && !image_has_lines(file) ? "lines" : NULL,
                          is_right && !image_has_code(file) ? "code" : NULL};
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (gaps[i] && !text_list_add(&entry.missing, &inventory->arena, gaps[i]))
            return false;
    return vector_push(&inventory->images, entry);
}

bool inventory_take(struct inventory *inventory, struct profio_profile *profile)
{
    for (size_t i = 0; i < table_count(&profile->contexts); i++) {
        const struct context *context = context_at(profile, i);
        const struct context_counts *counts = table_at(&profile->contexts, i);
        struct inventory_process process = {context->pid, context->comm, counts->samples,
                                            counts->readings};
        if (context->pid != PROFIO_UNKNOWN && !vector_push(&inventory->processes, process))
            return false;
    }
    for (size_t i = 0; i < table_count(&profile->images.by_name); i++)
        if (!add_image(inventory, &profile->images, table_at(&profile->images.by_name, i)))
            return false;
    merge_processes(inventory);
    vector_sort(&inventory->processes, compare_processes);
    vector_sort(&inventory->images, compare_images);
    return true;
}

void inventory_free(struct inventory *inventory)
{
    free(inventory->processes.items);
    free(inventory->images.items);
    arena_free(&inventory->arena);
}
