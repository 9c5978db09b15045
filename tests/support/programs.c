#include "tests/support/programs.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"

#define LAYERS                                                                                     \
    "-O2 -g -nostdlib -ffreestanding -fno-stack-protector -Wl,-e,start " PROGRAMS "/layers.c"

const char *build_layers(const char *name, const char *target, const char *flags)
{
    need_program("clang");
    need_program("ld.lld");
    output("clang -w --target=%s -fuse-ld=lld -fno-pic -no-pie " LAYERS " %s -o \"$T/%s\"", target,
           flags, name);
    return scratch(name);
}

const char *build_source(const char *name, const char *target, const char *flags,
                         const char *source)
{
    need_program("clang");
    need_program("ld.lld");
    output("clang -w --target=%s -fuse-ld=lld -nostdlib '%s' %s -o \"$T/%s\"", target,
           write_file(text("%s.c", name), source, strlen(source)), flags, name);
    return scratch(name);
}

const char *build_layers_here(const char *name, const char *flags)
{
    output("${CC:-cc} " LAYERS " %s -o \"$T/%s\"", flags, name);
    return scratch(name);
}

static size_t count_lines(const char *lines)
{
    size_t count = 0;
    for (; *lines; lines++)
        count += *lines == '\n';
    return count;
}

struct listing {
    struct stat file;
    const char *lines;
};

/* A copy of what `tool` prints for a file. LLVM starts slowly, so it runs once for each file. */
static char *list_with(const char *tool, const char *flags, const char *path, struct listing *last)
{
    struct stat file = {0};
    cr_assert_eq(stat(path, &file), 0, "no file %s", path);
    if (file.st_ino != last->file.st_ino || file.st_dev != last->file.st_dev ||
        memcmp(&file.st_ctim, &last->file.st_ctim, sizeof file.st_ctim) != 0) {
        need_program(tool);
        *last = (struct listing){file, output("%s %s '%s'", tool, flags, path)};
    }
    return text("%s", last->lines);
}

const struct listed_symbol *symbols_of(const char *path)
{
    static struct listing last;
    char *lines = list_with("llvm-nm", "-nS --defined-only", path, &last), *rest, *end;
    struct listed_symbol *symbols = allocate((count_lines(lines) + 1) * sizeof *symbols),
                         *next = symbols;
    for (char *line = strtok_r(lines, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest), next++) {
        next->address = strtoull(line, &end, 16);
        next->size = strtoull(end, &end, 16);
        next->type = end[1];
        next->name = end + 3;
    }
    return symbols;
}

uint64_t address_of(const char *path, const char *function)
{
    const struct listed_symbol *symbol = symbols_of(path);
    while (symbol->name && strcmp(symbol->name, function) != 0)
        symbol++;
    cr_assert_not_null(symbol->name, "no %s in %s", function, path);
    return symbol->address;
}

const struct listed_instruction *instructions_of(const char *path)
{
    static struct listing last;
    char *lines = list_with("llvm-objdump", "-dz --no-show-raw-insn --print-imm-hex", path, &last);
    char *rest, *end;
    struct listed_instruction *list = allocate((count_lines(lines) + 1) * sizeof *list),
                              *next = list;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        uint64_t address = strtoull(line, &end, 16);
        if (end > line && *end == ':')
            *next++ = (struct listed_instruction){address, end + 1 + strspn(end + 1, " \t")};
    }
    return list;
}

const struct listed_instruction *instruction_with(const char *path, const char *function,
                                                  const char *part)
{
    uint64_t start = address_of(path, function);
    const struct listed_instruction *instruction = instructions_of(path);
    while (instruction->text && instruction->address != start)
        instruction++;
    while (instruction->text && !strstr(instruction->text, part))
        instruction++;
    cr_assert_not_null(instruction->text, "no %s in %s", part, function);
    return instruction;
}

struct stretch section_of(const char *path, const char *name)
{
    char *rest;
    uint64_t size =
        strtoull(output("llvm-objdump -h '%s' | awk '$2 == \"%s\" { print $3, $4 }'", path, name),
                 &rest, 16);
    return (struct stretch){strtoull(rest, NULL, 16), size};
}

const char *hex(uint64_t value)
{
    return text("0x%" PRIx64, value);
}

const char *chain_of(json_t *symbol)
{
    const char *chain = "",
               *place = text("%s:%s", text_base_name(pick(symbol, "file")), pick(symbol, "line"));
    json_t *inlined;
    for (size_t i = 0; (inlined = json_array_get(at(symbol, "inlined"), i)) != NULL; i++) {
        chain = text("%s%s %s < ", chain, pick(inlined, "function"), place);
        place =
            text("%s:%s", text_base_name(pick(inlined, "call_file")), pick(inlined, "call_line"));
    }
    return text("%s%s %s", chain, pick(symbol, "function"), place);
}
