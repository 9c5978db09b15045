/* Decodes one pmclog record into its fields, whatever the version, byte order and word size. */
#ifndef FORMATS_PMCLOG_ENTRY_H
#define FORMATS_PMCLOG_ENTRY_H

#include "formats/pmclog/layout.h"

enum {
    PMCLOG_KERNEL_PID = -1,
    PMCLOG_USER_MODE = 1, /* in cpuflags */
    PMCLOG_MULTIPART = 2,
    PMCLOG_MAPPING_INSERTED = 1, /* the flags of a MAPPINGCHANGE */
    PMCLOG_MAPPING_DELETED = 2,
    PMCLOG_LONGEST_NAME = 64
};

/* Only the fields of the record's type are set. Pointers lead into the record. */
struct pmclog_entry {
    struct pmclog_header header;
    uint32_t seconds, nanoseconds; /* family A; the nanoseconds are masked to 28 bits */
    uint64_t counter;              /* family B */

    int32_t pid, tid, child;
    uint32_t pmcid;
    uint32_t flags; /* of the allocation or the process, or a call chain's cpuflags */
    uint32_t event;
    uint64_t value; /* a count, a rate, user data or the number of lost samples */
    /* Set for a record that lacks the later fields: an early PCSAMPLE or PROCEXEC, or a bare
     * DROPNOTIFY. */
    bool short_form;
    uint64_t start, end; /* also an exec's entry, or its base and dyn */
    unsigned page_shift;
    uint32_t cpu;
    const char *path;
    char name[PMCLOG_LONGEST_NAME + 1]; /* of an event, process or thread, or the cpuid */

    struct cursor pcs; /* for pmclog_read_chain */
    size_t depth;
    struct cursor ibs_fetch, ibs_op; /* empty unless the chain has that part */

    uint32_t version, cpu_type;
    uint64_t clock_hz, wall_seconds, wall_nanoseconds;
};

/* Returns false if no whole, well-formed record stands at `offset`. */
bool pmclog_decode(const struct pmclog_layout *layout, struct bytes bytes, size_t offset,
                   struct pmclog_entry *entry);

/* Reads a 64-bit value, which is two 32-bit words with the low one first, even on big-endian
 * machines. */
static inline uint64_t pmclog_read_wide(struct cursor *cursor)
{
    uint64_t low = cursor_u32(cursor);
    return (uint64_t)cursor_u32(cursor) << 32 | low;
}

static inline uint64_t pmclog_read_address(const struct pmclog_layout *layout,
                                           struct cursor *cursor)
{
    return layout->address_bytes == 8 ? pmclog_read_wide(cursor) : cursor_u32(cursor);
}

/* Fills `pcs` with the `depth` addresses of a sample. */
void pmclog_read_chain(const struct pmclog_layout *layout, const struct pmclog_entry *entry,
                       uint64_t *pcs);

/* Copies a field of `size` bytes, at most PMCLOG_LONGEST_NAME, that need not end in a NUL. */
void pmclog_read_name(struct cursor *cursor, size_t size, char name[PMCLOG_LONGEST_NAME + 1]);

/* How many bytes of `record` are left after a path at `offset` and its padding; -1 if no path
 * stands there. */
int pmclog_bytes_after_path(struct bytes record, size_t offset);

/* Whether a version 1 PROCEXEC has the early form, with only a pid and a path. */
bool pmclog_exec_is_early(struct bytes record);

#endif
