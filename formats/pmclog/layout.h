/* The framing of pmclog records. docs/pmclog.md describes the format's quirks. */
#ifndef FORMATS_PMCLOG_LAYOUT_H
#define FORMATS_PMCLOG_LAYOUT_H

#include "base/cursor.h"

enum pmclog_family {
    FAMILY_A, /* versions 1 to 3: a 12-byte header with the wall clock */
    FAMILY_B  /* versions 9 and up: a 16-byte header with the cycle counter */
};

struct pmclog_layout {
    bool big_endian;
    enum pmclog_family family;
    unsigned major;
    unsigned address_bytes; /* as written */
    /* As counted in record lengths. Old powerpc64 kernels write 4 bytes and count 8. */
    unsigned address_room;
};

/* Family B's numbers. Family A's types 0 to 3 are mapped onto these. */
enum pmclog_type {
    PMCLOG_UNKNOWN,
    PMCLOG_CLOSELOG,
    PMCLOG_DROPNOTIFY,
    PMCLOG_INITIALIZE,
    PMCLOG_PCSAMPLE,
    PMCLOG_PMCALLOCATE,
    PMCLOG_PMCATTACH,
    PMCLOG_PMCDETACH,
    PMCLOG_PROCCSW,
    PMCLOG_PROCEXEC,
    PMCLOG_PROCEXIT,
    PMCLOG_PROCFORK,
    PMCLOG_SYSEXIT,
    PMCLOG_USERDATA,
    PMCLOG_MAP_IN,
    PMCLOG_MAP_OUT,
    PMCLOG_CALLCHAIN,
    PMCLOG_PMCALLOCATEDYN,
    PMCLOG_THR_CREATE,
    PMCLOG_THR_EXIT,
    PMCLOG_PROC_CREATE,
    PMCLOG_MAPPINGCHANGE,
    PMCLOG_TYPE_COUNT
};

struct pmclog_header {
    enum pmclog_type type;
    unsigned type_number;
    size_t length;
};

enum {
    PMCLOG_MAGIC = 0xee,
    PMCLOG_HIGHEST_LIKELY_MAJOR = 31,
    PMCLOG_LONGEST_RECORD = 0xfffc,
    PMCLOG_LONGEST_KNOWN_RECORD = 4128,
    PMCLOG_LONGEST_PATH = 1024
};

static inline size_t pmclog_header_size(enum pmclog_family family)
{
    return family == FAMILY_A ? 12 : 16;
}

static inline enum pmclog_type pmclog_type_of(enum pmclog_family family, unsigned number)
{
    if (family == FAMILY_B)
        return number > PMCLOG_PROC_CREATE || number == PMCLOG_PCSAMPLE ? PMCLOG_UNKNOWN
                                                                        : (enum pmclog_type)number;
    if (number <= 3)
        return number == 3 ? PMCLOG_MAPPINGCHANGE : (enum pmclog_type)(number + 1);
    return number > PMCLOG_PMCALLOCATEDYN ? PMCLOG_UNKNOWN : (enum pmclog_type)number;
}

/* Whether a record header stands at `offset`. The record may still run past the end. */
static inline bool pmclog_read_header(const struct pmclog_layout *layout, struct bytes bytes,
                                      size_t offset, struct pmclog_header *header)
{
    struct cursor cursor = cursor_at(bytes, offset, layout->big_endian);
    uint32_t word = cursor_u32(&cursor);
    header->type_number = word >> 16 & 0xff;
    header->type = pmclog_type_of(layout->family, header->type_number);
    header->length = word & 0xffff;
    return word >> 24 == PMCLOG_MAGIC && header->length % 4 == 0 &&
           header->length >= pmclog_header_size(layout->family);
}

/* Whether a kernel could have given a record of this type this length. Stricter than reading
 * needs, so that it can tell records from noise. */
bool pmclog_length_is_usual(enum pmclog_family family, const struct pmclog_header *header);

/* Whether a log starts at `offset`, in either byte order: an INITIALIZE of any version, or the
 * preamble of `pmc record`. */
bool pmclog_starts_log(struct bytes bytes, size_t offset);

/* Tells byte order, family and version from an INITIALIZE at `offset`, which may be cut. */
bool pmclog_read_initialize(struct bytes bytes, size_t offset, struct pmclog_layout *layout,
                            uint32_t *version);

/* Whether the preamble starts at `offset`, and in which byte order. */
bool pmclog_starts_preamble(struct bytes bytes, size_t offset, bool *big_endian);

/* Whether another record or a log starts inside the record from `offset` to `end`. */
bool pmclog_hides_records(const struct pmclog_layout *layout, struct bytes bytes, size_t offset,
                          size_t end);

/* The first offset from `start` and below `limit` where reading can go on, or `limit`. */
size_t pmclog_resume(const struct pmclog_layout *layout, struct bytes bytes, size_t start,
                     size_t limit);

#endif
