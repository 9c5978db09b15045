#include "base/decompress.h"

#include <string.h>

#define ZLIB_CONST
#include <zlib.h>
#ifndef WITHOUT_liblzma
#include <lzma.h>
#endif
#ifndef WITHOUT_zstd
#include <zstd.h>
#include <zstd_errors.h>
#endif

#include "base/error.h"
#include "base/libarchive.h"

enum {
    PIECE = 1 << 16,
    GZIP_WINDOW_BITS = 15 + 16,
    MAX_WINDOW_BITS = 28
};

#define BZIP2_BLOCK_MAGIC "1AY&SY" /* a text may start with the three letters ahead of it */

enum ending {
    ENDED,
    CUT,
    DAMAGED,
    FOLLOWED,        /* other data follows the compressed data */
    WINDOW_TOO_LARGE /* the data needs a larger window than the limit */
};

struct decompression {
    struct input *compressed;
    const struct progress *progress;
    struct bytes rest;
    struct spool spool;
    enum profio_status status;
    struct profio_error *error;
};

/* Consumes `used` compressed bytes and stores the `size` bytes that they gave. Returns false on
 * failure. */
static bool advance(struct decompression *job, size_t used, const uint8_t *piece, size_t size)
{
    size_t total = job->compressed->bytes.size;
    input_mark_read(job->compressed, total - job->rest.size, used);
    job->rest = (struct bytes){job->rest.data + used, job->rest.size - used};
    progress_report(job->progress, "unpacking", total - job->rest.size, total);
    job->status = spool_write(&job->spool, piece, size, job->error);
    return job->status == PROFIO_OK;
}

/* Each of these decompresses one member from the front of what is left. */

static enum ending gzip_member(struct decompression *job)
{
    z_stream stream = {.next_in = job->rest.data};
    int result = inflateInit2(&stream, GZIP_WINDOW_BITS);
    while (result == Z_OK) {
        uint8_t piece[PIECE];
        stream.avail_in = (uInt)MIN_OF(job->rest.size, (size_t)1 << 30);
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        result = inflate(&stream, Z_NO_FLUSH);
        if (!advance(job, (size_t)(stream.next_in - job->rest.data), piece,
                     sizeof piece - stream.avail_out))
            break;
    }
    inflateEnd(&stream);
    if (result == Z_MEM_ERROR)
        job->status = fail_memory(job->error);
    return result == Z_STREAM_END ? ENDED : result == Z_BUF_ERROR ? CUT : DAMAGED;
}

#ifdef WITHOUT_liblzma
#define xz_member NULL
#else
static enum ending xz_member(struct decompression *job)
{
    lzma_stream stream = {.next_in = job->rest.data, .avail_in = job->rest.size};
    lzma_ret result = lzma_stream_decoder(&stream, (1 << MAX_WINDOW_BITS) + (1 << 20), 0);
    while (result == LZMA_OK) {
        uint8_t piece[PIECE];
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        result = lzma_code(&stream, LZMA_FINISH);
        if (!advance(job, job->rest.size - stream.avail_in, piece, sizeof piece - stream.avail_out))
            break;
    }
    lzma_end(&stream);
    if (result == LZMA_MEM_ERROR)
        job->status = fail_memory(job->error);
    if (result == LZMA_MEMLIMIT_ERROR)
        return WINDOW_TOO_LARGE;
    return result == LZMA_STREAM_END ? ENDED : result == LZMA_BUF_ERROR ? CUT : DAMAGED;
}
#endif

#ifdef WITHOUT_zstd
#define zstd_member NULL
#else
static enum ending zstd_member(struct decompression *job)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    if (!stream)
        job->status = fail_memory(job->error);
    else
        ZSTD_DCtx_setParameter(stream, ZSTD_d_windowLogMax, MAX_WINDOW_BITS);
    size_t wanted = 1;
    for (bool moves = stream != NULL; moves && wanted != 0 && !ZSTD_isError(wanted);) {
        uint8_t piece[PIECE];
        ZSTD_inBuffer in = {job->rest.data, job->rest.size, 0};
        ZSTD_outBuffer out = {piece, sizeof piece, 0};
        wanted = ZSTD_decompressStream(stream, &out, &in);
        moves = advance(job, in.pos, piece, out.pos) && in.pos + out.pos > 0;
    }
    ZSTD_freeDStream(stream);
    if (ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation)
        job->status = fail_memory(job->error);
    if (ZSTD_getErrorCode(wanted) == ZSTD_error_frameParameter_windowTooLarge)
        return WINDOW_TOO_LARGE;
    return wanted == 0 ? ENDED : ZSTD_isError(wanted) ? DAMAGED : CUT;
}
#endif

