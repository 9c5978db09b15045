#include "tests/support/support.h"

#define DIALECTS "tests/testdata/folded/dialects.folded"

static const char *saved(const char *lines)
{
    return write_file("stacks", lines, strlen(lines));
}

Test(folded, the_frames_of_each_tool_become_functions_and_images)
{
    json_t *event = at(document("profio report " DIALECTS), "events.0"), *rows = at(event, "rows");
    expect_text(pick(at(event, "ledger"), "read unresolved lost"), "92 3 -");
    expect_text(pick(at(event, "chains"), "whole unchecked"), "0 92");
    const char *expected[][2] = {{"parse", "- 40 52"},
                                 {"server", "- 0 68"},
                                 {"std::map<int, int>::at(int const&)", "- 8 8"},
                                 {"java/util/HashMap.hash", "- 5 5"},
                                 {"em_rxeof", "if_em.ko 20 20"},
                                 {"work (app.py:7)", "- 4 4"}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        expect_text(
            pick(only(rows, "function", expected[i][0]), "image self_samples total_samples"),
            expected[i][1]);
    expect_text(pick(only(at(document("profio report --mode kernel " DIALECTS), "events.0.rows"),
                          "function", "copy_to_user"),
                     "self_samples"),
                "12");
}

Test(folded, the_stacks_are_the_same_however_the_file_was_saved)
{
    const char *expected = output("profio export --to folded " DIALECTS),
               *ways[] = {"sed 's/$/\\r/'",
                          "tr '\\n' '\\r'",
                          "sed 's/ \\([0-9]*\\)$/\\t\\1  /'",
                          "sed 's/[0-9]$/&.0\\n/'",
                          "iconv -t UTF-16",
                          "gzip",
                          "{ printf '\\357\\273\\277%s' \"$(cat)\"; }"};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        expect_text(output("%s <" DIALECTS " | profio export --strict --to folded -", ways[i]),
                    expected);
}

Test(folded, exports_read_back_with_equal_counts)
{
    const char *captures[] = {"-r " ROOT " " CAPTURES "/system.pmclog",
                              "-r " PERF "/root " PERF "/threads.data"};
    for (size_t i = 0; i < COUNT_OF(captures); i++) {
        const char *exported = output("profio export --to folded %s | tee $T/stacks", captures[i]);
        expect_text(sorted(output("profio export --to folded $T/stacks")), sorted(exported));
        const char *keys = "read attributed unresolved";
        expect_text(pick(at(document("profio report $T/stacks"), "events.0.ledger"), keys),
                    pick(at(document("profio report %s", captures[i]), "events.0.ledger"), keys));
    }
}

Test(folded, weights_are_not_taken_for_samples)
{
    json_t *report = document("profio report %s", saved("a;b 750000\na;c 250000\n"));
    cr_expect_eq(number_at(report, "events.0.ledger.read"), 4);
    expect_text(pick(at(report, "warnings"), "code"), "assumed-setting");
    cr_expect_eq(
        number_at(document("profio report --set period=50000 $T/stacks"), "events.0.ledger.read"),
        20);
    report = document("profio report %s", saved("a;b 750001\na;c 250000\n"));
    expect_text(pick(only(at(report, "events.0.rows"), "function", "b"), "self self_ci95"),
                "750001 -");
    expect_contains(output("profio diff $T/stacks $T/stacks"), "an unknown number of samples");
}

Test(folded, a_page_counts_a_line_as_its_samples)
{
    /* In the page's digits, "e" is 30 and "E" is 4. */
    expect_contains(output("profio export --to html %s", saved("a;b 30\na;c 4\n")),
                    "\"counts\":\"eE\"");
}

Test(folded, a_gap_as_the_innermost_frame_is_unresolved)
{
    expect_text(pick(at(document("profio report %s", saved("a;[missing callers] 3\na;b 4\n")),
                        "events.0.ledger"),
                     "attributed unresolved"),
                "4 3");
}

Test(folded, a_line_that_is_no_stack_is_damage)
{
    json_t *report =
        document("profio report %s", saved("a;b 3\nWarning: lost 2 chunks!\na;c 4\na;d"));
    cr_expect_eq(number_at(report, "events.0.ledger.read"), 7);
    expect_text(pick(at(report, "warnings"), "code offset"), "damaged 6; damaged 36");
    cr_expect_eq(shell("profio report --strict $T/stacks").status, 3);
}

Test(folded, counts_that_mean_something_else_are_refused)
{
    expect_failure(shell("profio report %s", saved("a;b 3\na;c 1.5\n")), 1, "line 2");
    expect_failure(shell("profio report %s", saved("a;b 3\na;c 1,500\n")), 1, "line 2");
    expect_failure(shell("profio report %s", saved("a;b 3 4\na;c 5 6\n")), 1, "two counts");
}

Test(folded, a_diff_with_a_capture_pairs_functions_by_name)
{
    output("profio export --to folded -r " ROOT " " CAPTURES "/process.pmclog >$T/stacks");
    json_t *rows = at(document("profio diff --event-name samples=CLOCK.HARD -r " ROOT
                               " $T/stacks " CAPTURES "/process.pmclog"),
                      "events.0.rows");
    expect_text(pick(only(rows, "function", "leaf"), "before_samples after_samples presence"),
                "534 534 -");
    expect_lacks(pick(rows, "significant"), "true");
}

Test(folded, a_diff_pairs_folded_functions_and_keeps_overloads_apart)
{
    output("echo 'main;f(int) (or g(int)) 30\nmain;g(double) 20' >$T/a");
    const char *lines = "app 1 1.0: 1 cpu-clock:\n\t1 %s (/app)\n\t2 main (/app)\n\n";
    output("{ printf '%s' 'f(int)'; printf '%s' 'g(double)'; printf '%s' 'g(int)'; } >$T/b", lines,
           lines, lines);
    json_t *rows =
        at(document("profio diff --event-name samples=cpu-clock $T/a $T/b"), "events.0.rows");
    expect_text(pick(only(rows, "function", "f(int)"), "before_samples after_samples"), "30 1");
    expect_text(pick(only(rows, "function", "g(double)"), "before_samples after_samples"), "20 1");
}

Test(folded, a_diff_with_a_capture_pairs_aliases)
{
    need_program("objcopy");
    output("objcopy --add-symbol __leaf=0x201200,global,function " ROOT
           "/usr/local/bin/tree $T/tree && "
           "profio export --to folded -r " ROOT " " CAPTURES
           "/process.pmclog | sed 's/;leaf /;__leaf /' >$T/stacks");
    json_t *rows = at(document("profio diff --event-name samples=CLOCK.HARD -r " ROOT
                               " --image tree=$T/tree $T/stacks " CAPTURES "/process.pmclog"),
                      "events.0.rows");
    expect_text(pick(only(rows, "function", "leaf"), "before_samples after_samples"), "534 534");
}
