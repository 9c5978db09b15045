/* Records a program's calls and named regions with Broadcom's counters, or with the clock.
 * README.md has the instructions. Functions that return an int give 0, or an errno value. */
#ifndef BSHIM_H
#define BSHIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero means the default. */
struct bshim_options {
    const char *path; /* of the capture; required */
    const char *mode; /* what the counters count; "dcache" by default */
    size_t entries;   /* room in the table: two for each call or pass */
    /* A thread flushes this often until the caller's thread ends. By default none does. */
    unsigned flush_ms;
    uint64_t clock_hz; /* the rate of the core's time source; measured by default */
    /* For a BMIPS5000 in user mode: has a kernel driver write a select of CP0 register 25. Without
     * it, the mode must have been set already, and `mode` only names it. */
    void (*write_config)(unsigned select, uint32_t value);
};

/* One capture can be open at a time. Until then, and once the table is full, nothing is recorded.
 */
int bshim_start(const struct bshim_options *options);

/* Writes what has been recorded so far. It does not free room in the table. Call it before exec,
 * and both before and after dlclose. */
int bshim_flush(void);

/* The program's exit calls it too. */
int bshim_stop(void);

/* Snapshots around a piece of code, in one thread. `name` must last until the next flush. Like
 * the hooks, these two do no I/O, take no lock and allocate nothing. */
void bshim_region_start(const char *name);
void bshim_region_stop(const char *name);

int bshim_name_thread(const char *name);

/* A table of Broadcom's own bprofile library, and the options that the library was built with. */
struct bshim_table {
    const void *entries;
    size_t count; /* as bprofile's stop call gives it */
    const char *core, *mode;
    unsigned counters;
    int is_threaded;
    uint64_t clock_hz; /* 0 if unknown */
};

/* Needs only table.c, images.c and container.c, whose names do not clash with that library's. */
int bshim_save_table(const char *path, const struct bshim_table *table);

#ifdef __cplusplus
}
#endif

#endif
