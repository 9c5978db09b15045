#include "tests/support/support.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"

/* Each test is a process of its own. */
static struct arena arena;

static void *must(void *pointer)
{
    cr_assert_not_null(pointer);
    if (!pointer)
        abort();
    return pointer;
}

void *allocate(size_t size)
{
    return must(arena_alloc(&arena, size));
}

#define FORMAT_INTO(result, format)                                                                \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (result) = must(arena_format_list(&arena, format, arguments));                             \
        va_end(arguments);                                                                         \
    } while (0)

char *text(const char *format, ...)
{
    char *result;
    FORMAT_INTO(result, format);
    return result;
}

const char *repeated(const char *piece, size_t size)
{
    char *all = allocate(size + 1);
    for (size_t i = 0, length = strlen(piece); i < size; i++)
        all[i] = piece[i % length];
    return all;
}

static const char *setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static const char *build_folder(void)
{
    return must(realpath(setting("PROFIO_BUILD", "build"), allocate(4096)));
}

const char *scratch(const char *name)
{
    static char *folder;
    if (!folder) {
        mkdir(text("%s/tests/scratch", build_folder()), 0777);
        folder = must(mkdtemp(text("%s/tests/scratch/XXXXXX", build_folder())));
    }
    return text("%s/%s", folder, name);
}

struct bytes read_file(const char *path)
{
    struct stat file = {0};
    cr_assert_eq(stat(path, &file), 0, "no file %s", path);
    size_t size = (size_t)file.st_size;
    uint8_t *data = allocate(size + 1);
    FILE *stream = must(fopen(path, "rb"));
    cr_assert_eq(fread(data, 1, size, stream), size);
    fclose(stream);
    return (struct bytes){data, size};
}

const char *write_file(const char *name, const void *data, size_t size)
{
    const char *path = scratch(name);
    FILE *stream = must(fopen(path, "wb"));
    cr_assert_eq(fwrite(data, 1, size, stream), size);
    cr_assert_eq(fclose(stream), 0);
    return path;
}

const char **fixtures(const char *patterns)
{
    glob_t found = {0};
    char *rest;
    for (char *pattern = strtok_r(text("%s", patterns), " ", &rest); pattern;
         pattern = strtok_r(NULL, " ", &rest))
        glob(text("tests/testdata/%s", pattern), found.gl_pathc ? GLOB_APPEND : 0, NULL, &found);
    cr_assert_gt(found.gl_pathc, 0, "nothing matches %s", patterns);
    const char **paths = allocate((found.gl_pathc + 1) * sizeof *paths);
    for (size_t i = 0; i < found.gl_pathc; i++)
        paths[i] = text("%s", found.gl_pathv[i]);
    globfree(&found);
    return paths;
}

void skip(const char *reason)
{
    fprintf(stderr, "[SKIP] %s::%s: %s\n", criterion_current_suite->name,
            criterion_current_test->name, reason);
    cr_skip_test("%s", reason);
}

const char *corpus(const char *name)
{
    const char *folder = setting("PROFIO_CORPUS", NULL);
    if (!folder)
        skip("PROFIO_CORPUS is not set");
    const char *captures = text("%s/captures", folder ? folder : "");
    return text("%s/%s", access(captures, F_OK) == 0 ? captures : folder, name);
}

void need_program(const char *name)
{
    if (shell("command -v %s", name).status != 0)
        skip(text("there is no %s", name));
}

bool has_library(const char *name)
{
    return !strstr(setting("WITHOUT", ""), name);
}

void need_library(const char *name)
{
    if (!has_library(name))
        skip(text("profio was built without %s", name));
}

void need_native_profio(void)
{
#ifdef IS_EMULATED
    skip("profio is built for another machine");
#endif
}

const char *mips_compiler(void)
{
    const char *compiler = setting("MIPS_CC", "mips-linux-gnu-gcc");
    need_program(compiler);
    return compiler;
}

const char *build_for_mips(const char *name, const char *flags)
{
    const char *compiler = mips_compiler();
    output("%s -EB -O1 -fno-toplevel-reorder -nostdlib -Wl,-e,start %s -o \"$T/%s\" "
           "tests/testdata/programs/nest.c",
           compiler, flags, name);
    return scratch(name);
}

struct result shell(const char *format, ...)
{
    const char *command;
    FORMAT_INTO(command, format);
    /* A sanitizer's own exit status must not pass for profio's "failed". */
    const char *script =
        text("T='%s' B='%s'; PATH=\"$B:$B/examples:$PATH\"; unset COLUMNS NO_COLOR XDG_CACHE_HOME; "
             "unset DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH DEBUGINFOD_MAXTIME DEBUGINFOD_TIMEOUT; "
             "export HOME=\"$T\" ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99; "
             "exec </dev/null >\"$T/.out\" 2>\"$T/.err\"; %s",
             scratch("."), build_folder(), command);
    int status = system(script); /* NOLINT(cert-env33-c): the shell is how users run profio */
    return (struct result){WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                           (const char *)read_file(scratch(".out")).data,
                           (const char *)read_file(scratch(".err")).data};
}

const char *output(const char *format, ...)
{
    const char *command;
    FORMAT_INTO(command, format);
    struct result result = shell("%s", command);
    cr_assert_eq(result.status, 0, "`%s` exited %d: %s", command, result.status, result.err);
    return result.out;
}

