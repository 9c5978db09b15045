#include "model/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "base/error.h"
#include "base/table.h"
#include "base/text.h"
#include "named/kinds.h"

enum key {
    KEY_EVENT,
    KEY_COMM,
    KEY_THREAD,
    KEY_PID,
    KEY_TID,
    KEY_CPU,
    KEY_TAG,
    KEY_COUNT
};

enum {
    LONGEST_LINUX_NAME = 15
};

static const char *const key_names[KEY_COUNT] = {"event", "comm", "thread", "pid",
                                                 "tid",   "cpu",  "tag"};

/* Of ids, with both ends. */
struct range {
    int64_t first, last;
    bool is_refused;
};

struct choice {
    struct table items; /* a name or a number, to whether it is refused */
    VECTOR(struct range) ranges;
    bool only_listed;
};

struct profio_filter {
    struct choice choices[KEY_COUNT];
    struct time_filter times;
    bool keeps_kernel, keeps_user; /* both false if no mode was given */
    struct table given;            /* its keys are "KEY=VALUE" */
};

enum profio_status profio_filter_create(struct profio_filter **filter, struct profio_error *error)
{
    *filter = calloc(1, sizeof **filter);
    return fail_memory_unless(*filter, error);
}

static bool read_id(const char *text, size_t length, int64_t *id)
{
    uint64_t number;
    size_t sign = length > 0 && text[0] == '-';
    if (!text_to_decimal(text + sign, length - sign, &number) || number > INT64_MAX)
        return false;
    *id = sign ? -(int64_t)number : (int64_t)number;
    return true;
}

/* "3" or "0-3". */
static bool read_ids(const char *text, size_t length, struct range *range)
{
    const char *dash = length > 0 ? memchr(text + 1, '-', length - 1) : NULL;
    size_t first_length = dash ? (size_t)(dash - text) : length;
    return read_id(text, first_length, &range->first) &&
           read_id(dash ? dash + 1 : text, dash ? length - first_length - 1 : length,
                   &range->last) &&
           range->first <= range->last;
}

static bool add_item(struct choice *choice, const void *item, size_t size, bool is_refused)
{
    bool *listed = table_get(&choice->items, item, size, sizeof *listed, NULL);
    if (listed)
        *listed |= is_refused;
    return listed != NULL;
}

/* The commas of "cpu/event=0x3c,umask=0/u" are part of the name. */
static size_t event_length(const char *item)
{
    size_t pmu = strcspn(item, "/,"), terms = item[pmu] == '/' ? strcspn(item + pmu + 1, "/") : 0,
           end = pmu + 1 + terms;
    return terms > 0 && item[end] && memchr(item + pmu, '=', terms + 1)
               ? end + strcspn(item + end, ",")
               : strcspn(item, ",");
}

static enum profio_status add_list(struct profio_filter *filter, enum key key, const char *list,
                                   struct profio_error *error)
{
    struct choice *choice = &filter->choices[key];
    bool is_text = key <= KEY_THREAD || key == KEY_TAG;
    for (const char *item = list;; item++) {
        item += strspn(item, " ");
        struct range ids = {.is_refused = list[0] == '!' || item[0] == '!'};
        item += item[0] == '!';
        size_t length = key == KEY_EVENT ? event_length(item) : strcspn(item, ",");
        if (length == 0 || (!is_text && !read_ids(item, length, &ids)))
            return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                        "%s filter '%s': expected a comma list of %s", key_names[key], list,
                        is_text ? "names" : "decimal numbers, or of ranges such as 0-3");
        bool ok = is_text ? add_item(choice, item, length, ids.is_refused)
                  : ids.first == ids.last
                      ? add_item(choice, &ids.first, sizeof ids.first, ids.is_refused)
                      : vector_push(&choice->ranges, ids);
        if (!ok)
            return fail_memory(error);
        choice->only_listed |= !ids.is_refused;
        item += length;
        if (!*item)
            return PROFIO_OK;
    }
}

static enum profio_status add_mode(struct profio_filter *filter, const char *mode,
                                   struct profio_error *error)
{
    if (strcmp(mode, "kernel") != 0 && strcmp(mode, "user") != 0)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "mode filter '%s': expected kernel or user",
                    mode);
    *(mode[0] == 'k' ? &filter->keeps_kernel : &filter->keeps_user) = true;
    return PROFIO_OK;
}

static enum profio_status add_value(struct profio_filter *filter, const char *key,
                                    const char *value, struct profio_error *error)
{
    for (enum key i = 0; i < KEY_COUNT; i++)
        if (strcmp(key, key_names[i]) == 0)
            return add_list(filter, i, value, error);
    if (strcmp(key, "time") == 0)
        return time_filter_add(&filter->times, value, error);
    if (strcmp(key, "mode") == 0)
        return add_mode(filter, value, error);
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown filter '%s'", key);
}

