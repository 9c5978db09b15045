/* Reads a bprofile table, bare or in a container. */
#ifndef FORMATS_BPERF_TABLE_H
#define FORMATS_BPERF_TABLE_H

#include "formats/bperf/stacks.h"
#include "formats/bperf/trace.h"

/*  A bare table is read as one chunk. */
struct bperf_table {
    struct bperf_trace trace;
    struct bperf_stacks stacks;
    struct chunk bare;
    const struct chunk *chunks, *next, *end;
    struct bytes entries; /* what is left of the current chunk's */
    bool is_full;
    bool is_emitting_sums;
};

enum profio_status bperf_table_open(struct bperf_table *table, struct source *source,
                                    const struct bperf_core *core, const struct bperf_counter *mode,
                                    struct profio_error *error);
enum profio_status bperf_table_step(struct bperf_table *table, struct profio_error *error);
void bperf_table_free(struct bperf_table *table);

#endif
