/* Inputs on which a view could cost the product of two of their sizes. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/support/toy.h"
#include "views/core/location_map.h"

/* Each command needs a small part of this, and would need more if it grew as the product. */
#define PROFIO CAPPED "ulimit -t 10; cd \"$T\"; profio"

enum {
    LONG_CHAIN = 8000,
    LONG_SYMBOL = 60000,
    LONG_PATH = 8000,
    MOST_EVENTS = 4096
};

/* The samples that follow are of this event. */
static void add_event(struct log *log, uint32_t number, const char *prefix)
{
    log_allocate(log, log_pmcid(log, number / 256, 0, 15, number % 256), 0x20000, 0x180, 1000,
                 text("%s%" PRIu32, prefix, number));
}

/* A kernel chain from `leaf` through LONG_CHAIN calls, whose addresses are `step` apart. */
static void add_long_chain(struct log *log, uint64_t leaf, uint64_t step)
{
    uint64_t *pcs = allocate((LONG_CHAIN + 2) * sizeof *pcs);
    pcs[0] = leaf;
    for (size_t i = 1; i <= LONG_CHAIN; i++)
        pcs[i] = TOY(0) + i * step;
    log_chain(log, 7, KERNEL_MODE, pcs);
}

/* $T/log has a deep recursion of a function in $T/k whose long name is slow to escape. */
static void save_recursion(void)
{
    toy_kernel("k", (const char *[]){repeated("\xff", LONG_SYMBOL), NULL});
    struct log log = clock_log(10);
    add_long_chain(&log, TOY(0), 0);
    for (size_t i = 0; i < LONG_CHAIN; i++)
        toy_samples(&log, 1, TOY(0));
    log_save(&log, "log");
}

/* $T/big has one function, "big", at 0x100000. */
static void assemble(const char *body)
{
    need_program("cc");
    const char *source =
        text(".text\n.globl big\n.type big,%%function\nbig:\n%s\n.size big,.-big\n", body);
    write_file("big.s", source, strlen(source));
    output("cd \"$T\"; cc -g -nostdlib -static -Wl,-e,big,-Ttext=0x100000 -o big big.s");
}

Test(view_growth, a_location_map_takes_an_array_only_once_use_has_paid_for_it)
{
    enum {
        LOCATIONS = 1000000
    };
    struct profio_profile *profile = allocate(sizeof *profile);
    profile->shared.locations.count = LOCATIONS;
    struct location_map map = {0};
    for (uint32_t i = 0; i < 1000; i++)
        *(uint32_t *)location_map_at(&map, profile, i * 1000, sizeof(uint32_t)) = i;
    cr_expect_null(map.array);
    size_t wrong = 0;
    for (uint32_t i = LOCATIONS; i-- > 0;)
        wrong += *(uint32_t *)location_map_at(&map, profile, i, sizeof(uint32_t)) !=
                 (i % 1000 ? 0 : i / 1000);
    cr_expect_eq(wrong, 0);
    cr_expect_not_null(map.array);
    location_map_free(&map);
}

Test(view_growth, an_event_with_few_of_the_locations_has_the_same_views_as_alone)
{
    toy_kernel("k", (const char *[]){"main", "work", NULL});
    struct log log = log_without_events(10);
    add_event(&log, 0, "rare");
    toy_samples(&log, 2, TOY(1), TOY(0));
    toy_samples(&log, 3, TOY(1) + 4, TOY(1), TOY(0));
    log_save(&log, "alone");
    add_event(&log, 1, "busy");
    add_long_chain(&log, TOY(0), 1);
    log_save(&log, "both");
    const char *commands[] = {"report", "callgraph", "annotate"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *command = text(PROFIO " %s --format csv -k k", commands[i]);
        const char *alone = output("%s alone | grep ^rare", command);
        expect_contains(alone, ",work,");
        expect_text(output("%s both | grep ^rare", command), alone);
    }
}

