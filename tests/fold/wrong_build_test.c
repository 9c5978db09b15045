/* The wrong file, where the capture has no build id. */
#include "tests/support/blob.h"
#include "tests/support/log_builder.h"
#include "tests/support/perf_builder.h"
#include "tests/support/programs.h"

#define DOUBT "looks like another build"

static struct result report_on(const char *capture, const char *file)
{
    return shell("profio report --no-lines --strict --mode user --comm tree -r " ROOT
                 " --image tree='%s' " CAPTURES "/%s.pmclog",
                 file, capture);
}

Test(evidence, the_right_files_raise_no_doubt)
{
    const char *names[] = {"process",         "system",       "two-events-U",   "no-callchain",
                           "hardware-events", "attach-timed", "attach-unclosed"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_lacks(warnings_of(document(
                         "profio report --no-lines -r " ROOT " " CAPTURES "/%s.pmclog", names[i])),
                     "mismatched");
    expect_text(report_on("process", ROOT "/usr/local/bin/tree").err, "");
}

static const char *rebuild_tree(const char *flags)
{
    need_program("clang");
    need_program("ld.lld");
    output("clang -w --target=x86_64-unknown-freebsd -fuse-ld=lld -static -nostdlib -g %s " ROOT
           "/usr/local/src/tree.c -o \"$T/tree\"",
           flags);
    return scratch("tree");
}

Test(evidence, a_rebuilt_program_is_warned_of)
{
    const char *builds[] = {"-O0", "-Os", "-O1 -fomit-frame-pointer", "-O1 -falign-functions=64",
                            "-O1 -Wl,--image-base=0x400000"};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        const char *path = rebuild_tree(builds[i]);
        expect_failure(report_on("process", path), 3, DOUBT);
    }
    expect_failure(report_on("process", ROOT "/usr/local/bin/tree32"), 3,
                   "it holds none of the sampled addresses, such as 0x201");
    expect_contains(output("profio info --images --image tree='%s' " CAPTURES "/process.pmclog",
                           rebuild_tree("-O0")),
                    "return addresses follow no call instruction");
}

Test(evidence, another_build_names_nothing_in_any_output_unless_it_is_trusted)
{
    static const char *const commands[] = {
        "report --top 0",     "report --by line",      "report --inline --format json",
        "callgraph",          "callsites --top 0",     "export --to folded",
        "export --to ndjson", "export --to callgrind", "export --to speedscope"};
    const char *input =
        text("--comm tree --image tree='%s' " CAPTURES "/process.pmclog", rebuild_tree("-O0"));
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct result result = shell("profio %s %s", commands[i], input);
        expect_lacks(result.out, "churn");
        expect_lacks(result.out, "tree.c");
        expect_contains(result.err, "only with --trust-images");
        expect_contains(output("profio %s --trust-images %s", commands[i], input), "churn");
    }
    expect_text(pick(document("profio report %s", input),
                     "events.0.ledger.attributed events.0.ledger.unresolved"),
                "0 1160");
    expect_failure(shell("profio report --strict --trust-images %s", input), 3, DOUBT);
}

#define HOT "volatile int g;\nvoid hot(void) { g++; }\n"

Test(evidence, samples_past_the_end_of_its_code_show_another_build)
{
    const char *flags = "-O1 -shared -fPIC";
    const char *ran =
        build_source("ran.so", X86_64, flags, "__asm__(\".text\\n.fill 20000, 1, 0x90\");\n" HOT);
    struct recording *recording = recording_new();
    record_load(recording, ran, "/l.so", 0x7000000, 0);
    record_hit(recording, IN_USER, 0x7000000 + address_of(ran, "hot"));
    const char *capture = recording_save(recording);
    expect_text(own_rows(document("profio report --strict --image l.so=%s %s", ran, capture)),
                "hot 1\n");
    expect_failure(shell("profio report --strict --image l.so=%s %s",
                         build_source("small.so", X86_64, flags, HOT), capture),
                   3, "lie past the end of its code");
}

