/* Lines and inline chains, against llvm-symbolizer. */
#include <profio/symbolizer.h>

#include "tests/symbols/reference.h"

#define CLIENT                                                                                     \
    "-O2 -g shims/sb1250/client.c shims/sb1250/plan.c shims/common/command.c "                     \
    "shims/common/container.c"
#define CHAIN "innermost layers.h:8 < middle layers.h:13 < outer layers.c:24"

enum {
    ADDRESSES = 3000
};

static void expect_agreement(const char *path, const char *options)
{
    struct comparison result = compare_with_llvm(path, NULL, ADDRESSES, options);
    cr_expect_eq(result.counts[AGREE] + result.counts[DIFFER_ALIAS], ADDRESSES);
    cr_expect(result.with_lines > ADDRESSES / 2 && result.with_inlines > ADDRESSES / 50,
              "%zu lines, %zu inlined", result.with_lines, result.with_inlines);
}

static void check_build(const char *compiler, const char *arguments)
{
    need_program(compiler);
    output("%s %s -o \"$T/program\"", compiler, arguments);
    expect_agreement(scratch("program"), NULL);
}

Test(dwarf, gcc_for_this_host)
{
    check_build("gcc", CLIENT " -gdwarf-5");
    check_build("gcc", CLIENT " -gdwarf-2 -gstrict-dwarf -no-pie");
}

Test(dwarf, clang_for_this_host)
{
    check_build("clang", CLIENT " -gdwarf-5");
    check_build("clang", CLIENT " -gdwarf-3 -ffunction-sections");
}

Test(dwarf, gcc_for_big_endian_mips)
{
    check_build(mips_compiler(), CLIENT " -gdwarf-5");
    check_build(mips_compiler(), CLIENT " -gdwarf-4 -gz");
}

Test(dwarf, clang_for_big_endian_mips)
{
    mips_compiler();
    need_program("ld.lld");
    check_build("clang", CLIENT " --target=" MIPS " -fuse-ld=lld -gdwarf-5");
    check_build("clang", CLIENT " --target=" MIPS " -fuse-ld=lld -gdwarf-2");
}

Test(dwarf, cxx_from_both_compilers)
{
    check_build("g++", "-O2 -g " PROGRAMS "/shapes.cc");
    check_build("clang++", "-O2 -g " PROGRAMS "/shapes.cc");
}

/* llvm-symbolizer would name code after the symbols that gcc then puts in .debug_info. */
Test(dwarf, link_time_optimisation_inlines_across_units)
{
    output("gcc " CLIENT
           " -flto -o \"$T/program\"; cd \"$T\"; objcopy -w -N '*.c.*' program plain");
    expect_agreement(scratch("plain"), "-e \"$T/program\"");
}

Test(dwarf, names_that_dwz_moved_are_found_or_warned_of)
{
    need_program("dwz");
    need_library("libdw");
    output("gcc " CLIENT " -o \"$T/whole\"; cd \"$T\"; mkdir bin; cp whole bin/a; cp whole bin/b;"
           "dwz -m common -M /usr/lib/debug/.dwz/common bin/a bin/b; mkdir -p "
           "root/usr/lib/debug/.dwz");
    expect_failure(shell("profio symbolize --strict -e \"$T/bin/a\" main+0x20 >/dev/null"), 3,
                   "keeps names of inlined functions in /usr/lib/debug/.dwz/common: it is missing");
    output("mv \"$T/common\" \"$T/root/usr/lib/debug/.dwz\"");
    expect_agreement(scratch("whole"), "-r \"$T/root\" -e \"$T/bin/a\"");
    expect_agreement(scratch("whole"), "--debug-dir \"$T/root/usr/lib/debug\" -e \"$T/bin/a\"");
}

/* At the store of 0x1111. */
static const char *chain_in(const char *model, const char *options)
{
    need_library("libdw");
    return chain_of(at(records("profio symbolize --strict %s %s", options,
                               hex(instruction_with(model, "outer", "0x1111")->address)),
                       "0"));
}

Test(dwarf, compressed_sections_give_the_same_chain)
{
    const char *path = build_layers_here("plain", "-static"),
               *kinds[] = {"none", "zlib", "zlib-gnu", "zstd"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (i == 3 && (!has_library("zstd") || !strstr(output("objcopy --help"), "zstd")))
            skip("there is no zstd");
        output("objcopy --compress-debug-sections=%s '%s' \"$T/packed\"", kinds[i], path);
        expect_text(chain_in(path, "-e \"$T/packed\""), CHAIN);
    }
    expect_text(chain_in(path, "--no-lines -e \"$T/packed\""), "outer -:-");
}

