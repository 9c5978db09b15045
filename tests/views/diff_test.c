#include "tests/support/programs.h"
#include "tests/support/toy.h"

static const char *kernel(void)
{
    return toy_kernel("k", (const char *[]){"parse", "copy", "idle", "extra", NULL});
}

/* The counts are those of the four functions. */
static void save_run(const char *name, uint64_t period, const unsigned counts[4])
{
    struct log log = command_clock_log(period);
    for (unsigned i = 0; i < 4; i++)
        toy_samples(&log, counts[i], TOY(i));
    log_save(&log, name);
}

#define RUN(name, ...) save_run(name, 1000, (const unsigned[4]){__VA_ARGS__})

static json_t *diff_of(const char *operands)
{
    return at(document("cd $T; profio diff -k k %s", operands), "events.0");
}

static struct result gate(const char *limit, const char *operands)
{
    return shell("cd $T; profio diff -k k --fail-above %s %s", limit, operands);
}

static void set_up(void)
{
    kernel();
}

TestSuite(diff, .init = set_up);

Test(diff, a_row_has_shares_an_interval_the_absolute_change_and_a_verdict)
{
    RUN("a", 1000, 3000, 6000, 0);
    RUN("b", 1300, 2990, 5709, 1);
    json_t *event = diff_of("a b"), *rows = at(event, "rows");
    expect_text(pick(rows, "function significant presence before_samples after_samples"),
                "parse true - 1000 1300; idle false - 6000 5709; copy false - 3000 2990; extra "
                "false new 0 1");
    /* 0.03 and 1.96 standard errors of sqrt((0.1 * 0.9 + 0.13 * 0.87) / 10000) */
    cr_expect_float_eq(json_number_value(at(rows, "0.delta_ci95.0")), 0.02117, 0.00005);
    cr_expect_float_eq(json_number_value(at(rows, "0.delta_ci95.1")), 0.03884, 0.00005);
    cr_expect_float_eq(json_number_value(at(rows, "0.delta_weight")), 300000, 0.001);
    expect_text(pick(only(at(diff_of("b a"), "rows"), "function", "extra"), "presence"), "gone");
    expect_text(pick(event, "noise"), "sampling");
    const char *page = gate("50", "a b").out;
    expect_contains(page, "only sampling noise is covered");
    expect_contains(page, "10.00%  13.00%    +3.00%  +2.1 to +3.9          grew  parse");
    expect_contains(gate("50", "--format csv a b").out,
                    "delta_share,delta_ci95_low,delta_ci95_high,significant");
}

Test(diff, another_sampling_rate_is_no_change)
{
    save_run("a", 1000, (const unsigned[]){4000, 12000, 24000, 0});
    save_run("b", 40000, (const unsigned[]){100, 300, 600, 0});
    json_t *rows = at(diff_of("a b"), "rows");
    expect_text(pick(rows, "significant"), "false; false; false");
    for (size_t i = 0; i < 3; i++)
        cr_expect_eq(json_number_value(at(json_array_get(rows, i), "delta_weight")), 0);
}

Test(diff, the_gate_needs_growth_that_is_significant_and_large_and_keeps_the_output)
{
    RUN("a", 1000, 3000, 6000, 0);
    RUN("b", 1300, 3000, 5700, 0);
    RUN("few", 5, 6, 9, 0);
    struct result result = gate("2.5", "a b -o out");
    cr_expect_eq(result.status, 4);
    expect_contains(result.err, "parse (");
    expect_contains((const char *)read_file(scratch("out")).data, "grew");
    cr_expect_eq(gate("3", "a b").status, 0);
    cr_expect_eq(gate("1", "a few").status, 0);
    cr_expect_eq(gate("0", "a a").status, 0);
    expect_failure(gate("many", "a b"), 2, "expected percent");
}