Test(evidence, so_do_those_past_a_kernels_or_a_modules)
{
    const uint64_t start = 0xffffffff81000000;
    const char *marked = "__asm__(\".text\\n.globl _text\\n_text: nop\");\n"
                         "__attribute__((section(\".modinfo\"))) char info[] = \"name=m\";\n" HOT;
    const char *kernel = build_source("kernel", X86_64,
                                      text("-O1 -static -mcmodel=kernel -fno-pic "
                                           "-Wl,--build-id=none,-Ttext=%s",
                                           hex(start)),
                                      marked);
    build_source("m.ko", X86_64, "-O1 -c", marked);
    for (int beyond = 1; beyond <= 7; beyond += 6) {
        struct recording *of_kernel = recording_new(), *of_module = recording_new();
        struct log log = clock_log(10);
        record_map(of_kernel, IN_KERNEL, start, 0x80000, start, "[kernel.kallsyms]_text");
        record_map(of_module, IN_KERNEL, start, 0x80000, 0, "/m.ko");
        log_map(&log, KERNEL, start, "kernel");
        for (int i = 0; i < 10; i++) {
            uint64_t address = i < beyond ? start + 0x70000 : address_of(kernel, "hot");
            record_hit(of_kernel, IN_KERNEL, address);
            record_hit(of_module, IN_KERNEL, address);
            log_sample(&log, 1, KERNEL_MODE, address);
        }
        const char *expected = beyond == 1 ? "- 1\nhot 9\n" : "- 3\n- 7\n";
        expect_text(own_rows(document("profio report -k %s %s", kernel, recording_save(of_kernel))),
                    expected);
        expect_text(own_rows(document("profio report -r $T %s", recording_save(of_module))),
                    expected);
        expect_text(own_rows(document("profio report -k %s %s", kernel, log_save(&log, "log"))),
                    expected);
    }
}

/* All warnings but the one that the log's short chains bring. */
static const char *doubts_on(const struct log *log, const char *options)
{
    return output("profio report --no-lines %s '%s' 2>&1 >/dev/null | sed '/lack callers/d'",
                  options, log_save(log, "log"));
}

/* As in an interpreter that keeps the addresses of its handlers where the frame pointer leads. */
Test(evidence, junk_callers_raise_no_doubt_where_every_sample_starts_an_instruction)
{
    need_library("capstone");
    const char *path = build_layers("program", X86_64, "");
    struct log log = clock_log(10);
    for (const struct listed_instruction *instruction = instruction_with(path, "outer", "");
         instruction->address < address_of(path, "outer") + 48; instruction++)
        log_sample(&log, 1, USER_MODE, instruction->address,
                   address_of(path, "hidden") + 1 + instruction->address % 4);
    expect_text(doubts_on(&log, text("-e '%s'", path)), "");
}

Test(evidence, a_saved_report_carries_the_doubt)
{
    expect_contains(output("profio report --trust-images --image tree='%s' " CAPTURES
                           "/process.pmclog",
                           rebuild_tree("-O0")),
                    "\nDo not trust the names in /usr/local/bin/tree:");
}

Test(evidence, without_chains_the_sampled_addresses_show_it)
{
    need_library("capstone");
    expect_text(report_on("no-callchain", ROOT "/usr/local/bin/tree").err, "");
    expect_failure(report_on("no-callchain", rebuild_tree("-O0")), 3,
                   "sampled addresses fall in the middle of an instruction");
}

/* A sample for each call that llvm-objdump shows, with its return address `error` bytes off. */
static const char *doubts_on_calls(const char *path, const char *const *mnemonics,
                                   unsigned skip_count, uint64_t error, uint32_t mode)
{
    struct log log = clock_log(10);
    size_t calls = 0;
    for (const struct listed_instruction *instruction = instructions_of(path); instruction->text;
         instruction++) {
        for (const char *const *mnemonic = mnemonics; *mnemonic; mnemonic++) {
            if (strncmp(instruction->text, *mnemonic, strlen(*mnemonic)) == 0 &&
                instruction[1].text && instruction[skip_count].text) {
                log_sample(&log, 1, mode, instruction->address,
                           instruction[skip_count].address + error);
                calls++;
            }
        }
    }
    cr_expect_geq(calls, 5, "%s", mnemonics[0]);
    return doubts_on(&log, text("-%c '%s'", mode == USER_MODE ? 'e' : 'k', path));
}

