/* The fast path of the scan. Nearly all records of a log are plain call chains: they have one part,
 * are followed by a header and hide no other record. That depends only on a record's own bytes, so
 * threads search for runs of them ahead of the scan, each from where a record seems to start. If
 * the scan arrives at the start of a run, it takes the whole run, with the same result as record by
 * record. */
#ifndef FORMATS_PMCLOG_CHAINS_H
#define FORMATS_PMCLOG_CHAINS_H

#include "formats/pmclog/log.h"

enum {
    MAX_PIECES = 8 /* of the file, at once */
};

struct pmclog_piece {
    size_t start, end;
    VECTOR(struct merge_stretch) runs; /* that start in it */
    bool result;                       /* of its search, which is false when memory runs out */
};

struct pmclog_chains {
    struct pmclog_log *log;
    struct pmclog_piece pieces[MAX_PIECES];
    size_t piece_count, next_piece, next_run;
    size_t end; /* of the last piece */
};

static inline struct pmclog_chains pmclog_chains_of(struct pmclog_log *log)
{
    return (struct pmclog_chains){.log = log, .end = log->identity.first_record};
}

/* Adds the runs from `offset` on to the log's merge, and moves `offset` to their end. Offsets must
 * not decrease from call to call. Returns false when memory runs out. */
bool pmclog_take_chains(struct pmclog_chains *chains, size_t *offset);

void pmclog_chains_free(struct pmclog_chains *chains);

#endif
