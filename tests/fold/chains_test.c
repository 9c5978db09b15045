/* The rules by which a recorded chain is checked and repaired. Each chain is what a walk along the
 * frame pointers yields at that instruction. */
#include "tests/support/log_builder.h"
#include "tests/support/scene.h"

#define FRAMED(name, code) FUNCTION(name, "push %rbp; mov %rsp, %rbp; " code "; pop %rbp; ret")

static const char *const source = FUNCTION("leaf", "nop; nop; ret") FUNCTION("lonely_leaf",
                                                                             "nop; nop; ret")
    FRAMED("worker", "nop; call leaf") FRAMED("twice", "call leaf; call leaf")
        FUNCTION("wrapper", "inc %edi; jmp worker") FRAMED("dispatch", "call *%rax")
            FUNCTION("reuses_pointer", "push %rbp; mov %rdi, %rbp; nop; pop %rbp; ret")
                FRAMED("recurse", "nop; call recurse") FRAMED(
                    "main",
                    "call worker; call wrapper; call twice; call dispatch; call reuses_pointer; "
                    "call recurse; call *%rbx");

#define SAMPLE(scene, pc, ...)                                                                     \
    record_sample((scene).recording, IN_USER, pc, WORDS(TO_USER, pc, __VA_ARGS__))

static const char *sites_of(const char *function)
{
    return pick(
        at(document("profio callsites --function %s -r $T $T/capture", function), "events.0.rows"),
        "caller offset");
}

Test(chains, a_function_with_no_frame_gets_its_caller_and_its_call_site_back)
{
    struct scene scene = scene_of(source, "");
    SAMPLE(scene, address_of(scene.app, "leaf"), behind(scene, "main", "<worker>"));
    expect_text(stacks(scene, ""), "main;worker;leaf 1\n");
    expect_text(chain_ledger(""), "1 0 0 0 1");
    expect_text(sites_of("leaf"), "worker 10");
    expect_text(stacks(scene, "--no-repair"), "main;leaf 1\n");
    expect_text(chain_ledger("--no-repair"), "1 0 0 0 0");
    cr_expect_eq(
        json_array_size(
            at(only(records("profio dump --format json $T/capture"), "type", "sample"), "pcs")),
        2);
}

Test(chains, a_call_site_stays_unknown_where_two_fit)
{
    struct scene scene = scene_of(source, "");
    SAMPLE(scene, address_of(scene.app, "leaf"), behind(scene, "main", "<twice>"));
    expect_text(stacks(scene, ""), "main;twice;leaf 1\n");
    expect_text(sites_of("leaf"), "twice -");
}

Test(chains, a_prologue_and_a_return_have_no_frame_either)
{
    struct scene scene = scene_of(source, "");
    uint64_t outer = behind(scene, "main", "<recurse>");
    SAMPLE(scene, at_text(scene, "recurse", "push"), outer);
    SAMPLE(scene, at_text(scene, "recurse", "mov"), outer);
    SAMPLE(scene, at_text(scene, "recurse", "ret"), outer);
    SAMPLE(scene, at_text(scene, "recurse", "nop"), outer);
    expect_text(stacks(scene, ""), "main;recurse 1\nmain;recurse;recurse 3\n");
}

Test(chains, a_function_that_left_by_a_tail_call_is_put_back_with_what_it_led_to)
{
    struct scene scene = scene_of(source, "");
    SAMPLE(scene, at_text(scene, "worker", "nop"), behind(scene, "main", "<wrapper>"));
    SAMPLE(scene, address_of(scene.app, "leaf"), behind(scene, "main", "<wrapper>"));
    expect_text(stacks(scene, ""), "main;wrapper;worker 1\nmain;wrapper;worker;leaf 1\n");
}

Test(chains, a_restored_frame_is_joined_only_to_what_it_can_call)
{
    struct scene scene = scene_of(source, "");
    uint64_t leaf = address_of(scene.app, "lonely_leaf");
    SAMPLE(scene, leaf, behind(scene, "main", "<dispatch>"));
    SAMPLE(scene, leaf, behind(scene, "main", "<twice>"));
    expect_text(stacks(scene, ""),
                "main;dispatch;lonely_leaf 1\nmain;twice;[missing callers];lonely_leaf 1\n");
}

