#include "base/text_list.h"

#include <string.h>

bool text_list_add(struct text_list *list, struct arena *arena, const char *text)
{
    /* It is full at each power of two. */
    if ((list->count & (list->count - 1)) == 0) {
        const char **items = arena_alloc(arena, MAX_OF(2 * list->count, 1u) * sizeof *items);
        if (!items)
            return false;
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = text;
    return true;
}

bool text_list_has(const struct text_list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}
