#include "formats/core/settings.h"

#include <string.h>

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"

static const char *const forms[] = {"dump",  "stream",    "block", "area", "drain",
                                    "table", "snapshots", "pairs", NULL};

const char *form_name(enum form form)
{
    return form == FORM_UNKNOWN ? NULL : forms[form - 1];
}

/* The place of `value` among the words, from 1; 0 if it is none of them. */
static unsigned choose(const char *value, const char *const *words)
{
    for (unsigned i = 0; words[i]; i++)
        if (strcmp(words[i], value) == 0)
            return i + 1;
    return 0;
}

#define CHOOSE(value, ...) choose(value, (const char *const[]){__VA_ARGS__, NULL})

static bool read_number(const char *value, uint64_t least, uint64_t most, uint64_t *number)
{
    return text_to_decimal(value, strlen(value), number) && *number >= least && *number <= most;
}

static bool read_byte_order(struct settings *settings, const char *value)
{
    return (settings->byte_order = CHOOSE(value, "little", "big")) != ORDER_UNKNOWN;
}

static bool read_address_bytes(struct settings *settings, const char *value)
{
    return (settings->address_bytes = 4 * CHOOSE(value, "4", "8")) != 0;
}

static bool read_abi(struct settings *settings, const char *value)
{
    unsigned abi = CHOOSE(value, "n64", "o32", "n32");
    settings->address_bytes = abi == 1 ? 8 : 4;
    return abi != 0;
}

static bool read_clock(struct settings *settings, const char *value)
{
    return read_number(value, 1, MAX_CLOCK_HZ, &settings->clock_hz);
}

static bool read_form(struct settings *settings, const char *value)
{
    return (settings->form = choose(value, forms)) != FORM_UNKNOWN;
}

static bool read_state(struct settings *settings, const char *value)
{
    return (settings->state = CHOOSE(value, "running", "stopped")) != STATE_UNKNOWN;
}

static bool read_request(struct settings *settings, const char *value)
{
    return *(settings->request = value);
}

static bool read_cpu(struct settings *settings, const char *value)
{
    return settings->has_cpu = read_number(value, 0, INT32_MAX, &settings->cpu);
}

static bool read_core(struct settings *settings, const char *value)
{
    return *(settings->core = value);
}

static bool read_mode(struct settings *settings, const char *value)
{
    return *(settings->mode = value);
}

static bool read_variant(struct settings *settings, const char *value)
{
    return (settings->variant = CHOOSE(value, "single", "threaded")) != VARIANT_UNKNOWN;
}

static bool read_counters(struct settings *settings, const char *value)
{
    return settings->has_counters = read_number(value, 0, 4, &settings->counters);
}

static bool read_stack_gap(struct settings *settings, const char *value)
{
    return read_number(value, 1, UINT64_MAX, &settings->stack_gap);
}

static const struct key {
    const char *name, *expected;
    bool (*read)(struct settings *settings, const char *value);
} keys[] = {
    {"byte_order", "big or little", read_byte_order},
    {"address_bytes", "4 or 8", read_address_bytes},
    {"clock_hz", "a whole number of ticks a second, up to 18000000000", read_clock},
    {"form",
     "dump or stream for sb1250; block, area or drain for xlr; table, snapshots or pairs for bperf",
     read_form},
    {"state", "running or stopped", read_state},
    {"request", "a file", read_request},
    {"cpu", "a core's number", read_cpu},
    {"core", "a name", read_core},
    {"mode", "a name", read_mode},
    {"abi", "o32, n32 or n64", read_abi},
    {"variant", "single or threaded", read_variant},
    {"counters", "from 0 to 4", read_counters},
    {"stack_gap", "a number of bytes", read_stack_gap},
};

static const struct key *find_key(const char *pair)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_pair_match(pair, keys[i].name))
            return &keys[i];
    return NULL;
}

static enum profio_status read_pair(struct settings *settings, const char *pair,
                                    struct profio_error *error)
{
    const struct key *key = find_key(pair);
    if (key && key->read(settings, text_pair_value(pair)))
        return PROFIO_OK;
    if (key)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "setting '%s': the value must be %s", pair,
                    key->expected);
    char known[256] = "";
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        text_append(known, sizeof known, ", ", "%s", keys[i].name);
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown setting '%s'; the keys are %s", pair,
                known);
}

enum profio_status settings_read(struct settings *settings, const char *const *pairs,
                                 struct profio_error *error)
{
    enum profio_status status = options_check_pairs(pairs, "setting", "KEY=VALUE", error);
    for (; status == PROFIO_OK && *pairs; pairs++)
        status = read_pair(settings, *pairs, error);
    return status;
}

bool settings_read_fact(struct settings *settings, const char *fact)
{
    const struct key *key = find_key(fact);
    return !key || key->read == read_request || key->read(settings, text_pair_value(fact));
}
