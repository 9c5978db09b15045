#include "tests/support/support.h"

#define DEMO "tests/testdata/pmcstat_graph/demo.graph"
#define UNNAMED "tests/testdata/pmcstat_graph/unnamed.graph"
#define FOLD "profio export --to folded --event DC_MISS -"

/* Worked out from the counts in the file. */
#define OTHER_STACKS "[unresolved in pf.ko] 1\nsys_write;copyin 10\n"
#define QSORT_STACK "[unresolved in demo];qsort;memcpy 7\n"
#define DEMO_STACKS OTHER_STACKS QSORT_STACK "load;memcpy 10\nmemcpy 3\nstart;main;load;memcpy 15\n"

static void expect_stacks(const char *change, const char *stacks, const char *warning)
{
    struct result result = shell("(%s) <" DEMO " | " FOLD, change);
    cr_expect_eq(result.status, 0, "%s: %s", change, result.err);
    expect_text(sorted(result.out), sorted(stacks));
    if (warning)
        expect_contains(result.err, warning);
    else
        expect_text(result.err, "");
}

Test(pmcstat_graph, sections_add_up_and_images_carry_over_from_the_line_before)
{
    json_t *report = document("profio report --format json " DEMO);
    expect_text(pick(at(report, "captures"), "format duration_ns"), "pmcstat-graph -");
    expect_text(pick(at(report, "events"), "name unit period ledger.read ledger.lost"),
                "DC_MISS samples - 46 -; INSTR_RETIRED samples - 3 -");
    expect_text(pick(at(report, "events.0.chains"), "whole unchecked"), "0 46");
    json_t *rows = at(report, "events.0.rows");
    expect_text(pick(only(rows, "function", "main"), "image total_samples"), "/bin/demo 15");
    expect_text(pick(only(rows, "function", "qsort"), "image total_samples"), "/lib/libc.so.7 7");
    json_t *kernel = document("profio report --format json --mode kernel " DEMO);
    cr_expect_eq(number_at(kernel, "events.0.ledger.filtered"), 35);
}

Test(pmcstat_graph, the_stacks_are_the_same_however_the_file_was_saved)
{
    const char *changes[] = {"cat",
                             "sed 's/$/\r/'",
                             "iconv -t UTF-16",
                             "sed 's/^/    /'",
                             "sed 's/^/      /' | unexpand",
                             "sed 's/  /\xc2\xa0 /g'",
                             "grep .",
                             "sed G",
                             "sed 's/memcpy/&+0x1c/'"};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        expect_stacks(changes[i], DEMO_STACKS, NULL);
    expect_stacks("echo '$ cat out.graph'; cat", DEMO_STACKS, "line 1: expected a heading");
}

Test(pmcstat_graph, a_cut_file_keeps_its_total_and_gets_no_half_name)
{
    const char *stacks = "[unresolved] 10\n[missing callers];memcpy 10\n"
                         "[missing callers];load;memcpy 20\n";
    expect_stacks("printf %s \"$(sed '5s/in$//;5q')\"", stacks, "line 5: the file ends within it");
    expect_stacks("sed 4q", stacks, "states 40 samples, and its trees hold only 30");
    expect_stacks("printf %s \"$(sed '5s/in$//;5q')\"; echo '@ OTHER [0 samples]'", stacks,
                  "line 5: it is cut short by a new heading");
    cr_expect_eq(shell("sed 4q " DEMO " | profio report --strict -").status, 3);
}

