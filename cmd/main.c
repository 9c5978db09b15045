#include <errno.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "support/cleanup.h"
#include "support/fetching.h"
#include "support/inputs.h"
#include "support/messages.h"
#include "support/output.h"
#include "support/progress.h"

static const struct command *const commands[] = {
    &report_command,    &browse_command,    &timeline_command, &callsites_command,
    &callgraph_command, &annotate_command,  &counters_command, &diff_command,
    &trend_command,     &export_command,    &save_command,     &info_command,
    &dump_command,      &symbolize_command, &pmcstat_command,  NULL};

static void print_help(FILE *stream)
{
    fputs("Usage: profio COMMAND [OPTION...] [CAPTURE...]\n\n"
          "Turns captured hardware-counter profiles into reports, on any machine.\n"
          "With no CAPTURE, a command reads " DEFAULT_CAPTURE ".\n\n"
          "Commands:\n",
          stream);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, "  %-11s%s\n", (*command)->name, (*command)->summary);
    fputs("\nExample:\n  profio report -r target-root run.pmclog\n\n"
          "`profio COMMAND --help` lists the options, and `profio --version` the version.\n"
          "Exit status: 0 done, 1 failed, 2 wrong usage, 3 refused by --strict,\n"
          "4 regression found by diff --fail-above.\n",
          stream);
}

static const struct command *find_command(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    say("unknown command '%s'; `profio --help` lists the commands", name);
    return NULL;
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words != NULL;
}

/* The library knows more output formats than a command offers. A command that has --to also accepts
 * --format html. */
static bool check_format(const struct command *command, const char *kind, const char *format)
{
    if (kind && format)
        say("give --to or --format, not both");
    else if (kind && !is_among(kind, command->kind_names))
        say("cannot write --to %s; expected %s", kind, command->kinds);
    else if (format && !is_among(format, (const char *[]){"text", "json", "csv",
                                                          command->kinds ? "html" : NULL, NULL}))
        say("unknown output format '%s'; expected text, json or csv, and see `profio export` for "
            "others",
            format);
    else
        return true;
    return false;
}

static enum exit_status run(const struct command *command, const struct arguments *arguments)
{
    inputs_note_arguments(arguments);
    if (command->run_alone)
        return fetching_warn(arguments, command->run_alone(arguments));
    const char *kind = argument(arguments, OPTION_TO), *format = argument(arguments, OPTION_FORMAT);
    if (!check_format(command, kind, format))
        return EXIT_USAGE;
    struct output output;
    enum exit_status status =
        output_open(&output, arguments, argument(arguments, OPTION_OUTPUT), kind ? kind : format);
    if (status == EXIT_DONE)
        status = fetching_warn(arguments, command->run(arguments, output.writer));
    return output_close(&output, status);
}

static enum exit_status parse_and_run(const struct command *command, int argc, char **argv,
                                      bool wants_help)
{
    struct arguments arguments;
    enum exit_status status = arguments_parse(&arguments, command, argc, argv);
    if (status == EXIT_DONE && (wants_help || argument(&arguments, OPTION_HELP)))
        arguments_print_help(command);
    else if (status == EXIT_DONE && (status = fetching_start(&arguments)) == EXIT_DONE)
        status = run(command, &arguments);
    fetching_end();
    arguments_free(&arguments);
    return status;
}

static enum exit_status run_command(const char *name, int argc, char **argv, bool wants_help)
{
    const struct command *command = find_command(name);
    if (!command)
        return EXIT_USAGE;
    enum exit_status status = command->run_with_own_flags
                                  ? command->run_with_own_flags(argc, argv, wants_help)
                                  : parse_and_run(command, argc, argv, wants_help);
    if (status == EXIT_USAGE)
        say("`profio %s --help` lists the options", command->name);
    return status;
}

static enum exit_status dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("profio %s\n", profio_version());
        return EXIT_DONE;
    }
    if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 &&
        strcmp(argv[1], "help") != 0)
        return run_command(argv[1], argc - 1, argv + 1, false);
    if (argc > 2)
        return run_command(argv[2], argc - 2, argv + 2, true);
    print_help(stdout);
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    cleanup_prepare();
    setlocale(LC_CTYPE, "");     /* for the widths of characters */
    static char buffer[1 << 16]; /* with the usual size, a long result takes many system calls */
    if (!isatty(STDOUT_FILENO))
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    enum exit_status status = dispatch(argc, argv);
    progress_end();
    if (status == EXIT_DONE && fflush(stdout) != 0) {
        say("standard output: cannot write: %s", strerror(errno));
        status = EXIT_FAILED;
    }
    return (int)status;
}
