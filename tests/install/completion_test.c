/* Completes at real shells, and compares what they offer with --help. */
#include "tests/install/installed.h"

struct questions {
    const char *lines, *answers;
};

/* `expected` has a word on each line. */
static void ask(struct questions *questions, const char *line, const char *expected)
{
    char *answer = text("%s", *expected ? sorted(expected) : "\n");
    for (char *end = answer; (end = strchr(end, '\n')) != NULL && end[1];)
        *end = ' ';
    questions->lines = text("%s 'profio %s'", questions->lines, line);
    questions->answers = text("%s%s", questions->answers, answer);
}

/* From a text such as "text (the default), json or csv", which may take several lines. */
static void ask_for_values(struct questions *questions, const char *command, const char *option)
{
    if (strstr(options_of(command), text("%s\n", option)))
        ask(questions, text("%s %s ", command, option),
            output("profio %s --help | awk '!/^        / { on = /^ / && $1 == \"%s\" } on' | cut "
                   "-c33- | "
                   "sed 's/ (.*)//; s/, in place.*//; /;/ { s/;.*//; q; }' | tr ', ' '\\n\\n' | "
                   "grep -vx -e or -e ''",
                   command, option));
}

static void check_completion(const char *program, const char *file)
{
    install();
    struct questions questions = {"", ""};
    const char *names = commands();
    ask(&questions, "", text("%shelp\n--help\n--version\n", names));
    ask(&questions, "help ", names);
    for (const char *command; (command = next_line(&names)) != NULL;) {
        ask(&questions, text("%s -", command), options_of(command));
        ask_for_values(&questions, command, "--by");
        ask_for_values(&questions, command, "--to");
    }
    ask_for_values(&questions, "report", "--format");
    ask_for_values(&questions, "report", "--from");
    ask(&questions, "report --set ",
        output("profio report --help | sed -n '/^Keys of/,/^$/p' | grep -o '[a-z_]*=' | sort -u"));
    ask(&questions, "report --sort ", "self\ntotal\n");
    ask(&questions, "report --mode ", "kernel\nuser\n");
    ask(&questions, "report --format=j", "--format=json\n");
    ask(&questions, "report --strict ", "run.pmclog\nroot\nsrc\ntree.tar.gz\n");
    ask(&questions, "report -k ru", "run.pmclog\n");
    ask(&questions, "report --image a=ru", "a=run.pmclog\n");
    ask(&questions, "report -r ", "root\nsrc\ntree.tar.gz\n");
    ask(&questions, "annotate --source-dir ", "root\nsrc\n");
    ask(&questions, "pmcstat -r ", "root\nsrc\n");
    ask(&questions, "report --top ", "");

    output("mkdir -p $T/work/root $T/work/src && touch $T/work/run.pmclog $T/work/tree.tar.gz");
    const char *offered = output("top=$PWD && cd $T/work && PATH=$T/usr/bin:$PATH LC_ALL=C "
                                 "timeout 120 $top/tests/install/complete %s $T/usr/share/%s %s",
                                 program, file, questions.lines);
    for (const char *answer; (answer = next_line(&questions.answers)) != NULL;) {
        const char *offer = next_line(&offered);
        expect_text(offer ? offer : "(no answer)", answer);
    }
}

Test(completion, bash_offers_commands_options_values_and_files)
{
    check_completion("bash", "bash-completion/completions/profio");
}

Test(completion, zsh_offers_commands_options_values_and_files)
{
    check_completion("zsh", "zsh/site-functions/_profio");
}
