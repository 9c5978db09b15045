/* The fields of profile.proto, with their wire types. */
#ifndef FORMATS_PPROF_FIELDS_H
#define FORMATS_PPROF_FIELDS_H

#include "base/pprof_fields.h"
#include "formats/pprof/wire.h"

/* Whether a field of the profile itself has the right wire type. An unknown one may have any. */
static inline bool pprof_field_has_its_type(const struct wire_field *field)
{
    if (field->number > PROFILE_DEFAULT_SAMPLE_TYPE)
        return true;
    if (field->number == PROFILE_COMMENT)
        return field->type == WIRE_NUMBER || field->type == WIRE_BYTES;
    bool has_bytes = field->number <= PROFILE_STRING || field->number == PROFILE_PERIOD_TYPE;
    return field->type == (has_bytes ? WIRE_BYTES : WIRE_NUMBER);
}

#endif
