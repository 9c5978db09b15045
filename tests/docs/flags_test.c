/* Commands that need a target cannot be run, but their flags can be looked up. */
#include "base/text.h"
#include "tests/docs/all_pages.h"

/* The drains do not build on every host, so their help is read from the source. */
static const char *const helps[][2] = {
    {"sb1250-client", "sb1250-client -h"},
    {"sb1250-drain", "grep -h '\"  -' shims/sb1250/drain.c shims/sb1250/plan.h"},
    {"xlr-drain", "grep '\"  -' shims/xlr/drain.c"},
    {"pmcpack", "sh shims/freebsd/pmcpack -h | tr '[' ' '"},
};

/* NULL unless the word names a program of this project. */
static const char *help_for(const char *word, const char *next)
{
    const char *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
    if (strcmp(name, "profio") == 0 && next && *next >= 'a' && *next <= 'z')
        return output("profio %s --help", next);
    for (size_t i = 0; i < COUNT_OF(helps); i++)
        if (strcmp(name, helps[i][0]) == 0)
            return output("%s", helps[i][1]);
    return NULL;
}

static bool lists(const char *help, const char *flag)
{
    return strstr(help, text(" %s ", flag)) || strstr(help, text(" %s,", flag));
}

/* Gives the number of flags that were looked up. */
static size_t check_line(const char *path, char *line)
{
    size_t count = 0;
    char *rest;
    const char *help = NULL, *word = strtok_r(line, " ", &rest);
    for (const char *next; word && *word != '#'; word = next) {
        next = strtok_r(NULL, " ", &rest);
        if (strchr("|&;", *word)) {
            help = NULL;
        } else if (!help) {
            help = help_for(word, next);
        } else if (word[0] == '-' && word[1]) {
            cr_expect(lists(help, word), "%s: there is no flag %s", path, word);
            count++;
        }
    }
    return count;
}

Test(docs, the_flags_of_commands_that_are_not_run_exist)
{
    json_t *pages = all_pages();
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(pages); i++) {
        struct page page = page_at(pages, i);
        for (size_t j = 0; j < json_array_size(page.blocks); j++) {
            char *rest, *block = text("%s", field(page.blocks, j));
            if (text_starts_with(block, "$ ") || text_starts_with(block, "/* "))
                continue;
            for (char *line = strtok_r(block, "\n", &rest); line;
                 line = strtok_r(NULL, "\n", &rest))
                count += check_line(page.path, line);
        }
    }
    cr_expect_geq(count, 30);
}
