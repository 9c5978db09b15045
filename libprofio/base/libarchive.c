#include "base/libarchive.h"

#include "base/error.h"

#ifdef WITHOUT_libarchive

enum profio_status archive_reader_open(struct bytes bytes, bool is_bzip2, const char *name,
                                       struct archive_reader **reader, struct profio_error *error)
{
    (void)bytes;
    *reader = NULL;
    return fail(error, PROFIO_ERROR_UNSUPPORTED, name,
                "it is %s, and this profio was built without libarchive; unpack it first",
                is_bzip2 ? "compressed with bzip2" : "an archive");
}

/* Without a reader, the rest are never reached. */

bool archive_reader_next(struct archive_reader *reader, struct archive_member *member)
{
    (void)reader, (void)member;
    return false;
}

enum profio_status archive_reader_copy(struct archive_reader *reader, struct spool *spool,
                                       const struct progress *progress, struct profio_error *error)
{
    (void)reader, (void)spool, (void)progress, (void)error;
    return PROFIO_OK;
}

const char *archive_reader_fault(const struct archive_reader *reader)
{
    (void)reader;
    return NULL;
}

size_t archive_reader_offset(const struct archive_reader *reader)
{
    (void)reader;
    return 0;
}

void archive_reader_close(struct archive_reader *reader)
{
    (void)reader;
}

#else

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

#include "base/loading.h"

#ifdef __FreeBSD__
#define LIBRARY "libarchive.so.7"
#else
#define LIBRARY "libarchive.so.13"
#endif

enum {
    PIECE = 1 << 16
};

/* clang-format off */
#define FUNCTIONS(X) \
    X(read_new) X(read_free) X(read_open_memory) X(read_next_header) X(read_data_block) \
    X(read_support_format_tar) X(read_support_format_zip) X(read_support_format_raw) \
    X(read_support_filter_bzip2) X(error_string) X(errno) X(filter_bytes) \
    X(entry_pathname) X(entry_pathname_utf8) X(entry_symlink) X(entry_hardlink) \
    X(entry_filetype) X(entry_size) X(entry_mtime)
/* clang-format on */

struct archive_reader {
#define DECLARE(name) __typeof__(archive_##name) *call_##name;
    FUNCTIONS(DECLARE)
    void *library;
    struct archive *archive;
    size_t size;
    const char *fault;
};

static bool load(struct archive_reader *reader)
{
    bool ok = (reader->library = library_load(LIBRARY)) != NULL;
#define FIND(name) ok = ok && library_find(reader->library, "archive_" #name, &reader->call_##name);
    FUNCTIONS(FIND)
    return ok;
}

static void note_fault(struct archive_reader *reader, bool has_failed)
{
    const char *text = has_failed ? reader->call_error_string(reader->archive) : NULL;
    reader->fault = text || !has_failed ? text : "it is damaged";
}

/* A libarchive without bzip2 would run a program in its place, and says so with a warning. */
static bool choose_formats(const struct archive_reader *reader, bool is_bzip2)
{
    struct archive *archive = reader->archive;
    return is_bzip2 ? reader->call_read_support_filter_bzip2(archive) == ARCHIVE_OK &&
                          reader->call_read_support_format_raw(archive) == ARCHIVE_OK
                    : reader->call_read_support_format_tar(archive) == ARCHIVE_OK &&
                          reader->call_read_support_format_zip(archive) == ARCHIVE_OK;
}

static enum profio_status start(struct archive_reader *reader, struct bytes bytes, bool is_bzip2,
                                const char *name, struct profio_error *error)
{
    if (!load(reader))
        return fail(error, PROFIO_ERROR_UNSUPPORTED, name,
                    "cannot unpack it without libarchive, which does not load: %s", dlerror());
    if (!(reader->archive = reader->call_read_new()))
        return fail_memory(error);
    reader->size = bytes.size;
    note_fault(reader, !choose_formats(reader, is_bzip2) ||
                           reader->call_read_open_memory(reader->archive, bytes.data, bytes.size) !=
                               ARCHIVE_OK);
    if (reader->fault && reader->call_errno(reader->archive) == ENOMEM)
        return fail_memory(error);
    return reader->fault ? fail_at(error, PROFIO_ERROR_DAMAGED, name, 0, "cannot unpack it: %s",
                                   reader->fault)
                         : PROFIO_OK;
}

