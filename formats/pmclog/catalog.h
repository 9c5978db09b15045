/* The names of hwpmc's processors and events, from cputypes.tsv and events.tsv. */
#ifndef FORMATS_PMCLOG_CATALOG_H
#define FORMATS_PMCLOG_CATALOG_H

#include "base/details.h"

/* Returns NULL if the number is not listed. */
const char *pmclog_cpu_name(uint32_t cpu_type);

/* Returns 4 or 8 if the processor determines the size of an address, and otherwise 0. */
unsigned pmclog_cpu_address_bytes(uint32_t cpu_type);

/* Returns the architecture as struct profio_capture names it, or NULL. `machine` is the number in
 * the preamble of `pmc record`, or 0. It decides if the processor is generic or unknown. */
const char *pmclog_architecture(uint32_t cpu_type, unsigned machine);
bool pmclog_is_arm64(uint32_t cpu_type, unsigned machine);

bool pmclog_cpu_is_x86(uint32_t cpu_type);

enum {
    PMCLOG_LONGEST_EVENT_NAME = 127
};

enum pmclog_numbering {
    NUMBERING_MAYBE_DENSE, /* that of the first versions, or else the next */
    NUMBERING_WITH_K7,
    NUMBERING_WITH_IBS /* in place of K7 */
};

/* Names an event and adds what is known of its hardware to `details`. Returns false if the number
 * has no fixed meaning. */
bool pmclog_describe_event(uint32_t number, enum pmclog_numbering numbering,
                           char name[PMCLOG_LONGEST_EVENT_NAME + 1], struct detail_list *details);

#endif
