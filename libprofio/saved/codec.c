#include "saved/codec.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/error.h"

enum {
    NO_TEXT,
    NEW_TEXT,
    FIRST_KNOWN_TEXT,

    BEST_DEFLATE_RATIO = 1032
};

static void split_columns(struct codec *codec, struct bytes whole)
{
    struct cursor cursor = cursor_at(whole, 0, true);
    uint64_t count = cursor_leb128(&cursor, false);
    for (uint64_t i = 0; i < count && !cursor.failed; i++) {
        uint64_t size = cursor_leb128(&cursor, false);
        const uint8_t *data = cursor_take(&cursor, size);
        if (data && i < COLUMN_COUNT)
            codec->columns[i] = cursor_at((struct bytes){data, (size_t)size}, 0, true);
    }
    codec_require(codec, !cursor.failed, "its columns are longer than it is");
}

enum profio_status codec_start_reading(struct codec *codec, const struct packed_part *part,
                                       struct named_tables *tables, struct profio_error *error)
{
    *codec = (struct codec){.reads = true, .part = part, .tables = tables};
    if (part->size > MAX_CHUNK_SIZE)
        return fail_at(error, PROFIO_ERROR_LIMIT, part->file_name, part->offset,
                       "a chunk unpacks to %" PRIu64 " bytes; the limit is %d", part->size,
                       MAX_CHUNK_SIZE);
    unsigned long size = (unsigned long)part->size;
    if (codec_require(codec, size / BEST_DEFLATE_RATIO <= part->data.size, "its size is false") &&
        codec_require_memory(codec, (codec->unpacked = malloc(size + 1)) != NULL)) {
        int result = uncompress(codec->unpacked, &size, part->data.data, part->data.size);
        if (codec_require_memory(codec, result != Z_MEM_ERROR) &&
            codec_require(codec, result == Z_OK && size == part->size, "it cannot be unpacked"))
            split_columns(codec, (struct bytes){codec->unpacked, size});
    }
    return codec_check(codec, error);
}

enum profio_status codec_check(const struct codec *codec, struct profio_error *error)
{
    if (codec->lacks_memory)
        return fail_memory(error);
    return !codec->fault
               ? PROFIO_OK
               : fail_at(error, PROFIO_ERROR_DAMAGED, codec->part->file_name, codec->part->offset,
                         "a chunk of the saved profile is damaged: %s", codec->fault);
}

static void put_byte(struct codec *codec, enum column column, uint8_t byte)
{
    codec_require_memory(codec, vector_push(&codec->written[column].bytes, byte));
}

uint64_t code_number_in(struct codec *codec, enum column column, uint64_t number)
{
    if (codec->reads && column == COLUMN_E && codec->columns[column].size == 0)
        return 0;
    if (codec->reads) {
        number = cursor_leb128(&codec->columns[column], false);
        codec_require(codec, !codec->columns[column].failed, "it ends too early");
        return codec_is_sound(codec) ? number : 0;
    }
    uint64_t rest = number;
    for (; rest >= 0x80; rest >>= 7)
        put_byte(codec, column, (uint8_t)(rest | 0x80));
    put_byte(codec, column, (uint8_t)rest);
    return number;
}

/* The differences 0, -1, 1, -2 become 0, 1, 2, 3. */
uint64_t code_near(struct codec *codec, enum column column, uint64_t number, uint64_t base)
{
    uint64_t difference = number - base;
    uint64_t folded = code_number_in(codec, column, difference << 1 ^ -(difference >> 63));
    return base + (folded >> 1 ^ -(folded & 1));
}

uint64_t code_up_to(struct codec *codec, uint64_t number, uint64_t limit)
{
    number = code_number(codec, number);
    return codec_require(codec, number <= limit, "a number is out of range") ? number : 0;
}

/* Without the exchange, the common PROFIO_UNKNOWN would take ten bytes. */
int64_t code_signed(struct codec *codec, int64_t number)
{
    const uint64_t unknown = (uint64_t)PROFIO_UNKNOWN, minus_one = UINT64_MAX;
    uint64_t bits = (uint64_t)number;
    bits = bits == unknown ? minus_one : bits == minus_one ? unknown : bits;
    bits = code_near(codec, COLUMN_MAIN, bits, 0);
    return (int64_t)(bits == unknown ? minus_one : bits == minus_one ? unknown : bits);
}

