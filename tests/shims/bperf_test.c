#include <inttypes.h>

#include "tests/shims/targets.h"

#define NAPS "tests/testdata/programs/naps.c"

static const char *build_demux(bool big_endian, const char *core)
{
    output("%s -finstrument-functions -fno-inline -c -o $T/demux.o " SIM "/demux.c",
           target_cc(big_endian));
    return target_build(big_endian, "demux",
                        text("%s " SIMULATED "$T/demux.o " BSHIM " " SIM "/bperf_core.c", core));
}

/* In the units of demux.c, times `factor`. */
static void expect_costs(json_t *event, uint64_t factor)
{
    static const struct {
        const char *function;
        uint64_t self, total;
    } costs[] = {{"checksum", 1800000000, 1800000000},
                 {"parse", 3000, 1800003600},
                 {"copy", 1200, 1200},
                 {"flush", 150, 750},
                 {"run", 0, 1800003600},
                 {"work", 0, 750},
                 {"take_turn", 0, 0}};
    cr_expect_eq(number_at(event, "weight"), 1800004350 * factor);
    for (size_t i = 0; i < COUNT_OF(costs); i++)
        expect_text(pick(only(at(event, "rows"), "function", costs[i].function), "self total"),
                    text("%" PRIu64 " %" PRIu64, costs[i].self * factor, costs[i].total * factor));
}

static void expect_demux(unsigned counters, bool has_time)
{
    json_t *events = at(document("profio report --strict $T/run.pfc"), "events");
    expect_text(pick(at(events, "0.rows"), "function self"),
                "checksum 6; copy 6; take_turn 6; parse 3; flush 3; run 1; work 1");
    json_t *threads = at(document("profio report --by thread $T/run.pfc"), "events");
    json_t *regions = at(document("profio counters --by region $T/run.pfc"), "events");
    for (unsigned i = !has_time; i <= counters; i++) {
        uint64_t factor = i == 0 || i == 5 ? 4 : i;
        expect_costs(json_array_get(events, 1 + i), factor);
        expect_text(pick(at(json_array_get(threads, 1 + i), "rows"), "thread_name comm self"),
                    text("reader demux %" PRIu64 "; writer demux %" PRIu64, 1800003600 * factor,
                         750 * factor));
        expect_text(pick(at(json_array_get(regions, 1 + i), "rows"), "region count total max"),
                    text("input 3 %" PRIu64 " %" PRIu64 "; output 3 %" PRIu64 " %" PRIu64,
                         1800003600 * factor, 600001200 * factor, 750 * factor, 250 * factor));
    }
}

/* Every mode must set the registers as the table says, and name the counters so. */
static void check_core(const char *core, const char *flags, unsigned counters, bool has_time)
{
    json_t *modes = table_file("formats/bperf/modes.tsv");
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        const char *demux = build_demux(big_endian, flags);
        for (size_t i = 0; i < json_array_size(modes); i++) {
            json_t *row = json_array_get(modes, i);
            if (strcmp(field(row, 0), core) != 0 || number_in(row, 2) != 0)
                continue;
            expect_text(output("%s $T/run.pfc %s", demux, field(row, 1)),
                        text("%s\n", field(row, 4)));
            expect_text(
                pick(document("profio counters $T/run.pfc"), "captures.0.processor events.2.name"),
                text("%s %s", core, field(row, 3)));
            /* A run takes a second, and the settings do not depend on the byte order. */
            if (!big_endian)
                break;
        }
        expect_demux(counters, has_time);
        cr_expect_eq(shell("%s $T/run.pfc colour", demux).status, 1);
    }
}

Test(bperf_shim, bmips3300)
{
    check_core("bmips3300", "-DBSHIM_BMIPS3300 -DBSHIM_PRIVILEGED", 4, true);
}

Test(bperf_shim, bmips4380)
{
    check_core("bmips4380", "-DBSHIM_BMIPS4380", 4, true);
}

Test(bperf_shim, bmips5000_in_kernel_mode)
{
    check_core("bmips5000", "-DBSHIM_BMIPS5000 -DBSHIM_PRIVILEGED", 5, true);
}

/* qemu answers the read of Count itself, so the time cannot be scripted. */
Test(bperf_shim, bmips5000_in_user_mode)
{
    check_core("bmips5000", "-DBSHIM_BMIPS5000", 4, false);
}

Test(bperf_shim, mips5k)
{
    check_core("mips5k", "-DBSHIM_MIPS5K -DBSHIM_PRIVILEGED", 2, true);
}

#define OLD_FILE "tests/testdata/container/version-1/bperf.pfc"

/* A hook takes 70 units, or 280 ticks. `flush` has 50 of its own between two hooks. */
static void record_with_costly_hooks(void)
{
    output("HOOK_UNITS=70 %s $T/run.pfc dcache",
           build_demux(true, "-DBSHIM_BMIPS3300 -DBSHIM_PRIVILEGED"));
}

