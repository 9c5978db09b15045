/* The keys that all views share, and the loop that reads them. */
#include "browse/browser.h"

#include <string.h>

#include "browse/screen.h"
#include "support/messages.h"

static int from_vi(int key)
{
    static const char letters[] = "kjhlgG";
    static const int keys[] = {PRESS_UP,    PRESS_DOWN, PRESS_LEFT,
                               PRESS_RIGHT, PRESS_HOME, PRESS_END};
    for (size_t i = 0; letters[i]; i++)
        if (key == letters[i])
            return keys[i];
    return key;
}

/* The arrows also lead from the end of one table into the other. */
static bool move_cursor(struct view *view, int key)
{
    struct table *table = &view->tables[view->active];
    bool is_at_border = view->active == 0 ? key == PRESS_DOWN && table->cursor + 1 >= table->count
                                          : key == PRESS_UP && table->cursor == 0;
    if ((key == '\t' || (is_at_border && !view->kind->moved)) &&
        view->tables[!view->active].count > 0) {
        view->active = !view->active;
        if (is_at_border)
            table_move(&view->tables[view->active], view->active ? PRESS_HOME : PRESS_END);
        return true;
    }
    if (!table_move(table, key))
        return false;
    if (view->kind->moved)
        view->kind->moved(view);
    return true;
}

static void open_function(struct view *view, const struct view_kind *kind)
{
    struct subject subject = view->subject;
    subject.function = view->kind->function ? view->kind->function(view) : NULL;
    subject.site = NULL;
    if (subject.function && (kind != view->kind || kind == &function_view))
        view_open(view->browser, kind, subject);
}

static void switch_to(struct browser *browser, const struct view_kind *kind)
{
    view_make_way(browser, kind->role);
    struct subject subject = browser->top->subject;
    if (kind == &processes_view)
        *subject.scope.pid = '\0';
    if (kind == &processes_view || kind == &threads_view)
        *subject.scope.tid = '\0';
    if (browser->top->kind != kind)
        view_open(browser, kind, subject);
}

static void widen(struct browser *browser)
{
    view_make_way(browser, ROLE_FIGURES);
    struct subject subject = browser->top->subject;
    subject.scope = (struct scope){0};
    if (browser->top->profile != browser->whole)
        view_open(browser, browser->top->kind, subject);
}

static void press(struct browser *browser, struct search *search, int key)
{
    static const struct {
        int key;
        const struct view_kind *kind;
    } views[] = {{'f', &flat_view},    {'c', &tree_view},      {'T', &timeline_view},
                 {'e', &events_view},  {'p', &processes_view}, {'t', &threads_view},
                 {'x', &command_view}, {'w', &warnings_view},  {'?', &help_view}};
    struct view *view = browser->top;
    if ((view->kind->press && view->kind->press(view, key)) || move_cursor(view, key))
        return;
    if ((key == PRESS_ESCAPE || key == PRESS_LEFT || key == PRESS_BACKSPACE) && view->below)
        view_close(browser);
    else if (key == PRESS_ENTER || key == PRESS_RIGHT || key == 'a')
        open_function(view, key == 'a' ? &source_view : &function_view);
    else if (key == '/')
        name_search_start(search, browser);
    else if (key == 'n' || key == 'N')
        name_search_again(search, view, key == 'N');
    else if (key == 'u')
        widen(browser);
    for (size_t i = 0; i < sizeof views / sizeof views[0]; i++)
        if (key == views[i].key)
            switch_to(browser, views[i].kind);
}

static void run(struct browser *browser)
{
    struct search search = {0};
    for (;;) {
        view_follow_width(browser);
        screen_draw(browser->top, &search);
        int key = terminal_read_key();
        if (key == PRESS_HANG_UP || (key == 'q' && !search.is_typed))
            return;
        if (key == PRESS_NOTHING)
            continue;
        *browser->notice.message = '\0';
        if (search.is_typed)
            name_search_press(&search, browser, key);
        else
            press(browser, &search, from_vi(key));
    }
}

/* The first event that has samples left, or else the first that had any. */
static enum exit_status choose_event(const struct profio_profile *profile, size_t *event)
{
    const struct profio_event_totals *totals;
    *event = SIZE_MAX;
    for (size_t i = 0; (totals = profio_profile_event(profile, i)) != NULL; i++) {
        bool has_samples = totals->ledger->read > totals->ledger->filtered;
        if (totals->selected && totals->ledger->read > 0 && (has_samples || *event == SIZE_MAX))
            *event = i;
        if (totals->selected && has_samples)
            break;
    }
    if (*event != SIZE_MAX)
        return EXIT_DONE;
    say("there are no samples to browse; see `profio info`, and `profio counters` for readings");
    return EXIT_FAILED;
}

static enum exit_status join_times(const struct arguments *arguments, struct scope *scope)
{
    size_t length = 0;
    for (const char **time = arguments->values[OPTION_TIME]; *time && length < sizeof scope->time;
         time++)
        length += (size_t)snprintf(scope->time + length, sizeof scope->time - length, "%s%s",
                                   length ? "," : "", *time);
    if (length < sizeof scope->time)
        return EXIT_DONE;
    say("browse takes at most %zu characters of --time", sizeof scope->time - 1);
    return EXIT_USAGE;
}

enum exit_status browser_run(const struct arguments *arguments,
                             const struct profio_profile *profile)
{
    struct browser browser = {.arguments = arguments, .whole = profile};
    struct subject subject = {.sort = argument(arguments, OPTION_SORT)};
    enum exit_status status = choose_event(profile, &subject.event);
    if (status == EXIT_DONE)
        status = join_times(arguments, &subject.scope);
    if (status == EXIT_DONE && !argument(arguments, OPTION_FULL_NAMES))
        status = say_outcome(profio_names_create(profile, &browser.names, &browser.notice),
                             &browser.notice);
    if (status == EXIT_DONE && !view_open(&browser, &flat_view, subject))
        status = say_outcome(browser.notice.status, &browser.notice);
    if (status == EXIT_DONE && (status = terminal_open()) == EXIT_DONE)
        run(&browser);
    terminal_close();
    while (browser.top)
        view_close(&browser);
    profio_names_free(browser.names);
    return status;
}
