#define _GNU_SOURCE /* for strcasestr */
#include "browse/search.h"

#include <limits.h>
#include <string.h>

/* The first row with just that name, or else the first that has it in any case. */
static bool find(const struct search *search, struct view *view)
{
    size_t best_table = 0, best = SIZE_MAX;
    bool is_exact = false;
    for (view->active = 0; view->active < 2 && !is_exact; view->active++) {
        for (size_t i = 0; i < view->tables[view->active].count && !is_exact; i++) {
            const char *name = view->kind->name(view, i);
            is_exact = strcmp(name, search->text) == 0;
            if (is_exact || (best == SIZE_MAX && strcasestr(name, search->text))) {
                best_table = view->active;
                best = i;
            }
        }
    }
    bool is_found = best != SIZE_MAX && *search->text;
    view->active = is_found ? best_table : search->table;
    table_show(&view->tables[view->active], is_found ? best : search->cursor);
    return is_found || !*search->text;
}

void name_search_start(struct search *search, struct browser *browser)
{
    view_make_way(browser, ROLE_NOTE);
    bool needs_view = !browser->top->kind->name;
    if (!needs_view || view_open(browser, &flat_view, browser->top->subject))
        *search = (struct search){.is_typed = true,
                                  .has_match = true,
                                  .has_own_view = needs_view,
                                  .table = browser->top->active,
                                  .cursor = view_cursor(browser->top)};
}

void name_search_press(struct search *search, struct browser *browser, int key)
{
    size_t length = strlen(search->text);
    search->is_typed = key != PRESS_ENTER && key != PRESS_ESCAPE;
    if (key == PRESS_ENTER && !search->has_match)
        view_notify(browser->top, "No name has '%s'.", search->text);
    if (key == PRESS_UP || key == PRESS_DOWN)
        name_search_again(search, browser->top, key == PRESS_UP);
    if (key == PRESS_ESCAPE) {
        length = 0;
    } else if (key == PRESS_BACKSPACE) {
        while (length > 0 && ((unsigned char)search->text[--length] & 0xc0) == 0x80)
            continue; /* to the start of the character */
    } else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < sizeof search->text) {
        search->text[length++] = (char)key;
    } else {
        return;
    }
    search->text[length] = '\0';
    search->has_match = find(search, browser->top);
    if (key == PRESS_ESCAPE && search->has_own_view)
        view_close(browser);
}

void name_search_again(const struct search *search, struct view *view, bool goes_back)
{
    struct table *table = &view->tables[view->active];
    for (size_t step = 1; view->kind->name && *search->text && step <= table->count; step++) {
        size_t index = (table->cursor + (goes_back ? table->count - step : step)) % table->count;
        if (strcasestr(view->kind->name(view, index), search->text)) {
            table_show(table, index);
            return;
        }
    }
    view_notify(view, "Press / to find a function.");
}
