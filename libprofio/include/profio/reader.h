/* Reads a capture of any format as a stream of records. */
#ifndef PROFIO_READER_H
#define PROFIO_READER_H

#include <profio/record.h>

struct profio_reader;

/* For a listing: gives a pmclog's records in file order, each with the detail "pmcid" where it has
 * one. A profile of them could have wrong names. */
#define PROFIO_VERBATIM 1u

struct profio_reader_options {
    size_t size;
    const char *format;             /* NULL: tell from the bytes */
    const char *const *settings;    /* "KEY=VALUE", for what a file does not say itself */
    const char *const *event_names; /* "OLD=NEW" */
    size_t flags;
    /* How many threads may work on it; 0: only the caller's. No result depends on it. */
    size_t jobs;
    /* Is called now and then with the progress, in the thread that called the library. `stage` is a
     * constant word such as "unpacking". The numbers are bytes, which may be counted more than
     * once, and `total` is 0 if it is not known. */
    void (*progress)(void *data, const char *stage, uint64_t done, uint64_t total);
    void *progress_data;
};

/* A format that the library reads. */
struct profio_format {
    const char *name; /* for `format` in the options */
    const char *summary;
};

/* A key that `settings` in the options may have. */
struct profio_setting {
    const char *key;
    const char
        *values; /* for a help text: choices such as "big|little", or a word such as "FILE" */
};

/* Lists the formats; NULL past the last. */
PROFIO_API const struct profio_format *profio_reader_format(size_t index);

/* Lists a format's own settings, or those of all formats if `format` is NULL; NULL past the last.
 */
PROFIO_API const struct profio_setting *profio_reader_setting(const struct profio_format *format,
                                                              size_t index);

/* Calls `found` with each file that opening `path` with these settings may read, so that a caller
 * can avoid overwriting it. The files need not exist. It fails only when memory runs out. */
PROFIO_API enum profio_status profio_reader_list_files(const char *path,
                                                       const char *const *settings,
                                                       void (*found)(void *data, const char *path),
                                                       void *data, struct profio_error *error);

/* Each of these decompresses gzip, xz, zstd and bzip2. Of a tar or zip archive it reads the
 * captures, and a profile then also finds their images in it. `name` is for messages. `path` may be
 * a folder, such as the one that `perf record --threads` writes. */
PROFIO_API enum profio_status profio_reader_open(const char *path,
                                                 const struct profio_reader_options *options,
                                                 struct profio_reader **reader,
                                                 struct profio_error *error);

/* Takes all that is left in `fd`, which may be a pipe, and leaves it open. */
PROFIO_API enum profio_status profio_reader_open_fd(int fd, const char *name,
                                                    const struct profio_reader_options *options,
                                                    struct profio_reader **reader,
                                                    struct profio_error *error);

/* `data` must outlive the reader. */
PROFIO_API enum profio_status profio_reader_open_buffer(const void *data, size_t size,
                                                        const char *name,
                                                        const struct profio_reader_options *options,
                                                        struct profio_reader **reader,
                                                        struct profio_error *error);

/* Gives the next record, valid until the next call, or returns PROFIO_END. Records come in time
 * order as far as the capture tells it. After an error the reader can only be closed. A saved
 * profile and another tool's stacks have no records, and give PROFIO_ERROR_ABSENT: only
 * profio_profile_add reads those. */
PROFIO_API enum profio_status profio_reader_next(struct profio_reader *reader,
                                                 const struct profio_record **record,
                                                 struct profio_error *error);

/* The warnings so far; NULL past the last. Valid until the reader is closed. */
PROFIO_API const struct profio_warning *profio_reader_warning(const struct profio_reader *reader,
                                                              size_t index);

PROFIO_API void profio_reader_close(struct profio_reader *reader);

#endif
