#include <math.h>

#include "tests/shims/targets.h"
#include "tests/support/programs.h"
#include "tests/support/toy.h"

#define PROCESS "-r " ROOT " " CAPTURES "/process.pmclog"

static json_t *sites_of(const char *options)
{
    return at(document("profio callsites %s", options), "events.0.rows");
}

/* tree.c states 8:2:3, and objdump shows its calls to leaf ending at these addresses. */
Test(callsites, leaf_has_its_three_calls_near_their_stated_weights)
{
    json_t *rows = sites_of("--function leaf " PROCESS);
    expect_text(pick(rows, "callee caller address offset kind"),
                "leaf heavy 0x20127f 63 call; leaf descend 0x20132d 29 call; leaf medium 0x2012ff "
                "111 call");
    if (has_library("libdw"))
        expect_text(pick(rows, "line"), "35; 55; 42");
    const double stated[] = {8.0 / 13, 3.0 / 13, 2.0 / 13};
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT_OF(stated); i++) {
        uint64_t samples = number_at(json_array_get(rows, i), "samples");
        cr_expect_lt(fabs((double)samples / 534 - stated[i]), 0.03);
        sum += samples;
    }
    cr_expect_eq(sum, 534);
}

Test(callsites, recursion_counts_a_site_once_in_a_chain)
{
    json_t *rows = sites_of("--function descend " PROCESS);
    expect_text(pick(rows, "caller samples"), "descend 123; main 123");
}

Test(callsites, two_calls_from_one_function_are_two_rows_and_cut_chains_are_counted)
{
    struct log log = clock_log(10);
    toy_samples(&log, 5, TOY(1), TOY(0));
    toy_samples(&log, 3, TOY(1), TOY(0) + 8);
    toy_samples(&log, 2, TOY(1));
    toy_samples(&log, 1, TOY(1), TOY_START(1)); /* the call is the last instruction of main */
    const char *options =
        text("--function work %s %s", toy_kernel("k", (const char *[]){"main", "work", NULL}),
             log_save(&log, "log"));
    json_t *event = at(document("profio callsites %s", options), "events.0");
    expect_text(pick(at(event, "rows"), "caller offset samples weight"),
                "main 16 5 5000; main 24 3 3000; main 256 1 1000");
    expect_text(pick(at(event, "callees"), "samples samples_without_caller"), "11 2");
    const char *page = output("profio callsites %s", options);
    expect_contains(page, "5  45.45%  #######  main+0x10 ");
    expect_contains(page, "2 samples whose chain ends here");
    expect_text(output("profio callsites --format csv %s | cut -d, -f3,5,8,11", options),
                "callee,caller,offset,samples\nwork,main,16,5\nwork,main,24,3\nwork,main,256,1\n");
}

Test(callsites, entering_the_kernel_is_not_called_a_call)
{
    struct log log = clock_log(10);
    log_exec(&log, 7, 0, 0, "/usr/local/bin/tree");
    toy_samples(&log, 2, TOY(0), 0x201220, 0x20127f);
    expect_text(
        pick(sites_of(text("-r " ROOT " %s %s", toy_kernel("k", (const char *[]){"timer", NULL}),
                           log_save(&log, "log"))),
             "callee caller kind offset"),
        "timer leaf trap 32; leaf heavy call 63");
}

Test(callsites, an_inlined_function_has_the_line_of_its_call)
{
    need_library("libdw");
    expect_text(pick(sites_of("--inline --function folded " PROCESS), "kind caller address line"),
                "inlined medium - 41");
    expect_failure(shell("profio callsites --function folded " PROCESS), 1, "if it was inlined");
}

