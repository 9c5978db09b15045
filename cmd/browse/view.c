/* The stack of views, and the part of the profile that each looks at. */
#include "browse/view.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "support/cleanup.h"

bool view_notify(const struct view *view, const char *format, ...)
{
    struct profio_error *notice = &view->browser->notice;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice->message, sizeof notice->message, format, arguments);
    va_end(arguments);
    return false;
}

static bool is_same_scope(const struct scope *a, const struct scope *b)
{
    return strcmp(a->pid, b->pid) == 0 && strcmp(a->tid, b->tid) == 0 &&
           strcmp(a->time, b->time) == 0;
}

static bool run_query(struct view *view)
{
    const struct scope *scope = &view->subject.scope;
    const char *const pairs[][2] = {
        {"pid", scope->pid}, {"tid", scope->tid}, {"time", scope->time}};
    struct profio_error *error = &view->browser->notice;
    struct profio_filter *filter = NULL;
    bool ok = profio_filter_create(&filter, error) == PROFIO_OK;
    for (size_t i = 0; ok && i < sizeof pairs / sizeof pairs[0]; i++)
        ok = !*pairs[i][1] ||
             profio_filter_add(filter, pairs[i][0], pairs[i][1], error) == PROFIO_OK;
    struct profio_query query = {.size = sizeof query,
                                 .flags = view->kind->needs_times ? 0 : PROFIO_QUERY_SUMS_ONLY,
                                 .filter = filter};
    ok = ok && profio_profile_query(view->browser->whole, &query, &view->query, error) == PROFIO_OK;
    profio_filter_free(filter);
    view->profile = view->query;
    return ok;
}

/* A view below may have it already, and outlives this one. */
static bool find_profile(struct view *view)
{
    const struct scope *scope = &view->subject.scope;
    view->profile = is_same_scope(scope, &(struct scope){0}) ? view->browser->whole : NULL;
    for (const struct view *other = view->below; other && !view->profile; other = other->below)
        if (is_same_scope(&other->subject.scope, scope) &&
            other->kind->needs_times >= view->kind->needs_times)
            view->profile = other->profile;
    return view->profile || run_query(view);
}

bool view_open(struct browser *browser, const struct view_kind *kind, struct subject subject)
{
    struct view *view = calloc(1, kind->size);
    if (!view)
        exit_out_of_memory();
    *view = (struct view){.kind = kind,
                          .browser = browser,
                          .below = browser->top,
                          .subject = subject,
                          .width = terminal_width()};
    browser->top = view;
    if (find_profile(view) && kind->load(view))
        return true;
    view_close(browser);
    return false;
}

void view_close(struct browser *browser)
{
    struct view *view = browser->top;
    browser->top = view->below;
    if (view->kind->unload)
        view->kind->unload(view);
    profio_profile_free(view->query);
    free(view);
}

void view_make_way(struct browser *browser, enum view_role role)
{
    while (browser->top->kind->role >= (role == ROLE_NOTE ? ROLE_NOTE : ROLE_CHOICE))
        view_close(browser);
}

void view_apply_choice(struct browser *browser, struct subject subject)
{
    const struct view_kind *chooser = browser->top->kind;
    view_close(browser);
    const struct view *model = browser->top;
    while (model->kind == chooser)
        model = model->below;
    /* The function that was open may have no samples there. */
    if (!view_open(browser, model->kind, subject))
        view_open(browser, &flat_view, subject);
}

void view_reload(struct view *view)
{
    if (view->kind->unload)
        view->kind->unload(view);
    memset(view->tables, 0, sizeof view->tables);
    view->active = 0;
    view->width = terminal_width();
    if (!view->kind->load(view))
        exit_out_of_memory(); /* it was loaded once, so nothing else can fail */
}

void view_follow_width(struct browser *browser)
{
    if (browser->top->kind->follows_width && browser->top->width != terminal_width())
        view_reload(browser->top);
}
