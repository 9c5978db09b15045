/* The views as data, read through the public headers. */
#include <inttypes.h>

#include "tests/support/library.h"
#include "tests/support/programs.h"
#include "tests/support/toy.h"

/* main calls parse and emit, and both call copy. parse also calls itself. */
static struct profio_profile *fold_toy(void)
{
    toy_kernel("k", (const char *[]){"main", "parse", "emit", "copy", NULL});
    struct log log = clock_log(10);
    toy_samples(&log, 50, TOY(3), TOY(1), TOY(0));
    toy_samples(&log, 30, TOY(3), TOY(2) + 4, TOY(0) + 8);
    toy_samples(&log, 15, TOY(1), TOY(1) + 4, TOY(0));
    toy_samples(&log, 4, TOY(0));
    toy_samples(&log, 1, TOY(2));
    return library_fold(LIST(log_save(&log, "log")),
                        (struct profio_image_options){.kernel_files = LIST(scratch("k"))},
                        (struct profio_profile_options){0});
}

/* Follows the links alone, and never the order of the nodes. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *outline(const struct profio_tree *tree, uint32_t index, uint32_t parent)
{
    if (index == PROFIO_NO_NODE)
        return "";
    const struct profio_node *node = profio_tree_node(tree, index);
    cr_assert_eq(node->parent, parent);
    return text("%s %d/%d/%d(%s)%s", node->function->name, (int)node->total.samples,
                (int)node->self.samples, (int)node->hidden.samples,
                outline(tree, node->first_child, index), outline(tree, node->next_sibling, parent));
}

Test(rows, a_call_tree_has_links_and_accounts_for_every_sample)
{
    struct profio_profile *profile = fold_toy();
    struct profio_callgraph *graph;
    cr_assert_eq(profio_callgraph_create(profile, NULL, &graph, NULL), PROFIO_OK);
    expect_text(outline(profio_callgraph_tree(graph, 0), 0, PROFIO_NO_NODE),
                "main 99/4/0(parse 65/0/0(copy 50/50/0()parse 15/15/0())emit 30/0/0(copy "
                "30/30/0()))emit 1/1/0()");
    cr_expect_null(profio_tree_node(profio_callgraph_tree(graph, 0), 7));
    cr_expect_null(profio_callgraph_tree(graph, 1));
    profio_callgraph_free(graph);

    struct profio_callgraph_options options = {
        .size = sizeof options, .threshold = "20", .ignore = LIST("nothing")};
    cr_assert_eq(profio_callgraph_create(profile, &options, &graph, NULL), PROFIO_OK);
    expect_text(outline(profio_callgraph_tree(graph, 0), 0, PROFIO_NO_NODE),
                "main 99/4/0(parse 65/0/15(copy 50/50/0())emit 30/0/0(copy 30/30/0()))");
    cr_expect_eq(profio_callgraph_tree(graph, 0)->hidden.samples, 1);
    expect_text(profio_callgraph_warning(graph, 0)->code, "unused-pattern");
    profio_callgraph_free(graph);
    profio_profile_free(profile);
}

Test(rows, the_example_prints_a_call_tree)
{
    const char *tree = output("call_tree " CAPTURES "/attach-timed.pmclog " ROOT);
    json_t *nodes =
        at(document("profio callgraph --threshold 1 -r " ROOT " " CAPTURES "/attach-timed.pmclog"),
           "events.0.rows");
    json_t *named = json_array_get(nodes, json_array_size(nodes) - 1);
    cr_expect_gt(number_at(named, "depth"), 0);
    expect_contains(tree, text("%6d  %*s%s\n", (int)number_at(named, "total_samples"),
                               2 * (int)number_at(named, "depth"), "", pick(named, "function")));
    expect_failure(shell("call_tree LICENSE"), 1, "LICENSE: unknown format");
}

Test(rows, call_sites_name_the_caller_and_the_offset)
{
    struct profio_profile *profile = fold_toy();
    struct profio_callsites *sites;
    cr_assert_eq(profio_callsites_create(profile, NULL, &sites, NULL), PROFIO_OK);
    const char *all = "";
    const struct profio_callee *callee;
    const struct profio_site *site;
    for (size_t i = 0; (callee = profio_callsites_callee(sites, 0, i)) != NULL; i++) {
        all = text("%s%s %d/%d/%d:", all, callee->function->label, (int)callee->cost.self_samples,
                   (int)callee->cost.total_samples, (int)callee->without_caller.samples);
        for (size_t j = 0; (site = profio_callee_site(callee, j)) != NULL; j++)
            all = text("%s %s+%" PRIx64 " %d", all, site->caller->name, site->offset,
                       (int)site->amount.samples);
        all = text("%s\n", all);
    }
    expect_text(all, "copy 80/80/0: parse+10 50 emit+14 30\nparse 15/65/0: main+10 65 parse+14 "
                     "15\nmain 4/99/99:\nemit 1/31/1: main+18 30\n");
    cr_expect_null(profio_callsites_callee(sites, 1, 0));
    cr_expect_null(profio_callsites_warning(sites, 0));
    profio_callsites_free(sites);
    profio_profile_free(profile);
}

static const char *walk_stacks(const struct profio_profile *profile)
{
    struct profio_stacks *stacks;
    const struct profio_stack *stack;
    const char *all = "";
    cr_assert_eq(profio_stacks_create(profile, 0, &stacks, NULL), PROFIO_OK);
    while (profio_stacks_next(stacks, &stack, NULL) == PROFIO_OK) {
        all = text("%s%d", all, (int)stack->amount.samples);
        for (const struct profio_frame *frame = stack->frames; frame; frame = frame->caller)
            all = text("%s %s+%" PRIx64, all, frame->function->label,
                       frame->address - frame->function->address);
        all = text("%s\n", all);
    }
    cr_expect_eq(profio_stacks_next(stacks, &stack, NULL), PROFIO_END);
    profio_stacks_free(stacks);
    return sorted(all);
}

Test(rows, the_named_stacks_can_be_walked)
{
    struct profio_profile *profile = fold_toy();
    expect_text(walk_stacks(profile),
                sorted("50 copy+10 parse+10 main+10\n30 copy+10 emit+14 main+18\n15 parse+10 "
                       "parse+14 main+10\n4 main+10\n1 emit+10\n"));
    struct profio_stacks *stacks;
    cr_expect_eq(profio_stacks_create(profile, 1, &stacks, NULL), PROFIO_ERROR_ARGUMENT);
    profio_profile_free(profile);
}

Test(rows, a_stack_has_its_thread_from_the_table)
{
    struct log log = clock_log(10);
    log_exec(&log, 7, 0, 0, "/bin/server");
    log_thread_name(&log, 7, 70, "worker");
    log.tid = 70;
    log.cpu = 3;
    log_sample(&log, 7, USER_MODE, 0x1000);
    struct profio_profile *profile =
        library_fold(LIST(log_save(&log, "log")), (struct profio_image_options){0},
                     (struct profio_profile_options){0});
    struct profio_stacks *stacks;
    const struct profio_stack *stack;
    cr_assert_eq(profio_stacks_create(profile, 0, &stacks, NULL), PROFIO_OK);
    cr_assert_eq(profio_stacks_next(stacks, &stack, NULL), PROFIO_OK);
    const struct profio_thread *thread = stack->thread;
    expect_text(text("%d %d %s %s %d", (int)thread->pid, (int)thread->tid, thread->comm,
                     thread->name, (int)stack->cpu),
                "7 70 server worker 3");
    size_t index = 0;
    while (profio_profile_thread(profile, index) && profio_profile_thread(profile, index) != thread)
        index++;
    cr_expect_not_null(profio_profile_thread(profile, index));
    profio_stacks_free(stacks);
    profio_profile_free(profile);
}

Test(rows, counters_have_the_figures_of_the_json)
{
    const char *path = "tests/testdata/container/version-1/xlr.pfc";
    struct profio_profile *profile = library_fold(
        LIST(path), (struct profio_image_options){0},
        (struct profio_profile_options){.flags = PROFIO_SUM_READINGS, .interval = "0.01"});
    struct profio_counters *counters;
    cr_assert_eq(profio_counters_create(profile, PROFIO_COUNTERS_BY_EVENT, &counters, NULL),
                 PROFIO_OK);
    json_t *expected = document("profio counters --by event --interval 0.01 %s", path);
    size_t count = 0;
    for (const struct profio_counter *row, *point;
         (row = profio_counters_row(counters, count)) != NULL; count++) {
        json_t *listed = at(only(at(expected, "events"), "name", row->event->name), "rows.0");
        expect_text(row->is_level ? "-" : text("%" PRIu64, row->total), pick(listed, "total"));
        cr_expect(row->count == number_at(listed, "count") && row->time_ns == PROFIO_UNKNOWN);
        uint64_t sum = 0;
        for (size_t i = 0; (point = profio_counters_point(counters, count, i)) != NULL; i++) {
            cr_expect_eq((uint64_t)point->time_ns,
                         number_at(listed, text("series.%zu.time_ns", i)));
            sum += point->total;
        }
        cr_expect_eq(sum, row->total);
    }
    cr_expect(count > 1 && count == json_array_size(at(expected, "events")));
    const struct profio_ratio *ratio = profio_counters_ratio(counters, 0);
    cr_assert_not_null(ratio);
    expect_text(ratio->name, pick(at(expected, "ratios.0"), "name"));
    cr_expect_float_eq(ratio->value, json_number_value(at(expected, "ratios.0.value")), 1e-9);
    cr_expect_null(profio_counters_point(counters, count, 0));
    profio_counters_free(counters);
    profio_profile_free(profile);
}

/* In tree.c, line 24 is the loop of `leaf`, and the fixture's table gives it 1493 samples. */
Test(rows, an_annotation_has_lines_and_instructions_that_add_up)
{
    need_library("libdw");
    struct profio_profile *profile = library_fold(
        LIST(CAPTURES "/system.pmclog", CAPTURES "/process.pmclog"),
        (struct profio_image_options){.sysroot = ROOT}, (struct profio_profile_options){0});
    struct profio_annotation *annotation;
    cr_assert_eq(profio_annotation_create(profile, NULL, &annotation, NULL), PROFIO_OK);
    const struct profio_annotated *leaf = profio_annotation_function(annotation, 0, 0);
    expect_text(text("%s %d", leaf->function->name, (int)leaf->cost.self_samples), "leaf 1493");
    uint64_t in_lines = 0, in_instructions = 0;
    const struct profio_line *line;
    for (size_t i = 0; (line = profio_annotated_line(leaf, i)) != NULL; i++) {
        in_lines += line->cost.self_samples;
        if (line->hot)
            expect_text(text("%d%s", (int)line->line, line->text), "24\tSPIN(units);");
        cr_expect_eq(line->hot, line->line == 24);
    }
    const struct profio_instruction *instruction;
    for (size_t i = 0; (instruction = profio_annotated_instruction(leaf, i)) != NULL; i++) {
        cr_expect_lt(instruction->address - leaf->function->address, leaf->function->size);
        in_instructions += instruction->cost.self_samples;
    }
    cr_expect(in_lines == 1493 && in_instructions == 1493);
    cr_expect_null(profio_annotation_function(annotation, 1, 0));
    profio_annotation_free(annotation);
    profio_profile_free(profile);
}

