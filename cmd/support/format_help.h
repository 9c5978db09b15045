/* The parts of --help that follow the library's list of formats. */
#ifndef CMD_SUPPORT_FORMAT_HELP_H
#define CMD_SUPPORT_FORMAT_HELP_H

#include <stddef.h>

enum {
    HELP_WIDTH = 80
};

/* Writes the names as "a, b or c". */
void format_help_list_names(char *list, size_t size);

/* Prints the section on the keys of --set. The shell completions read it too. */
void format_help_print_settings(void);

#endif
