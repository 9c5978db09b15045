/* A small stand-in for vmlinux, a module, and the kallsyms that a slid kernel would give. */
#include <inttypes.h>

#include "tests/support/log_builder.h"
#include "tests/support/programs.h"

#define KERNEL_FLAGS                                                                               \
    "-mcmodel=kernel -Wl,-Ttext=0xffffffff81000000 '-Wl,--defsym,_text=ADDR(.text)'"
#define SLIDE 0x17200000u
#define MODULE_TEXT 0xffffffffc0559000u
#define MODULE_INIT 0xffffffffc0585000u

static const char *build_kernel(const char *name, const char *flags)
{
    return build_layers(name, X86_64, text(KERNEL_FLAGS " %s", flags));
}

static const char *listing_of(const char *kernel)
{
    const char *lines = "";
    for (const struct listed_symbol *symbol = symbols_of(kernel); symbol->name; symbol++)
        lines = text("%s%016" PRIx64 " %c %s\n", lines, symbol->address + SLIDE, symbol->type,
                     symbol->name);
    return lines;
}

static void write_kallsyms(const char *lines)
{
    write_file("kallsyms", lines, strlen(lines));
}

static const char *names(const char *options, uint64_t address)
{
    return pick(records("cd \"$T\"; profio symbolize %s %s", options, hex(address)),
                "function offset");
}

Test(kernel, the_slide_comes_from_an_address_or_from_a_kallsyms_in_any_option)
{
    const char *kernel = build_kernel("vmlinux", "");
    write_kallsyms(listing_of(kernel));
    uint64_t address = address_of(kernel, "outer") + SLIDE + 2;
    const char *options[] = {"-k vmlinux@ffffffff98200000",    "-k vmlinux@+17200000",
                             "-k vmlinux -k kallsyms",         "-k kallsyms -k .",
                             "-k vmlinux --kallsyms kallsyms", "-e vmlinux -k kallsyms",
                             "-e kallsyms -e vmlinux"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        json_t *symbol =
            records("cd \"$T\"; profio symbolize --strict %s %s", options[i], hex(address));
        expect_text(pick(symbol, "function offset"), "outer 2");
        expect_contains(pick(symbol, "image"), "vmlinux");
    }
    expect_contains(output("profio symbolize -k '%s' %s", kernel, hex(address)),
                    "[unresolved]: no image covers it; a moved kernel needs @ADDR or its kallsyms");
    expect_failure(shell("cd \"$T\"; profio symbolize -k vmlinux@+200000 -k kallsyms 0"), 1,
                   "the slide 0x200000, but kallsyms gives 0x17200000");
}

Test(kernel, a_kallsyms_of_another_build_is_refused)
{
    build_kernel("vmlinux", "");
    write_kallsyms(listing_of(build_kernel("other", "-DCHANGED")));
    expect_failure(shell("cd \"$T\"; profio symbolize -k vmlinux -k kallsyms 0"), 1,
                   "vmlinux and kallsyms are of different builds: ");
}

Test(kernel, a_kallsyms_of_zeros_is_refused_and_its_samples_still_count_as_the_kernels)
{
    const char *kernel = build_kernel("vmlinux", "");
    write_kallsyms("0000000000000000 T _text\n0000000000000000 T outer\n");
    struct log log = clock_log(10);
    log_sample(&log, 0, KERNEL_MODE, address_of(kernel, "outer"));
    const char *options[] = {"-k \"$T/kallsyms\"", "-k \"$T/vmlinux\" -k \"$T/kallsyms\""};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        expect_text(log_rows(&log, options[i], "function image self_samples"), "- kernel 1");
        expect_failure(shell("profio report --strict %s \"$T/log\"", options[i]), 3,
                       "every address is 0; copy /proc/kallsyms as root");
        expect_failure(shell("profio symbolize %s 0", options[i]), 1, "kptr_restrict");
    }
}

