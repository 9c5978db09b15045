#include "support/arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/cores.h"
#include "support/fetching.h"
#include "support/format_help.h"
#include "support/inputs.h"
#include "support/messages.h"

enum {
    OPERAND_CODE = 1,
    FIRST_LONG_CODE = 256,
    HELP_COLUMN = 32,

    USUAL_TOP = 20
};

static const struct option_spec {
    const char *name;
    char letter;
    enum option_group group;
    const char *value; /* NULL for a flag */
    const char *help;  /* NULL: the formats, or the command's groupings or kinds */
} specs[OPTION_COUNT] = {
    [OPTION_TO] = {"to", 0, GROUP_TO, "KIND", NULL},
    [OPTION_SAMPLES] = {"samples", 0, GROUP_EXPORT, NULL, "count samples, and not their weights"},
    [OPTION_ONLY_IMAGE] = {"only-image", 0, GROUP_EXPORT, "NAME",
                           "the image for a gmon file, if not the hottest"},
    [OPTION_WITH_SOURCE] = {"with-source", 0, GROUP_SAVE, NULL,
                            "add the source lines that annotate shows"},
    [OPTION_NO_TIMES] = {"no-times", 0, GROUP_SAVE, NULL,
                         "leave out the samples' times, as for a baseline"},
    [OPTION_NO_CODE] = {"no-code", 0, GROUP_SAVE, NULL, "leave out the instructions"},
    [OPTION_CALLEES] = {"callees", 0, GROUP_CALLGRAPH, NULL,
                        "start from the outermost callers (the default)"},
    [OPTION_CALLERS] = {"callers", 0, GROUP_CALLGRAPH, NULL, "start from the sampled functions"},
    [OPTION_COLLAPSE_RECURSION] = {"collapse-recursion", 0, GROUP_CALLGRAPH, NULL,
                                   "show a function once in each chain"},
    [OPTION_THRESHOLD] = {"threshold", 0, GROUP_CALLGRAPH, "PERCENT",
                          "hide lighter branches; 0.5 in text, else 0"},
    [OPTION_DEPTH] = {"depth", 0, GROUP_CALLGRAPH, "N", "show this many levels; 0 shows all"},
    [OPTION_FOCUS] = {"focus", 0, GROUP_CALLGRAPH, "PATTERN",
                      "only chains with such a function, from there on"},
    [OPTION_IGNORE] = {"ignore", 0, GROUP_CALLGRAPH, "PATTERN",
                       "leave out chains with such a function"},
    [OPTION_VS] = {"vs", 0, GROUP_COMPARE, NULL, "the captures that follow are of the next build"},
    [OPTION_FAIL_ABOVE] =
        {"fail-above", 0, GROUP_DIFF, "PERCENT",
         "exit 4 if a cost grew significantly, and by more than so much of the total before"},
    [OPTION_RUNS] = {"runs", 0, GROUP_TREND, "N|folder",
                     "a build has N captures, or those of one folder"},
    [OPTION_NAMES] = {"names", 0, GROUP_TREND, "LIST", "a name for each build, such as its commit"},
    [OPTION_DATES] =
        {"dates", 0, GROUP_TREND, "LIST",
         "a date for each build: ISO 8601, seconds since 1970, or - for its capture's"},
    [OPTION_PER] = {"per", 0, GROUP_COMPARE, "run|second",
                    "what costs are measured over; by default a second if the captures watched "
                    "the system or a running process"},
    [OPTION_WORK] = {"work", 0, GROUP_COMPARE, "LIST",
                     "the work that each run did, in the order of the captures; costs are then per "
                     "unit of it"},
    [OPTION_WORK_UNIT] = {"work-unit", 0, GROUP_COMPARE, "NAME", "that unit, such as packet"},
    [OPTION_BEFORE_SYSROOT] = {"before-sysroot", 0, GROUP_BEFORE, "DIR", "in place of --sysroot"},
    [OPTION_BEFORE_KERNEL] = {"before-kernel", 0, GROUP_BEFORE, "FILE",
                              "in place of --kernel and --kallsyms"},
    [OPTION_BEFORE_MODULE_DIR] = {"before-module-dir", 0, GROUP_BEFORE, "DIR",
                                  "in place of --module-dir"},
    [OPTION_BEFORE_ELF] = {"before-elf", 0, GROUP_BEFORE, "FILE", "in place of --elf"},
    [OPTION_BEFORE_IMAGE] = {"before-image", 0, GROUP_BEFORE, "NAME=FILE",
                             "in place of an --image of that NAME"},
    [OPTION_BY] = {"by", 0, GROUP_BY, "KEY", NULL},
    [OPTION_INTERVAL] = {"interval", 0, GROUP_INTERVAL, "SECONDS",
                         "the step of a time series, such as 0.5 or 100ms"},
    [OPTION_INLINE] = {"inline", 0, GROUP_INLINE, NULL, "give inlined functions rows of their own"},
    [OPTION_FUNCTION] = {"function", 0, GROUP_FUNCTION, "NAME",
                         "show this function; may be repeated"},
    [OPTION_WITH_CALLEES] = {"with-callees", 0, GROUP_CALLSITES, NULL,
                             "also show the calls that each function makes"},
    [OPTION_SOURCE_DIR] = {"source-dir", 0, GROUP_SOURCES, "DIR",
                           "the top folder of sources that have moved"},
    [OPTION_SOURCE_MAP] = {"source-map", 0, GROUP_SOURCES, "OLD=NEW",
                           "sources that were under OLD are under NEW"},
    [OPTION_NO_FOLD] = {"no-fold", 0, GROUP_ANNOTATE, NULL, "also show stretches with no samples"},
    [OPTION_SYMBOLIZE] = {"symbolize", 0, GROUP_DUMP, NULL,
                          "list only the samples, with the names of their frames"},
    [OPTION_FILTER_LOG] = {"filter", 0, GROUP_SYMBOLIZE, NULL,
                           "repeat an oops or panic log, with its lines"},
    [OPTION_IMAGES] = {"images", 0, GROUP_INFO, NULL, "only the images: what was tried and found"},
    [OPTION_TOP] = {"top", 0, GROUP_TOP, "N", "show this many; 0 shows all"},
    [OPTION_SORT] = {"sort", 0, GROUP_SORT, "self|total", "the order of the rows; self by default"},
    [OPTION_FULL_NAMES] = {"full-names", 0, GROUP_FULL_NAMES, NULL,
                           "show whole C++ and Rust names, and the paths of images"},
    [OPTION_LABEL] = {"label", 0, GROUP_LABEL, "KEY=VALUE",
                      "tag JSON and exports, say with a board or commit"},
    [OPTION_FORMAT] = {"format", 0, GROUP_FORMAT, "FORMAT", "text (the default), json or csv"},
    [OPTION_OUTPUT] = {"output", 'o', GROUP_OUTPUT, "FILE", "write to FILE, whole or not at all"},
    [OPTION_STRICT] = {"strict", 0, GROUP_COMMON, NULL,
                       "exit 3 on damage, or a missing or wrong image"},
    [OPTION_JOBS] = {"jobs", 'j', GROUP_COMMON, "N",
                     "use up to N threads; one for each core if not given, or 0"},
    [OPTION_HELP] = {"help", 'h', GROUP_COMMON, NULL, "show this help"},
    [OPTION_SYSROOT] = {"sysroot", 'r', GROUP_IMAGES, "DIR",
                        "the target's file tree, or an archive of it; / for this machine's"},
    [OPTION_KERNEL] = {"kernel", 'k', GROUP_IMAGES, "FILE[@ADDR]",
                       "ELF, System.map, kallsyms or nm listing"},
    [OPTION_KALLSYMS] = {"kallsyms", 0, GROUP_IMAGES, "FILE",
                         "places the kernel and modules; like a second -k"},
    [OPTION_ELF] = {"elf", 'e', GROUP_IMAGES, "FILE[@ADDR]",
                    "an image for addresses that no mapping covers"},
    [OPTION_IMAGE] = {"image", 0, GROUP_IMAGES, "NAME=FILE[@ADDR]",
                      "the file for an image, by path or base name"},
    [OPTION_MODULE_DIR] = {"module-dir", 0, GROUP_IMAGES, "DIR",
                           "a tree to search for kernel modules"},
    [OPTION_DEBUG_DIR] = {"debug-dir", 0, GROUP_IMAGES, "DIR",
                          "a folder, tree or archive of debug files"},
    [OPTION_DEBUGINFOD] = {"debuginfod", 0, GROUP_IMAGES, NULL,
                           "fetch missing files from the servers in DEBUGINFOD_URLS"},
    [OPTION_TRUST_IMAGES] = {"trust-images", 0, GROUP_IMAGES, NULL,
                             "keep the names of a file that looks like another build"},
    [OPTION_NO_LINES] = {"no-lines", 0, GROUP_IMAGES, NULL, "read no DWARF"},
    [OPTION_NO_DEMANGLE] = {"no-demangle", 0, GROUP_IMAGES, NULL,
                            "keep C++, Rust and D names mangled"},
    [OPTION_FROM] = {"from", 0, GROUP_CAPTURE, "FORMAT", NULL},
    [OPTION_SET] = {"set", 0, GROUP_CAPTURE, "KEY=VALUE", "what the file does not say; see below"},
    [OPTION_EVENT_NAME] = {"event-name", 0, GROUP_CAPTURE, "OLD=NEW", "name an event"},
    [OPTION_NO_REPAIR] = {"no-repair", 0, GROUP_CAPTURE, NULL,
                          "take call chains as they were recorded"},
    [OPTION_EVENT] = {"event", 0, GROUP_FILTER, "LIST", "only these events"},
    [OPTION_PID] = {"pid", 0, GROUP_FILTER, "LIST", "only these processes"},
    [OPTION_TID] = {"tid", 0, GROUP_FILTER, "LIST", "only these threads"},
    [OPTION_COMM] = {"comm", 0, GROUP_FILTER, "LIST", "only processes of these names"},
    [OPTION_THREAD] = {"thread", 0, GROUP_FILTER, "LIST",
                       "only threads of these names, in which * matches anything"},
    [OPTION_CPU] = {"cpu", 0, GROUP_FILTER, "LIST", "only these CPUs, such as 0-3,8"},
    [OPTION_TAG] = {"tag", 0, GROUP_FILTER, "LIST",
                    "only samples with such a tag: a pprof label as KEY=VALUE, state=blocked or "
                    "state=preempted"},
    [OPTION_MODE] = {"mode", 0, GROUP_FILTER, "kernel|user", "only samples taken in this mode"},
    [OPTION_TIME] = {"time", 0, GROUP_FILTER, "A..B",
                     "only from A up to B, as in 1..2.5 or 500ms..2s, or @A..B on the capture's "
                     "own clock; may be repeated"},
    [OPTION_BEFORE_PID] = {"before-pid", 0, GROUP_BEFORE_FILTER, "LIST", "in place of --pid"},
    [OPTION_BEFORE_TID] = {"before-tid", 0, GROUP_BEFORE_FILTER, "LIST", "in place of --tid"},
    [OPTION_BEFORE_COMM] = {"before-comm", 0, GROUP_BEFORE_FILTER, "LIST", "in place of --comm"},
    [OPTION_BEFORE_THREAD] = {"before-thread", 0, GROUP_BEFORE_FILTER, "LIST",
                              "in place of --thread"},
    [OPTION_BEFORE_CPU] = {"before-cpu", 0, GROUP_BEFORE_FILTER, "LIST", "in place of --cpu"},
    [OPTION_BEFORE_TIME] = {"before-time", 0, GROUP_BEFORE_FILTER, "A..B", "in place of --time"},
};

