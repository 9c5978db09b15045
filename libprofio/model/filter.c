#include "model/filter.h"

#include <string.h>

#include "base/error.h"
#include "base/table.h"
#include "base/text.h"

enum key {
    KEY_EVENT,
    KEY_COMM,
    KEY_PID,
    KEY_TID,
    KEY_CPU,
    KEY_TAG,
    KEY_COUNT
};

static const char *const key_names[KEY_COUNT] = {"event", "comm", "pid", "tid", "cpu", "tag"};

/* Of ids or times, with both ends. */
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
    struct choice choices[KEY_COUNT], times;
    bool keeps_kernel, keeps_user; /* both false if no mode was given */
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

static enum profio_status add_list(struct profio_filter *filter, enum key key, const char *list,
                                   struct profio_error *error)
{
    struct choice *choice = &filter->choices[key];
    bool is_text = key == KEY_EVENT || key == KEY_COMM || key == KEY_TAG;
    for (const char *item = list;; item++) {
        item += strspn(item, " ");
        struct range ids = {.is_refused = list[0] == '!' || item[0] == '!'};
        item += item[0] == '!';
        size_t length = strcspn(item, ",");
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

static bool read_times(const char *text, size_t length, struct range *range)
{
    const char *dots = strstr(text, "..");
    size_t start_length = dots ? (size_t)(dots - text) : length;
    int64_t end = INT64_MAX;
    *range = (struct range){0};
    if (start_length >= length || dots[2] == '.' ||
        !text_to_duration(text, start_length, &range->first) ||
        !text_to_duration(dots + 2, length - start_length - 2, &end))
        return false;
    range->last = end - 1;
    return range->first <= range->last;
}

static enum profio_status add_times(struct profio_filter *filter, const char *list,
                                    struct profio_error *error)
{
    for (const char *item = list;; item++) {
        size_t length = strcspn(item, ",");
        struct range times;
        if (!read_times(item, length, &times))
            return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                        "time filter '%s': expected A..B in seconds with A below B, such as 0.5..2 "
                        "or 500ms..2s",
                        list);
        if (!vector_push(&filter->times.ranges, times))
            return fail_memory(error);
        filter->times.only_listed = true;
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

enum profio_status profio_filter_add(struct profio_filter *filter, const char *key,
                                     const char *value, struct profio_error *error)
{
    for (enum key i = 0; i < KEY_COUNT; i++)
        if (strcmp(key, key_names[i]) == 0)
            return add_list(filter, i, value, error);
    if (strcmp(key, "time") == 0)
        return add_times(filter, value, error);
    if (strcmp(key, "mode") == 0)
        return add_mode(filter, value, error);
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown filter '%s'", key);
}

void profio_filter_free(struct profio_filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < KEY_COUNT; i++) {
        table_free(&filter->choices[i].items);
        free(filter->choices[i].ranges.items);
    }
    free(filter->times.ranges.items);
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

bool filter_keeps_time(const struct profio_filter *filter, int64_t time_ns)
{
    return !filter_needs_times(filter) || allows_number(&filter->times, time_ns);
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const struct time_range *)left)->start,
                   ((const struct time_range *)right)->start);
}

static void join_overlaps(struct time_window *window)
{
    vector_sort(&window->ranges, compare_starts);
    struct time_range *ranges = window->ranges.items;
    size_t kept = 0;
    for (size_t i = 0; i < window->ranges.count; i++) {
        if (kept > 0 && ranges[i].start <= ranges[kept - 1].end)
            ranges[kept - 1].end = MAX_OF(ranges[kept - 1].end, ranges[i].end);
        else
            ranges[kept++] = ranges[i];
    }
    window->ranges.count = kept;
}

