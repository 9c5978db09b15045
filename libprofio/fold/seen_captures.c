/* Nearly always the size tells two captures apart. So one in a plain file is hashed only once
 * another of its size turns up, and is read again for that. */
#include "fold/seen_captures.h"

#include <zlib.h>

#include "base/details.h"

/* The first capture of some size. */
struct first_of_size {
    const char *name;
    const char *path; /* NULL once it has been hashed */
    size_t offset;
    struct stat file;
};

static struct capture_checksum checksum_of(struct input *input, size_t offset, size_t size)
{
    uLong crc = 0;
    for (size_t end = offset + size, piece; offset < end; offset += piece) {
        piece = MIN_OF(end - offset, (size_t)MAX_LEFT_RESIDENT);
        crc = crc32(crc, input->bytes.data + offset, (uInt)piece);
        input_mark_read(input, offset, piece);
    }
    return (struct capture_checksum){size, crc};
}

/* The first capture with those bytes, or NULL when memory runs out. */
static struct seen_capture *find_content(struct seen_captures *seen,
                                         struct capture_checksum checksum)
{
    return table_get(&seen->by_content, &checksum, sizeof checksum, sizeof(struct seen_capture),
                     NULL);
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
        struct seen_capture *known = find_content(seen, checksum_of(&input, first->offset, size));
        if ((ok = known != NULL))
            known->name = first->name;
    }
    input_close(&input);
    return ok;
}

bool seen_captures_add(struct seen_captures *seen, struct capture_origin origin, bool is_part,
                       bool wants_checksum, struct capture_checksum *checksum,
                       struct seen_capture *earlier)
{
    *earlier = (struct seen_capture){0};
    uint64_t size = checksum->size ? checksum->size : origin.size;
    bool is_first;
    struct first_of_size *first =
        table_get(&seen->by_size, &size, sizeof size, sizeof *first, &is_first);
    if (!first || !text_keep(&seen->by_size.arena, &origin.name))
        return false;
    if (is_first && origin.path && !wants_checksum && !checksum->size) {
        *first =
            (struct first_of_size){origin.name, origin.path, origin.offset, origin.input->origin};
        return text_keep(&seen->by_size.arena, &first->path);
    }
    if (!checksum->size)
        *checksum = checksum_of(origin.input, origin.offset, origin.size);
    struct seen_capture *known = !first->path || hash_first(seen, first, (size_t)size)
                                     ? find_content(seen, *checksum)
                                     : NULL;
    if (!known)
        return false;
    *earlier = *known;
    *known = known->name ? *known : (struct seen_capture){origin.name, is_part};
    return true;
}

void seen_captures_free(struct seen_captures *seen)
{
    table_free(&seen->by_size);
    table_free(&seen->by_content);
}
