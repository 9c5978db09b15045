#include "tests/support/library.h"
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
                        "70  copy  ");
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

Test(callgraph, collapsed_recursion_goes_on_at_the_first_call)
{
    expect_text(tree("--collapse-recursion --focus parse"),
                "0 parse 160 20 0; 1 lex 100 100 0; 1 _Z4copyPc 40 40 0");
    const char *stacks = "main;eval;call;eval;call;eval;add 5\nmain;eval;call;eval;call 2\n";
    const char *command = text("profio callgraph --collapse-recursion --format json %s",
                               write_file("stacks", stacks, strlen(stacks)));
    const char *keys = "depth function total self";
    expect_text(pick(at(document("%s", command), "events.0.rows"), keys),
                "0 main 7 0; 1 eval 7 0; 2 add 5 5; 2 call 2 2");
    expect_text(pick(at(document("%s --callers", command), "events.0.rows"), keys),
                "0 add 5 0; 1 eval 5 0; 2 main 5 5; 0 call 2 0; 1 eval 2 0; 2 main 2 2");
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *open_all(struct profio_callgraph *graph, uint32_t index)
{
    const struct profio_tree *whole = profio_callgraph_tree(graph, 0);
    if (index == PROFIO_NO_NODE)
        return "";
    cr_assert_eq(profio_callgraph_open(graph, 0, index, NULL), PROFIO_OK);
    struct profio_node node = *profio_tree_node(whole, index);
    const char *below = open_all(graph, node.first_child);
    return text("%s %u+%u(%s)%s", node.function->label, (unsigned)node.self.samples,
                (unsigned)node.hidden.samples, below, open_all(graph, node.next_sibling));
}

Test(callgraph, a_tree_on_demand_grows_into_the_whole_one)
{
    const char *stacks = "a;b;c 50\na;d 30\na;d;e 1\na 9\nf 10\n";
    struct profio_profile *profile =
        library_fold(LIST(write_file("stacks", stacks, strlen(stacks))),
                     (struct profio_image_options){0}, (struct profio_profile_options){0});
    for (size_t flags = 0; flags <= PROFIO_ON_DEMAND; flags += PROFIO_ON_DEMAND) {
        struct profio_callgraph *graph;
        struct profio_callgraph_options options = {
            .size = sizeof options, .flags = flags, .threshold = "2"};
        cr_assert_eq(profio_callgraph_create(profile, &options, &graph, NULL), PROFIO_OK);
        cr_expect_eq(profio_tree_node(profio_callgraph_tree(graph, 0), 0)->hidden.samples,
                     flags ? 81 : 0);
        expect_text(open_all(graph, 0), "a 9+0(b 0+0(c 50+0())d 30+1())f 10+0()");
        cr_expect_eq(profio_callgraph_open(graph, 0, 5, NULL), PROFIO_ERROR_ARGUMENT);
        profio_callgraph_free(graph);
    }
    profio_profile_free(profile);
}
