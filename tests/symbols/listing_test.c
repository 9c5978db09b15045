#include "tests/support/programs.h"

static const char *names(const char *listing, const char *pin, const char *addresses)
{
    write_file("listing", listing, strlen(listing));
    return pick(records("profio symbolize -k \"$T/listing%s\" %s", pin, addresses),
                "function offset");
}

Test(listing, nm_with_sizes_leaves_gaps_unresolved)
{
    expect_text(names("\nprogram:\n"
                      "                 U printf\n"
                      "0000000000401100 0000000000000010 t second(int, char [4])\n"
                      "0000000000401000 0000000000000020 T first\tfirst.c:3\n"
                      "0000000000401008 t $x\n"
                      "0000000000401010 A version\n"
                      "0000000000404000 D __data_start\n"
                      "0000000000404000 W data_start\n"
                      "0000000000404100 B buffer\n",
                      "", "401014 401020 40110f 401110 404004"),
                "first 20; - -; second(int, char [4]) 15; - -; - -");
}

Test(listing, a_modules_last_symbol_does_not_reach_into_the_next_module)
{
    expect_text(names("ffffffff81000000 T start_kernel\n"
                      "ffffffff81000100 T _etext\n"
                      "ffffffffc0001000 t probe\t[e1000]\n"
                      "ffffffffc0900000 t mount  [ext4]\n",
                      "", "ffffffff81000104 ffffffffc0001010 ffffffffc0500000 ffffffffc0900004"),
                "- -; probe 16; - -; mount 4");
}

Test(listing, a_linux_kernel_is_placed_by_its_text_symbol)
{
    expect_text(
        names("00000000 A percpu\n80100000 A _text\n80100400 T start_kernel\n80100500 T _etext\n",
              "@0x81100000", "81100404 ffffffff81100408 80100404"),
        "start_kernel 4; start_kernel 8; - -");
}

Test(listing, any_way_of_saving_the_text_gives_the_same_names)
{
    const char *changes[] = {
        "awk '{ printf \"%s\\r\\n\", $0 }'",
        "tr '\\n' '\\r'",
        "(printf '\\357\\273\\277'; cat)",
        "(printf '\\377\\376'; iconv -f ASCII -t UTF-16LE)",
        "(printf '\\376\\377'; iconv -f ASCII -t UTF-16BE)",
        "(echo 'Symbols of the board'; echo; cat; echo)",
        "awk '{ print \"  \" toupper($1) \"\\t\" $2 \"  \" $3 \" \" }'",
        "iconv -f ASCII -t UTF-32",
        "sed 's/^/[   12.345678] /'",
        "sed 's/^/Jan  5 10:00:00 board kernel: /'",
        "(echo 'root@board:~# cat /proc/kallsyms'; cat; echo '# end')",
        "cat -n",
        "grep -n .",
        "sed 's/^/<4>/'",
        "sed 's/^/4,1,1234567,-;/'",
        "sed 's/^/1798272722 /'",
        "awk '{ printf \"%08d %s\\n\", NR, $0 }'",
        "awk '{ print \"\\033[32m\" $0 \"\\033[0m\" }'",
        "sort -r",
        "gzip",
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        output("%s <" SYMBOLS "/System.map >\"$T/map\"", changes[i]);
        expect_text(
            pick(
                records("profio symbolize --strict -e \"$T/map\" ffffffff81000001 ffffffff81000108 "
                        "ffffffff81000210 ffffffff81800000"),
                "function"),
            "_stext; timer_irq; helper; -");
    }
}

Test(listing, a_garbled_line_does_not_lend_its_code_to_the_symbol_before)
{
    const char *damage[] = {"\n000012?0 T c", "\n0000120 T c", "00001200 T c",
                            "\n0000?200 00000100 T c"};
    for (size_t i = 0; i < COUNT_OF(damage); i++) {
        expect_text(
            names(
                text("00001000 T a\n00001080 T b\n00001100 T lost%s\n00001300 T d\n00001400 T e\n",
                     damage[i]),
                "", "1004 1204 1304"),
            "a 4; - -; d 4");
        expect_failure(shell("profio symbolize --strict -k $T/listing 0"), 3, "is not a symbol");
    }
}

Test(listing, an_address_need_not_be_padded_like_its_size)
{
    expect_text(
        names("401000 00000020 T f\n7f0000401100 00000020 T g\n", "", "401004 7f0000401104"),
        "f 4; g 4");
}

Test(listing, sizes_and_generated_code_survive_a_prefix)
{
    const char *prefixes[] = {
        "<4>", "7:", "     7\t", "1798272722 ", "Dec 26 08:12:01 board: ", "[  1.5] ", "\033[32m"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        expect_text(names(text("%s00401000 00000020 T f\n%s00401100 00000020 T g\n", prefixes[i],
                               prefixes[i]),
                          "", "401004 401020"),
                    "f 4; - -");
        expect_text(names(text("%s247ce73ca0b6 4c JS:f\n", prefixes[i]), "", "247ce73ca0b7"),
                    "JS:f 1");
    }
}