Test(chains, a_caller_behind_an_indirect_call_is_not_guessed_from_other_samples)
{
    struct scene scene = scene_of(source, "");
    uint64_t leaf = address_of(scene.app, "leaf");
    SAMPLE(scene, leaf, behind(scene, "main", "<worker>"));
    SAMPLE(scene, leaf, behind(scene, "main", "*%rbx"));
    expect_text(stacks(scene, ""), "main;[missing callers];leaf 1\nmain;worker;leaf 1\n");
}

Test(chains, what_follows_a_reused_frame_pointer_or_no_call_is_never_named)
{
    struct scene scene = scene_of(source, "");
    uint64_t outer = behind(scene, "main", "<worker>");
    SAMPLE(scene, at_text(scene, "reuses_pointer", "nop"), outer);
    SAMPLE(scene, at_text(scene, "worker", "nop"), at_text(scene, "dispatch", "mov"), outer);
    SAMPLE(scene, at_text(scene, "worker", "nop"), 0x1234, 0x5678);
    for (int i = 0; i < 60; i++)
        SAMPLE(scene, at_text(scene, "twice", "pop"), behind(scene, "main", "<twice>"));
    expect_text(stacks(scene, ""),
                "[missing callers];reuses_pointer 1\n[missing callers];worker 2\nmain;twice 60\n");
    expect_text(chain_ledger(""), "60 0 3 0 0");
}

Test(chains, many_broken_chains_make_totals_lower_bounds_and_name_the_remedy)
{
    struct scene scene = scene_of(source, "");
    SAMPLE(scene, at_text(scene, "reuses_pointer", "nop"), 0x1234);
    SAMPLE(scene, at_text(scene, "worker", "nop"), behind(scene, "main", "<worker>"));
    struct result result =
        shell("profio report --strict -r $T %s", recording_save(scene.recording));
    cr_expect_eq(result.status, 0);
    expect_contains(result.out, "chains: 1 whole, 0 cut, 1 broken, 0 unchecked; 0 repaired; totals "
                                "are lower bounds\n");
    expect_contains(result.out, "Total >=");
    expect_contains(result.err, "1 of 2 call chains of cycles lack callers");
    expect_contains(result.err, "--call-graph dwarf");
    expect_text(
        pick(at(document("profio report -r $T $T/capture"), "events.0"), "totals_are_lower_bounds"),
        "true");
}

Test(chains, a_chain_at_the_depth_limit_is_cut)
{
    struct scene scene = scene_of(source, "");
    uint64_t chain[128] = {TO_USER, at_text(scene, "recurse", "nop")};
    for (size_t i = 2; i < COUNT_OF(chain); i++)
        chain[i] = behind(scene, "recurse", "call");
    record_sample(scene.recording, IN_USER, chain[1], chain, COUNT_OF(chain));
    cr_expect(strstr(stacks(scene, ""), "[missing callers];recurse;") != NULL);
    expect_text(chain_ledger(""), "0 1 0 0 0");
    expect_contains(shell("profio report -r $T $T/capture").err, "kernel.perf_event_max_stack");
}

Test(chains, the_ledger_counts_only_kept_samples)
{
    struct scene scene = scene_of(source, "");
    SAMPLE(scene, at_text(scene, "reuses_pointer", "nop"), 0x1234);
    scene.recording->cpu = 1;
    SAMPLE(scene, address_of(scene.app, "leaf"), behind(scene, "main", "<worker>"));
    recording_save(scene.recording);
    expect_text(chain_ledger("--cpu 1"), "1 0 0 0 1");
    expect_text(chain_ledger("--cpu 0"), "0 0 1 0 0");
}

Test(chains, with_no_code_to_judge_by_a_chain_stays_as_recorded)
{
    struct scene scene = scene_of(source, "");
    SAMPLE(scene, address_of(scene.app, "leaf"), behind(scene, "main", "<worker>"));
    recording_save(scene.recording);
    output("llvm-nm -nS $T/app >$T/app.nm && rm $T/app");
    expect_text(chain_ledger(""), "0 0 0 1 0");
    expect_text(stacks(scene, "--image app=$T/app.nm"), "main;leaf 1\n");
}

Test(chains, an_event_without_callers_has_no_ledger_and_no_missing_callers)
{
    struct scene scene = scene_of(source, "");
    scene.recording->attrs[0].fields &= ~(uint64_t)S_CHAIN;
    record_hit(scene.recording, IN_USER, address_of(scene.app, "leaf"));
    expect_text(stacks(scene, ""), "leaf 1\n");
    cr_expect(json_is_null(at(document("profio report -r $T $T/capture"), "events.0.chains")));
    expect_lacks(output("profio report -r $T $T/capture"), "chains");
}

