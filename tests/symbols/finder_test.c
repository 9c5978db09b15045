#include "tests/support/log_builder.h"

#define TREE ROOT "/usr/local/bin/tree"
#define MODULE ROOT "/boot/modules/spin.ko"

static const char *name_in(const char *path, const char *options)
{
    struct log log = clock_log(10);
    log_exec(&log, 1, 0, 0, path);
    log_sample(&log, 1, USER_MODE, 0x201204);
    return log_rows(&log, options, "function");
}

Test(finder, a_host_file_is_used_only_on_request)
{
    const char *path = realpath(TREE, allocate(4096));
    expect_text(name_in(path, ""), "-");
    expect_text(name_in(path, "-r \"$T\""), "-");
    expect_text(name_in(path, "-r /"), "leaf");
}

Test(finder, paths_and_links_stay_inside_the_sysroot)
{
    output("mkdir -p \"$T/root/bin\" \"$T/root/opt\"; cp " TREE " \"$T/root/opt/inside\"; cp " TREE
           " \"$T/outside\";"
           "cd \"$T/root\"; ln -s /opt/inside bin/absolute; ln -s ../opt bin/folder; ln -s loop "
           "bin/loop;"
           "ln -s ../../outside bin/up; ln -s \"$T/outside\" bin/host; mkfifo bin/fifo");
    const char *cases[][2] = {{"/bin/absolute", "leaf"},
                              {"/bin/folder/./inside", "leaf"},
                              {"/../../opt//inside", "leaf"},
                              {"/../outside", "-"},
                              {"/bin/up", "-"},
                              {"/bin/host", "-"},
                              {"/bin/loop", "-"},
                              {"/bin/fifo", "-"},
                              {"/bin", "-"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(name_in(cases[i][0], "-r \"$T/root/\""), cases[i][1]);
}

Test(finder, an_image_is_given_by_path_or_base_name)
{
    expect_text(name_in("/bin/demo", "--image /bin/demo=" TREE), "leaf");
    expect_text(name_in("/bin/demo", "--image demo=" TREE), "leaf");
    expect_text(name_in("/bin/demo", "--image demo=" MODULE " --image /bin/demo=" TREE), "leaf");
    expect_text(name_in("/bin/tree", "-e " TREE), "leaf");
    expect_text(name_in("/bin/demo", "-e " TREE), "-");
    expect_contains(shell("profio report --image dmeo=" TREE " \"$T/log\"").err,
                    "was not used for 'dmeo'");
}

Test(finder, bare_module_names_are_sought_in_each_place)
{
    struct log log = clock_log(9);
    log_map(&log, KERNEL, 0xffffffff81000000, "kernel");
    log_map(&log, KERNEL, 0xffffffff82000000, "spin.ko");
    log_sample(&log, 0, KERNEL_MODE, 0xffffffff82000104, 0xffffffff81000210);
    output("mkdir -p \"$T/boot\" \"$T/modules/a/b\"; cp " MODULE " \"$T/boot\"; cp " MODULE
           " \"$T/modules/a/b\";"
           "cp " SYMBOLS "/System.map \"$T/boot/kernel\"");
    expect_text(log_rows(&log, "-k \"$T/boot/kernel\"", "function image"),
                "spin_cold spin.ko; helper kernel");
    expect_text(log_rows(&log, "-k \"$T/boot\"", "function"), "spin_cold; helper");
    expect_text(log_rows(&log, "--module-dir \"$T/modules\"", "function"), "spin_cold; -");
    expect_text(log_rows(&log, "-r " ROOT, "function"), "spin_cold; -");
    expect_text(pick(at(document("profio info -r " ROOT " \"$T/log\""), "images"),
                     "image status file tried"),
                "spin.ko found " MODULE " [\"" ROOT
                "/boot/kernel/spin.ko\"]; kernel missing - [\"" ROOT "/boot/kernel/kernel\",\"" ROOT
                "/boot/vmlinux\",\"" ROOT "/vmlinux\"]");
}

Test(finder, a_bad_file_is_an_error_if_named_and_a_warning_if_found)
{
    output("mkdir -p \"$T/root/bin\"; head -c 100 " TREE " >\"$T/root/bin/demo\"");
    expect_text(name_in("/bin/demo", "-r \"$T/root\""), "-");
    expect_failure(shell("profio report --strict -r \"$T/root\" \"$T/log\""), 3,
                   "demo: cut or damaged ELF file");
    expect_failure(shell("profio report --image \"demo=$T/root/bin/demo\" \"$T/log\""), 1,
                   "cut or damaged ELF file");
    expect_failure(shell("profio report -k \"$T/absent\" \"$T/log\""), 1, "absent: cannot open");
    expect_failure(shell("profio report -r \"$T/absent\" \"$T/log\""), 1, "absent: cannot search");
}
