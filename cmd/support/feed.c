#include "support/feed.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "support/messages.h"

enum {
    PIECE = 1 << 22,
    MOST_GATHERED = 64 << 20,
    MOST_HELD = 2 * MOST_GATHERED,
    MOST_SECONDS = 10,
    PAUSE_MS = 200 /* longer than a serial console takes for a line */
};

static bool read_more(struct feed *feed)
{
    if (feed->capacity - feed->held < PIECE) {
        size_t capacity = feed->held + feed->held / 2 + PIECE;
        char *text = realloc(feed->text, capacity);
        if (!text)
            return false;
        feed->text = text;
        feed->capacity = capacity;
    }
    fflush(NULL);
    ssize_t size = read(feed->fd, feed->text + feed->held, feed->capacity - feed->held);
    size_t start = feed->held;
    feed->held += size > 0 ? (size_t)size : 0;
    size_t end = feed->held;
    while (end > start && feed->text[end - 1] != '\n')
        end--;
    feed->size = end > start ? end : feed->size;
    feed->ended = size == 0;
    return size >= 0 || errno == EINTR;
}

/* UTF-16 cannot be cut at a byte. */
static bool is_utf16(const struct feed *feed)
{
    return !feed->has_given && feed->held >= 2 &&
           (memcmp(feed->text, "\xff\xfe", 2) == 0 || memcmp(feed->text, "\xfe\xff", 2) == 0);
}

static bool wants_more(const struct feed *feed, time_t start)
{
    if (feed->size == 0 || !feed->gathers)
        return feed->size == 0;
    struct pollfd input = {feed->fd, POLLIN, 0};
    return is_utf16(feed) || (feed->held < MOST_GATHERED && time(NULL) - start < MOST_SECONDS &&
                              poll(&input, 1, PAUSE_MS) > 0);
}

enum exit_status feed_next(struct feed *feed)
{
    if (feed->size > 0)
        memmove(feed->text, feed->text + feed->size, feed->held - feed->size);
    feed->held -= feed->size;
    feed->size = 0;
    for (time_t start = 0; !feed->ended && wants_more(feed, start);
         start = start ? start : time(NULL)) {
        if (feed->held > MOST_HELD) {
            say("%s: %s is longer than the limit of %d MiB", feed->name,
                is_utf16(feed) ? "its UTF-16 text" : "a line", MOST_HELD >> 20);
            return EXIT_FAILED;
        }
        if (!read_more(feed)) {
            say("%s: cannot read: %s", feed->name, strerror(errno));
            return EXIT_FAILED;
        }
    }
    feed->size = feed->ended ? feed->held : feed->size;
    feed->has_given = true;
    return EXIT_DONE;
}
