/* pmcstat's offline flags, turned into profio's options. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/commands.h"
#include "support/captures.h"
#include "support/gmon_folder.h"
#include "support/inputs.h"
#include "support/messages.h"
#include "support/output.h"

#define RECORDING_FLAGS "CELNOPSUWZdlnpstuw"
#define TOP_FLAGS "AITf"
#define ALL_FLAGS ":ACD:EF:G:ILM:NO:P:R:S:TUWZa:c:def:ghi:k:l:m:n:o:p:qr:s:t:u:vw:z:"

enum {
    USUAL_DEPTH = 16
};

static const char help[] =
    "Usage: profio pmcstat -R LOG [FLAG...]\n\n"
    "Takes pmcstat's offline flags and writes its layouts, with profio's numbers.\n\n"
    "  -R LOG    read this log; with none of -G -F -g -m -a, print its records\n"
    "  -o FILE   print to FILE, which is also where a FILE of - goes\n"
    "  -G FILE   the call graph, -z DEPTH frames deep (16)\n"
    "  -F FILE   the call tree, in callgrind's format\n"
    "  -g        gprof's files, under -D DIR; -e widens them, and -M FILE lists them\n"
    "  -m FILE   a line for each sample\n"
    "  -a FILE   each sample's chain, with source lines\n"
    "  -r DIR    the target's file tree; / for this machine's\n"
    "  -k DIR    the folder of the kernel and its modules, within -r or else as it is\n"
    "  -c CPUS   only these CPUs\n"
    "  -i TID    only this thread\n"
    "  -q, -v    print no warnings; print them\n\n"
    "Example:\n  profio pmcstat -R run.pmclog -r target-root -z 32 -G run.graph\n";

static const struct layout {
    char flag;
    const char *format;
} layouts[] = {{'G', "pmcstat-graph"},
               {'F', "pmcstat-calltree"},
               {'m', "pmcstat-samples"},
               {'a', "pmcstat-chains"},
               {'g', "pmcstat-gmon"}};

enum {
    LAYOUT_COUNT = sizeof layouts / sizeof layouts[0]
};

struct pmcstat {
    const char *flags[UCHAR_MAX + 1]; /* each one's last value */
    struct arguments arguments;
    size_t depth;
    char kernel[PATH_MAX];
};

static enum exit_status check_flag(const struct pmcstat *job, int flag)
{
    int letter = flag == ':' ? optopt : flag;
    if (strchr(RECORDING_FLAGS, letter))
        say("-%c is for recording, which profio does not do; use pmcstat on the target, with -O "
            "LOG",
            letter);
    else if (strchr(TOP_FLAGS, letter))
        say("-%c is for pmcstat's top view; `profio report` and `profio callsites` show the same",
            letter);
    else if (flag == ':')
        say("-%c needs a value", letter);
    else if (flag == '?')
        say("unknown option -%c", optopt);
    else if (flag == 'R' && job->flags['R'])
        say("-R may be given only once");
    else
        return EXIT_DONE;
    return EXIT_USAGE;
}

static enum exit_status read_flags(struct pmcstat *job, int argc, char **argv)
{
    for (int flag; optarg = NULL, (flag = getopt(argc, argv, ALL_FLAGS)) != -1;) {
        if (check_flag(job, flag) != EXIT_DONE)
            return EXIT_USAGE;
        job->flags[flag] = optarg ? optarg : "";
        job->arguments.is_quiet = flag == 'q' || (job->arguments.is_quiet && flag != 'v');
    }
    if (job->flags['h'])
        return EXIT_DONE;
    if (optind < argc)
        say("'%s' would be a command to record; use pmcstat on the target, and give its log as -R "
            "LOG",
            argv[optind]);
    else if (!job->flags['R'])
        say("no log given; name one with -R LOG");
    else if (!job->flags['g'] && (job->flags['D'] || job->flags['e'] || job->flags['M']))
        say("-D, -e and -M are only used with -g");
    else
        return EXIT_DONE;
    return EXIT_USAGE;
}

/* pmcstat's numbers may be hex, and its lists have commas or spaces. */
static enum exit_status add_numbers(struct pmcstat *job, char flag, enum option_id id)
{
    const char *list = job->flags[(int)flag], *rest = list;
    enum exit_status status = EXIT_DONE;
    for (char *end;
         status == EXIT_DONE && list && strcmp(list, "*") != 0 && (*rest || rest == list);
         rest = end + strspn(end, ", \t")) {
        char decimal[32];
        snprintf(decimal, sizeof decimal, "%llu", strtoull(rest, &end, 0));
        if (*rest < '0' || *rest > '9' || !strchr(", \t", *end)) {
            say("-%c needs numbers, not '%s'", flag, list);
            return EXIT_USAGE;
        }
        status = arguments_add_filter(&job->arguments, id, decimal);
    }
    return status;
}

/* pmcstat looks within its root. */
static void place_kernel(struct pmcstat *job)
{
    const char *root = job->flags['r'], *given = job->flags['k'];
    struct stat file;
    snprintf(job->kernel, sizeof job->kernel, "%s%s%s", root ? root : "",
             root && *given != '/' ? "/" : "", given);
    if (stat(job->kernel, &file) != 0)
        snprintf(job->kernel, sizeof job->kernel, "%s", given);
    job->arguments.values[OPTION_KERNEL][0] = job->kernel;
}

