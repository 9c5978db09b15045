/* Opens a command's captures in turn. While one is read, other threads decompress and scan the
 * next. */
#ifndef CMD_SUPPORT_OPENER_H
#define CMD_SUPPORT_OPENER_H

#include <pthread.h>

#include "support/arguments.h"

enum {
    MAX_OPEN = 4 /* each may fill a temporary file */
};

struct opening {
    const struct arguments *arguments;
    const char *operand;
    int copy; /* to read in its place, or -1 */
    bool has_thread;
    pthread_t thread;
    enum profio_status status;
    struct profio_error error;
    struct profio_reader *reader;
};

struct opener {
    const struct arguments *arguments;
    const int *copies;
    size_t given, started; /* operands */
    struct opening openings[MAX_OPEN];
};

/* `copies` is NULL, or as pipe_copies_make gives it. */
void opener_init(struct opener *opener, const struct arguments *arguments, const int *copies);

/* Opens the next operand, which must exist, and reports a failure. "-" is standard input. */
enum exit_status opener_next(struct opener *opener, struct profio_reader **reader);

void opener_close(struct opener *opener);

/* Whether a file of that name is the operand, or lies in the pack that it names. */
bool opener_gave(const char *operand, const char *file);

#endif
