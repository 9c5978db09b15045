#ifndef FORMATS_CORE_MEASURES_H
#define FORMATS_CORE_MEASURES_H

#include <profio/record.h>

/* Sets the event's measure if `name`, in either case, is in measures.tsv. */
bool measure_by_name(struct profio_event *event, const char *name);

#endif
