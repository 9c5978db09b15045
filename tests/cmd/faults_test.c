/* What goes wrong around a run. output_test.c has the faults of the output file. */
#include <signal.h>

#include "tests/support/log_builder.h"
#include "tests/support/programs.h"

#define LOG CAPTURES "/system.pmclog"

Test(faults, a_closed_pipe_ends_the_run_in_silence)
{
    const char *command =
        "{ profio dump " LOG "; echo $? >$T/status; } | head -n 1 >/dev/null; cat $T/status";
    signal(SIGPIPE, SIG_DFL);
    struct result result = shell("%s", command);
    expect_text(result.out, "141\n");
    expect_text(result.err, "");
    result = shell("trap '' PIPE; %s", command);
    expect_text(result.out, "1\n");
    expect_contains(result.err, "standard output: cannot write");
}

Test(faults, a_signal_is_the_exit_status_and_leaves_the_old_file)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    output("cd $T; mkdir out; echo old >out/file; mkfifo in");
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        signal(numbers[i], SIG_DFL);
        /* A shell's background jobs ignore SIGINT, so the sender is the one that goes there. */
        expect_text(output("cd $T; { exec 3>in; kill -%d $(cat pid); } & sh -c 'echo $$ >pid; exec "
                           "profio dump in -o out/file'; echo $?; ls -A out; cat out/file",
                           numbers[i]),
                    text("%d\nfile\nold\n", 128 + numbers[i]));
    }
}

/* Does `change` to $T/log while a dump of it waits for a full pipe. Prints the number of samples.
 */
static struct result dump_while(const char *change)
{
    return shell("cp " LOG " $T/log; cd $T; mkfifo out; profio dump log >out & exec 3<out; read -r "
                 "line <&3; %s; grep -c ' sample ' <&3; wait $!",
                 change);
}

Test(faults, a_capture_that_shrinks_is_named)
{
    struct result result = dump_while(": >log");
    cr_expect_eq(result.status, 1);
    expect_contains(result.err, "log: the file shrank while it was read");
}

/* The first answer shows that the file has been read. */
static struct result symbolize_around(const char *change)
{
    build_layers("app", X86_64, "");
    build_layers("new", X86_64, "-DCHANGED");
    return shell("cd $T; rm -f in out; mkfifo in out; profio symbolize -e app <in >out & "
                 "exec 4>in 3<out; echo outer >&4; read -r line <&3; sleep 0.1; %s; "
                 "echo outer >&4; exec 4>&-; cat <&3; wait $!",
                 change);
}

Test(faults, an_image_that_is_overwritten_names_nothing_more)
{
    expect_failure(symbolize_around("cp new app"), 1,
                   "app: the file was overwritten while it was read");
    expect_failure(symbolize_around("cp new app; rm app"), 1, "overwritten");
    static const char *const harmless[] = {"mv new app", "chmod +x app", "ln app link; rm link"};
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        expect_contains(symbolize_around(harmless[i]).out, "outer+0x0");
}

Test(faults, a_report_on_an_image_that_was_overwritten_fails)
{
    struct result result =
        shell("cp " ROOT "/usr/local/bin/tree " ROOT "/usr/local/bin/mixer " LOG " $T; cd $T; "
              "mkfifo late; profio report -j 1 -o report --image tree=tree system.pmclog late & "
              "exec 3>late; sleep 0.1; cp mixer tree; cat system.pmclog >&3; exec 3>&-; wait $!");
    expect_failure(result, 1, "tree: the file ");
    expect_lacks(output("ls $T"), "report");
}

Test(faults, a_capture_that_grows_counts_as_it_was)
{
    struct result result = dump_while("cat log log >more; cat more >>log");
    cr_expect_eq(result.status, 0);
    expect_contains(result.err, "log: the file grew while it was read");
    expect_text(result.out, output("profio dump " LOG " | grep -c ' sample '"));
}

