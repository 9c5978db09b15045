#ifndef FORMATS_PERF_HEADER_H
#define FORMATS_PERF_HEADER_H

#include "formats/perf/perf.h"

/* Whether the magic number of any version and byte order stands there. */
bool perf_starts_at(struct bytes bytes, size_t offset);

/* Reads the header, with the events and features that it leads to, and adds the file's data. */
enum profio_status perf_read_header(struct perf *perf, struct profio_error *error);

/* Reads a feature, from the header or from a record. */
bool perf_read_feature(struct perf *perf, uint64_t feature, struct cursor *content);

#endif