Test(view_growth, a_table_of_many_events_and_stacks_is_refused)
{
    struct log log = log_without_events(10);
    for (uint32_t i = 0; i < MOST_EVENTS; i++) {
        add_event(&log, i, "e");
        for (uint32_t j = 0; j < 3; j++)
            toy_samples(&log, 1, TOY(3 * i + j));
    }
    log_save(&log, "log");
    expect_failure(shell(PROFIO " export --to pprof log"), 1,
                   "4096 events in each of 12288 stacks");
    expect_failure(shell(PROFIO " export --to callgrind log"), 1, "64 events with --event");
    expect_contains(output(PROFIO " export --to callgrind --event e0 --event e9 log"),
                    "\n0xffffffff80001010 0 1000 0\n");
}

Test(view_growth, a_trace_of_many_events_and_intervals_does_not_repeat_its_zeros)
{
    struct log log = log_without_events(10);
    for (uint32_t i = 0; i < 400; i++)
        add_event(&log, i, "e");
    for (uint32_t i = 0; i < 400; i++) {
        log.pmcid = log_pmcid(&log, i / 256, 0, 15, i % 256);
        log.time = i ? 90000000 : 0;
        log_sample(&log, 7, KERNEL_MODE, TOY(0));
    }
    log_save(&log, "log");
    json_t *events =
        at(parsed(output(PROFIO " export --to trace --interval 0.000001 log")), "traceEvents");
    json_t *early = where(events, "name", "e0 samples"),
           *late = where(events, "name", "e1 samples");
    expect_text(pick(early, "args.kernel"), "1; 0; 0");
    cr_expect_eq(sum_at(early, "ts"), 0 + 1 + 90001);
    expect_text(pick(late, "args.kernel"), "0; 1; 0");
    cr_expect_eq(sum_at(late, "ts"), 0 + 90000 + 90001);
}

Test(view_growth, pprof_reads_a_long_name_once_for_all_samples)
{
    struct log log = clock_log(10);
    log_exec(&log, 7, 0, 0, repeated("\xff", LONG_PATH));
    for (uint64_t i = 0; i < 60000; i++)
        log_sample(&log, 7, USER_MODE, 0x1000 + i);
    log_save(&log, "log");
    output(PROFIO " export --to pprof -o out.gz log");
    /* Once alone, and once in "[unresolved in ...]". */
    expect_text(output("gzip -dc <\"$T/out.gz\" | LC_ALL=C tr -cd x | wc -c | awk '{ print "
                       "int($1 / %d) }'",
                       LONG_PATH),
                "2\n");
}

Test(view_growth, a_name_is_sought_quickly_among_many_namesakes)
{
    FILE *listing = fopen(scratch("k"), "w");
    cr_assert_not_null(listing);
    struct log log = clock_log(10);
    for (unsigned i = 0; i < 80000; i++) {
        fprintf(listing, "%" PRIx64 " T %s\n", TOY_START(i), i < 20000 ? "other" : "f");
        if (i <= 20000)
            toy_samples(&log, 1, TOY(i));
    }
    cr_assert_eq(fclose(listing), 0);
    log_save(&log, "log");
    const char *options = repeated(" --function f", 10 * strlen(" --function f"));
    expect_text(pick(at(document(PROFIO " callsites -k k%s log", options), "events.0.callees"),
                     "function samples"),
                "f 1");
}

Test(view_growth, pmcstat_refuses_to_indent_many_long_chains)
{
    struct log log = clock_log(10);
    for (unsigned i = 0; i < 17; i++)
        add_long_chain(&log, TOY(i), 0);
    log_save(&log, "log");
    expect_failure(shell(PROFIO " pmcstat -R log -z 9000 -G /dev/null"), 1, "give -z 1024 or less");
    expect_contains(output(PROFIO " pmcstat -R log -z 100 -G -"), "[17 samples]");
}

Test(view_growth, pmcstat_refuses_a_histogram_over_a_wide_span)
{
    const char listing[] = "ffffffff80001000 100 T low\nffffffffb0001000 100 T high\n";
    write_file("k", listing, strlen(listing));
    struct log log = clock_log(10);
    toy_samples(&log, 1, 0xffffffff80001000);
    toy_samples(&log, 1, 0xffffffffb0001000);
    log_save(&log, "log");
    expect_contains(output(PROFIO " pmcstat -R log -k k -g 2>&1"), "more than 512 MiB");
}

