/* A saved profile answers as its captures did, with no images. */
#include "tests/support/support.h"

#define PROCESS CAPTURES "/process.pmclog"
#define SYSTEM CAPTURES "/system.pmclog"
#define CONTAINERS "tests/testdata/container/version-1"
#define VERSION_1 "tests/testdata/saved/version-1"
#define SERIES "tests/testdata/series"

static const char *const views[] = {"report --format json",
                                    "report --format json --inline --by line",
                                    "report --format json --by address --no-demangle",
                                    "report --by thread --mode user",
                                    "report --by cpu --time 0.02..0.4",
                                    "report --format json --by time,thread,function",
                                    "timeline --format json",
                                    "callsites --format json --inline --top 0",
                                    "callgraph --format json --callers",
                                    "annotate --format json --top 0",
                                    "counters --format json --interval 0.1",
                                    "info --images",
                                    "export --to html",
                                    "export --to pprof",
                                    "export --to callgrind",
                                    "export --to gmon",
                                    "export --to trace",
                                    "export --to ndjson",
                                    "export --to prometheus"};

/* Leaves the exit status and the output of each view in $T/NAME.N, and its warnings if it worked.
 */
static void write_views(const char *name, const char *arguments)
{
    const char *script = "";
    for (size_t i = 0; i < COUNT_OF(views); i++)
        script = text("%s{ profio %s %s 2>$T/err && cat $T/err; echo $?; } >$T/%s.%zu; ", script,
                      views[i], arguments, name, i);
    output("%s", script);
}

static void expect_same_views(void)
{
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        struct bytes a = read_file(scratch(text("a.%zu", i))),
                     b = read_file(scratch(text("b.%zu", i)));
        cr_expect(a.size == b.size && memcmp(a.data, b.data, a.size) == 0, "%s differs: %.600s",
                  views[i], shell("diff $T/a.%zu $T/b.%zu", i, i).out);
    }
    expect_contains((const char *)read_file(scratch("b.0")).data, "\"ledger\"");
}

/* `images` is copied to $T/images, which is gone when the saved profile is read. */
static void expect_same_when_saved(const char *images, const char *arguments)
{
    output("cp -R %s $T/images && chmod -R u+w $T/images", images);
    write_views("a", arguments);
    output("profio save --with-source -o $T/saved %s && rm -r $T/images", arguments);
    write_views("b", "$T/saved");
    expect_same_views();
}

Test(saved, every_view_of_pmclogs_is_the_same)
{
    expect_same_when_saved(ROOT, "-r $T/images " PROCESS " " CAPTURES
                                 "/two-events-U.pmclog " CAPTURES "/counting.pmclog");
}

Test(saved, every_view_of_perf_data_is_the_same)
{
    expect_same_when_saved(PERF "/root",
                           "-r $T/images " PERF "/threads.data " PERF "/dwarf.data " PERF
                           "/group.data " PERF "/stat.data " PERF "/sched.data");
}

Test(saved, every_view_of_the_embedded_formats_is_the_same)
{
    expect_same_when_saved(CONTAINERS "/demux.nm", "--image demux=$T/images " CONTAINERS "/*.pfc");
}

Test(saved, every_view_of_other_tools_profiles_is_the_same)
{
    expect_same_when_saved(
        "tests/testdata/pprof/root",
        "-r $T/images tests/testdata/pprof/go1.26/*.gz tests/testdata/pprof/gperftools/*.gz "
        "tests/testdata/folded/* tests/testdata/perf_script/inlined.txt "
        "tests/testdata/pmcstat_graph/demo.graph " BPERF "/*btrc.txt");
}

Test(saved, it_merges_with_a_capture_and_can_be_saved_again)
{
    output("profio save -r " ROOT " --with-source -o $T/one " PROCESS);
    write_views("a", "-r " ROOT " " PROCESS " " CAPTURES "/attach-timed.pmclog");
    output("profio save -r " ROOT " --with-source -o $T/both $T/one " CAPTURES
           "/attach-timed.pmclog");
    write_views("b", "$T/both");
    expect_same_views();
}

Test(saved, it_counts_once_beside_its_own_capture)
{
    output("profio save -r " ROOT " -o $T/saved " PROCESS);
    json_t *report = document("profio report -r " ROOT " $T/saved " PROCESS " $T/saved");
    cr_expect_eq(number_at(report, "events.0.ledger.read"), 1679);
    expect_contains(pick(at(report, "warnings"), "code"), "repeated-capture");
}

