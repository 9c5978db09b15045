#include "tests/symbols/reference.h"

#include <stdio.h>

enum {
    MOST_SHOWN = 5
};

static const struct stretch *functions_of(const struct listed_symbol *symbols)
{
    size_t count = 0;
    while (symbols[count].name)
        count++;
    struct stretch *stretches = allocate((count + 1) * sizeof *stretches), *next = stretches;
    for (; symbols->name; symbols++)
        if (strchr("TtWw", symbols->type) && symbols->size > 0 &&
            (next == stretches || next[-1].start != symbols->address))
            *next++ = (struct stretch){symbols->address, symbols->size};
    return stretches;
}

static int compare_offsets(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void write_addresses(const struct stretch *stretches, size_t count)
{
    uint64_t total = 0, seed = 4, passed = 0;
    for (const struct stretch *stretch = stretches; stretch->size; stretch++)
        total += stretch->size;
    cr_assert_gt(total, 0);
    uint32_t *offsets = allocate(count * sizeof *offsets);
    for (size_t i = 0; i < count; i++)
        offsets[i] = draw(&seed, (uint32_t)MAX_OF(total, 1u));
    qsort(offsets, count, sizeof *offsets, compare_offsets);
    FILE *stream = fopen(scratch("addresses"), "w");
    cr_assert_not_null(stream);
    for (size_t i = 0; i < count; i++) {
        for (; offsets[i] >= passed + stretches->size; stretches++)
            passed += stretches->size;
        fprintf(stream, "%s\n", hex(stretches->start + offsets[i] - passed));
    }
    fclose(stream);
}

/* llvm-symbolizer keeps the "./" in a path. Without DWARF it has a symbol's file, with line 0. */
static const char *place_of(const char *file, const char *line)
{
    if (strcmp(line, "0") == 0 || strcmp(line, "-") == 0)
        return "-";
    char *place = text("/%s:%s", file, line);
    for (char *dot; (dot = strstr(place, "/./")) != NULL;)
        memmove(dot, dot + 2, strlen(dot + 2) + 1);
    return place;
}

/* All but the name of the outermost function. */
static const char *our_frames(json_t *answer)
{
    const char *frames = place_of(pick(answer, "file"), pick(answer, "line"));
    json_t *inlined;
    for (size_t i = 0; (inlined = json_array_get(at(answer, "inlined"), i)) != NULL; i++)
        frames = text("%s %s %s", frames, pick(inlined, "function"),
                      place_of(pick(inlined, "call_file"), pick(inlined, "call_line")));
    return frames;
}

static const char *their_frames(json_t *list, const char **function)
{
    const char *frames = "";
    json_t *frame;
    for (size_t i = 0; (frame = json_array_get(list, i)) != NULL; i++) {
        const char *place = place_of(pick(frame, "FileName"), pick(frame, "Line"));
        frames = i ? text("%s %s %s", frames, *function, place) : place;
        *function = pick(frame, "FunctionName");
    }
    *function = **function ? *function : "-";
    return frames;
}

/* Of the symbols with that name, the nearest at or below `address`. */
static const struct listed_symbol *nearest(const struct listed_symbol *symbols, const char *name,
                                           uint64_t address)
{
    const struct listed_symbol *found = NULL;
    for (; symbols->name && symbols->address <= address; symbols++)
        found = strcmp(symbols->name, name) == 0 ? symbols : found;
    return found;
}

static bool is_in_a_function(const struct listed_symbol *symbols, uint64_t address)
{
    for (; symbols->name && symbols->address <= address; symbols++)
        if (strchr("TtWw", symbols->type) && address - symbols->address < symbols->size)
            return true;
    return false;
}

static enum agreement compare_names(const struct listed_symbol *symbols, uint64_t address,
                                    const char *ours, const char *theirs)
{
    if (strcmp(ours, theirs) == 0)
        return AGREE;
    if (strcmp(ours, "-") == 0)
        return is_in_a_function(symbols, address) ? DIFFER_OTHERWISE : DIFFER_PADDING;
    const struct listed_symbol *a = nearest(symbols, ours, address),
                               *b = nearest(symbols, theirs, address);
    if (a && b && a->address == b->address)
        return DIFFER_ALIAS;
    return a && b && b->size == 0 && b->address > a->address && address - a->address < a->size
               ? DIFFER_LABEL
               : DIFFER_OTHERWISE;
}

struct comparison compare_with_llvm(const char *path, const struct stretch *stretches, size_t count,
                                    const char *options)
{
    need_library("libdw");
    need_program("llvm-symbolizer");
    const struct listed_symbol *symbols = symbols_of(path);
    write_addresses(stretches ? stretches : functions_of(symbols), count);
    json_t *ours = records("profio symbolize --strict --no-demangle %s <\"$T/addresses\"",
                           options ? options : text("-e \"%s\"", path));
    json_t *theirs = json_lines(output(
        "llvm-symbolizer --no-demangle --output-style=JSON --obj=\"%s\" <\"$T/addresses\"", path));
    cr_assert(json_array_size(ours) == count && json_array_size(theirs) == count);

    struct comparison result = {0};
    for (size_t i = 0; i < count; i++) {
        json_t *answer = json_array_get(ours, i);
        const char *function = "",
                   *expected = their_frames(at(json_array_get(theirs, i), "Symbol"), &function);
        const char *actual = our_frames(answer);
        enum agreement kind = strcmp(actual, expected) != 0
                                  ? DIFFER_OTHERWISE
                                  : compare_names(symbols, number_at(answer, "address"),
                                                  pick(answer, "function"), function);
        if (kind == DIFFER_OTHERWISE && result.counts[kind] < MOST_SHOWN)
            fprintf(stderr, "%s %s:\n  profio: %s %s\n    llvm: %s %s\n", path,
                    pick(answer, "address"), actual, pick(answer, "function"), expected, function);
        result.counts[kind]++;
        result.with_lines += actual[0] != '-';
        result.with_inlines += json_array_size(at(answer, "inlined")) > 0;
    }
    return result;
}

const char *kernel_file(const char *pattern)
{
    const char *tree = getenv("PROFIO_KERNEL");
    if (!tree || !*tree)
        skip("PROFIO_KERNEL is not set; `make test-vmlinux` sets it");
    return output("set -- '%s'/%s; test -e \"$1\" && printf %%s \"$1\"", tree, pattern);
}

const char *vmlinux(void)
{
    return kernel_file("usr/lib/debug/boot/vmlinux-*");
}
