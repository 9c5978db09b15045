#include "tests/support/log_builder.h"
#include "tests/support/programs.h"

#define BUILD_ID "-Wl,--build-id=0xabcdef0123"
#define FOUND "hidden layers.c"
#define NOT_FOUND "- -"

/* Makes $T/root/bin/demo, stripped, and $T/debug. */
static void split(const char *flags)
{
    need_library("libdw");
    build_layers_here("whole", flags);
    output("cd \"$T\"; rm -rf root dir; mkdir -p root/bin dir; objcopy --only-keep-debug whole "
           "debug; strip whole -o root/bin/demo");
}

static struct result ask(const char *options)
{
    return shell("cd \"$T\"; profio symbolize --format json %s %s", options,
                 hex(address_of(scratch("whole"), "hidden")));
}

static const char *answer(const char *options)
{
    json_t *symbol = at(json_lines(ask(options).out), "0");
    const char *file = strrchr(pick(symbol, "file"), '/');
    return text("%s %s", pick(symbol, "function"), file ? file + 1 : "-");
}

static void expect_found_at(const char *place, const char *options)
{
    expect_text(answer(options), NOT_FOUND);
    output("cd \"$T\"; mkdir -p \"$(dirname %s)\"; cp debug %s", place, place);
    expect_text(answer(options), FOUND);
    output("rm \"$T/%s\"", place);
}

Test(debug_file, is_found_by_build_id)
{
    split("-static " BUILD_ID);
    expect_found_at("dir/.build-id/ab/cdef0123.debug", "-e root/bin/demo --debug-dir dir/");
    expect_found_at("dir/abcdef0123/debuginfo", "-e root/bin/demo --debug-dir dir");
    expect_found_at("root/usr/lib/debug/.build-id/ab/cdef0123.debug", "-e root/bin/demo -r root");
}

Test(debug_file, is_found_by_link_and_checked_by_crc)
{
    split("-static -Wl,--build-id=none");
    output("cd \"$T\"; objcopy --add-gnu-debuglink=debug root/bin/demo");
    expect_found_at("root/bin/debug", "-e root/bin/demo");
    expect_found_at("root/bin/.debug/debug", "-e root/bin/demo");
    expect_found_at("root/usr/lib/debug/bin/debug", "-e root/bin/demo -r root");
    expect_found_at("dir/debug", "-e root/bin/demo --debug-dir dir");
    output("cd \"$T\"; (cat debug; echo) >root/bin/debug");
    expect_text(answer("-e root/bin/demo"), NOT_FOUND);
    expect_failure(ask("--strict -e root/bin/demo"), 3, "debug has the CRC ");
}

Test(debug_file, is_found_by_its_path)
{
    split("-static " BUILD_ID);
    expect_found_at("root/usr/lib/debug/bin/demo.debug", "-e root/bin/demo -r root");
    expect_found_at("root/usr/lib/debug/bin/demo", "-e root/bin/demo -r root");
    expect_found_at("dir/bin/demo", "-e root/bin/demo --debug-dir dir");
    expect_found_at("root/bin/demo.debug", "-e root/bin/demo");
}

Test(debug_file, of_another_build_is_refused_with_both_ids_and_the_search_goes_on)
{
    split("-static " BUILD_ID);
    build_layers_here("root/bin/demo.debug", "-static -Wl,--build-id=0x99999999");
    expect_text(answer("-e root/bin/demo"), NOT_FOUND);
    expect_failure(ask("--strict -e root/bin/demo"), 3,
                   "demo.debug has the build id 99999999, but root/bin/demo has abcdef0123");
    output("cp \"$T/debug\" \"$T/dir/demo\"");
    expect_text(answer("--strict -e root/bin/demo --debug-dir dir"), FOUND);
}

Test(debug_file, with_no_id_or_link_needs_the_same_code_sections)
{
    split("-static -Wl,--build-id=none");
    expect_found_at("dir/demo.debug", "-e root/bin/demo --debug-dir dir");
    build_layers_here("dir/demo.debug", "-static -Wl,--build-id=none -DCHANGED");
    expect_failure(ask("--strict -e root/bin/demo --debug-dir dir"), 3, "has other code sections");
}

