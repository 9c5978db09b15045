/* The files that this run reads, which no output may replace. */
#ifndef CMD_SUPPORT_INPUTS_H
#define CMD_SUPPORT_INPUTS_H

#include <sys/stat.h>

#include "support/arguments.h"

/* Notes the files that the command line names. */
void inputs_note_arguments(const struct arguments *arguments);

/* The same for the files of the image options alone. */
void inputs_note_images(const struct arguments *arguments);

/* Notes a file that the library found. It can serve as `opened` in the image options. */
void inputs_note(void *unused, const char *path);

bool inputs_include(const struct stat *file);

/* Returns the path of an input that has been written to, or NULL. A signal handler may call it. */
const char *inputs_find_changed(bool *has_shrunk);

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
