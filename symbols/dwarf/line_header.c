#include "symbols/dwarf/line_header.h"

#include <dwarf.h>
#include <string.h>

#include "base/md5.h"

struct list_reader {
    struct cursor cursor;
    const struct encoding *encoding;
    const struct string_sections *strings;
    struct listed_files folders;
};

bool line_header_read(struct line_header *header, struct cursor table)
{
    struct encoding *encoding = &header->encoding;
    encoding->offset_size = cursor_enter_table(&table);
    encoding->version = cursor_u16(&table);
    encoding->address_size = encoding->version >= 5 ? cursor_u8(&table) : 0;
    cursor_take(&table, encoding->version >= 5 ? 1 : 0);
    uint64_t length = cursor_word(&table, encoding->offset_size);
    header->program = table;
    cursor_take(&header->program, length);
    header->address_step = cursor_u8(&table);
    cursor_take(&table, encoding->version >= 4 ? 2 : 1);
    header->line_base = (cursor_u8(&table) ^ 0x80) - 0x80;
    header->line_range = cursor_u8(&table);
    header->opcode_base = cursor_u8(&table);
    header->operand_counts = cursor_take(&table, header->opcode_base - 1u);
    header->files = table;
    return header->operand_counts && header->line_range > 0 && !header->program.failed &&
           encoding->version >= 2 && encoding->version <= 5;
}

static const char *folder_at(struct list_reader *list_reader, uint64_t number)
{
    list_reader->cursor.failed |= number >= list_reader->folders.list.count;
    return list_reader->cursor.failed ? NULL : list_reader->folders.list.items[number].name;
}

/* Until version 5, both lists count from 1 and end with an empty name. */
static bool read_old_list(struct list_reader *list_reader, struct listed_files *files)
{
    struct listed_file file = {0};
    do {
        if (file.name && files != &list_reader->folders) {
            file.folder = folder_at(list_reader, cursor_leb128(&list_reader->cursor, false));
            cursor_leb128(&list_reader->cursor, false); /* its time */
            cursor_leb128(&list_reader->cursor, false); /* and size */
        }
        if (!vector_push(&files->list, file))
            return false;
    } while ((file.name = cursor_string(&list_reader->cursor)) != NULL && *file.name);
    return true;
}

static const char *take_name(struct list_reader *list_reader, uint64_t form)
{
    if (form == DW_FORM_string)
        return cursor_string(&list_reader->cursor);
    struct bytes section = form == DW_FORM_line_strp ? list_reader->strings->of_lines
                           : form == DW_FORM_strp    ? list_reader->strings->plain
                                                     : (struct bytes){0};
    struct cursor cursor =
        cursor_at(section, form_take(&list_reader->cursor, form, list_reader->encoding), false);
    return section.size > 0 ? cursor_string(&cursor) : NULL;
}

/* If only some files have a checksum, the others have zeros. */
static const uint8_t *take_checksum(struct cursor *cursor)
{
    static const uint8_t none[MD5_SIZE];
    const uint8_t *checksum = cursor_take(cursor, MD5_SIZE);
    return checksum && memcmp(checksum, none, MD5_SIZE) != 0 ? checksum : NULL;
}

/* From version 5 on, a list starts with the kinds and forms of its fields. */
static bool read_list(struct list_reader *list_reader, struct listed_files *files)
{
    struct cursor *cursor = &list_reader->cursor;
    unsigned field_count = cursor_u8(cursor);
    struct cursor formats = *cursor;
    for (unsigned i = 0; i < 2 * field_count; i++)
        cursor_leb128(cursor, false);
    for (uint64_t count = cursor_leb128(cursor, false); count > 0 && !cursor->failed; count--) {
        struct cursor format = formats;
        struct listed_file file = {0};
        for (unsigned i = 0; i < field_count; i++) {
            uint64_t kind = cursor_leb128(&format, false), form = cursor_leb128(&format, false);
            if (kind == DW_LNCT_path)
                file.name = take_name(list_reader, form);
            else if (kind == DW_LNCT_directory_index && files != &list_reader->folders)
                file.folder =
                    folder_at(list_reader, form_take(cursor, form, list_reader->encoding));
            else if (kind == DW_LNCT_MD5 && form == DW_FORM_data16)
                file.checksum = take_checksum(cursor);
            else
                form_take(cursor, form, list_reader->encoding);
        }
        cursor->failed |= !file.name;
        if (!vector_push(&files->list, file))
            return false;
    }
    return true;
}

bool line_header_list_files(const struct line_header *header, const struct string_sections *strings,
                            struct listed_files *files)
{
    struct list_reader list_reader = {header->files, &header->encoding, strings, {{0}}};
    bool (*read)(struct list_reader *, struct listed_files *) =
        header->encoding.version >= 5 ? read_list : read_old_list;
    bool ok = read(&list_reader, &list_reader.folders) && read(&list_reader, files);
    if (list_reader.cursor.failed)
        files->list.count = 0;
    free(list_reader.folders.list.items);
    return ok;
}
