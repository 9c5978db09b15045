/* Turns decoded pmclog records into records of the event model. */
#ifndef FORMATS_PMCLOG_TRANSLATE_H
#define FORMATS_PMCLOG_TRANSLATE_H

#include "formats/pmclog/log.h"

/* The storage behind the pointers of the records that one pmclog record gave. */
struct pmclog_storage {
    struct pmclog_entry entry;
    struct detail_list details;
    char version[16];
    uint64_t pcs[PMCLOG_LONGEST_RECORD / 4];
};

/* Each emits records, and replaces the batch's contents. The first returns false when memory runs
 * out. */
bool pmclog_translate_start(const struct pmclog_log *log, struct pmclog_storage *storage);
enum profio_status pmclog_translate(struct pmclog_log *log, const struct merged_record *record,
                                    struct pmclog_storage *storage, struct profio_error *error);

#endif
