#include "support/inputs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/cleanup.h"

struct input {
    const struct input *next;
    struct stat file;
    char path[];
};

/* Global, for the signal handler. */
static const struct input *_Atomic inputs;

static void add(const char *path, const struct stat *file)
{
    if (!S_ISREG(file->st_mode))
        return;
    size_t size = strlen(path) + 1;
    struct input *input = malloc(sizeof *input + size);
    if (!input)
        exit_out_of_memory();
    input->next = inputs;
    input->file = *file;
    memcpy(input->path, path, size);
    inputs = input;
}

void inputs_note(void *unused, const char *path)
{
    (void)unused;
    struct stat file;
    if (stat(path, &file) == 0)
        add(path, &file);
}

/* The value may start with "NAME=" and end in "@ADDR", and so may a file's own name. */
static void note_value(const char *value, bool is_pair)
{
    const char *equals = is_pair ? strchr(value, '=') : NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", equals ? equals + 1 : value);
    char *at = strrchr(path, '@');
    if (at && access(path, F_OK) != 0)
        *at = '\0';
    inputs_note(NULL, path);
}

void inputs_note_images(const struct arguments *arguments)
{
    static const enum option_id with_files[] = {OPTION_KERNEL,        OPTION_ELF,
                                                OPTION_BEFORE_KERNEL, OPTION_BEFORE_ELF,
                                                OPTION_IMAGE,         OPTION_BEFORE_IMAGE};
    for (size_t i = 0; i < sizeof with_files / sizeof with_files[0]; i++)
        for (const char **value = arguments->values[with_files[i]]; *value; value++)
            note_value(*value,
                       with_files[i] == OPTION_IMAGE || with_files[i] == OPTION_BEFORE_IMAGE);
}

void inputs_note_arguments(const struct arguments *arguments)
{
    struct stat file;
    if (fstat(STDIN_FILENO, &file) == 0)
        add("/dev/stdin", &file);
    for (const char **operand = arguments->operands; *operand; operand++)
        if (profio_reader_list_files(*operand, arguments->values[OPTION_SET], inputs_note, NULL,
                                     NULL) != PROFIO_OK)
            exit_out_of_memory();
    inputs_note_images(arguments);
}

bool inputs_include(const struct stat *file)
{
    const struct input *input = inputs;
    while (input && !is_same_file(&input->file, file))
        input = input->next;
    return input != NULL;
}

const char *inputs_find_changed(bool *has_shrunk)
{
    const char *changed = NULL;
    struct stat now;
    *has_shrunk = false;
    for (const struct input *input = inputs; input && !*has_shrunk; input = input->next) {
        if (stat(input->path, &now) != 0 || !is_same_file(&now, &input->file))
            continue;
        *has_shrunk = now.st_size < input->file.st_size;
        if (*has_shrunk || (!changed && (now.st_ctim.tv_sec != input->file.st_ctim.tv_sec ||
                                         now.st_ctim.tv_nsec != input->file.st_ctim.tv_nsec)))
            changed = input->path;
    }
    return changed;
}
