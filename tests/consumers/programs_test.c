/* Feeds the exports to the programs that read them, and compares what those print with the report
 * and with the captures' own tables. A program that is missing fails its test. */
#include <inttypes.h>

#include "tests/support/pages.h"
#include "tests/support/programs.h"
#include "tests/support/toy.h"

#define PROCESS "-r " ROOT " " CAPTURES "/process.pmclog"
#define TWO_EVENTS "-r " ROOT " " CAPTURES "/two-events-U.pmclog"
#define FIXTURES "tests/testdata/container/version-1"
#define TRACE "--image demux=" FIXTURES "/demux.nm " FIXTURES "/bperf.pfc"
#define FLAMEGRAPH                                                                                 \
    "perl \"$(perl -e 'print grep { -f } map { \"$_/Devel/NYTProf/flamegraph.pl\" } @INC')\""
#define PPROF "go tool pprof -nodefraction=0 -edgefraction=0 "

/* "self total function", for each function of one image that has samples of its own. */
static const char *known_rows(const char *capture, const char *image)
{
    return sorted(output("awk -F '\t' '$2 == \"%s\" && $4 > 0 { print $4, $5, $3 }' " CAPTURES
                         "/%s.flat.tsv",
                         image, capture));
}

static const char *total_of(const char *options, const char *event)
{
    return text(
        "%s\n",
        pick(only(at(document("profio report %s", options), "events"), "name", event), "weight"));
}

Test(pprof, totals_functions_lines_and_labels_need_no_binaries)
{
    output("profio export --to pprof --label board=apu -o $T/p " PROCESS);
    expect_contains(output(PPROF "-top $T/p"), " of 1679 total");
    expect_text(
        sorted(output(
            PPROF
            "-top -tagfocus comm=tree -show_from '^(leaf|heavy|medium|light|forked_work)$' $T/p | "
            "awk '$6 ~ /^(leaf|heavy|medium|light|forked_work)$/ { print $1, $4, $6 }'")),
        sorted(output("echo '%s' | grep -E ' (leaf|heavy|medium|light|forked_work)$'",
                      known_rows("process", "/usr/local/bin/tree"))));
    expect_contains(output(PPROF "-top -lines $T/p | awk '{ print $1, $6, $7 }'"),
                    "\n534 leaf /usr/local/src/tree.c:24\n");
    const char *tags = output("go tool pprof -tags $T/p");
    expect_contains(tags, "1679.0 (  100%): apu");
    expect_contains(tags, "561.0 (33.41%): 0\n");
    output("profio export --to pprof --inline -o $T/p " PROCESS);
    expect_contains(output(PPROF "-top $T/p"), "folded (inline)");
}

