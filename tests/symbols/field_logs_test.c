/* Oopses of real kernels under QEMU, and the backtraces of real programs. */
#include "tests/support/programs.h"

#define OOPS "tests/testdata/oops"

static const char *const machines[] = {"arm64", "arm", "mips"};

/* "function line", with the line that router.c marks for the function. */
static const char *marked(const char *function)
{
    return output("awk '/\\/\\* %s \\*\\// { printf \"%s %%d\", NR }' " OOPS "/router.c", function,
                  function);
}

static const char *filter(const char *machine, const char *kernel, const char *log)
{
    need_library("liblzma");
    return text("profio symbolize --module-dir " OOPS "/%s/%s --filter " OOPS "/%s/%s.log", machine,
                kernel, machine, log);
}

/* Each frame of the module must be at a marked line, or be the address of the work's function. */
static const char *module_frames(const char *command)
{
    json_t *frames = records("%s --format json", command), *frame;
    const char *names = "";
    size_t i;
    json_array_foreach(frames, i, frame)
    {
        const char *name = pick(frame, "function");
        if (strcmp(name, "-") == 0 || strcmp(pick(frame, "offset"), "0") == 0)
            continue;
        name = strcmp(name, "init_module") == 0 ? "start" : name;
        expect_text(text("%s %s", name, pick(frame, "line")), marked(name));
        names = strstr(names, name) ? names : text("%s %s", names, name);
    }
    return names;
}

#define FAULT " checksum parse forward router_receive poll_port"

/* On MIPS, a kernel with kallsyms cannot unwind past a function whose symbol it lacks. */
Test(field_logs, a_stripped_module_is_named_from_the_nearest_kept_symbol)
{
    need_library("libdw");
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        expect_text(module_frames(filter(machines[i], "kallsyms", "named")),
                    " check_port start" FAULT);
        expect_text(module_frames(filter(machines[i], "kallsyms", "stripped")),
                    i < 2 ? " check_port start" FAULT : " check_port start checksum parse");
    }
}

/* Until the kernel has random numbers it prints "(ptrval)", which may be another base in each
 * report. ARM's log has a true hash. */
Test(field_logs, a_module_is_placed_by_its_base_or_else_by_its_code)
{
    need_library("libdw");
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        expect_text(module_frames(filter(machines[i], "no-kallsyms", "based")),
                    " check_port" FAULT);
        expect_text(module_frames(filter(machines[i], "no-kallsyms", "hashed")),
                    i == 1 ? " check_port" FAULT : FAULT);
    }
    expect_contains(output("%s", filter("mips", "no-kallsyms", "based")),
                    "in the start-up code of");
    expect_contains(output("%s", filter("mips", "no-kallsyms", "hashed")),
                    "base of router is hashed");
}

Test(field_logs, three_calls_place_a_module_and_two_do_not)
{
    need_library("libdw");
    need_library("liblzma");
    const char *trace = "grep -F '[<' " OOPS "/mips/hashed.log | grep router@ | tail -n";
    const char *command = "profio symbolize --module-dir " OOPS "/mips/no-kallsyms --filter";
    expect_text(module_frames(text("%s 3 | %s", trace, command)),
                " forward router_receive poll_port");
    expect_text(module_frames(text("%s 2 | %s", trace, command)), "");
    output("xz -dc " OOPS "/mips/no-kallsyms/router.ko.xz >$T/router.ko");
    expect_text(
        module_frames(text("%s 1 | profio symbolize -e $T/router.ko@c000b000 --filter", trace)),
        " poll_port");
}

Test(field_logs, a_module_with_other_code_than_the_log_names_nothing)
{
    need_library("liblzma");
    output("sed 's/^\\(.*Code:\\).*/\\1 27bdffe0 afbf001c 0c001234 <afb10018> 1440fff3 "
           "24020001/' " OOPS "/mips/based.log >$T/log");
    struct result result =
        shell("profio symbolize --module-dir " OOPS "/mips/no-kallsyms --filter $T/log");
    expect_lacks(result.out, "=> checksum");
    expect_contains(result.err, "does not have the code that the log shows");
}

