/* Fetches debug files, programs and source from debuginfod servers into the client's cache, where
 * every search for images looks. Nothing else in libprofio uses the network. */
#ifndef PROFIO_FETCHER_H
#define PROFIO_FETCHER_H

#include <profio/profile.h>

struct profio_fetcher_options {
    size_t size;
    /* Is called now and then during a download, with its bytes so far. `total` is 0 if it is not
     * known, and `name` is that of the image or the source file. Once the download is over, it
     * is called with NULL. */
    void (*progress)(void *data, const char *name, uint64_t done, uint64_t total);
    void *progress_data;
};

/* Reads the servers from DEBUGINFOD_URLS, and fails if it names none. All of a fetcher's downloads
 * together may take DEBUGINFOD_MAXTIME seconds, or else 120. It gives up at the first that fails
 * for another reason than that no server has the file. */
PROFIO_API enum profio_status profio_fetcher_open(const struct profio_fetcher_options *options,
                                                  struct profio_fetcher **fetcher,
                                                  struct profio_error *error);

/* Fetches what the images of a finished profile lack, the costliest image first. `count` gets the
 * number of new files. The profile does not change, so build it again unless that is 0. With more
 * code its stacks may unwind further, and so lead to more images. */
PROFIO_API enum profio_status profio_fetcher_fetch(struct profio_fetcher *fetcher,
                                                   const struct profio_profile *profile,
                                                   size_t *count, struct profio_error *error);

/* A failed download is one of these, and no error. NULL past the last. */
PROFIO_API const struct profio_warning *profio_fetcher_warning(const struct profio_fetcher *fetcher,
                                                               size_t index);

PROFIO_API void profio_fetcher_close(struct profio_fetcher *fetcher);

#endif
