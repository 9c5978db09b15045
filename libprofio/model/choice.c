#include "model/choice.h"

#include <regex.h>
#include <string.h>

#include "base/error.h"
#include "base/signature.h"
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

static bool has_name(const struct profio_function *function, const char *name)
{
    size_t length = strlen(name);
    const char *symbol = function->symbol;
    if (strncmp(symbol, name, length) == 0 && strchr(".@", symbol[length]) &&
        !text_ends_with(symbol + length, "@plt"))
        return true;
    return length > 0 && !text_ends_with(symbol, "@plt") && ends_cxx_name(function->name, name);
}

/* False when memory runs out. */
static bool has_alias(struct image_source *source, const struct profio_function *function,
                      const char *name, bool *is_found)
{
    struct arena arena = {0};
    struct text_list aliases = {0};
    bool ok = source->list_aliases(source, function, &arena, &aliases);
    *is_found = text_list_has(&aliases, name);
    arena_free(&arena);
    return ok;
}

/* Only for a name that matches nothing else, since a whole name may also read as a short form of
 * another. Returns whether any function has it. */
static bool mark_short_form(const struct profio_profile *profile, const char *form, bool *chosen)
{
    bool is_found = false;
    for (size_t i = 0; i < profile->listed_functions.count; i++) {
        const struct profio_function *function = profile->listed_functions.items[i];
        if (function->name && signature_has_form(function->name, form))
            chosen[function->id] = is_found = true;
    }
    return is_found;
}

static enum profio_status mark_name(const struct profio_profile *profile, const char *name,
                                    bool *chosen, struct profio_error *error)
{
    struct image_source *source = profile->shared.image_source;
    char similar[sizeof error->cause / 2] = "";
    size_t suggestions = 0, matches = 0;
    for (size_t i = 0; i < profile->listed_functions.count; i++) {
        const struct profio_function *function = profile->listed_functions.items[i];
        if (function->stands_for_missing)
            continue;
        bool is_match =
            function->name ? has_name(function, name) : strcmp(function->label, name) == 0;
        if (!is_match && function->name && function->has_address &&
            !has_alias(source, function, name, &is_match))
            return fail_memory(error);
        chosen[function->id] |= is_match;
        matches += is_match;
        if (!is_match && function->name && strstr(function->name, name) &&
            !strstr(similar, function->name) && suggestions++ < MOST_SUGGESTIONS)
            text_append(similar, sizeof similar, ", ", "%s", function->name);
    }
    if (matches > 0 || mark_short_form(profile, name, chosen))
        return PROFIO_OK;
    return fail(error, PROFIO_ERROR_ABSENT, NULL, "no function named '%s' has samples; %s%s", name,
                *similar ? "these do: " : "if it was inlined, name the function around it",
                similar);
}

static enum profio_status allocate_flags(const struct profio_profile *profile,
                                         const char *const *list, bool **chosen,
                                         struct profio_error *error)
{
    *chosen = NULL;
    if (!list || !*list)
        return PROFIO_OK;
    *chosen = calloc(profile->shared.functions.count, sizeof **chosen);
    return fail_memory_unless(*chosen, error);
}

static enum profio_status choose_one(const struct profio_profile *profile,
                                     const struct profio_function *function, bool **chosen,
                                     struct profio_error *error)
{
    size_t count = profile->shared.functions.count;
    *chosen = NULL;
    if (function->id >= count || profile_function(profile, function->id) != function)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the function is not of this profile");
    if (!(*chosen = calloc(count, sizeof **chosen)))
        return fail_memory(error);
    (*chosen)[function->id] = true;
    return PROFIO_OK;
}

enum profio_status choose_by_name(const struct profio_profile *profile, const char *const *names,
                                  const struct profio_function *only, bool **chosen,
                                  struct profio_error *error)
{
    if (only)
        return choose_one(profile, only, chosen, error);
    enum profio_status status = allocate_flags(profile, names, chosen, error);
    if (!*chosen)
        return status;
    struct image_source *source = profile->shared.image_source;
    for (status = source->check(source, error); status == PROFIO_OK && *names; names++)
        status = mark_name(profile, *names, *chosen, error);
    return status == PROFIO_OK ? source->check(source, error) : status;
}

/* glibc's regexec reports a failed allocation as no match. A malloc that had to try twice leaves
 * the same errno, but the heap has grown by then, so a second call tells the two apart. */
static bool matches(const regex_t *expression, const char *text, bool *ran_out)
{
    for (int tries = 0; text && tries < 2; tries++) {
        errno = 0;
        if (regexec(expression, text, 0, NULL, 0) == 0)
            return true;
        if (!memory_ran_out())
            return false;
    }
    *ran_out |= text != NULL;
    return false;
}

static enum profio_status mark_pattern(const struct profio_profile *profile, const char *pattern,
                                       bool *chosen, struct warnings *warnings,
                                       struct profio_error *error)
{
    regex_t expression;
    int fault = regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB);
    bool is_used = false, ran_out = fault == REG_ESPACE;
    for (size_t i = 0; i < profile->listed_functions.count; i++) {
        const struct profio_function *function = profile->listed_functions.items[i];
        /* As an expression, "[unresolved]" would match almost every name. */
        if (strcmp(function->label, pattern) == 0 || text_compare(function->name, pattern) == 0 ||
            (!fault && !text_starts_with(pattern, "[unresolved") &&
             strcmp(pattern, MISSING_CALLERS_NAME) != 0 && !function->stands_for_missing &&
             (matches(&expression, function->label, &ran_out) ||
              matches(&expression, function->symbol, &ran_out))))
            chosen[function->id] = is_used = true;
    }
    is_used = is_used || mark_short_form(profile, pattern, chosen);
    if (fault && !is_used && !ran_out) {
        char cause[128];
        regerror(fault, &expression, cause, sizeof cause);
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "pattern '%s': %s", pattern, cause);
    }
    if (!fault)
        regfree(&expression);
    if (ran_out ||
        (!is_used &&
         !warnings_add(warnings, "unused-pattern", NOTICE, NULL,
                       "the pattern '%s' matches no function that has samples", pattern)))
        return fail_memory(error);
    return PROFIO_OK;
}

enum profio_status choose_by_pattern(const struct profio_profile *profile,
                                     const char *const *patterns, bool **chosen,
                                     struct warnings *warnings, struct profio_error *error)
{
    enum profio_status status = allocate_flags(profile, patterns, chosen, error);
    for (; status == PROFIO_OK && *chosen && *patterns; patterns++)
        status = mark_pattern(profile, *patterns, *chosen, warnings, error);
    return status;
}
