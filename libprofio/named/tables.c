#include "named/tables.h"

#include "base/text.h"

#define KEY_OF(...) (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})

const struct named_task unknown_task = {{PROFIO_UNKNOWN, PROFIO_UNKNOWN, NULL, NULL}, NULL};

const char *named_add_text(struct named_tables *tables, struct text_piece text)
{
    const void *entry =
        table_get(&tables->texts, text.text, strnlen(text.text, text.length), 0, NULL);
    return entry ? table_key(entry) : NULL;
}

/* A kallsyms changes with each module that is loaded, so there the kernel's id counts. */
static bool goes_by_crc(const char *build_id, const struct profile_file *file)
{
    return !file->build_id && !(file->is_listing && build_id);
}

bool is_same_build(const char *build_id, const struct profile_file *a, uint32_t a_crc,
                   const struct profile_file *b, uint32_t b_crc)
{
    return text_compare(a->build_id, b->build_id) == 0 && a->is_listing == b->is_listing &&
           (!goes_by_crc(build_id, a) || a_crc == b_crc);
}

const struct named_image *named_add_image(struct named_tables *tables,
                                          const struct named_image *draft)
{
    static const struct image_facts none;
    const struct image_facts *facts = draft->facts ? draft->facts : &none;
    const struct profile_file *file = &facts->file;
    bool added;
    struct named_image *image = table_get(
        &tables->images,
        KEY_OF((uintptr_t)draft->path,
               (uintptr_t)(file->build_id ? file->build_id : draft->build_id), draft->is_kernel,
               draft->is_module, (uintptr_t)facts->report.status, file->is_listing,
               goes_by_crc(draft->build_id, file) ? facts->symbols.file_crc : 0),
        sizeof *image, &added);
    /* A profile with no samples in the image knows little of it. */
    if (image && (added || (image->facts && !image->facts->file.path && file->path) ||
                  (image->facts && image->facts->file.function_count < file->function_count)))
        *image = *draft;
    return image;
}

const struct source_file *named_add_file(struct named_tables *tables,
                                         const struct source_file *draft, uint64_t version)
{
    uint64_t sum[2] = {0};
    if (draft->checksum)
        memcpy(sum, draft->checksum, MD5_SIZE);
    const char **identity = table_get(
        &tables->identities, KEY_OF((uintptr_t)draft->identity, version), sizeof *identity, NULL);
    if (identity && !*identity)
        *identity = arena_copy_text(&tables->arena, draft->identity, strlen(draft->identity));
    struct named_file *kept =
        identity && *identity
            ? table_get(&tables->files,
                        KEY_OF((uintptr_t)draft->path, (uintptr_t)*identity, sum[0], sum[1]),
                        sizeof *kept, NULL)
            : NULL;
    if (!kept)
        return NULL;
    kept->version = version;
    memcpy(kept->checksum, sum, MD5_SIZE);
    kept->file =
        (struct source_file){draft->path, *identity, draft->checksum ? kept->checksum : NULL};
    return &kept->file;
}

struct named_function *named_add_function(struct named_tables *tables,
                                          const struct named_function *draft)
{
    bool added;
    struct named_function *function =
        table_get(&tables->functions,
                  KEY_OF((uintptr_t)draft->image, (uintptr_t)draft->symbol, (uintptr_t)draft->name,
                         (uintptr_t)draft->definition.file, draft->definition.number,
                         draft->inlined, draft->has_address, draft->address),
                  sizeof *function, &added);
    if (function && added)
        *function = *draft;
    return function;
}

static bool make_key(struct named_tables *tables, const struct named_location *draft)
{
    const uint64_t start[] = {(uintptr_t)draft->image, draft->address, draft->instruction,
                              (uintptr_t)draft->call_site,
                              draft->kind << 8 | draft->naming << 2 |
                                  (unsigned)draft->follows_no_call << 1 | draft->is_raw};
    bool ok = true;
    tables->key.count = 0;
    for (size_t i = 0; ok && i < COUNT_OF(start); i++)
        ok = vector_push(&tables->key, start[i]);
    for (size_t i = 0; ok && i < draft->frame_count; i++)
        ok = vector_push(&tables->key, (uintptr_t)draft->frames[i].function) &&
             vector_push(&tables->key, (uintptr_t)draft->frames[i].line.file) &&
             vector_push(&tables->key, draft->frames[i].line.number);
    return ok;
}

const struct named_location *named_add_location(struct named_tables *tables,
                                                const struct named_location *draft)
{
    size_t size = draft->frame_count * sizeof *draft->frames;
    bool added;
    struct named_location *location = make_key(tables, draft)
                                          ? table_get(&tables->locations, tables->key.items,
                                                      tables->key.count * sizeof *tables->key.items,
                                                      sizeof *location + size, &added)
                                          : NULL;
    if (location && added) {
        *location = *draft;
        location->frames = memcpy(location + 1, draft->frames, size);
    }
    return location;
}

const struct named_task *named_add_task(struct named_tables *tables, const struct named_task *draft)
{
    const struct profio_thread *thread = &draft->thread;
    struct named_task *task =
        table_get(&tables->tasks,
                  KEY_OF((uint64_t)thread->pid, (uint64_t)thread->tid, (uintptr_t)thread->comm,
                         (uintptr_t)thread->name, (uintptr_t)draft->tags),
                  sizeof *task, NULL);
    if (task)
        *task = *draft;
    return task;
}

void named_tables_free(struct named_tables *tables)
{
    struct table *all[] = {&tables->texts,     &tables->images,    &tables->files,
                           &tables->functions, &tables->locations, &tables->tasks,
                           &tables->sources,   &tables->identities};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        table_free(all[i]);
    warnings_free(&tables->warnings);
    free(tables->key.items);
    arena_free(&tables->arena);
}
