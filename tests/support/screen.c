#include "tests/support/screen.h"

#include <time.h>

/* A socket's path must be short. */
#define TMUX "cd $T && tmux -u -f /dev/null -S ./tmux "

enum {
    PAUSE_NS = 10000000,
    MOST_LOOKS = 1000
};

static bool is_running;

const char *screen_ask(const char *command)
{
    return output(TMUX "%s", command);
}

const char *screen_wait(const char *expected)
{
    const char *shown = "", *before;
    for (int i = 0; i < MOST_LOOKS; i++) {
        before = shown;
        shown = screen_ask("capture-pane -p | tr -s ' '");
        if (strstr(shown, expected) && strcmp(shown, before) == 0)
            return shown;
        nanosleep(&(struct timespec){0, PAUSE_NS}, NULL);
    }
    cr_assert_fail("no '%s' on the screen:\n%s", expected, shown);
    return shown;
}

const char *screen_start(int width, int height, const char *command, const char *expected)
{
    need_program("tmux");
    need_library("ncursesw");
    const char *script =
        text("cd '%s'; export T='%s' PATH='%s' LC_ALL=C.UTF-8; unset NO_COLOR\n%s\n"
             "echo \"status $?\"; sleep 60\n",
             output("printf %%s \"$PWD\""), scratch("."), output("printf %%s \"$PATH\""), command);
    /* A server of an earlier call stays, since a new one could not have its socket at once. */
    screen_ask(text("new-session -d -x %d -y %d sh '%s'", width, height,
                    write_file("script", script, strlen(script))));
    is_running = true;
    return screen_wait(expected);
}

const char *screen_press(const char *keys, const char *expected)
{
    screen_ask(text("send-keys %s", keys));
    return screen_wait(expected);
}

const char *screen_resize(int width, int height, const char *expected)
{
    screen_ask(text("resize-window -x %d -y %d", width, height));
    return screen_wait(expected);
}

void screen_end(void)
{
    if (is_running)
        shell(TMUX "kill-server");
}
