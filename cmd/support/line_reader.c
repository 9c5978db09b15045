#include "support/line_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "support/messages.h"

enum {
    READ_SIZE = 1 << 22,
    MAX_GATHERED = 64 << 20,
    MAX_HELD = 2 * MAX_GATHERED,
    MAX_SECONDS = 10,
    PAUSE_MS = 200 /* longer than a serial console takes for a line */
};

enum exit_status line_reader_open(struct line_reader *reader, const char *path)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    *reader = (struct line_reader){.fd = is_standard_input ? STDIN_FILENO : open(path, O_RDONLY),
                                   .name = is_standard_input ? "standard input" : path};
    if (reader->fd < 0) {
        say("%s: cannot open: %s", path, strerror(errno));
        return EXIT_FAILED;
    }
    struct profio_error error;
    return say_outcome(profio_decoder_create(reader->name, &reader->decoder, &error), &error);
}

static bool make_room(struct line_reader *reader, size_t size)
{
    if (reader->capacity - reader->held >= size)
        return true;
    size_t capacity = reader->held + reader->held / 2 + size;
    char *text = realloc(reader->text, capacity);
    if (!text)
        return false;
    reader->text = text;
    reader->capacity = capacity;
    return true;
}

/* The bytes are read into the buffer's free room, and their decoded text then replaces them. */
static enum exit_status read_more(struct line_reader *reader)
{
    if (!make_room(reader, READ_SIZE))
        return say_out_of_memory();
    fflush(NULL);
    ssize_t size = read(reader->fd, reader->text + reader->held, READ_SIZE);
    if (size < 0 && errno == EINTR)
        return EXIT_DONE;
    if (size < 0) {
        say("%s: cannot read: %s", reader->name, strerror(errno));
        return EXIT_FAILED;
    }
    const char *text;
    size_t length;
    struct profio_error error;
    enum profio_status status = profio_decoder_convert(reader->decoder, reader->text + reader->held,
                                                       (size_t)size, &text, &length, &error);
    if (status != PROFIO_OK)
        return say_outcome(status, &error);
    if (!make_room(reader, length))
        return say_out_of_memory();
    memcpy(reader->text + reader->held, text, length);
    size_t whole = length;
    while (whole > 0 && text[whole - 1] != '\n')
        whole--;
    reader->size = whole > 0 ? reader->held + whole : reader->size;
    reader->held += length;
    reader->has_ended = size == 0;
    return EXIT_DONE;
}

static bool has_paused(const struct line_reader *reader, time_t start)
{
    struct pollfd input = {reader->fd, POLLIN, 0};
    return reader->held >= MAX_GATHERED || time(NULL) - start >= MAX_SECONDS ||
           poll(&input, 1, PAUSE_MS) <= 0;
}

enum exit_status line_reader_next(struct line_reader *reader, bool waits_for_pause)
{
    if (reader->size > 0)
        memmove(reader->text, reader->text + reader->size, reader->held - reader->size);
    reader->held -= reader->size;
    reader->size = 0;
    for (time_t start = 0; !reader->has_ended &&
                           (reader->size == 0 || (waits_for_pause && !has_paused(reader, start)));
         start = start ? start : time(NULL)) {
        if (reader->held > MAX_HELD) {
            say("%s: a line is longer than the limit of %d MiB", reader->name, MAX_HELD >> 20);
            return EXIT_FAILED;
        }
        if (read_more(reader) != EXIT_DONE)
            return EXIT_FAILED;
    }
    reader->size = reader->has_ended ? reader->held : reader->size;
    return EXIT_DONE;
}

void line_reader_close(struct line_reader *reader)
{
    if (reader->fd > STDIN_FILENO)
        close(reader->fd);
    profio_decoder_free(reader->decoder);
    free(reader->text);
}