Test(field_logs, a_size_that_leads_to_no_symbol_is_another_build)
{
    need_library("liblzma");
    json_t *answers =
        records("echo 'router_idle+0x201c/0x20c4 [router]' | profio symbolize --format "
                "json --module-dir " OOPS "/mips/kallsyms --filter");
    expect_text(pick(answers, "function reason"), "- other-build");
}

Test(field_logs, a_line_with_only_an_address_is_a_frame)
{
    const char *map =
        "ffffffc008010000 T _text\nffffffc008036800 T work\nffffffc008036b00 T _etext\n";
    json_t *frames =
        records("profio symbolize --format json -k %s --filter " OOPS "/arm64/based.log",
                write_file("map", map, strlen(map)));
    expect_text(pick(where(frames, "function", "work"), "address"), "0xffffffc008036a34");
}

/* The expected instructions are objdump's. Each loads payload[2]. */
Test(field_logs, the_code_line_is_disassembled_with_its_fault_marked)
{
    need_library("capstone");
    const char *faults[] = {"-> 0xffffffc0001c1c1c  b9400840  ldr w0, [x2, #8]",
                            "-> 0xbf001c18  e5920008  ldr r0, [r2, #8]",
                            "-> 0xc000d01c  8c840008  lw $a0, 8($a0)"};
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        expect_text(
            output("profio symbolize --filter " OOPS "/%s/based.log | grep faulting", machines[i]),
            text("        %s  <- faulting instruction\n", faults[i]));
}

/* Read from its first byte, the line would show instructions that do not exist. */
Test(field_logs, x86_code_is_shown_from_where_it_is_certain)
{
    need_library("capstone");
    const char *log =
        "RIP: 0010:0xffffffff81000020\nCode: b8 01 00 00 00 00 00 00 90 90 90 90 90 90 "
        "90 55 48 89 e5 <48> 8b 07 5d c3 48 8b\n"
        "RIP: 0033:0x7f0000001002\nCode: 0f 05 <c3>\n";
    const char *shown = output("profio symbolize --filter %s | grep '^  ' | tr -s ' '",
                               write_file("log", log, strlen(log)));
    expect_text(shown, " 0xffffffff8100001b 90 nop\n 0xffffffff8100001c 55 pushq %rbp\n"
                       " 0xffffffff8100001d 48 89 e5 movq %rsp, %rbp\n"
                       " -> 0xffffffff81000020 48 8b 07 movq (%rdi), %rax <- faulting instruction\n"
                       " 0xffffffff81000023 5d popq %rbp\n 0xffffffff81000024 c3 retq\n"
                       " -> 0x7f0000001002 c3 retq\n");
}

#define BACKTRACE                                                                                  \
    "#include <execinfo.h>\n#include <stdio.h>\nvoid show(void) { void *b[3];\n"                   \
    "backtrace(b, 3);\nbacktrace_symbols_fd(b, 3, 1); char **s = backtrace_symbols(b, 3);\n"       \
    "for (int i = 0; i < 3; i++) printf(\"crash: %s\\n\", s[i]); }\n"                              \
    "static __attribute__((noinline)) int inner(void) {\nshow();\nreturn 0; }\n"                   \
    "int main(void) {\nreturn inner() * 2;\n}\n"

Test(field_logs, each_form_of_glibcs_backtrace_gives_the_lines_of_its_calls)
{
    need_library("libdw");
    need_program(X86_64 "-gcc");
    write_file("a.c", BACKTRACE, strlen(BACKTRACE));
    const char *flags[] = {"", "-no-pie", "-rdynamic"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        output("cd $T && cc -g %s a.c -o app && ./app >log", flags[i]);
        expect_text(pick(records("profio symbolize --format json -e $T/app --filter $T/log"),
                         "function line"),
                    "show 4; inner 8; main 11; show 4; inner 8; main 11");
        output("cd $T && cc -g -O1 %s a.c -o app", flags[i]);
        expect_text(pick(where(records("profio symbolize --format json -e $T/app --filter $T/log"),
                               "reason", "other-build"),
                         "function"),
                    "-; -; -; -; -; -");
    }
}

#define CRASH                                                                                      \
    "#include <execinfo.h>\n#include <signal.h>\n#include <stdlib.h>\n#include <unistd.h>\n"       \
    "void handle(int n) { void *b[3]; backtrace_symbols_fd(b, backtrace(b, 3), 1); _exit(!n); }\n" \
    "int main(void) { signal(SIGSEGV, handle);\nchar *p = getenv(\"NOT_SET\");\nreturn *p;\n}\n"

