/* What the addresses of a sample mean, which depends on the machine and the version of hwpmc. */
#ifndef FORMATS_PMCLOG_SAMPLE_H
#define FORMATS_PMCLOG_SAMPLE_H

#include "formats/pmclog/log.h"

/* Stores the addresses in `pcs`, which has room for the longest record, and adds the registers of
 * an IBS sample to `details`. */
void pmclog_read_sample(const struct pmclog_log *log, const struct pmclog_entry *entry,
                        const struct pmclog_counter *counter, uint64_t *pcs,
                        struct detail_list *details, struct profio_sample *sample);

/* Warns if the kernel that wrote the log may have recorded wrong addresses. Returns false when
 * memory runs out. */
bool pmclog_warn_of_addresses(const struct pmclog_log *log);

#endif
