#include "base/details.h"

#include <string.h>

static void add(struct detail_list *list, struct profio_detail detail)
{
    if (list->count < MAX_DETAILS)
        list->items[list->count++] = detail;
}

void details_add_text(struct detail_list *list, const char *name, const char *text)
{
    if (text && *text)
        add(list, (struct profio_detail){name, PROFIO_DETAIL_TEXT, 0, text});
}

void details_add_count(struct detail_list *list, const char *name, uint64_t number)
{
    add(list, (struct profio_detail){name, PROFIO_DETAIL_COUNT, number, NULL});
}

void details_add_hex(struct detail_list *list, const char *name, uint64_t number)
{
    add(list, (struct profio_detail){name, PROFIO_DETAIL_HEX, number, NULL});
}

bool detail_is_private(const struct profio_detail *detail)
{
    return strcmp(detail->name, "host") == 0 || strcmp(detail->name, "command") == 0;
}

bool text_keep(struct arena *arena, const char **text)
{
    if (!*text)
        return true;
    *text = arena_copy_text(arena, *text, strlen(*text));
    return *text != NULL;
}

bool details_keep(struct arena *arena, struct profio_details *details)
{
    struct profio_detail *copy = arena_alloc(arena, details->count * sizeof *copy);
    if (!copy)
        return false;
    for (size_t i = 0; i < details->count; i++) {
        copy[i] = details->items[i];
        if (!text_keep(arena, &copy[i].name) || !text_keep(arena, &copy[i].text))
            return false;
    }
    details->items = copy;
    return true;
}
