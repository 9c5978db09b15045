#include "tests/support/support.h"

#define TWO "tests/testdata/perf_script/two.txt.gz"
#define INLINED "tests/testdata/perf_script/inlined.txt"
#define FLAT "tests/testdata/perf_script/flat.txt"
#define HEADING "demo 42 7.000100:       1000 cycles: \n"

static const char *file_of(const char *contents)
{
    return write_file("script.txt", contents, strlen(contents));
}

static json_t *report_of(const char *contents, const char *options)
{
    return document("profio report --strict --format json %s %s", options, file_of(contents));
}

static struct result stacks_of(const char *contents)
{
    return shell("profio export --to folded --samples --inline %s", file_of(contents));
}

Test(perf_script, the_samples_are_those_of_the_recording)
{
    json_t *report = document("profio report --strict --by thread --format json " TWO);
    const char *events[] = {"cpu-clock", "page-faults"};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        json_t *event = only(at(report, "events"), "name", events[i]);
        expect_text(pick(event, "ledger.read weight"),
                    output("zcat " PERF "/two.samples.gz | awk '$1 == \"%s\" { n++; sum += $5 } "
                           "END { printf \"%%d %%d\", n, sum }'",
                           events[i]));
        expect_text(pick(event, "unit ledger.lost"), i ? "events -" : "ns -");
    }
    json_t *threads = at(only(at(report, "events"), "name", "cpu-clock"), "rows");
    expect_text(pick(only(threads, "thread_name", "clocks"), "pid comm"), "32220 threads");
    expect_text(pick(at(report, "captures.0"), "format version processor"),
                "perf-script 6.1.187 AMD EPYC");
    expect_contains(output("profio info " TWO), "host=board");
    expect_lacks(output("profio report --format json " TWO), "board");
}

Test(perf_script, a_diff_with_the_recording_finds_no_change)
{
    const char *diff = output("profio diff --top 0 --full-names --no-repair -r " PERF "/root " PERF
                              "/two.data " TWO);
    expect_contains(diff, "cpu-clock: from 44000000 to 44000000 ns");
    expect_contains(diff, "work::spin<long>");
    expect_lacks(diff, "new, ");
    expect_lacks(diff, "gone, ");
}

Test(perf_script, each_choice_of_fields_gives_the_same_thread)
{
    const char *cases[][2] = {
        {"Web Content 2  4242  12.000001:       1000 cycles: ", "Web Content 2 - 4242 1000"},
        {"a [001] 1.5: b:    41/42    [003]  12.000000001: cycles: ", "a [001] 1.5: b: 41 42 1"},
        {"12 34      42 [003] K       12.000001:       1000 cycles: ", "12 34 - 42 1000"},
        {"cc1 42 [003] 12.000001: 1000 cycles:", "cc1 - 42 1000"},
        {"x    42 2026-01-05 10:00:00.123456    12.000001: cycles: ", "x - 42 1"},
        {"kworker/0:1 12345 cycles: ", "kworker/0:1 - 12345 1"},
        {"worker 2 12345 ", "worker 2 - 12345 1"},
        {"worker 2       1000 ", "worker 2 - - 1000"},
        {"   42       1000 ", "- - 42 1000"},
        {":-1    -1/-1    [-01]  12.000001: cycles: ", "- - - 1"},
        {":42    42  12.000001: cycles: ", "- - 42 1"},
        {"sh    42 [000]  12.000001: sched:sched_switch: prev_comm=sh 1.000000: x", "sh - 42 1"},
        {"", "- - - 1"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *sample = text("%s\n\t            1000 f (/bin/x)\n\n", cases[i][0]);
        expect_text(
            pick(at(report_of(sample, "--by thread"), "events.0.rows"), "thread_name pid tid self"),
            cases[i][1]);
    }
}

Test(perf_script, names_and_paths_may_hold_blanks_and_parentheses)
{
    const char *cases[][2] = {
        {"f(int (*)(int)) const+0x1c (/opt/my (dir)/a b)",
         "f(int (*)(int)) const /opt/my (dir)/a b"},
        {"(anonymous namespace)::g (/bin/x (deleted))", "(anonymous namespace)::g /bin/x"},
        {"operator+ (/opt/a)b/x)", "operator+ /opt/a)b/x"},
        {"JS:*run (/app/a.js:3) (/tmp/perf-7.map)", "JS:*run (/app/a.js:3) /tmp/perf-7.map"},
        {"f+0x1 (/bin/x+0x1000)", "f /bin/x"},
        {"call<void (int)>(int)", "call<void (int)>(int) -"},
        {"[unknown] (/bin/x)", "- /bin/x"},
        {"[unknown] ([unknown])", "- -"}};
    const char *starts[] = {HEADING "\t", "            demo    42  7.000100: cycles:  "};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const char *sample = text("%s            1000 %s\n", starts[i % 2], cases[i / 2][0]);
        expect_text(pick(at(report_of(sample, ""), "events.0.rows"), "function image"),
                    cases[i / 2][1]);
    }
}

