#include "tests/docs/all_pages.h"

#define LIBRARY_PAGE "docs/library.md"
#define EXTENDING_PAGE "docs/extending.md"
#define EXPORT_PAGE "docs/export.md" /* tests/consumers has its programs */

static const char *from_make(const char *name)
{
    need_native_profio();
    if (!getenv(name))
        skip(text("%s is not set; `make test` sets it", name));
    return getenv(name);
}

Test(docs, the_pages_show_what_their_commands_print)
{
    need_library("libdw");
    need_library("capstone");
    need_library("libiberty");
    json_t *pages = all_pages();
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(pages); i++) {
        struct page page = page_at(pages, i);
        if (!strstr(LIBRARY_PAGE " " EXTENDING_PAGE " " EXPORT_PAGE, page.path))
            count += page_run_examples(page);
    }
    cr_expect_geq(count, 15);
}

Test(docs, the_readme_shows_the_command_of_the_demo)
{
    const char *command = output("sed -n '/^demo:/{n;s|.*/profio|profio|p;}' Makefile");
    expect_contains(command, "profio report");
    expect_contains((const char *)read_file("README.md").data, text("$ build/%s", command));
}

/* pkg-config is pointed at this build. tests/install covers the installed file. */
Test(docs, the_program_of_the_library_guide_builds_and_runs)
{
    need_program("pkg-config");
    output("printf '%%s\\n' 'Name: libprofio' 'Description: uninstalled' 'Version: 0' "
           "\"Cflags: -I$PWD/libprofio/include -Wall -Wextra -Werror\" "
           "\"Libs: $B/libprofio.a %s\" >$T/libprofio.pc",
           from_make("DOCS_LINK_FLAGS"));
    setenv("PKG_CONFIG_PATH", scratch("."), 1);
    cr_expect_gt(page_run_examples(page_read(LIBRARY_PAGE)), 0);
}

/* What the guide's `make` would do, without compiling the rest again. */
Test(docs, the_reader_of_the_format_guide_builds_and_reads_a_file)
{
    struct page page = page_read(EXTENDING_PAGE);
    page_save_sources(page);
    output(
        "mkdir $T/build && sed 's/define FORMATS(X)/& X(ticks)/' formats/format_table.c >$T/list.c"
        " && $CC %s -o $T/build/profio $T/ticks.c $T/list.c %s %s",
        from_make("DOCS_READER_FLAGS"), from_make("DOCS_OBJECTS"), from_make("DOCS_LINK_FLAGS"));
    cr_expect_gt(page_run_examples(page), 0);
    expect_failure(shell("$T/build/profio info --from ticks LICENSE"), 1, "expected TICK");
}
