/* What a diff says of costs, and when its gate fails. */
#include <math.h>

#include "tests/support/pages.h"
#include "tests/support/programs.h"
#include "tests/support/runs.h"
#include "tests/support/toy.h"

#define NOWHERE 0x1000 /* a user address in no image */

TestSuite(gate, .init = runs_write_kernel);

static struct result gate(const char *operands)
{
    return shell("cd $T; profio diff -k k --fail-above 2 --format json %s", operands);
}

static json_t *event_in(struct result result)
{
    return at(parsed(result.out), "events.0");
}

static const char *rows_with(struct result result, const char *key, const char *value)
{
    return pick(where(at(event_in(result), "rows"), key, value), "function");
}

static double real_at(json_t *value, const char *path)
{
    return json_number_value(at(value, path));
}

Test(gate, an_optimisation_passes_and_blames_nobody)
{
    runs_save("a", 5, USUAL_WORKLOAD, 1);
    runs_save("b", 5, (struct workload){840, 200, 200, 40}, 1.01);
    static const char *const operands[] = {"a? --vs b?", "a1 a2 --vs b3", "a2 b3"};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        struct result result = gate(operands[i]);
        cr_expect_eq(result.status, 0);
        expect_text(result.err, "");
        expect_text(rows_with(result, "verdict", "grew"), "");
    }
    struct result result = gate("a? --vs b?");
    expect_text(rows_with(result, "significant", "true"), "decode");
    json_t *event = event_in(result), *emit = only(at(event, "rows"), "function", "emit");
    expect_text(pick(event, "per total.verdict"), "run shrank");
    /* 200 of 2000 samples, and then of 1640 */
    cr_expect_float_eq(real_at(emit, "before_share"), 0.1, 0.0005);
    cr_expect_float_eq(real_at(emit, "delta_share"), 0.022, 0.0005);
    cr_expect_lt(real_at(emit, "share_p_value"), 0.0001);
    /* 840 * 1.01 - 1200, of 2000 */
    cr_expect_float_eq(real_at(event, "rows.0.change"), -0.1758, 0.0005);
}

Test(gate, a_slowdown_of_everything_fails_with_several_runs_and_is_inconclusive_with_one)
{
    runs_save("a", 5, USUAL_WORKLOAD, 1);
    runs_save("b", 5, USUAL_WORKLOAD, 1.3);
    struct result result = gate("a? --vs b?");
    cr_expect_eq(result.status, 4);
    expect_contains(result.err, "the total of cpu-clock grew by 30.0%");
    expect_text(pick(event_in(result), "total.verdict total.regression"), "grew true");
    /* Student's t for 8 degrees of freedom, and runs that spread by 2.55% and 1.3 times that */
    cr_expect_float_eq(real_at(event_in(result), "total.change_ci95.1"),
                       0.3 + 2.306 * 0.0255 * sqrt((1 + 1.69) / 5), 0.003);
    cr_expect_eq(shell("cd $T; profio diff -k k --fail-above 31 a? --vs b?").status, 0);

    result = gate("a1 b1");
    cr_expect_eq(result.status, 0);
    expect_text(pick(event_in(result), "total.verdict runs_needed"), "inconclusive 3");
    expect_contains(result.err, "cannot tell that from drift of the machine; about 2 more runs");
}

