#include "views/image_stacks.h"

#include <string.h>

struct draft {
    struct image_stacks stacks;
    struct stack_link *last;
};

static bool add_stack(struct profio_profile *profile, struct table *drafts,
                      const struct stack *stack)
{
    const struct profile_image *previous = NULL;
    for (size_t i = 0; i < stack_depth(stack); i++) {
        const struct profile_image *image = stack_location(profile, stack, i)->image;
        if (!image || image == previous)
            continue;
        previous = image;
        struct draft *draft = table_get(drafts, &image, sizeof image, sizeof *draft, NULL);
        if (draft && draft->last && draft->last->stack == stack)
            continue;
        struct stack_link *link = draft ? arena_take(&profile->arena, sizeof *link) : NULL;
        if (!link)
            return false;
        *link = (struct stack_link){stack, NULL};
        *(draft->last ? &draft->last->next : &draft->stacks.first) = link;
        draft->last = link;
        draft->stacks.image = image;
    }
    return true;
}

static int compare_images(const void *left, const void *right)
{
    const struct profile_image *a = ((const struct image_stacks *)left)->image;
    const struct profile_image *b = ((const struct image_stacks *)right)->image;
    int order = strcmp(a->name, b->name);
    return order ? order : COMPARE(table_index(a), table_index(b));
}

static bool index_event(struct profio_profile *profile, struct profile_event *event)
{
    struct table drafts = {0};
    bool ok = true;
    for (const struct stack *stack = event->stacks; ok && stack; stack = stack->next)
        ok = add_stack(profile, &drafts, stack);
    size_t count = table_count(&drafts);
    struct image_stacks *items = ok ? arena_alloc(&profile->arena, count * sizeof *items) : NULL;
    for (size_t i = 0; items && i < count; i++)
        items[i] = ((const struct draft *)table_at(&drafts, i))->stacks;
    table_free(&drafts);
    if (!items)
        return false;
    qsort(items, count, sizeof *items, compare_images);
    event->by_image = items;
    event->image_count = count;
    return true;
}

bool image_stacks_find(struct profio_profile *profile, const struct profile_event *event,
                       const char *path, struct image_stacks_list *found)
{
    if (!event->by_image && !index_event(profile, table_at(&profile->events, event->event.index)))
        return false;
    *found = (struct image_stacks_list){event->by_image, event->image_count};
    size_t first = 0, end = path ? found->count : 0;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(found->items[middle].image->name, path) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (path && end < found->count && strcmp(found->items[end].image->name, path) == 0)
        end++;
    if (end > first)
        *found = (struct image_stacks_list){found->items + first, end - first};
    return true;
}