Test(pprof, each_event_has_its_samples_and_its_weight)
{
    static const char *const cases[][2] = {
        {TWO_EVENTS, "CLOCK.HARD"}, {TWO_EVENTS, "PAGE_FAULT.ALL"}, {TRACE, "calls"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(output("profio export --to pprof -o $T/p %s && " PPROF
                           "-top -sample_index=%s $T/p | "
                           "sed -n 's/^Showing.* of \\(.*\\) total/\\1/p'",
                           cases[i][0], cases[i][1]),
                    total_of(cases[i][0], cases[i][1]));
    output("profio export --to pprof -o $T/p %s", awkward_capture());
    const char *top = output(PPROF "-top -sample_index=samples $T/p");
    expect_contains(top, " of 36 total");
    expect_contains(top, " </script><b>\n");
    expect_contains(top, " (7) x\n");
    expect_contains(output(PPROF "-top $T/p"), " of 36000 total");
}

Test(flamegraph, the_root_has_every_sample)
{
    const char *svg = output("profio export --to folded " PROCESS " | " FLAMEGRAPH);
    expect_contains(svg, "<title>all (1,679 samples");
    expect_contains(svg, "<title>heavy (417 samples");
    struct result result =
        shell("profio export --to folded --samples %s | " FLAMEGRAPH, awkward_capture());
    expect_text(result.err, "");
    expect_contains(result.out, "<title>all (36 samples");
    expect_contains(result.out, "<title>worker_12 (3 samples");
    expect_contains(
        output("profio diff --to folded " PROCESS " " CAPTURES "/system.pmclog | " FLAMEGRAPH),
        "<title>all (4,423 samples");
}

/* "cost function" for the functions of tree.c. */
static const char *annotated(const char *flags)
{
    return output("callgrind_annotate --auto=no --threshold=100 %s $T/out | tr -d , | "
                  "sed -n 's/^ *\\([0-9][0-9]*\\) .*tree[.]c:\\([a-z_]*\\) .*/\\1 \\2/p'",
                  flags);
}

Test(callgrind, self_and_inclusive_costs_are_right_in_both_dialects)
{
    static const char *const commands[] = {"export --to callgrind -o $T/out " PROCESS,
                                           "pmcstat -F $T/out -r " ROOT " -R " CAPTURES
                                           "/process.pmclog"};
    const char *known = known_rows("process", "/usr/local/bin/tree");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        output("profio %s", commands[i]);
        struct result result = shell("callgrind_annotate --auto=no $T/out");
        expect_text(result.err, "");
        expect_contains(result.out, "1,679 (100.0%)  PROGRAM TOTALS");
        expect_text(output("callgrind_annotate --auto=no --threshold=100 $T/out | tr -d , | "
                           "awk '/:/ && $1 + 0 > 0 { n += $1 } END { print n }'"),
                    "1679\n");
        expect_text(sorted(annotated("")),
                    sorted(output("printf '%s' | cut -d ' ' -f 1,3", known)));
        expect_contains(annotated("--inclusive=yes"),
                        "\n417 heavy\n240 medium\n163 forked_work\n123 descend\n");
    }
}

Test(callgrind, several_events_are_columns_and_awkward_names_are_whole)
{
    const char *totals = "callgrind_annotate --auto=no $T/out | tr -d , | sed -n '/PROGRAM "
                         "TOTALS/{s/([^)]*)//g; s/  */ /g; p;}'";
    json_t *events = at(document("profio report " TWO_EVENTS), "events");
    expect_text(output("profio export --to callgrind -o $T/out " TWO_EVENTS "; %s", totals),
                text("%s %s PROGRAM TOTALS\n", pick(at(events, "0"), "weight"),
                     pick(at(events, "1"), "weight")));
    expect_text(output("profio export --to callgrind -o $T/out %s; %s", awkward_capture(), totals),
                "36000 PROGRAM TOTALS\n");
    expect_contains(output("callgrind_annotate --auto=no $T/out"), ":(7) x [");
}

/* "self function", with the self column times `factor`. */
static const char *gprof_rows(const char *image, const char *file, int factor)
{
    return sorted(output("gprof -b -p %s %s | awk '$1 ~ /^[0-9]/ && $3 > 0 { printf \"%%.0f "
                         "%%s\\n\", $3 * %d, $NF }'",
                         image, file, factor));
}

Test(gprof, each_function_has_its_samples_in_both_formats)
{
    output("profio export --to gmon -o $T/gnu/ -r " ROOT " " CAPTURES "/system.pmclog");
    output("profio pmcstat -g -D $T/bsd -r " ROOT " -R " CAPTURES "/system.pmclog");
    static const char *const images[] = {"/usr/local/bin/tree", "/usr/local/bin/tree32",
                                         "/usr/local/lib/libmix.so.1"};
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        const char *known =
            sorted(output("printf '%s' | cut -d ' ' -f 1,3", known_rows("system", images[i])));
        const char *name = strrchr(images[i], '/') + 1, *file = text(ROOT "%s", images[i]);
        cr_expect_gt(strlen(known), 0);
        expect_text(gprof_rows(file, text("$T/gnu/CLOCK.HARD/%s.gmon", name), 1), known);
        expect_text(gprof_rows(file, text("$T/bsd/CLOCK.HARD/%s.gmon", name), 100), known);
    }
}

Test(gprof, profio_warns_of_just_the_functions_that_gprof_drops)
{
    const char *warnings =
        shell("profio export --to gmon -o $T/gnu/ -r " ROOT " " CAPTURES "/system.pmclog").err;
    static const char *const images[] = {"/usr/local/bin/tree", "/usr/local/bin/mixer",
                                         "/usr/local/lib/libmix.so.1", "/usr/local/lib/one.so",
                                         "/usr/local/lib/two.so"};
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        const char *known = sorted(output("printf '%s' | cut -d ' ' -f 1,3 | sed '/ -$/d'",
                                          known_rows("system", images[i])));
        const char *shown =
            gprof_rows(text(ROOT "%s", images[i]),
                       text("$T/gnu/CLOCK.HARD/%s.gmon", strrchr(images[i], '/') + 1), 1);
        check_contains(warnings, text("last function of %s,", images[i]), strcmp(known, shown) != 0,
                       __FILE__, __LINE__);
    }
}