Test(gate, the_deepest_function_that_explains_a_growth_is_named)
{
    runs_save("a", 5, USUAL_WORKLOAD, 1);
    runs_save("b", 5, (struct workload){1200, 200, 200, 60}, 1);
    runs_save("c", 5, (struct workload){840, 200, 200, 60}, 1);
    runs_save("d", 5, (struct workload){1200, 300, 200, 40}, 1);
    static const char *const cases[][2] = {{"a? --vs b?", "validate"},
                                           {"a1 b1", "validate"},
                                           {"a? --vs c?", "validate"},
                                           {"a? --vs d?", "checksum"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct result result = gate(cases[i][0]);
        cr_expect_eq(result.status, 4);
        expect_text(rows_with(result, "regression", "true"), cases[i][1]);
        expect_lacks(result.err, "main");
    }
    const char *page = output("cd $T; profio diff -k k a? --vs b?");
    expect_contains(page, "ns per run (+10.0%");
    expect_contains(page, "grew  validate and callees");
    expect_lacks(page, "main");
    expect_contains(output("cd $T; profio diff -k k b? --vs a?"), "shrank  validate and callees");
}

/* Their planted growth is in checksum and under validate, and most of their chains are broken. */
Test(gate, real_recordings_fail_for_what_grew_and_pass_the_other_way)
{
    const char *diff = "cd tests/testdata/series; profio diff -r root --fail-above 2 --format json";
    struct result result = shell("%s 0[1-5]*.gz --vs 0[7-9]*.gz 1[01]*.gz", diff);
    cr_expect_eq(result.status, 4);
    expect_text(rows_with(result, "regression", "true"), "validate; checksum");
    cr_expect_eq(shell("%s 0[7-9]*.gz 1[01]*.gz --vs 0[1-5]*.gz", diff).status, 0);
    cr_expect_eq(shell("%s 0[1-3]*.gz --vs 0[4-6]*.gz", diff).status, 0);
}

Test(gate, drift_does_not_hide_a_function_or_the_sum_of_several_small_ones)
{
    static const double drifts[] = {0.8, 1.2, 1, 0.9, 1.1};
    for (size_t i = 0; i < 15; i++) {
        struct recording *run = run_start(A_COMMAND);
        run_add_workload(run, (struct workload){1200, i / 5 == 1 ? 280 : 200, 200, 0},
                         drifts[i % 5]);
        for (int rule = 0; rule < 10; rule++)
            run_samples(run, (i / 5 == 2 ? 60 : 30) * drifts[i % 5], RULE + rule);
        run_save(run, 0, text("%c%zu", "abc"[i / 5], i % 5));
    }
    struct result result = gate("a? --vs b?");
    expect_text(rows_with(result, "regression", "true"), "checksum");
    result = gate("a? --vs c?");
    cr_expect_eq(result.status, 4);
    expect_text(rows_with(result, "regression", "true"), "");
}

Test(gate, too_few_samples_are_inconclusive_and_it_says_how_many_would_do)
{
    runs_save("a", 1, USUAL_WORKLOAD, 0.25);
    runs_save("b", 1, (struct workload){1200, 280, 200, 40}, 0.25);
    struct result result = gate("a1 b1");
    cr_expect_eq(result.status, 0);
    expect_text(rows_with(result, "verdict", "inconclusive"), "checksum");
    json_t *advice = at(where(at(parsed(result.out), "warnings"), "code", "inconclusive"), "1");
    expect_contains(pick(advice, "message"), "samples in each run, would settle it");
    double scale = (double)number_at(advice, "samples_needed") / 2000;
    cr_expect_lt(scale, 4);
    runs_save("a", 1, USUAL_WORKLOAD, scale);
    runs_save("b", 1, (struct workload){1200, 280, 200, 40}, scale);
    cr_expect_eq(gate("a1 b1").status, 4);
}

/* The rules are called by `caller`, or their chains end there if that is NO_MORE. */
static void save_with_caller(const char *name, int caller, double each_rule)
{
    for (int i = 0; i < 3; i++) {
        struct recording *run = run_start(A_COMMAND);
        run_add_workload(run, (struct workload){1200 + i, 200, 200, 0}, 1);
        run_samples(run, 5, VALIDATE, MAIN);
        for (int rule = 0; rule < 10; rule++)
            run_samples(run, each_rule, RULE + rule, caller, MAIN);
        run_save(run, 0, text("%s%d", name, i));
    }
}

Test(gate, chains_that_break_on_one_side_or_gain_a_frame_make_no_regression)
{
    save_with_caller("broken", NO_MORE, 40);
    save_with_caller("whole", VALIDATE, 40);
    save_with_caller("wrapped", WRAPPER, 40);
    save_with_caller("slower", VALIDATE, 56);
    static const char *const equal[] = {"broken? --vs whole?", "whole? --vs broken?",
                                        "whole? --vs wrapped?"};
    for (size_t i = 0; i < COUNT_OF(equal); i++) {
        struct result result = gate(equal[i]);
        cr_expect_eq(result.status, 0, "%s", equal[i]);
        expect_text(rows_with(result, "verdict", "grew"), "");
    }
    expect_text(rows_with(gate("broken? --vs slower?"), "regression", "true"), "validate");
}

Test(gate, a_caller_that_uses_a_shared_function_more_is_named_for_it)
{
    for (int side = 0; side < 2; side++) {
        struct recording *run = run_start(A_COMMAND);
        run_add_workload(run, USUAL_WORKLOAD, 1);
        run_samples(run, side ? 800 : 200, COPY, WRAPPER, MAIN);
        run_samples(run, side ? 200 : 800, COPY, EMIT, MAIN);
        run_save(run, 0, side ? "b" : "a");
    }
    expect_text(rows_with(gate("a b"), "regression", "true"), "wrapper");
}

/* Three runs of the usual workload, with 400 more samples in each of two chains. */
static void save_with_chains(const char *name, const int *first, const int *second)
{
    for (int i = 0; i < 3; i++) {
        struct recording *run = run_start(A_COMMAND);
        run_add_workload(run, USUAL_WORKLOAD, 1 + i / 100.0);
        run_repeat(run, 400, first);
        run_repeat(run, 400, second);
        run_save(run, 0, text("%s%d", name, i));
    }
}

Test(gate, a_tail_call_that_becomes_a_call_is_no_regression)
{
    save_with_chains("jumps", CHAIN(WRAPPER, MAIN), CHAIN(COPY, MAIN));
    save_with_chains("calls", CHAIN(WRAPPER, MAIN), CHAIN(COPY, WRAPPER, MAIN));
    struct result result = gate("jumps? --vs calls?");
    cr_expect_eq(result.status, 0);
    expect_text(rows_with(result, "verdict", "grew"), "");
}

Test(gate, cost_that_moves_by_a_new_name_or_by_inlining_is_no_regression)
{
    save_with_chains("old", CHAIN(WRAPPER, MAIN), CHAIN(COPY, WRAPPER, MAIN));
    save_with_chains("renamed", CHAIN(WRAPPER, MAIN), CHAIN(FORWARD, WRAPPER, MAIN));
    save_with_chains("inlined", CHAIN(WRAPPER, MAIN), CHAIN(WRAPPER, MAIN));
    static const char *const moves[] = {"old? --vs renamed?", "old? --vs inlined?",
                                        "inlined? --vs old?"};
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        struct result result = gate(moves[i]);
        cr_expect_eq(result.status, 0, "%s", moves[i]);
        expect_text(warnings_of(parsed(result.out)), "moved-cost");
    }
    /* A function that is gone elsewhere excuses no other. */
    save_with_chains("traded", CHAIN(WRAPPER, MAIN), CHAIN(EMIT, MAIN));
    expect_text(rows_with(gate("old? --vs traded?"), "regression", "true"), "emit");
}

