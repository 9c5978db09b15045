#include "formats/format.h"

#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"

void source_start_capture(struct source *source)
{
    table_free(&source->given_names);
    table_free(&source->final_names);
    source->event_count = 0;
}

/* A label such as "GenuineIntel-6-4D:0x6a" also answers to its number alone. */
static const char *users_name(const struct source *source, const char *name, bool is_label)
{
    const char *colon = is_label ? strrchr(name, ':') : NULL;
    for (const char *const *pair = source->event_names; *pair; pair++) {
        const char *renamed = text_pair_match(*pair, name);
        if (!renamed && colon)
            renamed = text_pair_match(*pair, colon + 1);
        if (renamed)
            return renamed;
    }
    return NULL;
}

enum profio_status source_define_event(struct source *source, const struct profio_event *draft,
                                       struct profio_event **event, struct profio_error *error)
{
    if (source->event_count >= MAX_EVENTS)
        return fail(error, PROFIO_ERROR_LIMIT, source->name, "more than %d events", MAX_EVENTS);
    struct profio_event *copy = arena_alloc(&source->arena, sizeof *copy);
    const char *given = names_claim(&source->given_names, draft->name);
    if (!copy || !given)
        return fail_memory(error);

    const char *renamed = users_name(source, given, draft->unnamed);
    *copy = *draft;
    copy->index = source->event_count++;
    copy->unnamed = draft->unnamed && !renamed;
    copy->name = names_claim(&source->final_names, renamed ? renamed : given);
    if (!copy->name || !text_keep(&source->arena, &copy->name) ||
        !details_keep(&source->arena, &copy->details))
        return fail_memory(error);
    *event = copy;
    return PROFIO_OK;
}
