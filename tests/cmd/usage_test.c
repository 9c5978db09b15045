#include <profio/common.h>

#include "tests/support/support.h"

#define LOG CAPTURES "/attach-timed.pmclog"

Test(usage, every_command_has_help_with_an_example)
{
    const char *commands[] = {"report",    "annotate",  "counters",  "info",     "dump",
                              "symbolize", "callsites", "callgraph", "diff",     "trend",
                              "export",    "save",      "pmcstat",   "timeline", "browse"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *help = output("profio %s --help", commands[i]);
        expect_contains(help, text("Example:\n  profio %s ", commands[i]));
        expect_text(output("profio help %s", commands[i]), help);
        expect_text(output("profio %s -h | awk 'length > 80'", commands[i]), "");
        expect_contains(output("profio --help"), text("\n  %s ", commands[i]));
    }
    expect_text(output("profio --version"), "profio " PROFIO_VERSION "\n");
}

Test(usage, mistakes_exit_2_and_are_named)
{
    const char *cases[][2] = {
        {"", "Usage:"},
        {"repotr", "unknown command 'repotr'"},
        {"report", "no capture given"},
        {"report - -", "only once"},
        {"report --bogus " LOG, "unknown option --bogus"},
        {"report --sysr / " LOG, "unknown option --sysr"},
        {"report -x " LOG, "unknown option -x"},
        {"report " LOG " --top", "--top needs a value"},
        {"report --top -1 " LOG, "--top needs a number"},
        {"report --sort name " LOG, "cannot sort by 'name'"},
        {"report --by colour " LOG, "cannot group by 'colour'"},
        {"report --format xml " LOG, "unknown output format 'xml'"},
        {"report --from gmon " LOG, "unknown format 'gmon'"},
        {"report --set speed=1 " LOG, "unknown setting 'speed=1'"},
        {"report --set address_bytes=5 " LOG, "must be 4 or 8"},
        {"report --label x " LOG, "KEY=VALUE"},
        {"report --image x " LOG, "NAME=FILE"},
        {"report --event-name x= " LOG, "OLD=NEW"},
        {"report --by line --no-lines " LOG, "--no-lines leaves unread"},
        {"annotate --source-map src " LOG, "OLD=NEW"},
        {"dump --by cpu " LOG, "dump has no use for --by"},
        {"report --format html " LOG, "see `profio export`"},
        {"callgraph --depth two " LOG, "--depth needs a number"},
        {"callgraph --threshold 101 " LOG, "expected percent"},
        {"callgraph --callers --callees " LOG, "not both"},
        {"diff " LOG, "expected two captures"},
        {"diff " LOG " " LOG " " LOG, "expected two captures"},
        {"diff " LOG " " LOG " --vs", "expected two captures"},
        {"diff " LOG " --vs " LOG " --vs " LOG, "only once"},
        {"diff - -", "only once"},
        {"diff --to pprof " LOG " " LOG, "cannot write --to pprof"},
        {"dump --format pmcstat-log " LOG, "unknown output format"},
        {"export " LOG, "export needs --to"},
        {"export --to svg " LOG, "cannot export --to svg"},
        {"export --to pprof --by cpu " LOG, "has no use for --by"},
        {"export --to folded --format json " LOG, "has no use for --format"},
        {"export --to profio " LOG, "cannot export --to profio"},
        {"symbolize 1000", "no image given"},
        {"symbolize -e " SYMBOLS "/nested.elf 1000 main", "'main' is not a hex address"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(shell("profio %s", cases[i][0]), 2, cases[i][1]);
}

Test(usage, symbolize_reads_standard_input_and_names_a_bad_line)
{
    struct result result =
        shell("cd " SYMBOLS
              "; printf '0x1024\\r\\n\\nmain\\n1080 0X1000' | profio symbolize -e nested.elf");
    expect_text(result.out,
                "0x1024 inner+0x4 (nested.elf)\nmain [unresolved]: 'main' is not a hex address, "
                "nor a function's name\n0x1080 outer+0x80 (nested.elf)\n0x1000 "
                "outer+0x0 (nested.elf)\n");
    expect_contains(result.err, "line 3: 'main' is not a hex address");
    cr_expect_eq(result.status, 1);
}

Test(usage, a_library_that_was_left_out_is_named)
{
    const char *cases[][3] = {
        {"libdw", "profio symbolize -e " ROOT "/usr/local/bin/tree leaf", "without libdw"},
        {"capstone", "profio annotate -r " ROOT " " CAPTURES "/process.pmclog", "without Capstone"},
        {"libiberty", "echo '10 08 T _Z1fv' >\"$T/map\"; profio symbolize -e \"$T/map\" 10",
         "without libiberty"},
        {"zstd", "printf '\\050\\265\\057\\375' | profio report -", "without zstd"},
        {"liblzma", "printf '\\3757zXZ' | profio report -", "without liblzma"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_contains(shell("(%s) 2>&1", cases[i][1]).out, cases[i][2], !has_library(cases[i][0]),
                       __FILE__, __LINE__);
}

Test(usage, the_example_prints_a_flat_profile)
{
    expect_contains(output("flat_profile " CAPTURES "/process.pmclog " ROOT),
                    "CLOCK.HARD: 1679 samples\n 31.80%    534  leaf (/usr/local/bin/tree)\n");
    expect_failure(shell("flat_profile LICENSE"), 1, "LICENSE: unknown format");
}

Test(usage, the_library_exports_only_its_public_names)
{
    const char *names = output(
        "nm -g \"$B/libprofio.a\" | awk '$2 ~ /^[TDBR]$/ && $3 !~ /^_/ { print $3 }' | sort");
    expect_contains(names, "profio_reader_open\n");
    expect_text(
        names,
        output(
            "cat libprofio/include/profio/*.h | grep -o 'profio_[a-z_]*(' | tr -d '(' | sort -u"));
}