double code_real(struct codec *codec, double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    /* The low bytes are often zero. */
    bits = __builtin_bswap64(code_number(codec, __builtin_bswap64(bits)));
    memcpy(&real, &bits, sizeof real);
    return codec_require(codec, real >= 0 && real <= 0x1p128, "a sum is out of range") ? real : 0;
}

size_t code_length_in(struct codec *codec, enum column column, size_t length)
{
    uint64_t claimed = code_number_in(codec, column == COLUMN_E ? column : COLUMN_MAIN, length);
    return codec_require(codec, !codec->reads || claimed <= cursor_left(&codec->columns[column]),
                         "a list is longer than it is")
               ? (size_t)claimed
               : 0;
}

void *codec_list_room(struct codec *codec, size_t *count, size_t item_size)
{
    void *room = *count <= SIZE_MAX / item_size
                     ? arena_alloc(&codec->tables->arena, *count * item_size)
                     : NULL;
    *count = codec_require_memory(codec, room != NULL) ? *count : 0;
    return room;
}

struct text_piece code_piece(struct codec *codec, struct text_piece piece)
{
    if (codec->reads) {
        const char *text = cursor_string(&codec->columns[COLUMN_TEXTS]);
        codec_require(codec, text != NULL, "a text has no end");
        return text ? (struct text_piece){text, strlen(text)} : (struct text_piece){"", 0};
    }
    for (size_t i = 0; i < piece.length && piece.text[i]; i++)
        put_byte(codec, COLUMN_TEXTS, (uint8_t)piece.text[i]);
    put_byte(codec, COLUMN_TEXTS, 0);
    return piece;
}

static const char *read_text(struct codec *codec, enum column column)
{
    uint64_t number = code_number_in(codec, column, 0);
    if (number != NEW_TEXT)
        return number != NO_TEXT &&
                       codec_require(codec, number - FIRST_KNOWN_TEXT < codec->texts.count,
                                     "it refers to a text that it lacks")
                   ? codec->texts.items[number - FIRST_KNOWN_TEXT]
                   : NULL;
    const char *text = named_add_text(codec->tables, code_piece(codec, (struct text_piece){0}));
    codec_require_memory(codec, text && vector_push(&codec->texts, text));
    return text;
}

const char *code_text_in(struct codec *codec, enum column column, const char *text)
{
    if (codec->reads)
        return read_text(codec, column);
    bool added = false;
    const void *known =
        text ? table_get(&codec->text_numbers, text, strlen(text), 0, &added) : NULL;
    codec_require_memory(codec, known || !text);
    code_number_in(codec, column,
                   !known  ? NO_TEXT
                   : added ? NEW_TEXT
                           : FIRST_KNOWN_TEXT + table_index(known));
    if (added)
        code_piece(codec, (struct text_piece){text, strlen(text)});
    return text;
}

const char *code_needed_text(struct codec *codec, const char *text)
{
    text = code_text(codec, text);
    return codec_require(codec, text != NULL, "a text is absent") ? text : "";
}

const char *code_word(struct codec *codec, const char *word)
{
    word = code_needed_text(codec, word);
    size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    return codec_require(codec, length > 0 && !word[length], "a keyword has other characters")
               ? word
               : "";
}

const void *code_entry(struct codec *codec, enum column column, enum entry_kind kind,
                       const void *entry)
{
    uint64_t *last = &codec->last_entries[kind];
    *last = code_near(codec, column, entry && !codec->reads ? table_index(entry) + 1 : 0, *last);
    if (!codec->reads)
        return entry;
    const struct entry_list *list = &codec->part->entries[kind];
    return codec_require(codec, *last <= list->count,
                         "it refers to an entry that the file lacks") &&
                   *last > 0
               ? list->items[*last - 1]
               : NULL;
}

void codec_free(struct codec *codec)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        free(codec->written[i].bytes.items);
    table_free(&codec->text_numbers);
    free(codec->unpacked);
    free(codec->texts.items);
    *codec = (struct codec){0};
}
