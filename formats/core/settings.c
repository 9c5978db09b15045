#include "formats/core/settings.h"

#include "base/text.h"

enum {
    SET_BYTE_ORDER,
    SET_CLOCK_HZ,
    SET_ADDRESS_BYTES
};

const struct setting common_settings[] = {
    [SET_BYTE_ORDER] = {{"byte_order", "big|little"}, "big or little", .kind = SETTING_CHOICE},
    [SET_CLOCK_HZ] = {{"clock_hz", "N"},
                      "a whole number of ticks a second, up to 18000000000",
                      .kind = SETTING_NUMBER,
                      .min = 1,
                      .max = MAX_CLOCK_HZ,
                      .applies_to_containers = true},
    [SET_ADDRESS_BYTES] = {{"address_bytes", "4|8"}, "4 or 8", .kind = SETTING_CHOICE},
    {.about.key = NULL}};

const struct setting *setting_find(const struct setting *table, const char *pair)
{
    for (; table && table->about.key; table++)
        if (text_pair_match(pair, table->about.key))
            return table;
    return NULL;
}

/* Returns the position of `word` in a list such as "a|b|c", counted from 1, or 0 if it is absent.
 */
static unsigned position_among(const char *word, const char *choices)
{
    for (unsigned position = 1; *choices; position++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(word) && memcmp(choices, word, length) == 0)
            return position;
        choices += length + (choices[length] == '|');
    }
    return 0;
}

bool setting_parse(const struct setting *setting, const char *pair, struct setting_value *value)
{
    *value = (struct setting_value){text_pair_value(pair), 0};
    if (setting->kind == SETTING_CHOICE)
        return (value->number = position_among(value->text, setting->about.values)) != 0;
    if (setting->kind == SETTING_NUMBER)
        return text_to_decimal(value->text, strlen(value->text), &value->number) &&
               value->number >= setting->min && value->number <= setting->max;
    return value->text[0] != '\0';
}

bool settings_store(struct settings *settings, const struct setting *own, const char *pair,
                    enum setting_origin origin)
{
    const struct setting *common = setting_find(common_settings, pair);
    const struct setting *setting = common ? common : setting_find(own, pair);
    if (!setting || (origin == FROM_CONTAINER && setting->kind == SETTING_FILE) ||
        (origin == FROM_USER_FOR_CONTAINER && !setting->applies_to_containers))
        return true;
    struct setting_value value;
    if (!setting_parse(setting, pair, &value))
        return false;
    if (!common)
        settings->own[setting - own] = value;
    else if (common == &common_settings[SET_BYTE_ORDER])
        settings->byte_order = (enum byte_order)value.number;
    else if (common == &common_settings[SET_CLOCK_HZ])
        settings->clock_hz = value.number;
    else
        settings->address_bytes = 4 * (unsigned)value.number;
    return true;
}