Test(chains, a_call_through_the_plt_leads_into_the_library)
{
    enum {
        BIAS = 0x70000000
    };
    const char *library = build_source(
        "libwork.so", X86_64, "-shared",
        FUNCTION("leaf", "nop; ret") FRAMED("worker", "call leaf") "__asm__(\".globl worker\");");
    struct scene scene = {build_source("app", X86_64, "-no-pie -Wl,-e,main $T/libwork.so",
                                       FRAMED("main", "call worker@plt")),
                          recording_new()};
    record_load(scene.recording, scene.app, "/app", 0, 0);
    record_load(scene.recording, library, "/libwork.so", BIAS, 0);
    SAMPLE(scene, BIAS + address_of(library, "leaf"), behind(scene, "main", "call"));
    expect_text(stacks(scene, ""), "main;worker;leaf 1\n");
}

Test(chains, a_link_register_is_used_only_while_it_holds_the_return_address)
{
#define A64_FRAMED(name, code)                                                                     \
    FUNCTION(name, "stp x29, x30, [sp, -16]!; mov x29, sp; " code "; ldp x29, x30, [sp], 16; ret")
    struct scene scene = {build_source("app", "aarch64-linux-gnu", "-static -Wl,-e,main",
                                       FUNCTION("leaf", "nop; ret") A64_FRAMED(
                                           "worker", "blr x1; nop") A64_FRAMED("main", "blr x0")),
                          recording_new()};
    struct recording *recording = scene.recording;
    recording->machine = "aarch64";
    recording->attrs[0].fields |= S_USER_REGISTERS;
    recording->attrs[0].user_registers = 1 << 30;
    record_load(recording, scene.app, "/app", 0, 0);
    recording->tail = (const uint64_t[]){2, behind(scene, "worker", "blr")};
    recording->tail_words = 2;
    SAMPLE(scene, address_of(scene.app, "leaf"), behind(scene, "main", "blr"));
    SAMPLE(scene, at_text(scene, "worker", "nop"), behind(scene, "main", "blr"));
    expect_text(stacks(scene, ""), "main;worker 1\nmain;worker;leaf 1\n");
    expect_text(stacks(scene, "--no-repair"), "main;leaf 1\nmain;worker 1\n");
}

/* An ORC unwinder finds the caller of a function that has no frame. */
Test(chains, a_kernel_that_unwinds_itself_is_not_repaired)
{
    for (int has_orc = 0; has_orc < 2; has_orc++) {
        struct scene scene = {
            build_source(
                "vmlinux", X86_64, "-static -Wl,-e,main,-Ttext=0xffffffff81000000",
                text("%s%s", source,
                     has_orc ? "__asm__(\".section .orc_unwind, \\\"a\\\"; .long 0\");" : "")),
            recording_new()};
        uint64_t leaf = address_of(scene.app, "leaf");
        record_map(scene.recording, IN_KERNEL, leaf, 0x1000, leaf, "[kernel.kallsyms]leaf");
        record_sample(scene.recording, IN_KERNEL, leaf,
                      WORDS(TO_KERNEL, leaf, behind(scene, "main", "<worker>")));
        expect_contains(stacks(scene, "-k $T/vmlinux"),
                        has_orc ? "main;leaf 1" : "main;worker;leaf 1");
    }
}

/* hwpmc takes the caller from the top of the stack at `push %rbp`, `mov %rsp, %rbp` and `ret`. */
Test(chains, a_pmclog_is_repaired_except_where_hwpmc_saw_that_there_was_no_frame)
{
    struct scene scene = scene_of(source, "");
    struct log log = clock_log(10);
    uint64_t outer = behind(scene, "main", "<recurse>");
    log_exec(&log, 7, 0, 0, "/app");
    log_sample(&log, 7, USER_MODE, address_of(scene.app, "leaf"),
               behind(scene, "main", "<worker>"));
    log_sample(&log, 7, USER_MODE, at_text(scene, "recurse", "push"), outer);
    log_sample(&log, 7, USER_MODE, at_text(scene, "recurse", "mov"), outer);
    log_sample(&log, 7, USER_MODE, at_text(scene, "recurse", "ret"), outer);
    expect_text(
        sorted(output("profio export --to folded --samples -r $T %s", log_save(&log, "log"))),
        "main;recurse 3\nmain;worker;leaf 1\n");
}

