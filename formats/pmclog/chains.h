/* The fast path of the scan. Nearly all records of a log are plain call chains: they have one part,
 * are followed by a header and hide no other record. That depends only on a record's own bytes. */
#ifndef FORMATS_PMCLOG_CHAINS_H
#define FORMATS_PMCLOG_CHAINS_H

#include "formats/order/run_search.h"
#include "formats/pmclog/log.h"

struct run_search pmclog_search_chains(const struct pmclog_log *log);

/* Adds the runs from `offset` on to the log's merge, and moves `offset` to their end. Returns false
 * when memory runs out. */
bool pmclog_take_chains(struct pmclog_log *log, struct run_search *search, size_t *offset);

#endif