Test(view_growth, a_gmon_folder_reads_the_stacks_once_for_all_images)
{
    toy_kernel("k", (const char *[]){"main", NULL});
    struct log log = clock_log(10);
    for (int32_t pid = 10; pid < 16000; pid++) {
        log_exec(&log, pid, 0, 0, text("/%" PRId32 "/missing", pid));
        log_sample(&log, pid, USER_MODE, 0x1000);
    }
    log_save(&log, "images");
    for (uint64_t part = 0; part < 3; part++) {
        log = clock_log(10);
        for (uint64_t i = part * 80000; i < (part + 1) * 80000; i++)
            toy_samples(&log, 1, TOY_START(0) + i % 0x100, TOY(0) + i / 0x100);
        log_save(&log, text("stacks%" PRIu64, part));
    }
    expect_text(output(PROFIO " export --to gmon -k k -o out/ images stacks* && echo out/*/*"),
                "out/CLOCK.HARD/kernel.gmon\n");
}

Test(view_growth, a_narrow_page_does_not_keep_a_long_name_for_each_row)
{
    toy_kernel("k", (const char *[]){repeated("\xc3\xa9", LONG_SYMBOL), NULL});
    struct log log = clock_log(10);
    add_long_chain(&log, TOY(0), 0);
    add_long_chain(&log, TOY(1), 0);
    log_save(&log, "log");
    expect_contains(
        output("export COLUMNS=160; " PROFIO " callgraph --callers -k k log | tail -n 1"),
        "[8000] \xc3\xa9\xc3\xa9");
}

Test(view_growth, one_long_file_name_does_not_pad_every_instruction)
{
    need_library("libdw");
    need_library("capstone");
    assemble(text(".file 1 \"%s.c\"\n.loc 1 1\n.rept 1000\nnop\n.endr", repeated("x", 4000)));
    struct log log = clock_log(10);
    log_sample(&log, 7, USER_MODE, 0x100000);
    log_save(&log, "log");
    const char *page = output(PROFIO " annotate --no-fold -e big log");
    expect_contains(page, "xxx.c:1");
    expect_contains(page, "nop");
    cr_expect_lt(strlen(page), 200000);
}

Test(view_growth, a_large_function_is_not_listed_for_each_of_many_events)
{
    assemble(".space 0x100000, 1");
    struct log log = log_without_events(10);
    for (uint32_t i = 0; i < 65; i++) {
        add_event(&log, i, "e");
        log_sample(&log, 7, USER_MODE, 0x100000);
    }
    log_save(&log, "log");
    expect_failure(shell(PROFIO " annotate -e big log"), 1, "more than 64 MiB of code");
    expect_failure(shell(PROFIO " export --to html -e big log"), 1, "--top or --event");
}

/* Each of 100 threads has a sample in each of 16,000 milliseconds. */
Test(view_growth, a_page_coarsens_time_and_keeps_every_sample)
{
    toy_kernel("k", (const char *[]){"work", NULL});
    struct log log = clock_log(10);
    for (uint32_t i = 0; i < 1600000; i++) {
        log.time = i * 10000ull;
        log.tid = (int32_t)(100 + i % 100);
        log_sample(&log, KERNEL, KERNEL_MODE, TOY(0));
    }
    log_flush(&log);
    const char *page =
        output(PROFIO " export --to html -k k log | sed -n '/id=\"data\"/,/script>/p'");
    expect_contains(page, "\"step_ns\":10000000,\"is_coarse\":true");
    expect_contains(page, "\"end\":160000}]");
    expect_contains(page, "\"counts\":\"K\""); /* ten in each entry */
}

Test(view_growth, writing_ends_soon_after_the_disk_is_full)
{
    save_recursion();
    const char *commands[] = {"callgraph --format json -o /dev/full",
                              "callgraph --format csv -o /dev/full",
                              "export --to grafana -o /dev/full",
                              "export --to folded -o /dev/full",
                              "export --to trace -o /dev/full",
                              "pmcstat -a /dev/full -R",
                              "pmcstat -m /dev/full -R"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expect_failure(shell(PROFIO " %s log -k k", commands[i]), 1, "No space left");
}
