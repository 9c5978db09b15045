#include "formats/settings.h"

#include <string.h>

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"

static bool read_byte_order(struct settings *settings, const char *value)
{
    bool big = strcmp(value, "big") == 0;
    settings->byte_order = big ? ORDER_BIG : ORDER_LITTLE;
    return big || strcmp(value, "little") == 0;
}

static bool read_address_bytes(struct settings *settings, const char *value)
{
    settings->address_bytes = value[0] == '8' ? 8 : 4;
    return strcmp(value, "4") == 0 || strcmp(value, "8") == 0;
}

static bool read_clock(struct settings *settings, const char *value)
{
    return text_to_decimal(value, strlen(value), &settings->clock_hz) && settings->clock_hz > 0 &&
           settings->clock_hz <= MAX_CLOCK_HZ;
}

static const struct {
    const char *key, *expected;
    bool (*read)(struct settings *settings, const char *value);
} keys[] = {
    {"byte_order", "big or little", read_byte_order},
    {"address_bytes", "4 or 8", read_address_bytes},
    {"clock_hz", "a whole number of ticks a second, up to 18000000000", read_clock},
};

static enum profio_status read_pair(struct settings *settings, const char *pair,
                                    struct profio_error *error)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *value = text_pair_match(pair, keys[i].key);
        if (value && keys[i].read(settings, value))
            return PROFIO_OK;
        if (value)
            return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "setting '%s': the value must be %s",
                        pair, keys[i].expected);
    }
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                "unknown setting '%s'; the keys are byte_order, address_bytes and clock_hz", pair);
}

enum profio_status settings_read(struct settings *settings, const char *const *pairs,
                                 struct profio_error *error)
{
    enum profio_status status = options_check_pairs(pairs, "setting", "KEY=VALUE", error);
    for (; status == PROFIO_OK && pairs && *pairs; pairs++)
        status = read_pair(settings, *pairs, error);
    return status;
}
