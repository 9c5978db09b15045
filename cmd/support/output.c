#include "support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/cleanup.h"
#include "support/inputs.h"
#include "support/messages.h"
#include "support/progress.h"
#include "support/warnings.h"

enum {
    USUAL_COLUMNS = 80
};

/* ELF files are never overwritten. A program that the capture names is not noted as an input unless
 * it was sampled, and no result is an ELF file. */
static bool is_elf(const char *path)
{
    char magic[4];
    int fd = open(path, O_RDONLY);
    bool found = fd >= 0 && read(fd, magic, sizeof magic) == sizeof magic &&
                 memcmp(magic, "\177ELF", sizeof magic) == 0;
    if (fd >= 0)
        close(fd);
    return found;
}

/* This check is repeated at the end, when all files that the search found are known. */
static enum exit_status check_target(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        !(inputs_include(&file) || is_elf(path)))
        return EXIT_DONE;
    say("%s: will not overwrite an input or an ELF file", path);
    return EXIT_USAGE;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* `existing` is NULL for a new file. Sets errno on failure. */
static FILE *open_temporary(struct output *output, const struct stat *existing)
{
    output->target = existing ? realpath(output->name, NULL) : strdup(output->name);
    if (!output->target || (existing && access(output->target, W_OK) != 0))
        return NULL;
    int fd = cleanup_make_temporary(output->target);
    if (fd < 0)
        return NULL;
    fchmod(fd, existing ? existing->st_mode & 0777 : new_file_mode());
    return fdopen(fd, "w");
}

/* Returns the descriptor that a path such as /dev/fd/3 stands for, or -1. Its file may be a log,
 * which must not be replaced. */
static int descriptor_of(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < sizeof folders / sizeof folders[0]; i++)
        if (strncmp(path, folders[i], strlen(folders[i])) == 0)
            return (int)strtol(path + strlen(folders[i]), NULL, 10);
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

static enum exit_status open_stream(struct output *output, const char *path)
{
    struct stat file, standard_output;
    bool has_stream = fstat(STDOUT_FILENO, &standard_output) == 0;
    if (!path || strcmp(path, "-") == 0) {
        if (!has_stream || standard_output.st_size == 0 || !inputs_include(&standard_output))
            return EXIT_DONE;
        say("standard output: will not write to an input");
        return EXIT_USAGE;
    }
    if (check_target(path) != EXIT_DONE)
        return EXIT_USAGE;
    bool exists = stat(path, &file) == 0;
    if (exists && has_stream && is_same_file(&file, &standard_output))
        return EXIT_DONE;
    output->name = path;
    if (exists && !S_ISREG(file.st_mode))
        output->file = fopen(path, "w");
    else if (exists && descriptor_of(path) >= 0)
        output->file = fdopen(dup(descriptor_of(path)), "w");
    else
        output->file = open_temporary(output, exists ? &file : NULL);
    if (output->file)
        return EXIT_DONE;
    say("%s: cannot write: %s", path, strerror(errno));
    return EXIT_FAILED;
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

/* Fills in the width and colour that suit the stream. */
static void describe(const struct output *output, struct profio_writer_options *options)
{
    int fd = fileno(output->file);
    bool is_terminal = isatty(fd);
    const char *columns = getenv("COLUMNS"), *terminal = getenv("TERM");
    long asked = columns && !output->target ? strtol(columns, NULL, 10) : 0;
    struct winsize window;
    if (asked > 0)
        options->width = (size_t)asked;
    else if (is_terminal)
        options->width =
            ioctl(fd, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_COLUMNS;
    if (is_terminal && !is_set("NO_COLOR") && !(terminal && strcmp(terminal, "dumb") == 0))
        options->flags |= PROFIO_WRITE_COLOR;
    if (is_terminal)
        options->flags |= PROFIO_WRITE_TERMINAL;
    options->name = output->name;
}

enum exit_status output_open(struct output *output, const struct arguments *arguments,
                             const char *path, const char *format)
{
    *output = (struct output){.arguments = arguments, .file = stdout, .name = "standard output"};
    enum exit_status status = open_stream(output, path);
    if (status != EXIT_DONE)
        return status;
    struct profio_writer_options options = {
        .size = sizeof options,
        .format = format,
        .labels = arguments->values[OPTION_LABEL],
        .top = arguments->top,
        .flags = (argument(arguments, OPTION_NO_FOLD) ? PROFIO_WRITE_UNFOLDED : 0) |
                 (argument(arguments, OPTION_FULL_NAMES) ? PROFIO_WRITE_FULL_NAMES : 0)};
    struct profio_error error;
    describe(output, &options);
    struct stat file;
    bool is_regular = fstat(fileno(output->file), &file) == 0 && S_ISREG(file.st_mode);
    FILE *guard = is_regular ? NULL : progress_guard(fileno(output->file));
    output->stream = guard ? guard : output->file;
    return say_outcome(profio_writer_create(output->stream, &options, &output->writer, &error),
                       &error);
}

static bool has_result(enum exit_status status)
{
    return status == EXIT_DONE || status == EXIT_REGRESSION;
}

static bool close_guard(struct output *output)
{
    if (!output->stream || output->stream == output->file)
        return true;
    bool has_failed = ferror(output->stream);
    return fclose(output->stream) == 0 && !has_failed;
}

enum exit_status output_close(struct output *output, enum exit_status status)
{
    struct warning_printer printer;
    warnings_start(&printer, output->arguments);
    const struct profio_warning *warning;
    for (size_t i = 0; output->writer && has_result(status) &&
                       (warning = profio_writer_warning(output->writer, i));
         i++)
        warnings_print(&printer, warning, &status);
    warnings_end(&printer);
    profio_writer_free(output->writer);
    if (output->target && has_result(status) && check_target(output->name) != EXIT_DONE)
        status = EXIT_USAGE;
    bool keeps_file = output->target && has_result(status);
    bool written = close_guard(output) && output->file && fflush(output->file) == 0 &&
                   !ferror(output->file) &&
                   (!keeps_file || fsync(fileno(output->file)) == 0 || errno == EINVAL);
    if (output->file && output->file != stdout && fclose(output->file) != 0)
        written = false;
    if (has_result(status) &&
        (!written || (keeps_file && !cleanup_rename_temporary(output->target)))) {
        say("%s: cannot write: %s", output->name, strerror(errno));
        status = EXIT_FAILED;
    }
    cleanup_remove_temporary();
    progress_end();
    free(output->target);
    return status;
}
