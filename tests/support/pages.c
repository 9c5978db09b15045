#include "tests/support/pages.h"

#include "base/text.h"

struct page page_read(const char *path)
{
    struct page page = {path, parsed("[]"), ""};
    const char *rest = (const char *)read_file(path).data;
    for (const char *fence; (fence = strstr(rest, "\n```")) != NULL;) {
        const char *start = fence + 1 + strcspn(fence + 1, "\n"), *end = strstr(start, "\n```\n");
        cr_assert_not_null(end, "%s: a code block has no end", path);
        page.prose = text("%s%.*s", page.prose, (int)(fence - rest), rest);
        json_array_append_new(page.blocks, json_stringn(start + 1, (size_t)(end - start)));
        rest = end + strlen("\n```");
    }
    page.prose = text("%s%s", page.prose, rest);
    cr_assert_null(strstr(page.prose, "```"), "%s: a code block is indented", path);
    return page;
}

void page_save_sources(struct page page)
{
    for (size_t i = 0; i < json_array_size(page.blocks); i++) {
        const char *block = field(page.blocks, i), *name = block + strlen("/* ");
        if (text_starts_with(block, "/* "))
            write_file(text("%.*s", (int)strcspn(name, " "), name), block, strlen(block));
    }
}

static void run_example(const char *path, const char *block)
{
    const char *script = "", *expected = "";
    for (const char *line = block; *line; line += strcspn(line, "\n") + 1) {
        int length = (int)strcspn(line, "\n") + 1;
        if (text_starts_with(line, "$ ") || (text_starts_with(line, "> ") && !*expected))
            script = text("%s%.*s", script, length - 2, line + 2);
        else
            expected = text("%s%.*s", expected, length, line);
    }
    check_text(output("set -e; cd $T; %s", script), expected, path, 0);
}

size_t page_run_examples(struct page page)
{
    output("ln -sf \"$PWD/tests\" \"$PWD/shims\" $T/; test -e $T/build || ln -s \"$B\" $T/build");
    page_save_sources(page);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(page.blocks); i++) {
        const char *block = field(page.blocks, i);
        cr_expect(text_starts_with(block, "$ ") || !strstr(block, "\n$ "),
                  "%s: a command in the middle of a block is not run", page.path);
        if (text_starts_with(block, "$ ")) {
            run_example(page.path, block);
            count++;
        }
    }
    return count;
}
