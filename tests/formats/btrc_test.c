#include "tests/support/blob.h"

#define LOG BPERF "/bmips3300-btrc.txt"
#define NAMES "btrc:          D-Cache miss  D-Cache hit Instructions       Cycles \n"

static void expect_regions(json_t *counters)
{
    json_t *expected = table_file(BPERF "/bmips3300-btrc.regions.tsv");
    cr_expect_eq(json_array_size(at(counters, "events")), 4);
    for (size_t i = 0; i < json_array_size(expected); i++) {
        json_t *line = json_array_get(expected, i);
        json_t *rows = at(only(at(counters, "events"), "name", field(line, 2)), "rows");
        json_t *row = only(rows, "region", field(line, 0));
        cr_expect_eq(json_array_size(rows), 2);
        expect_text(
            pick(row, "count total max min"),
            text("%s %s %s %s", field(line, 1), field(line, 3), field(line, 5), field(line, 6)));
        cr_expect_eq((uint64_t)json_real_value(at(row, "average")), number_in(line, 4));
    }
}

Test(btrc, the_regions_are_the_expected_ones_however_the_log_was_saved)
{
    const char *changes[] = {
        "cat",
        "sed 's/$/\r/'",
        "tr '\\n' '\\r'",
        "iconv -t UTF-16",
        "iconv -t UTF-32",
        "printf '\\357\\273\\277'; cat",
        "tr -s ' '",
        "sed 's/  /\xc2\xa0 /g'",
        "sed 's/^ *[0-9:.]* //'",
        "sed 's/^/[2026-01-05 10:00:00.123] /'",
        "sed 's/btrc:/\033[32m&\033[0m/'",
        "awk '{ print \"eth0: up, 100 total\"; print \"*** 00:01:07.400 demux: max 5\"; print }'",
        "awk '{ printf \"\\001\\377\\376 %s%s\\n\", $0, NR % 3 ? \"\" : \"[ 67.1] usb: reset\" }'",
        "printf %s \"$(sed 's/ $//')\"",
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        expect_regions(document("(%s) <" LOG " | profio counters --strict -", changes[i]));
}

static json_t *counters_of(const char *log)
{
    return document("profio counters %s", write_file("log", log, strlen(log)));
}

static const char *report(const char *region, unsigned count, const char *total, unsigned average,
                          unsigned max, unsigned min)
{
    return text("btrc: module %s %u samples\n" NAMES
                "btrc: total 0 0 0 %s\nbtrc: average 0 0 0 %u\n"
                "btrc: max 0 0 0 %u\nbtrc: min 0 0 0 %u\n",
                region, count, total, average, max, min);
}

Test(btrc, a_total_that_overflowed_comes_from_the_average)
{
    json_t *counters =
        counters_of(report("long one", 3, "-=*OVERFLOW*=-", 2000000000, 2000000001, 1999999999));
    expect_text(pick(at(counters, "events.3.rows"), "region total approximate"),
                "long one 6000000000 true");
    expect_text(warnings_of(counters), "overflowed-total");
    expect_contains(output("profio counters $T/log"), "~6000000000");
}

Test(btrc, a_later_report_includes_the_earlier_unless_the_region_was_reset)
{
    const char *first = report("a", 2, "30", 15, 20, 10), *keys = "count total min max";
    json_t *counters = counters_of(text("%s%s%s", first, first, report("a", 4, "80", 20, 30, 10)));
    expect_text(pick(at(counters, "events.3.rows"), keys), "4 80 10 30");
    expect_text(warnings_of(counters), "repeated-report");
    counters = counters_of(text("%s%s", first, report("a", 4, "80", 20, 30, 12)));
    expect_text(pick(at(counters, "events.3.rows"), keys), "6 110 10 30");
    expect_text(warnings_of(counters), "");
}

Test(btrc, noise_in_one_of_several_reports_counts_no_pass_twice)
{
    const char *log =
        text("%s%s%s", report("a", 1, "4000", 4000, 4000, 4000),
             report("a", 2, "8000", 4000, 4000, 4000), report("a", 3, "12000", 4000, 4000, 4000));
    write_file("whole", log, strlen(log));
    const char *changes[] = {"8s/Cycles/Cyc#es/", "8s/$/usb: reset/", "8d", "9s/8000/800/", "9d"};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        expect_text(
            pick(at(document("sed '%s' $T/whole | profio counters -", changes[i]), "events"),
                 "rows.0.count rows.0.total"),
            "3 0; 3 0; 3 0; 3 12000");
}

Test(btrc, lost_and_garbled_lines_are_named)
{
    const char *cases[][3] = {
        {"3,4d", "line 1: the report on pes_parse has lost its totals", "708000"},
        {"3d", "line 1: the report on pes_parse has lost some of its lines", "708000; 78000"},
        {"3s/78000/78/", "line 1: the report on pes_parse does not add up", "708000; 78000"},
        {"8s/Cache hit/Cachm hit/", "line 7: the report on frame_copy has a garbled line",
         "708000; 78000"},
        {"5d", "line 1: the report on pes_parse has lost some of its lines", "708000; 78000"},
        {"7d", "line 8: left out 4 lines of reports whose start is lost", "78000"},
        {"3s/18720/1820/", "line 1: the report on pes_parse does not add up", "708000; 78000"},
        {"6,8d", "line 6: left out 4 lines", "78000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *counters =
            document("sed '%s' " LOG " >$T/log; profio counters $T/log", cases[i][0]);
        expect_contains(pick(at(counters, "warnings"), "message"), cases[i][1]);
        expect_text(pick(at(counters, "events.3.rows"), "total"), cases[i][2]);
        expect_failure(shell("profio counters --strict $T/log"), 3, cases[i][1]);
    }
    json_t *cut = document("head -c $(($(wc -c <" LOG ") - 4)) " LOG " | profio counters -");
    expect_text(pick(at(cut, "events.3.rows"), "min"), "-; 7000");
    expect_failure(shell("profio counters --from btrc LICENSE"), 1, "no btrc report");
}

Test(btrc, perf_init_gives_the_core_and_a_change_of_mode_keeps_ratios_apart)
{
    json_t *counters = counters_of(
        "bperf_counter: perf_init 0x80000011 0x80288024 0x80488044\n"
        "btrc: module a 1 samples\nbtrc: total 5 95 1000 2000\nbtrc: average 5 95 1000 2000\n"
        "btrc: max 5 95 1000 2000\nbtrc: min 5 95 1000 2000\n"
        "btrc: module a 1 samples\n"
        "btrc:          I-Cache miss  I-Cache hit Instructions       Cycles \n"
        "btrc: total 1 9 3000 6000\nbtrc: average 1 9 3000 6000\n"
        "btrc: max 1 9 3000 6000\nbtrc: min 1 9 3000 6000\n");
    expect_text(pick(at(counters, "captures"), "processor mode"), "bmips4380 dcache; - icache");
    expect_text(pick(at(counters, "ratios"), "name value"),
                "ipc 0.5; dcache_miss_ratio 0.05; dcache_mpki 5.0; icache_miss_ratio 0.1; "
                "icache_mpki 0.3333");
}

Test(btrc, names_may_be_long_or_the_users_own)
{
    const char *rows = "btrc: total 1 2 3 4 5\n";
    expect_text(
        pick(at(counters_of(text("btrc: module a 1 samples\nbtrc:          D-Cache reference "
                                 "D-Cache miss L2 reference      L2 miss     Cycles/8 \n%s",
                                 rows)),
                "events"),
             "name"),
        "D-Cache reference; D-Cache miss; L2 reference; L2 miss; Cycles/8");
    expect_text(
        pick(at(counters_of("btrc: module a 1 samples\nbtrc:            Bus stalls     TLB miss \n"
                            "btrc: total 1 2\n"),
                "events"),
             "name"),
        "Bus stalls; TLB miss");
}

Test(btrc, a_report_is_found_far_into_a_log)
{
    const char *log = "{ yes 'eth0: link is up' | head -n 200000; cat " LOG "; }";
    expect_regions(document("%s | profio counters --strict -", log));
    expect_regions(document("%s | iconv -t UTF-16 | profio counters --strict -", log));
}

Test(btrc, its_name_far_into_a_table_is_chance)
{
    json_t *info = document(
        "{ yes " BPERF
        "/bmips3300-be-single-k2.bin | head -n 4000 | xargs cat; echo btrc:; } | profio info -");
    expect_text(pick(at(info, "captures.0"), "format"), "bperf");
}