enum profio_status profio_filter_add(struct profio_filter *filter, const char *key,
                                     const char *value, struct profio_error *error)
{
    enum profio_status status = add_value(filter, key, value, error);
    if (status != PROFIO_OK)
        return status;
    const char *pair = arena_format(&filter->given.arena, "%s=%s", key, value);
    return fail_memory_unless(pair && table_intern(&filter->given, pair), error);
}

void profio_filter_free(struct profio_filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < KEY_COUNT; i++) {
        table_free(&filter->choices[i].items);
        free(filter->choices[i].ranges.items);
    }
    free(filter->times.list.items);
    table_free(&filter->given);
    free(filter);
}

static bool allows(const struct choice *choice, const void *item, size_t size)
{
    const bool *refused = item ? table_find(&choice->items, item, size) : NULL;
    return refused ? !*refused : !choice->only_listed;
}

static bool allows_number(const struct choice *choice, int64_t number)
{
    const bool *refused = table_find(&choice->items, &number, sizeof number);
    bool is_listed = refused != NULL, is_refused = refused && *refused;
    for (size_t i = 0; i < choice->ranges.count; i++) {
        const struct range *range = &choice->ranges.items[i];
        bool holds = range->first <= number && number <= range->last;
        is_listed |= holds;
        is_refused |= holds && range->is_refused;
    }
    return is_listed ? !is_refused : !choice->only_listed;
}

static bool allows_id(const struct choice *choice, int64_t id, bool required)
{
    return id == PROFIO_UNKNOWN ? !required || !choice->only_listed : allows_number(choice, id);
}

bool filter_keeps_event(const struct profio_filter *filter, const char *name)
{
    return !filter || allows(&filter->choices[KEY_EVENT], name, strlen(name));
}

bool filter_keeps_tags(const struct profio_filter *filter, const char *tags)
{
    if (!filter)
        return true;
    const struct choice *choice = &filter->choices[KEY_TAG];
    bool is_listed = false;
    for (size_t length; tags && *tags; tags += length + (tags[length] == '\n')) {
        length = strcspn(tags, "\n");
        const bool *refused = table_find(&choice->items, tags, length);
        if (refused && *refused)
            return false;
        is_listed |= refused != NULL;
    }
    return is_listed || !choice->only_listed;
}

/* The threads of a pool mostly differ only in a number, so their names may have wildcards. */
static bool matches_thread(const char *pattern, const char *name)
{
    return name && (strcmp(pattern, name) == 0 ||
                    (strchr(pattern, '*') && fnmatch(pattern, name, FNM_NOESCAPE) == 0));
}

static bool allows_thread(const struct choice *choice, const char *name)
{
    bool is_listed = false;
    for (size_t i = 0; i < table_count(&choice->items); i++) {
        const bool *refused = table_at(&choice->items, i);
        bool matches = matches_thread(table_key(refused), name);
        if (matches && *refused)
            return false;
        is_listed |= matches;
    }
    return is_listed || !choice->only_listed;
}

bool filter_keeps_task(const struct profio_filter *filter, const struct profio_thread *thread,
                       int64_t cpu, bool measures)
{
    if (!filter)
        return true;
    const struct choice *choices = filter->choices;
    const char *comm = thread->comm;
    return allows_id(&choices[KEY_PID], thread->pid, measures) &&
           allows_id(&choices[KEY_TID], thread->tid, measures) &&
           allows_id(&choices[KEY_CPU], cpu, measures) &&
           ((!measures && thread->pid == PROFIO_UNKNOWN) ||
            allows(&choices[KEY_COMM], comm, comm ? strlen(comm) : 0)) &&
           ((!measures && thread->tid == PROFIO_UNKNOWN) ||
            allows_thread(&choices[KEY_THREAD], thread->name));
}

bool filter_keeps_mode(const struct profio_filter *filter, bool kernel)
{
    return !filter_needs_modes(filter) || (kernel ? filter->keeps_kernel : filter->keeps_user);
}

const struct time_filter *filter_times(const struct profio_filter *filter)
{
    static const struct time_filter all_times;
    return filter ? &filter->times : &all_times;
}

bool filter_needs_tasks(const struct profio_filter *filter)
{
    for (enum key key = KEY_COMM; filter && key < KEY_COUNT; key++)
        if (table_count(&filter->choices[key].items) + filter->choices[key].ranges.count > 0)
            return true;
    return false;
}