static json_t *keep(json_t *value)
{
    static json_t *kept;
    if (!kept)
        kept = json_array();
    json_array_append_new(kept, must(value));
    return value;
}

static json_t *parse(const char *start, size_t length)
{
    json_error_t error;
    json_t *value = json_loadb(start, length, JSON_REJECT_DUPLICATES, &error);
    cr_assert_not_null(value, "bad JSON: %s", error.text);
    return keep(value);
}

json_t *parsed(const char *json)
{
    return parse(json, strlen(json));
}

json_t *document(const char *format, ...)
{
    const char *command;
    FORMAT_INTO(command, format);
    return parsed(output("%s --format json", command));
}

json_t *json_lines(const char *lines)
{
    json_t *values = keep(json_array());
    for (const char *end; (end = strchr(lines, '\n')) != NULL; lines = end + 1)
        json_array_append(values, parse(lines, (size_t)(end - lines)));
    return values;
}

json_t *records(const char *format, ...)
{
    const char *command;
    FORMAT_INTO(command, format);
    return json_lines(output("%s --format json", command));
}

json_t *at(json_t *value, const char *path)
{
    char *rest;
    for (char *step = strtok_r(text("%s", path), ".", &rest); step;
         step = strtok_r(NULL, ".", &rest)) {
        value = json_is_array(value) ? json_array_get(value, strtoul(step, NULL, 10))
                                     : json_object_get(value, step);
        cr_assert_not_null(value, "no '%s' in '%s'", step, path);
    }
    return value;
}

static const char *scalar(json_t *value)
{
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_null(value))
        return "-";
    char *dumped = must(json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(4)));
    const char *copy = text("%s", dumped);
    free(dumped);
    return copy;
}

json_t *where(json_t *array, const char *key, const char *value)
{
    json_t *found = keep(json_array());
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *item = json_array_get(array, i), *actual = json_object_get(item, key);
        if (actual && strcmp(scalar(actual), value) == 0)
            json_array_append(found, item);
    }
    return found;
}

static void print_item(FILE *stream, json_t *item, const char *keys)
{
    char *rest;
    const char *gap = "";
    for (char *key = strtok_r(text("%s", keys), " ", &rest); key;
         key = strtok_r(NULL, " ", &rest), gap = " ")
        fprintf(stream, "%s%s", gap, scalar(at(item, key)));
}

const char *pick(json_t *value, const char *keys)
{
    char *joined = NULL;
    size_t size;
    FILE *stream = must(open_memstream(&joined, &size));
    if (!json_is_array(value))
        print_item(stream, value, keys);
    for (size_t i = 0; i < json_array_size(value); i++) {
        fputs(i ? "; " : "", stream);
        print_item(stream, json_array_get(value, i), keys);
    }
    fclose(stream);
    const char *copy = text("%s", joined);
    free(joined);
    return copy;
}

json_t *table(const char *contents)
{
    json_t *rows = keep(json_array());
    char *lines, *fields;
    strtok_r(text("%s", contents), "\n", &lines);
    for (char *line; (line = strtok_r(NULL, "\n", &lines));) {
        json_t *row = json_array();
        json_array_append_new(rows, row);
        for (char *item = strtok_r(line, "\t", &fields); item; item = strtok_r(NULL, "\t", &fields))
            json_array_append_new(row, json_string(item));
    }
    cr_assert_gt(json_array_size(rows), 0);
    return rows;
}

const char *field(json_t *row, size_t column)
{
    return json_string_value(must(json_array_get(row, column)));
}

json_t *table_file(const char *path)
{
    return table((const char *)read_file(path).data);
}

uint64_t number_in(json_t *row, size_t column)
{
    return strtoull(field(row, column), NULL, 0);
}

const char *fact(json_t *rows, const char *key)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (strcmp(field(json_array_get(rows, i), 0), key) == 0)
            return field(json_array_get(rows, i), 1);
    return NULL;
}

uint64_t number_at(json_t *value, const char *path)
{
    return strtoull(scalar(at(value, path)), NULL, 0);
}

double sum_at(json_t *array, const char *path)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(array); i++)
        sum += json_number_value(at(json_array_get(array, i), path));
    return sum;
}

json_t *only(json_t *array, const char *key, const char *value)
{
    json_t *found = where(array, key, value);
    cr_assert_eq(json_array_size(found), 1, "%zu items have the %s %s", json_array_size(found), key,
                 value);
    return json_array_get(found, 0);
}

const char *sorted(const char *lines)
{
    return output("LC_ALL=C sort '%s'", write_file(".lines", lines, strlen(lines)));
}

uint32_t draw(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*seed >> 33) % limit;
}

void check_text(const char *actual, const char *expected, const char *file, int line)
{
    cr_expect(strcmp(actual, expected) == 0, "%s:%d:\n     got: %.2000s\nexpected: %.2000s", file,
              line, actual, expected);
}

void check_contains(const char *actual, const char *part, bool wanted, const char *file, int line)
{
    cr_expect((strstr(actual, part) != NULL) == wanted, "%s:%d: %s '%s' in:\n%.2000s", file, line,
              wanted ? "no" : "found", part, actual);
}

void check_failure(struct result result, int status, const char *message, const char *file,
                   int line)
{
    cr_expect_eq(result.status, status, "%s:%d: exited %d: %s", file, line, result.status,
                 result.err);
    check_contains(result.err, message, true, file, line);
    check_text(result.out, "", file, line);
}
