#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "support/arguments.h"
#include "support/fetching.h"
#include "support/line_reader.h"
#include "support/messages.h"
#include "support/progress.h"
#include "support/warnings.h"

#define STAGE "naming the addresses"

struct job {
    struct profio_symbolizer *symbolizer;
    struct profio_writer *writer;
    const struct arguments *arguments;
    struct warning_printer printer;
    size_t warnings, line;   /* printed and read so far */
    enum exit_status status; /* records errors that do not stop the run */
};

static void warn(struct job *job)
{
    job->status = fetching_warn(job->arguments, job->status);
    for (const struct profio_warning *warning;
         (warning = profio_symbolizer_warning(job->symbolizer, job->warnings)) != NULL;
         job->warnings++)
        warnings_print(&job->printer, warning, &job->status);
}

static bool is_no_address(const struct profio_symbol *symbol)
{
    return symbol->reason && strcmp(symbol->reason, "not-an-address") == 0;
}

static enum exit_status check_operand(const struct job *job, const char *operand)
{
    struct profio_error error;
    const struct profio_symbol *symbol;
    enum profio_status status;
    profio_symbolizer_read(job->symbolizer, operand, strlen(operand));
    while ((status = profio_symbolizer_next(job->symbolizer, &symbol, &error)) == PROFIO_OK) {
        if (is_no_address(symbol)) {
            say("%s", symbol->message);
            return EXIT_USAGE;
        }
    }
    return status == PROFIO_END ? EXIT_DONE : say_outcome(status, &error);
}

/* A word that is not an address is answered too, so that a program at the other end of a pipe is
 * not left waiting. */
static enum exit_status answer(struct job *job, const char *line, size_t length)
{
    struct profio_error error;
    const struct profio_symbol *symbol;
    enum profio_status status = PROFIO_OK;
    profio_symbolizer_read(job->symbolizer, line, length);
    while (status == PROFIO_OK &&
           (status = profio_symbolizer_next(job->symbolizer, &symbol, &error)) == PROFIO_OK) {
        if (is_no_address(symbol)) {
            say("standard input: line %zu: %s", job->line + 1, symbol->message);
            job->status = EXIT_FAILED;
        }
        status = profio_write_symbol(job->writer, symbol, &error);
    }
    warn(job);
    return status == PROFIO_END ? EXIT_DONE : say_outcome(status, &error);
}

static enum exit_status answer_operands(struct job *job, const char **operands)
{
    enum exit_status status = EXIT_DONE;
    progress_enter(STAGE, NULL);
    for (const char **operand = operands; status == EXIT_DONE && *operand; operand++)
        status = check_operand(job, *operand);
    for (; status == EXIT_DONE && *operands; operands++)
        status = answer(job, *operands, strlen(*operands));
    return status;
}

/* Tells the symbolizer in advance of the lines that hold only an address, which makes their lookups
 * faster. */
static enum exit_status expect_lines(const struct job *job, const char *text, size_t size)
{
    struct profio_error error;
    enum profio_status status = PROFIO_OK;
    if (argument(job->arguments, OPTION_NO_LINES))
        return EXIT_DONE;
    for (const char *end; status == PROFIO_OK && (end = memchr(text, '\n', size)) != NULL;
         size -= (size_t)(end + 1 - text), text = end + 1) {
        char *rest;
        uint64_t address = isxdigit((unsigned char)*text) ? strtoull(text, &rest, 16) : 0;
        if (address && (*rest == '\n' || *rest == '\r'))
            status = profio_symbolizer_expect(job->symbolizer, address, &error);
    }
    return say_outcome(status, &error);
}

static enum exit_status answer_lines(struct job *job, const char *text, size_t size)
{
    enum exit_status status = expect_lines(job, text, size);
    for (size_t i = 0, start = 0; status == EXIT_DONE && i <= size; i++) {
        if (i == size || text[i] == '\n' || text[i] == '\r') {
            status = answer(job, text + start, i - start);
            job->line += i < size && text[i] == '\n';
            start = i + 1;
        }
    }
    return status;
}

static enum exit_status answer_file(struct job *job, const char *path, bool is_log)
{
    struct profio_error error;
    struct line_reader lines;
    enum exit_status status = line_reader_open(&lines, path);
    while (status == EXIT_DONE && (status = line_reader_next(&lines, is_log)) == EXIT_DONE &&
           lines.size > 0) {
        progress_enter(STAGE, NULL);
        status = is_log ? say_outcome(profio_write_log(job->writer, job->symbolizer, lines.text,
                                                       lines.size, &error),
                                      &error)
                        : answer_lines(job, lines.text, lines.size);
        progress_end(); /* waiting for input does not count as work */
        warn(job);
    }
    line_reader_close(&lines);
    return status;
}

static enum exit_status answer_all(struct job *job, const struct arguments *arguments)
{
    const char **operands = arguments->operands;
    if (argument(arguments, OPTION_FILTER_LOG)) {
        if (!operands[0] || !operands[1])
            return answer_file(job, operands[0] ? operands[0] : "-", true);
        say("--filter takes one log");
        return EXIT_USAGE;
    }
    if (!operands[0] || (strcmp(operands[0], "-") == 0 && !operands[1]))
        return answer_file(job, "-", false);
    return answer_operands(job, operands);
}

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    if (!argument(arguments, OPTION_ELF) && !argument(arguments, OPTION_KERNEL) &&
        !argument(arguments, OPTION_FILTER_LOG)) {
        say("no image given; name one with -e FILE or -k FILE");
        return EXIT_USAGE;
    }
    struct job job = {.writer = writer, .arguments = arguments};
    warnings_start(&job.printer, arguments);
    struct profio_error error;
    struct profio_image_options options = arguments_image_options(arguments);
    progress_enter("opening the images", NULL);
    enum exit_status status =
        say_outcome(profio_symbolizer_open(&options, &job.symbolizer, &error), &error);
    progress_end();
    if (status == EXIT_DONE)
        warn(&job);
    if (status == EXIT_DONE && job.status == EXIT_DONE)
        status = answer_all(&job, arguments);
    warnings_end(&job.printer);
    profio_symbolizer_close(job.symbolizer);
    return status == EXIT_DONE ? job.status : status;
}

const struct command symbolize_command = {
    .name = "symbolize",
    .operands = "-e FILE [ADDRESS... | --filter [LOG]]",
    .summary = "addresses, or a whole oops, to functions and lines",
    .description = "Gives the function, line and inlined functions at each address, from the\n"
                   "arguments or else from standard input. An address is hex, [<c0123456>] or\n"
                   "function+0x1c/0x80. FILE is an ELF file or a listing; -e may be repeated.",
    .example = "profio symbolize -k vmlinux --module-dir lib/modules --filter oops.txt",
    .groups = GROUP_SYMBOLIZE | GROUP_IMAGES,
    .ignored_groups = GROUP_INLINE,
    .run = run,
};
