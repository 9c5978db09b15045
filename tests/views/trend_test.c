#include "tests/support/programs.h"
#include "tests/support/runs.h"
#include "tests/support/toy.h"

#define IN_SERIES "cd tests/testdata/series; profio trend -r root "

TestSuite(trend, .init = runs_write_kernel);

/* Twelve builds that drift, in folders 01 to 12. From `first` up to `end` they have `changed`. */
static void save_series(size_t runs, size_t first, size_t end, struct workload changed)
{
    uint64_t seed = 3;
    for (size_t build = 0; build < 12; build++) {
        output("mkdir -p $T/%02zu", build + 1);
        for (size_t i = 0; i < runs; i++) {
            struct recording *run = run_start(A_COMMAND);
            run_add_workload(run, build >= first && build < end ? changed : USUAL_WORKLOAD,
                             0.95 + draw(&seed, 1000) / 10000.0);
            run_save(run, 0, text("%02zu/run%zu", build + 1, i));
        }
    }
}

static json_t *trend_of(const char *operands)
{
    return document("cd $T; profio trend -k k %s", operands);
}

static const char *changes_in(json_t *trend)
{
    json_t *event = at(trend, "events.0"), *rows = at(event, "rows");
    const char *changes = pick(at(event, "total.changes"), "build verdict");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (json_array_size(at(row, "changes")) > 0)
            changes = text("%s | %s %s", changes, pick(row, "function"),
                           pick(at(row, "changes"), "build verdict"));
    }
    return changes;
}

Test(trend, a_steady_series_has_no_change)
{
    save_series(1, 0, 0, USUAL_WORKLOAD);
    expect_text(changes_in(trend_of("*/run0")), "");
    const char *page = output("cd $T; LC_ALL=C.UTF-8 profio trend -k k */run0");
    expect_contains(page, "Nothing changed by more than noise.");
    expect_contains(page, "▄");
    expect_lacks(page, "█");
    expect_lacks(output("cd $T; LC_ALL=C profio trend -k k */run0"), "▄");
}

Test(trend, it_names_the_build_and_the_function_of_a_change)
{
    save_series(1, 6, 12, (struct workload){1200, 280, 200, 40});
    json_t *trend = trend_of("*/run0");
    expect_text(changes_in(trend), " | checksum 6 grew");
    json_t *change = at(only(at(trend, "events.0.rows"), "function", "checksum"), "changes.0");
    cr_expect_float_eq(json_number_value(at(change, "change")), 0.04, 0.005);
    expect_text(pick(trend, "builds.6.name builds.6.runs"), "07 1");
    expect_contains(output("cd $T; profio trend -k k --top 1 */run0 | tail -1 | tr -s ' '"),
                    " 07 grew +");
    expect_text(
        output("cd $T; profio trend -k k --format csv */run0 | grep ,grew, | cut -d, -f4,5,7,8"),
        "function,checksum,6,07\n");

    save_series(1, 3, 4, (struct workload){1200, 200, 400, 40});
    expect_text(changes_in(trend_of("*/run0")), " | emit 3 grew; 4 shrank");
    save_series(1, 8, 12, (struct workload){800, 200, 200, 40});
    expect_text(changes_in(trend_of("*/run0")), "8 shrank | decode 8 shrank");
}

/* checksum does 60% more work from the seventh on, and the rules, which are 20% of it, 50% more. */
Test(trend, real_recordings_show_their_change_and_no_other)
{
    expect_text(changes_in(document(IN_SERIES "*.gz")), "6 grew | checksum 6 grew");
    expect_text(changes_in(document(IN_SERIES "0[1-6]*.gz")), "");
    expect_text(changes_in(document(IN_SERIES "0[7-9]*.gz 1*.gz")), "");
}

