/* Unwinds stack copies that are laid out by hand, for x86-64. */
#include "tests/support/scene.h"

enum {
    STACK = 0x7ffe0000,
    EXACT_IP = 1 << 14
};

/* Only its table tells how large the frame is. */
#define OPAQUE(name, code)                                                                         \
    FUNCTION(name, ".cfi_startproc; sub %rdi, %rsp; .cfi_def_cfa_offset 16; " code                 \
                   "; ud2; .cfi_endproc")
#define PLAIN(name, code) FUNCTION(name, "push %rbx; " code "; pop %rbx; ret")

#define WITH_TABLES                                                                                \
    OPAQUE("leaf", "nop")                                                                          \
    OPAQUE("one", "call leaf") OPAQUE("other", "call leaf") OPAQUE("main", "call one; call other")

static struct scene copying_scene(const char *source, const char *flags)
{
    struct scene scene = scene_of(source, flags);
    scene.recording->attrs[0].fields |= S_USER_REGISTERS | S_USER_STACK;
    scene.recording->attrs[0].user_registers = 7 << 6; /* bp, sp and ip */
    return scene;
}

/* For the samples that follow. */
static void set_state(struct scene scene, uint64_t pc, const uint64_t *stack, size_t count)
{
    uint64_t *tail = allocate((count + 6) * sizeof *tail);
    memcpy(tail, (uint64_t[]){2, 0, STACK, pc, 8 * count}, 5 * sizeof *tail);
    memcpy(tail + 5, stack, count * sizeof *tail);
    tail[5 + count] = 8 * count;
    scene.recording->tail = tail;
    scene.recording->tail_words = count + 6;
}

static void add_sample(struct scene scene, uint64_t pc, const uint64_t *stack, size_t count)
{
    set_state(scene, pc, stack, count);
    record_hit(scene.recording, IN_USER, pc);
}

static void add_both_ways(struct scene scene)
{
    uint64_t pc = at_text(scene, "leaf", "nop");
    add_sample(scene, pc,
               WORDS(1, behind(scene, "one", "call"), 1, behind(scene, "main", "<one>"), 1, 0));
    add_sample(scene, pc,
               WORDS(1, behind(scene, "other", "call"), 1, behind(scene, "main", "<other>"), 1, 0));
}

#define BOTH_WAYS "main;one;leaf 1\nmain;other;leaf 1\n"

Test(stack_copy, samples_at_one_address_keep_their_own_callers)
{
    struct scene scene = copying_scene(WITH_TABLES, "");
    add_both_ways(scene);
    expect_text(stacks(scene, "--jobs 1"), BOTH_WAYS);
    expect_text(stacks(scene, "--jobs 2"), BOTH_WAYS);
    expect_text(stacks(scene, "--no-repair"), BOTH_WAYS);
    expect_text(chain_ledger(""), "2 0 0 0 0");
}

Test(stack_copy, tables_are_found_in_a_compressed_debug_file_and_in_minidebuginfo)
{
    need_program("objcopy");
    struct scene scene =
        copying_scene("__asm__(\".cfi_sections .debug_frame\");" WITH_TABLES, "-Wl,--build-id");
    add_both_ways(scene);
    output("cd $T && objcopy --only-keep-debug app plain && objcopy --strip-debug app && "
           "cp app bare");
    expect_text(stacks(scene, ""), "[missing callers];leaf 2\n");
    expect_contains(shell("profio report -r $T $T/capture").err, "give its debug file");
    output("cd $T && objcopy --compress-debug-sections=zlib plain app.debug && "
           "objcopy --add-gnu-debuglink=app.debug app");
    expect_text(stacks(scene, ""), BOTH_WAYS);
    need_library("liblzma");
    need_program("xz");
    output("cd $T && rm app.debug && xz plain && "
           "objcopy --strip-all --add-section .gnu_debugdata=plain.xz bare app");
    expect_text(stacks(scene, ""), BOTH_WAYS);
}

Test(stack_copy, a_chain_that_outgrows_the_copy_is_cut)
{
    struct scene scene = copying_scene(WITH_TABLES, "");
    add_sample(scene, at_text(scene, "leaf", "nop"), WORDS(1, behind(scene, "one", "call"), 1));
    expect_text(stacks(scene, ""), "[missing callers];one;leaf 1\n");
    expect_text(chain_ledger(""), "0 1 0 0 0");
    expect_contains(shell("profio report -r $T $T/capture").err, "--call-graph dwarf,65528");
}

Test(stack_copy, a_missing_image_ends_the_chain_and_is_asked_for)
{
    struct scene scene = copying_scene(WITH_TABLES, "");
    record_map(scene.recording, IN_USER, 0x70000000, 0x1000, 0, "/lib/libgone.so");
    add_sample(scene, at_text(scene, "leaf", "nop"),
               WORDS(1, 0x70000100, 1, behind(scene, "main", "<one>")));
    expect_text(stacks(scene, ""), "[missing callers];[unresolved in libgone.so];leaf 1\n");
    expect_text(chain_ledger(""), "0 0 0 1 0");
    expect_contains(shell("profio report -r $T $T/capture").err, "end in a missing image");
}