enum profio_status archive_reader_open(struct bytes bytes, bool is_bzip2, const char *name,
                                       struct archive_reader **reader, struct profio_error *error)
{
    *reader = calloc(1, sizeof **reader);
    enum profio_status status =
        *reader ? start(*reader, bytes, is_bzip2, name, error) : fail_memory(error);
    if (status != PROFIO_OK) {
        archive_reader_close(*reader);
        *reader = NULL;
    }
    return status;
}

/* A warning says that a name does not fit the locale, and its bytes will do. */
bool archive_reader_next(struct archive_reader *reader, struct archive_member *member)
{
    struct archive_entry *entry;
    int result = reader->call_read_next_header(reader->archive, &entry);
    bool has_entry = result == ARCHIVE_OK || result == ARCHIVE_WARN;
    note_fault(reader, !has_entry && result != ARCHIVE_EOF);
    if (!has_entry)
        return false;
    const char *path = reader->call_entry_pathname(entry),
               *original = reader->call_entry_hardlink(entry),
               *target = reader->call_entry_symlink(entry);
    unsigned type = reader->call_entry_filetype(entry);
    int64_t seconds = reader->call_entry_mtime(entry), size = reader->call_entry_size(entry);
    *member = (struct archive_member){
        .kind = original                     ? MEMBER_HARD_LINK
                : type == AE_IFREG           ? MEMBER_FILE
                : type == AE_IFDIR           ? MEMBER_FOLDER
                : type == AE_IFLNK && target ? MEMBER_LINK
                                             : MEMBER_OTHER,
        .path = path ? path : reader->call_entry_pathname_utf8(entry),
        .target = original ? original : target,
        .size = (uint64_t)MAX_OF(size, 0),
        .written_ns =
            seconds > 0 && seconds < INT64_MAX / NS_PER_SECOND ? seconds * NS_PER_SECOND : 0};
    member->kind = member->path ? member->kind : MEMBER_OTHER;
    return true;
}

/* `data` is NULL for the zeros of a sparse file's hole. */
static enum profio_status append(struct spool *spool, const uint8_t *data, uint64_t size,
                                 struct profio_error *error)
{
    static const uint8_t zeros[PIECE];
    enum profio_status status = PROFIO_OK;
    for (uint64_t done = 0; status == PROFIO_OK && done < size; done += PIECE)
        status = spool_write(spool, data ? data + done : zeros,
                             (size_t)MIN_OF(size - done, (uint64_t)PIECE), error);
    return status;
}

/* archive_read_data would drop the last bytes ahead of a cut. */
enum profio_status archive_reader_copy(struct archive_reader *reader, struct spool *spool,
                                       const struct progress *progress, struct profio_error *error)
{
    enum profio_status status = PROFIO_OK;
    uint64_t start = spool->size;
    for (int result = ARCHIVE_OK; result == ARCHIVE_OK && status == PROFIO_OK;) {
        const void *data = NULL;
        size_t size = 0;
        la_int64_t offset = 0;
        result = reader->call_read_data_block(reader->archive, &data, &size, &offset);
        note_fault(reader, result < ARCHIVE_OK);
        if (result >= ARCHIVE_OK && offset > 0 && (uint64_t)offset > spool->size - start)
            status = append(spool, NULL, (uint64_t)offset - (spool->size - start), error);
        if (status == PROFIO_OK && result == ARCHIVE_OK)
            status = append(spool, data, size, error);
        progress_report(progress, "unpacking", archive_reader_offset(reader), reader->size);
    }
    return reader->fault && reader->call_errno(reader->archive) == ENOMEM ? fail_memory(error)
                                                                          : status;
}

const char *archive_reader_fault(const struct archive_reader *reader)
{
    return reader->fault;
}

size_t archive_reader_offset(const struct archive_reader *reader)
{
    la_int64_t offset = reader->call_filter_bytes(reader->archive, -1);
    return (size_t)MIN_OF((uint64_t)MAX_OF(offset, 0), reader->size);
}

void archive_reader_close(struct archive_reader *reader)
{
    if (reader && reader->archive)
        reader->call_read_free(reader->archive);
    if (reader && reader->library)
        dlclose(reader->library);
    free(reader);
}

#endif