Test(callsites, with_no_callers_it_says_so_and_shows_the_sampled_addresses)
{
    output("awk '$1 == \"kernel\" { printf \"%%s %%08x T %%s\\n\", substr($2, 3), $3, $4 }' " SB1250
           "/symbols.tsv >$T/nm");
    const char *options = "-k $T/nm " SB1250 "/linux-be-dump-running.bin";
    json_t *whole = document("profio callsites %s", options), *rows = at(whole, "events.0.rows");
    expect_contains(pick(at(whole, "warnings"), "code"), "no-callers");
    cr_expect_gt(json_array_size(rows), json_array_size(at(whole, "events.0.callees")));
    json_t *report = at(document("profio report --by address %s", options), "events.0.rows");
    cr_assert_eq(json_array_size(rows), json_array_size(report));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        expect_text(pick(row, "kind caller callee offset samples"),
                    text("sample - %s", pick(only(where(report, "image", pick(row, "callee_image")),
                                                  "address", pick(row, "address")),
                                             "function offset self_samples")));
    }
    cr_expect_gt(number_at(whole, "events.0.ledger.attributed"), 0);
    expect_contains(output("profio callsites %s", options), "The capture records no callers.");
}

Test(callsites, a_bare_table_gives_the_calls_of_each_caller_with_no_address)
{
    static const char *const names[] = {"bmips3300-be-single-k2", "bmips4380-le-threaded-k4"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        output("awk 'NR > 1 { printf \"%%s %%08x T %%s\\n\", substr($1, 3), $2, $3 }' " BPERF
               "/%s.symbols.tsv >$T/nm",
               names[i]);
        json_t *rows =
            sites_of(text("-e $T/nm --set core=%.9s " BPERF "/%s.bin", names[i], names[i]));
        const char *edges = "";
        for (size_t j = 0; j < json_array_size(rows); j++)
            edges = text("%s%s\n", edges,
                         pick(json_array_get(rows, j), "caller callee weight address offset"));
        expect_text(sorted(edges), sorted(output("awk 'NR > 1 { print $1, $2, $3, \"- -\" }' " BPERF
                                                 "/%s.edges.tsv",
                                                 names[i])));
    }
}

/* Compilers hand an inlined function the return address of the function around it. */
Test(callsites, the_shim_gives_true_sites_and_none_for_an_inlined_call)
{
    static const char source[] =
        "static inline __attribute__((always_inline)) void tiny(void) {}\n"
        "__attribute__((noinline)) void work(int n) { tiny(); if (n) work(n - 1); }\n"
        "int main(void) { work(0);\n"
        "    for (int i = 0; i < 3; i++) work(1); return 0; }\n";
    output("${CC:-cc} -g -finstrument-functions -pthread -Wl,--build-id -o $T/demo %s " BSHIM
           " -ldl && BSHIM_OUTPUT=$T/run.pfc $T/demo",
           write_file("demo.c", source, strlen(source)));
    json_t *rows = sites_of("--function work $T/run.pfc");
    expect_text(pick(rows, "caller weight"), "main 3; work 3; main 1");
    if (has_library("libdw"))
        expect_text(pick(rows, "line"), "4; 2; 3");
    rows = at(document("profio callsites --event calls $T/run.pfc"), "events.0.rows");
    expect_text(pick(only(where(rows, "address", "-"), "caller", "work"), "weight"), "7");
}

Test(callsites, with_callees_it_adds_the_calls_that_a_function_makes)
{
    const char *stacks = "main;parse;parse;lex 5\nmain;parse;copy 3\nmain;parse 1\nmain;copy 7\n";
    const char *command = text("profio callsites --with-callees --function parse %s",
                               write_file("stacks", stacks, strlen(stacks)));
    expect_text(
        pick(at(document("%s --format json", command), "events.0.rows"), "caller callee samples"),
        "main parse 9; parse parse 5; parse lex 5; parse copy 3");
    expect_contains(output("%s | tr -s ' '", command),
                    " Samples Share Callee\n 5 55.56% ######### lex\n 5 55.56% ######### parse\n 3 "
                    "33.33% ##### copy\n");
}
