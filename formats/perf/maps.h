/* Mappings, and the build ids that belong to them. */
#ifndef FORMATS_PERF_MAPS_H
#define FORMATS_PERF_MAPS_H

#include "formats/perf/events.h"

struct perf_module {
    uint64_t start;
};

struct perf_maps {
    struct table files;       /* a path, to what is known of it */
    struct table generations; /* a path and an inode, to the latest file that had both */
    struct profio_map kernel;
    VECTOR(struct perf_module) modules; /* sorted once the scan is over */
    bool has_wide_addresses, are_cut;
    char path[4096 + 32], build_id[2 * BUILD_ID_ROOM + 1]; /* of the latest record */
};

/* These two are for the scan. */
bool perf_note_build_id(struct perf *perf, struct perf_record *record);
bool perf_note_mapping(struct perf *perf, struct perf_record *record,
                       const struct perf_origin *origin);

/* Call once the scan is over. */
void perf_sort_modules(struct perf_maps *maps);

/* Emits the kernel's mapping, whether or not the file has a record of it. It must come before all
 * others. */
bool perf_emit_kernel(struct perf *perf);

/* Translates an MMAP, MMAP2 or KSYMBOL record, whose origin has been taken off. */
bool perf_translate_mapping(struct perf *perf, const struct perf_record *record,
                            struct perf_origin origin);

void perf_maps_free(struct perf_maps *maps);

#endif