Test(bperf_shim, the_cost_of_the_hooks_is_measured_and_taken_out)
{
    record_with_costly_hooks();
    expect_demux(4, true);
    json_t *time = at(document("profio report --event time $T/run.pfc"), "events.0");
    expect_text(pick(time, "hooks"), "subtracted");
    expect_text(pick(only(at(time, "rows"), "function", "flush"), "self hook_cost hooks_dominate"),
                "600 1680 true");
    expect_text(pick(only(at(time, "rows"), "function", "copy"), "self hook_cost hooks_dominate"),
                "4800 1680 false");
    const char *page = output("profio report --event time $T/run.pfc");
    expect_contains(page, "The hooks' own cost is taken out");
    expect_contains(page, "~0.00%");
    expect_lacks(page, "exactly");
    double raw =
        sum_at(where(records("profio dump --event time $T/run.pfc"), "type", "sample"), "weight");
    cr_expect_eq((uint64_t)raw, number_at(time, "weight") + number_at(time, "hook_cost"));
}

Test(bperf_shim, a_baseline_whose_hooks_were_not_measured_is_compared_with_them_on_both_sides)
{
    record_with_costly_hooks();
    json_t *old = at(document("profio report --event time " OLD_FILE), "events.0");
    expect_text(pick(old, "hooks hook_cost"), "included -");
    expect_contains(output("profio report " OLD_FILE), "The figures include the hooks' own cost");
    json_t *time = at(document("profio report --event time $T/run.pfc"), "events.0"),
           *diff = document("profio diff --event time " OLD_FILE " $T/run.pfc");
    cr_expect_eq(number_at(diff, "events.0.after.weight"),
                 number_at(time, "weight") + number_at(time, "hook_cost"));
    cr_expect_eq(number_at(document("profio diff --event time $T/run.pfc " OLD_FILE),
                           "events.0.before.weight"),
                 number_at(diff, "events.0.after.weight"));
    expect_contains(shell("profio diff - " OLD_FILE " <$T/run.pfc").err,
                    "time includes the cost of a trace's hooks in only some of the captures");
}

Test(bperf_shim, the_other_builds_compile_or_say_why_not)
{
    const char *cc = text("%s -r -o $T/shim.o " BSHIM, target_cc(true));
    output("%s -DBSHIM_BMIPS4380 -DBSHIM_PRIVILEGED && %s -DBSHIM_MIPS34K -DBSHIM_PRIVILEGED", cc,
           cc);
    expect_failure(shell("%s -DBSHIM_BMIPS3300", cc), 1, "only kernel mode can read");
}

Test(bperf_shim, call_sites_are_kept_and_a_full_table_counts_its_losses)
{
    const char *demux = build_demux(true, "-DBSHIM_BMIPS4380");
    output("%s $T/run.pfc dcache", demux);
    json_t *dump = records("profio dump --event calls $T/run.pfc");
    const char *lookup = text("profio symbolize -e $T/demux@+%s",
                              pick(json_array_get(where(dump, "type", "map"), 0), "address"));
    json_t *calls = where(dump, "type", "sample");
    const char *sites = "";
    for (size_t i = 0; i < json_array_size(calls); i++)
        if (strstr(output("%s %s", lookup, pick(json_array_get(calls, i), "pcs.0")),
                   " checksum+0x0 "))
            sites = text("%s %s", sites, pick(json_array_get(calls, i), "call_sites.0"));
    expect_text(output("%s %s | sort | uniq -c | awk '{ sub(/[+].*/, \"\", $3); print $1, $3 }'",
                       lookup, sites),
                "3 parse\n3 parse\n");

    /* There are 26 calls and 6 passes, so 64 entries. */
    output("%s $T/run.pfc dcache 20", demux);
    json_t *report = document("profio report $T/run.pfc");
    cr_expect_eq(
        number_at(report, "events.0.ledger.read") + number_at(report, "events.0.ledger.lost"), 26);
    expect_text(pick(report, "events.1.ledger.lost"), "44");
    expect_contains(pick(at(report, "warnings"), "message"), "the table filled up");
}

Test(bperf_shim, broadcoms_own_table_is_saved_with_what_it_lacks)
{
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        output("%s $T/run.pfc", target_build(big_endian, "bprofile",
                                             SIM "/bprofile.c shims/bperf/table.c "
                                                 "shims/bperf/images.c shims/common/container.c"));
        json_t *events = at(document("profio report --strict $T/run.pfc"), "events");
        expect_text(pick(events, "name rows.0.function rows.0.self weight"),
                    "calls main 1 2; time bshim_save_table 448 528; D-Cache miss main 4 8; D-Cache "
                    "hit bshim_save_table 240 257");
    }
}

