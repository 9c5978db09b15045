/* Settings are what a file does not say itself. The user gives them as "KEY=VALUE", or a container
 * holds them. A few are common to all formats, and each format declares its own in a table. */
#ifndef FORMATS_CORE_SETTINGS_H
#define FORMATS_CORE_SETTINGS_H

#include <profio/reader.h>

/* The fastest clock whose ticks convert to nanoseconds within 64 bits. */
#define MAX_CLOCK_HZ 18000000000u

enum {
    MAX_OWN_SETTINGS = 8 /* in one format's table */
};

enum setting_kind {
    SETTING_CHOICE, /* one of the words that `about.values` lists, separated by '|' */
    SETTING_NUMBER, /* a decimal number from `min` to `max` */
    SETTING_NAME,
    SETTING_FILE /* the path of a further input, which only the user may give */
};

/* A table of these ends with a row that has no key. */
struct setting {
    struct profio_setting about;
    const char *expected; /* completes the message "the value must be ..." */
    uint64_t min, max;
    enum setting_kind kind;
    bool applies_to_containers; /* the user may give it for a container too */
};

struct setting_value {
    const char *text; /* NULL if the setting was not given */
    uint64_t number;  /* a number's value, or a choice's position counted from 1; otherwise 0 */
};

enum byte_order {
    ORDER_UNKNOWN,
    ORDER_BIG,
    ORDER_LITTLE
};

/* The settings of one format. A field is zero if it was not given. */
struct settings {
    enum byte_order byte_order;
    unsigned address_bytes;
    uint64_t clock_hz;
    struct setting_value own[MAX_OWN_SETTINGS]; /* in the order of the format's table */
};

enum setting_origin {
    FROM_USER,
    FROM_USER_FOR_CONTAINER,
    FROM_CONTAINER
};

extern const struct setting common_settings[];

/* Returns the row for the key of `pair`, or NULL. `table` may be NULL. */
const struct setting *setting_find(const struct setting *table, const char *pair);

/* Returns false if the setting does not accept the value of `pair`. */
bool setting_parse(const struct setting *setting, const char *pair, struct setting_value *value);

/* Stores the value of `pair`, which must outlive the settings. `own` is the format's table. A key
 * that the format lacks, or that may not come from `origin`, is ignored. Returns false if the value
 * is bad. */
bool settings_store(struct settings *settings, const struct setting *own, const char *pair,
                    enum setting_origin origin);

static inline const char *byte_order_name(bool big_endian)
{
    return big_endian ? "big" : "little";
}

static inline bool settings_allow_order(const struct settings *settings, bool big_endian)
{
    return settings->byte_order != (big_endian ? ORDER_LITTLE : ORDER_BIG);
}

/* Whether the setting was not given, or has this choice. */
static inline bool setting_allows(struct setting_value value, unsigned choice)
{
    return !value.text || value.number == choice;
}

#endif