static enum exit_status translate(struct pmcstat *job)
{
    struct arguments *arguments = &job->arguments;
    arguments->operands[0] = job->flags['R'];
    arguments->values[OPTION_SYSROOT][0] =
        job->flags['r'] && !*job->flags['r'] ? "/" : job->flags['r'];
    if (job->flags['k'])
        place_kernel(job);
    inputs_note_arguments(arguments);
    const char *depth = job->flags['z'];
    job->depth = !depth                               ? USUAL_DEPTH
                 : depth[strspn(depth, "0123456789")] ? 0
                                                      : strtoul(depth, NULL, 10);
    if (job->depth == 0) {
        say("-z needs a depth above 0, not '%s'", depth);
        return EXIT_USAGE;
    }
    enum exit_status status = add_numbers(job, 'c', OPTION_CPU);
    return status == EXIT_DONE ? add_numbers(job, 'i', OPTION_TID) : status;
}

/* As with pmcstat, -c and -i do not thin the listing. */
static enum exit_status print_log(struct pmcstat *job)
{
    struct arguments *arguments = &job->arguments;
    arguments->values[OPTION_FROM][0] = "pmclog";
    arguments->reader_flags = PROFIO_VERBATIM;
    struct arguments unfiltered = *arguments;
    unfiltered.filter = NULL;
    struct output output;
    enum exit_status status = output_open(&output, arguments, job->flags['o'], "pmcstat-log");
    if (status == EXIT_DONE)
        status = dump_command.run(&unfiltered, output.writer);
    return output_close(&output, status);
}

static const char *path_for(const struct pmcstat *job, char flag)
{
    const char *path = job->flags[(int)flag];
    return strcmp(path, "-") == 0 ? job->flags['o'] : path;
}

/* Each would replace the one before. */
static enum exit_status check_paths(const struct pmcstat *job)
{
    for (const char *a = "GFmaM"; *a; a++) {
        for (const char *b = a + 1; job->flags[(int)*a] && *b; b++) {
            const char *path = path_for(job, *a),
                       *other = job->flags[(int)*b] ? path_for(job, *b) : NULL;
            if (path && other && strcmp(path, other) == 0 && strcmp(path, "-") != 0) {
                say("-%c and -%c would both write %s; give each a file of its own", *a, *b, path);
                return EXIT_USAGE;
            }
        }
    }
    return EXIT_DONE;
}

static enum exit_status write_layout(const struct pmcstat *job, const struct layout *layout,
                                     struct profio_profile *profile)
{
    struct profio_export_options options = {.size = sizeof options, .depth = job->depth};
    struct output output;
    struct profio_error error;
    enum exit_status status =
        output_open(&output, &job->arguments, path_for(job, layout->flag), layout->format);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_export(output.writer, profile, &options, &error), &error);
    return output_close(&output, status);
}

/* The list waits in memory, since only one output is open at a time. */
static enum exit_status write_gmon(const struct pmcstat *job, struct profio_profile *profile)
{
    char *map = NULL;
    size_t size = 0;
    struct gmon_folder folder = {&job->arguments,
                                 profile,
                                 job->flags['D'] ? job->flags['D'] : ".",
                                 "pmcstat-gmon",
                                 job->flags['e'] ? PROFIO_EXPORT_WIDE : 0,
                                 open_memstream(&map, &size),
                                 0};
    enum exit_status status = folder.map ? gmon_folder_write(&folder) : say_out_of_memory();
    if (folder.map && fclose(folder.map) != 0 && status == EXIT_DONE)
        status = say_out_of_memory();
    if (status == EXIT_DONE && job->flags['M']) {
        struct output output;
        status = output_open(&output, &job->arguments, path_for(job, 'M'), NULL);
        if (status == EXIT_DONE)
            fwrite(map, 1, size, output.stream);
        status = output_close(&output, status);
    }
    free(map);
    return status;
}

static enum exit_status analyse(struct pmcstat *job)
{
    struct profio_profile_options needs = {0};
    for (size_t i = 0; i < LAYOUT_COUNT; i++)
        if (job->flags[(int)layouts[i].flag])
            profio_export_needs(layouts[i].format, NULL, &needs, NULL);
    if (needs.flags == 0)
        return print_log(job);
    struct profio_profile *profile = NULL;
    enum exit_status status = check_paths(job);
    if (status == EXIT_DONE)
        status = captures_read_profile(&job->arguments, needs.flags | PROFIO_NO_REPAIR, &profile);
    for (size_t i = 0; status == EXIT_DONE && i < LAYOUT_COUNT; i++)
        if (job->flags[(int)layouts[i].flag])
            status = layouts[i].flag == 'g' ? write_gmon(job, profile)
                                            : write_layout(job, &layouts[i], profile);
    profio_profile_free(profile);
    return status;
}

static enum exit_status run(int argc, char **argv, bool wants_help)
{
    struct pmcstat job = {0};
    enum exit_status status = arguments_start(&job.arguments, (size_t)argc);
    wants_help |= argc > 1 && strcmp(argv[1], "--help") == 0;
    if (status == EXIT_DONE && !wants_help)
        status = read_flags(&job, argc, argv);
    if (status == EXIT_DONE && (wants_help || job.flags['h']))
        fputs(help, stdout);
    else if (status == EXIT_DONE && (status = translate(&job)) == EXIT_DONE)
        status = analyse(&job);
    arguments_free(&job.arguments);
    return status;
}

const struct command pmcstat_command = {
    .name = "pmcstat",
    .summary = "pmcstat's offline flags and layouts, for existing scripts",
    .run_with_own_flags = run,
};
