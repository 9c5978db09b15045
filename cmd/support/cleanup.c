#include "support/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/inputs.h"

/* Global, for the signal handler. */
static char temporary_path[PATH_MAX];
static atomic_bool has_temporary;
static const struct terminal_state *_Atomic terminal;

void cleanup_guard_terminal(const struct terminal_state *state)
{
    terminal = state;
}

/* A job that was stopped has given the terminal back already. */
static void restore_terminal(void)
{
    const struct terminal_state *state = atomic_exchange(&terminal, NULL);
    pid_t owner = state ? tcgetpgrp(STDOUT_FILENO) : 0;
    if (state && (owner <= 0 || owner == getpgrp()) &&
        write(STDOUT_FILENO, state->reset, strlen(state->reset)) >= 0)
        tcsetattr(STDOUT_FILENO, TCSANOW, &state->modes);
}

void cleanup_remove_temporary(void)
{
    if (has_temporary)
        unlink(temporary_path);
    has_temporary = false;
}

static void clean_up(void)
{
    cleanup_remove_temporary();
    restore_terminal();
}

static void write_error(const char *text)
{
    for (; *text; text++)
        if (write(STDERR_FILENO, *text == '\n' || (*text >= ' ' && *text <= '~') ? text : "?", 1) <
            0)
            return;
}

/* Exits because an input changed while it was read. Several threads may call it at once. `path` is
 * NULL if it is not known. */
static void exit_for_changed_input(const char *path, bool has_shrunk)
{
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        pause();
    clean_up();
    write_error("profio: ");
    write_error(path ? path : "an input file shrank or failed");
    write_error(!path ? "" : has_shrunk ? ": the file shrank" : ": the file was overwritten");
    write_error(" while it was read\n");
    _exit(EXIT_FAILED);
}

/* Inputs are mapped. Reading one past its new end raises SIGBUS, and new bytes where others had
 * been checked can cause any crash. libdw and Capstone also crash or abort after some failed
 * allocations. */
static void exit_on_signal(int number)
{
    if ((number == SIGSEGV || number == SIGABRT) && errno == ENOMEM)
        exit_out_of_memory();
    bool has_shrunk = false,
         is_crash = number == SIGSEGV || number == SIGABRT || number == SIGFPE || number == SIGBUS;
    const char *path = is_crash ? inputs_find_changed(&has_shrunk) : NULL;
    if (path || number == SIGBUS)
        exit_for_changed_input(path, has_shrunk);
    clean_up();
    signal(number, SIG_DFL);
    raise(number);
}

/* If a standard stream is closed, the next file to be opened would get its descriptor and so its
 * messages. /dev/null takes the descriptor instead, opened in the wrong direction so that using the
 * stream still fails. */
static void fill_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            _exit(EXIT_FAILED);
}

void cleanup_prepare(void)
{
    static const int numbers[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGPIPE, SIGXCPU,
                                  SIGALRM, SIGSEGV, SIGABRT, SIGUSR1, SIGUSR2, SIGVTALRM,
                                  SIGPROF, SIGFPE,  SIGILL,  SIGTRAP, SIGSYS};
    fill_standard_streams();
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = exit_on_signal}, NULL);
    }
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = exit_on_signal}, NULL);
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and is reported */
    atexit(clean_up);         /* libdw exits when memory runs out */
}

int cleanup_make_temporary(const char *target)
{
    const char *slash = strrchr(target, '/');
    snprintf(temporary_path, sizeof temporary_path, "%.*s.profio-XXXXXX",
             slash ? (int)(slash + 1 - target) : 0, target);
    has_temporary = true; /* already, as a signal may come at any moment */
    int fd = mkstemp(temporary_path);
    has_temporary = fd >= 0;
    return fd;
}

bool cleanup_rename_temporary(const char *target)
{
    if (rename(temporary_path, target) != 0)
        return false;
    has_temporary = false;
    return true;
}

void exit_out_of_memory(void)
{
    clean_up();
    write_error("profio: out of memory\n");
    _exit(EXIT_FAILED);
}
