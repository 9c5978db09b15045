/* Tar and zip archives, as captures and as trees of images. */
#include "tests/support/support.h"

#define PROCESS CAPTURES "/process.pmclog"
#define REPORT "profio report --format csv "

static void need_packs(void)
{
    need_library("libarchive");
    need_program("python3");
    need_program("bzip2");
}

TestSuite(packs, .init = need_packs);

/* Writes $T/pack.tar. Each member is NAME=FILE, NAME->TARGET for a link or NAME=>TARGET for a hard
 * one. */
static void pack(const char *members)
{
    output("python3 -c 'import io, re, sys, tarfile\n"
           "with tarfile.open(sys.argv[1], \"w\") as tar:\n"
           "    for member in sys.argv[2].split():\n"
           "        name, sign, source = re.split(\"(->|=>|=)\", member)\n"
           "        info = tarfile.TarInfo(name)\n"
           "        data = open(source, \"rb\").read() if sign == \"=\" else b\"\"\n"
           "        info.type = {\"=\": b\"0\", \"=>\": b\"1\", \"->\": b\"2\"}[sign]\n"
           "        info.size, info.linkname = len(data), \"\" if data else source\n"
           "        tar.addfile(info, io.BytesIO(data))' $T/pack.tar \"%s\"",
           members);
}

static uint64_t attributed(const char *arguments)
{
    return number_at(document("profio report %s", arguments), "events.0.ledger.attributed");
}

Test(packs, a_tree_is_a_sysroot_however_it_was_packed)
{
    const char *expected = output(REPORT "-r " ROOT " " PROCESS),
               *ways[] = {"tar -cf $T/tree -C " ROOT " .", "tar -czf $T/tree -C " CAPTURES " root",
                          "python3 -m zipfile -c $T/tree " ROOT "/*",
                          "tar -cjf $T/tree -C " ROOT " boot usr"};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        expect_text(output("%s && " REPORT "-r $T/tree " PROCESS, ways[i]), expected);
    need_library("libdw");
    expect_contains(output("profio annotate -r $T/tree " PROCESS), "SPIN(units)");
}

Test(packs, what_perf_archive_makes_is_a_folder_of_debug_files)
{
    const char *id = pick(only(at(document("profio info " PERF "/threads.data"), "images"), "image",
                               "/usr/local/bin/threads"),
                          "build_id");
    pack(text(".build-id/%.2s/%s->../../usr/local/bin/threads/%s usr/local/bin/threads/%s/elf=" PERF
              "/root/usr/local/bin/threads",
              id, id + 2, id, id));
    output("bzip2 <$T/pack.tar >$T/perf.data.tar.bz2 && mkdir $T/none && cp " PERF
           "/threads.data $T/perf.data && "
           "tar -cf $T/all.tar -C $T perf.data perf.data.tar.bz2");
    cr_expect_eq(attributed("-r $T/none --debug-dir $T/perf.data.tar.bz2 $T/perf.data"), 32);
    cr_expect_eq(attributed("-r $T/none $T/all.tar"), 32);
}

Test(packs, each_capture_is_read_and_what_was_made_from_one_is_not)
{
    pack("b.log=" CAPTURES "/attach-timed.pmclog a.log=" PROCESS " a.log.old=" CAPTURES
         "/system.pmclog "
         "a.folded=tests/testdata/folded/dialects.folded README=README.md");
    json_t *report = document("cd $T && profio report pack.tar");
    expect_text(pick(at(report, "captures"), "path"), "pack.tar/a.log; pack.tar/b.log");
    cr_expect_eq(number_at(report, "events.0.ledger.read"), 1679 + 21);
    cr_expect_eq(number_at(document("gzip <$T/pack.tar | profio report -"), "events.0.ledger.read"),
                 1679 + 21);
    pack("a.folded=tests/testdata/folded/dialects.folded README=README.md");
    cr_expect_eq(attributed("$T/pack.tar"), 89);
    pack("README=README.md");
    expect_failure(shell("profio report $T/pack.tar"), 1, "holds no capture");
}