/* The workload, and a second event that falls `count` times on `address`. */
static void save_with_faults(const char *name, uint64_t hot_address, unsigned count,
                             uint64_t address)
{
    struct recording *run = run_start(A_COMMAND);
    run->attrs[run->attr_count] = run->attrs[0];
    run->attrs[run->attr_count].config = 2;
    run->attrs[run->attr_count].period = 1;
    run->attrs[run->attr_count++].name = "page-faults";
    for (int i = 0; i < 200; i++)
        record_hit(run, hot_address == NOWHERE ? IN_USER : IN_KERNEL, hot_address);
    run->period = run->event = 1;
    for (unsigned i = 0; i < count; i++)
        record_hit(run, address == NOWHERE ? IN_USER : IN_KERNEL, address);
    run_save(run, 0, name);
}

Test(gate, the_event_that_measures_time_decides_whether_it_can_see)
{
    save_with_faults("blind", NOWHERE, 900, TOY(COPY));
    expect_failure(gate("blind blind"), 1, "100% of the samples of cpu-clock before have no names");
    save_with_faults("named", TOY(DECODE), 900, NOWHERE);
    cr_expect_eq(gate("named named").status, 0);
}

Test(gate, an_event_that_never_fired_cost_nothing)
{
    for (unsigned i = 0; i < 3; i++) {
        save_with_faults(text("a%u", i), TOY(DECODE), 0, TOY(COPY));
        save_with_faults(text("b%u", i), TOY(DECODE), 500 + i, TOY(COPY));
    }
    struct result result = gate("a? --vs b?");
    cr_expect_eq(result.status, 4);
    json_t *event = only(at(parsed(result.out), "events"), "name", "page-faults");
    expect_text(pick(event, "total.verdict total.change rows.0.change_ci95.0"), "grew - -");
    cr_expect_eq(real_at(event, "total.after_cost"), 501);
    expect_lacks(output("cd $T; profio diff -k k --event page-faults a? --vs b?"), "+0.00%");
    expect_lacks(output("cd $T; profio diff -k k --format csv a? --vs b?"), "nan");
    expect_lacks(output("cd $T; profio trend -k k --runs 3 a? b?"), "+0.0%");
    cr_expect_eq(gate("b? --vs a?").status, 0);
}

Test(gate, lost_samples_count_as_cost)
{
    runs_save("a", 3, USUAL_WORKLOAD, 1);
    for (int i = 0; i < 3; i++) {
        struct recording *run = run_start(A_COMMAND);
        run_add_workload(run, USUAL_WORKLOAD, 1);
        record_words(run, 2, 0, WORDS(100, 1000 + (uint64_t)i));
        run_save(run, 0, text("b%d", i));
    }
    struct result result = gate("a? --vs b?");
    cr_expect_eq(result.status, 4);
    cr_expect_float_eq(real_at(event_in(result), "total.after_cost"), 3001e6, 1);
}

