#include "model/image_index.h"

#include "base/binary_search.h"

struct growing_list {
    struct image_stacks stacks;
    struct stack_link *last;
};

static bool add_stack(const struct profio_profile *profile, struct arena *arena,
                      struct table *lists, const struct stack *stack)
{
    uint32_t previous = NO_ID;
    for (size_t i = 0; i < stack_depth(stack); i++) {
        uint32_t image = stack_location(profile, stack, i)->image;
        if (image == NO_ID || image == previous)
            continue;
        previous = image;
        struct growing_list *list = table_get(lists, &image, sizeof image, sizeof *list, NULL);
        if (list && list->last && list->last->stack == stack)
            continue;
        struct stack_link *link = list ? arena_take(arena, sizeof *link) : NULL;
        if (!link)
            return false;
        *link = (struct stack_link){stack, NULL};
        *(list->last ? &list->last->next : &list->stacks.first) = link;
        list->last = link;
        list->stacks.image = profile_image(profile, image);
    }
    return true;
}

static int compare_images(const void *left, const void *right)
{
    const struct profile_image *a = ((const struct image_stacks *)left)->image;
    const struct profile_image *b = ((const struct image_stacks *)right)->image;
    int order = strcmp(a->name, b->name);
    return order ? order : COMPARE(a, b);
}

static bool index_event(const struct profio_profile *profile, const struct profile_event *event,
                        struct arena *arena, struct image_index *index)
{
    struct table lists = {0};
    bool ok = true;
    for (const struct stack *stack = event->stacks; ok && stack; stack = stack->next)
        ok = add_stack(profile, arena, &lists, stack);
    size_t count = table_count(&lists);
    struct image_stacks *items = ok ? arena_alloc(arena, count * sizeof *items) : NULL;
    for (size_t i = 0; items && i < count; i++)
        items[i] = ((const struct growing_list *)table_at(&lists, i))->stacks;
    table_free(&lists);
    if (items)
        qsort(items, count, sizeof *items, compare_images);
    *index = (struct image_index){items, count};
    return items != NULL;
}

const struct image_index *image_index_make(const struct profio_profile *profile,
                                           struct arena *arena)
{
    struct image_index *indexes = arena_alloc(arena, profile->events.count * sizeof *indexes);
    for (size_t i = 0; indexes && i < profile->events.count; i++)
        if (!index_event(profile, profile_event(profile, i), arena, &indexes[i]))
            return NULL;
    return indexes;
}

struct name_search {
    const struct image_stacks *items;
    const char *name;
};

static bool is_before_name(const void *data, size_t index)
{
    const struct name_search *search = data;
    return strcmp(search->items[index].image->name, search->name) < 0;
}

struct image_index image_index_find(struct image_index index, const char *name)
{
    if (!name)
        return index;
    size_t first =
               binary_search(index.count, is_before_name, &(struct name_search){index.items, name}),
           end = first;
    while (end < index.count && strcmp(index.items[end].image->name, name) == 0)
        end++;
    return end > first ? (struct image_index){index.items + first, end - first} : index;
}
