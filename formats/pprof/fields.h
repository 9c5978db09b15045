/* The field numbers of profile.proto. */
#ifndef FORMATS_PPROF_FIELDS_H
#define FORMATS_PPROF_FIELDS_H

#include "formats/pprof/wire.h"

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_DROP_FRAMES,
    PROFILE_KEEP_FRAMES,
    PROFILE_TIME_NANOS,
    PROFILE_DURATION_NANOS,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_COMMENT,
    PROFILE_DEFAULT_SAMPLE_TYPE,

    TYPE_NAME = 1,
    TYPE_UNIT,

    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES,
    SAMPLE_LABEL,

    LABEL_KEY = 1,
    LABEL_TEXT,
    LABEL_NUMBER,
    LABEL_UNIT,

    ENTRY_ID = 1, /* of a mapping, a location or a function */

    MAPPING_START = 2,
    MAPPING_LIMIT,
    MAPPING_OFFSET,
    MAPPING_FILE,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,

    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS,
    LOCATION_LINE,

    LINE_FUNCTION = 1,
    LINE_NUMBER,

    FUNCTION_NAME = 2,
    FUNCTION_SYMBOL,
    FUNCTION_FILE,
    FUNCTION_FIRST_LINE
};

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
