#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tests/support/support.h"

#define LOG CAPTURES "/process.pmclog"
#define REPORT "profio report -r " ROOT " " LOG

Test(output, a_file_gets_what_standard_output_would)
{
    const char *expected = output(REPORT);
    expect_text(output("umask 022; " REPORT " -o \"$T/new\" && cat \"$T/new\""), expected);
    expect_text(output("ls -l \"$T/new\" | cut -c1-10"), "-rw-r--r--\n");
    expect_text(output("echo old >\"$T/old\"; ln -s old \"$T/link\"; " REPORT
                       " -o \"$T/link\" && cat \"$T/old\""),
                expected);
    expect_text(output(REPORT " -o /dev/stdout"), expected);
    expect_text(output("echo first >$T/log; " REPORT " -o /dev/fd/3 3>>$T/log; cat $T/log"),
                text("first\n%s", expected));
    expect_text(output("mkfifo \"$T/fifo\"; cat \"$T/fifo\" & " REPORT " -o \"$T/fifo\"; wait"),
                expected);
}

Test(output, a_failed_run_leaves_the_old_file_and_nothing_else)
{
    output("mkdir \"$T/out\"; echo old >\"$T/out/file\"");
    expect_failure(shell("profio dump " LOG " LICENSE -o \"$T/out/file\""), 1, "unknown format");
    expect_failure(shell(REPORT " --strict -o \"$T/out/new\""), 3, "refused by --strict");
    expect_failure(shell("ulimit -f 8; profio dump " LOG " -o \"$T/out/file\""), 1,
                   "file: cannot write");
    expect_failure(shell(REPORT " -o \"$T/out/absent/file\""), 1, "file: cannot write");
    expect_text(output("cd \"$T/out\"; ls -A; cat file"), "file\nold\n");
}

Test(output, a_killed_run_leaves_nothing)
{
    /* Opening the FIFO for writing returns once profio is waiting for its input. */
    expect_text(output("cd \"$T\"; mkdir out; mkfifo in; profio dump in -o out/file & exec 3>in; "
                       "ls -A out | grep -c .; kill $!; wait; ls -A out"),
                "1\n");
}

Test(output, inputs_are_never_overwritten)
{
    output("cp " LOG " \"$T/log\"; ln \"$T/log\" \"$T/same\"; cp " SYMBOLS
           "/System.map \"$T/map\"; cp -R " ROOT " \"$T/root\"");
    const char *commands[] = {
        "report log -o same", "report - -o log <log", "report log -k map@+0 -o ./map",
        "report log --image kernel=map -o map", "report log -r root -o root/usr/local/bin/tree"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expect_failure(shell("cd \"$T\"; profio %s", commands[i]), 2, "will not overwrite");
    expect_failure(shell("cd $T; profio dump log >>log"), 2, "will not");
    if (has_library("libdw"))
        expect_failure(shell("cd $T; profio annotate log -r root -o root/usr/local/src/tree.c"), 2,
                       "will not overwrite");
    output("cmp " LOG " \"$T/log\" && cmp " SYMBOLS "/System.map \"$T/map\"");
}

Test(output, a_full_device_is_a_failure)
{
    if (access("/dev/full", W_OK) != 0)
        skip("there is no /dev/full");
    expect_failure(shell(REPORT " >/dev/full"), 1, "standard output: cannot write");
    expect_failure(shell("profio --help >/dev/full"), 1, "standard output: cannot write");
}

/* What a terminal of 60 columns is sent. */
static const char *on_terminal(const char *command)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    cr_assert(master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0);
    const char *name = ptsname(master);
    int slave = name ? open(name, O_RDWR | O_NOCTTY) : -1;
    cr_assert_eq(ioctl(slave, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 60}), 0);
    output("%s >%s", command, name);
    cr_assert_eq(write(slave, "~", 1), 1);
    char *screen = allocate(4096);
    for (size_t length = 0; length < 4095 && !strchr(screen, '~'); length++)
        cr_assert_eq(read(master, screen + length, 1), 1);
    close(slave);
    close(master);
    return screen;
}

Test(output, colour_is_for_terminals_and_never_under_no_color)
{
    expect_contains(on_terminal("TERM=xterm " REPORT " --top 2"), "\033[1;31m31.80%\033[0m");
    expect_lacks(on_terminal("TERM=dumb " REPORT " --top 2"), "\033");
    expect_lacks(output("TERM=xterm " REPORT), "\033");
    const char *screen = on_terminal("TERM=xterm NO_COLOR=1 " REPORT " --top 2");
    expect_lacks(screen, "\033");
    expect_contains(screen, "31.80%");
    for (const char *line = screen; line; line = strchr(line + 1, '\n'))
        cr_expect_leq(strcspn(line + 1, "\r\n"), 60);
}

Test(output, a_logs_own_control_characters_do_not_reach_a_terminal)
{
    expect_contains(on_terminal("printf 'a\\033[2Jb\\rc\\n' | profio symbolize -k " SYMBOLS
                                "/System.map --filter"),
                    "a\\x1b[2Jb\r\nc");
}

Test(output, messages_escape_control_characters)
{
    expect_failure(shell("profio report --by '\033\302\233\303\251\233' " LOG), 2,
                   "\\x1b\\xc2\\x9b\303\251\\x9b");
}
