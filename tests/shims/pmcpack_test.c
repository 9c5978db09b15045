#include "tests/support/log_builder.h"

#define PMCPACK "shims/freebsd/pmcpack"

Test(pmcpack, a_pack_gives_the_report_of_the_whole_tree)
{
    output("cp -R " ROOT " $T/root && cp " ROOT
           "/usr/local/bin/tree $T/root/usr/local/bin/unused && "
           "gzip <" CAPTURES "/system.pmclog >\"$T/a run.pmclog.gz\"");
    expect_contains(output(PMCPACK " -r $T/root -o $T/pack.tgz \"$T/a run.pmclog.gz\""),
                    "profio report -r 'a run/root'");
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
                "./log/log.pmclog\n./log/root/boot/kernel/kernel\n./log/root/boot/kernel/spin.ko\n"
                "./log/root/lib/link.so\n./log/root/usr/lib/debug/lib/link.so.debug\n");
    expect_failure(shell(PMCPACK " -r $T/root -o $T/log $T/log"), 1, "that is the log itself");
    expect_failure(shell(PMCPACK " -r $T/root -k /boot/typo -o $T/other.tgz $T/log"), 1,
                   "/boot/typo: not an ELF file");
    expect_failure(shell(PMCPACK " $T/absent"), 1, "absent: not a file");
}