Test(gprof, a_big_endian_image_and_a_bin_past_65535_are_read)
{
    const char *program = build_layers("mips", MIPS, "-O1");
    struct log log = {
        .major = 10, .big_endian = true, .address_bytes = 4, .cpu_type = CPU_MIPS_24K};
    log_start(&log);
    log_allocate(&log, log_pmcid(&log, 0, 0, 15, 0), 0x20000, 0x80, 7, "CLOCK.HARD");
    log_exec(&log, 7, 0, 0, "/bin/mips");
    uint64_t outer = address_of(program, "outer");
    for (int i = 0; i < 70000; i++)
        log_sample(&log, 7, USER_MODE, outer);
    output("profio export --to gmon --image mips=%s -o $T/out %s", program, log_save(&log, "log"));
    expect_text(output("mips-linux-gnu-gprof -b -p %s $T/out | awk '$NF == \"outer\" { print $3 }'",
                       program),
                "70000.00\n");
}

Test(jq, reads_the_totals_from_each_json_export)
{
    static const char *const cases[][2] = {
        {"report --format json", "[.events[0].rows[].self_samples] | add"},
        {"export --to ndjson", "[., inputs | .self_samples] | add"},
        {"export --to grafana", "[.[].self] | add"},
        {"export --to speedscope", ".profiles[0].weights | add"},
        {"export --to trace", "[.traceEvents[] | select(.ph == \"C\") | .args[]] | add"},
        {"export --to trace", "[.traceEvents[] | select(.ph == \"i\")] | length"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(output("profio %s " PROCESS " | jq '%s'", cases[i][0], cases[i][1]), "1679\n");
}

/* DuckDB refuses bad UTF-8, and keys that differ from line to line. */
Test(duckdb, reads_captures_of_every_kind_as_one_table)
{
    output("profio export --to ndjson --label board=a -o $T/1.ndjson " PROCESS " " CAPTURES
           "/system.pmclog");
    output("profio export --to ndjson --label board=b -o $T/2.ndjson --event calls " TRACE);
    output("profio export --to ndjson --label board=c -o $T/3.ndjson %s", awkward_capture());
    expect_text(output("duckdb -csv -noheader -c \"SELECT labels.board, sum(self_samples) FROM "
                       "read_ndjson('$T/*.ndjson') "
                       "GROUP BY ALL ORDER BY ALL\""),
                text("a,6102\nb,%sc,36\n", total_of(TRACE, "calls")));
    expect_text(output("duckdb -csv -noheader -c \"SELECT address::UBIGINT FROM '$T/3.ndjson' "
                       "WHERE function = 'a;b'\""),
                text("%" PRIu64 "\n", TOY_START(2)));
    output("profio callsites --format csv -o $T/sites.csv %s", awkward_capture());
    expect_text(output("duckdb -csv -noheader -c \"SELECT count(*), sum(samples) FROM "
                       "read_csv('$T/sites.csv')\""),
                "8,36\n");
}

Test(promtool, accepts_the_metrics_of_every_format)
{
    const char *captures[] = {TWO_EVENTS,
                              TRACE,
                              FIXTURES "/xlr.pfc",
                              FIXTURES "/sb1250-drain.pfc",
                              BPERF "/bmips3300-btrc.txt",
                              CAPTURES "/counting.pmclog",
                              awkward_capture()};
    for (size_t i = 0; i < COUNT_OF(captures); i++) {
        output("profio export --to prometheus --label board=a -o $T/out %s && promtool check "
               "metrics <$T/out",
               captures[i]);
        expect_contains((const char *)read_file(scratch("out")).data, "# TYPE profio_");
        /* promtool would pass two series that are alike. */
        expect_text(output("grep -v '^#' $T/out | sed 's/ [^ ]*$//' | sort | uniq -d"), "");
    }
}

Test(recipes, print_what_their_page_shows)
{
    cr_expect_gt(page_run_examples(page_read("docs/export.md")), 0);
}
