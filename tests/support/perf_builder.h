/* Builds perf.data files from the layout in Linux's perf_event.h. It shares no names with the
 * reader. */
#ifndef TESTS_PERF_BUILDER_H
#define TESTS_PERF_BUILDER_H

#include "tests/support/blob.h"

enum {
    S_IP = 1,
    S_TID = 2,
    S_TIME = 4,
    S_ADDR = 8,
    S_READ = 0x10,
    S_CHAIN = 0x20,
    S_ID = 0x40,
    S_CPU = 0x80,
    S_PERIOD = 0x100,
    S_STREAM = 0x200,
    S_RAW = 0x400,
    S_BRANCHES = 0x800,
    S_USER_REGISTERS = 0x1000,
    S_USER_STACK = 0x2000,
    S_IDENTIFIER = 0x10000,
    S_USUAL = S_IP | S_TID | S_TIME | S_CHAIN | S_CPU | S_PERIOD | S_IDENTIFIER,
    IN_KERNEL = 1,
    IN_USER = 2
};

#define TO_KERNEL ((uint64_t)-128)
#define TO_USER ((uint64_t)-512)

/* Event n has the id 100 + n. */
struct attr {
    uint32_t type;
    uint64_t config, period, fields, read_format, branches, user_registers;
    uint64_t flags; /* numbered from the first bit field; sample_id_all is added */
    const char *name;
};

struct recording {
    struct blob data, build_ids;
    struct attr attrs[4];
    size_t attr_count, attr_size;
    bool is_pipe, has_short_longs, is_simpleperf;
    const char *host, *release, *machine;
    const char *const *command; /* ends with NULL; or NULL */
    /* For the next record. Its time goes up by 1000 with each. */
    size_t event;
    uint32_t pid, tid, cpu;
    uint64_t time, period;
    uint32_t device[2];
    uint64_t inode, generation;
    const uint64_t *read; /* `read_words` for S_READ */
    const uint64_t *tail; /* `tail_words` behind the chain; NULL for zeros */
    size_t read_words, tail_words;
};

/* A little-endian x86_64 one from "board", with one event, cycles, in process 7. */
struct recording *recording_new(void);
struct recording *recording_in_order(bool big_endian);

/* A record is opened, filled through `data`, and closed, which adds the kernel's trailer. */
size_t record_open(struct recording *recording, uint32_t type, uint16_t misc);
void record_text(struct recording *recording, const char *name);
void record_close(struct recording *recording, size_t start);

void record_words(struct recording *recording, uint32_t type, uint16_t misc, const uint64_t *words,
                  size_t count);
#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__}))

void record_sample(struct recording *recording, uint16_t mode, uint64_t ip, const uint64_t *chain,
                   size_t length);
void record_hit(struct recording *recording, uint16_t mode, uint64_t ip);
void record_comm(struct recording *recording, const char *name, bool is_exec);
void record_fork(struct recording *recording, uint32_t parent_pid, uint32_t parent_tid);

/* An MMAP2 of code in user mode, and an MMAP otherwise. */
void record_map(struct recording *recording, uint16_t mode, uint64_t start, uint64_t size,
                uint64_t offset, const char *path);

/* Maps the code of an ELF file as a loader does, under the name `path`. `bias` is added to its
 * addresses, and `skip` to its offsets. */
void record_load(struct recording *recording, const char *file, const char *path, uint64_t bias,
                 uint64_t skip);

/* A STAT record. `place` is an index into the list of CPUs. */
void record_count(struct recording *recording, uint64_t id, uint32_t place, uint64_t value,
                  uint64_t enabled, uint64_t running);

/* Gives it this machine's name and release. */
void recording_claim_this_host(struct recording *recording);

/* `id` is in hex. */
void record_build_id(struct recording *recording, uint16_t mode, const char *path, const char *id);

struct blob recording_bytes(const struct recording *recording);

/* As $T/capture. */
const char *recording_save(const struct recording *recording);

/* "function samples" for each row of the first event that has samples of its own, in sorted order.
 */
const char *own_rows(json_t *report);

#endif
