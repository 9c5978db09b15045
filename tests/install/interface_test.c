/* What programs and scripts rely on: symbols, headers, layouts and JSON keys. */
#include "tests/install/installed.h"

#define SCHEMA "share/profio.schema.json"

static const char *declared_functions(void)
{
    const char *names = output("tests/install/describe api $T/usr/include | "
                               "sed -n 's/^function \\([^:]*\\):.*/\\1/p'");
    expect_contains(names, "profio_reader_open\n");
    return sorted(names);
}

/* The pinned facts that no longer hold. */
static const char *broken(const char *kind, const char *path)
{
    return output("tests/install/describe %s %s >$T/facts && LC_ALL=C sort $T/facts | "
                  "LC_ALL=C comm -23 tests/install/%s.pinned -",
                  kind, path, kind);
}

static const char *broken_by_header(const char *header, const char *edit)
{
    output("rm -rf $T/include && cp -R libprofio/include $T/ && "
           "sed '%s' libprofio/include/profio/%s >$T/include/profio/%s && "
           "! diff -r libprofio/include $T/include",
           edit, header, header);
    return broken("api", "$T/include");
}

static const char *broken_by_schema(const char *edit)
{
    output("jq '.[\"$defs\"] |= (%s)' " SCHEMA " >$T/schema", edit);
    return broken("schema", "$T/schema");
}

Test(interface, both_libraries_export_the_declared_and_pinned_functions_and_nothing_else)
{
    install();
    const char *declared = declared_functions();
    expect_text(
        sorted(output("sed -n 's/^function \\([^:]*\\):.*/\\1/p' tests/install/api.pinned")),
        declared);
    expect_text(sorted(output("nm -g --defined-only $T/usr/lib/libprofio.a | "
                              "awk 'NF == 3 { print $3 }'")),
                declared);
    /* Each has a version, which may itself be listed as an absolute symbol. */
    expect_text(sorted(output("readelf -W --dyn-syms $T/usr/lib/libprofio.so | awk '$5 ~ "
                              "/GLOBAL|WEAK/ && $7 !~ /UND|ABS/ { if (!sub(/@@PROFIO_[0-9].*/, "
                              "\"\", $8)) printf \"no version: \"; print $8 }'")),
                declared);
}

Test(interface, each_header_compiles_alone_as_c_and_as_cxx)
{
    install();
    output("cd $T/usr/include && for header in profio/*.h; do "
           "printf '#include <%%s>\\n' $header $header >$T/${header#*/}.c; done && "
           "strict='-I. -Wall -Wextra -pedantic-errors -Werror -fsyntax-only' && "
           "$CC -std=c11 $strict $T/*.c && c++ -std=c++11 $strict -x c++ $T/*.c && "
           "clang++ -std=c++20 $strict -x c++ $T/profio.h.c");
}

Test(interface, every_function_links_from_cxx)
{
    install();
    const char *functions = declared_functions(), *program = "#include <profio/profio.h>\n";
    for (const char *name; (name = next_line(&functions)) != NULL;)
        program = text("%sauto *use_%s = %s;\n", program, name, name);
    program = text("%sint main() { return printf(\"%%s\\n\", profio_version()) < 0; }\n", program);
    write_file("program.cc", program, strlen(program));
    expect_text(
        output("cd $T && c++ program.cc $(pkg-config --cflags --libs libprofio) && ./a.out"),
        output("pkg-config --modversion libprofio"));
}

Test(interface, structs_constants_and_functions_only_grow)
{
    expect_text(broken("api", "libprofio/include"), "");
}

Test(interface, a_change_of_layout_is_noticed_and_an_addition_is_not)
{
    expect_text(broken_by_header("flat.h", "/^struct profio_row {/,/^};/s/^};/int added; };/"), "");
    expect_contains(broken_by_header("flat.h", "s/uint64_t hot_samples;/int added; &/"),
                    "hot_samples");
    expect_contains(broken_by_header("flat.h", "s/int64_t hot_line/int hot_line/"), "hot_line");
    expect_contains(broken_by_header("flat.h", "s/PROFIO_BY_IMAGE,/PROFIO_BY_IMAGE = 9,/"),
                    "PROFIO_BY_CPU = 4");
    expect_contains(broken_by_header("common.h", "s/char message.*;/& int added;/"),
                    "struct profio_error has");
    expect_contains(broken_by_header("images.h", "s/NO_LINES 1u/NO_LINES 4u/"), "PROFIO_NO_LINES");
}

Test(interface, json_keys_stay_with_their_types)
{
    expect_text(broken("schema", SCHEMA), "");
}

Test(interface, a_removed_or_retyped_key_is_noticed_and_an_added_one_is_not)
{
    expect_text(broken_by_schema(".ledger.properties.added = {type: \"string\"} | "
                                 ".ledger.required += [\"added\"]"),
                "");
    expect_text(broken_by_schema("del(.ledger.properties.read)"), "ledger.read: count\n");
    expect_text(broken_by_schema(".ledger.required -= [\"read\"]"),
                "ledger.read is always there\n");
    expect_text(broken_by_schema(".warning.properties.code.type = [\"string\", \"null\"]"),
                "warning.code: string\n");
    expect_text(broken_by_schema(".dump.allOf[0][\"then\"].properties.pcs.items = {}"),
                "dump(sample).pcs[]: address\n");
}