Test(trend, runs_are_grouped_by_count_folder_or_vs)
{
    save_series(2, 11, 12, (struct workload){1200, 400, 200, 40});
    json_t *trend = trend_of("--runs 2 */run?");
    expect_contains(changes_in(trend), "checksum 11 grew");
    cr_expect(json_equal(trend, trend_of("--runs folder */run?")));
    trend = trend_of("--names 'a, b' --names c --work 1,1,2,4 01/run? --vs 02/run0 --vs 03/run0");
    expect_text(pick(at(trend, "builds"), "name runs"), "a 2; b 1; c 1");
    cr_expect_float_eq(json_number_value(at(trend, "events.0.total.costs.2")), 0.5e9, 0.03e9);
    static const char *const faults[][2] = {
        {"01/run0", "at least two builds"},
        {"01/run0 --vs --vs 02/run0", "each with a capture"},
        {"--runs 5 */run?", "24 files do not make builds of 5 each"},
        {"--runs 0 */run?", "do not make builds"},
        {"--runs 1 01/run0 --vs 02/run0", "not both"},
        {"--names a */run0", "one item for each build: 12, and not 1"},
        {"--to folded */run0", "cannot write --to folded"},
        {"--fail-above 2 */run0", "no use for --fail-above"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        expect_failure(shell("cd $T; profio trend %s", faults[i][0]), 2, faults[i][1]);
}

Test(trend, a_date_is_the_users_the_captures_or_marked_as_its_files)
{
    runs_save("a", 1, USUAL_WORKLOAD, 0.1);
    output("cp " CAPTURES "/process.pmclog $T/log; touch -d 2025-05-06T07:08:09Z $T/a1");
    expect_text(
        pick(at(trend_of("--dates -,-,1700000000,- a1 log a1 - <a1"), "builds"),
             "date date_source"),
        "2025-05-06T07:08:09Z file; 2026-12-25T10:39:32Z capture; 2023-11-14T22:13:20Z user; "
        "2025-05-06T07:08:09Z file");
    expect_contains(output("cd $T; profio trend a1 a1"), "2025-05-06T07:08:09Z (of its file)");
    expect_text(
        pick(at(trend_of("--dates '2024-02-29,2024-03-01T01:30:00+02:00,2100-03-01 12:30:05 "
                         "-0130,2000-12-31T23:59:59.5Z' a1 a1 a1 a1"),
                "builds"),
             "date"),
        text("2024-02-29T00:00:00Z; 2024-02-29T23:30:00Z; %s; 2000-12-31T23:59:59Z",
             sizeof(time_t) < 8 ? "-" : "2100-03-01T14:00:05Z"));
    static const char *const wrong[] = {"2023-02-29",       "20240301",    "1.3.2024",
                                        "2024-03-01T25:00", "2024-03-01T", "2024-03-01+"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        expect_failure(shell("cd $T; profio trend --dates -,%s a1 a1", wrong[i]), 2, wrong[i]);
}

/* The target ran it from `path`, and its files are under the folder `root` of the build. */
static void save_build(const char *build, const char *program, const char *path)
{
    output("mkdir -p $(dirname $T/%s/root%s); cp %s $T/%s/root%s", build, path, program, build,
           path);
    struct log log = clock_log(10);
    log_exec(&log, 7, 0, 0, path);
    uint64_t address = address_of(program, "outer");
    for (int i = 0; i < 50; i++)
        log_sample(&log, 7, USER_MODE, address);
    log_save(&log, text("%s/log", build));
}

Test(trend, a_function_keeps_its_row_and_its_series_in_any_folder)
{
    need_program("llvm-strip");
    const char *old = build_layers("old", X86_64, "-O0"), *new = build_layers("new", X86_64, "-O2");
    save_build("1", old, "/ci/1/app");
    save_build("2", new, "/ci/2/app");
    save_build("3", new, "/ci/2/app");
    save_build("4", new, "/ci/4/app");
    save_build("5", old, "/ci/5/app-1.1");
    output("llvm-strip $T/4/root/ci/4/app");
    json_t *rows = at(trend_of("--per run -r '{dir}/root' ?/log"), "events.0.rows");
    expect_text(pick(rows, "function image costs.0 costs.1 costs.2 costs.3 costs.4"),
                "outer /ci/5/app-1.1 5e4 5e4 5e4 - 5e4");
    for (const char *const *build = (const char *[]){"1", "2", NULL}; *build; build++)
        expect_text(
            output("cd $T; profio export --to prometheus -r %s/root %s/log | grep -o "
                   "'^profio_function_self_weight.*}'",
                   *build, *build),
            "profio_function_self_weight{event=\"CLOCK.HARD\",function=\"outer\",image=\"app\"}\n");
}

Test(trend, an_event_that_some_builds_lack_has_unknown_costs_there)
{
    runs_save("a", 2, USUAL_WORKLOAD, 1);
    output("cp " CAPTURES "/process.pmclog $T/log");
    json_t *trend = trend_of("a1 log a2");
    expect_text(pick(at(trend, "events"), "name total.costs.1"), "cpu-clock -");
    expect_contains(pick(at(trend, "warnings"), "message"),
                    "CLOCK.HARD has samples in only 1 of the 3 builds, and is left out");
    expect_failure(shell("cd $T; profio trend a1 log"), 1,
                   "no event has samples in two of the builds");
}