Test(faults, a_closed_standard_stream_lends_its_number_to_no_file)
{
    output("profio report " LOG " -o $T/report 2>&- && profio report " LOG " | cmp - $T/report");
    expect_failure(shell("profio report " LOG " >&-"), 1, "standard output: cannot write");
    expect_failure(shell("profio report - <&-"), 1, "cannot read");
}

Test(faults, a_capture_cannot_name_a_file_that_never_ends)
{
    struct log log = clock_log(10);
    const char *paths[] = {"/dev/zero", "/proc/self/pagemap", "/proc/self/mem"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        log_exec(&log, 7 + (int32_t)i, 0x200000, 0, paths[i]);
        log_sample(&log, 7 + (int32_t)i, USER_MODE, 0x201500);
    }
    expect_text(
        pick(at(document(CAPPED "profio report -r / %s", log_save(&log, "log")), "events.0.ledger"),
             "read unresolved"),
        "3 3");
}

Test(faults, split_dwarf_that_is_a_fifo_is_not_opened)
{
    need_library("libdw");
    const char *program = build_layers_here("program", "-g -gsplit-dwarf");
    output("cd $T; for part in *.dwo; do rm $part && mkfifo $part; done");
    expect_contains(output("timeout 20 profio symbolize -e %s main+0", program), "main");
}

/* Fails allocations spread over the whole run, one at a time. */
static void starve(const char *arguments)
{
#if !defined(__GLIBC__) || defined(HAS_ASAN) || defined(IS_EMULATED)
    skip("allocations can be failed only over this machine's own glibc");
#endif
    const char *command = text("LD_PRELOAD=$T/starve.so profio %s -j 1 -o $T/out/file", arguments);
    output("mkdir -p $T/out; cc -shared -fPIC -o $T/starve.so " PROGRAMS "/starve.c");
    struct result sound = shell("STARVE_AT=0 %s && mv $T/out/file $T/sound", command);
    expect_text(
        output("STARVE_AT=-1 %s 2>&1 && cmp $T/out/file $T/sound && rm $T/out/file", command),
        sound.err);
    long count = strtol(sound.out, NULL, 10), failures = 0;
    for (long number = 1; number <= count; number += 1 + count / 100) {
        struct result result = shell("STARVE_AT=%ld %s; status=$?; cmp -s $T/out/file $T/sound && "
                                     "rm $T/out/file && echo whole; ls -A $T/out; exit $status",
                                     number, command);
        failures += result.status == 1;
        cr_assert(result.status == 0
                      ? !strcmp(result.out, "whole\n") && !strcmp(result.err, sound.err)
                      : result.status == 1 && !*result.out && strstr(result.err, "memory"),
                  "%s: allocation %ld: exit %d: %s%s", arguments, number, result.status, result.out,
                  result.err);
    }
    cr_expect_gt(failures, 20);
}

/* A dump shows every record, and these captures between them cover every format. */
Test(faults, a_failed_allocation_in_any_reader_loses_no_record_or_warning)
{
    output("head -c 3000 " LOG " >$T/cut; iconv -t UTF-16 " BPERF "/bmips3300-btrc.txt >$T/wide");
    starve("dump $T/cut " PERF "/stat.data " PERF "/group.data");
    starve("dump tests/testdata/container/version-1/*.pfc");
    starve("dump $T/wide tests/testdata/xlr/be-block-undrained.bin " BPERF
           "/bmips4380-le-threaded-k4.bin");
}

Test(faults, a_failed_allocation_gives_the_whole_result_or_says_so)
{
    starve("report -r " PERF "/root " PERF "/threads.data");
    starve("export --to html -r " ROOT " " CAPTURES "/hardware-events.pmclog");
    starve("counters tests/testdata/container/version-1/xlr.pfc " BPERF "/bmips3300-btrc.txt");
    starve("symbolize -k tests/testdata/fuzz/listing/kallsyms --module-dir " ROOT
           "/boot --filter tests/testdata/fuzz/pasted/oops");
}
