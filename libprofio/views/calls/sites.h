/* The place from which one frame of a stack was called. */
#ifndef VIEWS_CALLS_SITES_H
#define VIEWS_CALLS_SITES_H

#include <profio/calls.h>

#include "model/profile.h"

struct site_place {
    enum profio_site_kind kind;
    uint32_t caller, location; /* each may be NO_ID */
    struct source_line line;
};

/* What tells the sites of one callee apart, as the key of a table. */
struct site_key {
    uint64_t file;
    uint32_t callee, caller, location, line, kind, padding;
};

/* For a frame whose own location shows its site: an inlined or traced call, or a sampled address of
 * an event without callers. False for any other. */
bool site_within(const struct profio_profile *profile, bool has_callers, uint32_t location,
                 const struct frame *frame, struct site_place *place);

/* The site of all other frames is in the next location of the stack. False if that stands for
 * missing callers. */
bool site_in_caller(const struct profio_profile *profile, uint32_t location,
                    struct site_place *place);

struct site_key site_key_of(uint32_t callee, struct site_place place);

/* It has no callee or amount yet. */
struct profio_site site_describe(const struct profio_profile *profile, struct site_place place);

#endif
