#include "output.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "messages.h"
#include "progress.h"

enum {
    USUAL_COLUMNS = 80
};

/* Global, for the signal handler. */
static char temporary_path[PATH_MAX];
static volatile sig_atomic_t has_temporary;

static void end_on_signal(int number)
{
    if (has_temporary)
        unlink(temporary_path);
    if (number == SIGBUS) { /* inputs are mapped */
        static const char message[] = "profio: an input file shrank or failed while it was read\n";
        ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
        (void)written;
        _exit(EXIT_FAILED);
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGBUS};
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++)
        if (signal(numbers[i], end_on_signal) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* the write then fails, and is reported */
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* `input` may end in "@ADDR". */
static bool names_file(const char *input, const struct stat *file)
{
    char path[PATH_MAX];
    struct stat other;
    snprintf(path, sizeof path, "%s", input);
    char *at = strrchr(path, '@');
    if (stat(path, &other) == 0)
        return is_same_file(&other, file);
    if (at)
        *at = '\0';
    return stat(path, &other) == 0 && is_same_file(&other, file);
}

/* `perf record --threads` writes a folder of the files data, data.0 and so on. */
static bool is_part_of(const char *capture, const char *path, const struct stat *file)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t length = strlen(capture);
    if (length >= 4 && strcmp(capture + length - 4, "data") == 0 &&
        (length == 4 || capture[length - 5] == '/'))
        length -= 4;
    char part[PATH_MAX];
    snprintf(part, sizeof part, "%.*s%s%s", (int)length, capture, length ? "/" : "", name);
    return strncmp(name, "data", 4) == 0 && name[4 + strspn(name + 4, ".0123456789")] == '\0' &&
           names_file(part, file);
}

/* Images are also found by searching, and no result of profio is ever an ELF file. */
static bool is_elf(const char *path)
{
    char magic[4];
    FILE *stream = fopen(path, "rb");
    bool found = stream && fread(magic, sizeof magic, 1, stream) == 1 &&
                 memcmp(magic, "\177ELF", sizeof magic) == 0;
    if (stream)
        fclose(stream);
    return found;
}

static bool is_input(const struct arguments *arguments, const char *path, const struct stat *file)
{
    struct stat standard_input;
    bool found = fstat(STDIN_FILENO, &standard_input) == 0 && is_same_file(&standard_input, file);
    for (const char **operand = arguments->operands; *operand; operand++)
        found |= names_file(*operand, file) || is_part_of(*operand, path, file);
    static const enum option_id with_files[] = {
        OPTION_KERNEL,     OPTION_ELF,          OPTION_IMAGE, OPTION_BEFORE_KERNEL,
        OPTION_BEFORE_ELF, OPTION_BEFORE_IMAGE, OPTION_SET};
    for (size_t i = 0; i < sizeof with_files / sizeof with_files[0]; i++) {
        for (const char **value = arguments->values[with_files[i]]; *value; value++) {
            bool is_pair = with_files[i] == OPTION_IMAGE || with_files[i] == OPTION_BEFORE_IMAGE ||
                           strncmp(*value, "request=", 8) == 0;
            const char *equals = is_pair ? strchr(*value, '=') : NULL;
            found |= names_file(equals ? equals + 1 : *value, file);
        }
    }
    return found || is_elf(path);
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
    const char *slash = strrchr(output->target, '/');
    snprintf(temporary_path, sizeof temporary_path, "%.*s.profio-XXXXXX",
             slash ? (int)(slash + 1 - output->target) : 0, output->target);
    int fd = mkstemp(temporary_path);
    if (fd < 0)
        return NULL;
    has_temporary = true;
    fchmod(fd, existing ? existing->st_mode & 0777 : new_file_mode());
    return fdopen(fd, "w");
}

static enum exit_status open_stream(struct output *output, const char *path)
{
    if (!path || strcmp(path, "-") == 0)
        return EXIT_DONE;

    struct stat file, standard_output;
    bool exists = stat(path, &file) == 0;
    if (exists && S_ISREG(file.st_mode) && is_input(output->arguments, path, &file)) {
        say("%s: will not overwrite an input or an ELF file", path);
        return EXIT_USAGE;
    }
    if (exists && fstat(STDOUT_FILENO, &standard_output) == 0 &&
        is_same_file(&file, &standard_output))
        return EXIT_DONE;
    output->name = path;
    output->file = exists && !S_ISREG(file.st_mode) ? fopen(path, "w")
                                                    : open_temporary(output, exists ? &file : NULL);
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
    catch_signals();
    *output = (struct output){.arguments = arguments, .file = stdout, .name = "standard output"};
    enum exit_status status = open_stream(output, path);
    if (status != EXIT_DONE)
        return status;
    struct profio_writer_options options = {
        .size = sizeof options,
        .format = format,
        .labels = arguments->values[OPTION_LABEL],
        .top = arguments->top,
        .flags = argument(arguments, OPTION_NO_FOLD) ? PROFIO_WRITE_UNFOLDED : 0};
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
    const struct profio_warning *warning;
    for (size_t i = 0; output->writer && has_result(status) &&
                       (warning = profio_writer_warning(output->writer, i));
         i++)
        say_warning(warning, output->arguments, &status);
    profio_writer_free(output->writer);
    bool keeps_file = has_temporary && has_result(status);
    bool written = close_guard(output) && output->file && fflush(output->file) == 0 &&
                   !ferror(output->file) &&
                   (!keeps_file || fsync(fileno(output->file)) == 0 || errno == EINVAL);
    if (output->file && output->file != stdout && fclose(output->file) != 0)
        written = false;
    if (has_result(status) &&
        (!written || (keeps_file && rename(temporary_path, output->target) != 0))) {
        say("%s: cannot write: %s", output->name, strerror(errno));
        status = EXIT_FAILED;
    }
    if (has_temporary && !has_result(status))
        unlink(temporary_path);
    has_temporary = false;
    progress_end();
    free(output->target);
    return status;
}
