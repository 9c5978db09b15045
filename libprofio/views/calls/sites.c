#include "views/calls/sites.h"

static struct site_place place_at(const struct profio_profile *profile, enum profio_site_kind kind,
                                  uint32_t id)
{
    const struct location *location = profile_location(profile, id);
    return (struct site_place){kind, kind == PROFIO_SITE_SAMPLE ? NO_ID : location->function,
                               location_has_address(location) ? id : NO_ID,
                               location_line(profile, location)};
}

bool site_within(const struct profio_profile *profile, bool has_callers, uint32_t id,
                 const struct frame *frame, struct site_place *place)
{
    const struct location *location = profile_location(profile, id);
    const struct frame *around = frame_outer(frame);
    if (!has_callers && frame == location_frames(profile, location))
        *place = place_at(profile, PROFIO_SITE_SAMPLE, id);
    else if (has_callers && around)
        *place = (struct site_place){PROFIO_SITE_INLINED, around->function, NO_ID, around->line};
    else if (has_callers && location->call_site != NO_ID)
        *place = place_at(profile, PROFIO_SITE_CALL, location->call_site);
    else
        return false;
    return true;
}

bool site_in_caller(const struct profio_profile *profile, uint32_t id, struct site_place *place)
{
    const struct location *location = profile_location(profile, id);
    bool is_trap = location->kind == INTERRUPTED || location->follows_no_call;
    *place = location->kind == FUNCTION_START
                 ? (struct site_place){PROFIO_SITE_CALL, location->function, NO_ID, {0}}
                 : place_at(profile, is_trap ? PROFIO_SITE_TRAP : PROFIO_SITE_CALL, id);
    return location->kind != MISSING_CALLERS;
}

struct site_key site_key_of(uint32_t callee, struct site_place place)
{
    return (struct site_key){place.line.file ? (uintptr_t)place.line.file->identity : 0,
                             callee,
                             place.caller,
                             place.location,
                             place.line.number,
                             place.kind,
                             0};
}

struct profio_site site_describe(const struct profio_profile *profile, struct site_place place)
{
    struct profio_site site = {
        .caller = place.caller == NO_ID ? NULL : profile_function(profile, place.caller),
        .kind = place.kind,
        .file = source_line_path(place.line),
        .line = source_line_number(place.line)};
    if (place.location == NO_ID)
        return site;
    const struct location *location = profile_location(profile, place.location);
    const struct frame *innermost = &profile->shared.frames.items[location->first_frame];
    site.has_address = true;
    site.address = location->address;
    site.has_offset = location_function(profile, location)->has_address;
    site.offset =
        site.has_offset ? location->address - location_function(profile, location)->address : 0;
    if (!innermost->is_last && innermost->function != NO_ID)
        site.inlined_function = frame_function(profile, innermost)->name;
    return site;
}
