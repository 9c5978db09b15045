/* AMD's instruction-based sampling, whose registers come with a multipart call chain. */
#ifndef FORMATS_PMCLOG_IBS_H
#define FORMATS_PMCLOG_IBS_H

#include "base/details.h"
#include "formats/pmclog/entry.h"

/* Lists the registers that the record holds. Returns whether they name the sampled instruction,
 * and then sets `pc`. */
bool pmclog_read_ibs(const struct pmclog_entry *entry, struct detail_list *details, uint64_t *pc);

#endif