Test(packs, a_zip_around_a_pack_is_opened_too)
{
    pack("log=" PROCESS " root/usr/local/bin/tree=" ROOT "/usr/local/bin/tree");
    output("cd $T && gzip pack.tar && python3 -m zipfile -c job.zip pack.tar.gz");
    expect_text(output(REPORT "$T/job.zip"), output(REPORT "$T/pack.tar.gz"));
    cr_expect_gt(attributed("$T/job.zip"), 534);
}

Test(packs, an_encrypted_zip_is_named_as_such)
{
    need_program("bsdtar");
    output("bsdtar --format zip --options zip:encryption=zipcrypt --passphrase word -cf "
           "$T/locked.zip " PROCESS);
    expect_failure(shell("profio report $T/locked.zip"), 1, "Passphrase required");
    expect_contains(shell("profio report --debug-dir $T/locked.zip " PROCESS).err,
                    "Passphrase required");
}

Test(packs, each_pack_names_its_capture_from_its_own_images)
{
    need_program("objcopy");
    output("objcopy -R .note.gnu.build-id --redefine-sym leaf=twig " ROOT
           "/usr/local/bin/tree $T/renamed");
    pack("log=" PROCESS " root/usr/local/bin/tree=" ROOT "/usr/local/bin/tree");
    output("mv $T/pack.tar $T/first.tar");
    pack("log=" CAPTURES "/system.pmclog root/usr/local/bin/tree=$T/renamed");
    json_t *rows = at(document("profio report $T/first.tar $T/pack.tar"), "events.0.rows");
    cr_expect_eq(number_at(only(rows, "function", "leaf"), "self_samples"), 534);
    cr_expect_gt(number_at(only(rows, "function", "twig"), "self_samples"), 0);
}

Test(packs, no_member_is_written_by_its_name_or_leads_outside)
{
    output("mkdir -p $T/tmp/below $T/outside && cp " ROOT "/usr/local/bin/tree $T/outside");
    const char *cases[] = {
        "usr/local/bin/tree->$T/outside/tree",
        "usr/local/bin->../../../../../../../../../../../..$T/outside",
        "usr/local/bin/tree=>$T/outside/tree", "usr->usr",
        "../../outside/tree=README.md $T/outside/new=README.md out->$T/outside out/new=README.md"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pack(text("log=" PROCESS " %s", cases[i]));
        cr_expect_eq(number_at(document("cd $T/tmp/below && TMPDIR=. profio report $T/pack.tar"),
                               "events.0.ledger.attributed"),
                     0, "%s", cases[i]);
        cr_expect_eq(attributed("-r $T/pack.tar " PROCESS), 0, "%s", cases[i]);
    }
    expect_text(output("cd $T && find outside tmp -type f"), "outside/tree\n");
    output("cmp " ROOT "/usr/local/bin/tree $T/outside/tree");
    pack("log=" PROCESS
         " opt/real=$T/outside/tree opt/hard=>opt/real usr/local/bin/tree->/../opt/hard");
    expect_contains(output("profio report $T/pack.tar"), " leaf ");
}

Test(packs, a_cut_archive_gives_what_lies_ahead_of_the_cut)
{
    pack("log=" PROCESS " usr/local/bin/tree=" ROOT "/usr/local/bin/tree");
    output("head -c 130000 $T/pack.tar >$T/cut.tar");
    json_t *report = document("profio report $T/cut.tar");
    cr_expect_eq(number_at(report, "events.0.ledger.read"), 1679);
    expect_contains(pick(at(report, "warnings"), "code"), "damaged");
    cr_expect_eq(shell("profio report --strict $T/cut.tar").status, 3);
}

Test(packs, a_member_cannot_unpack_to_any_size)
{
    output(
        "python3 -c 'import sys, zipfile\n"
        "with zipfile.ZipFile(sys.argv[1], \"w\", zipfile.ZIP_DEFLATED, compresslevel=1) as pack:\n"
        "    with pack.open(\"log\", \"w\") as member:\n"
        "        for _ in range(300): member.write(bytes(1 << 20))' $T/zeros.zip");
    expect_failure(shell("TMPDIR=$T profio report $T/zeros.zip"), 1, "limit");
}

Test(packs, a_capture_may_be_compressed_with_bzip2)
{
    expect_text(output("bzip2 <" PROCESS " | " REPORT "-r " ROOT " -"),
                output(REPORT "-r " ROOT " " PROCESS));
}