/* libarchive takes all members at once. */
static enum ending bzip2_member(struct decompression *job)
{
    struct archive_reader *reader;
    job->status = archive_reader_open(job->rest, true, job->spool.name, &reader, job->error);
    if (job->status != PROFIO_OK)
        return DAMAGED;
    if (archive_reader_next(reader, &(struct archive_member){0}))
        job->status = archive_reader_copy(reader, &job->spool, job->progress, job->error);
    enum ending ending = archive_reader_fault(reader) ? DAMAGED : ENDED;
    size_t used = ending == ENDED ? job->rest.size : archive_reader_offset(reader);
    job->rest = (struct bytes){job->rest.data + used, job->rest.size - used};
    archive_reader_close(reader);
    return ending;
}

#define FAULTS(name)                                                                               \
    {                                                                                              \
        NULL, "the " name " data is cut short",                                                    \
            "the " name " data is damaged, and what precedes this may be too",                     \
            "something other than " name " follows the " name " data"                              \
    }

static const struct codec {
    const char *name, *library, *magic;
    enum ending (*member)(struct decompression *job); /* NULL in a build without the library */
    const char *faults[4];                            /* by ending */
} codecs[] = {
    {"gzip", "zlib", "\x1f\x8b\x08", gzip_member, FAULTS("gzip")},
    {"xz", "liblzma", "\xfd\x37zXZ", xz_member, FAULTS("xz")},
    {"zstd", "zstd", "\x28\xb5\x2f\xfd", zstd_member, FAULTS("zstd")},
    {"bzip2", "libarchive", "BZh", bzip2_member, FAULTS("bzip2")},
};

static const struct codec *codec_of(struct bytes bytes)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (bytes_hold(bytes, 0, codecs[i].magic) &&
            (codecs[i].member != bzip2_member || bytes_hold(bytes, 4, BZIP2_BLOCK_MAGIC)))
            return &codecs[i];
    return NULL;
}

bool is_compressed(struct bytes bytes)
{
    return codec_of(bytes) != NULL;
}

enum profio_status decompress(struct bytes compressed, const char *name, struct input *input,
                              struct profio_error *error)
{
    return decompress_input(&(struct input){.bytes = compressed}, name, NULL, input, error);
}

enum profio_status decompress_input(struct input *compressed, const char *name,
                                    const struct progress *progress, struct input *input,
                                    struct profio_error *error)
{
    const struct codec *codec = codec_of(compressed->bytes);
    if (!codec)
        return fail(error, PROFIO_ERROR_FORMAT, name, "expected gzip, xz or zstd data");
    if (!codec->member)
        return fail(error, PROFIO_ERROR_UNSUPPORTED, name,
                    "it is packed with %s, and this profio was built without %s", codec->name,
                    codec->library);
    struct decompression job = {.compressed = compressed,
                                .progress = progress,
                                .rest = compressed->bytes,
                                .spool = spool_start(name, input_stored_size(compressed)),
                                .error = error};
    enum ending ending = ENDED;
    while (job.status == PROFIO_OK && ending == ENDED && codec_of(job.rest) == codec)
        ending = codec->member(&job);
    if (ending == WINDOW_TOO_LARGE)
        job.status = fail(error, PROFIO_ERROR_LIMIT, name,
                          "its %s window is past the limit of %d MiB; give it unpacked",
                          codec->name, 1 << (MAX_WINDOW_BITS - 20));
    /* Tapes and some copy tools pad with zeros, which gzip and xz accept. */
    for (size_t i = 0; ending == ENDED && i < job.rest.size; i++)
        if (job.rest.data[i] != 0)
            ending = FOLLOWED;
    enum profio_status status = spool_finish(&job.spool, job.status, input, error);
    if (status == PROFIO_OK) {
        input->decompression_error = codec->faults[ending];
        input->compressed_left = job.rest.size;
        input->is_only_truncated = ending == CUT;
    }
    return status;
}
