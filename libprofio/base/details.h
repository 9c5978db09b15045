/* Builds and copies lists of format-specific facts. */
#ifndef BASE_DETAILS_H
#define BASE_DETAILS_H

#include <profio/common.h>

#include "base/arena.h"

enum {
    MAX_DETAILS = 24
};

/* A zeroed list is empty. It keeps pointers to the strings that it is given. */
struct detail_list {
    size_t count;
    struct profio_detail items[MAX_DETAILS];
};

/* NULL or empty text adds nothing. */
void details_add_text(struct detail_list *list, const char *name, const char *text);
void details_add_count(struct detail_list *list, const char *name, uint64_t number);
void details_add_hex(struct detail_list *list, const char *name, uint64_t number);

static inline struct profio_details details_of(const struct detail_list *list)
{
    return (struct profio_details){list->items, list->count};
}

/* Whether it is the recorded command line or the name of the host, which no output that people
 * pass on may hold. */
bool detail_is_private(const struct profio_detail *detail);

/* Points `details` at a copy in the arena. */
bool details_keep(struct arena *arena, struct profio_details *details);

/* Points `text`, which may be NULL, at a copy in the arena. */
bool text_keep(struct arena *arena, const char **text);

#endif
