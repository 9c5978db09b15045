#include <profio/symbolizer.h>

#include "tests/support/support.h"

static const char *names(const char *file, const char *addresses)
{
    return pick(records("profio symbolize -e \"%s\" %s", file, addresses), "function offset");
}

Test(elf, every_symbol_case_holds)
{
    json_t *rows = table((const char *)read_file(SYMBOLS "/expected.tsv").data);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        expect_text(names(text(SYMBOLS "/%s", field(row, 0)), field(row, 1)),
                    text("%s %s", field(row, 2), field(row, 3)));
    }
}

Test(elf, aliases_data_and_end_markers)
{
    expect_text(names(SYMBOLS "/segments.elf", "1244 1270 1290 12a4 12b4 9284 92a4"),
                "hot 4; - -; stub 16; - -; - -; cold 4; - -");
}

Test(elf, a_gap_is_shown_with_its_image)
{
    expect_text(output("cd " SYMBOLS " && profio symbolize -e unsized.elf 0x1010 0x1050 0x900000"),
                "0x1010 entry+0x10 (unsized.elf)\n0x1050 [unresolved] (unsized.elf): no symbol "
                "covers it\n0x900000 [unresolved]: no image covers it\n");
}

Test(elf, mips_addresses_are_found_in_either_spelling)
{
    expect_text(names(SYMBOLS "/mips64.elf", "80100010 ffffffff80100040 180100010"),
                "f 16; micro 0; - -");
    expect_text(names(SYMBOLS "/powerpc.elf@80100000", "80100010 ffffffff80100010"), "f 16; - -");
}

Test(elf, a_modules_sections_are_laid_out_one_after_another)
{
    /* .text has 0xfb bytes, and .text.cold is aligned to 16. */
    const char *module = ROOT "/boot/modules/spin.ko";
    expect_text(names(module, "0 c1 100"), "spin_major 0; spin_minor 1; spin_cold 0");
    expect_text(names(text("%s@0xffffffff81000000", module), "ffffffff81000104"), "spin_cold 4");
    expect_text(names(text("%s@1004", module), "1008 1010 1114"), "- -; spin_major 0; spin_cold 4");
    expect_text(names(SYMBOLS "/descriptors-module.elf", "4 28 44"), "first 4; second 8; - -");
}

Test(elf, a_load_address_or_a_slide_moves_the_image)
{
    expect_text(names(ROOT "/usr/local/bin/tree@0x500000", "501204 201204"), "leaf 4; - -");
    expect_text(names(ROOT "/usr/local/bin/tree@+10", "201214"), "leaf 4");
    output("cp " ROOT "/usr/local/bin/tree \"$T/tree@1\"");
    expect_text(names("$T/tree@1", "201204"), "leaf 4");
}

/* Zeroes e_shoff and e_shnum, as sstrip does. */
static const char *without_sections(const char *path)
{
    struct bytes file = read_file(path);
    uint8_t *copy = memcpy(allocate(file.size), file.data, file.size);
    bool wide = copy[4] == 2;
    memset(copy + (wide ? 40 : 32), 0, wide ? 8 : 4);
    memset(copy + (wide ? 60 : 48), 0, 4);
    return write_file("bare", copy, file.size);
}

Test(elf, dynamic_symbols_serve_without_section_headers)
{
    expect_text(names(without_sections(ROOT "/usr/local/lib/libmix.so.1"), "12e4 1324 1364"),
                "mix_blend 4; - 4; mix_each 4");
}

Test(elf, dynamic_symbols_serve_in_a_stripped_mips_library)
{
    build_for_mips("full", "-shared -fPIC");
    const char *address =
        output("mips-linux-gnu-nm \"$T/full\" | awk '$3 == \"outer\" { printf \"%%s\", $1 }'");
    const char *stripped = build_for_mips("stripped", "-shared -fPIC -s");
    expect_text(names(stripped, address), "outer 0");
    expect_text(names(without_sections(stripped), address), "outer 0");
    expect_contains(shell("profio symbolize -e '%s' 0", build_for_mips("static", "-static -s")).err,
                    "has no function symbols");
}

Test(elf, a_cut_file_is_refused_by_name)
{
    output("head -c 3000 " ROOT "/usr/local/bin/tree >\"$T/cut\"");
    expect_failure(shell("profio symbolize -e \"$T/cut\" 0"), 1, "cut: cut or damaged ELF file");
}

Test(elf, a_string_table_with_no_end_names_nothing)
{
    struct bytes file = read_file(SYMBOLS "/nested.elf");
    char *copy = memcpy(allocate(file.size), file.data, file.size);
    enum {
        LAST_NAME = 455
    };
    cr_assert_str_eq(copy + LAST_NAME, "inner");
    copy[LAST_NAME + strlen("inner")] = 'x';
    struct result result =
        shell("profio symbolize -e %s 1024", write_file("open", copy, file.size));
    expect_contains(result.err, "its symbol table is damaged");
    expect_contains(result.out, "0x1024 [unresolved]");
}

Test(elf, random_changes_give_an_answer_or_an_error)
{
    const char *files[] = {ROOT "/usr/local/lib/one.so", SYMBOLS "/descriptors.elf",
                           SYMBOLS "/descriptors-module.elf",
                           without_sections(ROOT "/usr/local/lib/one.so")};
    uint64_t seed = 4;
    size_t opened = 0, refused = 0;
    for (size_t trial = 0; trial < 600; trial++) {
        struct bytes file = read_file(files[trial % COUNT_OF(files)]);
        uint8_t *copy = memcpy(allocate(file.size), file.data, file.size);
        for (int i = 0; i < 12; i++)
            copy[draw(&seed, (uint32_t)file.size)] = (uint8_t)draw(&seed, 256);
        const char *list[] = {write_file("changed", copy, file.size), NULL};
        struct profio_symbolizer *symbolizer;
        struct profio_error error;
        struct profio_image_options options = {.size = sizeof options, .elf_files = list};
        const struct profio_symbol *symbol;
        if (profio_symbolizer_open(&options, &symbolizer, &error) == PROFIO_OK)
            opened += profio_symbolizer_lookup(symbolizer, 0x12a4, &symbol, &error) == PROFIO_OK;
        else
            refused += strstr(error.message, "changed: ") != NULL;
        profio_symbolizer_close(symbolizer);
    }
    cr_expect(opened > 100 && refused > 10 && opened + refused == 600, "%zu, %zu", opened, refused);
}

/* The zeros take leaf's size, and the symbols behind it. */
Test(elf, zeros_in_a_symbol_table_draw_a_warning_and_lend_no_code)
{
    const char *report =
        "profio report --no-lines --image tree=$T/tree " CAPTURES "/process.pmclog";
    output(
        "cp " ROOT
        "/usr/local/bin/tree $T; dd if=/dev/zero of=$T/tree bs=1 seek=8924 count=97 conv=notrunc");
    json_t *result = document("%s", report);
    expect_contains(pick(at(result, "warnings"), "message"), "its symbol table is damaged");
    expect_text(pick(where(at(result, "events.0.rows"), "function", "leaf"), "self_samples"), "");
}
