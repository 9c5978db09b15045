#include "tests/support/toy.h"

#define PROCESS "-q -r " ROOT " -R " CAPTURES "/process.pmclog"

/* pmcstat names no soft event, names hardware events from its host's table, and stops at CLOSELOG.
 */
Test(pmcstat, the_listing_starts_with_all_that_pmcstat_printed)
{
    static const char *const names[] = {"process",      "system",         "two-events-U",
                                        "counting",     "no-callchain",   "hardware-events",
                                        "attach-timed", "attach-unclosed"};
    const char *blank = "sed '/^allocate/s/\".*\"//'";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *theirs = output("gzip -dc %s | %s",
                                    corpus(text("freebsd/pmcstat/%s.R.txt.gz", names[i])), blank);
        const char *ours = output("profio pmcstat -R " CAPTURES "/%s.pmclog | %s", names[i], blank);
        cr_expect_gt(strlen(theirs), 0);
        cr_expect(strncmp(ours, theirs, strlen(theirs)) == 0, "%s", names[i]);
    }
}

Test(pmcstat, the_listing_has_every_sample_and_the_old_layouts)
{
    expect_text(output("profio pmcstat " PROCESS " -o $T/out && grep -c ^callchain $T/out"),
                "1679\n");
    for (unsigned major = 1; major <= 3; major += 2) {
        struct log log = {
            .major = major, .big_endian = true, .address_bytes = 4, .cpu_type = CPU_K7};
        log_start(&log);
        log_allocate(&log, 0x101, 0x2001, 0x80, 0, NULL);
        log_exec(&log, 7, 0x8048100, 0, "/bin/ls");
        log_sample(&log, 7, USER_MODE, 0x8048200, 0x8048300);
        log_fork(&log, 7, 8);
        const char *listing = output("profio pmcstat -R %s", log_save(&log, "log"));
        expect_contains(listing, " 7 0x8048100 \"/bin/ls\"\n");
        expect_contains(
            listing, major == 1
                         ? "\nsample    0x101 7 0x8048200 u\nfork      7 8\n"
                         : "\ncallchain 7 0x101 0 2 u\n...       0x8048200\n...       0x8048300\n");
    }
}

static const char *toy_options(void)
{
    struct log log = clock_log(10);
    toy_samples(&log, 20, TOY(2), TOY(1), TOY(0), 1);
    toy_samples(&log, 3, TOY(2), TOY(1));
    log.cpu = 1;
    toy_samples(&log, 10, TOY(2), TOY(3));
    toy_samples(&log, 7, TOY(0));
    log_map(&log, KERNEL, TOY_START(0), "/boot/kernel/kernel");
    return text("%s -R %s",
                toy_kernel("k", (const char *[]){"main", "load", "memcpy", "save", NULL}),
                log_save(&log, "log"));
}

Test(pmcstat, the_graph_has_pmcstats_layout_and_loses_no_chain)
{
    expect_text(output("profio pmcstat %s -G - | sed 's/ @ .*/ @/'", toy_options()),
                "@ CLOCK.HARD [40 samples]\n\n"
                "82.50%  [33]       memcpy @\n"
                " 69.70%  [23]        load\n"
                "  86.96%  [20]         main\n"
                "  13.04%  [3]          [no-caller]\n"
                " 30.30%  [10]        save\n\n"
                "17.50%  [7]        main @\n\n");
    expect_text(
        output("profio pmcstat %s -c 0x1,5 -z 1 -G - -o $T/out; sed 's/ @ .*//' $T/out",
               toy_options()),
        "@ CLOCK.HARD [17 samples]\n\n58.82%  [10]       memcpy\n\n41.18%  [7]        main\n\n");
}

/* Its one chain is the same in every sample, of which pmcstat saw 7 and profio sees 21. */
Test(pmcstat, a_real_graph_differs_from_pmcstats_only_in_its_numbers)
{
    expect_text(output("profio pmcstat -r %s -R " CAPTURES
                       "/attach-timed.pmclog -G - | sed 's/\\[21\\]/[7] /; 1d'",
                       corpus("freebsd/root")),
                output("sed 1d %s", corpus("freebsd/pmcstat/attach-timed.G.txt")));
}

