/* Go programs without symbols or DWARF. */
#include "tests/support/programs.h"

#define SOURCE                                                                                     \
    "package main\nvar g int\nfunc square(i int) int { return i * i }\n"                           \
    "func mix(i int) int {\nreturn square(i) % 7\n}\n//go:noinline\nfunc crunch() {\n"             \
    "for i := 0; i < 9; i++ {\ng += mix(i)\n}\n}\nfunc main() { crunch() }\n"

Test(go, a_written_table_gives_its_lines_and_its_inlined_call)
{
    json_t *answers =
        records("profio symbolize --format json -e tests/testdata/go/table.elf 100f 1010 1018");
    const char *chains[] = {"main.outer m.go:10", "main.inner m.go:3 < main.outer m.go:10",
                            "main.outer m.go:11"};
    for (size_t i = 0; i < COUNT_OF(chains); i++)
        expect_text(chain_of(json_array_get(answers, i)), chains[i]);
}

static const char *answers_of(const char *name)
{
    return output("profio symbolize -e $T/%s <$T/asked | sed 's/ ([^)]*)//'", name);
}

/* Only the machine's own runtime is built already, so another would take too long. */
Test(go, a_stripped_program_agrees_with_its_dwarf)
{
    need_program("go");
    need_library("libdw");
    write_file("m.go", SOURCE, strlen(SOURCE));
    output("cd $T && go build -o whole m.go && go build -ldflags='-s -w' -o stripped m.go && "
           "llvm-objcopy --strip-sections stripped bare");
    FILE *asked = fopen(scratch("asked"), "w");
    for (const struct listed_symbol *symbol = symbols_of(scratch("whole")); symbol->name; symbol++)
        for (uint64_t offset = 0;
             offset < symbol->size && (strcmp(symbol->name, "main.crunch") == 0 ||
                                       strcmp(symbol->name, "runtime.mallocgc") == 0);
             offset += 4)
            fprintf(asked, "%s\n", hex(symbol->address + offset));
    cr_assert_eq(fclose(asked), 0);

    const char *expected = answers_of("whole");
    expect_contains(expected, "m.go:3 in main.square, inlined at ");
    expect_text(answers_of("stripped"), expected);
    expect_text(answers_of("bare"), expected);
}
