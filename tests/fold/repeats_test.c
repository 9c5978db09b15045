/* A capture that is given more than once. */
#include "tests/support/blob.h"
#include "tests/support/toy.h"

static void save_run(const char *name, unsigned in_parse, unsigned in_copy)
{
    struct log log = clock_log(10);
    toy_samples(&log, in_parse, TOY(0));
    toy_samples(&log, in_copy, TOY(1));
    log_save(&log, name);
}

static void set_up(void)
{
    toy_kernel("k", (const char *[]){"parse", "copy", NULL});
    save_run("a", 500, 500);
    save_run("b", 540, 460);
}

TestSuite(repeats, .init = set_up);

Test(repeats, it_counts_once_by_any_path_and_as_any_copy)
{
    static const char *const operands[] = {"a a",    "a ./a",  "a link", "a copy",
                                           "a a.gz", "a - <a", "- a <a", "joined"};
    output("cd $T; ln -s a link; cp a copy; gzip <a >a.gz; cat a a >joined");
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        json_t *report = document("cd $T; profio report -k k %s", operands[i]);
        expect_text(text("%s: %s %s", operands[i], pick(report, "events.0.ledger.read"),
                         warnings_of(report)),
                    text("%s: 1000 repeated-capture", operands[i]));
    }
}

Test(repeats, another_capture_of_the_same_size_counts)
{
    json_t *report = document("cd $T; profio report -k k a b a b");
    expect_text(pick(at(report, "events.0.rows"), "function self_samples"), "parse 1040; copy 960");
    expect_text(pick(at(report, "captures"), "path"), "a; b");
}

Test(repeats, repeating_the_runs_of_a_diff_does_not_turn_noise_into_a_regression)
{
    json_t *event = at(document("cd $T; profio diff -k k --per run --fail-above 1 "
                                "a a a --vs b b b"),
                       "events.0");
    expect_text(pick(event, "before.runs after.runs rows.0.significant"), "1 1 false");
}

Test(repeats, both_sides_of_a_diff_may_hold_it)
{
    json_t *diff = document("cd $T; profio diff -k k a --vs a b");
    expect_text(pick(diff, "events.0.before.ledger.read events.0.after.ledger.read"), "1000 2000");
    expect_text(warnings_of(diff), "");
}

Test(repeats, readings_count_once_too)
{
    const char *capture = "tests/testdata/container/version-1/xlr.pfc";
    expect_text(output("profio counters --format csv %s %s", capture, capture),
                output("profio counters --format csv %s", capture));
}
