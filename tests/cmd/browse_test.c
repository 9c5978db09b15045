/* Drives the browser in tmux, and compares its figures with the plain commands' JSON. */
#include <signal.h>

#include "tests/support/screen.h"

#define TREE "-r " ROOT " " CAPTURES "/process.pmclog"
#define READY "q quit"

TestSuite(browse, .fini = screen_end);

static const char *percent(json_t *row, const char *part, double whole)
{
    return text("%.2f%%", 100 * (double)number_at(row, part) / whole);
}

static json_t *event_of(const char *command)
{
    return at(document("%s --format json", command), "events.0");
}

/* The first rows of a report's JSON stand on the screen, in their order. */
static void expect_flat(const char *screen, json_t *event, size_t count)
{
    double whole = (double)number_at(event, "weight");
    for (size_t i = 0; screen && i < count; i++) {
        json_t *row = json_array_get(at(event, "rows"), i);
        const char *name = json_string_value(at(row, "function"));
        const char *line =
            text("%s %s %s %s", percent(row, "self", whole), pick(row, "self_samples"),
                 percent(row, "total", whole), name ? name : "[unresolved");
        expect_contains(screen, line);
        screen = strstr(screen, line);
    }
}

/* Presses x, and gives the command as a shell takes it. */
static const char *shown_command(void)
{
    const char *start = strstr(screen_press("x", "prints this view"), "profio "),
               *command = text("%.*s", (int)(strstr(start, "\n\n") - start), start);
    screen_ask("send-keys BSpace");
    return command;
}

Test(browse, leads_from_the_flat_profile_to_a_hot_line_and_its_caller)
{
    need_library("libdw");
    const char *screen = screen_start(80, 24, "profio browse " TREE, READY);
    expect_contains(screen, "CLOCK.HARD: 1679 samples\n 1438 attributed, 241 unresolved");
    expect_flat(screen, event_of("profio report " TREE), 16);
    screen_press("Down j j k", "row 3 of 29");
    screen_press("G", "row 29 of 29");
    screen_press("g NPage", "row 16 of 29");
    expect_contains(screen_press("/heav Enter", "row 6 of 29"), "> 4.82% 81 24.84% heavy");
    expect_contains(screen_press("/leaf Enter", "row 1 of 29"), "> 31.80% 534 31.80% leaf");

    screen = screen_press("Enter", "Called from");
    json_t *site, *sites = at(event_of("profio callsites --function leaf " TREE), "rows");
    size_t i;
    cr_expect_eq(json_array_size(sites), 3);
    json_array_foreach(sites, i, site)
    {
        expect_contains(screen,
                        text(" %s %s #", pick(site, "samples"), percent(site, "weight", 534)));
        expect_contains(screen, text("# %s+0x%x %s tree.c:%s\n", pick(site, "caller"),
                                     (unsigned)number_at(site, "offset"), pick(site, "address"),
                                     pick(site, "line")));
    }

    screen = screen_press("a", "Instruction");
    json_t *leaf = at(event_of("profio annotate --function leaf " TREE), "rows.0"), *item;
    json_t *hot = only(at(leaf, "lines"), "line", "24");
    expect_contains(screen, text("> %s %s tree.c:24 SPIN", percent(hot, "self", 534),
                                 pick(hot, "self_samples")));
    json_array_foreach(at(leaf, "instructions"), i, item)
    {
        if (has_library("capstone") && number_at(item, "self") > 0)
            expect_contains(screen, text("%s %s tree.c:%s %s %s", percent(item, "self", 534),
                                         pick(item, "self_samples"), pick(item, "line"),
                                         pick(item, "address"), pick(item, "text")));
    }
    screen_press("Escape", "Called from");
    screen_press("A", "> 336 tree.c:35 leaf(8);");
    screen_press("Escape", "Called from");

    screen = screen_press("Enter", "heavy (/usr/local/bin/tree)");
    expect_contains(screen, "417 samples, 24.84% of all; its own: 81 samples");
    expect_contains(screen,
                    "Callee Address Source\n 336 80.58% ############# leaf 0x20127f tree.c:35");
    screen_press("Down Enter", "leaf (/usr/local/bin/tree)");
    screen_press("Left Left Left", "1438 attributed");
    screen_press("q", "status 0");
}