Test(diff, several_runs_use_their_spread)
{
    RUN("a1", 600, 3000, 6400, 0);
    RUN("a2", 1400, 3000, 5600, 0);
    RUN("a3", 1000, 3000, 6000, 0);
    RUN("b1", 1700, 3000, 5300, 0);
    RUN("b2", 900, 3000, 6100, 0);
    RUN("b3", 1300, 3000, 5700, 0);
    json_t *event = diff_of("a1 a2 a3 --vs b1 b2 b3"),
           *row = only(at(event, "rows"), "function", "parse");
    expect_text(pick(event, "noise before.runs after.runs"), "runs 3 3");
    expect_text(pick(row, "significant"), "false");
    struct result result = gate("2", "a1 a2 a3 --vs b1 b2 b3");
    cr_expect_eq(result.status, 0);
    expect_contains(result.err, "but that is within the noise; about");
    cr_expect_eq(gate("2", "a3 a3 --vs b3").status, 4);
    /* Student's interval: 0.03 + 2.776 * 0.04 * sqrt(2 / 3) */
    cr_expect_float_eq(json_number_value(at(row, "delta_ci95.1")), 0.1207, 0.0005);
    cr_expect_float_eq(json_number_value(at(row, "before_weight")), 1000000, 0.001);
    expect_text(pick(only(at(diff_of("a3 a3 a3 --vs b3 b3 b3"), "rows"), "function", "parse"),
                     "significant"),
                "true");
}

Test(diff, an_empty_side_gives_numbers_and_never_passes_a_gate)
{
    RUN("a", 10, 30, 60, 0);
    RUN("none", 0, 0, 0, 0);
    expect_text(pick(at(diff_of("a none"), "rows"), "significant after_samples presence"),
                "false 0 -; false 0 -; false 0 -");
    cr_expect_eq(json_array_size(at(diff_of("none none"), "rows")), 0);
    expect_contains(gate("1", "a none --vs a").err, "only 1 of the 2 captures before");
    expect_failure(gate("1", "a none"), 1, "nothing to pass or fail");
}

Test(diff, functions_match_across_builds_addresses_and_clone_numbers)
{
    RUN("a", 100, 300, 600, 0);
    RUN("b", 600, 100, 200, 100);
    toy_kernel("old", (const char *[]){"parse.constprop.0", "copy", "idle", NULL});
    toy_kernel("k",
               (const char *[]){"idle.localalias", "parse.constprop.3", "copy", "copy.cold", NULL});
    expect_text(pick(at(diff_of("--before-kernel old a b"), "rows"),
                     "function before_samples after_samples"),
                "idle 600 600; copy 300 300; parse 100 100");
}

static void save_program_run(const char *name, const char *program, const char *path)
{
    struct log log = clock_log(10);
    log_exec(&log, 7, 0, 0, path);
    for (int i = 0; i < 50; i++)
        log_sample(&log, 7, USER_MODE, address_of(program, "outer"));
    log_save(&log, name);
}

Test(diff, a_program_matches_under_another_path_or_name)
{
    save_program_run("a", build_layers("old", X86_64, "-O0"), "/builds/1/app-old");
    save_program_run("b", build_layers("new", X86_64, "-O2"), "/builds/2/app-new");
    expect_text(pick(at(diff_of("--before-image app-old=old --image app-new=new a b"), "rows"),
                     "function before_image image before_samples after_samples"),
                "outer /builds/1/app-old /builds/2/app-new 50 50");
    save_program_run("b", scratch("new"), "/builds/2/app-old");
    expect_text(pick(at(diff_of("--before-image app-old=old --image app-old=new a b"), "rows"),
                     "function after_samples"),
                "outer 50");
}

Test(diff, an_image_that_one_side_cannot_name_is_compared_as_a_whole)
{
    struct result result = shell("profio diff --before-sysroot $T -r " ROOT " " CAPTURES
                                 "/process.pmclog " CAPTURES "/process.pmclog");
    cr_expect_eq(result.status, 0);
    expect_contains(result.err, "before: missing /usr/local/bin/tree");
    expect_contains(result.err,
                    "/usr/local/bin/tree has no names before, so it is compared as a whole");
    expect_contains(result.out, "0 of 10 functions changed");
}

Test(diff, a_library_that_one_side_has_stripped_is_no_regression)
{
    need_program("llvm-strip");
    struct result result = shell("llvm-strip -o $T/lib " ROOT
                                 "/usr/local/lib/libmix.so.1 && profio diff --top 0 --fail-above 1 "
                                 "--before-image libmix.so.1=$T/lib -r " ROOT " " CAPTURES
                                 "/process.pmclog " CAPTURES "/process.pmclog");
    cr_expect_eq(result.status, 0);
    expect_contains(result.err, "libmix.so.1 is stripped before");
    expect_contains(result.out, "same  mix_blend");
}

