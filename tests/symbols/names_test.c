#include "base/text.h"
#include "tests/support/programs.h"

static const char *shown(const char *symbol, const char *options)
{
    const char *listing = text("1000 10 T %s\n", symbol);
    return pick(records("profio symbolize %s -e '%s' 1000", options,
                        write_file("listing", listing, strlen(listing))),
                "function");
}

/* The names follow from the Itanium C++ ABI, from Rust's RFC 2603 and from D's ABI. */
Test(names, cxx_rust_and_d_are_demangled_unless_asked_not_to)
{
    need_library("libiberty");
    const char *cases[][2] = {
        {"_ZNK6shapes6Circle4areaEv", "shapes::Circle::area() const"},
        {"_Z3maxIiET_S0_S0_", "int max<int>(int, int)"},
        {"_Z5parsePKc.cold", "parse(char const*) [clone .cold]"},
        {"_ZdlPv@plt", "operator delete(void*)@plt"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_ZN5alloc3vec12Vec$LT$T$GT$4push17h0123456789abcdefE", "alloc::vec::Vec<T>::push"},
        {"_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"},
        {"_D3app6crunchFiZv", "app.crunch(int)"},
        {"_D3app4joinFAyaQdZv", "app.join(immutable(char)[], immutable(char)[])"},
        {"_DYNAMIC", "_DYNAMIC"},
        {"_Znot_a_mangling", "_Znot_a_mangling"},
        {"_Rb_tree_insert", "_Rb_tree_insert"},
        {"f", "f"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_text(shown(cases[i][0], ""), cases[i][1]);
        expect_text(shown(cases[i][0], "--no-demangle"), cases[i][0]);
    }
}

Test(names, a_symbol_of_exponential_length_stays_mangled)
{
    const char *symbol = "_Z1f1AIiiE";
    for (int i = 0; i < 35; i++)
        symbol = text("%sS_IS%c_S%c_E", symbol, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i],
                      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i]);
    expect_text(shown(symbol, ""), symbol);
    /* Each parameter is a map from the one before to the same. */
    symbol = "_D1fFHHiii";
    for (int i = 0; i < 60; i++)
        symbol = text("%sHQgQi", symbol);
    expect_text(shown(text("%sZv", symbol), ""), text("%sZv", symbol));
}

Test(names, inlined_cxx_functions_are_demangled)
{
    need_program("g++");
    need_library("libdw");
    need_library("libiberty");
    output("g++ -O1 -g " PROGRAMS "/shapes.cc -o \"$T/shapes\"");
    const char *answers =
        output("seq 0 60 | sed 's/^/_ZN6shapes5totalINS_6CircleEEEiRKSt6vectorIT_SaIS3_EE+/' | "
               "profio symbolize -e \"$T/shapes\"");
    expect_contains(answers, "shapes.cc:12 in shapes::Circle::area() const, inlined at ");
    expect_contains(answers, " int shapes::total<shapes::Circle>(std::vector<");
}

/* Each call goes to a stub, and the source says whose. */
static void check_stubs(const char *target, const char *flags)
{
    const char *source = "void first(void), second(void); void start(void) { first(); second(); "
                         "first(); __builtin_trap(); }";
    write_file("calls.c", source, strlen(source));
    build_layers("library", target, "-fPIC -shared  -Douter=first -Drarely=second");
    output("cd \"$T\"; clang --target=%s -fuse-ld=lld -O1 -nostdlib -Wl,-e,start %s calls.c "
           "./library -o program; llvm-strip --keep-symbol=start program",
           target, flags);
    const char *targets = "";
    size_t count = 0;
    for (const struct listed_instruction *instruction =
             instruction_with(scratch("program"), "start", "");
         instruction->text && count < 3; instruction++) {
        const char *number = strstr(instruction->text, "0x");
        bool is_call = text_starts_with(instruction->text, "call") ||
                       text_starts_with(instruction->text, "bl") ||
                       text_starts_with(instruction->text, "jal");
        /* i386 learns its own address by calling the next instruction. */
        if (number && is_call && strtoull(number, NULL, 16) != instruction[1].address) {
            targets = text("%s %s", targets, hex(strtoull(number, NULL, 16)));
            count++;
        }
    }
    expect_text(
        text("%s %s: %s", target, flags,
             pick(records("profio symbolize -e \"$T/program\" %s", targets), "function offset")),
        text("%s %s: first@plt 0; second@plt 0; first@plt 0", target, flags));
}

Test(names, plt_stubs_on_each_machine)
{
    const char *cases[][2] = {{X86_64, ""},
                              {X86_64, "-fcf-protection -Wl,-z,force-ibt"},
                              {"i386-linux-gnu", "-fno-pic -no-pie"},
                              {"i386-linux-gnu", "-fPIE -pie"},
                              {"aarch64-linux-gnu", ""},
                              {"aarch64-linux-gnu", "-mbranch-protection=standard -Wl,-z,pac-plt"},
                              {"armv7-linux-gnueabihf", ""},
                              {MIPS, "-fno-pic -no-pie"},
                              {"powerpc-linux-gnu", "-fno-pic -no-pie"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_stubs(cases[i][0], cases[i][1]);
}

Test(names, stubs_of_the_gnu_linker_are_those_that_objdump_names)
{
    output("${CC:-cc} -O1 shims/sb1250/client.c shims/sb1250/plan.c shims/common/*.c -s -o "
           "\"$T/program\"");
    const char *stubs = "objdump -d \"$T/program\" | sed -n 's/^\\([0-9a-f]*\\) <\\(.*@plt\\)>:$/";
    const char *expected = output("%s\\2+0x0/p'", stubs);
    expect_contains(expected, "getopt@plt");
    expect_text(output("%s\\1/p' | profio symbolize -e \"$T/program\" | cut -d' ' -f2", stubs),
                expected);
}

Test(names, an_empty_region_of_a_kernel_names_no_padding)
{
    const char *listing =
        "1000 T work\n1100 T __kprobes_text_end\n1100 T __kprobes_text_start\n8000 T "
        "__entry_text_start\n8000 T entry\n8100 T _etext\n";
    expect_text(pick(records("profio symbolize -k '%s' 10ff 4000 8004",
                             write_file("map", listing, strlen(listing))),
                     "function"),
                "work; -; entry");
}
