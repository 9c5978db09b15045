/* The parts of --help that follow the library's lists of capture formats and exports. */
#ifndef CMD_SUPPORT_FORMAT_HELP_H
#define CMD_SUPPORT_FORMAT_HELP_H

#include <profio/export.h>

enum {
    HELP_WIDTH = 80,
    FORMAT_LIST_SIZE = 512
};

/* The kinds of `export --to`; NULL past the last. Those of pmcstat have a command of their own. */
const struct profio_export_format *format_help_export(size_t index);

/* Each writes the names as "a, b or c". */
void format_help_list_readers(char list[FORMAT_LIST_SIZE]);
void format_help_list_exports(char list[FORMAT_LIST_SIZE]);

/* Prints the section on the keys of --set. The shell completions read it too. */
void format_help_print_settings(void);

#endif
