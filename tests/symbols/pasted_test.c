/* Addresses as people paste them, and whole logs. */
#include <profio/symbolizer.h>

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/programs.h"

#define MAP                                                                                        \
    "ffffffff81000000 T _text\nffffffff81000100 T alpha\nffffffff81000180 T beta\n"                \
    "ffffffff81000200 t twin\nffffffff81000240 t twin\nffffffff81000260 t twin\n"                  \
    "ffffffff81000280 T omega\nffffffff81000300 T _etext\n"

static const char *ask(const char *input, const char *options)
{
    write_file("map", MAP, strlen(MAP));
    return text("profio symbolize -k \"$T/map\" %s <'%s'", options,
                write_file("input", input, strlen(input)));
}

static const char *frames(const char *input, const char *options)
{
    return pick(records("%s", ask(input, options)), "function offset");
}

Test(pasted, every_spelling_of_an_address_is_one_answer)
{
    const char *lines[] = {"ffffffff8100011c",
                           "0xFFFFFFFF8100011C",
                           "  0Xffffffff8100011c:\r",
                           "[<ffffffff8100011c>]",
                           "\"0xffffffff8100011c\",",
                           "alpha+0x1c",
                           "alpha+0x1c/0x80",
                           "alpha+28/128",
                           "<alpha+28>",
                           "Trace; 8100011c <alpha+1c/80>",
                           ">>EIP; ffffffff8100011c <alpha+1c/80>",
                           " ? alpha+0x1c/0x80",
                           "[<ffffffff8100011c>] alpha+0x1c/0x80",
                           "[   12.500000]  [<ffffffff8100011c>] ? alpha+0x1c/0x80",
                           "[   12.500000] ffffffff8100011c",
                           "10:00:05.123 ffffffff8100011c",
                           "RIP: 0010:alpha+0x1c/0x80",
                           "RIP: 0010:[<ffffffff8100011c>]  [<ffffffff8100011c>] alpha+0x1c/0x80",
                           "#3 0xffffffff8100011c at alpha+0x1c",
                           "alpha() at alpha+0x1c/frame 0xfffffe00003a1b20",
                           "instruction pointer     = 0x20:0xffffffff8100011c",
                           "\357\273\277alpha+0X1C"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        expect_text(text("%s: %s", lines[i],
                         pick(records("%s", ask(lines[i], "")), "address function offset")),
                    text("%s: 0xffffffff8100011c alpha 28", lines[i]));
    expect_text(
        frames("ffffffff81000100, beta+0x4\nomega\n[<ffffffff81000101>] [<ffffffff81000181>]\n",
               ""),
        "alpha 0; beta 4; omega 0; alpha 1; beta 1");
}

Test(pasted, powerpc64_names_its_code_with_a_dot)
{
    expect_text(pick(records("profio symbolize -e " SYMBOLS "/descriptors-module.elf .second+0x8"),
                     "function offset"),
                "second 8");
}

Test(pasted, the_end_of_a_function_is_a_return_address)
{
    expect_text(frames("alpha+0x80/0x80\nalpha+0x80\n", ""), "alpha 128; beta 0");
}

Test(pasted, what_has_no_one_answer_says_why)
{
    const char *cases[][2] = {
        {"twin+0x4/0x40", "0xffffffff81000204 -"},
        {"[<ffffffffa1000264>] twin+0x4/0x20", "0xffffffffa1000264 -"},
        {"twin+0x4/0x20", "- ambiguous-symbol"},
        {"alpha+0x4/0x90", "- other-build"},
        {"#1 0xffffffff81000114 at alpha+0x4", "0xffffffff81000114 other-build"},
        {"alpha+0x90", "- no-function"},
        {"gamma+0x4", "- unknown-symbol"},
        {"alpha+0x4/0x80 [ext4]", "- no-image"},
        {"1000", "0x1000 no-image"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(pick(records("%s", ask(cases[i][0], "")), "address reason"), cases[i][1]);
}

static void expect_line(int fd, const char *part)
{
    char line[512] = "";
    for (size_t length = 0; length + 1 < sizeof line && !strstr(line, part); length++) {
        cr_assert_eq(poll(&(struct pollfd){fd, POLLIN, 0}, 1, 60000), 1, "no '%s' after '%s'", part,
                     line);
        cr_assert_eq(read(fd, line + length, 1), 1);
    }
    expect_contains(line, part);
}

static void converse(const char *options, const char *const (*turns)[2], size_t count)
{
    int questions[2], answers[2];
    write_file("map", MAP, strlen(MAP));
    cr_assert(pipe(questions) == 0 && pipe(answers) == 0);
    pid_t child = fork();
    if (child == 0) {
        close(questions[1]);
        _exit(shell("profio symbolize -k \"$T/map\" %s </dev/fd/%d >/dev/fd/%d", options,
                    questions[0], answers[1])
                  .status > 1);
    }
    for (size_t i = 0; i < count; i++) {
        cr_assert_gt(write(questions[1], turns[i][0], strlen(turns[i][0])), 0);
        expect_line(answers[0], turns[i][1]);
    }
    close(questions[1]);
    int status;
    cr_expect(waitpid(child, &status, 0) == child && status == 0);
}

Test(pasted, each_line_is_answered_while_the_pipe_stays_open)
{
    const char *const turns[][2] = {{"ffffffff81000101\n", "alpha+0x1"},
                                    {"what?\n", "not a hex address"},
                                    {"beta+0x2\n", "beta+0x2"}};
    converse("", turns, COUNT_OF(turns));
    converse("--format json", (const char *const[][2]){{"beta+0x2\n", "\"offset\": 2,"}}, 1);
    converse("--filter",
             (const char *const[][2]){{"boot\n", "boot\n"}, {" beta+0x2/0x80\n", "=> beta+0x2\n"}},
             2);
}

Test(log, is_repeated_byte_for_byte_with_its_frames_beneath)
{
    const char *log = "\033[0mOops \xff UTC+1\r\nRAX: ffffffff81000104 RBX: 0\r\n\r\nRIP: "
                      "0010:alpha+0x4/0x80\r\nRIP: 0033:0x47b7a0\n gamma+0x4/0x8\n beta+0x80/0x80";
    expect_text(output("%s", ask(log, "--filter")),
                "\033[0mOops \xff UTC+1\r\nRAX: ffffffff81000104 RBX: 0\r\n\r\nRIP: "
                "0010:alpha+0x4/0x80\r\n        => alpha+0x4\nRIP: 0033:0x47b7a0\n"
                " gamma+0x4/0x8\n        => [unresolved]: no image has a function gamma\n "
                "beta+0x80/0x80\n        => beta+0x80\n");
    expect_text(pick(records("%s", ask(log, "--filter")), "log_line input"),
                "4 0010:alpha+0x4/0x80; 6 gamma+0x4/0x8; 7 beta+0x80/0x80");
    expect_text(pick(records("(printf '\\377\\376'; echo 'pc : beta+0x4/0x80' | iconv -t UTF-16LE) "
                             ">\"$T/wide\"; profio symbolize -k \"$T/map\" --filter \"$T/wide\""),
                     "function"),
                "beta");
}

/* 0x...180 starts beta, so as a return address it is alpha's. */
Test(log, only_return_addresses_are_looked_up_in_the_call)
{
    const char *cases[][2] = {
        {"epc   : ffffffff81000180\nra    : ffffffff81000280\n", "beta 0; twin 32"},
        {"PC is at 0xffffffff81000180\nCall trace:\n[<ffffffff81000180>]\n[<ffffffff81000280>]\n",
         "beta 0; beta 0; twin 32"},
        {"pc : [<ffffffff81000180>]\nsp : 00000000  ip : ffffffff81000104\n[<ffffffff81000180>] "
         "(beta)\n",
         "beta 0; beta 0"},
        {"--- interrupt: 300 at alpha+0x80\n", "beta 0"},
        {"Stopped at      alpha+0x80:\n", "beta 0"},
        {" alpha+0x80 (P)\n", "beta 0"},
        {"[<ffffffff81000180>] (alpha) from [<ffffffff81000184>] (beta+0x4/0x80)\n",
         "alpha 128; beta 4"},
        {"--- trap 0xc, rip = 0xffffffff81000180, rsp = 0xffffffff81000104 ---\n#2 "
         "0xffffffff81000280 at ?\?+0\n",
         "beta 0; twin 32"},
        {"NIP [ffffffff81000104] alpha+0x4/0x80\n[c0000000fe6f3b50] [ffffffff81000180] "
         "alpha+0x80/0x80 (unreliable)\n",
         "alpha 4; alpha 128"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(frames(cases[i][0], "--filter"), cases[i][1]);
}

Test(log, bare_addresses_take_the_slide_of_their_own_boot)
{
    expect_text(
        frames("[<ffffffff81200104>]\nKernel Offset: 0x200000 from 0xffffffff81000000 (relocation "
               "range: 0-0)\n"
               "Linux version 6.1\n[<ffffffff81000184>]\n[<ffffffff81200104>]\nKernel Offset: "
               "disabled\n"
               "Linux version 6.1\n[<ffffffff85000284>] omega+0x4/0x80\n[<ffffffff85000104>]\n",
               "--filter"),
        "alpha 4; beta 4; - -; omega 4; alpha 4");
}

Test(log, levels_colours_and_tabs_hide_neither_a_frame_nor_the_slide)
{
    const char *prefixes[] = {"<4>", "4,1,1234567,-;", "\033[32m[ 1.5] \033[0m\033[1m"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        expect_text(frames(text("%sepc   : "
                                "ffffffff81200104\033[0m\n%s[<ffffffff81200184>]\n%sKernel\tOffset:"
                                "\t0x200000\033[0m\n",
                                prefixes[i], prefixes[i], prefixes[i]),
                           "--filter"),
                    "alpha 4; beta 4");
}

Test(log, upper_case_keeps_the_slide)
{
    expect_text(frames("[<FFFFFFFF81200104>]\nKERNEL OFFSET: 0X200000 FROM 0XFFFFFFFF81000000\n",
                       "--filter"),
                "alpha 4");
}

Test(log, a_panic_with_no_slide_does_not_keep_the_one_before)
{
    expect_text(frames("[<ffffffff81200104>]\nKernel Offset: 0x200000 from "
                       "0xffffffff81000000\n[<ffffffff81000184>]\nKernel Offset: disabled\n",
                       "--filter"),
                "alpha 4; beta 4");
}

Test(log, a_call_with_no_delay_slot_gets_its_own_line)
{
    need_library("libdw");
    const char *source = ".set noreorder\n.file 1 \"f.c\"\n.type f,@function\nf: .loc 1 10\naddiu "
                         "$2, $2, 1\n.loc 1 20\nbalc f\n.loc 1 30\njrc $31\n.size f, .-f\n";
    write_file("f.s", source, strlen(source));
    output("cd \"$T\"; %s -mips32r6 -g -c f.s -o f.o", mips_compiler());
    expect_text(pick(records("%s", ask(" f+0x8/0xc\n", "--filter -e \"$T/f.o\"")), "function line"),
                "f 20");
}

Test(log, a_jump_to_0_is_in_no_module)
{
    expect_text(
        frames("RIP: 0010:0x0\n[<00000004>]\n", "--filter -e " ROOT "/boot/modules/spin.ko"),
        "- -");
}

Test(log, of_another_build_is_warned_of_once)
{
    struct result result =
        shell("%s", ask(" alpha+0x4/0x70\n beta+0x4/0x70\n", "--filter --strict"));
    expect_text(result.err, text("profio: refused by --strict: the log is from another build: "
                                 "alpha has 0x80 bytes in %s, and not 0x70\n",
                                 scratch("./map")));
    cr_expect_eq(result.status, 3);
}

Test(log, a_modules_frame_gets_the_line_of_its_call_and_the_counter_its_own)
{
    need_library("libdw");
    const char *module = build_layers("demo.ko", X86_64, "-c -DMODULE ");
    const struct listed_instruction *call = instruction_with(module, "report", "call");
    uint64_t offset = call[1].address - address_of(module, "report");
    const char *log =
        text(" report+%s [demo]\nRIP: 0010:report+%s [demo]\n", hex(offset), hex(offset));
    expect_text(pick(records("%s", ask(log, "--filter --module-dir \"$T\"")), "function line"),
                "report 62; report 63");
}

Test(pasted, the_library_reads_a_line_of_a_log_with_the_slide_that_follows_it)
{
    const char *files[] = {write_file("map", MAP, strlen(MAP)), NULL};
    const char log[] = " [<ffffffff82000110>]\nKernel Offset: 0x1000000 from 0xffffffff81000000\n";
    struct profio_image_options options = {.size = sizeof options, .kernel_files = files};
    struct profio_symbolizer *symbolizer;
    const struct profio_symbol *symbol;
    size_t size = strlen(log);
    cr_assert_eq(profio_symbolizer_open(&options, &symbolizer, NULL), PROFIO_OK);
    cr_assert_eq(profio_symbolizer_read_log(symbolizer, log, size, 0, strcspn(log, "\n"), NULL),
                 PROFIO_OK);
    cr_assert_eq(profio_symbolizer_next(symbolizer, &symbol, NULL), PROFIO_OK);
    expect_text(symbol->function, "alpha");
    cr_expect_eq(profio_symbolizer_next(symbolizer, &symbol, NULL), PROFIO_END);
    cr_expect_eq(profio_symbolizer_read_log(symbolizer, log, size, 1, size, NULL),
                 PROFIO_ERROR_ARGUMENT);
    profio_symbolizer_close(symbolizer);
}
