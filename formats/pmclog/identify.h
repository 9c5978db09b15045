/* Finds a log's first record, and tells its byte order, family and version. */
#ifndef FORMATS_PMCLOG_IDENTIFY_H
#define FORMATS_PMCLOG_IDENTIFY_H

#include "formats/core/format.h"
#include "formats/pmclog/entry.h"

/* What the preamble of `pmc record` says; zeros otherwise. */
struct pmclog_preamble {
    unsigned machine;
    char cpu_model[PMCLOG_LONGEST_NAME + 1];
    char os_release[PMCLOG_LONGEST_NAME + 1];
    char kernel_build_id[PMCLOG_LONGEST_NAME + 1];
    char event[PMCLOG_LONGEST_NAME + 1];
};

struct pmclog_identity {
    struct pmclog_layout layout; /* for pmclog_survey to complete */
    struct pmclog_preamble preamble;
    size_t preamble_end; /* where the first record ought to be */
    size_t first_record; /* where it is */
    bool has_initialize;
};

enum confidence pmclog_probe(struct bytes bytes, const struct settings *settings);

/* Identifies the log that starts at `offset`. */
enum profio_status pmclog_identify(const struct source *source, size_t offset,
                                   struct pmclog_identity *identity, struct profio_error *error);

#endif
