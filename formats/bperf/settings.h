/* The indexes and the choices of bperf's own settings, whose table is in bperf.c. */
#ifndef FORMATS_BPERF_SETTINGS_H
#define FORMATS_BPERF_SETTINGS_H

#include "formats/core/settings.h"

enum bperf_setting {
    BPERF_SET_FORM,
    BPERF_SET_CORE,
    BPERF_SET_MODE,
    BPERF_SET_ABI,
    BPERF_SET_VARIANT,
    BPERF_SET_COUNTERS,
    BPERF_SET_STACK_GAP
};

enum bperf_form {
    FORM_TABLE = 1,
    FORM_SNAPSHOTS,
    FORM_PAIRS
};

enum bperf_abi {
    ABI_O32 = 1,
    ABI_N32,
    ABI_N64
};

enum bperf_variant {
    VARIANT_SINGLE = 1,
    VARIANT_THREADED
};

/* Returns 0 if neither `abi` nor `address_bytes` was given. */
static inline unsigned bperf_address_bytes(const struct settings *settings)
{
    uint64_t abi = settings->own[BPERF_SET_ABI].number;
    return !abi ? settings->address_bytes : abi == ABI_N64 ? 8 : 4;
}

#endif
