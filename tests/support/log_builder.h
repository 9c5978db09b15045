/* Writes pmclogs from the documented layouts, sharing no code with the reader. */
#ifndef TESTS_LOG_BUILDER_H
#define TESTS_LOG_BUILDER_H

#include "tests/support/support.h"

enum {
    CPU_K7 = 0,
    CPU_K8 = 1,
    CPU_SILVERMONT = 0x92,
    CPU_MIPS_24K = 0x200,
    CPU_OCTEON = 0x201,
    CPU_GENERIC = 0x400,
    CPU_CORTEX_A9 = 0x503,
    CPU_CORTEX_A76 = 0x602,
    KERNEL = -1, /* as a pid */
    USER_MODE = 1,
    KERNEL_MODE = 0
};

/* Set the first four fields, and perhaps the next six, then call log_start. */
struct log {
    unsigned major;
    bool big_endian;
    unsigned address_bytes;
    uint32_t cpu_type;
    uint64_t clock_hz;
    const char *cpuid;
    uint64_t time; /* of the next record: the cycle counter, or nanoseconds since 1970 */
    unsigned minor;
    const char *build_id; /* starts the log with the preamble of `pmc record` */
    unsigned machine;     /* in that preamble */

    uint32_t pmcid; /* for samples; set by each allocation */
    int32_t tid;
    uint32_t cpu;
    uint8_t *data;
    size_t size, record_start;
};

void log_start(struct log *log);

/* A little-endian 64-bit log at 1 GHz, from no particular processor. */
struct log log_without_events(unsigned major);

/* The same, sampling CLOCK.HARD. */
struct log clock_log(unsigned major);

/* The same for one command, and not the whole system, in version 10. */
struct log command_clock_log(uint64_t period);

uint32_t log_pmcid(const struct log *log, uint32_t cpu, uint32_t mode, uint32_t class_number,
                   uint32_t row);

/* A `name` makes it a PMCALLOCATEDYN. */
void log_allocate(struct log *log, uint32_t pmcid, uint32_t event, uint32_t flags, uint64_t rate,
                  const char *name);

/* `entry` is the base in version 10, the one version to use `dyn`. */
void log_exec(struct log *log, int32_t pid, uint64_t entry, uint64_t dyn, const char *path);
void log_map(struct log *log, int32_t pid, uint64_t start, const char *path);
void log_unmap(struct log *log, int32_t pid, uint64_t start, uint64_t end);
void log_fork(struct log *log, int32_t parent, int32_t child);
void log_thread_name(struct log *log, int32_t pid, int32_t tid, const char *name);

/* The chain ends with 0. Version 1 keeps only its first address. */
void log_chain(struct log *log, int32_t pid, uint32_t mode, const uint64_t *pcs);
#define log_sample(log, pid, mode, ...)                                                            \
    log_chain(log, pid, mode, (const uint64_t[]){__VA_ARGS__, 0})

/* For other records. */
void log_open(struct log *log, unsigned type);
void log_word(struct log *log, uint32_t word);
void log_wide(struct log *log, uint64_t value);
void log_path(struct log *log, const char *path);
void log_close(struct log *log);

/* Writes $T/name. */
const char *log_save(const struct log *log, const char *name);

/* For a long log: moves what has been built to the end of $T/log. Closing a record does the same
 * when the builder is nearly full. */
void log_flush(struct log *log);

/* Reports on the log and picks `keys` from the rows of its first event. */
const char *log_rows(const struct log *log, const char *options, const char *keys);

#endif