/* As the instructions have it, which instruments the shim too. */
static void build_naps(const char *flags)
{
    output("${CC:-cc} -finstrument-functions -pthread -Wl,--build-id %s -o $T/naps " NAPS " " BSHIM
           " -ldl",
           flags);
}

static const char *calls_in(const char *options)
{
    return pick(at(document("profio report --event calls %s $T/run.pfc", options), "events.0.rows"),
                "function self");
}

Test(bperf_shim, a_host_program_needs_no_change_and_its_file_no_flags)
{
    build_naps("-O0");
    output("BSHIM_OUTPUT=$T/run.pfc $T/naps fork");
    expect_text(calls_in("--strict"), "fibonacci 3946; work 2; nap 2; main 1; act 1");
    json_t *threads =
        at(document("profio report --by thread --event time $T/run.pfc"), "events.0.rows");
    cr_expect_eq(json_array_size(threads), 2);
    cr_expect_geq(number_at(threads, "1.self"), 30000000); /* each has its own nap */

    output("mkdir $T/kept; cp $T/naps $T/kept");
    build_naps("-O1");
    expect_text(calls_in(""), "- 3952");
    expect_failure(shell("profio report --strict $T/run.pfc"), 3, "naps has the build id ");
    expect_text(calls_in("--image naps=$T/kept/naps"),
                "fibonacci 3946; work 2; nap 2; main 1; act 1");
    expect_failure(shell("profio report --strict -r $T/kept $T/run.pfc"), 3, "missing ");
}

Test(bperf_shim, a_killed_program_leaves_what_was_flushed)
{
    build_naps("");
    cr_expect_neq(shell("BSHIM_FLUSH_MS=10 BSHIM_OUTPUT=$T/run.pfc $T/naps kill").status, 0);
    expect_text(calls_in(""), "fibonacci 3946; nap 3; work 2; main 1; act 1");
    expect_contains(shell("ulimit -f 400; BSHIM_OUTPUT=$T/run.pfc $T/naps").err,
                    "cannot write the capture");
    expect_contains(calls_in(""), "fibonacci ");
    expect_contains(shell("BSHIM_OUTPUT=$T/absent/run.pfc $T/naps").err, "run.pfc: cannot start");
}

Test(bperf_shim, a_library_is_never_taken_for_another_at_its_address)
{
    build_naps("-rdynamic");
    for (int i = 1; i <= 2; i++)
        output("echo 'static void in_%d(void) {} void visit(void) { in_%d(); }' | ${CC:-cc} -xc - "
               "-shared -fPIC "
               "-finstrument-functions -Wl,--build-id -o $T/%d.so",
               i, i, i);
    output("BSHIM_FLUSH_MS=0 BSHIM_OUTPUT=$T/run.pfc $T/naps $T/1.so $T/2.so");
    expect_contains(calls_in(""), "- 4;");
    expect_failure(shell("profio report --strict $T/run.pfc"), 3, "lie in no image");
    output("FLUSH=1 BSHIM_OUTPUT=$T/run.pfc $T/naps $T/1.so $T/2.so");
    expect_contains(calls_in("--strict"), "in_1 1; in_2 1");
}

Test(bperf_shim, calls_that_never_return_are_closed_where_they_ended)
{
    build_naps("-O2");
    output("BSHIM_OUTPUT=$T/run.pfc $T/naps jump quit");
    json_t *report = document("profio report $T/run.pfc");
    expect_text(pick(only(at(report, "events.0.rows"), "function", "land"), "total"), "15001");
    expect_text(pick(only(at(report, "events.0.rows"), "function", "fibonacci"), "total"), "3946");
    expect_text(
        output("profio dump $T/run.pfc | grep -c ' pcs=\\(0x[0-9a-f]*,\\)\\{17\\}' || true"),
        "0\n");
    cr_expect_geq(number_at(only(at(report, "events.1.rows"), "function", "quit"), "self"),
                  100000000);
    expect_text(warnings_of(report), "partial-capture");
    expect_contains(pick(at(report, "warnings"), "message"), "15000 calls ended with no exit");
}

Test(bperf_shim, the_program_keeps_its_files_and_ends_when_its_threads_do)
{
    build_naps("");
    output("OWN_FILE=$T/own BSHIM_OUTPUT=$T/run.pfc timeout -s KILL 30 $T/naps daemon leave");
    cr_expect_eq(read_file(scratch("own")).size, 0);
    expect_contains(calls_in("--strict"), "fibonacci 3946");
}

Test(bperf_shim, a_hook_calls_nothing_but_the_clock)
{
    expect_text(output("${CC:-cc} -O2 -fno-stack-protector -r -nostdlib -o $T/hooks.o "
                       "shims/bperf/hooks.c shims/bperf/counters.c && "
                       "nm -u $T/hooks.o | awk '$2 !~ /GLOBAL_OFFSET|aarch64/ { print $2 }'"),
                "clock_gettime\n");
}
