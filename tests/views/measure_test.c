/* What a diff measures its costs by: runs, seconds, work or shares. */
#include "tests/support/runs.h"
#include "tests/support/toy.h"

TestSuite(measure, .init = runs_write_kernel);

static struct result gate(const char *operands)
{
    return shell("cd $T; profio diff -k k --fail-above 2 %s", operands);
}

static json_t *event_of(const char *operands)
{
    return at(document("cd $T; profio diff -k k %s", operands), "events.0");
}

static void expect_costs(json_t *event, double before, double after)
{
    cr_expect_float_eq(json_number_value(at(event, "total.before_cost")), before, before / 1000);
    cr_expect_float_eq(json_number_value(at(event, "total.after_cost")), after, after / 1000);
}

/* One CPU that forwards in softirqs and runs the workload, each for a part of the time. */
static void save_system(const char *name, double seconds, double forwarding, double busy)
{
    struct recording *run = run_start(THE_SYSTEM);
    run_add_workload(run, USUAL_WORKLOAD, seconds * busy / 2);
    run->pid = run->tid = 0;
    run_samples(run, 1000 * seconds * forwarding, FORWARD, SOFTIRQ, DO_IDLE);
    run_samples(run, 1000 * seconds * (1 - forwarding - busy), DO_IDLE);
    run_save(run, seconds, name);
}

Test(measure, the_system_costs_per_second_and_its_idle_time_nothing)
{
    save_system("a", 2, 0.1, 0.4);
    save_system("longer", 4, 0.1, 0.4);
    save_system("idler", 2, 0.1, 0.2);
    save_system("forwards", 2, 0.2, 0.4);
    json_t *event = event_of("a longer");
    expect_text(pick(event, "per saturated total.verdict"), "second false same");
    expect_costs(event, 0.5e9, 0.5e9);
    cr_expect_float_eq(json_number_value(at(event, "before.idle_share")), 0.5, 0.001);
    expect_contains(gate("a longer").out, "ns per second");
    expect_costs(event_of("--per run a longer"), 1e9, 2e9);
    expect_text(pick(only(at(event_of("a idler"), "rows"), "function", "do_idle"), "verdict"),
                "idle");
    struct result result = gate("a forwards");
    cr_expect_eq(result.status, 4);
    expect_contains(result.err, "forward (");
}

Test(measure, linuxs_idle_task_is_idle_in_a_kernel_without_names)
{
    save_system("a", 2, 0, 0.4);
    json_t *event = at(document("cd $T; profio diff -r . a a"), "events.0");
    expect_costs(event, 0.4e9, 0.4e9);
}

Test(measure, saturated_cpus_need_to_be_told_what_a_run_did)
{
    for (int i = 0; i < 3; i++) {
        save_system(text("a%d", i), 2 + i / 100.0, 0.5, 0.48);
        save_system(text("b%d", i), 2 + i / 100.0, 0.5, 0.48);
    }
    expect_failure(gate("a? --vs b?"), 1, "the CPUs are saturated before");
    expect_failure(gate("a? --vs b?"), 1, "give --per run");
    expect_contains(output("cd $T; profio diff -k k a0 b0"), "a cost per second is only a share");
    cr_expect_eq(gate("--per run a? --vs b?").status, 0);
    cr_expect_eq(gate("--per second a? --vs b?").status, 0);
    cr_expect_eq(gate("--work 1000,1005,1010,1000,1005,1010 a? --vs b?").status, 0);
    struct result result =
        gate("--work '1000\r\n1005\r\n1010' --work 8e2,804,808 --work-unit packet a? --vs b?");
    cr_expect_eq(result.status, 4);
    expect_contains(result.err, "the total of cpu-clock grew by 25.0%");
    expect_contains(result.out, "ns per packet");

    /* What a filter leaves out kept the CPU busy all the same. */
    struct recording *run = run_start(THE_SYSTEM);
    for (; run->pid < 9; run->tid = ++run->pid)
        run_add_workload(run, USUAL_WORKLOAD, 0.5);
    run_save(run, 2, "shared");
    expect_failure(gate("--pid 7 shared shared"), 1, "saturated");
    expect_failure(gate("--before-pid 7 --pid 8 shared"), 1, "saturated");

    /* A build that has come to saturate them costs more than one that did not. */
    save_system("calm", 2, 0.1, 0.48);
    cr_expect_eq(gate("calm a0").status, 4);
}

