/* The warnings of one handle. A zeroed list is empty. */
#ifndef BASE_WARNINGS_H
#define BASE_WARNINGS_H

#include "base/details.h"
#include "base/vector.h"

enum severity {
    NOTICE,
    SEVERE
};

/* When a profile got a warning, which says whether it is saved and when it is given again. */
enum warning_stage {
    STAGE_DERIVED, /* it follows from the profile's tables, and is not saved */
    STAGE_READING,
    STAGE_NAMING,
    STAGE_LINES,
    STAGE_LISTING
};

struct warnings {
    enum warning_stage stage; /* that new ones get; with STAGE_DERIVED a copy keeps its own */
    VECTOR(const void *) list;
    struct arena arena;
};

/* Those that add a warning return false when memory runs out. */

/* `details` may be NULL. */
MUST_CHECK bool warnings_add(struct warnings *warnings, const char *code, enum severity severity,
                             const struct detail_list *details, const char *format, ...)
    PRINTF_LIKE(5, 6);

/* Warns that `skipped` bytes at `offset` could not be read. */
MUST_CHECK bool warnings_add_damage(struct warnings *warnings, const char *code, const char *file,
                                    uint64_t offset, uint64_t skipped, const char *cause);

MUST_CHECK bool warnings_put(struct warnings *warnings, const struct profio_warning *warning,
                             enum warning_stage stage);

/* These two are for a warning that is in a list. */
MUST_CHECK bool warnings_copy(struct warnings *warnings, const struct profio_warning *warning);
enum warning_stage warning_stage(const struct profio_warning *warning);

/* Copies those of `source` from the index `first` on. */
MUST_CHECK bool warnings_copy_from(struct warnings *warnings, const struct warnings *source,
                                   size_t first);

/* Returns NULL past the last. */
const struct profio_warning *warnings_at(const struct warnings *warnings, size_t index);

void warnings_free(struct warnings *warnings);

#endif
