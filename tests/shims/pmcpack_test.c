#include "tests/support/log_builder.h"

#define PMCPACK "shims/freebsd/pmcpack"

Test(pmcpack, a_pack_gives_the_report_of_the_whole_tree)
{
    output("cp -R " ROOT " $T/root && cp " ROOT
           "/usr/local/bin/tree $T/root/usr/local/bin/unused && "
           "gzip <" CAPTURES "/system.pmclog >\"$T/a run.pmclog.gz\"");
    expect_contains(output(PMCPACK " -r $T/root -o $T/pack.tgz \"$T/a run.pmclog.gz\""),
                    "profio report 'pack.tgz'");
    need_library("libarchive");
    expect_text(output("profio report --format csv $T/pack.tgz"),
                output("profio report --format csv -r " ROOT " " CAPTURES "/system.pmclog"));
    output("mkdir $T/away && tar -xzf $T/pack.tgz -C $T/away");
    expect_text(output("cd \"$T/away/a run\" && profio report --format csv -r root 'a run.pmclog'"),
                output("profio report --format csv -r " ROOT " " CAPTURES "/system.pmclog"));
    const char *listing = output("tar -tzf $T/pack.tgz");
    expect_contains(listing, "root/boot/modules/spin.ko\n");
    expect_lacks(listing, "unused");
    expect_lacks(listing, ".c\n");
}

Test(pmcpack, bare_names_links_and_debug_files_are_found)
{
    struct log log = clock_log(3);
    log_map(&log, KERNEL, 0xffffffff81000000, "kernel");
    log_map(&log, KERNEL, 0x6162636465666768, "spin.ko"); /* its address reads as text */
    log_map(&log, 7, 0x2f622f6162636465, "/lib/link.so");
    log_map(&log, 7, 0x1000, "/etc/secret");
    log_map(&log, 7, 0x2000, "/../outside/file");
    output("mkdir -p $T/root/lib $T/root/etc $T/root/boot/test $T/root/boot/modules "
           "$T/root/usr/lib/debug/lib $T/outside && "
           "cd $T/root && echo text >etc/secret && ln -s /lib/../lib/real.so lib/link.so && for "
           "file in "
           "lib/real.so boot/test/kernel "
           "boot/modules/spin.ko usr/lib/debug/lib/link.so.debug ../outside/file; do cp "
           "$OLDPWD/" SYMBOLS "/nested.elf $file; done");
    output(PMCPACK " -r $T/root -k /boot/test/kernel -o $T/pack.tgz %s", log_save(&log, "log"));
    expect_text(sorted(output("tar -tzf $T/pack.tgz | grep -v '/$'")),
                "./log/log.pmclog\n./log/log.pmclog.pmcpack\n./log/root/boot/kernel/kernel\n./log/"
                "root/boot/kernel/spin.ko\n"
                "./log/root/lib/link.so\n./log/root/usr/lib/debug/lib/link.so.debug\n");
    expect_failure(shell(PMCPACK " -r $T/root -o $T/log $T/log"), 1, "that is the log itself");
    expect_failure(shell(PMCPACK " -r $T/root -k /boot/typo -o $T/other.tgz $T/log"), 1,
                   "/boot/typo: not an ELF file");
    expect_failure(shell(PMCPACK " $T/absent"), 1, "absent: not a file");
}

/* Packs a real log beside a stand-in for pmcstat, and unpacks it in $T. */
static void pack_with_names(void)
{
    const char *script = "#!/bin/sh\n"
                         "printf 'allocatedyn 0xf00 \"\\1\" 0x20080\\n'\n"
                         "echo 'allocate  0x211 \"cpu_clk_unhalted.core_p\" 0x20280'\n"
                         "echo 'allocate  0x100211 \"cpu_clk_unhalted.core_p\" 0x20280'\n"
                         "echo 'allocate  0x212 \"(null)\" 0x20280'\n";
    write_file("pmcstat", script, strlen(script));
    output("chmod +x $T/pmcstat && cp " CAPTURES "/hardware-events.pmclog $T/run.pmclog && "
           "PATH=$T:$PATH " PMCPACK " -r " ROOT " -o $T/pack.tgz $T/run.pmclog && "
           "tar -xzf $T/pack.tgz -C $T");
}

static const char *events_of(const char *capture)
{
    return pick(at(document("profio info %s", capture), "events"), "name");
}

Test(pmcpack, events_get_the_names_that_the_targets_pmcstat_gives)
{
    pack_with_names();
    const char *expected = "CLOCK.HARD; cpu_clk_unhalted.core_p; AuthenticAMD-23-01-2:0x3d";
    expect_text(events_of("$T/run/run.pmclog"), expected);
    need_library("libarchive");
    expect_text(events_of("$T/pack.tgz"), expected);
}

Test(pmcpack, facts_of_another_log_or_a_newer_version_are_not_used)
{
    pack_with_names();
    output("cat " CAPTURES "/attach-timed.pmclog >>$T/run/run.pmclog");
    expect_lacks(events_of("$T/run/run.pmclog"), "core_p");
    output("echo pmcpack 2 >$T/run/run.pmclog.pmcpack");
    expect_failure(shell("profio info $T/run/run.pmclog"), 1, "pmcpack version 2");
}

Test(pmcpack, an_image_that_changed_since_it_was_packed_names_nothing)
{
    need_library("libarchive");
    pack_with_names();
    output(
        "cd $T && chmod u+w run/root/usr/local/bin/tree && echo >>run/root/usr/local/bin/tree && "
        "tar -cf changed.tar run");
    struct result result = shell("profio report $T/changed.tar");
    expect_contains(result.err, "another checksum");
    expect_lacks(result.out, "leaf");
    expect_contains(output("profio report $T/pack.tgz"), "leaf");
}

Test(pmcpack, a_pack_of_version_1_opens)
{
    need_library("libarchive");
    json_t *info = document("profio info tests/testdata/pmcpack/version-1/run.tar.gz");
    expect_text(pick(at(info, "events"), "name"), "CLOCK.HARD; ls_not_halted_cyc; ex_ret_instr");
    expect_text(pick(at(info, "captures"), "os_release"), "14.0-RELEASE");
    expect_text(pick(only(at(info, "images"), "image", "/usr/local/bin/tree"), "status unresolved"),
                "found 0");
}
