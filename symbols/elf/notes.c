/* Finds the build id. Notes are read from the bytes, as elftoolchain has no gelf_getnote. */
#include "symbols/elf/elf_file.h"

#include "base/text.h"

enum {
    NOTE_BUILD_ID = 3
};

struct bytes elf_build_id_in(struct bytes notes, bool big_endian, uint64_t alignment)
{
    struct cursor cursor = cursor_at(notes, 0, big_endian);
    alignment = alignment == 8 ? 8 : 4;
    while (cursor_left(&cursor) > 0) {
        uint32_t name_size = cursor_u32(&cursor), id_size = cursor_u32(&cursor),
                 type = cursor_u32(&cursor);
        const uint8_t *name = cursor_take(&cursor, name_size);
        cursor_take(&cursor, align_up(cursor.position, alignment) - cursor.position);
        const uint8_t *id = cursor_take(&cursor, id_size);
        if (!name || !id)
            break;
        cursor_take(&cursor, align_up(cursor.position, alignment) - cursor.position);
        if (type == NOTE_BUILD_ID && name_size == 4 && memcmp(name, "GNU", 4) == 0 && id_size > 0 &&
            id_size <= LONGEST_BUILD_ID)
            return (struct bytes){id, id_size};
    }
    return (struct bytes){0};
}

static bool read_notes(struct image *image, uint64_t offset, uint64_t size, uint64_t alignment)
{
    struct bytes id =
        elf_build_id_in(bytes_part(image->input.bytes, offset, size), image->big_endian, alignment);
    if (image->build_id || id.size == 0)
        return true;
    char *text = arena_alloc(&image->arena, 2 * id.size + 1);
    if (text)
        text_from_bytes(text, id.data, id.size);
    return (image->build_id = text) != NULL;
}

/* A separate debug file has its notes in sections only, and a stripped program in segments. */
bool elf_file_read_build_id(struct image *image)
{
    const struct elf_file *elf = image->elf;
    for (size_t i = 0; i < elf->sections.count; i++) {
        const GElf_Shdr *header = &elf->sections.items[i].header;
        if (header->sh_type == SHT_NOTE &&
            !read_notes(image, header->sh_offset, header->sh_size, header->sh_addralign))
            return false;
    }
    for (size_t i = 0; elf->sections.count == 0 && i < elf->segments.count; i++) {
        const GElf_Phdr *segment = &elf->segments.items[i];
        if (segment->p_type == PT_NOTE &&
            !read_notes(image, segment->p_offset, segment->p_filesz, segment->p_align))
            return false;
    }
    return true;
}