Test(browse, sorts_and_lists_its_keys_and_warnings)
{
    screen_start(80, 24, "profio browse " TREE, READY);
    expect_flat(screen_press("s", "Sorted by total"), event_of("profio report --sort total " TREE),
                16);
    expect_text(pick(at(event_of(shown_command()), "rows.0"), "function self_samples"), "main 1");
    expect_contains(screen_press("'?'", "Keys"), "\nq quit\n");
    screen_press("w", "missing /boot/kernel/kernel");
    screen_press("Escape", "1438 attributed");
    screen_press("/nowhere", "(not found)");
    screen_press("Enter", "No name has 'nowhere'");
    expect_contains(screen_press("/MIX_ Enter", "row 8 of"), "> 4.23% 71 13.58% mix_blend");
    screen_press("n", "> 9.35% 157 9.35% mix_inner");
    screen_press("/dlopen@plt Enter Enter A", "does not show which of its calls");
    screen_press("/unresolved Enter a", "has no code to show");
    screen_press("Enter", "Called from");
    expect_text(pick(at(event_of(shown_command()), "callees"), "function image"),
                "- /lib/libthr.so.3");
}

static void expect_node(const char *screen, json_t *event, const char *name, char mark)
{
    json_t *node = json_array_get(where(at(event, "rows"), "function", name), 0);
    expect_contains(screen, text(" %s %c %s ", pick(node, "total_samples"), mark, name));
}

Test(browse, folds_inverts_and_collapses_the_call_tree)
{
    screen_start(100, 40, "profio browse " TREE, READY);
    json_t *event = event_of("profio callgraph " TREE);
    const char *screen = screen_press("c", "Function and callees");
    expect_node(screen, event, "main", '-');
    expect_node(screen, event, "heavy", '-');
    expect_node(screen, event, "medium", '+');
    expect_lacks(screen_press("j j Left", "+ main"), "heavy");
    expect_node(screen_press("Right", "- main"), event, "heavy", '+');
    screen_press("j j j j '*'", "> 7.33% 7.33% 123 leaf");
    screen_press("Left Space", "> 7.33% 123 + descend");

    screen_press("r", "recursion collapsed");
    screen = screen_press("j j j j j j j Space", "123 - descend");
    expect_contains(screen, "123 - descend tree\n 7.33% 7.33% 123 leaf");
    event = event_of(shown_command());
    cr_expect_eq(json_array_size(where(at(event, "rows"), "function", "descend")), 1);
    screen = screen_press("i l", "534 - leaf");
    event = event_of(shown_command());
    expect_node(screen, event, "heavy", '+');
    expect_node(screen, event, "descend", '+');
    screen_press("j Enter", "heavy (/usr/local/bin/tree)");
}

Test(browse, narrows_to_a_process_a_thread_and_a_time)
{
    screen_start(80, 24, "profio browse " TREE, READY);
    json_t *mixer = only(at(event_of("profio report --by process " TREE), "rows"), "comm", "mixer");
    screen_press("p /mixer Enter", text("> %s %s 35 mixer", percent(mixer, "self", 1679),
                                        pick(mixer, "self_samples")));
    expect_flat(screen_press("Enter", "pid 35"), event_of("profio report --pid 35 " TREE), 5);
    expect_contains(screen_press("t", "Choose a thread"), "232 100056 35 - mixer");
    expect_flat(screen_press("j Enter", "tid 100056"), event_of("profio report --tid 100056 " TREE),
                3);

    const char *screen = screen_press("T L l l l l", "narrows to 0.7..0.75 s");
    json_t *series =
        at(event_of("profio timeline --tid 100056 --interval 0.05 " TREE), "rows.0.series");
    expect_contains(screen, text("0.7..0.75 s: %s samples",
                                 pick(only(series, "time_ns", "700000000"), "samples")));
    screen_press("Space l l l l l", "narrows to 0.7..1 s");
    screen = screen_press("Enter", "time 0.7..1");
    json_t *event = event_of("profio report --tid 100056 --time 0.7..1 " TREE);
    expect_flat(screen, event, 2);
    expect_contains(screen, text(" %s filtered", pick(at(event, "ledger"), "filtered")));
    cr_expect(json_equal(event_of(shown_command()), event));
    screen_press("u", " 0 filtered");
    screen_press("Escape", "time 0.7..1");
}

Test(browse, chooses_an_event_and_shows_who_waited)
{
    const char *capture = "-r " PERF "/root " PERF "/two.data";
    screen_start(120, 30, text("profio browse %s", capture), "cpu-clock: 88 samples");
    expect_contains(screen_press("e", "Choose an event"), "> 88 44000000 ns cpu-clock");
    const char *screen = screen_press("j Enter", "page-faults: 11 samples");
    expect_flat(screen, event_of(text("profio report --event page-faults %s", capture)), 4);
    expect_text(pick(event_of(shown_command()), "name"), "page-faults");

    screen = screen_start(120, 30, "profio browse --event off-cpu " PERF "/sched.data",
                          "Waiting function");
    json_t *event = event_of("profio report --event off-cpu " PERF "/sched.data");
    expect_contains(
        screen, text("> %s %.3f s ",
                     percent(at(event, "waiters.0"), "weight", (double)number_at(event, "weight")),
                     (double)number_at(event, "waiters.0.weight") / 1e9));
}

