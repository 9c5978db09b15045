#include "tests/install/installed.h"

#include <stdlib.h>

void install(void)
{
    output(MAKE "install PREFIX=$T/usr");
    use_libraries(scratch("usr/lib"));
}

void use_libraries(const char *folder)
{
    setenv("LD_LIBRARY_PATH", folder, 1);
    setenv("PKG_CONFIG_PATH", text("%s/pkgconfig:%s/../libdata/pkgconfig", folder, folder), 1);
}

void copy_capture(void)
{
    output("cp " CAPTURES "/process.pmclog $T/run.pmclog && cp -R " ROOT " $T/root");
}

void expect_known_rows(const char *report)
{
    const char *rows =
        output("awk -F '\t' '$2 == \"/usr/local/bin/tree\" && $4 > 100 { print $4, $3 }' " CAPTURES
               "/process.flat.tsv");
    cr_assert_str_not_empty(rows);
    write_file("report.txt", report, strlen(report));
    const char *words = output("sed -E 's/[^ ]*%%//g' $T/report.txt | tr -s ' '");
    for (const char *row; (row = next_line(&rows)) != NULL;)
        expect_contains(words, text(" %s ", row));
}

const char *commands(void)
{
    const char *names = output("profio --help | awk '/^$/ { on = 0 } on { print $1 } "
                               "/^Commands:/ { on = 1 }'");
    expect_contains(names, "report\n");
    return sorted(names);
}

const char *options_of(const char *command)
{
    /* Only pmcstat's help brings in flags in the middle of a line. */
    const char *pattern = strcmp(command, "pmcstat") == 0 ? " -[A-Za-z]" : "^ +(-., )?--[a-z-]+";
    const char *names = output("profio %s --help | grep -Eo -e '%s' | tr ', ' '\\n\\n' | grep . | "
                               "sort -u",
                               command, pattern);
    expect_contains(names, strcmp(command, "browse") == 0 ? "-h\n" : "-o\n");
    return sorted(names);
}

const char *next_line(const char **lines)
{
    const char *start = *lines, *end = strchr(start, '\n');
    if (!end)
        return NULL;
    *lines = end + 1;
    return text("%.*s", (int)(end - start), start);
}
