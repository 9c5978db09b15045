/* What the shims that are programs share: messages, option values, and when to stop. */
#ifndef SHIMS_COMMAND_H
#define SHIMS_COMMAND_H

#include "container.h"

enum {
    COMMAND_FAILED = 1,
    COMMAND_USAGE = 2
};

/* Each program defines these. */
extern const char command_name[], command_usage[];

struct command_event {
    const char *name;
    unsigned code;
};

void command_say(const char *format, ...) PFC_PRINTF_LIKE(1);

/* Says what could not be done, with the text for errno, and returns false. */
bool command_fail(const char *subject, const char *action);

/* Says what is wrong with the command line, and exits. */
_Noreturn void command_usage_error(const char *format, ...) PFC_PRINTF_LIKE(1);

/* For getopt, which then takes --help as the option - with a value. */
#define HELP_OPTIONS "h-:"

/* Prints the usage and exits, with success for the option 'h' and otherwise with a usage error. */
_Noreturn void command_help(int option);

/* These exit with a usage error if they cannot parse the text. Numbers are decimal, or hex after
 * 0x. */
uint64_t command_number(const char *text, const char *what, uint64_t least, uint64_t most);
uint64_t command_seconds_to_ns(const char *text);

/* A name from `events`, which ends with a NULL name, or a code from 0 to 63. Cuts `text` at a ':'
 * and points `rest` behind it, or else at NULL. */
unsigned command_event(char *text, const struct command_event *events, const char **rest);

/* From now on SIGINT, SIGTERM and SIGHUP ask to stop, as does the end of `duration_ns` unless that
 * is 0. They interrupt blocking calls. */
void command_start(uint64_t duration_ns);
bool command_should_stop(void);
int command_signal_count(void);

void command_sleep(unsigned ms);

/* Closes the capture and gives the exit status. */
int command_finish(struct pfc_file *file, const char *path, bool ok);

#endif
