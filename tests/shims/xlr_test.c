#include "tests/shims/targets.h"

#define FREEBSD_HEADERS "-I" SIM "/freebsd "
#define EVENTS " -o $T/run.pfc -e cycles:0 -e instructions:01 -g 0x2000001 -r 4"

static const char *build_drain(bool big_endian)
{
    return target_build(big_endian, "drain",
                        "-DSIM_KERNEL_MEMORY " FREEBSD_HEADERS SIMULATED
                        "shims/xlr/*.c " SHIM_COMMON " " SIM "/xlr_kernel.c");
}

/* Each core's samples in order, as the simulated kernel prints them. */
static const char *recorded(void)
{
    return output(
        "profio dump $T/run.pfc | awk '$2 == \"reading\" { for (i = 3; i <= NF; i++) { "
        "split($i, pair, \"=\"); f[pair[1]] = pair[2] }; if (f[\"kind\"] == \"delta\" || "
        "++levels %% 4 == 1) print f[\"cpu\"], f[\"tag\"], f[\"counter\"] }' | sort -s -k1,1");
}

static void expect_every_sample_once(struct result result)
{
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_expect_gt(strlen(result.out), 3000);
    const char *truth = write_file("truth", result.out, strlen(result.out));
    expect_text(recorded(), output("sort -s -k1,1 %s", truth));
}

static void check_drain(bool big_endian)
{
    const char *drain = build_drain(big_endian);
    struct result result = shell("%s" EVENTS, drain);
    expect_every_sample_once(result);
    expect_text(result.err, "switched off\n");
    json_t *counters = document("profio counters --strict $T/run.pfc");
    expect_text(warnings_of(counters), "");
    expect_text(pick(at(only(at(counters, "events"), "name", "INSTR_RETIRED"), "rows"),
                     "cpu hw_thread rate"),
                "0 0 1e7; 0 1 2e7; 1 0 2e7; 1 1 4e7; 5 0 6e7; 5 1 1.2e8");
    expect_text(pick(at(counters, "ratios"), "cpu name value"),
                "0 ipc 0.01; 1 ipc 0.02; 5 ipc 0.06");
    expect_text(pick(only(at(counters, "events"), "name", "CP2_CREDITS.103"), "rows.0.average"),
                "104.0");

    result = shell("SIM=stall %s" EVENTS, drain);
    expect_every_sample_once(result);
    expect_text(output("profio dump $T/run.pfc | sed -n 's/.* lost *cpu=\\(.*\\) samples=/core \\1 "
                       "overflowed /p'; echo switched off"),
                result.err);
    expect_contains(result.err, "core 5 overflowed");

    /* A killed run left a full ring, its generation, and a clock that is about to wrap. */
    result = shell("SIM=running %s -c 15 -i 0.1" EVENTS, drain);
    expect_every_sample_once(result);
    expect_text(result.err, "xlr-drain: taking over cores that were left sampling\n");
    expect_text(pick(document("profio counters --strict --by event --event CYCLES $T/run.pfc"),
                     "captures.0.overflows events.0.rows.0.rate events.0.rows.0.elapsed_ns"),
                "0 2e9 24240000000");
}

Test(xlr_shim, the_drain_loses_no_sample_and_repeats_none_big_endian)
{
    check_drain(true);
}

Test(xlr_shim, the_drain_loses_no_sample_and_repeats_none_little_endian)
{
    check_drain(false);
}

Test(xlr_shim, failures_leave_the_kernel_in_order_and_the_file_readable)
{
    const char *drain = build_drain(true);
    cr_expect_neq(shell("SIM=kill %s" EVENTS, drain).status, 0);
    json_t *counters = document("profio counters --by event --event CYCLES $T/run.pfc");
    expect_text(warnings_of(counters), "truncated");
    cr_expect_geq(number_at(counters, "events.0.readings"), 3 * (uint64_t)39);

    struct result result = shell("(ulimit -f 8; %s" EVENTS ") | wc -l", drain);
    expect_contains(result.err, "cannot write: File too large");
    expect_contains(result.err, "switched off");
    cr_expect_gt(
        number_at(document("profio counters --event CYCLES $T/run.pfc"), "events.0.readings"), 5);

    expect_failure(shell("SIM=absent %s" EVENTS, drain), 1, "the option XLR_PERFMON");
    expect_failure(shell("%s -c 23" EVENTS, drain), 1,
                   "none of the chosen cores is online\nswitched off");
    expect_failure(shell("%s -o $T/run.pfc -e cycles:4", drain), 2,
                   "threads are digits from 0 to 3");
}

Test(xlr_shim, the_code_for_the_real_kernel_compiles)
{
    for (int big_endian = 0; big_endian < 2; big_endian++)
        expect_text(output("%s " FREEBSD_HEADERS "-r -o $T/drain.o shims/xlr/*.c " SHIM_COMMON
                           " && nm -u $T/drain.o | grep -c -e kldsym -e sysctlbyname -e pwrite",
                           target_cc(big_endian)),
                    "3\n");
}
