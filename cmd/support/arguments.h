/* The command line: one table of options serves both parsing and --help. */
#ifndef CMD_SUPPORT_ARGUMENTS_H
#define CMD_SUPPORT_ARGUMENTS_H

#include "support/command.h"

/* A command with these operands reads that file if none is named. */
#define OPTIONAL_CAPTURES "[CAPTURE...]"
#define DEFAULT_CAPTURE "perf.data"

enum option_id {
    OPTION_TO,
    OPTION_BY,
    OPTION_INLINE,
    OPTION_INTERVAL,
    OPTION_SAMPLES,
    OPTION_ONLY_IMAGE,
    OPTION_WITH_SOURCE,
    OPTION_NO_TIMES,
    OPTION_NO_CODE,
    OPTION_FUNCTION,
    OPTION_WITH_CALLEES,
    OPTION_SOURCE_DIR,
    OPTION_SOURCE_MAP,
    OPTION_NO_FOLD,
    OPTION_SYMBOLIZE,
    OPTION_FILTER_LOG,
    OPTION_IMAGES,
    OPTION_CALLEES,
    OPTION_CALLERS,
    OPTION_COLLAPSE_RECURSION,
    OPTION_THRESHOLD,
    OPTION_DEPTH,
    OPTION_FOCUS,
    OPTION_IGNORE,
    OPTION_VS,
    OPTION_FAIL_ABOVE,
    OPTION_RUNS,
    OPTION_NAMES,
    OPTION_DATES,
    OPTION_PER,
    OPTION_WORK,
    OPTION_WORK_UNIT,
    OPTION_SORT,
    OPTION_TOP,
    OPTION_FULL_NAMES,
    OPTION_LABEL,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_STRICT,
    OPTION_JOBS,
    OPTION_HELP,
    OPTION_SYSROOT,
    OPTION_KERNEL,
    OPTION_KALLSYMS,
    OPTION_ELF,
    OPTION_IMAGE,
    OPTION_MODULE_DIR,
    OPTION_DEBUG_DIR,
    OPTION_DEBUGINFOD,
    OPTION_TRUST_IMAGES,
    OPTION_NO_LINES,
    OPTION_NO_DEMANGLE,
    OPTION_BEFORE_SYSROOT,
    OPTION_BEFORE_KERNEL,
    OPTION_BEFORE_ELF,
    OPTION_BEFORE_IMAGE,
    OPTION_BEFORE_MODULE_DIR,
    OPTION_FROM,
    OPTION_SET,
    OPTION_EVENT_NAME,
    OPTION_NO_REPAIR,
    OPTION_EVENT,
    OPTION_PID,
    OPTION_TID,
    OPTION_COMM,
    OPTION_THREAD,
    OPTION_CPU,
    OPTION_TAG,
    OPTION_MODE,
    OPTION_TIME,
    OPTION_BEFORE_PID,
    OPTION_BEFORE_TID,
    OPTION_BEFORE_COMM,
    OPTION_BEFORE_THREAD,
    OPTION_BEFORE_CPU,
    OPTION_BEFORE_TIME,
    OPTION_COUNT
};

struct arguments {
    /* For each option, the values in the order given, ending with NULL. */
    const char **values[OPTION_COUNT];
    const char **operands;        /* ends with NULL */
    struct profio_filter *filter; /* NULL if no filter was given */
    size_t top, jobs;
    size_t *before_vs; /* for each --vs, how many operands stand ahead of it */
    const char *side;  /* of a diff or a trend, for warnings; or NULL */
    size_t reader_flags;
    size_t functions_with_lines; /* 0: all */
    bool is_quiet;               /* print no warnings */
};

/* Creates empty arguments, with room for `room` values of each option. Free them even after a
 * failure. */
enum exit_status arguments_start(struct arguments *arguments, size_t room);

enum exit_status arguments_add_filter(struct arguments *arguments, enum option_id id,
                                      const char *value);

/* Sets `filter` anew from the values of the filter options, and does not free the old one. */
enum exit_status arguments_make_filter(struct arguments *arguments);

/* The length of a list that ends with NULL. */
size_t list_length(const char *const *list);

/* `argv[0]` is the subcommand. Reports its own failures. Free the arguments either way. */
enum exit_status arguments_parse(struct arguments *arguments, const struct command *command,
                                 int argc, char **argv);

/* The last value that was given, or NULL. A flag's value is empty. */
const char *argument(const struct arguments *arguments, enum option_id id);

/* Leaves `count` as it is if the option was not given. */
enum exit_status arguments_count(const struct arguments *arguments, enum option_id id,
                                 size_t *count);

/* A copy that shares all but that option. Do not free it. */
struct arguments arguments_without(const struct arguments *arguments, enum option_id id);

/* From --by, --interval and --sort. */
struct profio_grouping arguments_grouping(const struct arguments *arguments);

const char *arguments_name(enum option_id id);
bool arguments_takes_value(enum option_id id);

/* PROFIO_EXPAND_INLINES, or 0. */
size_t arguments_inline_flag(const struct arguments *arguments);

struct profio_image_options arguments_image_options(const struct arguments *arguments);

void arguments_print_help(const struct command *command);

void arguments_free(struct arguments *arguments);

#endif
