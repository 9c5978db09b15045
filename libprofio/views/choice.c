#include "views/choice.h"

#include <regex.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum {
    MOST_SUGGESTIONS = 5
};

/* Whether `name` stands outside all brackets, after a scope or a result, and ahead of parameters.
 */
static bool ends_cxx_name(const char *whole, const char *name)
{
    size_t length = strlen(name);
    int depth = 0;
    for (const char *c = whole; *c; c++) {
        if (depth <= 0 && (c == whole || c[-1] == ' ' || c[-1] == ':') &&
            strncmp(c, name, length) == 0 && strchr("(<[", c[length]))
            return true;
        depth += (strchr("(<[", *c) != NULL) - (strchr(")>]", *c) != NULL);
    }
    return false;
}

static bool has_name(const struct routine *routine, const char *name)
{
    size_t length = strlen(name);
    const char *symbol = routine->symbol;
    if (strncmp(symbol, name, length) == 0 && strchr(".@", symbol[length]) &&
        !text_ends_with(symbol + length, "@plt"))
        return true;
    return length > 0 && !text_ends_with(symbol, "@plt") && ends_cxx_name(routine->name, name);
}

/* Adds the file, and with it the address of each of its symbols of that name. */
static bool list_aliases(struct table *aliases, struct image *file, const char *name)
{
    bool is_new;
    if (!table_get(aliases, &file, sizeof file, 0, &is_new) ||
        !functions_index_names(&file->functions))
        return false;
    for (const struct raw_symbol *alias =
             is_new ? functions_named(&file->functions, name, strlen(name)) : NULL;
         alias; alias = alias->next_same_name) {
        uint64_t key[] = {(uintptr_t)file, alias->address};
        if (!table_get(aliases, key, sizeof key, 0, NULL))
            return false;
    }
    return true;
}

static bool has_alias(const struct routine *routine, const struct table *aliases)
{
    if (!routine->function)
        return false;
    uint64_t key[] = {(uintptr_t)routine->image->found.image, routine->function->address};
    return table_find(aliases, key, sizeof key) != NULL;
}

static enum profio_status mark_name(const struct table *routines, const char *name, bool *chosen,
                                    struct profio_error *error)
{
    char similar[sizeof error->cause / 2] = "";
    size_t suggestions = 0, matches = 0;
    struct table aliases = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < table_count(routines); i++) {
        const struct routine *routine = table_at(routines, i);
        if (!routine->name)
            continue;
        ok = list_aliases(&aliases, routine->image->found.image, name);
        if (has_name(routine, name) || has_alias(routine, &aliases)) {
            chosen[i] = true;
            matches++;
        } else if (strstr(routine->name, name) && !strstr(similar, routine->name) &&
                   suggestions++ < MOST_SUGGESTIONS) {
            text_append(similar, sizeof similar, ", ", "%s", routine->name);
        }
    }
    table_free(&aliases);
    if (!ok)
        return fail_memory(error);
    if (matches > 0)
        return PROFIO_OK;
    return fail(error, PROFIO_ERROR_ABSENT, NULL, "no function named '%s' has samples; %s%s", name,
                *similar ? "these do: " : "if it was inlined, name the function around it",
                similar);
}

static enum profio_status start(const struct profio_profile *profile, const char *const *list,
                                bool **chosen, struct profio_error *error)
{
    *chosen = NULL;
    if (!list || !*list)
        return PROFIO_OK;
    *chosen = calloc(table_count(&profile->routines), sizeof **chosen);
    return *chosen ? PROFIO_OK : fail_memory(error);
}

enum profio_status choose_by_name(const struct profio_profile *profile, const char *const *names,
                                  bool **chosen, struct profio_error *error)
{
    enum profio_status status = start(profile, names, chosen, error);
    for (; status == PROFIO_OK && *chosen && *names; names++)
        status = mark_name(&profile->routines, *names, *chosen, error);
    return status;
}

static bool matches(const regex_t *expression, const char *text)
{
    return text && regexec(expression, text, 0, NULL, 0) == 0;
}

static enum profio_status mark_pattern(const struct table *routines, const char *pattern,
                                       bool *chosen, struct warnings *warnings,
                                       struct profio_error *error)
{
    regex_t expression;
    errno = 0; /* glibc's regexec reports a failed allocation as no match */
    int fault = regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB);
    bool is_used = false;
    for (size_t i = 0; i < table_count(routines); i++) {
        const struct routine *routine = table_at(routines, i);
        /* As an expression, "[unresolved]" would match almost every name. */
        if (strcmp(routine->label, pattern) == 0 || text_compare(routine->name, pattern) == 0 ||
            (!fault && !text_starts_with(pattern, "[unresolved") &&
             (matches(&expression, routine->label) || matches(&expression, routine->symbol))))
            chosen[i] = is_used = true;
    }
    bool ran_out = fault == REG_ESPACE || memory_ran_out();
    if (fault && !is_used && !ran_out) {
        char cause[128];
        regerror(fault, &expression, cause, sizeof cause);
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "pattern '%s': %s", pattern, cause);
    }
    if (!fault)
        regfree(&expression);
    if (ran_out)
        return fail_memory(error);
    if (!is_used)
        warnings_add(warnings, "unused-pattern", NOTICE, NULL,
                     "the pattern '%s' matches no function that has samples", pattern);
    return PROFIO_OK;
}

enum profio_status choose_by_pattern(const struct profio_profile *profile,
                                     const char *const *patterns, bool **chosen,
                                     struct warnings *warnings, struct profio_error *error)
{
    enum profio_status status = start(profile, patterns, chosen, error);
    for (; status == PROFIO_OK && *chosen && *patterns; patterns++)
        status = mark_pattern(&profile->routines, *patterns, *chosen, warnings, error);
    return status;
}