/* In the order of the help. */
static const struct {
    unsigned groups;
    const char *title;
} sections[] = {
    {~(unsigned)(GROUP_IMAGES | GROUP_BEFORE | GROUP_CAPTURE | GROUP_FILTER | GROUP_BEFORE_FILTER),
     "Options"},
    {GROUP_IMAGES, "Images (ADDR is the load address in hex; @+N gives a slide)"},
    {GROUP_BEFORE, "Images of the side before (each FILE may have @ADDR)"},
    {GROUP_CAPTURE, "Captures (may be compressed or in a tar or zip archive; - is standard input)"},
    {GROUP_FILTER, "Filters (a LIST has commas, and a leading ! negates it)"},
    {GROUP_BEFORE_FILTER, "Filters of the side before (with these, one capture can be both sides)"},
};

static bool takes(const struct command *command, enum option_id id)
{
    return (command->groups | GROUP_COMMON | (command->is_interactive ? 0 : GROUP_OUTPUT) |
            (command->run ? GROUP_FORMAT | GROUP_FULL_NAMES : 0)) &
           specs[id].group;
}

static void print_option(const struct command *command, const struct option_spec *spec)
{
    int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");
    width += printf("--%s %s", spec->name, spec->value ? spec->value : "");
    char names[FORMAT_LIST_SIZE] = "";
    (spec->group == GROUP_TO ? format_help_list_exports : format_help_list_readers)(names);
    const char *help = spec->help                                  ? spec->help
                       : spec->group == GROUP_BY                   ? command->groupings
                       : spec->group == GROUP_TO && command->kinds ? command->kinds
                                                                   : names;
    for (; *help; width = 0) {
        int length = (int)strlen(help);
        while (length > HELP_WIDTH - HELP_COLUMN || (help[length] && help[length] != ' '))
            length--;
        printf("%*s%.*s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", length, help);
        help += length + (help[length] == ' ');
    }
}

