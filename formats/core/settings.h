/* What a file does not say itself: the user gives it with --set, or a container holds it. */
#ifndef FORMATS_CORE_SETTINGS_H
#define FORMATS_CORE_SETTINGS_H

#include <profio/common.h>

/* The fastest clock whose ticks convert to nanoseconds within 64 bits. */
#define MAX_CLOCK_HZ 18000000000u

enum byte_order {
    ORDER_UNKNOWN,
    ORDER_LITTLE,
    ORDER_BIG
};

enum form {
    FORM_UNKNOWN,
    FORM_DUMP,
    FORM_STREAM,
    FORM_BLOCK,
    FORM_AREA,
    FORM_DRAIN,
    FORM_TABLE,
    FORM_SNAPSHOTS,
    FORM_PAIRS
};

enum run_state {
    STATE_UNKNOWN,
    STATE_RUNNING,
    STATE_STOPPED
};

enum variant {
    VARIANT_UNKNOWN,
    VARIANT_SINGLE,
    VARIANT_THREADED
};

/* Zero: nothing is known. */
struct settings {
    enum byte_order byte_order;
    enum form form;
    enum run_state state;
    enum variant variant;
    unsigned address_bytes;
    uint64_t clock_hz, stack_gap;
    const char *core, *mode, *request;
    bool has_counters, has_cpu;
    uint64_t counters, cpu;
};

/* Reads a list of "KEY=VALUE", which must outlive the settings. */
enum profio_status settings_read(struct settings *settings, const char *const *pairs,
                                 struct profio_error *error);

/* The same for one fact of a container, which never names a file. Other keys are ignored. False if
 * the value is bad. */
bool settings_read_fact(struct settings *settings, const char *fact);

const char *form_name(enum form form);

static inline const char *byte_order_name(bool big_endian)
{
    return big_endian ? "big" : "little";
}

static inline bool settings_allow_order(const struct settings *settings, bool big_endian)
{
    return settings->byte_order != (big_endian ? ORDER_LITTLE : ORDER_BIG);
}

static inline bool settings_allow_form(const struct settings *settings, enum form form)
{
    return settings->form == FORM_UNKNOWN || settings->form == form;
}

#endif
