/* Nearly always the size tells two captures apart. So one in a plain file is hashed only once
 * another of its size turns up, and is read again for that. */
#include "fold/seen_captures.h"

#include "base/details.h"
#include "base/hash.h"

/* The first capture of some size. */
struct first_of_size {
    const char *name;
    const char *path; /* NULL once it has been hashed */
    size_t offset;
    struct stat file;
};

static uint64_t hash_capture(const struct seen_captures *seen, struct input *input, size_t offset,
                             size_t size)
{
    uint64_t hash = hash_seed(seen);
    for (size_t end = offset + size, piece; offset < end; offset += piece) {
        piece = MIN_OF(end - offset, (size_t)MAX_LEFT_RESIDENT);
        hash = hash_bytes(hash, input->bytes.data + offset, piece);
        input_mark_read(input, offset, piece);
    }
    return hash;
}

/* Returns where the name of the first capture with those bytes is kept, or NULL when memory runs
 * out. */
static const char **find_content(struct seen_captures *seen, struct input *input, size_t offset,
                                 size_t size)
{
    uint64_t key[] = {size, hash_capture(seen, input, offset, size)};
    return table_get(&seen->by_content, key, sizeof key, sizeof(const char *), NULL);
}

/* A file that has changed since then can no longer be compared. */
static bool hash_first(struct seen_captures *seen, struct first_of_size *first, size_t size)
{
    struct input input;
    enum profio_status status = input_open(&input, first->path, NULL, NULL);
    first->path = NULL;
    if (status != PROFIO_OK)
        return status != PROFIO_ERROR_MEMORY;
    bool ok = true;
    if (!file_was_written(&first->file, &input.origin)) {
        const char **name = find_content(seen, &input, first->offset, size);
        if ((ok = name != NULL))
            *name = first->name;
    }
    input_close(&input);
    return ok;
}

bool seen_captures_add(struct seen_captures *seen, struct profio_reader *reader,
                       const char **earlier)
{
    struct capture_origin origin = reader_capture_origin(reader);
    *earlier = NULL;
    bool is_first;
    struct first_of_size *first =
        table_get(&seen->by_size, &origin.size, sizeof origin.size, sizeof *first, &is_first);
    if (!first || !text_keep(&seen->by_size.arena, &origin.name))
        return false;
    if (is_first && origin.path) {
        *first =
            (struct first_of_size){origin.name, origin.path, origin.offset, origin.input->origin};
        return text_keep(&seen->by_size.arena, &first->path);
    }
    const char **name = !first->path || hash_first(seen, first, origin.size)
                            ? find_content(seen, origin.input, origin.offset, origin.size)
                            : NULL;
    if (!name)
        return false;
    *earlier = *name;
    *name = *name ? *name : origin.name;
    return true;
}

void seen_captures_free(struct seen_captures *seen)
{
    table_free(&seen->by_size);
    table_free(&seen->by_content);
}
