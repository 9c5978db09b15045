#include "profile/filter.h"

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
    KEY_COUNT
};

static const char *const key_names[KEY_COUNT] = {"event", "comm", "pid", "tid", "cpu"};

struct choice {
    struct table items; /* a name or a number, to whether it is refused */
    bool only_listed;
};

struct profio_filter {
    struct choice choices[KEY_COUNT];
    bool has_mode, kernel_mode;
    bool has_time;
    int64_t start_ns, end_ns;
};

enum profio_status profio_filter_create(struct profio_filter **filter, struct profio_error *error)
{
    *filter = calloc(1, sizeof **filter);
    return *filter ? PROFIO_OK : fail_memory(error);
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

static enum profio_status add_list(struct profio_filter *filter, enum key key, const char *list,
                                   struct profio_error *error)
{
    struct choice *choice = &filter->choices[key];
    bool is_text = key == KEY_EVENT || key == KEY_COMM;
    for (const char *item = list;; item++) {
        item += strspn(item, " ");
        bool refused = list[0] == '!' || item[0] == '!';
        item += item[0] == '!';
        size_t length = strcspn(item, ",");
        int64_t id;
        if (length == 0 || (!is_text && !read_id(item, length, &id)))
            return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                        "%s filter '%s': expected a comma list of %s", key_names[key], list,
                        is_text ? "names" : "decimal numbers");
        bool *listed = is_text ? table_get(&choice->items, item, length, sizeof *listed, NULL)
                               : table_get(&choice->items, &id, sizeof id, sizeof *listed, NULL);
        if (!listed)
            return fail_memory(error);
        *listed |= refused;
        choice->only_listed |= !refused;
        item += length;
        if (!*item)
            return PROFIO_OK;
    }
}

static enum profio_status set_time(struct profio_filter *filter, const char *range,
                                   struct profio_error *error)
{
    const char *dots = strstr(range, "..");
    int64_t start = 0, end = INT64_MAX;
    if (!dots || dots[2] == '.' || !text_to_ns(range, (size_t)(dots - range), &start) ||
        !text_to_ns(dots + 2, strlen(dots + 2), &end) || start >= end)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "time filter '%s': expected A..B in seconds with A below B, such as 0.5..2",
                    range);
    filter->has_time = true;
    filter->start_ns = start;
    filter->end_ns = end;
    return PROFIO_OK;
}

static enum profio_status set_mode(struct profio_filter *filter, const char *mode,
                                   struct profio_error *error)
{
    if (strcmp(mode, "kernel") != 0 && strcmp(mode, "user") != 0)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "mode filter '%s': expected kernel or user",
                    mode);
    filter->has_mode = true;
    filter->kernel_mode = mode[0] == 'k';
    return PROFIO_OK;
}

enum profio_status profio_filter_add(struct profio_filter *filter, const char *key,
                                     const char *value, struct profio_error *error)
{
    for (enum key i = 0; i < KEY_COUNT; i++)
        if (strcmp(key, key_names[i]) == 0)
            return add_list(filter, i, value, error);
    if (strcmp(key, "time") == 0)
        return set_time(filter, value, error);
    if (strcmp(key, "mode") == 0)
        return set_mode(filter, value, error);
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown filter '%s'", key);
}

void profio_filter_free(struct profio_filter *filter)
{
    for (size_t i = 0; filter && i < KEY_COUNT; i++)
        table_free(&filter->choices[i].items);
    free(filter);
}

static bool allows(const struct choice *choice, const void *item, size_t size)
{
    const bool *refused = item ? table_find(&choice->items, item, size) : NULL;
    return refused ? !*refused : !choice->only_listed;
}

static bool allows_id(const struct choice *choice, int64_t id, bool required)
{
    return id == PROFIO_UNKNOWN ? !required || !choice->only_listed
                                : allows(choice, &id, sizeof id);
}

bool filter_keeps_event(const struct profio_filter *filter, const char *name)
{
    return !filter || allows(&filter->choices[KEY_EVENT], name, strlen(name));
}

bool filter_keeps(const struct profio_filter *filter, const struct profio_record *record,
                  const char *comm)
{
    if (!filter)
        return true;
    bool is_sample = record->kind == PROFIO_RECORD_SAMPLE;
    bool measures = is_sample || record->kind == PROFIO_RECORD_READING;
    if (filter->has_mode && measures &&
        !(is_sample && record->as.sample.kernel == filter->kernel_mode))
        return false;
    if (filter->has_time &&
        (record->time_ns < filter->start_ns || record->time_ns >= filter->end_ns))
        return false;
    bool has_process = measures || record->pid != PROFIO_UNKNOWN;
    return allows_id(&filter->choices[KEY_PID], record->pid, measures) &&
           allows_id(&filter->choices[KEY_TID], record->tid, measures) &&
           allows_id(&filter->choices[KEY_CPU], record->cpu, measures) &&
           (!has_process || allows(&filter->choices[KEY_COMM], comm, comm ? strlen(comm) : 0));
}

bool filter_needs_times(const struct profio_filter *filter)
{
    return filter && filter->has_time;
}

enum profio_status capture_check_timed(const struct profio_capture *capture, const char *purpose,
                                       struct profio_error *error)
{
    if (capture->timed)
        return PROFIO_OK;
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

const char *filter_event_name(const struct profio_filter *filter, size_t index)
{
    const struct table *names = filter ? &filter->choices[KEY_EVENT].items : NULL;
    return names && index < table_count(names) ? table_key(table_at(names, index)) : NULL;
}