Test(listing, what_cannot_name_anything_is_refused_with_the_cause)
{
    output("printf '0000 T a\\n0000 t b\\n' >\"$T/zeros\"; printf '1000 T a\\n10?0 T b\\n1200 T "
           "c\\n' >\"$T/garbled\"");
    expect_failure(shell("profio symbolize -k \"$T/zeros\" 0"), 1, "every address is 0");
    expect_failure(shell("profio symbolize -k LICENSE 0"), 1,
                   "LICENSE: neither an ELF file nor a symbol listing");
    expect_failure(shell("profio symbolize --strict -k \"$T/garbled\" 0"), 3,
                   "garbled: line 2 is not a symbol");
}

/* The body of f0 has `first` statements, and each further function has `step` more. */
static const char *growing_functions(size_t count, size_t first, size_t step)
{
    static const char statement[] = "g++;";
    const char *source = "volatile int g;\n";
    for (size_t i = 0; i < count; i++)
        source = text("%svoid f%zu(void) { %s }\n", source, i,
                      repeated(statement, strlen(statement) * (first + step * i)));
    return source;
}

Test(listing, one_of_sizes_or_of_decimal_addresses_is_refused)
{
    const char *library =
        build_source("l.so", X86_64, "-shared -fPIC", growing_functions(70, 0, 1));
    need_program("nm");
    static const char *const refused[][2] = {{"--size-sort", "seems to hold sizes"},
                                             {"--size-sort -r", "seems to hold sizes"},
                                             {"-t d", "seem to be decimal"}},
                             *const taken[] = {"", "-n", "-S", "-S --size-sort", "-D", "-g"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        expect_failure(shell("nm %s %s >$T/listing; profio symbolize -e $T/listing 0x100",
                             refused[i][0], library),
                       1, refused[i][1]);
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        expect_contains(output("nm %s %s >$T/listing; profio symbolize -e $T/listing %s", taken[i],
                               library, hex(address_of(library, "f7") + 1)),
                        " f7+0x1 ");
}

static const char *build_functions(size_t count, const char *target, const char *flags)
{
    return build_source("image", target, flags, growing_functions(count, 5, 5));
}

Test(listing, llvms_sizes_and_those_of_few_functions_are_refused_too)
{
    need_program("llvm-nm");
    static const char *const flags[] = {"-shared -fPIC", "-static"};
    for (size_t i = 0; i < 2 * COUNT_OF(flags); i++)
        expect_failure(
            shell("llvm-nm --size-sort %s >$T/listing; profio symbolize -e $T/listing 100",
                  build_functions(i % 2 ? 5 : 40, X86_64, flags[i / 2])),
            1, "seems to hold sizes");
    expect_failure(shell("llvm-nm --size-sort " COMMAND_FILE " >$T/listing; "
                         "profio symbolize -e $T/listing 100"),
                   1, "seems to hold sizes");
}

Test(listing, addresses_near_zero_are_not_taken_for_sizes)
{
    static const char *const builds[][2] = {{"thumbv7m-none-eabi", "-Wl,-Ttext=0x100"},
                                            {MIPS, "-static -Wl,-Ttext=0x200"},
                                            {X86_64, "-c"}};
    for (size_t i = 0; i < 2 * COUNT_OF(builds); i++) {
        const char *image = build_functions(40, builds[i / 2][0], builds[i / 2][1]);
        expect_contains(output("llvm-nm %s %s >$T/listing; profio symbolize -e $T/listing %s",
                               i % 2 ? "-n" : "", image, hex(address_of(image, "f3") + 2)),
                        " f3+0x2 ");
    }
}

Test(listing, a_real_kernels_listing_names_what_its_elf_file_does)
{
    const char *answers[2], *files[] = {"freebsd/kernel.nm.gz", "freebsd/root/boot/kernel/kernel"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        answers[i] = pick(
            where(at(document("profio report " CAPTURES "/system.pmclog -k '%s'", corpus(files[i])),
                     "events.0.rows"),
                  "image", "/boot/kernel/kernel"),
            "function address self total");
    expect_contains(answers[0], "cpu_idle_hlt");
    expect_text(answers[0], answers[1]);
}

Test(listing, an_alias_that_would_mislead_yields)
{
    output("printf '%%s\n' '1000 T __ia32_sys_vfork' '1000 T __x64_sys_vfork' '1100 T cfree' '1100 "
           "T free' >$T/map");
    expect_text(pick(records("profio symbolize --format json -e $T/map 1000 1100"), "function"),
                "__x64_sys_vfork; free");
}