Test(dwarf, a_damaged_compressed_section_costs_only_the_lines)
{
    const char *path = build_layers_here("plain", "-static");
    output(
        "objcopy --compress-debug-sections=zlib '%s' \"$T/packed\"; printf XXXXXXXX | dd "
        "of=\"$T/packed\" bs=1 conv=notrunc "
        "seek=$((0x$(objdump -h \"$T/packed\" | awk '$2 == \".debug_info\" { print $6 }') + 60))",
        path);
    struct result result = shell("profio symbolize -e \"$T/packed\" outer");
    expect_contains(result.out, "outer+0x0");
    expect_contains(result.err, "cannot read its DWARF: a compressed section is damaged");
}

Test(dwarf, split_units_are_followed)
{
    const char *path = build_layers_here("split", "-static -gsplit-dwarf");
    expect_text(chain_in(path, "-e \"$T/split\""), CHAIN);
    output("rm \"$T\"/*.dwo");
    expect_text(chain_in(path, "-e \"$T/split\""), "outer layers.h:8");
    expect_contains(shell("profio symbolize -e \"$T/split\" outer").err, ".dwo files");
}

#ifndef WITHOUT_libdw
#include <elfutils/version.h>

Test(dwarf, a_package_of_split_units_is_read_or_else_named)
{
    need_program("llvm-dwp");
    const char *path = build_layers_here("split", "-static -gsplit-dwarf -gdwarf-4");
    output("llvm-dwp \"$T\"/*.dwo -o \"$T/split.dwp\" && rm \"$T\"/*.dwo");
    bool is_read = _ELFUTILS_PREREQ(0, 191);
    expect_text(chain_in(path, "-e \"$T/split\""), is_read ? CHAIN : "outer layers.h:8");
    check_contains(shell("profio symbolize -e \"$T/split\" outer").err, "/split.dwp, which needs",
                   !is_read, __FILE__, __LINE__);
}
#endif

/* The discarded function's lines start at 0 and run across the real code. */
Test(dwarf, discarded_code_gives_no_lines_to_real_code)
{
    const char *flags = "-fPIE -pie -ffunction-sections -Wl,--gc-sections -Wl,--build-id=none";
    const char *clean = build_layers_here("clean", flags);
    build_layers_here("littered", text("%s -DUNUSED", flags));
    cr_assert_eq(address_of(clean, "start"), address_of(scratch("littered"), "start"));
    expect_agreement(clean, "-e \"$T/littered\"");
    build_layers_here("littered", text("%s -DUNUSED -gdwarf-4", flags));
    expect_agreement(clean, "-e \"$T/littered\"");
}

/* Here a real function lies at 0 too. */
Test(dwarf, firmware_at_0_keeps_its_own_lines)
{
    const char *flags = "-ffunction-sections -Wl,--gc-sections,--image-base=0,-Ttext=0";
    for (int version = 2; version <= 5; version += 3) {
        const char *clean =
            build_layers("clean", "armv7-none-eabi", text("%s -gdwarf-%d", flags, version));
        build_layers("littered", "armv7-none-eabi", text("%s -gdwarf-%d -DUNUSED", flags, version));
        cr_assert_eq(address_of(scratch("littered"), "outer"), 0);
        expect_agreement(clean, "-e \"$T/littered\"");
    }
}

Test(dwarf, folded_functions_give_the_lines_of_just_one)
{
    need_library("libdw");
    need_program("ld.lld");
    const char *source = "volatile int sink;\n"
                         "static inline void a(void) { sink += 7; }\n"
                         "static inline void b(void) { sink += 7; }\n"
                         "void first(void) { a(); }\n"
                         "void second(void) { b(); }\n";
    write_file("twins.c", source, strlen(source));
    output("cd \"$T\"; clang -O1 -g -ffunction-sections -nostdlib -static -fuse-ld=lld "
           "-Wl,--icf=all,-e,first twins.c -o twins");
    cr_assert_eq(address_of(scratch("twins"), "first"), address_of(scratch("twins"), "second"));
    expect_text(chain_of(at(records("profio symbolize -e \"$T/twins\" second"), "0")),
                "a twins.c:2 < first twins.c:4");
}

