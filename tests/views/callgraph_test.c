#include "tests/support/toy.h"

enum {
    MAIN,
    PARSE,
    LEX,
    COPY,
    IDLE
};

static const char *options(void)
{
    struct log log = clock_log(10);
    toy_samples(&log, 100, TOY(LEX), TOY(PARSE), TOY(MAIN));
    toy_samples(&log, 40, TOY(COPY), TOY(PARSE), TOY(PARSE), TOY(MAIN));
    toy_samples(&log, 30, TOY(COPY), TOY(MAIN));
    toy_samples(&log, 20, TOY(PARSE), TOY(MAIN));
    toy_samples(&log, 9, TOY(IDLE));
    toy_samples(&log, 1, TOY(9), TOY(8), TOY(MAIN));
    return text(
        "%s %s",
        toy_kernel("k", (const char *[]){"main", "parse", "lex", "_Z4copyPc", "idle", NULL}),
        log_save(&log, "log"));
}

static json_t *graph(const char *flags)
{
    return at(document("profio callgraph --no-demangle %s %s", flags, options()), "events.0");
}

static const char *tree(const char *flags)
{
    return pick(at(graph(flags), "rows"),
                "depth function total_samples self_samples hidden_samples");
}

Test(callgraph, callees_hang_from_the_outermost_function_with_the_heaviest_first)
{
    expect_text(tree(""), "0 main 191 0 0; 1 parse 160 20 0; 2 lex 100 100 0; 2 parse 40 0 0; "
                          "3 _Z4copyPc 40 40 0; 1 _Z4copyPc 30 30 0; 1 - 1 1 0; 0 idle 9 9 0");
    expect_text(pick(at(graph(""), "rows"), "parent"), "-; 0; 1; 1; 3; 0; 0; -");
}

Test(callgraph, callers_hang_from_the_sampled_function)
{
    expect_text(
        tree("--callers --threshold 5"),
        "0 lex 100 0 0; 1 parse 100 0 0; 2 main 100 100 0; 0 _Z4copyPc 70 0 0; 1 parse 40 0 0; "
        "2 parse 40 0 0; 3 main 40 40 0; 1 main 30 30 0; 0 parse 20 0 0; 1 main 20 20 0");
    expect_text(pick(graph("--callers --threshold 5"), "hidden_samples"), "10");
}

Test(callgraph, what_the_threshold_and_the_depth_hide_is_still_counted)
{
    expect_text(
        tree("--threshold 20%"),
        "0 main 191 0 31; 1 parse 160 20 0; 2 lex 100 100 0; 2 parse 40 0 0; 3 _Z4copyPc 40 40 0");
    expect_text(tree("--depth 2"),
                "0 main 191 0 0; 1 parse 160 20 140; 1 _Z4copyPc 30 30 0; 1 - 1 1 0; 0 idle 9 9 0");
}

Test(callgraph, a_focus_becomes_the_root_and_ignored_chains_are_counted)
{
    expect_text(tree("--focus '^pars'"),
                "0 parse 160 20 0; 1 lex 100 100 0; 1 parse 40 0 0; 2 _Z4copyPc 40 40 0");
    expect_text(tree("--callers --focus parse --ignore 'lex|idle'"),
                "0 parse 60 0 0; 1 parse 40 0 0; 2 main 40 40 0; 1 main 20 20 0");
    expect_text(pick(graph("--focus parse --ignore lex"), "left_out_samples"), "140");
    expect_text(tree("--focus '[unresolved]'"), "0 - 1 1 0");
    expect_contains(shell("profio callgraph --focus prase %s", options()).err,
                    "'prase' matches no function");
    expect_failure(shell("profio callgraph --focus 'a(' %s", options()), 2, "pattern 'a('");
    if (has_library("libiberty"))
        expect_contains(output("profio callgraph --focus 'copy(char*)' %s", options()),
                        "70  copy(char*)");
}

Test(callgraph, text_draws_the_tree)
{
    expect_contains(
        output("profio callgraph --threshold 1 %s --no-demangle | sed 's/ *kernel$//; s/;.*//'",
               options()),
        "  95.50%              191  main ...\n"
        "  80.00%  10.00%      160  |- parse\n"
        "  50.00%  50.00%      100  |  |- lex\n"
        "  20.00%               40  |  `- parse\n"
        "  20.00%  20.00%       40  |     `- _Z4copyPc\n"
        "  15.00%  15.00%       30  `- _Z4copyPc\n"
        "   4.50%   4.50%        9  idle\n"
        "  1 sample (0.50%) in branches below the threshold\n");
}

Test(callgraph, every_sample_of_a_real_log_is_in_each_tree)
{
    for (int callers = 0; callers < 2; callers++) {
        json_t *event = at(document("profio callgraph %s --threshold 0.3 -r " ROOT " " CAPTURES
                                    "/system.pmclog",
                                    callers ? "--callers" : "--callees"),
                           "events.0");
        json_t *rows = at(event, "rows");
        uint64_t sum = number_at(event, "hidden_samples");
        for (size_t i = 0; i < json_array_size(rows); i++)
            sum += number_at(json_array_get(rows, i), "self_samples") +
                   number_at(json_array_get(rows, i), "hidden_samples");
        cr_expect_eq(sum, 4423);
    }
}
