#include "symbols/sources/source_names.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

/* Each item of `endings` is followed by a space. A hidden file counts as having no ending. */
static bool has_ending(const char *path, const char *endings)
{
    const char *name = text_base_name(path), *dot = strrchr(name, '.');
    size_t length = dot && name[0] != '.' ? strlen(dot + 1) : 0;
    for (; length > 0 && *endings; endings = strchr(endings, ' ') + 1)
        if (strncasecmp(dot + 1, endings, length) == 0 && endings[length] == ' ' &&
            !strchr(dot, ' '))
            return true;
    return false;
}

bool is_source_name(const char *path)
{
    /* The headers of C++'s standard library have no ending. */
    if (!strchr(text_base_name(path), '.'))
        return strstr(path, "/include/c++/") != NULL;
    /* A configure script makes source files from these templates. */
    if (text_ends_with(path, ".c.in") || text_ends_with(path, ".h.in") ||
        text_ends_with(path, ".cpp.in"))
        return text_base_name(path)[0] != '.';
    return has_ending(
        path, "c h i cc cp cpp cxx c++ hh hp hpp hxx h++ ii ipp ixx cppm tpp tcc txx inl inc def "
              "s sx asm m mm cu cuh hip cl ispc y yy ypp l ll lex rl gperf rs go d di zig swift "
              "nim cr odin vala f for ftn f77 f90 f95 f03 f08 adb ads ada pas pp lpr cob cbl "
              "ml mli hs lhs pyx pxd pxi xs java kt scala cs ino icc impl pgc re pd cuf ");
}

bool is_script_name(const char *path)
{
    return has_ending(path, "js mjs cjs ts py rb lua jl erl ex dart wat ");
}