Test(saved, a_filtered_part_is_not_merged_or_compared_with_a_whole)
{
    output("profio save -r " ROOT " --comm tree -o $T/tree " PROCESS " && "
           "profio save -r " ROOT " --comm mixer -o $T/mixer " PROCESS);
    expect_text(output("profio report --format json $T/tree"),
                output("profio report --format json -r " ROOT " --comm tree " PROCESS));
    const char *merged[] = {"$T/tree $T/mixer", "$T/tree " PROCESS, PROCESS " $T/tree"};
    for (size_t i = 0; i < COUNT_OF(merged); i++)
        expect_failure(shell("profio report %s", merged[i]), 1, "saved with a filter");
    expect_failure(shell("profio diff -r " ROOT " $T/tree " PROCESS), 1,
                   "tree: it was saved with a filter by process");
    expect_failure(shell("profio trend --mode user -r " ROOT " " PROCESS " $T/tree"), 1,
                   "saved with a filter");
    output("profio diff --fail-above 2 --comm tree -r " ROOT " $T/tree " PROCESS
           " && profio diff $T/tree $T/mixer");
}

Test(saved, builds_without_ids_keep_their_own_lines)
{
    need_library("libdw");
    need_program("objcopy");
    output("mkdir -p $T/root/usr/local/bin && objcopy -R .note.gnu.build-id " ROOT
           "/usr/local/bin/tree $T/root/usr/local/bin/tree && "
           "profio save -r $T/root -o $T/first " PROCESS " && "
           "LC_ALL=C sed -i 's/tree\\.c/twig.c/g' $T/root/usr/local/bin/tree && "
           "profio save -r $T/root -o $T/second " SYSTEM);
    const char *seconds[] = {"$T/second", "-r $T/root " SYSTEM};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        json_t *rows =
            where(at(document("profio report --by line $T/first %s", seconds[i]), "events.0.rows"),
                  "function", "leaf");
        expect_text(pick(rows, "file line self_samples"),
                    "/usr/local/src/twig.c 24 959; /usr/local/src/tree.c 24 534");
    }
}

Test(saved, labels_are_kept_where_all_captures_agree)
{
    output("profio save --label board=a --label commit=1 -o $T/a " PROCESS " && "
           "profio save --label board=a --label commit=2 -o $T/b " SYSTEM);
    expect_text(pick(at(document("profio report $T/a"), "labels"), "board commit"), "a 1");
    json_t *labels = at(document("profio report $T/a $T/b"), "labels");
    cr_expect_eq(json_object_size(labels), 1);
    expect_text(pick(labels, "board"), "a");
}

Test(saved, diff_and_trend_keep_its_runs_apart)
{
    const char *before = SERIES "/0[1-6].data.gz",
               *after = SERIES "/0[7-9].data.gz " SERIES "/1*.gz";
    output("profio save -r " SERIES "/root --no-times --no-code -o $T/before %s && "
           "profio save -r " SERIES "/root -o $T/after %s",
           before, after);
    struct result live = shell(
        "profio diff --format json --fail-above 2 -r " SERIES "/root %s --vs %s", before, after);
    cr_expect_eq(live.status, 4);
    cr_expect_eq(number_at(parsed(live.out), "events.0.before.runs"), 6);
    const char *afters[] = {"$T/after", text("-r " SERIES "/root %s", after)};
    for (size_t i = 0; i < COUNT_OF(afters); i++) {
        struct result saved =
            shell("profio diff --format json --fail-above 2 $T/before --vs %s", afters[i]);
        cr_expect_eq(saved.status, 4);
        expect_text(saved.out, live.out);
    }
    const char *keys = "function costs lowest highest";
    json_t *trend = document(
        "profio trend -r " SERIES "/root --work 1,1,1,1,1,1,2,2,2,2,2,2 %s --vs %s", before, after);
    expect_text(pick(at(document("profio trend --work 1,1,1,1,1,1,2,2,2,2,2,2 $T/before $T/after"),
                        "events.0.rows"),
                     keys),
                pick(at(trend, "events.0.rows"), keys));
    cr_expect_lt(read_file(scratch("before")).size, 8000);
}

