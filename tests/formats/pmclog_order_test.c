#include "tests/support/log_builder.h"

Test(pmclog_order, a_real_log_is_dumped_in_time_order_past_its_closelog)
{
    json_t *dump = records("profio dump " CAPTURES "/system.pmclog");
    json_int_t last = 0;
    for (size_t i = 0; i < json_array_size(dump); i++) {
        json_int_t time = json_integer_value(at(json_array_get(dump, i), "time_ns"));
        cr_assert_geq(time, last);
        last = time;
    }
    cr_expect_eq(json_array_size(where(dump, "type", "sample")), 4423);
    /* The latest record is CLOSELOG, 13317280678 ticks in, at 2596098697 Hz. */
    cr_expect_eq(last, 13317280678ull * NS_PER_SECOND / 2596098697);
}

/* The sample is older than the second exec, which the file has first. Both programs have code at
 * the sample's address. */
static struct log log_with_late_sample(uint64_t clock_hz)
{
    struct log log = {
        .major = 10, .address_bytes = 8, .cpu_type = CPU_GENERIC, .clock_hz = clock_hz};
    log_start(&log);
    log_allocate(&log, 0xf00, 0x20000, 0, 1, "CLOCK.HARD");
    log.time = 10;
    log_exec(&log, 5, 0, 0, "/usr/local/lib/one.so");
    log.time = 30;
    log_exec(&log, 5, 0x1000, 0x1000, "/usr/local/lib/two.so");
    log.time = 20;
    log_sample(&log, 5, USER_MODE, 0x12a4);
    return log;
}

Test(pmclog_order, a_sample_sees_the_mappings_of_its_own_moment)
{
    struct log log = log_with_late_sample(1000);
    expect_text(log_rows(&log, "-r " ROOT, "function image"), "plugin_run /usr/local/lib/one.so");
}

Test(pmclog_order, without_a_clock_rate_the_file_order_rules_and_doubt_is_voiced)
{
    struct log log = log_with_late_sample(0);
    json_t *report = document("profio report --no-lines -r " ROOT " '%s'", log_save(&log, "log"));
    expect_text(pick(at(report, "warnings"), "code"), "uncertain-order");
    expect_text(pick(at(report, "captures"), "duration_ns"), "-");
    expect_failure(shell("profio report --time 0..1 \"$T/log\""), 1, "has no times");
    expect_text(log_rows(&log, "-r " ROOT " --set clock_hz=10 --time 2..2.1", "function"),
                "plugin_run");
}

Test(pmclog_order, a_fork_that_is_filed_after_the_childs_exec_does_not_undo_it)
{
    struct log log = log_with_late_sample(0);
    log.time = 50;
    log_exec(&log, 6, 0, 0, "/usr/local/lib/one.so");
    log.time = 40;
    log_fork(&log, 5, 6);
    log.time = 60;
    log_sample(&log, 6, USER_MODE, 0x12a4);
    expect_text(log_rows(&log, "-r " ROOT " --pid 6", "function"), "plugin_run");
}

Test(pmclog_order, a_sample_ahead_of_its_allocation_finds_its_event)
{
    struct log log = clock_log(10);
    log.time = 100;
    log_allocate(&log, 0x100f01, 0x20001, 0, 9, "CLOCK.STAT");
    log.time = 90;
    log_sample(&log, 1, USER_MODE, 0x1000);
    expect_text(
        pick(at(document("profio info '%s'", log_save(&log, "log")), "events"), "name weight"),
        "CLOCK.HARD 0; CLOCK.STAT 9");
}

Test(pmclog_order, the_lost_top_bits_of_old_nanoseconds_are_restored)
{
    struct log log = clock_log(3);
    for (int i = 0; i < 6; i++) {
        log.time += 200000000;
        log_sample(&log, 1, USER_MODE, 0x1000);
    }
    json_t *dump = records("profio dump '%s'", log_save(&log, "log"));
    expect_text(pick(where(dump, "type", "sample"), "time_ns"),
                "200000000; 400000000; 600000000; 800000000; 1000000000; 1200000000");
    expect_text(pick(at(dump, "0"), "start_time"), "2011-03-13T07:06:40Z");
}

Test(pmclog_order, an_unmap_that_is_filed_after_the_next_mapping_does_not_remove_it)
{
    struct log log = log_with_late_sample(0);
    log.time = 50;
    log_map(&log, 6, 0x5001000, "/usr/local/lib/one.so");
    log.time = 40;
    log_unmap(&log, 6, 0x5000000, 0x5003000);
    log_fork(&log, 9, 10);
    log.time = 25;
    log_fork(&log, 5, 7);
    log.time = 60;
    log_sample(&log, 6, USER_MODE, 0x50012a4);
    expect_text(log_rows(&log, "-r " ROOT " --pid 6", "function"), "plugin_run");
    expect_contains(shell("profio report \"$T/log\"").err, "3 records may be older");
}
