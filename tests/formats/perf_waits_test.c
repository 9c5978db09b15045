/* The event off-cpu: from made-up switches, from a real system-wide recording, and from a fresh
 * one. */
#include <math.h>

#include "tests/support/perf_builder.h"
#include "tests/support/programs.h"

#define ENABLED_ON_EXEC (1 << 12)
#define MS 1000000ull
#define KERNEL_TEXT 0xffffffff81000000ull

enum {
    CLOCK_EVENT,
    SWITCH_EVENT
};

enum switch_misc {
    GOES_ON = 0,
    BLOCKS = 0x2000,
    IS_PREEMPTED = 0x6000
};

enum function {
    SCHEDULE,
    READ_DISK,
    TAKE_LOCK,
    COMPUTE
};

static struct recording *start(bool big_endian)
{
    output("printf '%%s\\n' 'ffffffff81000000 100 T schedule' 'ffffffff81000100 100 T read_disk' "
           "'ffffffff81000200 100 T take_lock' 'ffffffff81000300 100 T compute' >$T/k");
    struct recording *recording = recording_in_order(big_endian);
    recording->attr_count = 2;
    recording->attrs[CLOCK_EVENT] = (struct attr){.type = 1,
                                                  .period = 1000,
                                                  .fields = S_USUAL,
                                                  .flags = ENABLED_ON_EXEC,
                                                  .name = "cpu-clock"};
    recording->attrs[SWITCH_EVENT] = (struct attr){
        .type = 1, .config = 3, .period = 1, .fields = S_USUAL, .name = "context-switches"};
    recording->time = 1000 * MS;
    record_comm(recording, "app", true);
    return recording;
}

static void sample_at(struct recording *recording, size_t event, uint64_t ns, enum function caller)
{
    recording->event = event;
    recording->period = recording->attrs[event].period;
    recording->time = 1000 * MS + ns;
    uint64_t chain[] = {TO_KERNEL, KERNEL_TEXT + 0x10, KERNEL_TEXT + 0x100ull * caller + 0x10};
    record_sample(recording, IN_KERNEL, chain[1], chain, COUNT_OF(chain));
}

static void switch_at(struct recording *recording, uint64_t ms, enum switch_misc misc)
{
    recording->time = (1000 + ms) * MS;
    record_words(recording, 14, (uint16_t)misc, NULL, 0);
}

static void stop_at(struct recording *recording, uint64_t ms, enum function caller,
                    enum switch_misc misc)
{
    sample_at(recording, SWITCH_EVENT, ms * MS - 2000, caller);
    switch_at(recording, ms, misc);
}

/* Thread 7 reads for 100 ms, and is preempted for 5. Meanwhile thread 8 waits 20 for a lock. */
static struct recording *three_waits(bool big_endian)
{
    struct recording *recording = start(big_endian);
    sample_at(recording, CLOCK_EVENT, 0, COMPUTE);
    stop_at(recording, 10, READ_DISK, BLOCKS);
    recording->tid = 8;
    stop_at(recording, 30, TAKE_LOCK, BLOCKS);
    switch_at(recording, 50, GOES_ON);
    recording->tid = 7;
    switch_at(recording, 110, GOES_ON);
    stop_at(recording, 120, COMPUTE, IS_PREEMPTED);
    switch_at(recording, 125, GOES_ON);
    sample_at(recording, CLOCK_EVENT, 200 * MS, COMPUTE);
    recording_save(recording);
    return recording;
}

static const char *waits(const char *options)
{
    return output("profio export --to folded --event off-cpu -k $T/k %s $T/capture", options);
}

static json_t *report_of(const char *options)
{
    return document("profio report --event off-cpu -k $T/k %s $T/capture", options);
}

Test(perf_waits, a_wait_weighs_its_time_and_has_the_stack_of_its_switch)
{
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        three_waits(big_endian);
        expect_text(waits(""), "compute;schedule 5000000\nread_disk;schedule 100000000\n"
                               "take_lock;schedule 20000000\n");
        json_t *report = report_of("--by thread,tags");
        expect_text(pick(at(report, "events.0"), "unit weight blocked preempted derived_from"),
                    "ns 125000000 120000000 5000000 switch-events");
        expect_text(pick(at(report, "events.0.rows"), "tid tags self self_ci95"),
                    "7 state=blocked 100000000 -; 8 state=blocked 20000000 -; "
                    "7 state=preempted 5000000 -");
        expect_text(pick(at(report, "warnings"), "code"), "");
    }
    expect_text(waits("--tag state=preempted"), "compute;schedule 5000000\n");
    expect_text(pick(at(report_of(""), "events.0.waiters"), "function weight"),
                "read_disk 100000000; take_lock 20000000; compute 5000000");
}

Test(perf_waits, a_time_filter_cuts_the_waits_at_its_ends)
{
    three_waits(false);
    const char *cases[][2] = {
        {"--time 40ms..100ms", "read_disk;schedule 60000000\ntake_lock;schedule 10000000\n"},
        {"--time 0..20ms --time 100ms..122ms",
         "compute;schedule 2000000\nread_disk;schedule 20000000\n"},
        {"--time 111ms..119ms", ""}};
    output("profio save -k $T/k -o $T/saved $T/capture");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_text(waits(cases[i][0]), cases[i][1]);
        expect_text(output("profio export --to folded --event off-cpu %s $T/saved", cases[i][0]),
                    cases[i][1]);
    }
}

