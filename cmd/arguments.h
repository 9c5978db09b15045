/* The command line: one table of options serves both parsing and --help. */
#ifndef CMD_ARGUMENTS_H
#define CMD_ARGUMENTS_H

#include "command.h"

enum option_id {
    OPTION_BY,
    OPTION_INLINE,
    OPTION_INTERVAL,
    OPTION_FUNCTION,
    OPTION_SOURCE_DIR,
    OPTION_SOURCE_MAP,
    OPTION_NO_FOLD,
    OPTION_FILTER,
    OPTION_IMAGES,
    OPTION_TOP,
    OPTION_LABEL,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_STRICT,
    OPTION_HELP,
    OPTION_SYSROOT,
    OPTION_KERNEL,
    OPTION_KALLSYMS,
    OPTION_ELF,
    OPTION_IMAGE,
    OPTION_MODULE_DIR,
    OPTION_DEBUG_DIR,
    OPTION_NO_LINES,
    OPTION_NO_DEMANGLE,
    OPTION_FROM,
    OPTION_SET,
    OPTION_EVENT_NAME,
    OPTION_EVENT,
    OPTION_PID,
    OPTION_TID,
    OPTION_COMM,
    OPTION_CPU,
    OPTION_MODE,
    OPTION_TIME,
    OPTION_COUNT
};

struct arguments {
    /* For each option, the values in the order given, ending with NULL. */
    const char **values[OPTION_COUNT];
    char **operands;              /* ends with NULL */
    struct profio_filter *filter; /* NULL if no filter was given */
    size_t top;
};

/* `argv[0]` is the subcommand. Reports its own failures. Free the arguments either way. */
enum exit_status arguments_parse(struct arguments *arguments, const struct command *command,
                                 int argc, char **argv);

/* The last value that was given, or NULL. A flag's value is empty. */
const char *argument(const struct arguments *arguments, enum option_id id);

struct profio_image_options arguments_image_options(const struct arguments *arguments);

void arguments_print_help(const struct command *command);

void arguments_free(struct arguments *arguments);

#endif
