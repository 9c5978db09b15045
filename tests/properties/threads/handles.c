/* Uses separate handles from separate threads, and compares their results with those of one thread.
 * It is a program of its own, since Criterion does not run under TSan. */
#include <profio/profio.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define DATA "tests/testdata/"
#define ROOT DATA "freebsd/root"

struct job {
    const char *capture, *sysroot, *format, *program;
    char *text;
    size_t size;
    enum profio_status status;
};

static enum profio_status write_profile(const struct job *job, struct profio_writer *writer)
{
    struct profio_reader_options reading = {.size = sizeof reading, .jobs = 2};
    struct profio_image_options images = {
        .size = sizeof images, .sysroot = job->sysroot, .jobs = 2};
    struct profio_profile_options options = {
        .size = sizeof options, .images = &images, .flags = PROFIO_READ_LINES};
    struct profio_reader *reader = NULL;
    struct profio_profile *profile = NULL;
    bool is_export = strcmp(job->format, "json") != 0;
    enum profio_status status =
        is_export ? profio_export_needs(job->format, NULL, &options, NULL) : PROFIO_OK;
    if (status == PROFIO_OK)
        status = profio_profile_create(&options, &profile, NULL);
    if (status == PROFIO_OK)
        status = profio_reader_open(job->capture, &reading, &reader, NULL);
    if (status == PROFIO_OK)
        status = profio_profile_add(profile, reader, NULL);
    if (status == PROFIO_OK)
        status = profio_profile_finish(profile, NULL);
    if (status == PROFIO_OK)
        status = is_export ? profio_write_export(writer, profile, NULL, NULL)
                           : profio_write_report(writer, profile, PROFIO_BY_FUNCTION, NULL);
    profio_reader_close(reader);
    profio_profile_free(profile);
    return status;
}

static enum profio_status write_symbols(const struct job *job, struct profio_writer *writer)
{
    static const char log[] = "pc : leaf+0x4\nlr : main+0x8\n";
    struct profio_image_options images = {.size = sizeof images,
                                          .elf_files = (const char *[]){job->program, NULL}};
    struct profio_symbolizer *symbolizer;
    enum profio_status status = profio_symbolizer_open(&images, &symbolizer, NULL);
    if (status == PROFIO_OK)
        status = profio_write_log(writer, symbolizer, log, strlen(log), NULL);
    profio_symbolizer_close(symbolizer);
    return status;
}

static void *run(void *argument)
{
    struct job *job = argument;
    struct profio_writer_options options = {.size = sizeof options, .format = job->format};
    struct profio_writer *writer;
    FILE *stream = open_memstream(&job->text, &job->size);
    job->status = profio_writer_create(stream, &options, &writer, NULL);
    if (job->status == PROFIO_OK)
        job->status = (job->program ? write_symbols : write_profile)(job, writer);
    profio_writer_free(writer);
    fclose(stream);
    return NULL;
}

static const struct job jobs[] = {
    {.capture = DATA "freebsd/process.pmclog", .sysroot = ROOT, .format = "html"},
    {.capture = DATA "freebsd/system.pmclog", .sysroot = ROOT, .format = "pprof"},
    {.capture = DATA "perf/threads.data", .sysroot = DATA "perf/root", .format = "callgrind"},
    {.capture = DATA "perf/s390x.data", .sysroot = DATA "perf/root", .format = "html"},
    {.capture = DATA "sb1250/vxworks-be-stream.bin", .format = "json"},
    {.capture = DATA "xlr/be-block-undrained.bin", .format = "prometheus"},
    {.capture = DATA "container/version-1/bperf.pfc", .format = "speedscope"},
    {.program = ROOT "/usr/local/bin/tree", .format = "json"},
};

/* The threads come first, so that they also race for whatever is set up on first use. */
int main(void)
{
    struct job together[2 * COUNT_OF(jobs)];
    pthread_t threads[COUNT_OF(together)];
    for (size_t i = 0; i < COUNT_OF(together); i++) {
        together[i] = jobs[i / 2];
        if (pthread_create(&threads[i], NULL, run, &together[i]) != 0)
            abort();
    }
    for (size_t i = 0; i < COUNT_OF(together); i++)
        pthread_join(threads[i], NULL);
    size_t agreeing = 0;
    for (size_t i = 0; i < COUNT_OF(together); i++) {
        struct job alone = jobs[i / 2];
        run(&alone);
        agreeing += alone.status == PROFIO_OK && alone.size > 0 && together[i].size == alone.size &&
                    memcmp(together[i].text, alone.text, alone.size) == 0;
        free(alone.text);
        free(together[i].text);
    }
    printf("%zu of %zu agree\n", agreeing, COUNT_OF(together));
    return 0;
}
