/* Mappings whose extent the capture gives. Their files are not touched until a sample lands in
 * them. The first two functions return false when memory runs out. */
#ifndef FOLD_LAZY_MAPPINGS_H
#define FOLD_LAZY_MAPPINGS_H

#include "fold/images.h"

bool lazy_mapping_add(struct images *images, struct space *space,
                      const struct profio_record *record, enum image_role role);

/* Gives the part of a lazy mapping that holds a process's `address`, with no image if that is no
 * code. */
bool lazy_mapping_resolve(struct images *images, const struct mapping *mapping, int64_t pid,
                          uint64_t address, struct mapping *part);

/* For a resolved mapping: whether what runs at that address must be code of its file. */
bool lazy_mapping_expects_code(const struct mapping *mapping, uint64_t address);

/* For a resolved mapping: whether it holds any of its file's code. */
bool lazy_mapping_has_code(const struct mapping *mapping);

#endif
