#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arguments.h"
#include "messages.h"

enum {
    LONGEST_WORD = 63
};

struct job {
    struct profio_symbolizer *symbolizer;
    struct profio_writer *writer;
};

static bool read_address(const char *word, uint64_t *address)
{
    char *end;
    errno = 0;
    *address = strtoull(word, &end, 16);
    return isxdigit((unsigned char)word[0]) && *end == '\0' && errno == 0;
}

static enum exit_status answer(const struct job *job, uint64_t address)
{
    struct profio_error error;
    return say_outcome(profio_write_symbol(
                           job->writer, profio_symbolizer_lookup(job->symbolizer, address), &error),
                       &error);
}

static enum exit_status answer_operands(const struct job *job, char **operands)
{
    uint64_t address;
    for (char **operand = operands; *operand; operand++) {
        if (!read_address(*operand, &address)) {
            say("'%s' is not a hex address", *operand);
            return EXIT_USAGE;
        }
    }
    enum exit_status status = EXIT_DONE;
    for (; status == EXIT_DONE && *operands && read_address(*operands, &address); operands++)
        status = answer(job, address);
    return status;
}

struct words {
    unsigned char buffer[1 << 14];
    size_t position, size, line;
    bool ended, failed;
};

/* Flushes before it waits, so that a program on the other end of a pipe has its answers. */
static int next_byte(struct words *words)
{
    while (words->position == words->size && !words->ended) {
        fflush(NULL);
        ssize_t size = read(STDIN_FILENO, words->buffer, sizeof words->buffer);
        words->failed = size < 0 && errno != EINTR;
        words->ended = size == 0 || words->failed;
        words->position = 0;
        words->size = size > 0 ? (size_t)size : 0;
    }
    return words->position < words->size ? words->buffer[words->position++] : EOF;
}

/* Returns the line of the word, or 0 at the end. Byte order marks, and the zero bytes of UTF-16,
 * are passed over. */
static size_t next_word(struct words *words, char word[LONGEST_WORD + 1])
{
    size_t length = 0, line = 0;
    for (int c; (c = next_byte(words)) != EOF;) {
        words->line += c == '\n';
        if (isspace(c) || c == ',') {
            if (length > 0)
                break;
        } else if (c != 0 && (length > 0 || !strchr("\xef\xbb\xbf\xfe\xff", c)) &&
                   length < LONGEST_WORD) {
            word[length++] = (char)(c < 0x80 ? c : '?');
            line = words->line + 1;
        }
    }
    word[length] = '\0';
    return line;
}

/* A word that is no address is reported, and the rest are still answered. */
static enum exit_status answer_input(const struct job *job)
{
    struct words words = {0};
    char word[LONGEST_WORD + 1];
    bool complete = true;
    for (size_t line; (line = next_word(&words, word)) != 0;) {
        uint64_t address;
        if (!read_address(word, &address)) {
            say("standard input: line %zu: '%s' is not a hex address", line, word);
            complete = false;
        } else if (answer(job, address) != EXIT_DONE) {
            return EXIT_FAILED;
        }
    }
    if (words.failed)
        say("standard input: cannot read: %s", strerror(errno));
    return complete && !words.failed ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status open_files(const struct arguments *arguments,
                                   struct profio_symbolizer **symbolizer)
{
    /* Each list of values has room for all the arguments. */
    const char **files = arguments->values[OPTION_ELF];
    size_t count = 0;
    while (files[count])
        count++;
    files[count] = argument(arguments, OPTION_KERNEL);
    if (!files[0]) {
        say("no image given; name one with -e FILE or -k FILE");
        return EXIT_USAGE;
    }
    struct profio_error error;
    enum exit_status status =
        say_outcome(profio_symbolizer_open(files, symbolizer, &error), &error);
    const struct profio_warning *warning;
    for (size_t i = 0; *symbolizer && (warning = profio_symbolizer_warning(*symbolizer, i)); i++)
        say_warning(warning, argument(arguments, OPTION_STRICT), &status);
    return status;
}

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    struct job job = {NULL, writer};
    enum exit_status status = open_files(arguments, &job.symbolizer);
    char **operands = arguments->operands;
    bool reads_input = !operands[0] || (strcmp(operands[0], "-") == 0 && !operands[1]);
    if (status == EXIT_DONE)
        status = reads_input ? answer_input(&job) : answer_operands(&job, operands);
    profio_symbolizer_close(job.symbolizer);
    return status;
}

const struct command symbolize_command = {
    .name = "symbolize",
    .operands = "-e FILE [ADDRESS...]",
    .summary = "addresses to functions",
    .description = "Names the function at each hex address, from the arguments or else from\n"
                   "standard input. FILE is an ELF file or a symbol listing; -e may be repeated.",
    .example = "profio symbolize -e vmlinux 0xffffffff81000108",
    .groups = GROUP_FILES,
    .run = run,
};