Test(perf_waits, a_wait_counts_in_each_interval_for_its_time_there)
{
    three_waits(false);
    expect_text(pick(at(report_of("--by time --interval 50ms"), "events.0.rows"), "time_ns self"),
                "0 60000000; 50000000 50000000; 100000000 15000000");
    json_t *timeline =
        document("profio timeline --event off-cpu -k $T/k --interval 50ms $T/capture");
    expect_text(pick(at(timeline, "events.0.rows.0.series"), "time_ns weight"),
                "0 40000000; 50000000 50000000; 100000000 15000000");
}

Test(perf_waits, a_timer_sample_never_lends_its_stack)
{
    struct recording *recording = start(false);
    recording->attr_count = 1;
    sample_at(recording, CLOCK_EVENT, 10 * MS - 2000, COMPUTE);
    switch_at(recording, 10, BLOCKS);
    switch_at(recording, 40, GOES_ON);
    recording_save(recording);
    json_t *report = report_of("");
    expect_text(pick(at(report, "events.0.rows"), "function self"), "- 30000000");
    expect_contains(pick(only(at(report, "warnings"), "code", "unknown-waits"), "message"),
                    "-e context-switches/period=1/");
}

Test(perf_waits, a_sample_of_only_some_switches_never_lends_its_stack)
{
    struct recording *recording = start(false);
    recording->attrs[SWITCH_EVENT].period = 10;
    stop_at(recording, 10, READ_DISK, BLOCKS);
    switch_at(recording, 40, GOES_ON);
    recording_save(recording);
    expect_text(pick(at(report_of(""), "events.0.rows"), "function self"), "- 30000000");
}

Test(perf_waits, an_open_wait_lasts_to_the_end_unless_the_thread_has_exited)
{
    struct recording *recording = start(false);
    stop_at(recording, 10, READ_DISK, BLOCKS);
    recording->tid = 8;
    size_t exit = record_open(recording, 4, 0);
    blob_add_words(&recording->data, 7, 7, 8, 7);
    blob_add(&recording->data, recording->time, 8);
    record_close(recording, exit);
    stop_at(recording, 20, TAKE_LOCK, BLOCKS);
    recording->tid = 9;
    sample_at(recording, CLOCK_EVENT, 300 * MS, COMPUTE);
    recording_save(recording);
    expect_text(waits("--tag end=unknown"), "read_disk;schedule 290000000\n");
    json_t *report = report_of("");
    expect_text(pick(at(report, "events.0"), "weight blocked"), "290000000 290000000");
    expect_contains(pick(at(report, "warnings"), "message"), "1 wait in off-cpu had not ended");
}

Test(perf_waits, waits_whose_start_or_end_is_missing_are_mentioned)
{
    struct recording *recording = start(false);
    switch_at(recording, 600, GOES_ON);
    stop_at(recording, 610, READ_DISK, BLOCKS);
    stop_at(recording, 620, TAKE_LOCK, BLOCKS);
    switch_at(recording, 630, GOES_ON);
    recording->tid = 8;
    switch_at(recording, 700, GOES_ON);
    recording_save(recording);
    expect_text(waits(""), "take_lock;schedule 10000000\n");
    const char *warnings = pick(at(report_of(""), "warnings"), "message");
    expect_contains(warnings, "at least 0.700 s of waits that began before the recording");
    expect_contains(warnings, "lacks 1 wait whose end was not recorded");
}

/* Each run waits 100 ms for a lock, and for the disk 100 ms at first and then 200. One is
 * preempted. */
Test(perf_waits, a_diff_and_a_trend_name_the_function_that_waited_longer)
{
    for (uint64_t run = 0; run < 6; run++) {
        struct recording *recording = start(false);
        stop_at(recording, 10, TAKE_LOCK, BLOCKS);
        switch_at(recording, 110 + run % 2, GOES_ON);
        stop_at(recording, 120, READ_DISK, BLOCKS);
        switch_at(recording, (run < 3 ? 220 : 320) + run % 3, GOES_ON);
        if (run == 1) {
            stop_at(recording, 400, COMPUTE, IS_PREEMPTED);
            switch_at(recording, 410, GOES_ON);
        }
        output("mv %s $T/run%d", recording_save(recording), (int)run);
    }
    const char *options = "--event off-cpu --per run -k $T/k";
    json_t *rows =
        at(document("profio diff %s $T/run[012] --vs $T/run[345]", options), "events.0.rows");
    expect_text(pick(where(rows, "verdict", "grew"), "function"), "read_disk");
    rows = at(document("profio trend %s $T/run?", options), "events.0.rows");
    expect_text(pick(at(only(rows, "function", "read_disk"), "changes"), "build verdict"),
                "3 grew");
    expect_text(pick(at(only(rows, "function", "compute"), "changes"), "build"), "");
}