bool filter_needs_names(const struct profio_filter *filter)
{
    return filter && table_count(&filter->choices[KEY_COMM].items) +
                             table_count(&filter->choices[KEY_THREAD].items) >
                         0;
}

bool filter_needs_modes(const struct profio_filter *filter)
{
    return filter && (filter->keeps_kernel || filter->keeps_user);
}

bool filter_needs_times(const struct profio_filter *filter)
{
    return filter && filter->times.list.count > 0;
}

unsigned filter_kinds(const struct profio_filter *filter)
{
    return (filter_needs_tasks(filter) ? FILTERED_BY_TASK : 0) |
           (filter_needs_times(filter) ? FILTERED_BY_TIME : 0) |
           (filter_needs_modes(filter) ? FILTERED_BY_MODE : 0) | (filter ? FILTERED_AT_ALL : 0);
}

static const char *why_no_waits(const struct profio_profile *profile)
{
    const struct profio_warning *warning;
    for (size_t i = 0; (warning = profio_profile_warning(profile, i)) != NULL; i++)
        if (strcmp(warning->code, WAITS_WARNING) == 0)
            return warning->message;
    return "for waits, record with perf's --switch-events -g -e context-switches/period=1/";
}

/* A misspelt event would otherwise give an empty report, or leave nothing out. */
enum profio_status filter_check_events(const struct profio_filter *filter,
                                       const struct profio_profile *profile,
                                       struct profio_error *error)
{
    const struct profio_event_totals *totals;
    for (size_t i = 0; filter && i < table_count(&filter->choices[KEY_EVENT].items); i++) {
        const char *name = table_key(table_at(&filter->choices[KEY_EVENT].items, i));
        char known[sizeof error->cause] = "";
        for (size_t j = 0;
             (totals = profio_profile_event(profile, j)) && strcmp(totals->event->name, name) != 0;
             j++)
            text_append(known, sizeof known, ", ", "%s", totals->event->name);
        bool are_waits = strcmp(name, WAITS_EVENT) == 0;
        if (!totals)
            return fail(error, PROFIO_ERROR_ABSENT, NULL,
                        "no event is named '%s'; the events are: %s%s%s", name,
                        known[0] ? known : "none", are_waits ? "; " : "",
                        are_waits ? why_no_waits(profile) : "");
    }
    return PROFIO_OK;
}

bool filter_describe(const struct profio_filter *filter, struct text_list *list,
                     struct arena *arena)
{
    for (size_t i = 0; filter && i < table_count(&filter->given); i++) {
        const char *pair = table_key(table_at(&filter->given, i));
        if (!text_list_has(list, pair) &&
            !(text_keep(arena, &pair) && text_list_add(list, arena, pair)))
            return false;
    }
    return true;
}

/* Who has a name. */
struct bearers {
    bool process, thread;
    const char *cut_name; /* of a thread that has only its start; or NULL */
};

static struct bearers find_bearers(const struct table *threads, const char *name)
{
    struct bearers found = {0};
    for (size_t i = 0; i < table_count(threads); i++) {
        const struct profio_thread *thread = table_key(table_at(threads, i));
        found.process |= text_compare(thread->comm, name) == 0;
        found.thread |= matches_thread(name, thread->name);
        if (thread->name && strlen(thread->name) == LONGEST_LINUX_NAME &&
            text_starts_with(name, thread->name))
            found.cut_name = thread->name;
    }
    return found;
}

static bool warn_of_name(struct warnings *warnings, enum key key, const char *name,
                         struct bearers found)
{
    static const char code[] = "unused-filter";
    if (key == KEY_COMM)
        return found.process || !found.thread ||
               warnings_add(warnings, code, NOTICE, NULL,
                            "no process is named '%s', but a thread is; --thread chooses threads "
                            "by name",
                            name);
    if (found.thread)
        return true;
    if (found.cut_name)
        return warnings_add(warnings, code, NOTICE, NULL,
                            "no thread is named '%s'; Linux cuts names to %d bytes, and one is "
                            "named '%s'",
                            name, LONGEST_LINUX_NAME, found.cut_name);
    return warnings_add(warnings, code, NOTICE, NULL, "no thread is named '%s'%s", name,
                        found.process ? ", but a process is; --comm chooses processes by name"
                                      : "");
}

bool filter_warn_of_names(const struct profio_filter *filter, const struct table *threads,
                          struct warnings *warnings)
{
    for (enum key key = KEY_COMM; filter && key <= KEY_THREAD; key++) {
        for (size_t i = 0; i < table_count(&filter->choices[key].items); i++) {
            const char *name = table_key(table_at(&filter->choices[key].items, i));
            if (!warn_of_name(warnings, key, name, find_bearers(threads, name)))
                return false;
        }
    }
    return true;
}