Test(gate, a_run_that_is_cut_short_does_not_pass)
{
    runs_save("a", 2, USUAL_WORKLOAD, 1);
    output("cd $T; head -c 70000 a2 >cut");
    expect_failure(gate("a1 cut"), 1, "cut: the gate cannot see what this run cost");
}

static void save_program_run(const char *name, const char *program, unsigned in_kernel)
{
    struct log log = command_clock_log(1000);
    log_exec(&log, 7, 0, 0, "/app");
    uint64_t address = address_of(program, "outer");
    for (int i = 0; i < 500; i++)
        log_sample(&log, 7, USER_MODE, address);
    toy_samples(&log, in_kernel, TOY(0));
    log_save(&log, name);
}

Test(gate, a_program_without_names_does_not_pass)
{
    need_program("llvm-strip");
    const char *program = build_layers("app", X86_64, "-O2");
    output("cd $T; mkdir stripped missing; llvm-strip -o stripped/app app");
    save_program_run("a", program, 10);
    save_program_run("b", program, 11);
    static const char *const cases[][2] = {
        {"-r stripped",
         "98% of the samples of CLOCK.HARD before have no names in /app, as it is stripped"},
        {"--strict -r stripped", "as it is stripped"},
        {"--before-sysroot . -r stripped", "CLOCK.HARD after have no names"},
        {"--before-sysroot missing -r .", "as its file is missing"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(gate(text("%s a b", cases[i][0])), 1, cases[i][1]);
    cr_expect_eq(gate("-r . a b").status, 0);
    cr_expect_eq(shell("cd $T; profio diff -r stripped a b").status, 0);

    /* A kernel without names that now takes most of the time is a regression all the same. */
    save_program_run("c", program, 700);
    cr_expect_eq(shell("cd $T; profio diff --fail-above 2 -r . a c").status, 4);
    expect_failure(shell("cd $T; profio diff --fail-above 2 -r . c c"), 1, "the gate cannot see");
    expect_contains(gate("--mode user -r . a c").err,
                    "the filters leave out 58% of CLOCK.HARD after");
}

Test(gate, exact_counts_of_calls_do_not_drift)
{
    const char *trace = "tests/testdata/container/version-1/bperf.pfc";
    struct result result = shell(
        "profio diff --format json --fail-above 2 --event calls --work 3,2 %s %s", trace, trace);
    expect_contains(result.err, "the gate cannot see");
    json_t *events = at(document("profio diff --work 3,2 %s %s", trace, trace), "events");
    expect_text(pick(only(events, "name", "calls"), "total.verdict"), "grew");
    expect_text(pick(only(events, "name", "time"), "total.verdict"), "inconclusive");
}

/* The sanitizers add nothing here, and recording takes long. */
#ifndef HAS_ASAN
static struct result run_job(const char *job, const char *define)
{
    return shell("cd $T/project && echo '#define %s' >change.h && git commit -qam change && "
                 "RUNS=3 LIMIT=10 sh %s HEAD~1",
                 define, job);
}

Test(gate, the_job_of_the_guide_fails_a_slower_commit_and_passes_a_faster_one)
{
    need_program("git");
    need_program("perf");
    if (shell("cd $T && perf record -e cpu-clock -o probe.data true").status != 0)
        skip("perf cannot record here");
    json_t *blocks = page_read("docs/gate.md").blocks;
    const char *script = field(blocks, 0), *job = write_file("job", script, strlen(script));
    unsetenv("MAKEFLAGS");
    setenv("HOME", scratch("."), 1);
    output("mkdir $T/project && cp tests/testdata/programs/gate.c $T/project && cd $T/project && "
           "printf 'bench:\\n\\tcc -O2 -g -include change.h -o bench gate.c\\n' >Makefile && "
           "echo '#define HOT 10' >change.h && git init -q && git config user.name test && "
           "git config user.email test@example.invalid && git add . && git commit -qm first");
    struct result result = run_job(job, "HOT 10\n#define SUB 200");
    cr_expect_eq(result.status, 4, "%s", result.err);
    expect_contains(result.err, "/bench) with its callees grew");
    /* On a busy machine, three runs may pin the growth no closer than on the caller. */
    cr_expect(strstr(result.err, "validate (") || strstr(result.err, "main ("), "%s", result.err);
    expect_contains((const char *)read_file(scratch("project/gate.html")).data,
                    "\"regression\":true");
    result = run_job(job, "HOT 10");
    cr_expect_eq(result.status, 0, "%s", result.err);
}
#endif
