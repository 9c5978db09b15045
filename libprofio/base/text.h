/* Helpers for strings that come from files and users. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

/* Bytes that are not UTF-8 are always escaped. */
enum escape {
    ESCAPE_INVALID,     /* nothing more */
    ESCAPE_CONTROLS,    /* also characters that could control a terminal */
    ESCAPE_ALL_BUT_TABS /* the same, but tabs stay */
};

/* Copies `text` with unwanted bytes as \xNN, cut at a character if need be. Like snprintf, it
 * returns the length of the whole result. */
size_t text_escape(char *out, size_t size, const char *text, enum escape escape);

/* Whether it is all printable ASCII, which needs no escapes. */
bool text_is_plain(const char *text, size_t length);

static inline bool text_is_among(const char *text, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(text, list[i]) == 0)
            return true;
    return false;
}

/* Decodes the UTF-8 character at `text`. Returns its length, or 0 if it is malformed. */
size_t text_decode(const char *text, uint32_t *code_point);

/* These two parse exactly `length` bytes, and fail on overflow. Hex may start with 0x. */
bool text_to_hex(const char *text, size_t length, uint64_t *value);
bool text_to_decimal(const char *text, size_t length, uint64_t *value);

/* Writes the bytes in hex. `out` needs room for two digits a byte, and a NUL. */
void text_from_bytes(char *out, const uint8_t *bytes, size_t size);

/* Parses decimal seconds exactly, whatever the locale. Empty text leaves `ns` as it is. */
bool text_to_ns(const char *text, size_t length, int64_t *ns);

/* Like text_to_ns, but the number may have one of the units ns, us, ms, s, min and h. */
bool text_to_duration(const char *text, size_t length, int64_t *ns);

/* Adds an item to the list in `list`, after `separator` unless it is the first. Cuts it to fit. */
void text_append(char *list, size_t size, const char *separator, const char *format, ...)
    PRINTF_LIKE(4, 5);

const char *text_base_name(const char *path);

/* The length of a folder's path without its last slashes, for "%.*s". */
int folder_length(const char *path);

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length &&
           memcmp(text + length - suffix_length, suffix, suffix_length) == 0;
}

/* Like strcmp, with NULL after everything else. */
int text_compare(const char *a, const char *b);

/* The same for qsort, on a list of strings. */
int text_compare_items(const void *left, const void *right);

/* Returns the value of "KEY=VALUE", or NULL if there is no '=' or no key. */
const char *text_pair_value(const char *pair);

/* Returns the value of `pair` if its key is `key`, and otherwise NULL. */
const char *text_pair_match(const char *pair, const char *key);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
