/* Works out what a log does not state: its address size, and its version when the start is lost. */
#ifndef FORMATS_PMCLOG_SURVEY_H
#define FORMATS_PMCLOG_SURVEY_H

#include "formats/pmclog/layout.h"

/* Completes `layout`, of which byte order and family are set and `major` may be 0, from the records
 * at `offset`. `address_bytes` is the user's choice, or 0. */
void pmclog_survey(struct bytes bytes, size_t offset, unsigned address_bytes,
                   struct pmclog_layout *layout);

#endif
