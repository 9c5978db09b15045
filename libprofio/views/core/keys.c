#include "views/core/keys.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/options.h"
#include "base/text.h"

/* In the order in which messages list them. */
static const struct {
    const char *name;
    enum profio_by by;
} names[KEY_KINDS] = {{"function", PROFIO_BY_FUNCTION}, {"line", PROFIO_BY_LINE},
                      {"address", PROFIO_BY_ADDRESS},   {"image", PROFIO_BY_IMAGE},
                      {"process", PROFIO_BY_PROCESS},   {"thread", PROFIO_BY_THREAD},
                      {"cpu", PROFIO_BY_CPU},           {"tags", PROFIO_BY_TAGS},
                      {"time", PROFIO_BY_TIME}};

const char *key_name(enum profio_by by)
{
    size_t i = 0;
    while (i + 1 < KEY_KINDS && names[i].by != by)
        i++;
    return names[i].name;
}

static enum profio_status fail_for_key(struct text_piece name, unsigned allowed,
                                       struct profio_error *error)
{
    char expected[128] = "";
    for (size_t i = 0; i < KEY_KINDS; i++) {
        unsigned bit = 1u << names[i].by;
        if (allowed & bit)
            text_append(expected, sizeof expected, allowed == bit ? " or " : ", ", "%s",
                        names[i].name);
        allowed &= ~bit;
    }
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "cannot group by '%.*s'; expected %s",
                (int)MIN_OF(name.length, 64u), name.text, expected);
}

enum profio_status keys_parse(const char *list, unsigned allowed, struct keys *keys,
                              struct profio_error *error)
{
    *keys = (struct keys){0};
    for (const char *item = list; item; item = strchr(item, ',') ? strchr(item, ',') + 1 : NULL) {
        struct text_piece name = lines_trim((struct text_piece){item, strcspn(item, ",")});
        size_t i = 0;
        while (i < KEY_KINDS && !(piece_is(name, names[i].name) && allowed >> names[i].by & 1))
            i++;
        if (i == KEY_KINDS)
            return fail_for_key(name, allowed, error);
        if (!keys_have(keys, names[i].by))
            keys->list[keys->count++] = names[i].by;
        keys->set |= 1u << names[i].by;
    }
    return PROFIO_OK;
}

enum profio_status keys_of_grouping(const struct profio_grouping *given, struct keys *keys,
                                    struct profio_error *error)
{
    struct profio_grouping grouping;
    enum profio_status status = options_read(&grouping, sizeof grouping, given, error);
    if (status == PROFIO_OK)
        status = keys_parse(grouping.keys ? grouping.keys : "function", ALL_KEYS, keys, error);
    if (status == PROFIO_OK && grouping.interval && !keys_have(keys, PROFIO_BY_TIME))
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "an interval needs time among the keys");
    keys->sorts_by_total = status == PROFIO_OK && text_compare(grouping.sort, "total") == 0;
    if (status == PROFIO_OK && grouping.sort && !keys->sorts_by_total &&
        strcmp(grouping.sort, "self") != 0)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "cannot sort by '%.64s'; expected self or total", grouping.sort);
    return status == PROFIO_OK ? options_read_interval(grouping.interval, &keys->interval_ns, error)
                               : status;
}

enum profio_status keys_of_number(size_t by, struct keys *keys, struct profio_error *error)
{
    if (by >= KEY_KINDS)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "no such grouping");
    *keys = keys_of((enum profio_by)by);
    return PROFIO_OK;
}

enum profio_by keys_code(const struct keys *keys)
{
    return keys_have(keys, PROFIO_BY_ADDRESS)    ? PROFIO_BY_ADDRESS
           : keys_have(keys, PROFIO_BY_LINE)     ? PROFIO_BY_LINE
           : keys_have(keys, PROFIO_BY_FUNCTION) ? PROFIO_BY_FUNCTION
                                                 : PROFIO_BY_IMAGE;
}

size_t keys_needs(const struct keys *keys)
{
    return (keys->set & TASK_KEYS ? 0 : PROFIO_MERGE_TASKS) |
           (keys_have(keys, PROFIO_BY_TIME) ? PROFIO_KEEP_SAMPLES : 0) |
           (keys_have(keys, PROFIO_BY_LINE)      ? PROFIO_NEED_LINES
            : keys_code(keys) != PROFIO_BY_IMAGE ? PROFIO_READ_LINES
                                                 : 0);
}

struct task_key task_key_of(const struct profio_profile *profile, const struct context *context,
                            unsigned keys)
{
    const struct profio_thread *thread = context_thread(profile, context);
    struct task_key key = {{PROFIO_UNKNOWN, PROFIO_UNKNOWN, NULL, NULL},
                           keys >> PROFIO_BY_CPU & 1 ? context->cpu : PROFIO_UNKNOWN,
                           keys >> PROFIO_BY_TAGS & 1 ? context->tags : NULL,
                           NULL};
    if (keys >> PROFIO_BY_THREAD & 1)
        key.thread = *thread;
    else if (keys >> PROFIO_BY_PROCESS & 1)
        key.thread = (struct profio_thread){thread->pid, PROFIO_UNKNOWN, thread->comm, NULL};
    return key;
}

int task_key_compare(const struct task_key *a, const struct task_key *b)
{
    int order = COMPARE(a->thread.pid, b->thread.pid);
    order = order ? order : COMPARE(a->thread.tid, b->thread.tid);
    order = order ? order : COMPARE(a->cpu, b->cpu);
    order = order ? order : text_compare(a->thread.comm, b->thread.comm);
    order = order ? order : text_compare(a->tags, b->tags);
    return order ? order : text_compare(a->thread.name, b->thread.name);
}

static const char *label_tags(const char *tags, struct arena *arena)
{
    char *label = arena_copy_text(arena, tags, strlen(tags));
    for (char *c = label; c && (c = strchr(c, '\n')) != NULL;)
        *c = ' ';
    return label;
}

/* A thread without a name goes by that of its process. */
const char *task_key_label(const struct task_key *task, enum profio_by by, struct arena *arena)
{
    const struct profio_thread *thread = &task->thread;
    if (by == PROFIO_BY_TAGS)
        return task->tags ? label_tags(task->tags, arena) : "[no tags]";
    if (by == PROFIO_BY_CPU)
        return task->cpu == PROFIO_UNKNOWN ? "[unknown CPU]"
                                           : arena_format(arena, "CPU #%" PRId64, task->cpu);
    bool is_thread = by == PROFIO_BY_THREAD;
    const char *name = is_thread && thread->name ? thread->name : thread->comm;
    int64_t id = is_thread && thread->tid != PROFIO_UNKNOWN ? thread->tid : thread->pid;
    if (id == PROFIO_UNKNOWN)
        return name ? name : is_thread ? "[unknown thread]" : "[unknown process]";
    return arena_format(arena, "%s (%" PRId64 ")", name ? name : key_name(by), id);
}