Test(perf_script, only_the_address_of_code_is_the_sampled_one)
{
    const char *cases[][2] = {
        {"page-faults:             4030 data (/bin/x)             1000 f (/bin/x)", "f"},
        {"page-faults:             4030 data (/bin/x)", "-"},
        {"cycles:              1000 f (/bin/x) ilen: 3 insn: 83 ea 01", "f"},
        {"cycles:              1000 f (/bin/x)        12345000", "f"},
        {"workqueue:start: work ffff888100000000 function g", "-"},
        {"workqueue:start: work ffff888100000000 ffffffff81000000 f ([kernel.kallsyms])", "f"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *sample = text("              dd    42  7.000100: %s\n", cases[i][0]);
        expect_text(pick(at(report_of(sample, ""), "events.0.rows"), "function"), cases[i][1]);
    }
}

Test(perf_script, samples_without_chains_have_their_modes_times_and_cpus)
{
    const char *filters[][2] = {{"--mode kernel", "/kallsyms/"},
                                {"--cpu 1", "/\\[001\\] +9092/"},
                                {"--comm '12 34'", "/^ +12 34 /"},
                                {"--time 0..10ms", "/ 9092\\.7(3|4[0-3])/"}};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        json_t *events =
            at(document("profio report --strict --format json %s " FLAT, filters[i][0]), "events");
        expect_text(text("%.0f", sum_at(events, "ledger.read") - sum_at(events, "ledger.filtered")),
                    output("awk '%s { n++ } END { printf \"%%d\", n }' " FLAT, filters[i][1]));
    }
}