void arguments_print_help(const struct command *command)
{
    printf("Usage: profio %s [OPTION...] %s\n\n%s\n", command->name, command->operands,
           command->description);
    for (size_t i = 0; i < sizeof sections / sizeof sections[0]; i++) {
        if (sections[i].groups & (command->groups | GROUP_COMMON))
            printf("\n%s:\n", sections[i].title);
        for (enum option_id id = 0; id < OPTION_COUNT; id++)
            if (takes(command, id) && specs[id].group & sections[i].groups)
                print_option(command, &specs[id]);
    }
    if (command->groups & GROUP_CAPTURE)
        format_help_print_settings();
    printf("\nExample:\n  %s\n", command->example);
}

const char *argument(const struct arguments *arguments, enum option_id id)
{
    const char *last = NULL;
    for (const char **value = arguments->values[id]; *value; value++)
        last = *value;
    return last;
}

enum exit_status arguments_count(const struct arguments *arguments, enum option_id id,
                                 size_t *count)
{
    const char *text = argument(arguments, id);
    if (!text)
        return EXIT_DONE;
    if (!*text || text[strspn(text, "0123456789")]) {
        say("--%s needs a number, not '%s'", specs[id].name, text);
        return EXIT_USAGE;
    }
    *count = strtoul(text, NULL, 10);
    return EXIT_DONE;
}

