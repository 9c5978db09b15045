/* A view is one screen of the browser. Each draws what the library gives for its subject. */
#ifndef CMD_BROWSE_VIEW_H
#define CMD_BROWSE_VIEW_H

#include "browse/table.h"
#include "support/arguments.h"

/* The values of the filters that were chosen in the browser. Each is empty for all. */
struct scope {
    char pid[24], tid[24], time[256];
};

/* What a view shows. Further views start from a copy. */
struct subject {
    size_t event;
    struct scope scope;
    const struct profio_function *function;
    const struct profio_site *site; /* in `function`, to be shown first; or NULL */
    const char *sort;
    size_t tree_flags;
};

struct view {
    const struct view_kind *kind;
    struct browser *browser;
    struct view *below; /* to which Escape goes back */
    struct subject subject;
    const struct profio_profile *profile; /* of the scope */
    struct profio_profile *query;         /* the same, if this view made it */
    struct table tables[2];
    size_t active; /* the table with the cursor */
    int width;     /* of the terminal, when it was loaded */
};

struct browser {
    const struct arguments *arguments;
    const struct profio_profile *whole;
    struct profio_names *names; /* NULL for whole names */
    struct view *top;
    struct profio_error notice; /* its message is shown until the next key */
};

/* Any view replaces a note, and any but a note replaces a list of choices. */
enum view_role {
    ROLE_FIGURES,
    ROLE_CHOICE,
    ROLE_NOTE
};

/* Each function but `load` and `heading` may be NULL. */
struct view_kind {
    size_t size; /* of the struct that starts with struct view */
    enum view_role role;
    bool needs_times;   /* of single samples */
    bool follows_width; /* it is loaded anew when that changes */
    /* Sets up the tables. On failure it fills in the browser's notice. `unload` follows either way.
     */
    bool (*load)(struct view *view);
    void (*unload)(struct view *view);
    void (*heading)(const struct view *view, struct row *lines);
    void (*detail)(const struct view *view, struct row *line); /* of the row under the cursor */
    void (*decorate)(const struct view *view);                 /* after all is drawn */
    /* The function that Enter opens. */
    const struct profio_function *(*function)(const struct view *view);
    /* What a search looks at. Without it, a search is one of the flat profile. */
    const char *(*name)(const struct view *view, size_t index);
    /* It sees each key first, and returns whether it has used it. It may end the view. */
    bool (*press)(struct view *view, int key);
    void (*moved)(struct view *view);
    /* Those that the profile does not have; NULL past the last. */
    const struct profio_warning *(*warning)(const struct view *view, size_t index);
    /* Appends the plain command for it, up to the options that all share. No word has a space. */
    void (*command)(const struct view *view, struct row *words);
};

extern const struct view_kind flat_view, function_view, source_view, tree_view, timeline_view,
    events_view, processes_view, threads_view, help_view, warnings_view, command_view;

/* Puts a new view on top. On failure it leaves a notice, and returns false. */
bool view_open(struct browser *browser, const struct view_kind *kind, struct subject subject);

/* Ends the view on top. */
void view_close(struct browser *browser);

/* Ends the views on top that one of that role replaces. */
void view_make_way(struct browser *browser, enum view_role role);

/* Ends the view on top, in which the subject was chosen, and opens the one below it for that. */
void view_apply_choice(struct browser *browser, struct subject subject);

/* Loads it anew, after a change to its subject. The cursors go back to the start. */
void view_reload(struct view *view);

/* Reloads the view on top if it was made for another width. */
void view_follow_width(struct browser *browser);

/* Sets the browser's notice, and returns false. */
bool view_notify(const struct view *view, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline const struct profio_event_totals *view_totals(const struct view *view)
{
    return profio_profile_event(view->profile, view->subject.event);
}

static inline size_t view_cursor(const struct view *view)
{
    return view->tables[view->active].cursor;
}

#endif
