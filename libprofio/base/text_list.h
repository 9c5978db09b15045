/* A short list of strings in an arena. A zeroed list is empty. */
#ifndef BASE_TEXT_LIST_H
#define BASE_TEXT_LIST_H

#include <stdbool.h>

#include "base/arena.h"

struct text_list {
    const char **items;
    size_t count;
};

/* Keeps the pointer. Returns false when memory runs out. */
bool text_list_add(struct text_list *list, struct arena *arena, const char *text);

bool text_list_has(const struct text_list *list, const char *text);

#endif
