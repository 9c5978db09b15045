#ifndef WRITERS_OUTPUT_FORMATS_H
#define WRITERS_OUTPUT_FORMATS_H

#include "writers/core/writer.h"

struct output_format {
    struct profio_export_format about;
    const struct result_writers *write;
    size_t needs; /* the flags of the profile for an export, as profile_check takes them */
};

/* NULL if there is none of that name. */
const struct output_format *output_format_find(const char *name);

/* Fails unless the profile has all that the export needs. */
enum profio_status output_format_check(const struct output_format *format,
                                       const struct export_job *job);

#endif
