/* Reads text in whole lines, from a file or from a pipe that may stay open. */
#ifndef CMD_SUPPORT_FEED_H
#define CMD_SUPPORT_FEED_H

#include "support/command.h"

/* Set the first two, and perhaps the third, and zero the rest. free(feed.text) ends it. */
struct feed {
    int fd;
    const char *name;
    bool gathers; /* goes on reading until the input pauses */
    char *text;
    size_t size; /* of the lines at `text`; 0 at the end */
    size_t held, capacity;
    bool has_given, ended;
};

/* Replaces the lines by the next ones. Flushes the output before it waits, so that a program on the
 * other end of a pipe has its answers. Reports its own failures. */
enum exit_status feed_next(struct feed *feed);

#endif