bool filter_narrow_window(const struct profio_filter *filter, const struct time_window *outer,
                          struct time_window *window)
{
    static const struct range all_kept = {0, INT64_MAX - 1, false};
    bool has_times = filter_needs_times(filter);
    window->is_set = has_times || outer->is_set;
    for (size_t i = 0; window->is_set && i < (has_times ? filter->times.ranges.count : 1); i++) {
        struct range own = has_times ? filter->times.ranges.items[i] : all_kept;
        for (size_t j = 0; j < (outer->is_set ? outer->ranges.count : 1); j++) {
            struct time_range both =
                outer->is_set ? outer->ranges.items[j] : (struct time_range){0, INT64_MAX};
            both =
                (struct time_range){MAX_OF(both.start, own.first), MIN_OF(both.end, own.last + 1)};
            if (both.start < both.end && !vector_push(&window->ranges, both))
                return false;
        }
    }
    join_overlaps(window);
    return true;
}

bool filter_keeps(const struct profio_filter *filter, const struct profio_record *record,
                  const char *comm)
{
    if (!filter)
        return true;
    bool is_sample = record->kind == PROFIO_RECORD_SAMPLE;
    bool measures = is_sample || record->kind == PROFIO_RECORD_READING;
    if (filter_needs_modes(filter) && measures &&
        !(is_sample && (record->as.sample.kernel ? filter->keeps_kernel : filter->keeps_user)))
        return false;
    if (!filter_keeps_time(filter, record->time_ns))
        return false;
    bool has_process = measures || record->pid != PROFIO_UNKNOWN;
    return allows_id(&filter->choices[KEY_PID], record->pid, measures) &&
           allows_id(&filter->choices[KEY_TID], record->tid, measures) &&
           allows_id(&filter->choices[KEY_CPU], record->cpu, measures) &&
           (!has_process || allows(&filter->choices[KEY_COMM], comm, comm ? strlen(comm) : 0));
}

bool filter_needs_tasks(const struct profio_filter *filter)
{
    for (enum key key = KEY_COMM; filter && key < KEY_COUNT; key++)
        if (table_count(&filter->choices[key].items) + filter->choices[key].ranges.count > 0)
            return true;
    return false;
}

bool filter_needs_modes(const struct profio_filter *filter)
{
    return filter && (filter->keeps_kernel || filter->keeps_user);
}

bool filter_needs_times(const struct profio_filter *filter)
{
    return filter && filter->times.only_listed;
}

unsigned filter_kinds(const struct profio_filter *filter)
{
    return (filter_needs_tasks(filter) ? FILTERED_BY_TASK : 0) |
           (filter_needs_times(filter) ? FILTERED_BY_TIME : 0) |
           (filter_needs_modes(filter) ? FILTERED_BY_MODE : 0) | (filter ? FILTERED_AT_ALL : 0);
}

enum profio_status capture_check_timed(const struct profio_capture *capture, const char *purpose,
                                       struct profio_error *error)
{
    if (capture->lacks_sample_times)
        return fail(error, PROFIO_ERROR_ABSENT, capture->saved_in,
                    "cannot %s: the profile was saved without the times of its samples", purpose);
    if (capture->timed)
        return PROFIO_OK;
    if (capture->saved_in || capture->has_names)
        return fail(error, PROFIO_ERROR_ABSENT,
                    capture->saved_in ? capture->saved_in : capture->path,
                    "cannot %s: the file holds no times", purpose);
    return fail(error, PROFIO_ERROR_ABSENT, capture->path,
                "cannot %s: the capture has no times; if its records have clock ticks, as in a "
                "pmclog or a trace, give --set clock_hz=N",
                purpose);
}

enum profio_status filter_check_capture(const struct profio_filter *filter,
                                        const struct profio_capture *capture,
                                        struct profio_error *error)
{
    return filter_needs_times(filter) ? capture_check_timed(capture, "filter by time", error)
                                      : PROFIO_OK;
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
        if (!totals)
            return fail(error, PROFIO_ERROR_ABSENT, NULL,
                        "no event is named '%s'; the events are: %s", name,
                        known[0] ? known : "none");
    }
    return PROFIO_OK;
}
