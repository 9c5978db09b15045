#include "base/text.h"

#include <profio/text.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

size_t text_decode(const char *text, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *p = (const unsigned char *)text;
    *code_point = p[0];
    if (p[0] < 0x80)
        return 1;
    if (p[0] < 0xc0 || p[0] > 0xf4)
        return 0;
    size_t length = p[0] >= 0xf0 ? 4 : p[0] >= 0xe0 ? 3 : 2;
    uint32_t value = p[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((p[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (p[i] & 0x3fu);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

static bool needs_escape(uint32_t c, enum escape escape)
{
    if (escape == ESCAPE_INVALID)
        return false;
    if (c == '\t')
        return escape == ESCAPE_CONTROLS;
    bool reorders_text = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || reorders_text;
}

size_t profio_printable_length(const char *text)
{
    uint32_t c;
    size_t length = text_decode(text, &c);
    return needs_escape(c, ESCAPE_CONTROLS) ? 0 : length;
}

bool text_is_plain(const char *text, size_t length)
{
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    uint64_t faults = 0;
    size_t i = 0;
    /* This tests eight bytes at a time. A byte that is not printable sets its top bit in one of the
     * three terms. */
    for (uint64_t word; length - i >= sizeof word; i += sizeof word) {
        memcpy(&word, text + i, sizeof word);
        faults |= (word | (word + ones) | (word - ones * ' ')) & ones * 0x80;
    }
    for (; i < length; i++)
        faults |= text[i] < ' ' || text[i] > '~';
    return faults == 0;
}

size_t text_escape(char *out, size_t size, const char *text, enum escape escape)
{
    size_t needed = 0, written = 0;
    while (*text) {
        uint32_t c;
        char escaped[5];
        const char *piece = text;
        size_t length = text_decode(text, &c);
        if (length == 0 || needs_escape(c, escape)) {
            snprintf(escaped, sizeof escaped, "\\x%02x", (unsigned char)*text++);
            piece = escaped;
            length = 4;
        } else {
            text += length;
        }
        needed += length;
        for (size_t i = 0; needed < size && i < length; i++)
            out[written++] = piece[i];
    }
    if (size > 0)
        out[written] = '\0';
    return needed;
}

bool text_to_hex(const char *text, size_t length, uint64_t *value)
{
    /* Each digit's value plus 1. */
    static const uint8_t digits[UINT8_MAX + 1] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    uint64_t number = *value = 0;
    size_t i = length > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X') ? 2 : 0;
    while (length - i > 2 * sizeof number && text[i] == '0')
        i++;
    if (length == 0 || length - i > 2 * sizeof number)
        return false;
    for (; i < length; i++) {
        uint64_t digit = digits[(uint8_t)text[i]];
        if (digit == 0)
            return false;
        number = number * 16 + digit - 1;
    }
    *value = number;
    return true;
}

bool text_to_decimal(const char *text, size_t length, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned digit = (unsigned)(text[i] - '0');
        if (digit >= 10 || __builtin_mul_overflow(*value, 10u, value) ||
            __builtin_add_overflow(*value, digit, value))
            return false;
    }
    return length > 0;
}

bool text_to_ns(const char *text, size_t length, int64_t *ns)
{
    if (length == 0)
        return true;
    const char *point = memchr(text, '.', length);
    size_t whole_length = point ? (size_t)(point - text) : length;
    size_t digits = point ? length - whole_length - 1 : 0;
    uint64_t whole = 0, fraction = 0;
    if (whole_length + digits == 0 || digits > 9 ||
        (whole_length > 0 && !text_to_decimal(text, whole_length, &whole)) ||
        (digits > 0 && !text_to_decimal(point + 1, digits, &fraction)) ||
        whole >= INT64_MAX / NS_PER_SECOND)
        return false;
    for (; digits < 9; digits++)
        fraction *= 10;
    *ns = (int64_t)(whole * NS_PER_SECOND + fraction);
    return true;
}

bool text_to_duration(const char *text, size_t length, int64_t *ns)
{
    static const struct unit {
        const char *name;
        int64_t ns;
    } units[] = {{"ns", 1},
                 {"us", 1000},
                 {"\xc2\xb5s", 1000},
                 {"ms", 1000000},
                 {"s", NS_PER_SECOND},
                 {"min", 60 * (int64_t)NS_PER_SECOND},
                 {"h", 3600 * (int64_t)NS_PER_SECOND}};
    const struct unit *unit = units;
    while (unit < units + COUNT_OF(units) &&
           (length <= strlen(unit->name) ||
            memcmp(text + length - strlen(unit->name), unit->name, strlen(unit->name)) != 0))
        unit++;
    if (unit == units + COUNT_OF(units))
        return text_to_ns(text, length, ns);
    length -= strlen(unit->name);
    const char *point = memchr(text, '.', length);
    size_t digits = point ? (size_t)(point - text) : length;
    uint64_t whole = 0;
    int64_t billionths = 0;
    if ((digits > 0 && !text_to_decimal(text, digits, &whole)) ||
        whole >= (uint64_t)(INT64_MAX / unit->ns) ||
        (length > digits + (digits > 0) && !text_to_ns(point, length - digits, &billionths)))
        return false;
    *ns = (int64_t)whole * unit->ns + (unit->ns > NS_PER_SECOND
                                           ? billionths * (unit->ns / NS_PER_SECOND)
                                           : billionths / (NS_PER_SECOND / unit->ns));
    return true;
}

void text_append(char *list, size_t size, const char *separator, const char *format, ...)
{
    size_t used = strlen(list);
    if (used > 0) {
        snprintf(list + used, size - used, "%s", separator);
        used = strlen(list);
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(list + used, size - used, format, arguments);
    va_end(arguments);
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

int folder_length(const char *path)
{
    int length = (int)strlen(path);
    while (length > 0 && path[length - 1] == '/')
        length--;
    return length;
}

int text_compare(const char *a, const char *b)
{
    return a && b && a != b ? strcmp(a, b) : !a - !b;
}

const char *text_pair_value(const char *pair)
{
    const char *equals = strchr(pair, '=');
    return equals && equals != pair ? equals + 1 : NULL;
}

const char *text_pair_match(const char *pair, const char *key)
{
    size_t length = strlen(key);
    return strncmp(pair, key, length) == 0 && pair[length] == '=' ? pair + length + 1 : NULL;
}

void text_from_bytes(char *out, const uint8_t *bytes, size_t size)
{
    out[0] = '\0';
    for (size_t i = 0; i < size; i++)
        snprintf(out + 2 * i, 3, "%02x", bytes[i]);
}

int text_compare_items(const void *left, const void *right)
{
    return text_compare(*(const char *const *)left, *(const char *const *)right);
}
