#include "views/inventory/inventory.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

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

/* Adds up the threads of each process, and drops those of no known process. */
static void merge_processes(struct inventory *inventory)
{
    vector_sort(&inventory->processes, compare_identities);
    struct inventory_process *items = inventory->processes.items;
    size_t kept = 0;
    for (size_t i = 0; i < inventory->processes.count; i++) {
        if (kept > 0 && compare_identities(&items[kept - 1], &items[i]) == 0) {
            items[kept - 1].samples += items[i].samples;
            items[kept - 1].readings += items[i].readings;
        } else if (items[i].pid != PROFIO_UNKNOWN) {
            items[kept++] = items[i];
        }
    }
    inventory->processes.count = kept;
}

static bool add_processes(struct inventory *inventory, const struct profio_profile *profile)
{
    const struct profio_thread *thread;
    for (size_t i = 0; (thread = profio_profile_thread(profile, i)) != NULL; i++)
        if (!vector_push(&inventory->processes,
                         (struct inventory_process){thread->pid, thread->comm, 0, 0}))
            return false;
    struct inventory_process *by_thread = inventory->processes.items;
    if (!by_thread)
        return true;
    for (size_t i = 0; i < table_count(&profile->stacks); i++) {
        const struct stack *stack = table_at(&profile->stacks, i);
        by_thread[stack_context(profile, stack)->thread].samples += stack->samples;
    }
    for (size_t i = 0; i < table_count(&profile->readings.counts); i++) {
        const uint64_t *count = table_at(&profile->readings.counts, i);
        const struct reading_origin *origin = table_key(count);
        by_thread[profile_context(profile, origin->context)->thread].readings += *count;
    }
    merge_processes(inventory);
    vector_sort(&inventory->processes, compare_processes);
    return true;
}

enum profio_status inventory_init(struct inventory *inventory, const struct profio_profile *profile,
                                  struct profio_error *error)
{
    *inventory = (struct inventory){0};
    enum profio_status status = profile_check(profile, ANY_PROFILE, "a list of images", error);
    struct image_source *source = profile->shared.image_source;
    if (status == PROFIO_OK)
        status = source->check(source, error);
    if (status != PROFIO_OK)
        return status;
    for (uint32_t id = 0; id < profile->images.count; id++) {
        struct inventory_image entry = {.image = profile_image(profile, id)};
        if (!source->report(source, id, &entry.report) ||
            (!entry.report.is_duplicate && !vector_push(&inventory->images, entry)))
            return fail_memory(error);
    }
    vector_sort(&inventory->images, compare_images);
    return add_processes(inventory, profile) ? source->check(source, error) : fail_memory(error);
}

void inventory_free(struct inventory *inventory)
{
    free(inventory->processes.items);
    free(inventory->images.items);
}