Test(pmcstat_graph, a_damaged_line_makes_no_wrong_caller)
{
    expect_stacks("sed '4s/.*/noise/'",
                  OTHER_STACKS QSORT_STACK "load;memcpy 5\n[missing callers];memcpy 8\n"
                                           "start;main;[missing callers];memcpy 15\n",
                  "line 4: expected a heading or a function");
    /* By its indent alone, the address would be a caller of load. */
    expect_stacks("sed 7d",
                  OTHER_STACKS "load;memcpy 5\n[missing callers];memcpy 10\n"
                               "[missing callers];load;memcpy 5\n"
                               "[missing callers];start;main;load;memcpy 15\n",
                  "line 7: its count and share do not fit");
    expect_stacks("sed '11s/10]/11]/'",
                  QSORT_STACK "load;memcpy 10\nmemcpy 3\nstart;main;load;memcpy 15\n"
                              "[unresolved in pf.ko] 1\n[missing callers];copyin 10\n",
                  "line 11: its count and share do not fit");
}

Test(pmcstat_graph, a_lost_line_may_have_changed_the_image)
{
    json_t *report = document("sed '4s/.*/noise/' " DEMO " | profio report --format json -");
    expect_text(pick(only(at(report, "events.0.rows"), "function", "main"), "image"), "-");
}

Test(pmcstat_graph, sections_without_names_add_up_only_when_the_user_says_so)
{
    struct result apart = shell("profio report --format json " UNNAMED);
    expect_text(pick(at(parsed(apart.out), "events"), "name ledger.read"),
                "section1 2; section2 19");
    expect_contains(apart.err, "--event-name section1=NAME");
    json_t *joined = document(
        "profio report --format json --event-name section1=A --event-name section2=A " UNNAMED);
    expect_text(pick(at(joined, "events"), "name ledger.read"), "A 21");
}

Test(pmcstat_graph, the_graph_that_profio_writes_reads_back)
{
    output("profio pmcstat -r " ROOT " -R " CAPTURES "/process.pmclog -z 128 -G $T/graph");
    json_t *rows = at(document("profio report --top 0 --format json $T/graph"), "events.0.rows");
    json_t *expected = table_file(CAPTURES "/process.flat.tsv");
    size_t compared = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < json_array_size(expected); i++) {
        json_t *line = json_array_get(expected, i);
        total += number_in(line, 3);
        if (strcmp(field(line, 1), "/usr/local/bin/tree") != 0 || strpbrk(field(line, 2), "|-"))
            continue;
        json_t *row = only(where(rows, "image", field(line, 1)), "function", field(line, 2));
        cr_expect_eq(number_at(row, "self_samples"), number_in(line, 3));
        compared++;
    }
    cr_expect_gt(compared, 3);
    cr_expect_eq((uint64_t)sum_at(rows, "self_samples"), total);
}

Test(pmcstat_graph, no_caller_and_unknown_are_not_names)
{
    const char *graph = "@ E [5 samples]\n\n"
                        "100.0%  [5]        f @ /bin/x\n"
                        " 60.00%  [3]         [no-caller]\n"
                        " 40.00%  [2]         0x10 @ [unknown]\n\n";
    const char *path = write_file("graph", graph, strlen(graph));
    expect_text(sorted(output("profio export --strict --to folded %s", path)),
                "[unresolved];f 2\nf 3\n");
}

Test(pmcstat_graph, real_files_give_the_totals_that_they_state)
{
    const char *files[][2] = {{"v10", "cpu_clk_unhalted.core_p 5118"},
                              {"v3", "CPU_CLK_UNHALTED_CORE 17362"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = corpus(text("netbenches/%s-forwarding.graph.gz", files[i][0]));
        json_t *report = document("profio report --strict --top 0 --format json %s", path);
        expect_text(pick(at(report, "events"), "name ledger.read"), files[i][1]);
        json_t *top = at(report, "events.0.rows.0");
        expect_text(pick(top, "self_samples"),
                    output("zcat %s | tr -d '[]' | awk '/^[0-9]/ && $3 == \"%s\" { n += $2 } "
                           "END { printf \"%%d\", n }'",
                           path, pick(top, "function")));
    }
}

Test(pmcstat_graph, other_text_is_refused)
{
    expect_failure(shell("echo 'main;parse 42' | profio report --from pmcstat-graph -"), 1,
                   "expected the call graph of `pmcstat -G`");
}