Test(kernel, boot_images_are_refused_with_the_remedy)
{
    const struct {
        size_t offset;
        const char *magic, *kind;
    } cases[] = {{0x202, "HdrS", "a bzImage"},
                 {0x24, "\x18\x28\x6f\x01", "a zImage"},
                 {0x38, "ARMd", "an arm64 boot image"},
                 {0, "\x27\x05\x19\x56", "a uImage"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint8_t *bytes = allocate(1024);
        memcpy(bytes + cases[i].offset, cases[i].magic, 4);
        expect_failure(
            shell("profio report -k '%s' " CAPTURES "/system.pmclog",
                  write_file("vmlinuz", bytes, 1024)),
            1, text("vmlinuz: it is %s, which has no symbols; give the vmlinux", cases[i].kind));
    }
}

/* Linux leaves .init.text out of the block, and aligns the next section to its 16 bytes. */
static uint64_t cold_address(const char *module)
{
    return MODULE_TEXT + ((section_of(module, ".text").size + 15) & ~(uint64_t)15);
}

Test(kernel, a_linux_modules_code_comes_first_and_its_start_up_code_is_elsewhere)
{
    const char *module = build_layers("demo.ko", X86_64, "-c -DMODULE");
    const char *options = "-e demo.ko@ffffffffc0559000";
    expect_text(names(options, MODULE_TEXT + address_of(module, "outer") + 1), "outer 1");
    expect_text(names(options, cold_address(module) + 1), "rarely 1");
    expect_text(
        names(options, cold_address(module) + section_of(module, ".text.unlikely").size + 0x11),
        "- -");
}

static const char *walk_through(const char *module, const char *function)
{
    return output("seq 0 2 90 | sed 's/^/%s+/' | profio symbolize --strict -e \"$T/%s\" | sed 's/ "
                  "(.*ko)//; s/ in [^ ]*ko//'",
                  function, module);
}

/* Each function is in a section of its own, and so at 0 until it is relocated. */
Test(kernel, a_modules_dwarf_is_relocated_on_each_machine)
{
    need_library("libdw");
    const char *targets[] = {X86_64,
                             "i386-linux-gnu",
                             "aarch64-linux-gnu",
                             "armv7-linux-gnueabihf",
                             MIPS,
                             "mips64el-linux-gnuabi64",
                             "powerpc-linux-gnu",
                             "powerpc64le-linux-gnu",
                             "riscv64-linux-gnu",
                             "s390x-linux-gnu"};
    const char *places[][2] = {
        {"outer", "layers.h:8"}, {"set_up", "layers.c:33"}, {"rarely", "layers.c:39"}};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        build_layers("demo.ko", targets[i], "-c -DMODULE -gz");
        output("cd \"$T\"; llvm-objcopy --only-keep-debug demo.ko bare.ko.debug; llvm-objcopy "
               "--strip-debug --add-gnu-debuglink=bare.ko.debug demo.ko bare.ko");
        for (size_t j = 0; j < COUNT_OF(places); j++) {
            const char *answers = walk_through("demo.ko", places[j][0]);
            expect_contains(text("%s %s", targets[i], answers), places[j][1]);
            expect_lacks(answers, places[(j + 1) % 3][1]);
            expect_text(walk_through("bare.ko", places[j][0]), answers);
        }
    }
}

/* Leaves vmlinux, kallsyms and tree/kernel/demo-a.ko, whose sections lie far apart. */
static const char *boot_with_module(void)
{
    const char *kernel = build_kernel("vmlinux", "");
    output("mkdir -p \"$T/tree/kernel\"");
    const char *module = build_layers("tree/kernel/demo-a.ko", X86_64, "-c -DMODULE");
    write_kallsyms(text("%s%" PRIx64 " t outer\t[demo_a]\n%" PRIx64 " t report\t[demo_a]\n%" PRIx64
                        " t set_up\t[demo_a]\nffffffffc0700000 t prog\t[bpf]\n",
                        listing_of(kernel), MODULE_TEXT + address_of(module, "outer"),
                        MODULE_TEXT + address_of(module, "report"), MODULE_INIT));
    return module;
}

