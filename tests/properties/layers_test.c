/* Which folder may include which. docs/architecture.md draws the same layers. */
#include "tests/support/support.h"

#define FOLDERS "libprofio formats symbols cmd examples"

/* The first rule whose `folder` starts a file's path applies. `uses` is an extended regular
 * expression for the start of what the file may include with quotes, besides its own folder. */
static const struct {
    const char *folder, *uses;
} rules[] = {
    {"libprofio/include/", NULL},
    {"libprofio/base/", NULL},
    {"libprofio/named/", "base/"},
    {"libprofio/saved/", "base/|named/"},
    {"libprofio/model/", "base/|named/"},
    {"libprofio/fold/",
     "base/|named/|saved/|model/|formats/reader.h|formats/order/repeats.h|symbols/"},
    /* model/building.h changes a profile. */
    {"libprofio/views/", "base/|model/[^b]|views/"},
    {"libprofio/writers/core/", "base/"},
    {"libprofio/writers/",
     "base/|named/|saved/|model/[^b]|views/|writers/|libprofio/writers/html/page.inc"},
    {"formats/btrc/", "base/|formats/(core|order|container|bperf)/"},
    {"formats/saved/", "base/|named/|saved/|formats/(core|container)/"},
    {"formats/", "base/|named/|formats/(core|order|container)/"},
    {"symbols/", "base/|symbols/"},
    {"cmd/", "support/|commands/|browse/"},
    {"examples/", NULL},
};

/* Writes a line to $T/includes for each include with quotes that leaves its folder: the file, what
 * it includes, and the folders of both. */
static void list_includes(const char *tree)
{
    output("cd %s && grep -r --include='*.[ch]' '^#include \"' " FOLDERS " | awk -F'[:\"]' '"
           "function folder(path) { sub(/^(libprofio|cmd)\\//, \"\", path); "
           "return sub(/\\/[^\\/]*$/, \"\", path) ? path : \"cmd\" } "
           "$3 ~ /\\// && folder($1) != folder($3) { print $1, $3, folder($1), folder($3) }' "
           ">$T/includes",
           tree);
}

static const char *forbidden_includes(const char *tree)
{
    const char *script = "";
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        script = text("%sindex($1, \"%s\") == 1 { if ($2 !~ \"^(%s)\") print $1, $2; next } ",
                      script, rules[i].folder, rules[i].uses ? rules[i].uses : " ");
    list_includes(tree);
    return output("awk '%s{ print $1, $2 }' $T/includes", script);
}

static bool has_cycle(const char *tree)
{
    list_includes(tree);
    return *shell("cut -d' ' -f3,4 $T/includes | tsort").err != '\0';
}

Test(layers, each_folder_includes_only_what_it_may)
{
    expect_text(forbidden_includes("."), "");
    expect_contains(output("cat $T/includes"),
                    "libprofio/fold/records.c formats/reader.h fold formats\n");
}

Test(layers, the_folders_have_no_cycle)
{
    cr_expect_not(has_cycle("."));
}

Test(layers, only_the_dwarf_folder_uses_libdw)
{
    expect_text(
        output("grep -rl '^#include <elfutils/libdw' " FOLDERS " | sed 's,/[^/]*$,,' | uniq"),
        "symbols/dwarf\n");
}

Test(layers, a_forbidden_include_and_a_cycle_are_noticed)
{
    output("mkdir $T/tree && cp -R " FOLDERS " $T/tree && cd $T/tree && mkdir libprofio/new && "
           "echo '#include \"symbols/image/image.h\"' >>libprofio/views/flat/flat.c && "
           "echo '#include \"model/building.h\"' >>libprofio/writers/results.c && "
           "echo '#include \"base/text.h\"' >libprofio/new/file.c && "
           "echo '#include \"formats/perf/perf.h\"' >>formats/xlr/xlr.c");
    expect_text(sorted(forbidden_includes("$T/tree")),
                "formats/xlr/xlr.c formats/perf/perf.h\nlibprofio/new/file.c base/text.h\n"
                "libprofio/views/flat/flat.c symbols/image/image.h\nlibprofio/writers/results.c "
                "model/building.h\n");
    cr_expect_not(has_cycle("$T/tree"));
    output("echo '#include \"symbols/locate/finder.h\"' >>$T/tree/symbols/image/image.c");
    cr_expect(has_cycle("$T/tree"));
}