Test(chains, a_record_of_calls_replaces_the_walk)
{
    struct scene scene = scene_of(source, "");
    struct recording *recording = scene.recording;
    recording->attrs[0].fields |= S_BRANCHES;
    recording->attrs[0].branches = 1 << 11 | 1; /* a call stack, of user code */
    uint64_t leaf = address_of(scene.app, "leaf");
    recording->tail =
        (const uint64_t[]){2, at_text(scene, "worker", "call"), leaf,
                           0, at_text(scene, "main", "*%rbx"),  address_of(scene.app, "worker"),
                           0};
    recording->tail_words = 7;
    SAMPLE(scene, leaf, 0x1234);
    expect_text(stacks(scene, ""), "main;worker;leaf 1\n");
    expect_text(chain_ledger(""), "1 0 0 0 0");
    expect_text(sites_of("leaf"), "worker 5");
}

Test(chains, a_call_in_the_code_is_not_chosen_where_a_longer_way_fits_too)
{
    struct scene scene = scene_of(
        FUNCTION("leaf", "nop; ret") FRAMED("worker", "call leaf") FUNCTION(
            "wrapper", "jz 1f; jmp worker; 1: push %rbp; mov %rsp, %rbp; call leaf; pop %rbp; ret")
            FUNCTION("frameless", "push %rax; call leaf; pop %rax; ret")
                FRAMED("both", "call leaf; call frameless") FRAMED("only", "call frameless")
                    FRAMED("main", "call wrapper; call both; call only"),
        "");
    uint64_t leaf = address_of(scene.app, "leaf");
    SAMPLE(scene, leaf, behind(scene, "main", "<wrapper>"));
    SAMPLE(scene, leaf, behind(scene, "main", "<both>"));
    SAMPLE(scene, leaf, behind(scene, "main", "<only>"));
    expect_text(stacks(scene, ""), "main;both;[missing callers];leaf 1\n"
                                   "main;only;frameless;leaf 1\n"
                                   "main;wrapper;[missing callers];leaf 1\n");
}

Test(chains, gaps_inside_whole_chains_make_totals_lower_bounds_too)
{
    struct scene scene = scene_of(source, "");
    SAMPLE(scene, address_of(scene.app, "leaf"), behind(scene, "main", "*%rbx"));
    struct result result = shell("profio report -r $T %s", recording_save(scene.recording));
    expect_contains(result.out,
                    "1 whole, 0 cut, 0 broken, 0 unchecked; 0 repaired; totals are lower bounds");
    expect_contains(result.err, "1 skip a caller");

    scene = scene_of(FRAMED("worker", "nop")
                         FUNCTION("jumper", "test %edi, %edi; jz worker2; jmp *%rax")
                             FUNCTION("worker2", "jmp worker") FRAMED("main", "call jumper"),
                     "");
    SAMPLE(scene, at_text(scene, "worker", "nop"), behind(scene, "main", "call"));
    expect_text(stacks(scene, ""), "main;jumper;[missing callers];worker 1\n");
    expect_lacks(output("profio report -r $T $T/capture"), "lower bounds");
}

Test(chains, a_context_does_not_go_on_into_the_code_that_made_it)
{
    struct scene scene = scene_of(FRAMED("fiber", "nop") FUNCTION("__start_context", "nop; ret")
                                      FRAMED("main", "call *%rax"),
                                  "");
    SAMPLE(scene, at_text(scene, "fiber", "nop"), address_of(scene.app, "__start_context"),
           behind(scene, "main", "call"));
    expect_text(stacks(scene, ""), "__start_context;fiber 1\n");
    expect_text(chain_ledger(""), "1 0 0 0 0");
}

Test(chains, a_stripped_static_program_does_not_show_where_chains_should_end)
{
    struct scene scene =
        scene_of(FUNCTION("main", ".globl main; .cfi_startproc; ud2; .cfi_endproc")
                     FUNCTION("worker", ".cfi_startproc; push %rbp; mov %rsp, %rbp; .cfi_def_cfa "
                                        "%rbp, 16; nop; pop %rbp; ret; .cfi_endproc")
                         FUNCTION("starter", ".cfi_startproc; call *%rax; ud2; .cfi_endproc"),
                 "");
    SAMPLE(scene, at_text(scene, "worker", "nop"), behind(scene, "starter", "call"), 1);
    recording_save(scene.recording);
    expect_text(chain_ledger(""), "0 0 1 0 0");
    output("strip $T/app");
    expect_text(chain_ledger(""), "0 0 0 1 0");
}
