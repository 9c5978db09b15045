/* Where the code of a Linux module lies. */
#include <inttypes.h>

#include "tests/support/perf_builder.h"
#include "tests/support/programs.h"

#define MODULES 0xffff800000a00000
#define INFO "__attribute__((section(\".modinfo\"))) char info[] = \"license=GPL\";\n"
#define CODE                                                                                       \
    "void a(void), b(void);\n"                                                                     \
    "void rx(void) { a(); b(); a(); b(); a(); }\n"                                                 \
    "void tx(void) { b(); a(); b(); a(); b(); }\n"                                                 \
    "void reset(void) { a(); a(); a(); a(); a(); }\n"

/* The linker script of these machines makes a section that the loader then enlarges. */
static const struct machine {
    const char *target, *name, *stubs;
} machines[] = {{"aarch64-linux-gnu", "aarch64", ".plt"},
                {"aarch64-linux-gnu", "aarch64", ".text.ftrace_trampoline"},
                {"powerpc64le-linux-gnu", "ppc64le", ".stubs"},
                {"riscv64-linux-gnu -mno-relax", "riscv64", ".plt"}};

static const char *build_module(const struct machine *machine, bool has_stubs_first)
{
    const char *stubs = text("%s 0 : { BYTE(0) }", machine->stubs),
               *code = ".text 0 : { *(.text) }",
               *script = text("SECTIONS { %s %s }", has_stubs_first ? stubs : code,
                              has_stubs_first ? code : stubs);
    output("ld.lld -r -T %s %s -o $T/mod.ko", write_file("script", script, strlen(script)),
           build_source("mod.o", machine->target, "-c -O1 -fno-pic", INFO CODE));
    return scratch("mod.ko");
}

/* The loader has put `lead_in` bytes of stubs ahead of the code. Also writes $T/kallsyms. */
static void record_module(const struct machine *machine, const char *module, uint64_t lead_in)
{
    struct recording *recording = recording_new();
    recording->machine = machine->name;
    record_map(recording, IN_KERNEL, MODULES, 0x8000, 0, "/mod.ko");
    for (int i = 0; i < 10; i++)
        record_hit(recording, IN_KERNEL,
                   MODULES + lead_in + address_of(module, i < 7 ? "rx" : "tx") + 16);
    recording_save(recording);
    output("printf '%%s\\n' 'ffff800008000000 T _text' 'ffff800008020000 T _etext' >$T/kallsyms");
    static const char *const functions[] = {"rx", "tx", "reset"};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        output("echo '%" PRIx64 " t %s\t[mod]' >>$T/kallsyms",
               MODULES + lead_in + address_of(module, functions[i]), functions[i]);
}

static json_t *report_with(const char *options)
{
    return document("profio report --no-lines -r $T %s $T/capture", options);
}

Test(linux_modules, code_behind_stubs_of_unknown_size_is_named_only_with_a_kallsyms)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        record_module(&machines[i], build_module(&machines[i], true), i == 0 ? 0x1200 : 48);
        json_t *report = report_with("");
        expect_text(own_rows(report), "- 10\n");
        expect_contains(pick(only(at(report, "warnings"), "code", "unplaced-image"), "message"),
                        "--kallsyms");
        expect_text(own_rows(report_with("--strict --kallsyms $T/kallsyms")), "rx 7\ntx 3\n");
    }
}

Test(linux_modules, code_ahead_of_the_stubs_needs_no_kallsyms)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        record_module(&machines[i], build_module(&machines[i], false), 0);
        expect_text(own_rows(report_with("--strict")), "rx 7\ntx 3\n");
    }
}

Test(linux_modules, a_kallsyms_beats_the_computed_layout)
{
    record_module(&machines[0], build_module(&machines[0], false), 32);
    expect_text(own_rows(report_with("--strict --kallsyms $T/kallsyms")), "rx 7\ntx 3\n");
}

Test(linux_modules, an_address_for_such_a_module_names_nothing_either)
{
    const char *module = build_module(&machines[0], true);
    struct result result =
        shell("profio symbolize -e %s@%s %s", module, hex(MODULES), hex(MODULES + 16));
    expect_lacks(result.out, "rx+");
    expect_contains(result.err, "give a kallsyms");
}

Test(linux_modules, a_size_that_reaches_over_the_next_module_hides_nothing)
{
    build_source("a.ko", X86_64, "-c -O1", INFO "int in_a(int x) { return x * 3; }");
    build_source("b.ko", X86_64, "-c -O1", INFO "int in_b(int x) { return x * 5; }");
    for (int is_a_first = 0; is_a_first < 2; is_a_first++) {
        struct recording *recording = recording_new();
        for (int turn = 0; turn < 2; turn++) {
            if (turn == is_a_first)
                record_map(recording, IN_KERNEL, MODULES + 0x2000, 0x4000, 0, "/b.ko");
            else
                record_map(recording, IN_KERNEL, MODULES, 0x80000, 0, "/a.ko");
        }
        record_hit(recording, IN_KERNEL, MODULES);
        record_hit(recording, IN_KERNEL, MODULES + 0x2000);
        recording_save(recording);
        expect_text(own_rows(report_with("")), "in_a 1\nin_b 1\n");
    }
}
