#define _GNU_SOURCE /* for fopencookie */
#include "support/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    TICK_NS = 100000000,
    LONGEST_LINE = 79
};

/* These are global, since there is only one terminal. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const char *stage, *subject; /* no stage: nothing is going on */
    uint64_t done, total;
    double start;
    bool has_ticker, is_shown;
} state;

static bool has_terminal(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* A line that wrapped could not be erased, so it is cut, and kept to characters of one width. */
static void draw(void)
{
    char amount[32] = "", line[LONGEST_LINE + 1];
    if (state.total > 0)
        snprintf(amount, sizeof amount, " %.0f%%",
                 100.0 * (double)state.done / (double)state.total);
    else if (state.done > 0)
        snprintf(amount, sizeof amount, " %" PRIu64 " MB", state.done / 1000000);
    snprintf(line, sizeof line, "profio: %.0f s, %s%s%s%s", now() - state.start, state.stage,
             amount, state.subject ? " of " : "", state.subject ? state.subject : "");
    for (char *c = line; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, ERASE_LINE "%.*s", window.ws_col ? window.ws_col - 1 : LONGEST_LINE, line);
    state.is_shown = true;
}

static void erase(void)
{
    if (state.is_shown)
        fputs(ERASE_LINE, stderr);
    state.is_shown = false;
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void *tick(void *unused)
{
    for (;;) {
        nanosleep(&(struct timespec){0, TICK_NS}, NULL);
        pthread_mutex_lock(&lock);
        if (state.stage && now() - state.start >= 1 && !is_in_background())
            draw();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void progress_enter(const char *stage, const char *subject)
{
    pthread_mutex_lock(&lock);
    state.start = state.stage ? state.start : now();
    state.stage = stage;
    state.subject = subject;
    state.done = state.total = 0;
    pthread_t ticker;
    if (!state.has_ticker && has_terminal() && pthread_create(&ticker, NULL, tick, NULL) == 0)
        pthread_detach(ticker);
    state.has_ticker = true;
    pthread_mutex_unlock(&lock);
}

void progress_report(void *subject, const char *stage, uint64_t done, uint64_t total)
{
    pthread_mutex_lock(&lock);
    if (state.stage && subject == state.subject) {
        state.stage = stage;
        state.done = done;
        state.total = total;
    }
    pthread_mutex_unlock(&lock);
}

bool progress_is_on(void)
{
    pthread_mutex_lock(&lock);
    bool is_on = state.stage != NULL;
    pthread_mutex_unlock(&lock);
    return is_on;
}

void progress_end(void)
{
    pthread_mutex_lock(&lock);
    erase();
    state.stage = NULL;
    pthread_mutex_unlock(&lock);
}

void progress_interrupt(const char *message)
{
    pthread_mutex_lock(&lock);
    erase();
    fprintf(stderr, "profio: %s\n", message);
    pthread_mutex_unlock(&lock);
}

/* A short count tells stdio of a failure. */
static ssize_t write_through(void *cookie, const char *data, size_t size)
{
    progress_end();
    size_t done = 0;
    while (done < size) {
        ssize_t written = write((int)(intptr_t)cookie, data + done, size - done);
        if (written < 0 && errno != EINTR)
            break;
        done += written > 0 ? (size_t)written : 0;
    }
    return (ssize_t)done;
}

FILE *progress_guard(int fd)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    void *cookie = (void *)(intptr_t)fd;
    FILE *stream = has_terminal()
                       ? fopencookie(cookie, "w", (cookie_io_functions_t){.write = write_through})
                       : NULL;
    if (stream && isatty(fd))
        setvbuf(stream, NULL, _IOLBF, BUFSIZ);
    return stream;
}
