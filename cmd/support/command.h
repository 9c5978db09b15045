/* What a subcommand implements. The command uses libprofio's public headers only. */
#ifndef CMD_SUPPORT_COMMAND_H
#define CMD_SUPPORT_COMMAND_H

#include <profio/profio.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_STRICT = 3,
    EXIT_REGRESSION = 4
};

/* A command takes the options of the groups that it lists. `specs` in arguments.c gives the options
 * of each. */
enum option_group {
    GROUP_COMMON = 1 << 0,
    GROUP_TOP = 1 << 1,
    GROUP_BY = 1 << 2,
    GROUP_IMAGES = 1 << 3,
    GROUP_INLINE = 1 << 4,
    GROUP_CAPTURE = 1 << 5,
    GROUP_FILTER = 1 << 6,
    GROUP_INTERVAL = 1 << 7,
    GROUP_ANNOTATE = 1 << 8,
    GROUP_SYMBOLIZE = 1 << 9,
    GROUP_INFO = 1 << 10,
    GROUP_FUNCTION = 1 << 11,
    GROUP_SOURCES = 1 << 12,
    GROUP_CALLGRAPH = 1 << 13,
    GROUP_DIFF = 1 << 14,
    GROUP_BEFORE = 1 << 15,
    GROUP_TO = 1 << 16,
    GROUP_EXPORT = 1 << 17,
    GROUP_COMPARE = 1 << 18,
    GROUP_TREND = 1 << 19,
    GROUP_BEFORE_FILTER = 1 << 20,
    GROUP_SAVE = 1 << 21,
    GROUP_LABEL = 1 << 22,
    GROUP_TOP_AND_LABEL = GROUP_TOP | GROUP_LABEL,
    GROUP_SORT = 1 << 23,
    GROUP_CALLSITES = 1 << 24,
    GROUP_DUMP = 1 << 25,
    /* Each command that has `run` gets these two, and writes text, JSON and CSV. */
    GROUP_FORMAT = 1 << 26,
    GROUP_FULL_NAMES = 1 << 27,
    GROUP_OUTPUT = 1 << 28 /* each gets it unless it is interactive */
};

struct arguments;

struct command {
    const char *name, *operands, *summary, *description, *example;
    const char *groupings;         /* the values of --by */
    const char *kinds;             /* those of --to; NULL for all exports */
    const char *const *kind_names; /* the same as a list */
    size_t top;                    /* the default of --top, if it is not the usual one */
    bool is_interactive;
    unsigned groups;
    unsigned ignored_groups; /* accepted, so that one set of options serves every command */
    /* A command has one of these, and reports its own failures. The first writes its result with
     * `writer`, the second opens its own outputs, and the third also reads its own flags. */
    enum exit_status (*run)(const struct arguments *arguments, struct profio_writer *writer);
    enum exit_status (*run_alone)(const struct arguments *arguments);
    enum exit_status (*run_with_own_flags)(int argc, char **argv, bool wants_help);
};

#endif
