/* Moves the cursor of the view on top to a row by its name, as that is typed. */
#ifndef CMD_BROWSE_SEARCH_H
#define CMD_BROWSE_SEARCH_H

#include "browse/view.h"

struct search {
    char text[256];
    bool is_typed, has_match;
    bool has_own_view;    /* which was opened for it */
    size_t table, cursor; /* where it began */
};

void name_search_start(struct search *search, struct browser *browser);

/* Takes each key while the search `is_typed`. */
void name_search_press(struct search *search, struct browser *browser, int key);

void name_search_again(const struct search *search, struct view *view, bool goes_back);

#endif