Test(saved, source_text_goes_in_only_on_request)
{
    need_library("libdw");
    output("profio save -r " ROOT " -o $T/plain " PROCESS);
    expect_lacks(output("profio annotate --function leaf $T/plain"), "SPIN(units)");
    expect_lacks(output("profio export --to html $T/plain"), "SPIN(units)");
    expect_contains(output("profio annotate --function leaf --source-dir " ROOT " $T/plain"),
                    "SPIN(units)");
    expect_contains(output("profio save -r " ROOT " --with-source -o $T/full " PROCESS " 2>&1"),
                    "holds source lines");
    expect_contains(output("profio annotate --function leaf $T/full"), "SPIN(units)");
}

Test(saved, what_was_settled_or_left_out_is_refused_by_name)
{
    output("profio save -r " ROOT " --no-times -o $T/saved " PROCESS);
    const char *cases[][2] = {
        {"dump", "records"},
        {"report --no-repair", "they were repaired when the profile was saved"},
        {"report --time 0..1", "saved without the times"},
        {"export --to trace", "saved without the times"},
        {"pmcstat -G - -R", "saved"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(shell("profio %s $T/saved", cases[i][0]), 1, cases[i][1]);
    output("profio save -o $T/nameless " PROCESS);
    json_t *report = document("profio report -r " ROOT " $T/nameless");
    cr_expect_eq(number_at(report, "events.0.ledger.attributed"), 0);
    expect_contains(pick(at(report, "warnings"), "code"), "unused-image");
}

Test(saved, any_cut_or_changed_byte_refuses_the_file)
{
    struct bytes whole = read_file(VERSION_1 "/mixed.profio");
    uint8_t *copy = allocate(whole.size);
    for (size_t place = 20; place < whole.size; place += place + 400 < whole.size ? 397 : 23) {
        memcpy(copy, whole.data, whole.size);
        copy[place] ^= 0x10;
        expect_failure(shell("profio report %s", write_file("changed", copy, whole.size)), 1,
                       "changed: offset ");
        expect_failure(shell("profio report %s", write_file("cut", whole.data, place)), 1,
                       "cut: offset ");
    }
    memcpy(copy, whole.data, whole.size);
    copy[11] = 2;
    expect_failure(shell("profio report %s", write_file("newer", copy, whole.size)), 1,
                   "version 2");
}

Test(saved, version_1_has_the_counts_of_a_separate_reader)
{
    json_t *report = document("profio report " VERSION_1 "/process.profio"),
           *truth = table_file(CAPTURES "/process.flat.tsv");
    size_t compared = 0;
    for (size_t i = 0; i < json_array_size(truth); i++) {
        json_t *expected = json_array_get(truth, i);
        if (!strstr(field(expected, 1), "/usr/local/") || strpbrk(field(expected, 2), "|-"))
            continue;
        json_t *rows = where(at(report, "events.0.rows"), "image", field(expected, 1));
        cr_expect_eq(number_at(only(rows, "function", field(expected, 2)), "self_samples"),
                     number_in(expected, 3), "%s", field(expected, 2));
        compared++;
    }
    cr_expect_gt(compared, 15);
    expect_text(pick(at(report, "labels"), "board"), "qemu");
    const char *code =
        output("profio annotate --function leaf --time 0..1 " VERSION_1 "/process.profio");
    expect_contains(code, "tree.c:24  SPIN(units);");
    expect_contains(code, "jne 0x201220 <leaf+0x20>");
}

Test(saved, version_1_has_the_samples_and_readings_of_its_captures)
{
    const char *live =
        "-r " PERF "/root --image demux=" CONTAINERS "/demux.nm " PERF "/threads.data " PERF
        "/stat.data " CONTAINERS "/bperf.pfc " CONTAINERS "/bprofile.pfc " CONTAINERS "/xlr.pfc "
        "tests/testdata/pprof/go1.26/heap.pb.gz";
    const char *commands[] = {"counters --format csv", "report --format csv --by thread",
                              "report --format csv --by tags"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *expected = output("profio %s %s", commands[i], live);
        cr_expect_gt(strlen(expected), 500);
        expect_text(output("profio %s " VERSION_1 "/mixed.profio", commands[i]), expected);
    }
}