/* The fault lies right behind a call. The installed file is stripped, and its path has a blank. */
Test(field_logs, the_frame_that_a_signal_interrupted_has_its_own_line)
{
    need_library("libdw");
    need_program(X86_64 "-gcc");
    write_file("a.c", CRASH, strlen(CRASH));
    const char *flags[] = {"", "-static"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        output(
            "cd $T && mkdir -p 'my bin' && cc -g -O2 %s a.c -o app && strip -o 'my bin/app' app && "
            "\"$T/my bin/app\" >log",
            flags[i]);
        json_t *frames = records("profio symbolize --format json -e $T/app -r / --filter $T/log");
        cr_assert_eq(json_array_size(frames), 3);
        json_array_remove(frames, 1);
        expect_text(pick(frames, "function line"), "handle 5; main 8");
    }
}

Test(field_logs, a_functions_start_is_no_return_address_behind_a_nameless_frame)
{
    need_program(X86_64 "-gcc");
    const char *source =
        "void abort(void);\nvoid ends(void) { abort(); }\nint main(void) { return 0; }\n";
    write_file("a.c", source, strlen(source));
    output("cd $T && cc -no-pie a.c -o app");
    const char *cases[][2] = {{"+0x3c050", "-; main"}, {"abort+0xd3", "-; ends"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(pick(records("printf '/lib/libc.so.6(%s)[0x7f000003c050]\\n./app[%s]\\n' | "
                                 "profio symbolize --format json -e $T/app --filter",
                                 cases[i][0], hex(address_of(scratch("app"), "main"))),
                         "function"),
                    cases[i][1]);
}

/* ARM's backtrace() gives even addresses, and counts offsets from odd ones. */
Test(field_logs, a_backtrace_of_thumb_code_gives_the_lines_of_its_calls)
{
    need_library("libdw");
    need_program("arm-linux-gnueabihf-gcc");
    need_program("qemu-arm");
    write_file("a.c", BACKTRACE, strlen(BACKTRACE));
    const char *flags[] = {"", "-rdynamic"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        output("cd $T && arm-linux-gnueabihf-gcc -g -mthumb -funwind-tables %s a.c -o app && "
               "qemu-arm -L /usr/arm-linux-gnueabihf ./app | head -3 >log",
               flags[i]);
        json_t *frames = records("profio symbolize --format json -e $T/app --filter $T/log");
        expect_text(pick(frames, "function line"), "show 4; inner 8; main 11");
        cr_expect_eq(json_integer_value(at(frames, "0.offset")) % 2, 0);
    }
}

Test(field_logs, a_sanitizers_frames_are_resolved_in_their_own_files)
{
    need_library("libdw");
    need_program("clang");
    const char *source = "#include <stdlib.h>\nint inner(int *p) {\nreturn p[4];\n}\n"
                         "int main(void) {\nreturn inner(malloc(8));\n}\n";
    write_file("a.c", source, strlen(source));
    output("cd $T && mkdir 'my bin' && clang -g -fsanitize=address -Wl,--build-id a.c -o 'my "
           "bin/app' && "
           "{ ASAN_OPTIONS=symbolize=0 'my bin/app' 2>&1 | grep '#' | head -3 >log; }");
    const char *command = "profio symbolize --format json --filter";
    expect_text(pick(records("head -2 $T/log | %s", command), "function line"), "inner 3; main 6");
    /* With no build id, a file of this machine proves nothing, and the program is not libc. */
    expect_text(pick(records("sed 's/ (BuildId.*//' $T/log | %s -e \"$T/my bin/app\"", command),
                     "function reason"),
                "inner -; main -; - no-image");
    output("cd $T && clang -g -O1 -Wl,--build-id a.c -o 'my bin/app'");
    expect_text(pick(records("head -1 $T/log | %s", command), "reason"), "other-build");
    expect_text(
        pick(records("sed -n '2s/ (BuildId.*//p' $T/log | %s -e \"$T/my bin/app\"", command),
             "function"),
        "-");
    expect_text(output("echo \"Location is global 'g' at 0x10 (my-app+0x10)\" | %s", command), "");
}
