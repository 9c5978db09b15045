/* Return addresses that no call pushed. */
#include "tests/support/perf_builder.h"
#include "tests/support/programs.h"

#define X86_HANDLER FUNCTION("handler", "push %rbp; mov %rsp, %rbp; nop; pop %rbp; ret")

/* A capture of one sample behind the prologue of `handler`, which will return to the start of
 * `next`. */
static const char *stack_of(const char *target, const char *machine, const char *source,
                            const char *next)
{
    const char *app = build_source("app", target, "-static", source);
    struct recording *recording = recording_new();
    recording->machine = machine;
    record_load(recording, app, "/app", 0, 0);
    uint64_t handler = address_of(app, "handler") + (strcmp(target, X86_64) == 0 ? 4 : 8);
    record_sample(recording, IN_USER, handler, WORDS(TO_USER, handler, address_of(app, next)));
    return output("profio export --to folded --samples --strict -r $T %s",
                  recording_save(recording));
}

Test(callers, code_that_follows_no_call_is_its_own_frame)
{
    expect_text(stack_of(X86_64, "x86_64",
                         X86_HANDLER FUNCTION("innocent", ".fill 16, 1, 0x90; ret")
                             FUNCTION("switch_back", "nop; ret"),
                         "switch_back"),
                "switch_back;handler 1\n");
    expect_text(pick(at(document("profio callsites --function handler -r $T "
                                 "$T/capture"),
                        "events.0.rows"),
                     "caller kind offset"),
                "switch_back trap 0");
    expect_text(
        stack_of("aarch64-linux-gnu", "aarch64",
                 FUNCTION("handler",
                          "stp x29, x30, [sp, -16]!; mov x29, sp; ldp x29, x30, [sp], 16; ret")
                     FUNCTION("innocent", "nop; ret") FUNCTION("switch_back", "nop; ret"),
                 "switch_back"),
        "switch_back;handler 1\n");
}

Test(callers, a_call_that_ends_its_function_is_still_the_caller)
{
    expect_text(stack_of(X86_64, "x86_64",
                         X86_HANDLER FUNCTION("give_up", "call handler")
                             FUNCTION("innocent", "nop; ret"),
                         "innocent"),
                "[missing callers];give_up;handler 1\n");
}

Test(callers, a_restorer_is_known_by_its_code_or_name_even_behind_a_call)
{
    expect_text(stack_of(X86_64, "x86_64",
                         X86_HANDLER FUNCTION("innocent", "call handler")
                             FUNCTION("restorer", "mov $15, %eax; syscall"),
                         "restorer"),
                "restorer;handler 1\n");
    expect_text(stack_of(X86_64, "x86_64",
                         X86_HANDLER FUNCTION("innocent", "call handler")
                             FUNCTION("__start_context", "nop; ret"),
                         "__start_context"),
                "__start_context;handler 1\n");
}
