/* Decodes mappings, and emits those that raw addresses need. A profile of several processes has
 * mappings that overlap, and all of them share one address space here. So a mapping is emitted just
 * ahead of a sample that needs it, and again if another has covered it since. */
#ifndef FORMATS_PPROF_MAPPINGS_H
#define FORMATS_PPROF_MAPPINGS_H

#include "formats/pprof/file.h"

enum {
    MOST_IN_PLACE = 256
};

/* The emitted mappings that are known to be whole. They do not overlap. */
struct pprof_space {
    struct pprof_mapping *mappings[MOST_IN_PLACE];
    size_t count;
};

/* `offset` is that of the location that has the id. */
enum profio_status pprof_find_mapping(struct pprof_file *file, uint64_t id, size_t offset,
                                      struct pprof_mapping **mapping, struct profio_error *error);

/* Whether it is that of a kernel or a module. */
bool pprof_mapping_is_kernels(const struct pprof_mapping *mapping);

/* What to give pprof_charge for one use of its names. */
static inline uint64_t pprof_mapping_work(const struct pprof_mapping *mapping)
{
    return (mapping->path.length + mapping->build_id.length) / NAME_BYTES_PER_WORK;
}

/* Puts the mapping, which must have a path, in place for the sample at `offset`. `is_in_place`
 * stays false if it would cover another that this sample needs. */
enum profio_status pprof_place_mapping(struct pprof_space *space, struct pprof_file *file,
                                       struct pprof_mapping *mapping, size_t offset,
                                       struct profio_error *error);

#endif
