/* Compressed debug sections. elftoolchain's libelf does not read them. */
#include "symbols/elf/elf_file.h"

#include <zlib.h>

#include "base/bounds.h"
#include "base/decompress.h"
#include "base/text.h"

enum {
    FLAG_COMPRESSED = 0x800,
    METHOD_ZLIB = 1,
    METHOD_ZSTD = 2
};

/* These clear `cause` if they succeed, and return false when memory runs out. */

static bool expand_zlib(struct bytes compressed, uint64_t size, struct arena *arena,
                        struct bytes *bytes, const char **cause)
{
    if (size > MIN_OF((uint64_t)MAX_COMPRESSION_RATIO * compressed.size, SIZE_MAX / 4))
        return true;
    uLongf length = (uLongf)size;
    uint8_t *room = arena_take(arena, length);
    int result = room ? uncompress(room, &length, compressed.data, compressed.size) : Z_MEM_ERROR;
    if (result == Z_OK) {
        *bytes = (struct bytes){room, length};
        *cause = NULL;
    }
    return result != Z_MEM_ERROR;
}

static bool expand_zstd(struct bytes compressed, const char *name, struct arena *arena,
                        struct bytes *bytes, const char **cause)
{
    struct input input = {0};
    struct profio_error error;
    enum profio_status status = decompress(compressed, name, &input, &error);
    if (status != PROFIO_OK)
        return status != PROFIO_ERROR_MEMORY &&
               (*cause = arena_copy_text(arena, error.message, strlen(error.message)));
    const char *copy = arena_copy_text(arena, (const char *)input.bytes.data, input.bytes.size);
    *cause = input.decompression_error;
    if (copy && !*cause)
        *bytes = (struct bytes){(const uint8_t *)copy, input.bytes.size};
    input_close(&input);
    return copy != NULL;
}

bool elf_section_expand(const struct image *image, const struct elf_section *section,
                        struct arena *arena, struct bytes *bytes, const char **cause)
{
    *cause = NULL;
    *bytes = elf_section_bytes(image, section);
    bool is_old_form = section && text_starts_with(section->name, ".zdebug");
    if (!section || (!is_old_form && !(section->header.sh_flags & FLAG_COMPRESSED)))
        return true;
    struct cursor header = cursor_at(*bytes, 0, is_old_form || image->big_endian);
    unsigned word_size = is_old_form ? 8 : image->address_bytes;
    uint32_t method = cursor_u32(&header);
    cursor_take(&header, is_old_form ? 0 : word_size - 4);
    uint64_t size = cursor_word(&header, word_size);
    cursor_take(&header, is_old_form ? 0 : word_size);
    struct bytes compressed = bytes_part(*bytes, header.position, cursor_left(&header));
    *bytes = (struct bytes){0};
    *cause = "a compressed section is damaged, or past the limit";
    if (!header.failed && (is_old_form || method == METHOD_ZLIB))
        return expand_zlib(compressed, size, arena, bytes, cause);
    return header.failed || method != METHOD_ZSTD || !is_compressed(compressed) ||
           expand_zstd(compressed, section->name, arena, bytes, cause);
}
