/* On Debian's kernel, whose packages `make test-vmlinux` unpacks in PROFIO_KERNEL. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/symbols/reference.h"

enum {
    ADDRESSES = 100000,
    SLIDE = 0x17200000
};

#define MODULE_BASE 0xffffffffc0559000u

static struct comparison compare(const char *title, const char *path,
                                 const struct stretch *stretches, const char *options)
{
    struct comparison result = compare_with_llvm(path, stretches, ADDRESSES, options);
    const size_t *counts = result.counts;
    fprintf(stderr,
            "%s: of %d addresses %zu agree; %zu aliases, %zu labels, %zu padding, %zu unexplained; "
            "%zu have lines, %zu inlined code\n",
            title, ADDRESSES, counts[AGREE], counts[DIFFER_ALIAS], counts[DIFFER_LABEL],
            counts[DIFFER_PADDING], counts[DIFFER_OTHERWISE], result.with_lines,
            result.with_inlines);
    cr_expect_eq(counts[DIFFER_OTHERWISE], 0);
    cr_expect_gt(result.with_inlines, ADDRESSES / 5);
    return result;
}

Test(vmlinux, functions_agree_with_llvm_symbolizer)
{
    cr_expect_geq(compare("functions", vmlinux(), NULL, NULL).counts[AGREE],
                  ADDRESSES - ADDRESSES / 1000);
}

Test(vmlinux, every_difference_in_the_text_section_is_explained)
{
    compare(".text", vmlinux(), (struct stretch[]){section_of(vmlinux(), ".text"), {0}}, NULL);
}

/* llvm-symbolizer numbers each section of a module from 0, so the start of .text is ambiguous. */
Test(vmlinux, a_stripped_and_packed_module_agrees_through_its_debug_file)
{
    const char *whole = kernel_file("usr/lib/debug/lib/modules/*/kernel/fs/fuse/fuse.ko");
    struct stretch code = section_of(whole, ".text");
    output("xz <'%s' >\"$T/fuse.ko.xz\"", kernel_file("lib/modules/*/kernel/fs/fuse/fuse.ko"));
    struct comparison result =
        compare("fuse.ko", whole, (struct stretch[]){{0x8000, code.size - 0x8000}, {0}},
                text("-e \"$T/fuse.ko.xz\" --debug-dir \"$(dirname '%s')\"", whole));
    cr_expect_gt(result.counts[AGREE], ADDRESSES * 9 / 10);
}

static const char *answers(const char *options, uint64_t slide)
{
    return pick(records("profio symbolize --strict %s %s %s", options,
                        hex(address_of(vmlinux(), "schedule") + 0x21 + slide),
                        hex(address_of(vmlinux(), "start_kernel") + 0x40 + slide)),
                "function offset file line inlined");
}

/* A kallsyms as the kernel would give it, with fuse's .text at MODULE_BASE. */
static void write_kallsyms(const char *module)
{
    FILE *stream = fopen(scratch("kallsyms"), "w");
    cr_assert_not_null(stream);
    for (const struct listed_symbol *symbol = symbols_of(vmlinux()); symbol->name; symbol++)
        if (strchr("TtWw", symbol->type))
            fprintf(stream, "%016" PRIx64 " %c %s\n", symbol->address + SLIDE, symbol->type,
                    symbol->name);
    const char *names[] = {"fuse_get_req", "fuse_simple_request"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        fprintf(stream, "%016" PRIx64 " t %s\t[fuse]\n", MODULE_BASE + address_of(module, names[i]),
                names[i]);
    fclose(stream);
}

Test(vmlinux, a_slid_kernel_and_its_module_resolve)
{
    const char *module = kernel_file("usr/lib/debug/lib/modules/*/kernel/fs/fuse/fuse.ko");
    const char *expected = answers(text("-k '%s'", vmlinux()), 0);
    expect_contains(expected, "schedule 33 ");
    expect_contains(expected, "init/main.c");
    write_kallsyms(module);
    expect_text(
        answers(text("-k '%s@%s'", vmlinux(), hex(address_of(vmlinux(), "_text") + SLIDE)), SLIDE),
        expected);
    expect_text(answers(text("-k '%s' -k \"$T/kallsyms\"", vmlinux()), SLIDE), expected);

    const char *address = hex(MODULE_BASE + address_of(module, "fuse_get_req") + 0x10);
    const char *pinned =
        pick(records("profio symbolize -e '%s@%s' %s", module, hex(MODULE_BASE), address),
             "function offset file line");
    expect_contains(pinned, "fuse_get_req 16 ");
    expect_contains(pinned, "fs/fuse/");
    expect_text(
        pick(
            records(
                "profio symbolize --strict -r '%s' -k '%s' -k \"$T/kallsyms\" --module-dir '%s' %s",
                kernel_file("."), vmlinux(), kernel_file("lib/modules"), address),
            "function offset file line"),
        pinned);
}

Test(vmlinux, the_bzimage_is_refused_with_the_remedy)
{
    expect_failure(shell("profio symbolize -k '%s' 0", kernel_file("boot/vmlinuz-*")), 1,
                   "it is a bzImage, which has no symbols; give the vmlinux");
}
