#include <math.h>

#include "tests/support/blob.h"

#define COUNTING CAPTURES "/counting.pmclog"
#define BLOCK XLR "/be-block-undrained.bin"
#define DRAIN XLR "/be-drain.bin"
#define BTRC BPERF "/bmips3300-btrc.txt"
#define DUMP SB1250 "/linux-be-dump-running.bin"

Test(counters, a_process_total_includes_its_deltas)
{
    json_t *events = at(document("profio counters " COUNTING), "events");
    expect_text(pick(at(events, "0.rows"), "pid comm total"),
                "23 tree 428; 25 mixer 316; 24 tree 77");
    expect_text(pick(at(events, "1.rows"), "total"), "275; 160; 0");
    json_t *threads =
        at(document("profio counters --by thread --pid 24 " COUNTING), "events.0.rows");
    expect_text(pick(threads, "tid total"), "100047 46; - 31");
    expect_text(pick(document("profio counters --by event " COUNTING), "events.0.rows.0.total"),
                "821");
    double early =
        sum_at(at(document("profio counters --time ..0.5 " COUNTING), "events.0.rows"), "total");
    double late =
        sum_at(at(document("profio counters --time 0.5.. " COUNTING), "events.0.rows"), "total");
    cr_expect(early > 0 && late > 0 && early + late == 821);
}

Test(counters, cores_add_up_their_threads_and_captures_share_their_time)
{
    json_t *rows =
        at(document("profio counters --by core --event INSTR_RETIRED " BLOCK), "events.0.rows");
    expect_text(pick(rows, "cpu hw_thread total estimate"),
                "0 - 23186576 23186576; 1 - 29155490 46648784");
    cr_expect_float_eq(json_real_value(at(rows, "1.rate")), 18009200 + 18208800, 0.01);
    /* Without its clock, the block is another capture. */
    rows =
        at(document("head -c 4608 " BLOCK " | profio counters --by core --event CYCLES - " BLOCK),
           "events.0.rows");
    expect_text(pick(rows, "total"), "2576000000");
    cr_expect_float_eq(json_real_value(at(rows, "0.rate")), 1e9, 0.01);
}

Test(counters, a_ratio_takes_only_the_threads_that_counted_both_events)
{
    /* Thread 1 has instructions and no cycles. */
    json_t *ratio = only(at(document("profio counters --by core " DRAIN), "ratios"), "name", "ipc");
    cr_expect_float_eq(json_real_value(at(ratio, "value")), 0.0180025, 1e-9);
    expect_text(pick(where(at(document("profio counters " BTRC), "ratios"), "region", "pes_parse"),
                     "name value"),
                "ipc 0.66; dcache_miss_ratio 0.01639; dcache_mpki 6.061");
    json_t *ratios = at(document("profio counters " XLR "/le-area-drained-once.bin"), "ratios");
    expect_text(pick(ratios, "name hw_thread value"), "l1_miss_ratio 1 0.02494");
}

Test(counters, a_renamed_event_makes_ratios)
{
    json_t *counters = document("profio counters --by event --event-name CLOCK.HARD=cycles "
                                "--event-name PAGE_FAULT.ALL=instructions " COUNTING);
    cr_expect_float_eq(json_real_value(at(counters, "ratios.0.value")), 435.0 / 821, 1e-9);
}

Test(counters, a_series_adds_up_to_the_total_and_has_no_dips_between_turns)
{
    const char *captures[] = {COUNTING, BLOCK, DRAIN, BTRC};
    for (size_t i = 0; i < COUNT_OF(captures); i++) {
        json_t *row =
            at(document("profio counters --interval 0.1 %s", captures[i]), "events.0.rows.0");
        cr_expect_eq(sum_at(at(row, "series"), "total"), json_number_value(at(row, "total")));
    }
    json_t *series = at(document("profio counters --interval 0.1 --event CYCLES " DRAIN),
                        "events.0.rows.0.series");
    cr_expect_eq(json_array_size(series), 63);
    for (size_t i = 0; i < json_array_size(series); i++) {
        cr_expect_eq(number_at(json_array_get(series, i), "time_ns"), (uint64_t)i * 100000000);
        cr_expect_float_eq(json_real_value(at(json_array_get(series, i), "rate")), 1e9, 0.01);
    }
    expect_text(output("profio counters --interval 4 --event CYCLES --format csv " DRAIN
                       " | cut -d, -f1,11,15"),
                "event,time_ns,estimate\nCYCLES,0,4000000000\nCYCLES,4000000000,2279000000\n");
}