Test(rows, a_function_that_is_inlined_into_itself_counts_a_sample_once)
{
    need_library("libdw");
    const char *program = build_source(
        "self", X86_64, "-O2 -g",
        "volatile int sink;\n"
        "static inline __attribute__((always_inline)) void apply(void (*f)(void)) { f(); sink = 1; "
        "}\n"
        "static inline __attribute__((always_inline)) void nothing(void) {}\n"
        "static inline __attribute__((always_inline)) void again(void) { apply(nothing); }\n"
        "void _start(void) { apply(again); }\n");
    struct log log = clock_log(10);
    log_sample(&log, 1, USER_MODE, instruction_with(program, "_start", "sink")->address);
    struct profio_profile *profile = library_fold(
        LIST(log_save(&log, "log")), (struct profio_image_options){.elf_files = LIST(program)},
        (struct profio_profile_options){.flags = PROFIO_EXPAND_INLINES});
    expect_contains(walk_stacks(profile), " again+");
    struct profio_callsites *sites;
    cr_assert_eq(profio_callsites_create(profile, NULL, &sites, NULL), PROFIO_OK);
    const struct profio_callee *callee = profio_callsites_callee(sites, 0, 0);
    expect_text(text("%s %d %d", callee->function->name, (int)callee->cost.self_samples,
                     (int)callee->cost.total_samples),
                "apply 1 1");
    profio_callsites_free(sites);
    profio_profile_free(profile);
}