Test(dwarf, a_function_whose_symbol_was_discarded_is_named_from_dwarf)
{
    const char *path = build_layers("whole", X86_64, "");
    output("llvm-objcopy --strip-symbol=hidden '%s' \"$T/less\"", path);
    need_library("libdw");
    const char *address = hex(address_of(path, "hidden") + 1);
    expect_text(pick(records("profio symbolize -e \"$T/less\" %s", address), "function offset"),
                "hidden 1");
    expect_text(
        pick(records("profio symbolize --no-lines -e \"$T/less\" %s", address), "function reason"),
        "- no-function");
}

Test(dwarf, damage_is_warned_of_and_leaves_the_names)
{
    need_library("libdw");
    const char *path = build_layers("whole", X86_64, "");
    const char *sections[] = {"info", "abbrev", "line"};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        output("cd \"$T\"; llvm-objcopy --dump-section .debug_%s=part '%s'; head -c 20 part >cut;"
               "llvm-objcopy --update-section .debug_%s=cut '%s' damaged",
               sections[i], path, sections[i], path);
        struct result result = shell("profio symbolize -e \"$T/damaged\" outer+0x1");
        expect_contains(result.out, " outer+0x1 (");
        expect_contains(result.err, "damaged: cannot read ");
        cr_expect_eq(result.status, 0);
    }
}

Test(dwarf, random_changes_never_crash)
{
    const char *paths[] = {build_layers("program", MIPS, ""),
                           build_layers("module", X86_64, "-c -DMODULE")};
    uint64_t seed = 9;
    size_t with_lines = 0;
    for (size_t trial = 0; trial < 400; trial++) {
        struct bytes file = read_file(paths[trial % 2]);
        uint8_t *copy = memcpy(allocate(file.size), file.data, file.size);
        for (int i = 0; i < 6; i++)
            copy[draw(&seed, (uint32_t)file.size)] = (uint8_t)draw(&seed, 256);
        struct profio_image_options options = {
            .size = sizeof options,
            .elf_files = (const char *[]){write_file("changed", copy, file.size), NULL}};
        struct profio_symbolizer *symbolizer;
        const struct profio_symbol *symbol;
        if (profio_symbolizer_open(&options, &symbolizer, NULL) != PROFIO_OK)
            continue;
        profio_symbolizer_read(symbolizer, "outer+0x8 start+0x8 hidden",
                               strlen("outer+0x8 start+0x8 hidden"));
        while (profio_symbolizer_next(symbolizer, &symbol, NULL) == PROFIO_OK)
            with_lines += symbol->file != NULL;
        profio_symbolizer_close(symbolizer);
    }
    cr_expect(with_lines > 300 || !has_library("libdw"), "%zu", with_lines);
}

/* With this flag clang lists only some of a unit's code in .debug_aranges. */
Test(dwarf, code_that_the_address_table_leaves_out_has_its_lines)
{
    need_library("libdw");
    need_program("clang++");
    const char *build = "clang++ -O2 -g -fbasic-block-sections=all " PROGRAMS "/shapes.cc";
    if (shell("%s -gdwarf-aranges -o \"$T/listed\"", build).status != 0)
        skip("clang has no basic block sections for this host");
    output("cd \"$T\"; objcopy -R .debug_aranges listed bare; nm bare | awk '/__part/ { print $1 "
           "}' >addresses");
    const char *bare =
        output("cd \"$T\"; profio symbolize --format json -e bare <addresses | sed s/bare/listed/");
    expect_contains(bare, "shapes.cc");
    expect_text(output("cd \"$T\"; profio symbolize --format json -e listed <addresses"), bare);
}

Test(dwarf, a_unit_that_ends_early_is_warned_of)
{
    need_library("libdw");
    need_program("llvm-dwarfdump");
    const char *path = build_layers("whole", X86_64, "");
    output(
        "cd \"$T\"; llvm-objcopy --dump-section .debug_info=info '%s';"
        "at=$(llvm-dwarfdump '%s' | awk '/DW_TAG_subprogram/ { print substr($1, 1, 10); exit }');"
        "printf '\\0' | dd of=info bs=1 seek=$((at)) conv=notrunc;"
        "llvm-objcopy --update-section .debug_info=info '%s' damaged",
        path, path, path);
    expect_contains(shell("profio symbolize -e \"$T/damaged\" outer+0x1").err,
                    "damaged: cannot read ");
}