Test(diff, programs_that_share_only_start_up_code_are_not_paired)
{
    for (int i = 0; i < 2; i++) {
        output("echo 'void job%d(void) {} int main(void) { job%d(); }' | ${CC:-cc} -no-pie -xc - "
               "-o $T/p%d",
               i, i, i);
        struct log log = clock_log(10);
        log_exec(&log, 7, 0, 0, text("/p%d", i));
        log_sample(&log, 7, USER_MODE, address_of(scratch(text("p%d", i)), "main"));
        log_save(&log, text("%d", i));
    }
    expect_text(pick(at(diff_of("-r . 0 1"), "rows"), "function image presence"),
                "main /p1 new; main /p0 gone");
}

Test(diff, sides_with_no_event_in_common_are_refused)
{
    expect_failure(
        shell("profio diff " CAPTURES "/process.pmclog " SB1250 "/vxworks-be-stream.bin"), 1,
        "the sides share no event: before has CLOCK.HARD");
}

Test(diff, folded_stacks_are_scaled_and_grafana_gets_both_sides)
{
    RUN("a", 10, 30, 0, 0);
    RUN("b", 60, 0, 20, 0);
    expect_text(gate("100", "--to folded a b").out,
                "copy 60000 0\nidle 0 20000\nparse 20000 60000\n");
    expect_text(
        pick(parsed(gate("100", "--to grafana a b").out), "level label value valueRight selfRight"),
        "0 total 40000 80000 0; 1 copy 30000 0 0; 1 idle 0 20000 20000; 1 parse 10000 60000 60000");
}

Test(diff, a_flame_graph_keeps_the_frame_for_missing_callers)
{
    expect_contains(
        output("profio diff --to folded -r " PERF "/root " PERF "/dwarf.data " PERF "/dwarf.data"),
        "[missing callers];");
}

/* The whole command, on logs of 10,000 samples that are drawn one by one. */
Test(diff, seeded_logs_keep_both_rates)
{
    uint64_t seed = 5;
    int false_alarms = 0, finds = 0;
    for (int trial = 0; trial < 20; trial++) {
        for (unsigned run = 0; run < 3; run++) {
            unsigned counts[4] = {0};
            for (int i = 0; i < 10000; i++)
                counts[draw(&seed, 100) < (run == 2 ? 13u : 10u) ? 0 : 1 + draw(&seed, 3)]++;
            save_run(text("%u", run), 1000, counts);
        }
        false_alarms += strstr(pick(at(diff_of("0 1"), "rows"), "significant"), "true") != NULL;
        finds += strcmp(pick(only(at(diff_of("0 2"), "rows"), "function", "parse"), "significant"),
                        "true") == 0;
    }
    cr_expect_leq(false_alarms, 1);
    cr_expect_geq(finds, 18);
}

/* The number of rows when one function has one name before and another after. */
static size_t rows_with_names(const char *before, const char *after)
{
    toy_kernel("before", (const char *[]){before, "other", NULL});
    toy_kernel("after", (const char *[]){after, "other", NULL});
    RUN("a", 100, 100, 0, 0);
    return json_array_size(
        at(document("cd $T; profio diff --before-kernel before -k after a a"), "events.0.rows"));
}

Test(diff, the_parts_and_copies_of_a_function_are_that_function)
{
    static const char *const alike[][2] = {{"work", "work.__part.2"},
                                           {"work", "work.warm"},
                                           {"work.org.0", "work"},
                                           {"work", "work.specialized.1"},
                                           {"work.12", "work.47"},
                                           {"work.llvm.123456", "work.__uniq.77.llvm.9"},
                                           {"work.isra.0.cold", "work.part.1"},
                                           {"work.lto_priv.0", "work.cold.0/1"},
                                           {"_Z4workv", "_Z4workv.split.3"},
                                           {"work.1.if.then", "work.llvm.12AB34"}};
    static const char *const unlike[][2] = {
        {"work", "work.inner"}, {"main.work", "main.other"}, {"work", "work2"}};
    for (size_t i = 0; i < COUNT_OF(alike); i++)
        cr_expect_eq(rows_with_names(alike[i][0], alike[i][1]), 2, "%s", alike[i][1]);
    for (size_t i = 0; i < COUNT_OF(unlike); i++)
        cr_expect_eq(rows_with_names(unlike[i][0], unlike[i][1]), 3, "%s", unlike[i][1]);
}
