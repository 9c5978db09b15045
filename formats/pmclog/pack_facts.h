/* What pmcpack has asked the target, in a text file beside the log. shims/freebsd/README.md has its
 * layout. */
#ifndef FORMATS_PMCLOG_PACK_FACTS_H
#define FORMATS_PMCLOG_PACK_FACTS_H

#include "formats/core/source.h"

/* Zeroed, it knows nothing. */
struct pack_facts {
    const char *release;
    struct table event_names; /* a pmcid, to its name; or to NULL if it had several */
};

/* A log may have no such file. In a pack, the files that it lists must have their checksums from
 * then on. */
enum profio_status pack_facts_read(struct pack_facts *facts, struct source *source,
                                   struct profio_error *error);

void pack_facts_free(struct pack_facts *facts);

#endif
