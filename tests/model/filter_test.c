#include "tests/support/log_builder.h"

/* Sample i is at address 0x10 + i, at i seconds, in process 1 + i % 3 and thread 100 + i % 2, on
 * CPU i / 4, and in the kernel from 6 on. Processes 1 and 2 are named a and b. */
static void write_log(void)
{
    struct log log = clock_log(10);
    log_exec(&log, 1, 0, 0, "/bin/a");
    log_exec(&log, 2, 0, 0, "/bin/b");
    for (uint32_t i = 0; i < 8; i++) {
        log.time = (uint64_t)i * NS_PER_SECOND;
        log.tid = (int32_t)(100 + i % 2);
        log.cpu = i / 4;
        log_sample(&log, (int32_t)(1 + i % 3), i >= 6 ? KERNEL_MODE : USER_MODE, 0x10 + i);
    }
    log_save(&log, "log");
}

Test(filter, report_and_dump_keep_the_same_samples)
{
    const char *cases[][2] = {
        {"--pid 1", "036"},
        {"--pid 1,3", "02356"},
        {"--pid 1 --pid 3", "02356"},
        {"--pid '!1,3'", "147"},
        {"--pid '!1,!3'", "147"},
        {"--tid 101", "1357"},
        {"--cpu '!0'", "4567"},
        {"--comm b", "147"},
        {"--comm '!b'", "02356"},
        {"--mode kernel", "67"},
        {"--mode user", "012345"},
        {"--time 2..5", "234"},
        {"--time ..1.000000001", "01"},
        {"--time 6.5..", "7"},
        {"--time 1..3 --time 5..6", "125"},
        {"--time 1..3,2..4,7..", "1237"},
        {"--time 500ms..2500000us", "12"},
        {"--time 0.1min..1h", "67"},
        {"--time ..1000000001ns", "01"},
        {"--cpu 1-3", "4567"},
        {"--pid 2-3 --tid '!101-200'", "24"},
        {"--mode user --mode kernel", "01234567"},
        {"--comm a,b --cpu 1 --mode user", "4"},
        {"--pid 9", ""},
    };
    write_log();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *expected = "";
        for (const char *digit = cases[i][1]; *digit; digit++)
            expected = text("%s%s0x1%c", expected, *expected ? "; " : "", *digit);
        expect_text(pick(where(records("profio dump %s \"$T/log\"", cases[i][0]), "type", "sample"),
                         "pcs.0"),
                    expected);

        size_t kept = strlen(cases[i][1]);
        json_t *event =
            at(document("profio report --by address %s \"$T/log\"", cases[i][0]), "events.0");
        expect_text(pick(event, "ledger.read ledger.filtered weight"),
                    text("8 %zu %zu", 8 - kept, kept * 1000));
        for (const char *digit = cases[i][1]; *digit; digit++)
            expect_contains(pick(at(event, "rows"), "address"), text("0x1%c", *digit));
    }
    expect_contains(shell("profio report --pid 9 \"$T/log\"").err,
                    "the filters leave none of the 8 samples");
}

Test(filter, an_event_that_is_left_out_keeps_its_ledger)
{
    const char *filters[] = {"PAGE_FAULT.ALL", "'!CLOCK.HARD'"};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        json_t *report = document(
            "profio report -r " ROOT " --event %s " CAPTURES "/two-events-U.pmclog", filters[i]);
        expect_text(pick(at(report, "events"), "name"), "PAGE_FAULT.ALL");
        expect_text(
            pick(where(at(report, "events.0.rows"), "function", "touch_pages"), "total_samples"),
            "256");
        cr_expect_eq(json_integer_value(at(report, "events.0.ledger.read")) +
                         json_integer_value(at(report, "excluded_events.0.ledger.filtered")),
                     1305);
    }
    expect_failure(shell("profio report --event cycles " CAPTURES "/two-events-U.pmclog"), 1,
                   "no event is named 'cycles'; the events are: CLOCK.HARD, PAGE_FAULT.ALL");
}

Test(filter, an_interval_may_have_a_unit)
{
    expect_text(pick(document("profio counters --interval 100ms " XLR "/be-block-undrained.bin"),
                     "interval_ns"),
                "100000000");
    expect_failure(shell("profio counters --interval 0ms " XLR "/be-block-undrained.bin"), 2,
                   "expected");
}

Test(filter, malformed_filters_are_wrong_usage)
{
    const char *filters[] = {"--pid x",          "--pid 1,",    "--cpu ''",    "--tid 0x10",
                             "--mode both",      "--time 3",    "--time 2..1", "--time a..b",
                             "--time 1...2",     "--cpu 3-1",   "--cpu 1-",    "--time 1x..2",
                             "--time 2s..500ms", "--time 1..2,"};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        expect_failure(shell("profio report %s " CAPTURES "/process.pmclog", filters[i]), 2,
                       "expected");
}

Test(filter, the_commas_in_the_terms_of_an_event_are_part_of_its_name)
{
    const char *script = "a 1 1.000000: 5 cpu/event=0x3c,umask=0/u:\n\t1 f (/a)\n\na 1 1.100000: 7 "
                         "a/b:\n\t1 f (/a)\n\n"
                         "a 1 1.200000: 9 c/d:\n\t1 f (/a)\n\n";
    const char *report =
        text("profio report --format json %s", write_file("script", script, strlen(script)));
    expect_text(
        pick(at(document("%s --event cpu/event=0x3c,umask=0/u,c/d", report), "events"), "weight"),
        "5; 9");
    expect_text(pick(at(document("%s --event a/b,c/d", report), "events"), "weight"), "7; 9");
}
