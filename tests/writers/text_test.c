/* What the plain reports show, and what they leave out. */
#include "tests/support/programs.h"
#include "tests/support/runs.h"

#define THREADS "-r " PERF "/root " PERF "/threads.data"
#define TREE "-r " ROOT " " CAPTURES "/process.pmclog"

static const char *titles_at(int columns)
{
    return output("COLUMNS=%d profio report " THREADS " | grep Self | tr -s ' '", columns);
}

Test(text, a_narrow_report_drops_what_matters_least_first)
{
    need_library("libdw");
    need_library("libiberty");
    expect_text(titles_at(130), " Self 95% interval Samples Total >= Function Image Source\n");
    expect_text(titles_at(100), " Self Samples Total >= Function Image Source\n");
    expect_text(titles_at(70), " Self Samples Total >= Function Image\n");
    expect_text(titles_at(55), " Self Total >= Function Image\n");
    expect_contains(output("COLUMNS=70 profio report " THREADS), " [kernel.kallsyms]\n");
}

Test(text, a_source_cell_keeps_its_hot_line)
{
    const char *script = "app 1 1.000000: 1 cycles:\n\t10 main.spin (/m)\n  m.go:3\n\n";
    expect_contains(
        output("profio report %s | tr -s ' '", write_file("script", script, strlen(script))),
        " m hot m.go:3\n");
    need_library("libdw");
    const char *source =
        "#line 10 \"a_rather_long_name.c\"\nint _start(void) {\n#line 7 \"inner.h\"\nreturn 1; }\n";
    uint64_t start = address_of(build_source("app", X86_64, "-O1 -g -static", source), "_start");
    struct recording *recording = recording_new();
    record_sample(recording, IN_USER, start, WORDS(TO_USER, start));
    const char *report = text("profio report -e $T/app %s", recording_save(recording));
    expect_contains(output("%s", report), "  a_rather_long_name.c:10, hot inner.h:7\n");
    expect_contains(output("COLUMNS=72 %s", report), "app    hot inner.h:7\n");
}

Test(text, a_trace_is_counted_in_records)
{
    expect_contains(output("profio report " BPERF "/bmips3300-be-single-k2.bin"),
                    "calls: 17, counted exactly\n  17 records: 0 attributed, 17 unresolved");
}

Test(text, sorted_by_total_the_callers_come_first_with_their_lines)
{
    json_t *rows = at(document("profio report --sort total --format json " TREE), "events.0.rows");
    cr_expect_eq(json_array_size(rows), 29);
    for (size_t i = 1; i < json_array_size(rows); i++)
        cr_expect_geq(number_at(json_array_get(rows, i - 1), "total"),
                      number_at(json_array_get(rows, i), "total"));
    need_library("libdw");
    expect_contains(output("profio report --sort total --top 3 " TREE " | tr -s ' '"),
                    " 58.90% begin tree tree.c:");
}

Test(text, with_no_capture_named_it_reads_perf_data)
{
    output("cp " PERF "/two.data $T/perf.data");
    static const char *const commands[] = {"report", "callgraph", "dump", "export --to folded"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expect_text(output("cd $T; profio %s", commands[i]),
                    output("cd $T; profio %s perf.data", commands[i]));
    expect_failure(shell("cd $T; profio save -o perf.data"), 2, "will not overwrite an input");
    expect_failure(shell("cd $T; rm perf.data; profio report"), 2, "no perf.data here");
}

Test(text, a_diff_shows_what_changed_and_sums_the_rest)
{
    runs_write_kernel();
    for (int side = 0; side < 2; side++) {
        struct recording *run = run_start(A_COMMAND);
        run_samples(run, 1000, DECODE);
        run_samples(run, side ? 1400 : 900, CHECKSUM);
        for (int i = 0; i < 10; i++)
            run_samples(run, 10 + side, RULE + i);
        run_save(run, 0, side ? "after" : "before");
    }
    const char *diff = "cd $T; profio diff -k k before after";
    const char *shown = output("%s | tr -s ' '", diff);
    expect_contains(shown, " 45.00% 55.78% +25.00% ");
    expect_contains(shown, "\n 55.00% 44.22% +0.50% [11 others]\n 1 of 12 functions changed");
    expect_lacks(shown, "rule");
    expect_contains(output("%s --top 0", diff), "noise  rule9");
}

/* An absolute path of the tree, and one that is relative to where the compiler ran. */
Test(text, an_oops_has_paths_from_the_top_of_the_kernels_tree)
{
    need_library("libdw");
    need_program("clang");
    need_program("ld.lld");
    output("cd $T; mkdir -p linux/init linux/fs linux/mm out; echo 'void start_kernel(void) {}' "
           ">linux/init/main.c;"
           "echo 'void vfs_stat(void) {}' >linux/fs/stat.c; echo 'void mine(void) {}' >mine.c;"
           "cd out; mkdir lib; echo 'void made(void) {}' >lib/made.c; clang --target=" X86_64
           " -fuse-ld=lld -nostdlib -static -g -Wl,-e,start_kernel $T/linux/init/main.c "
           "$T/linux/fs/stat.c "
           "$T/mine.c lib/made.c -o $T/vmlinux; printf ' vfs_stat+0x1\\n made+0x1\\n mine+0x1\\n' "
           ">$T/oops");
    const char *command = "profio symbolize -k $T/vmlinux --filter $T/oops";
    expect_text(output("%s | grep =", command),
                text("        => vfs_stat+0x1 at fs/stat.c:1\n        => made+0x1 at lib/made.c:1\n"
                     "        => mine+0x1 at %s:1\n",
                     scratch("mine.c")));
    expect_contains(output("%s --format json", command), scratch("linux/fs/stat.c"));
    expect_contains(output("%s --full-names", command), scratch("linux/fs/stat.c"));
}

Test(text, a_tree_of_more_rows_than_a_page_holds_is_whole)
{
    output("awk 'BEGIN { for (i = 0; i < 400; i++) { for (j = 0; j < 200; j++) printf \"f%%d;\", "
           "j; print \"g\" i, 1 } }' >$T/stacks");
    expect_text(output("profio callgraph --callers --top 0 --threshold 0 $T/stacks | tr -s ' ' | "
                       "grep -c '^ 0.25%% 1 .*[fg][0-9]'"),
                "80400\n");
}

Test(text, a_name_that_is_cut_keeps_its_innermost_scopes)
{
    const char *stacks = "main;company::product::subsystem::component::detail::Parser::parse 1\n";
    const char *capture = write_file("stacks", stacks, strlen(stacks));
    expect_contains(output("COLUMNS=66 profio report %s", capture),
                    "  compa...il::Parser::parse  ");
    expect_contains(output("COLUMNS=66 profio callgraph %s", capture),
                    "  `- comp...::Parser::parse\n");
}
