/* Writes or reads the values of one chunk of a saved profile. Each function takes the value to
 * write and returns it; when reading, it ignores that and returns what it read. So one function
 * describes a record for both directions. After a failure, reading gives zeros. man/profio-saved.5
 * is the specification. */
#ifndef SAVED_CODEC_H
#define SAVED_CODEC_H

#include "named/tables.h"

enum {
    MAX_CHUNK_SIZE = 1 << 30,  /* unpacked */
    MAX_SAVED_FRAMES = 1 << 30 /* in all stacks of a capture */
};

/* Values of one kind lie together, which compresses better. */
enum column {
    COLUMN_TEXTS,
    COLUMN_MAIN,
    COLUMN_A,
    COLUMN_B,
    COLUMN_C,
    COLUMN_D,
    COLUMN_E, /* it may be absent, and then holds only zeros */
    COLUMN_COUNT
};

/* What a chunk can refer to. All are listed in the NAME chunk. */
enum entry_kind {
    ENTRY_IMAGE,
    ENTRY_FILE,
    ENTRY_FUNCTION,
    ENTRY_LOCATION,
    ENTRY_TASK,
    ENTRY_KINDS
};

/* The tables' entries by their numbers in one file. */
struct entry_list {
    const void **items;
    size_t count;
};

/* A chunk as it lies in a file. */
struct packed_part {
    const char *file_name;
    size_t offset;
    uint64_t size; /* unpacked */
    struct bytes data;
    const struct entry_list *entries; /* by kind */
    struct packed_part *next;
};

/* Zeroed, it writes. */
struct codec {
    bool reads;
    bool lacks_memory;
    const char *fault; /* what is wrong with the first bad value, or NULL */
    uint64_t last_entries[ENTRY_KINDS];

    struct {
        VECTOR(uint8_t) bytes;
    } written[COLUMN_COUNT];
    struct table text_numbers;

    const struct packed_part *part;
    struct named_tables *tables;
    uint8_t *unpacked;
    struct cursor columns[COLUMN_COUNT];
    VECTOR(const char *) texts;
};

/* Unpacks a chunk. Texts that are read go into the tables. Free the codec either way. */
enum profio_status codec_start_reading(struct codec *codec, const struct packed_part *part,
                                       struct named_tables *tables, struct profio_error *error);

/* Whether all has gone well so far. */
static inline bool codec_is_sound(const struct codec *codec)
{
    return !codec->fault && !codec->lacks_memory;
}

/* The same as an error, for a codec that reads. */
enum profio_status codec_check(const struct codec *codec, struct profio_error *error);

/* Notes a fault unless the condition holds, which it returns. */
static inline bool codec_require(struct codec *codec, bool holds, const char *fault)
{
    codec->fault = holds || codec->fault ? codec->fault : fault;
    return holds;
}

static inline bool codec_require_memory(struct codec *codec, bool has_memory)
{
    codec->lacks_memory |= !has_memory;
    return has_memory;
}

uint64_t code_number_in(struct codec *codec, enum column column, uint64_t number);

/* A number that is mostly near `base`, on either side. */
uint64_t code_near(struct codec *codec, enum column column, uint64_t number, uint64_t base);

/* A number that is at most `limit`. */
uint64_t code_up_to(struct codec *codec, uint64_t number, uint64_t limit);

static inline uint64_t code_number(struct codec *codec, uint64_t number)
{
    return code_number_in(codec, COLUMN_MAIN, number);
}

static inline bool code_flag(struct codec *codec, bool flag)
{
    return code_up_to(codec, flag, 1);
}

/* It may be PROFIO_UNKNOWN. */
int64_t code_signed(struct codec *codec, int64_t number);

/* It is finite, and not negative. */
double code_real(struct codec *codec, double real);

/* The length of a list whose items each take a byte of that column or more. */
size_t code_length_in(struct codec *codec, enum column column, size_t length);

static inline size_t code_length(struct codec *codec, size_t length)
{
    return code_length_in(codec, COLUMN_MAIN, length);
}

/* Room for a list that is being read, zeroed and in the tables' arena. On failure `count` becomes
 * 0.
 */
void *codec_list_room(struct codec *codec, size_t *count, size_t item_size);

/* The text may be NULL. */
const char *code_text_in(struct codec *codec, enum column column, const char *text);

static inline const char *code_text(struct codec *codec, const char *text)
{
    return code_text_in(codec, COLUMN_MAIN, text);
}

/* These never give NULL. A word has only lower-case letters, digits, '-' and '_'. */
const char *code_needed_text(struct codec *codec, const char *text);
const char *code_word(struct codec *codec, const char *word);

/* Bytes that are not remembered for reuse. Those read last as long as the codec. */
struct text_piece code_piece(struct codec *codec, struct text_piece piece);

/* An entry of the tables that an earlier part of the file has listed, or NULL. */
const void *code_entry(struct codec *codec, enum column column, enum entry_kind kind,
                       const void *entry);

void codec_free(struct codec *codec);

#endif
