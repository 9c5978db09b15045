/* What a reader of named stacks tells a profile, beyond its records. The `pcs` of its samples are
 * indexes into the tables' locations. */
#ifndef NAMED_RECORDS_H
#define NAMED_RECORDS_H

#include "named/runs.h"
#include "named/tables.h"

struct saved_load {
    int64_t cpu, tid;
    struct load load;
};

/* What a capture had of an event, and its saved samples do not show. */
struct saved_run {
    uint64_t filtered; /* samples */
    int64_t first_sample_ns;
    bool is_selected, has_chains;
    const struct saved_load *loads; /* of the filtered samples */
    size_t load_count;
};

struct saved_capture {
    struct capture_checksum checksum;
    struct time_window window;
    const struct saved_run *runs; /* by the reader's index of the event */
    const struct loss *losses;
    size_t loss_count;
    const char *const *filters; /* "KEY=VALUE" */
    unsigned filtered_by;
    bool is_repaired; /* it was not saved with PROFIO_NO_REPAIR */
};

/* It describes the latest record, so a step may emit only one sample, reading or name. */
struct named_record {
    struct named_tables *tables;       /* NULL unless the reader is being read into a profile */
    const struct saved_capture *saved; /* NULL for other formats */
    const struct named_task *task;
    uint8_t ending, marks; /* of a sample's chain, as in struct stack_key */
    bool adds_nothing;     /* as in struct timed_reading */
};

#endif