Test(browse, opens_a_saved_profile_from_standard_input_with_a_first_range)
{
    output("profio save -o $T/saved " TREE);
    expect_flat(screen_start(80, 24, "profio browse --time 1..1.5 - <$T/saved", "time 1..1.5"),
                event_of("profio report --time 1..1.5 " TREE), 5);
    expect_flat(screen_press("u", " 0 filtered"), event_of("profio report " TREE), 5);
}

Test(browse, says_what_a_capture_cannot_show)
{
    screen_start(80, 24, "echo 'main;work 3' >$T/stacks; profio browse $T/stacks",
                 "100.00% 3 100.00% work");
    screen_press("a", "no addresses");
    screen_press("T", "the file holds no times");
    screen_press("p j Enter", "does not say whose");
    screen_press("f Enter", "> 3 100.00% ################ main");
}

Test(browse, follows_the_size_of_the_window)
{
    need_library("libdw");
    screen_start(80, 24, "COLUMNS=80 LINES=24 profio browse " TREE, "Hot line");
    expect_lacks(screen_resize(50, 10, "Self Total Function\n"), "forked_work");
    screen_resize(3, 2, "...");
    screen_press("Enter a c T '?' x e f", "...");
    expect_flat(screen_resize(130, 45, "row 1 of 29"), event_of("profio report " TREE), 29);
    screen_press("T L Space L", "0.25..0.525 s");
    screen_resize(80, 24, "0.25..0.55 s");
}

Test(browse, goes_on_after_it_was_stopped)
{
    need_program("bash");
    screen_start(80, 24, "PS1='prompt ' HISTFILE= bash --norc -i", "prompt");
    screen_press("'profio browse " TREE "' Enter", READY);
    screen_press("Enter", "Called from");
    screen_press("C-z", "Stopped");
    screen_resize(100, 30, "Stopped");
    screen_press("fg Enter", "row 1 of 3");
    expect_contains(screen_press("Down", "row 2 of 3"), "> 123 23.03%");
    screen_press("q", "prompt");
}

Test(browse, needs_neither_colour_nor_utf_8)
{
    screen_start(80, 24, "LC_ALL=C TERM=vt100 profio browse " TREE, "> 31.80% 534");
    screen_press("T", "#");
    expect_text(screen_ask("capture-pane -p | LC_ALL=C tr -d ' -~\\n'"), "");
    screen_start(80, 24, "NO_COLOR=1 profio browse " TREE, READY);
    expect_lacks(screen_ask("capture-pane -p -e"), "[31m");
    screen_start(80, 24, "profio browse " TREE, READY);
    expect_contains(screen_ask("capture-pane -p -e"), "[31m");
}

Test(browse, shows_a_name_that_could_control_the_terminal_as_text)
{
    const char stacks[] = "main;bad\033]2\a\033[2J\302\233\377 '%s\303\251 5\n";
    write_file("a'b\033", stacks, strlen(stacks));
    const char *escaped = "bad\\x1b]2\\x07\\x1b[2J\\xc2\\x9b\\xff '%s";
    screen_start(80, 24, "profio browse --from folded $T/a*", text("%s\303\251", escaped));
    expect_contains(screen_press("Enter", "Called from"), escaped);
    need_program("bash");
    const char *command = text("%s --format json", shown_command());
    expect_text(pick(at(document("bash '%s'", write_file("command", command, strlen(command))),
                        "events.0.rows"),
                     "caller samples"),
                "main 5");
    screen_start(80, 24, "LC_ALL=C profio browse --from folded $T/a*",
                 text("%s\\xc3\\xa9", escaped));
}

Test(browse, restores_the_terminal_however_it_ends)
{
    static const char *const ends[] = {"TERM", "HUP", "INT", "BUS", "ABRT", "C-c", "q"};
    signal(SIGINT, SIG_DFL);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        screen_start(80, 24,
                     "trap : INT; ulimit -c 0; stty -g >$T/before; sh -c 'echo $$ >$T/pid; exec "
                     "profio browse " TREE "'; stty -g >$T/after",
                     READY);
        const char *modes = "display -p '#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}'";
        expect_text(screen_ask(modes), "101\n");
        if (i + 2 < COUNT_OF(ends))
            output("kill -%s $(cat $T/pid)", ends[i]);
        else
            screen_ask(text("send-keys %s", ends[i]));
        screen_wait("status 0");
        expect_text(screen_ask(modes), "010\n");
        output("cmp $T/before $T/after && rm $T/after");
    }
}

Test(browse, without_a_terminal_points_to_report)
{
    expect_failure(shell("profio browse " TREE), has_library("ncursesw") ? 2 : 1,
                   "use `profio report`");
    expect_contains(screen_start(100, 24, "TERM=dumb profio browse " TREE, "status 2"),
                    "use `profio report`");
    screen_start(100, 24, "profio browse " PERF "/stat.data", "no samples to browse");
}
