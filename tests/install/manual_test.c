/* The manual pages, as a reader sees them. */
#include <stdlib.h>

#include "tests/install/installed.h"

#define RENDER "mandoc -Tascii -Owidth=200 man/%s | sed \"s/.$(printf '\\b')//g\""

/* What stands under a heading, or under a command's subheading, without its indent. */
static const char *section(const char *page, const char *heading)
{
    const char *lines = output(RENDER " | awk '/^[^ ]/ || (/^   [^ ]/ && under) { on = 0 } on; "
                                      "/^(   )?%s$/ { on = 1; under = /^ / }' | sed 's/^ *//'",
                               page, heading);
    cr_assert_str_not_empty(lines, "%s has no %s", page, heading);
    return lines;
}

/* The options that head the items of a list. */
static const char *listed_options(const char *heading)
{
    return output(
        "awk '/^\\.Sh/ || (/^\\.Ss/ && under) { on = 0 } "
        "$2 == \"%s\" && /^\\.S/ { on = 1; under = /^\\.Ss/ } "
        "on && /^\\.It Fl/ { for (i = 3; i <= NF; i++) "
        "if ($(i - 1) == \"Fl\" || ($(i - 1) == \",\" && $i != \"Fl\")) print \"-\" $i }' "
        "man/profio.1",
        heading);
}

static bool has_line(const char *lines, const char *line)
{
    return strstr(text("\n%s", lines), text("\n%s\n", line)) != NULL;
}

/* Runs the lines that start with "$ " in $T, and gives their output. */
static const char *run_examples(const char *page)
{
    const char *lines = section(page, "EXAMPLES"), *all = "";
    for (const char *line; (line = next_line(&lines)) != NULL;)
        if (strncmp(line, "$ ", 2) == 0)
            all = text("%s%s", all, output("cd $T && PATH=$T/usr/bin:$PATH && %s", line + 2));
    return all;
}

Test(manual, the_pages_lint_clean)
{
    /* Which other pages there are depends on the machine. */
    expect_text(shell("mandoc -Tlint man/* 2>&1 | grep -v -e 'referenced manual not found' "
                      "-e 'outdated mandoc.db'")
                    .out,
                "");
}

Test(manual, each_command_has_the_options_of_its_help)
{
    const char *names = commands(), *common = listed_options("OPTIONS"), *all = "";
    for (const char *command; (command = next_line(&names)) != NULL;) {
        section("profio.1", command);
        const char *real = options_of(command), *own = listed_options(command);
        const char *listed = strcmp(command, "pmcstat") == 0 ? own : text("%s%s", own, common);
        all = text("%s%s", all, real);
        for (const char *rest = real, *option; (option = next_line(&rest)) != NULL;)
            cr_expect(has_line(listed, option), "profio(1) lacks %s %s", command, option);
        for (const char *option; (option = next_line(&own)) != NULL;)
            cr_expect(has_line(real, option), "%s has no %s", command, option);
    }
    for (const char *option; (option = next_line(&common)) != NULL;)
        cr_expect(has_line(all, option), "no command has %s", option);
}

Test(manual, the_client_has_the_options_of_its_help)
{
    expect_text(sorted(output("sed -n 's/^\\.It Fl \\(.\\).*/\\1/p' man/sb1250-client.1")),
                sorted(output("sb1250-client -h 2>&1 | sed -n 's/^  -\\(.\\) .*/\\1/p'")));
}

Test(manual, each_function_is_named_declared_rightly_described_and_linked)
{
    install();
    const char *functions =
        sorted(output("tests/install/describe api | sed -n 's/^function \\([^:]*\\):.*/\\1/p'"));
    const char *headings[] = {"NAME", "SYNOPSIS", "DESCRIPTION"};
    for (size_t i = 0; i < sizeof headings / sizeof headings[0]; i++)
        expect_text(sorted(output("awk '/^\\.Sh/ { on = $2 == \"%s\" } on' man/libprofio.3 | "
                                  "grep -Eo '(Nm|Fn) profio_[a-z_]*' | cut -c4- | sort -u",
                                  headings[i])),
                    functions);
    expect_text(sorted(output("cd $T/usr/share/man/man3 && grep -l '^.Dt LIBPROFIO' profio_* | "
                              "sed 's/\\.3$//'")),
                functions);

    const char *synopsis = section("libprofio.3", "SYNOPSIS");
    write_file("synopsis.c", synopsis, strlen(synopsis));
    output("$CC -Werror -fsyntax-only -I$T/usr/include $T/synopsis.c");
}

Test(manual, the_examples_of_the_command_run)
{
    install();
    copy_capture();
    output("cp " PERF "/threads.data $T/perf.data && cp $T/run.pmclog $T/old.pmclog && "
           "cp tests/testdata/container/version-1/xlr.pfc $T/");
    const char *shown = run_examples("profio.1");
    expect_known_rows(shown);
    expect_contains(shown, "leaf+0x10");
    expect_contains(output("cat $T/report.html"), "forked_work");
}

Test(manual, the_example_of_the_library_builds_and_runs)
{
    install();
    copy_capture();
    const char *start = strstr(section("libprofio.3", "EXAMPLES"), "#include");
    cr_assert_not_null(start);
    write_file("report.c", start, (size_t)(strrchr(start, '}') + 1 - start));
    expect_known_rows(run_examples("libprofio.3"));
}

Test(manual, the_example_container_is_sound)
{
    const char *lines = section("profio-container.5", "EXAMPLES");
    uint8_t *bytes = allocate(strlen(lines));
    size_t size = 0;
    for (const char *line; (line = next_line(&lines)) != NULL;)
        for (char *end; strchr(line, '#') && line[strspn(line, " ")] != '#'; line = end) {
            bytes[size++] = (uint8_t)strtoul(line, &end, 16);
            cr_assert_neq(end, line, "not hex: %s", line);
        }
    json_t *dump = records("profio dump --strict %s", write_file("example.pfc", bytes, size));
    expect_text(pick(where(dump, "type", "reading"), "cpu value"), "5 1610000");
}