Test(pmcstat, the_kernel_folder_lies_within_the_root)
{
    output("mkdir -p $T/root/boot && cp -R %s $T/root/boot/mine",
           corpus("freebsd/root/boot/kernel"));
    const char *graph =
        output("profio pmcstat -r $T/root -k /boot/mine -R " CAPTURES "/process.pmclog -G -");
    expect_contains(graph, "pagezero_std @ /boot/kernel/kernel");
    expect_contains(graph, "tmpfs_write @ /boot/kernel/tmpfs.ko");
}

Test(pmcstat, each_sample_gets_a_line_or_a_block)
{
    output("profio pmcstat " PROCESS " -m $T/m -a $T/a -F $T/F");
    expect_text(output("wc -l <$T/m | tr -d ' '; grep -c '^0x2012[0-9a-f]* leaf 0x201200 0x20123' "
                       "$T/m; grep -c '^--$' $T/a"),
                "1438\n534\n1679\n");
    const char *chains = (const char *)read_file(scratch("a")).data;
    expect_contains(chains, " <unknown> ??:0\n");
    if (has_library("libdw"))
        expect_contains(chains, "tree.c:24\n0x20127f heavy /usr/local/src/tree.c:35\n");
    expect_text(output("sed 5q $T/F"), "version: 1\ncreator: pmcstat\npositions: instr "
                                       "line\nevents: CLOCK_HARD_0\nsummary: 1679\n");
    expect_contains((const char *)read_file(scratch("F")).data, "\ncfn=leaf\ncalls=336 0x201200 ");
}

Test(pmcstat, gmon_files_have_the_bsd_layout)
{
    for (unsigned width = 2; width <= 8; width += 6) {
        expect_contains(
            output("profio pmcstat " PROCESS " -g %s -D $T/out -M -", width == 8 ? "-e" : ""),
            " \"/usr/local/bin/tree\" => \"tree.gmon\" CLOCK.HARD/");
        struct cursor file = cursor_at(read_file(scratch("out/CLOCK.HARD/tree.gmon")), 0, false);
        uint64_t low = cursor_u64(&file), high = cursor_u64(&file), in_leaf = 0;
        cr_expect_eq(cursor_u32(&file), 40 + (high - low) / 4 * width);
        cr_expect_eq(cursor_u32(&file), 0x51879);
        cr_expect_eq(cursor_u32(&file), 0);
        cr_expect_eq(cursor_u32(&file), width == 8 ? 64 : 0);
        cursor_take(&file, 8);
        for (uint64_t pc = low; pc < high; pc += 4) {
            uint64_t count = width == 8 ? cursor_u64(&file) : cursor_u16(&file);
            in_leaf += pc >= 0x201200 && pc < 0x201240 ? count : 0;
        }
        cr_expect_eq(in_leaf, 534);
        cr_expect(cursor_left(&file) > 0 && cursor_left(&file) % 24 == 0);
    }
}

Test(pmcstat, a_recording_flag_says_to_use_pmcstat_on_the_target)
{
    static const char *const flags[] = {"-S cycles", "-P cycles ls", "-O out",    "-n 1000",
                                        "-U",        "-L",           "-R log ls", "-O"};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        expect_failure(shell("profio pmcstat %s", flags[i]), 2, "use pmcstat on the target");
    expect_failure(shell("profio pmcstat -R log -G - -m - -o out"), 2, "would both write out");
    expect_failure(shell("profio pmcstat -G out"), 2, "-R LOG");
    expect_failure(shell("profio pmcstat -R log -T"), 2, "top view");
    expect_failure(shell("profio pmcstat -R log -z 0 -G -"), 2, "-z needs a depth");
    expect_failure(shell("profio pmcstat -R log -c 1-3 -G -"), 2, "-c needs numbers");
    expect_failure(
        shell("cp " CAPTURES "/process.pmclog $T/log; profio pmcstat -q -R $T/log -G $T/log"), 2,
        "will not overwrite");
}
