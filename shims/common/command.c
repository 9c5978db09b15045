#include "command.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static volatile sig_atomic_t signals;
static uint64_t deadline_ns;

static void say_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

static void say_list(const char *format, va_list arguments)
{
    char message[2048];
    vsnprintf(message, sizeof message, format, arguments);
    for (char *c = message; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    fprintf(stderr, "%s: %s\n", command_name, message);
}

void command_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}

bool command_fail(const char *subject, const char *action)
{
    command_say("%s: cannot %s: %s", subject, action, strerror(errno));
    return false;
}

void command_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
    command_say("-h lists the options");
    exit(COMMAND_USAGE);
}

void command_help(int option)
{
    bool is_asked = option == 'h' || (option == '-' && strcmp(optarg, "help") == 0);
    fputs(command_usage, is_asked ? stdout : stderr);
    exit(is_asked ? 0 : COMMAND_USAGE);
}

uint64_t command_number(const char *text, const char *what, uint64_t least, uint64_t most)
{
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (errno || *text < '0' || *text > '9' || *end || number < least || number > most)
        command_usage_error("%s must be a number from %llu to %llu, not '%s'", what,
                            (unsigned long long)least, (unsigned long long)most, text);
    return number;
}

uint64_t command_seconds_to_ns(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.001 && seconds <= 1e9))
        command_usage_error("expected a number of seconds, not '%s'", text);
    return (uint64_t)(seconds * 1e9);
}

unsigned command_event(char *text, const struct command_event *events, const char **rest)
{
    char *colon = strchr(text, ':');
    *rest = colon ? colon + 1 : NULL;
    if (colon)
        *colon = '\0';
    for (; events->name; events++)
        if (strcasecmp(events->name, text) == 0)
            return events->code;
    return (unsigned)command_number(text, "an event that -h does not name", 0, 63);
}

static void note_signal(int number)
{
    (void)number;
    signals = signals + 1;
}

void command_start(uint64_t duration_ns)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_signal}, old;
    for (size_t i = 0; i < PFC_COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], &action, &old) == 0 && numbers[i] == SIGHUP &&
            old.sa_handler == SIG_IGN) /* nohup */
            sigaction(SIGHUP, &old, NULL);
    /* With these signals ignored the write fails, and the shim can still leave the target in order.
     */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    deadline_ns = duration_ns ? pfc_now_ns() + duration_ns : 0;
}

bool command_should_stop(void)
{
    return signals > 0 || (deadline_ns && pfc_now_ns() >= deadline_ns);
}

int command_signal_count(void)
{
    return (int)signals;
}

void command_sleep(unsigned ms)
{
    struct timespec left = {(time_t)(ms / 1000), (long)(ms % 1000) * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

int command_finish(struct pfc_file *file, const char *path, bool ok)
{
    if (pfc_close(file))
        return ok ? 0 : COMMAND_FAILED;
    command_say("%s: cannot write: %s; what was written until then can be read", path,
                strerror(file->error));
    return COMMAND_FAILED;
}
