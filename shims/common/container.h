/* Writes profio's container, which man/profio-container.5 specifies. */
#ifndef SHIMS_CONTAINER_H
#define SHIMS_CONTAINER_H

#include "system.h"

#include <limits.h>
#include <sys/types.h>

/* After the first failure nothing more is written, and the file ends with its last whole chunk. */
struct pfc_file {
    int fd;
    int error;  /* the errno of that failure, or 0 */
    off_t size; /* of the whole chunks; -1 for a stream */
    dev_t device;
    ino_t inode;
    char path[PATH_MAX]; /* absolute, or empty */
    uint64_t start_ns;   /* set it to 0 if the run was not timed */
    uint64_t end_ns;     /* set it if the run ends before the file is closed */
    size_t facts_size;
    char facts[8192];
};

/* The monotonic clock, or on a system as old as Linux 2.4 the time of day. */
uint64_t pfc_now_ns(void);

/* Starts the file; "-" is standard output. Add further facts, and then write the INFO chunk. */
bool pfc_open(struct pfc_file *file, const char *path, const char *format, bool big_endian);

/* Adds a "key=value" to the next chunk. One that does not fit is left out, never cut. */
void pfc_fact(struct pfc_file *file, const char *format, ...) PFC_PRINTF_LIKE(2);

/* Adds the release of the system that this runs on. */
void pfc_fact_of_release(struct pfc_file *file);

/* Adds the build id among these ELF notes of this machine's byte order; false if there is none. */
bool pfc_fact_of_build_id(struct pfc_file *file, const void *notes, size_t size);

bool pfc_write(struct pfc_file *file, const char type[4], const void *data, size_t size);

/* Writes the DONE chunk. False if anything could not be written. */
bool pfc_close(struct pfc_file *file);

#endif
