/* Turns decoded pmclog records into records of the event model. */
#ifndef FORMATS_PMCLOG_TRANSLATE_H
#define FORMATS_PMCLOG_TRANSLATE_H

#include "formats/pmclog/log.h"

/* The records that one pmclog record gave, and the storage behind their pointers. */
struct pmclog_batch {
    struct profio_record records[4];
    size_t count, next;
    struct pmclog_entry entry;
    struct detail_list details;
    struct profio_capture capture;
    char version[16];
    uint64_t pcs[PMCLOG_LONGEST_RECORD / 4];
};

/* Each replaces the batch's records. */
void pmclog_translate_start(const struct pmclog_log *log, struct pmclog_batch *batch);
enum profio_status pmclog_translate(struct pmclog_log *log, size_t offset,
                                    struct pmclog_batch *batch, struct profio_error *error);

#endif
