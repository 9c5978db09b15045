#include "formats/pprof/labels.h"

#include <inttypes.h>

#include "base/text.h"

/* "os thread id" and "thread name" are Datadog's, and "thread_comm" is perf_to_profile's. A plain
 * "thread id" is often the runtime's own number, so it stays a tag. */

static int64_t *number_for(struct text_piece key, struct profio_thread *thread, int64_t *cpu)
{
    return piece_is(key, "pid")                                    ? &thread->pid
           : piece_is(key, "tid") || piece_is(key, "os thread id") ? &thread->tid
           : piece_is(key, "cpu")                                  ? cpu
                                                                   : NULL;
}

static const char **name_for(struct text_piece key, struct profio_thread *thread)
{
    if (piece_is(key, "comm"))
        return &thread->comm;
    return piece_is(key, "thread_name") || piece_is(key, "thread name") ||
                   piece_is(key, "thread_comm")
               ? &thread->name
               : NULL;
}

/* A program may use the same keys for things of its own, which then stay tags. */
static bool take_number(const struct pprof_label *label, int64_t *result)
{
    uint64_t number = (uint64_t)label->number;
    struct text_piece text = label->text;
    bool is_number = text.length > 0 ? text_to_decimal(text.text, text.length, &number)
                                     : label->unit.length == 0 || piece_is(label->unit, "cpu");
    if (!is_number || number > INT32_MAX || *result != PROFIO_UNKNOWN)
        return false;
    *result = (int64_t)number;
    return true;
}

/* NULL when memory runs out. */
static const char *value_of(const struct pprof_label *label, struct arena *arena)
{
    if (label->text.length > 0)
        return arena_copy_text(arena, label->text.text, label->text.length);
    return arena_format(arena, "%" PRId64 "%s%.*s", label->number, label->unit.length ? " " : "",
                        (int)label->unit.length, label->unit.text);
}

static bool add_tag(struct pprof_labels *labels, struct text_piece key, const char *value)
{
    char *tag = arena_format(&labels->arena, "%.*s=%s", (int)key.length, key.text, value);
    for (size_t i = 0; tag && tag[i]; i++)
        if ((unsigned char)tag[i] < ' ' || tag[i] == 0x7f || (tag[i] == '=' && i < key.length))
            tag[i] = '_';
    return tag && vector_push(&labels->tags, tag);
}

static enum profio_status add_label(struct pprof_labels *labels, struct source *source,
                                    const struct pprof_label *label, size_t offset,
                                    struct profio_thread *thread, struct profio_error *error)
{
    int64_t *number = number_for(label->key, thread, &labels->cpu);
    if (number && take_number(label, number))
        return PROFIO_OK;
    const char *value = value_of(label, &labels->arena), **name = name_for(label->key, thread);
    if (value && name && !*name)
        return given_text(source, (struct text_piece){value, strlen(value)}, offset, name, error);
    return fail_memory_unless(value && add_tag(labels, label->key, value), error);
}

/* The text is NULL when memory runs out. */
static struct text_piece join_tags(struct pprof_labels *labels)
{
    vector_sort(&labels->tags, text_compare_items);
    const char *const *tags = labels->tags.items;
    size_t room = 1, length = 0;
    for (size_t i = 0; i < labels->tags.count; i++)
        room += strlen(tags[i]) + 1;
    char *lines = arena_take(&labels->arena, room);
    for (size_t i = 0; lines && i < labels->tags.count; i++) {
        if (i > 0 && strcmp(tags[i], tags[i - 1]) == 0)
            continue;
        if (i > 0)
            lines[length++] = '\n';
        length = (size_t)(stpcpy(lines + length, tags[i]) - lines);
    }
    return (struct text_piece){lines, length};
}

static enum profio_status check_size(struct pprof_file *file, const struct pprof_sample *sample,
                                     struct profio_error *error)
{
    uint64_t size = 0;
    for (size_t i = 0; i < sample->labels.count; i++) {
        const struct pprof_label *label = &sample->labels.items[i];
        size += (uint64_t)label->key.length + label->text.length + label->unit.length;
    }
    if (size > MAX_NAME)
        return fail_at(error, PROFIO_ERROR_LIMIT, file->source->name, sample->offset,
                       "the labels of a sample are longer than the limit of %d bytes", MAX_NAME);
    return pprof_charge(file, size, sample->offset, error);
}

enum profio_status pprof_read_labels(struct pprof_labels *labels, struct pprof_file *file,
                                     const struct pprof_sample *sample, struct profio_error *error)
{
    struct source *source = file->source;
    labels->task = NULL;
    labels->cpu = PROFIO_UNKNOWN;
    if (sample->labels.count == 0)
        return PROFIO_OK;
    labels->tags.count = 0;
    arena_clear(&labels->arena);
    struct named_task task = {.thread = {.pid = PROFIO_UNKNOWN, .tid = PROFIO_UNKNOWN}};
    enum profio_status status = check_size(file, sample, error);
    for (size_t i = 0; status == PROFIO_OK && i < sample->labels.count; i++)
        status = add_label(labels, source, &sample->labels.items[i], sample->offset, &task.thread,
                           error);
    if (status != PROFIO_OK)
        return status;
    struct text_piece tags = join_tags(labels);
    status = tags.text ? given_text(source, tags, sample->offset, &task.tags, error)
                       : fail_memory(error);
    if (status != PROFIO_OK)
        return status;
    return fail_memory_unless(labels->task = named_add_task(source->named.tables, &task), error);
}

void pprof_labels_free(struct pprof_labels *labels)
{
    free(labels->tags.items);
    arena_free(&labels->arena);
}
