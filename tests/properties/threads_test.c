/* Separate handles work from separate threads. CI also runs this under TSan. */
#include <profio/profio.h>
#include <pthread.h>

#include "tests/support/programs.h"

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
    struct profio_profile_options options = {.size = sizeof options,
                                             .images = &images,
                                             .flags = PROFIO_READ_LINES | PROFIO_KEEP_CALL_SITES};
    struct profio_reader *reader = NULL;
    struct profio_profile *profile = NULL;
    enum profio_status status = profio_profile_create(&options, &profile, NULL);
    if (status == PROFIO_OK)
        status = profio_reader_open(job->capture, &reading, &reader, NULL);
    if (status == PROFIO_OK)
        status = profio_profile_add(profile, reader, NULL);
    if (status == PROFIO_OK)
        status = profio_profile_finish(profile, NULL);
    if (status == PROFIO_OK)
        status = strcmp(job->format, "json") == 0
                     ? profio_write_report(writer, profile, PROFIO_BY_FUNCTION, NULL)
                     : profio_write_export(writer, profile, NULL, NULL);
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
    {.capture = CAPTURES "/process.pmclog", .sysroot = ROOT, .format = "html"},
    {.capture = CAPTURES "/system.pmclog", .sysroot = ROOT, .format = "pprof"},
    {.capture = PERF "/threads.data", .sysroot = PERF "/root", .format = "callgrind"},
    {.capture = PERF "/s390x.data", .sysroot = PERF "/root", .format = "html"},
    {.capture = SB1250 "/vxworks-be-stream.bin", .format = "json"},
    {.capture = XLR "/be-block-undrained.bin", .format = "prometheus"},
    {.capture = "tests/testdata/container/version-1/bperf.pfc", .format = "speedscope"},
    {.program = ROOT "/usr/local/bin/tree", .format = "json"},
};

/* The threads come first, so that they also race for whatever is set up on first use. */
Test(threads, each_handle_gives_what_it_gives_alone)
{
    struct job together[2 * COUNT_OF(jobs)];
    pthread_t threads[COUNT_OF(together)];
    for (size_t i = 0; i < COUNT_OF(together); i++) {
        together[i] = jobs[i / 2];
        cr_assert_eq(pthread_create(&threads[i], NULL, run, &together[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(together); i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < COUNT_OF(together); i++) {
        struct job alone = jobs[i / 2];
        run(&alone);
        cr_expect(alone.status == PROFIO_OK && alone.size > 0, "job %zu", i / 2);
        cr_expect(together[i].size == alone.size &&
                      memcmp(together[i].text, alone.text, alone.size) == 0,
                  "job %zu", i / 2);
        free(alone.text);
        free(together[i].text);
    }
}