struct arguments arguments_without(const struct arguments *arguments, enum option_id id)
{
    struct arguments copy = *arguments;
    copy.values[id] += list_length(copy.values[id]);
    return copy;
}

struct profio_grouping arguments_grouping(const struct arguments *arguments)
{
    return (struct profio_grouping){sizeof(struct profio_grouping), argument(arguments, OPTION_BY),
                                    argument(arguments, OPTION_INTERVAL),
                                    argument(arguments, OPTION_SORT)};
}

const char *arguments_name(enum option_id id)
{
    return specs[id].name;
}

bool arguments_takes_value(enum option_id id)
{
    return specs[id].value != NULL;
}

size_t arguments_inline_flag(const struct arguments *arguments)
{
    return argument(arguments, OPTION_INLINE) ? PROFIO_EXPAND_INLINES : 0;
}

struct profio_image_options arguments_image_options(const struct arguments *arguments)
{
    return (struct profio_image_options){
        .size = sizeof(struct profio_image_options),
        .sysroot = argument(arguments, OPTION_SYSROOT),
        .kernel_files = arguments->values[OPTION_KERNEL],
        .elf_files = arguments->values[OPTION_ELF],
        .named_files = arguments->values[OPTION_IMAGE],
        .module_dirs = arguments->values[OPTION_MODULE_DIR],
        .debug_dirs = arguments->values[OPTION_DEBUG_DIR],
        .flags = (argument(arguments, OPTION_NO_LINES) ? PROFIO_NO_LINES : 0) |
                 (argument(arguments, OPTION_NO_DEMANGLE) ? PROFIO_NO_DEMANGLE : 0) |
                 (argument(arguments, OPTION_TRUST_IMAGES) ? PROFIO_TRUST_IMAGES : 0),
        .jobs = arguments->jobs,
        .opened = inputs_note,
        .fetcher = fetching_fetcher()};
}

struct getopt_tables {
    struct option words[OPTION_COUNT + 1];
    char letters[2 * OPTION_COUNT + 3];
};

static void build_tables(struct getopt_tables *tables)
{
    char *letter = tables->letters;
    *letter++ = '-'; /* getopt then keeps operands in order, so that --vs can separate them */
    *letter++ = ':';
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &specs[id];
        tables->words[id] = (struct option){
            spec->name, spec->value ? required_argument : no_argument, NULL, FIRST_LONG_CODE + id};
        if (spec->letter)
            *letter++ = spec->letter;
        if (spec->letter && spec->value)
            *letter++ = ':';
    }
}

/* Returns OPTION_COUNT if getopt's code is not that of an option. */
static enum option_id id_of(int code)
{
    enum option_id id = 0;
    while (id < OPTION_COUNT && code != FIRST_LONG_CODE + (int)id && code != specs[id].letter)
        id++;
    return id;
}

/* getopt accepts any unique start of a name. Scripts that relied on that would break whenever an
 * option is added. */