Test(debug_file, a_link_out_of_the_sysroot_is_not_followed)
{
    split("-static " BUILD_ID);
    output("ln -s \"$T/debug\" \"$T/root/bin/demo.debug\"");
    expect_text(answer("-e root/bin/demo -r root"), NOT_FOUND);
}

Test(debug_file, a_dangling_link_leaves_the_files_own_symbols)
{
    split("-static");
    output("cd \"$T\"; objcopy --strip-debug --add-gnu-debuglink=debug whole root/bin/demo");
    expect_text(answer("--strict -e root/bin/demo"), "hidden -");
}

Test(debug_file, of_a_prelinked_library_is_shifted)
{
    const char *flags = "-shared -fPIC " BUILD_ID;
    split(flags);
    build_layers_here("whole", text("%s -Wl,-Ttext-segment=0x30000000", flags));
    output("cd \"$T\"; strip whole -o root/bin/demo");
    cr_assert_gt(address_of(scratch("whole"), "hidden"), 0x30000000);
    expect_found_at("root/bin/demo.debug", "-e root/bin/demo");
}

Test(debug_file, mini_debug_info_names_local_functions)
{
    need_program("xz");
    split("-shared -fPIC");
    output(
        "cd \"$T\"; objcopy -S --keep-symbol=hidden debug mini; xz mini; objcopy --add-section "
        ".gnu_debugdata=mini.xz root/bin/demo packed;"
        "head -c 100 mini.xz >cut; objcopy --add-section .gnu_debugdata=cut root/bin/demo damaged");
    expect_contains(ask("-e root/bin/demo").out, "the file is stripped; give its debug file");
    expect_contains(ask("-e damaged").err, "its symbols cannot be read: .gnu_debugdata: ");
    if (has_library("liblzma"))
        expect_text(answer("--strict -e packed"), "hidden -");
    else
        expect_contains(ask("-e packed").err, "built without liblzma");
}

Test(debug_file, with_the_captures_build_id_stands_in_for_a_missing_image)
{
    build_layers("vmlinux", MIPS, "-mno-abicalls -Wl,-Ttext=0x80104b60,--build-id=0x0123abcd");
    output("cd \"$T\"; mkdir -p dir/.build-id/01; llvm-objcopy --only-keep-debug vmlinux "
           "dir/.build-id/01/23abcd.debug");
    json_t *kernel = only(at(document("profio info --debug-dir \"$T/dir\" "
                                      "tests/testdata/container/version-1/sb1250-drain.pfc"),
                             "images"),
                          "image", "kernel");
    expect_text(pick(kernel, "status symbols"), "found full");
    expect_contains(pick(kernel, "missing"), "code");
}

Test(debug_file, serves_a_report_and_info_tells_the_search)
{
    split("-static " BUILD_ID);
    struct log log = clock_log(10);
    log_exec(&log, 1, 0, 0, "/bin/demo");
    log_sample(&log, 1, USER_MODE, address_of(scratch("whole"), "hidden"));
    log_save(&log, "log");
    const char *info = "cd \"$T\"; profio info --images -r root log";
    expect_contains(output("%s", info),
                    "    Tried:   root/usr/lib/debug/.build-id/ab/cdef0123.debug\n");
    expect_contains(output("%s", info),
                    "    Missing: the names of local functions, source lines\n");
    expect_text(pick(at(document("%s", info), "images"),
                     "samples unresolved symbols file_build_id missing"),
                "1 1 none abcdef0123 [\"symbols\",\"lines\"]");
    output(
        "cd \"$T\"; mkdir -p root/usr/lib/debug/bin; cp debug root/usr/lib/debug/bin/demo.debug");
    expect_text(log_rows(&log, "--strict -r \"$T/root\"", "function line"), "hidden 16");
    expect_text(pick(at(document("%s", info), "images"), "unresolved debug_file missing"),
                "0 root/usr/lib/debug/bin/demo.debug []");
    expect_lacks(output("%s", info), "Events");
}