Test(perf_script, events_are_described_as_in_a_recording)
{
    const char *cases[][2] = {{"1000 cpu-clock:u", "ns 1000 - user"},
                              {"1000 task-clock/freq=99/", "ns 1000 - -"},
                              {"cpu-clock:pppH", "samples - - -"},
                              {"1000 cache-references:k", "events 1000 cache-accesses kernel"},
                              {"1000 cpu_core/cycles/uk", "events 1000 cycles -"},
                              {"1000 cpu/cycles,cmask=1/G", "events 1000 - guest"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(pick(at(report_of(text("x 1 1.000000: %s:\n", cases[i][0]), ""), "events"),
                         "unit period measure conditions"),
                    cases[i][1]);
}

/* In the fixture, perf has put work<int> in place of the innermost inlined call, and has marked
 * __GI_getppid as inlined although run calls it. */
Test(perf_script, inlined_calls_belong_to_the_function_at_their_address)
{
    const char *changes[] = {"cat", "sed 's/$/\r/'", "expand", "iconv -t UTF-16"};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        expect_text(
            sorted(output("%s <" INLINED " | profio export --strict --to folded --samples -",
                          changes[i])),
            "clone3;start_thread;run;__GI_getppid 1\n"
            "clone3;start_thread;run;down;down;down;down;cloned 3\n"
            "clone3;start_thread;run;down;down;down;down;work<int> 1\n");
    expect_contains(output("profio export --to folded --inline " INLINED),
                    "down;work<int>;middle ");
    json_t *lines = at(document("profio report --by line --format json " INLINED), "events.0.rows");
    expect_text(pick(only(lines, "function", "work<int>"), "file line"), "w.cc 5");
}

Test(perf_script, one_address_may_repeat_in_a_recursion_or_in_another_image)
{
    const char *sample = HEADING "\t            1000 a+0x1 (inlined)\n"
                                 "\t            1000 b+0x1 (inlined)\n"
                                 "\t            1000 a+0x1 (inlined)\n"
                                 "\t            1000 b+0x1 (inlined)\n"
                                 "\t            2000 c+0x2 (/bin/x)\n"
                                 "\t            2000 d+0x2 (/lib/y)\n\n";
    expect_text(stacks_of(sample).out, "d;c;b;a;b;a 1\n");
    expect_text(output("profio export --to folded %s", file_of(sample)), "d;c;b;b 1000\n");
}

Test(perf_script, a_damaged_frame_makes_no_wrong_caller)
{
#define LEAF HEADING "\t            1000 leaf (/bin/x)\n"
#define MAIN "\t            3000 main (/bin/x)\n\n"
    const char *cases[][3] = {
        {LEAF "noise\n" MAIN, "main;[missing callers];leaf 1\n", "line 3: expected a frame"},
        {LEAF "\t            2000 midWarning:\n" MAIN, "main;[missing callers];leaf 1\n", "line 3"},
        {LEAF "\t            2000 mid (/bin/x)Looking at it (8 entries)\n" MAIN,
         "main;[missing callers];leaf 1\n", "line 3"},
        {LEAF "\t            2000 mi", "[missing callers];leaf 1\n", "line 3"},
        {LEAF "\t            1000 call (inlined)\nnoise\n" MAIN, "main;[missing callers];leaf 1\n",
         "line 4"},
        {LEAF "\n" MAIN, "leaf 1\n", "line 4: a frame follows no sample"},
        {LEAF "\n" HEADING "noise\n" MAIN, "leaf 1\nmain;[unresolved] 1\n", "line 5"},
        {"$ perf script\nNote: from CI\n" LEAF MAIN, "main;leaf 1\n", "line 2: expected a sample"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct result result = stacks_of(cases[i][0]);
        expect_text(sorted(result.out), cases[i][1]);
        expect_contains(result.err, cases[i][2]);
    }
}

Test(perf_script, records_and_messages_are_no_samples)
{
    const char *contents = "Failed to open /bin/y, continuing without symbols\n"
                           "demo 42 6.000000: PERF_RECORD_COMM exec: demo:42/42\n" LEAF MAIN
                           "demo 42 7.000200: PERF_RECORD_LOST lost 17\n"
                           "PERF_RECORD_FINISHED_ROUND\n"
                           "Warning:\nProcessed 9 events and lost 1 chunks!\n\n"
                           "Check IO/CPU overload!\n";
    expect_text(pick(at(report_of(contents, ""), "events"), "name ledger.read ledger.lost"),
                "cycles 1 17");
    expect_contains(stacks_of(contents).err, "perf reports that the recording has lost samples");
}

Test(perf_script, a_chain_has_a_limit)
{
    const char *frame = "\t            1000 f (/bin/x)\n";
    expect_failure(stacks_of(text(HEADING "%s", repeated(frame, strlen(frame) * 16385))), 1,
                   "more frames than the limit of 16384");
}

Test(perf_script, other_text_is_not_taken_for_it)
{
    const char *others[] = {"ffffffff81000000 T _text\nffffffff81000010 t start\n",
                            "  bash-42  [000] d... 7.000100: sched_switch: prev_comm=bash\n",
                            "{\n\n\tfflush(streams); /* all */\n}\n",
                            " *  Author: someone                        2006  *\n",
                            "[    7.000100] usb 1-1: new device\n",
                            "\t0x00007f00 in main (/bin/x)\n"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        expect_failure(stacks_of(others[i]), 1, "not a capture");
    expect_text(pick(at(report_of("a 1;b: c (x.so) 5\nmain;f 7\n", ""), "captures"), "format"),
                "folded");
}

Test(perf_script, lines_of_several_files_are_one_function)
{
    const char *lines = "             app     1     1.000000:          1 cpu-clock:              "
                        "1000 sort+0x0 (/app)\n  algo.h:10\n"
                        "             app     1     1.100000:          1 cpu-clock:              "
                        "1008 sort+0x8 (/app)\n  move.h:20\n"
                        "             app     1     1.200000:          1 cpu-clock:              "
                        "1008 sort+0x8 (/app)\n  move.h:20\n";
    const char *path = write_file("lines", lines, strlen(lines));
    expect_text(pick(at(document("profio report %s", path), "events.0.rows"),
                     "function self_samples file hot_file"),
                "sort 3 - move.h");
    expect_contains(output("profio report %s", path), "  hot move.h:20\n");
}