static bool is_abbreviated(int code, const char *word)
{
    return code >= FIRST_LONG_CODE && strcspn(word + 2, "=") != strlen(specs[id_of(code)].name);
}

static enum exit_status check_option(const struct command *command, int code, char **argv)
{
    const char *word = argv[optind - (optarg && optarg == argv[optind - 1] ? 2 : 1)];
    enum option_id id = id_of(code);
    if (code == ':')
        say("%s needs a value", word);
    else if (code == '?' && optopt > 0 && optopt < FIRST_LONG_CODE)
        say("unknown option -%c", optopt);
    else if (id == OPTION_COUNT || is_abbreviated(code, word))
        say("unknown option %s", word);
    else if (!takes(command, id) && !(command->ignored_groups & specs[id].group))
        say("%s has no use for --%s", command->name, specs[id].name);
    else
        return EXIT_DONE;
    return EXIT_USAGE;
}

enum exit_status arguments_add_filter(struct arguments *arguments, enum option_id id,
                                      const char *value)
{
    struct profio_error error;
    enum profio_status status =
        arguments->filter ? PROFIO_OK : profio_filter_create(&arguments->filter, &error);
    if (status == PROFIO_OK)
        status = profio_filter_add(arguments->filter, specs[id].name, value, &error);
    return say_outcome(status, &error);
}

enum exit_status arguments_make_filter(struct arguments *arguments)
{
    enum exit_status status = EXIT_DONE;
    arguments->filter = NULL;
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        for (const char **value = arguments->values[id];
             status == EXIT_DONE && specs[id].group == GROUP_FILTER && *value; value++)
            status = arguments_add_filter(arguments, id, *value);
    return status;
}

size_t list_length(const char *const *list)
{
    size_t length = 0;
    while (list[length])
        length++;
    return length;
}

enum exit_status arguments_start(struct arguments *arguments, size_t room)
{
    *arguments = (struct arguments){.operands = calloc(room + 1, sizeof(const char *)),
                                    .before_vs = calloc(room + 1, sizeof(size_t)),
                                    .jobs = cores_count()};
    bool ok = arguments->operands && arguments->before_vs;
    for (enum option_id id = 0; ok && id < OPTION_COUNT; id++)
        ok = (arguments->values[id] = calloc(room + 1, sizeof(const char *))) != NULL;
    return ok ? EXIT_DONE : say_out_of_memory();
}

static void add_option(struct arguments *arguments, enum option_id id, size_t *counts,
                       size_t operands)
{
    id = id == OPTION_KALLSYMS ? OPTION_KERNEL : id;
    if (id == OPTION_VS)
        arguments->before_vs[counts[id]] = operands;
    if (optarg || counts[id] == 0 || id == OPTION_VS)
        arguments->values[id][counts[id]++] = optarg ? optarg : "";
}

enum exit_status arguments_parse(struct arguments *arguments, const struct command *command,
                                 int argc, char **argv)
{
    enum exit_status status = arguments_start(arguments, (size_t)argc);
    arguments->top = command->top ? command->top : USUAL_TOP;
    struct getopt_tables tables = {0};
    build_tables(&tables);
    size_t counts[OPTION_COUNT] = {0}, operands = 0;
    for (int code;
         optarg = NULL, status == EXIT_DONE && (code = getopt_long(argc, argv, tables.letters,
                                                                   tables.words, NULL)) != -1;) {
        if (code == OPERAND_CODE)
            arguments->operands[operands++] = optarg;
        else if ((status = check_option(command, code, argv)) == EXIT_DONE)
            add_option(arguments, id_of(code), counts, operands);
    }
    while (status == EXIT_DONE && optind < argc) /* after "--" */
        arguments->operands[operands++] = argv[optind++];
    if (status == EXIT_DONE && operands == 0 && strstr(command->operands, OPTIONAL_CAPTURES) &&
        access(DEFAULT_CAPTURE, F_OK) == 0)
        arguments->operands[0] = DEFAULT_CAPTURE;
    size_t jobs = 0;
    if (status == EXIT_DONE)
        status = arguments_make_filter(arguments);
    if (status == EXIT_DONE)
        status = arguments_count(arguments, OPTION_JOBS, &jobs);
    arguments->jobs = jobs ? jobs : arguments->jobs;
    return status == EXIT_DONE ? arguments_count(arguments, OPTION_TOP, &arguments->top) : status;
}

void arguments_free(struct arguments *arguments)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        free(arguments->values[id]);
    free(arguments->operands);
    free(arguments->before_vs);
    profio_filter_free(arguments->filter);
}