Test(stack_copy, without_tables_a_return_address_must_follow_a_call)
{
    struct scene scene = copying_scene(
        PLAIN("leaf", "nop") PLAIN("bystander", "nop; nop; nop; nop; nop; nop; nop; cld")
            PLAIN("main", "call leaf"),
        "");
    uint64_t pc = at_text(scene, "leaf", "nop");
    for (int i = 0; i < 60; i++)
        add_sample(scene, pc, WORDS(1, behind(scene, "main", "call"), 1, 0));
    add_sample(scene, pc,
               WORDS(1, at_text(scene, "bystander", "cld"), 1, behind(scene, "main", "call")));
    expect_text(stacks(scene, ""), "[missing callers];leaf 1\nmain;leaf 60\n");
    expect_text(chain_ledger(""), "60 0 1 0 0");
}

Test(stack_copy, the_kernels_chain_goes_on_top)
{
    struct scene scene = copying_scene(WITH_TABLES, "");
    const char *map = "ffffffff81000000 T _stext\nffffffff81000100 T do_syscall_64\n"
                      "ffffffff81000200 T copy_page\nffffffff81000300 T _etext\n";
    write_file("System.map", map, strlen(map));
    set_state(scene, at_text(scene, "leaf", "nop"),
              WORDS(1, behind(scene, "one", "call"), 1, behind(scene, "main", "<one>"), 1, 0));
    record_sample(scene.recording, IN_KERNEL, 0xffffffff81000210,
                  WORDS(TO_KERNEL, 0xffffffff81000210, 0xffffffff81000110));
    expect_text(stacks(scene, "-k $T/System.map"), "main;one;leaf;do_syscall_64;copy_page 1\n");
    expect_text(chain_ledger(""), "1 0 0 0 0");
}

/* PEBS gives the address of the sampled instruction, and the registers from just after it. */
Test(stack_copy, a_precise_sample_has_the_stack_that_its_instruction_left)
{
    struct scene scene =
        copying_scene(PLAIN("leaf", "nop") PLAIN("one", "call leaf") PLAIN("main", "call one"), "");
    uint64_t inner = behind(scene, "one", "call"), outer = behind(scene, "main", "call");
    uint64_t push = at_text(scene, "leaf", "push"), call = at_text(scene, "one", "call"),
             leave = at_text(scene, "leaf", "ret");
    set_state(scene, push, WORDS(1, inner, 1, outer, 1, 0));
    record_hit(scene.recording, IN_USER | EXACT_IP, push);
    set_state(scene, call, WORDS(inner, 1, outer, 1, 0));
    record_hit(scene.recording, IN_USER | EXACT_IP, call);
    set_state(scene, leave, WORDS(1, outer, 1, 0));
    record_hit(scene.recording, IN_USER | EXACT_IP, leave);
    expect_text(stacks(scene, ""), "main;one 1\nmain;one;leaf 2\n");
}

Test(stack_copy, a_return_address_of_a_call_that_leads_elsewhere_is_stale)
{
    struct scene scene = copying_scene(OPAQUE("switcher", "nop") FUNCTION("jumper", "jmp switcher")
                                           FUNCTION("bystander", "ret")
                                               OPAQUE("main", "call bystander; call jumper"),
                                       "");
    uint64_t pc = at_text(scene, "switcher", "nop");
    add_sample(scene, pc, WORDS(1, behind(scene, "main", "<bystander>"), 1, 0));
    add_sample(scene, pc, WORDS(1, behind(scene, "main", "<jumper>"), 1, 0));
    expect_text(stacks(scene, ""), "[missing callers];switcher 1\nmain;switcher 1\n");
    expect_text(stacks(scene, "--no-repair"), "main;switcher 1\nswitcher 1\n");
    expect_text(chain_ledger(""), "1 0 1 0 0");
}

/* Linux's ucontext has the stack pointer and then the program counter 160 bytes in. */
Test(stack_copy, a_handler_on_its_own_stack_leaves_the_chain_cut)
{
    struct scene scene =
        copying_scene(WITH_TABLES FUNCTION("restorer", "mov $15, %rax; syscall"), "");
    uint64_t stack[40] = {1, address_of(scene.app, "restorer")};
    stack[22] = STACK / 2;
    stack[23] = at_text(scene, "one", "call");
    add_sample(scene, at_text(scene, "leaf", "nop"), stack, COUNT_OF(stack));
    expect_text(stacks(scene, ""), "[missing callers];one;restorer;leaf 1\n");
    expect_text(chain_ledger(""), "0 1 0 0 0");
    expect_contains(shell("profio report -r $T $T/capture").err, "another stack");
}