Test(evidence, calls_are_recognised_on_each_machine)
{
    const struct {
        const char *target, *mnemonics[3];
        unsigned instructions; /* from the call to its return address */
        uint64_t thumb_bit;
    } cases[] = {{X86_64, {"call"}, 1, 0},
                 {"i386-linux-gnu", {"call"}, 1, 0},
                 {MIPS, {"jal"}, 2, 0},
                 {"mips64el-linux-gnuabi64 -mno-abicalls", {"jal"}, 2, 0},
                 {"aarch64-linux-gnu", {"bl\t", "blr\t"}, 1, 0},
                 {"armv7-linux-gnueabihf", {"bl\t", "blx\t"}, 1, 0},
                 {"thumbv7-linux-gnueabihf -mthumb", {"bl\t", "blx\t"}, 1, 1},
                 {"riscv64-linux-gnu -mno-relax", {"jalr\t"}, 1, 0},
                 {"powerpc-linux-gnu", {"bl ", "bctrl"}, 1, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = build_layers("program", cases[i].target, "");
        expect_text(text("%s %s", cases[i].target,
                         doubts_on_calls(path, cases[i].mnemonics, cases[i].instructions,
                                         cases[i].thumb_bit, USER_MODE)),
                    text("%s ", cases[i].target));
        expect_contains(text("%s %s", cases[i].target,
                             doubts_on_calls(path, cases[i].mnemonics, cases[i].instructions,
                                             cases[i].thumb_bit - 4, USER_MODE)),
                        "follow no call instruction");
    }
}

/* As a walk through code without frame pointers gives them: a word that happens to lie in code, and
 * then nothing or another that does not. */
Test(evidence, junk_frames_raise_no_doubt)
{
    struct log log = clock_log(10);
    log_exec(&log, 1, 0, 0, "/usr/local/bin/tree");
    for (uint64_t i = 0; i < 10; i++) {
        log_sample(&log, 1, USER_MODE, 0x201220, 0x201211 + i);
        log_sample(&log, 1, USER_MODE, 0x201220, 0x201251 + i, 0x7fffdeadbeef, 0x201261);
        log_sample(&log, 1, USER_MODE, 0x201220, 0x201240, 0x201290);
        for (int j = 0; j < 5; j++)
            log_sample(&log, 1, USER_MODE, 0x201220);
    }
    expect_text(doubts_on(&log, "-r " ROOT), "");
}

Test(evidence, a_kernel_that_was_moved_or_rebuilt_is_warned_of)
{
    const char *path =
        build_layers("vmlinux", "aarch64-linux-gnu", "'-Wl,--defsym,_text=ADDR(.text)'");
    const char *const calls[] = {"bl\t", NULL};
    expect_text(doubts_on_calls(path, calls, 1, 0, KERNEL_MODE), "");
    expect_contains(doubts_on_calls(path, calls, 1, (uint64_t)-4, KERNEL_MODE),
                    "If KASLR moved it, give @ADDR or its kallsyms");
}

Test(evidence, another_class_or_byte_order_is_refused_with_both_values)
{
    struct log log = {.major = 10, .address_bytes = 4, .cpu_type = CPU_K8};
    log_start(&log);
    log_exec(&log, 1, 0, 0, "/usr/local/bin/tree");
    log_sample(&log, 1, USER_MODE, 0x201204);
    expect_text(log_rows(&log, "-r " ROOT, "function"), "-");
    expect_failure(shell("profio report --no-lines --strict -r " ROOT " \"$T/log\""), 3,
                   "is for 64-bit little-endian x86, but the capture is from 32-bit x86");
    expect_failure(shell("profio report --no-lines --strict -k " ROOT
                         "/usr/local/bin/tree32 " CAPTURES "/system.pmclog"),
                   3, "is for 32-bit little-endian x86, but the capture is from 64-bit x86");

    log = (struct log){.major = 10, .address_bytes = 4, .cpu_type = CPU_MIPS_24K};
    log_start(&log);
    log_sample(&log, 0, KERNEL_MODE, 0x80100010);
    expect_failure(shell("profio report --no-lines --strict -k " SYMBOLS "/mips32.elf '%s'",
                         log_save(&log, "log")),
                   3, "big-endian mips, but the capture is from 32-bit little-endian mips");
}