Test(kernel, a_kallsyms_places_each_section_of_a_module_packed_or_not)
{
    need_library("libdw");
    const char *module = boot_with_module();
    const char *ask = text("cd \"$T\"; profio symbolize --strict -k vmlinux -k kallsyms "
                           "--module-dir tree %s %s ffffffffc0700004",
                           hex(MODULE_TEXT + address_of(module, "hidden")), hex(MODULE_INIT));
    const char *packers[][2] = {
        {"true", ""}, {"gzip", "zlib"}, {"xz", "liblzma"}, {"zstd -q --rm", "zstd"}};
    output("cp '%s' \"$T/module\"", module);
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        if (i > 0)
            need_library(packers[i][1]);
        output("rm \"$T\"/tree/kernel/*; cp \"$T/module\" '%s'; %s '%s'", module, packers[i][0],
               module);
        json_t *answers = records("%s", ask);
        expect_text(pick(answers, "function offset"), "hidden 0; set_up 0; prog 4");
        expect_text(chain_of(at(answers, "1")), "set_up layers.c:31");
    }
}

Test(kernel, a_stripped_module_says_so_unless_its_tree_has_a_whole_copy)
{
    need_library("libdw");
    boot_with_module();
    output("cd \"$T\"; ld.lld -r --build-id tree/kernel/demo-a.ko -o whole; llvm-objcopy "
           "--strip-debug whole tree/demo_a.ko");
    const char *ask =
        "cd \"$T\"; profio symbolize -k vmlinux --module-dir tree 'set_up+0x0 [demo_a]'";
    expect_contains(shell("%s", ask).err, "tree/demo_a.ko has no source lines; give a copy");
    output("mv \"$T/whole\" \"$T/tree/kernel/demo-a.ko\"");
    expect_contains(output("%s", ask), "layers.c:31");
}

Test(kernel, a_module_of_another_build_is_refused_and_the_kallsyms_names_it)
{
    const char *module = boot_with_module();
    uint64_t address = MODULE_TEXT + address_of(module, "report") + 1;
    build_layers("tree/kernel/demo-a.ko", X86_64, "-c -DMODULE -DCHANGED");
    const char *options = "-k vmlinux -k kallsyms --module-dir tree";
    expect_text(pick(records("cd \"$T\"; profio symbolize %s %s", options, hex(address)),
                     "function image line"),
                "report kallsyms -");
    expect_contains(shell("cd \"$T\"; profio symbolize %s %s", options, hex(address)).err,
                    "demo-a.ko and kallsyms are of different builds: report is at outer+0x");
}

Test(kernel, a_module_that_nothing_places_names_no_sample)
{
    struct log log = clock_log(10);
    log_sample(&log, 1, USER_MODE, 0x10);
    expect_text(log_rows(&log, "-e " ROOT "/boot/modules/spin.ko", "function"), "-");
}

Test(kernel, a_report_reaches_the_slid_kernel_and_its_modules)
{
    need_library("libdw");
    const char *module = boot_with_module();
    struct log log = clock_log(10);
    log_sample(&log, 0, KERNEL_MODE, address_of(scratch("vmlinux"), "rarely") + SLIDE);
    log_sample(&log, 0, KERNEL_MODE, MODULE_TEXT + address_of(module, "report"));
    log_sample(&log, 0, KERNEL_MODE, 0xffffffffc0700004);
    expect_text(log_rows(&log,
                         "--strict -k \"$T/vmlinux\" -k \"$T/kallsyms\" --module-dir \"$T/tree\"",
                         "function line"),
                "prog -; rarely 36; report 60");
    expect_text(
        log_rows(&log, "--strict -k \"$T/kallsyms\" --module-dir \"$T/tree\"", "function line"),
        "prog -; rarely -; report 60");
}
