/* Works out the layout of a table, which records neither its build options nor its ABI. */
#ifndef FORMATS_BPERF_IDENTIFY_H
#define FORMATS_BPERF_IDENTIFY_H

#include "formats/bperf/entry.h"

enum confidence bperf_probe(struct bytes bytes, const struct settings *settings);

/* Whether the bytes pass for a table of any layout. */
bool bperf_may_be_table(struct bytes bytes);

/* Fails, with the settings that would fit, unless the bytes and the settings leave one layout. */
enum profio_status bperf_identify(const struct source *source, struct bperf_layout *layout,
                                  struct profio_error *error);

#endif
