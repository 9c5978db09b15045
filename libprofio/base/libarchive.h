/* libarchive, loaded only while it is needed. With the libraries that it brings, linking it would
 * add a third to the time of a small report. */
#ifndef BASE_LIBARCHIVE_H
#define BASE_LIBARCHIVE_H

#include "base/spool.h"

enum member_kind {
    MEMBER_FILE,
    MEMBER_FOLDER,
    MEMBER_LINK,
    MEMBER_HARD_LINK,
    MEMBER_OTHER
};

/* Its texts last until the next one is read. */
struct archive_member {
    enum member_kind kind;
    const char *path, *target; /* the second is for links */
    uint64_t size;             /* as the archive claims it, or 0 */
    int64_t written_ns;
};

struct archive_reader;

/* Opens a tar or zip archive, or bzip2 data as one member. `name` is for messages. */
enum profio_status archive_reader_open(struct bytes bytes, bool is_bzip2, const char *name,
                                       struct archive_reader **reader, struct profio_error *error);

/* False at the end, or after damage. */
bool archive_reader_next(struct archive_reader *reader, struct archive_member *member);

/* Appends the member's bytes, as far as they can be read. `progress` may be NULL. */
enum profio_status archive_reader_copy(struct archive_reader *reader, struct spool *spool,
                                       const struct progress *progress, struct profio_error *error);

/* What went wrong in the latest call, or NULL. */
const char *archive_reader_fault(const struct archive_reader *reader);

/* How many of the archive's bytes have been read. */
size_t archive_reader_offset(const struct archive_reader *reader);

void archive_reader_close(struct archive_reader *reader);

#endif
