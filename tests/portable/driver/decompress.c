/* Stands in for base/decompress.c. It runs the host's zstd command, which works from under
 * qemu-user too, so that the records inside `perf record -z` are read as well. */
#include "base/decompress.h"

#include <stdio.h>

#include "base/error.h"
#include "base/spool.h"

bool is_compressed(struct bytes bytes)
{
    return bytes_hold(bytes, 0, "\x28\xb5\x2f\xfd");
}

static enum profio_status run_zstd(FILE *compressed, struct spool *spool,
                                   struct profio_error *error)
{
    char command[64];
    snprintf(command, sizeof command, "zstd -dc </dev/fd/%d 2>/dev/null", fileno(compressed));
    FILE *stream = popen(command, "r"); /* NOLINT(cert-env33-c) */
    if (!stream)
        return fail_errno(error, spool->name, "cannot run zstd");
    enum profio_status status = PROFIO_OK;
    uint8_t piece[4096];
    for (size_t size; status == PROFIO_OK && (size = fread(piece, 1, sizeof piece, stream)) > 0;)
        status = spool_write(spool, piece, size, error);
    pclose(stream); /* it fails, since perf never ends its stream */
    return status;
}

enum profio_status decompress_input(struct input *compressed, const char *name,
                                    const struct progress *progress, struct input *input,
                                    struct profio_error *error)
{
    (void)progress;
    FILE *copy = tmpfile();
    if (!copy)
        return fail_errno(error, name, "cannot copy");
    fwrite(compressed->bytes.data, 1, compressed->bytes.size, copy);
    rewind(copy);
    struct spool spool = spool_start(name, 0);
    enum profio_status status = run_zstd(copy, &spool, error);
    fclose(copy);
    return spool_finish(&spool, status, input, error);
}
