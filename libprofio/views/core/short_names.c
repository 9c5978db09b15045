/* Names with one short form make a group. Each name of a group is marked wherever it first differs
 * from another, and keeps the arguments that hold those marks. So no two read the same. */
#include "views/core/short_names.h"

#include "base/error.h"
#include "base/signature.h"
#include "base/text.h"

enum {
    MOST_MARKS = 64 /* a name that needs more stays whole */
};

struct name_entry {
    const char *body;
    const char *shown;                /* NULL until its group is first asked for */
    struct name_entry **group, *next; /* the first of its group, and the one after it */
};

/* The result lasts until the next call. NULL when memory runs out. */
static const char *shorten(struct profio_names *names, const char *body,
                           struct signature_marks marks)
{
    size_t room = signature_room(body);
    if (room > names->scratch.capacity) {
        char *larger = realloc(names->scratch.items, room);
        if (!larger)
            return NULL;
        names->scratch.items = larger;
        names->scratch.capacity = room;
    }
    signature_shorten(body, marks, names->scratch.items);
    return names->scratch.items;
}

/* A name that may be no signature, such as "irq(12)" from a trace, stays whole. */
static struct name_entry *add_name(struct profio_names *names, const char *name, bool is_signature)
{
    bool added;
    struct name_entry *entry = table_get(&names->names, name, strlen(name), sizeof *entry, &added);
    if (!entry || !added)
        return entry;
    const char *whole = table_key(entry), *body = signature_body(whole);
    *entry = (struct name_entry){.body = body ? body : whole, .shown = whole};
    const char *key = body ? shorten(names, body, (struct signature_marks){0}) : whole;
    entry->group = key ? table_get(&names->groups, key, strlen(key), sizeof(void *), NULL) : NULL;
    if (!entry->group)
        return NULL;
    entry->next = *entry->group;
    *entry->group = entry;
    entry->shown = body && is_signature ? NULL : whole;
    return entry;
}

static bool add_image(struct profio_names *names, const char *path)
{
    const char *base = text_base_name(path);
    bool added;
    const char **owner = table_get(&names->images, base, strlen(base), sizeof *owner, &added);
    if (owner)
        *owner = added || text_compare(*owner, path) == 0 ? path : NULL;
    return owner != NULL;
}

bool short_names_add(struct profio_names *names, const struct profio_function *function)
{
    if (function->image && !add_image(names, function->image))
        return false;
    if (!function->name)
        return true;
    bool ok = add_name(names, function->name,
                       strstr(function->name, "::") ||
                           text_compare(function->name, function->symbol) != 0);
    for (size_t i = 0; ok && i < function->other_name_count; i++)
        ok = add_name(names, function->other_names[i], true);
    return ok;
}

bool short_names_add_profile(struct profio_names *names, const struct profio_profile *profile)
{
    for (size_t i = 0; i < profile->listed_functions.count; i++)
        if (!short_names_add(names, profile->listed_functions.items[i]))
            return false;
    return true;
}

static const char *body_at(void *const *entries, size_t index)
{
    return ((const struct name_entry *)entries[index])->body;
}

static int compare_bodies(const void *left, const void *right)
{
    return strcmp(body_at(left, 0), body_at(right, 0));
}

/* The entries are sorted, and have the first `depth` of the marks in common. */
/* NOLINTNEXTLINE(misc-no-recursion): MOST_MARKS bounds it */
static void tell_apart(struct profio_names *names, void **entries, size_t count, size_t *marks,
                       size_t depth)
{
    struct name_entry *entry = entries[0];
    if (count == 1 && !entry->shown) {
        const char *form = shorten(names, entry->body, (struct signature_marks){marks, depth});
        entry->shown = form ? arena_copy_text(&names->arena, form, strlen(form)) : NULL;
        names->has_failed |= !entry->shown;
    }
    if (count == 1)
        return;
    const char *last = body_at(entries, count - 1);
    size_t mark = 0;
    while (last[mark] && entry->body[mark] == last[mark])
        mark++;
    if (!last[mark] || depth == MOST_MARKS)
        return;
    marks[depth] = mark;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && body_at(entries, end)[mark] == body_at(entries, first)[mark])
            end++;
        tell_apart(names, entries + first, end - first, marks, depth + 1);
    }
}

/* Those that were named earlier keep their forms. */
static void name_group(struct profio_names *names, struct name_entry *first)
{
    size_t marks[MOST_MARKS];
    VECTOR(void *) entries = {0};
    struct name_entry *entry = first;
    while (entry && vector_push(&entries, entry))
        entry = entry->next;
    vector_sort(&entries, compare_bodies);
    if (!entry && entries.count > 0)
        tell_apart(names, entries.items, entries.count, marks, 0);
    names->has_failed |= entry != NULL;
    free(entries.items);
    for (entry = first; entry; entry = entry->next)
        entry->shown = entry->shown ? entry->shown : table_key(entry);
}

const char *profio_names_function(struct profio_names *names, const char *name)
{
    if (!names || !strpbrk(name, "(<"))
        return name;
    struct name_entry *entry = add_name(names, name, true);
    names->has_failed |= !entry;
    if (entry && !entry->shown)
        name_group(names, *entry->group);
    return entry ? entry->shown : name;
}

const char *short_names_join(struct profio_names *names, struct arena *arena, const char *name,
                             const char *const *others, size_t count)
{
    const char *shown[MOST_OTHER_NAMES] = {0};
    for (size_t i = 0; i < MIN_OF(count, COUNT_OF(shown)); i++)
        shown[i] = profio_names_function(names, others[i]);
    return label_with_other_names(arena, name, shown, count);
}

const char *profio_names_label(struct profio_names *names, const struct profio_function *function)
{
    if (!names || !function->name || function->task_key)
        return function->label;
    const char *name = profio_names_function(names, function->name);
    if (function->other_name_count == 0)
        return name;
    const char **label =
        table_get(&names->labels, function->label, strlen(function->label), sizeof *label, NULL);
    if (label && !*label)
        *label = short_names_join(names, &names->arena, name, function->other_names,
                                  function->other_name_count);
    names->has_failed |= !label || !*label;
    return label && *label ? *label : function->label;
}

const char *profio_names_image(struct profio_names *names, const char *path)
{
    const char *base = text_base_name(path);
    const char *const *owner = names ? table_find(&names->images, base, strlen(base)) : NULL;
    return owner && *base && text_compare(*owner, path) == 0 ? base : path;
}

enum profio_status profio_names_create(const struct profio_profile *profile,
                                       struct profio_names **names, struct profio_error *error)
{
    *names = NULL;
    enum profio_status status = profile_check(profile, ANY_PROFILE, "a list of names", error);
    if (status != PROFIO_OK)
        return status;
    if ((*names = calloc(1, sizeof **names)) && short_names_add_profile(*names, profile))
        return PROFIO_OK;
    profio_names_free(*names);
    *names = NULL;
    return fail_memory(error);
}

void short_names_clear(struct profio_names *names)
{
    table_free(&names->names);
    table_free(&names->groups);
    table_free(&names->labels);
    table_free(&names->images);
    free(names->scratch.items);
    arena_free(&names->arena);
}

void profio_names_free(struct profio_names *names)
{
    if (names)
        short_names_clear(names);
    free(names);
}