Test(counters, a_terminal_gets_sparklines)
{
    need_program("script");
    struct blob drain = blob_new(true);
    for (uint32_t round = 0; round < 8; round++)
        blob_add_words(&drain, 1000 * round, round * 10240, 0x0100022b, 6600000);
    const char *command = text("profio counters --interval 0.1 %s", blob_save(&drain));
    expect_contains(output("LC_ALL=C.UTF-8 script -qec '%s' /dev/null", command), "▁▂▃▄▅▆▇█");
    expect_contains(output("LC_ALL=C script -qec '%s' /dev/null", command), "_.-=+*#@");
    expect_contains(output("%s", command), "INSTR_RETIRED       0.7   7000       70000\n");
}

Test(counters, the_text_shows_totals_estimates_and_ratios)
{
    expect_text(
        output("profio counters --cpu 1 --event INSTR_RETIRED,ICACHE_MISSES,CP2_CREDITS.0 " BLOCK),
        BLOCK ": xlr, XLR, 1.288 s\n\nCounts\n"
              "  CPU  Thread  Event             Total  Counted  Estimate  Per second\n"
              "    1       0  INSTR_RETIRED  14497406      62%  23195850    18009200\n"
              "    1       0  ICACHE_MISSES   1940694      75%   2587592     2009000\n"
              "    1       2  INSTR_RETIRED  14658084      62%  23452934    18208800\n\n"
              "Levels\n"
              "  CPU  Thread  Event          Readings  Average  Min  Max\n"
              "    1       -  CP2_CREDITS.0         2    26.00   20   32\n\n"
              "Ratios\n  CPU  Thread  I-cache MPKI\n    1       0       111.554\n");
    expect_contains(output("profio counters " DUMP), "No readings.");
}

Test(counters, mistakes_are_named)
{
    expect_failure(shell("profio counters --by image " BLOCK), 2, "cannot group --by image");
    expect_failure(shell("profio counters --interval 0 " BLOCK), 2, "expected seconds above 0");
    expect_failure(shell("profio counters --interval 0.000001 " BLOCK), 1, "interval is too short");
    expect_failure(shell("profio counters --interval 1 " BPERF "/bmips3300-be-single-k2.bin"), 1,
                   "--set clock_hz=N");
}

Test(counters, report_has_the_ratios_of_each_function)
{
    /* By samples.tsv, with the weights of the two slots' turns: 1959 and 1952 of 3911. */
    const char *codes[] = {"0x10", "0x00", "0x03"};
    double samples[3];
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        samples[i] = strtod(output("awk '$7 == \"csum_block\" && $4 \"\" == \"%s\" { n += $8 } END "
                                   "{ print n }' " SB1250 "/linux-be-dump-running.samples.tsv",
                                   codes[i]),
                            NULL);
    double instructions = samples[1] * 500000 * 3911 / 1952,
           misses = samples[2] * 50000 * 3911 / 1959;
    json_t *ratios = at(document("profio report %s " DUMP, sb1250_listings()), "ratios");
    expect_text(pick(ratios, "name"), "ipc; dcache_mpki; branch_mpki");
    json_t *ipc = only(at(ratios, "0.rows"), "function", "csum_block");
    cr_expect_float_eq(json_real_value(at(ipc, "value")), instructions / (samples[0] * 1e6), 1e-5);
    cr_expect_float_eq(json_real_value(at(ipc, "ci95.1")) / json_real_value(at(ipc, "value")),
                       exp(1.96 * sqrt(1 / samples[0] + 1 / samples[1])), 1e-4);
    cr_expect_float_eq(
        json_real_value(at(only(at(ratios, "1.rows"), "function", "csum_block"), "value")),
        1000 * misses / instructions, 1e-2);
    expect_contains(output("profio report %s " DUMP, sb1250_listings()),
                    "  0.288       104.492       27.689  csum_block ");
    /* Here only one of the two captures has instructions. */
    expect_text(
        pick(at(document("profio report " DUMP " " SB1250 "/linux-le-dump-stopped.bin"), "ratios"),
             "name"),
        "");
}

Test(counters, a_count_of_cycles_over_8_is_scaled)
{
    struct blob blob = blob_new(true);
    blob_add_words(&blob, 0, 0, 0, 0, 0, 1, 1, 1, 400, 100);
    json_t *counters =
        document("profio counters --set core=bmips5000 --set mode=instructions --set "
                 "byte_order=big --set form=pairs %s",
                 blob_save(&blob));
    expect_text(pick(at(counters, "ratios"), "name value"), "ipc 0.5");
}