Test(perf_waits, text_shows_times_and_not_numbers_of_waits)
{
    const char *options = "--event off-cpu --thread sleeper,napper --image waits=" PERF
                          "/root/usr/local/bin/waits-arm64 " PERF "/sched.data";
    const char *commands[] = {"report --by thread,function", "callgraph",
                              "callsites --function long_sleep", "annotate"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expect_contains(output("profio %s %s | grep long_sleep", commands[i], options), "1.000 s");
    expect_text(
        pick(at(document("profio annotate %s", options), "events.0.rows"), "function total"),
        "long_sleep 1000426352; short_sleep 61180992");
}

Test(perf_waits, a_wait_during_which_records_were_lost_gets_no_name)
{
    struct recording *recording = start(false);
    stop_at(recording, 10, READ_DISK, BLOCKS);
    recording->time = 1050 * MS;
    record_words(recording, 2, 0, WORDS(101, 6));
    switch_at(recording, 110, GOES_ON);
    stop_at(recording, 120, TAKE_LOCK, BLOCKS);
    switch_at(recording, 125, GOES_ON);
    recording_save(recording);
    json_t *report = report_of("");
    expect_text(pick(at(report, "events.0.rows"), "function total"),
                "- 100000000; schedule 5000000; take_lock 5000000");
    expect_text(pick(at(report, "events.0"), "blocked preempted ledger.lost"), "5000000 0 -");
    expect_contains(pick(at(report, "warnings"), "message"), "lost during 1 of 2 waits");
}

Test(perf_waits, an_old_kernel_does_not_say_why_a_thread_stopped)
{
    struct recording *recording = start(false);
    recording->release = "4.14.0";
    stop_at(recording, 10, READ_DISK, BLOCKS);
    switch_at(recording, 40, GOES_ON);
    recording_save(recording);
    expect_text(pick(at(report_of(""), "events.0"), "weight blocked preempted"), "30000000 0 0");
}

Test(perf_waits, asking_for_waits_that_are_not_there_says_how_to_record_them)
{
    expect_failure(shell("profio report --event off-cpu " PERF "/threads.data"), 1,
                   "record with perf's --switch-events");
}

Test(perf_waits, other_tracepoints_are_mentioned_as_unused)
{
    struct recording *recording = recording_new();
    recording->attrs[0] = (struct attr){.type = 2,
                                        .config = 77,
                                        .period = 1,
                                        .fields = S_USUAL | S_RAW,
                                        .name = "irq:softirq_entry"};
    recording->tail = (const uint64_t[]){4};
    recording->tail_words = 1;
    record_hit(recording, IN_KERNEL, KERNEL_TEXT);
    json_t *report = document("profio report %s", recording_save(recording));
    expect_contains(pick(only(at(report, "warnings"), "code", "unused-data"), "message"),
                    "irq:softirq_entry has its sampled addresses, but the fields");
}

/* The figures are sums over what `perf script` prints of the tracepoint. The program itself
 * measured 1,000,948,304 ns around its long sleep. */
Test(perf_waits, the_fields_of_sched_switch_give_the_waits_of_a_whole_system)
{
    const char *options = "--event off-cpu -r " PERF "/root --image waits=" PERF
                          "/root/usr/local/bin/waits-arm64 " PERF "/sched.data";
    json_t *report = document("profio report --by thread,tags --pid 92 --tid '!95' %s", options);
    expect_text(pick(at(report, "events.0.rows"), "tid tags self"),
                "92 state=blocked 1017489552; 93 state=blocked 1000426352; "
                "96 state=blocked 716955136; 94 state=blocked 61180992; 96 state=preempted 132704");
    expect_text(pick(at(report, "events.0"), "derived_from ledger.lost"), "sched_switch 0");
    json_t *stretch =
        at(document("profio timeline --thread sleeper %s", options), "events.0.rows.0.stretches.0");
    expect_text(pick(stretch, "weight"), "1000426352");
}

static void expect_near(json_t *report, const char *function, double measured)
{
    double found =
        (double)number_at(only(at(report, "events.0.rows"), "function", function), "total");
    cr_expect(fabs(found / measured - 1) < 0.05, "%s: %.0f of %.0f", function, found, measured);
}

/* A busy machine adds the time on a run queue to both figures alike. */
Test(perf_waits, planted_waits_of_a_fresh_recording_are_within_five_percent)
{
    const char *record = "cd $T && perf record -q -N --switch-events --call-graph dwarf,2048 "
                         "-e context-switches/period=1/ -o waits.data";
    if (shell("%s sleep 0.01 && profio report --event off-cpu waits.data", record).status != 0)
        skip("perf cannot record context switches here");
    output("cc -O2 -pthread -o $T/waits " PROGRAMS "/waits.c");
    char *end;
    double long_ns = strtod(output("%s ./waits 1000", record), &end), short_ns = strtod(end, NULL);
    json_t *report = document("profio report --no-lines --event off-cpu $T/waits.data");
    expect_near(report, "long_sleep", long_ns);
    expect_near(report, "short_sleep", short_ns);
}