Test(measure, work_follows_its_capture)
{
    runs_save("a", 2, USUAL_WORKLOAD, 1);
    expect_costs(event_of("--work 100,7,50 a1 a1 --vs - <a1"), 2e9 / 100, 2e9 / 50);
    static const char *const faults[][2] = {{"--work 1", "one item for each run: 2, and not 1"},
                                            {"--work 1,0", "numbers above 0"},
                                            {"--work 1,many", "not 'many'"},
                                            {"--work 1,inf", "at most 1e30"},
                                            {"--work 1,1 --per run", "give only one"},
                                            {"--work-unit packet", "needs the work"},
                                            {"--per packet", "expected run or second"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        expect_failure(gate(text("%s a1 a2", faults[i][0])), 2, faults[i][1]);
    output("cat " CAPTURES "/process.pmclog " CAPTURES "/no-callchain.pmclog >$T/two");
    expect_failure(gate("--work 1,1 two two"), 1, "two holds several captures");
}

static void save_process(const char *name, uint32_t threads, double each_busy)
{
    struct recording *run = run_start(A_PROCESS);
    for (; run->tid < 7 + threads; run->tid++)
        run_add_workload(run, USUAL_WORKLOAD, each_busy / 2);
    run_save(run, 1, name);
}

Test(measure, a_running_process_is_saturated_by_a_thread_or_by_whole_cpus)
{
    static const struct {
        uint32_t threads;
        double each_busy;
        const char *expected;
    } cases[] = {{1, 0.5, "second false"},
                 {1, 1, "second true"},
                 {3, 0.5, "second false"},
                 {4, 0.5, "second true"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        save_process("a", cases[i].threads, cases[i].each_busy);
        expect_text(pick(event_of("a a"), "per saturated"), cases[i].expected);
    }
}

/* perf writes nothing while the process is idle, so the capture ends with its last work. */
static void save_burst(const char *name, double seconds, const char *sleep)
{
    struct recording *run = run_start(A_PROCESS);
    run->command =
        (const char *const[]){"perf", "record", "-p", "7", sleep ? "sleep" : NULL, sleep, NULL};
    run_add_workload(run, USUAL_WORKLOAD, 0.25);
    run_save(run, seconds, name);
}

Test(measure, a_process_that_falls_idle_was_watched_until_the_sleep_ended)
{
    save_burst("a", 4, "5");
    save_burst("b", 2, "5");
    json_t *diff = document("cd $T; profio diff -k k - b <a");
    expect_costs(at(diff, "events.0"), 0.5e9 / 5, 0.5e9 / 5);
    expect_lacks(warnings_of(diff), "doubtful-event");
    save_burst("interrupted", 2, "1d");
    expect_costs(event_of("interrupted interrupted"), 0.5e9 / 2, 0.5e9 / 2);
    save_burst("a", 4, NULL);
    save_burst("b", 2, NULL);
    expect_contains(gate("a b").err, "span from 2.000 to 4.000 s");
}

/* A halted CPU counts no cycles, so only its clock rate shows that it was idle. */
Test(measure, cycles_are_held_against_the_clock_from_the_first_sample_on)
{
    for (unsigned gap = 1; gap <= 2; gap++) {
        struct log log = {
            .major = 10, .address_bytes = 8, .cpu_type = CPU_SILVERMONT, .clock_hz = 2000000000};
        log_start(&log);
        log_allocate(&log, log_pmcid(&log, 0, 0, 7, 0), 0x6a, 0x20280, 2000000, NULL);
        log.time += 4000000000;
        for (int i = 0; i < 1001; i++, log.time += (uint64_t)gap * 2000000)
            log_sample(&log, 7, KERNEL_MODE, TOY(DECODE));
        log_save(&log, "a");
        json_t *event = event_of("--event-name 0x6a=cycles a a");
        expect_text(pick(event, "saturated"), gap == 1 ? "true" : "false");
        expect_costs(event, 2.002e9 / gap, 2.002e9 / gap);
        expect_text(pick(event_of("a a"), "saturated"), "true");
    }
}

Test(measure, real_captures_show_what_they_watched)
{
    static const char *const cases[][2] = {{CAPTURES "/process.pmclog", "run false"},
                                           {CAPTURES "/attach-timed.pmclog", "second false"},
                                           {CAPTURES "/system.pmclog", "second true"},
                                           {PERF "/threads.data", "run false"},
                                           {PERF "/s390x.data", "run false"},
                                           {SB1250 "/vxworks-be-stream.bin", "share false"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(pick(document("profio diff %s %s", cases[i][0], cases[i][0]),
                         "events.0.per events.0.saturated"),
                    cases[i][1]);
    json_t *diff = document("profio diff " CAPTURES "/process.pmclog " CAPTURES "/system.pmclog");
    expect_text(pick(diff, "events.0.per"), "run");
    expect_contains(warnings_of(diff), "unmatched-scope");
    /* The idle process has 155 of its 4423 samples. */
    cr_expect_float_eq(json_number_value(at(diff, "events.0.after.idle_share")), 155.0 / 4423,
                       1e-9);
}

Test(measure, a_router_at_full_load_is_saturated)
{
    const char *log = corpus("netbenches/v10-forwarding.pmc.gz");
    json_t *event =
        at(document("profio diff --event-name 0x6a=cycles %s %s", log, log), "events.0");
    expect_text(pick(event, "per saturated"), "second true");
    /* Two CPUs at 2.4 GHz, though the log starts two seconds ahead of its samples */
    cr_expect_float_eq(json_number_value(at(event, "total.after_cost")), 4.8e9, 0.05e9);
}

Test(measure, weights_with_no_common_unit_compare_shares_and_say_so)
{
    for (unsigned i = 0; i < 3; i++) {
        struct log log = command_clock_log(i == 2 ? 1000 : 0);
        toy_samples(&log, i ? 300 : 1000, TOY(DECODE));
        toy_samples(&log, i ? 200 : 1000, TOY(EMIT));
        log_save(&log, text("%u", i));
    }
    for (unsigned i = 1; i < 3; i++) {
        struct result result = gate(text("0 %u", i));
        cr_expect_eq(result.status, 4);
        expect_contains(result.err, "grew in share, from 50.00% to 60.00%");
        expect_contains(result.out, "no common unit");
        expect_contains(result.out, "share grew  decode");
    }
    expect_costs(event_of("--per run 0 1"), 2000, 500);
    const char *untimed = SB1250 "/vxworks-be-stream.bin";
    expect_failure(shell("profio diff --per second %s %s", untimed, untimed), 1,
                   "cannot measure per second");
}

Test(measure, one_capture_gives_two_windows_or_two_threads)
{
    struct recording *run = run_start(A_COMMAND);
    run_add_workload(run, USUAL_WORKLOAD, 0.25);
    run->time += 1500000000;
    run->tid = 8;
    run_add_workload(run, (struct workload){1200, 800, 200, 40}, 0.5);
    run_save(run, 3, "a");
    json_t *event = event_of("--before-time ..1 --time 1.. - <a");
    expect_text(pick(event, "per rows.0.function rows.0.verdict"), "second checksum grew");
    expect_costs(event, 0.5e9, 1.3e9 / 2);
    expect_costs(event_of("--before-time 0..1,0.5..1.25 --time 1..9 a a"), 0.5e9 / 1.25, 1.3e9 / 2);
    event = event_of("--before-tid 7 --tid 8 a");
    expect_text(pick(event, "per before.ledger.filtered after.ledger.filtered"), "run 1300 500");
    expect_costs(event, 0.5e9, 1.3e9);
    /* A window that only skips the start still ends with the run. */
    expect_text(pick(event_of("--time 1.. a a"), "per"), "run");
    expect_text(pick(event_of("--before-time 0.. --time 1.. a"), "per"), "second");
    expect_failure(gate("--before-tid 7 --before-sysroot . a"), 2, "one set of images");
    expect_failure(gate("--before-time soon a"), 2, "time filter 'soon'");
}
