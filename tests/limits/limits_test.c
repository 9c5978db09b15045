/* Past each limit of docs/limits.md comes a clear refusal, under a cap on time and memory. */
#include "tests/support/log_builder.h"
#include "tests/support/perf_builder.h"

static struct result report_on(struct log *log)
{
    log_flush(log);
    return shell(CAPPED "profio report -j 1 $T/log");
}

Test(limits, a_name)
{
    for (size_t length = 8192; length <= 8193; length++) {
        struct recording *recording = recording_new();
        record_map(recording, IN_USER, 0x1000, 0x1000, 0, repeated("x", length));
        struct result result = shell(CAPPED "profio report %s", recording_save(recording));
        if (length == 8192)
            cr_expect_eq(result.status, 0);
        else
            expect_failure(result, 1, "is longer than the limit of 8192 bytes");
    }
}

Test(limits, events)
{
    struct log log = clock_log(10);
    for (uint32_t i = 1; i < 4096; i++)
        log_allocate(&log, log_pmcid(&log, 0, 0, 15, 0), 0x20000 + i, 0x180, 1000, text("e%u", i));
    cr_expect_eq(report_on(&log).status, 0);
    log_allocate(&log, log_pmcid(&log, 0, 0, 15, 0), 0x30000, 0x180, 1000, "last");
    expect_failure(report_on(&log), 1, "more than 4096 events");
}

Test(limits, captures_in_one_file)
{
    struct log log = clock_log(10);
    for (size_t i = 0, size = log.size; i < 10000; i++, log.size += size)
        memcpy(log.data + log.size, log.data, size);
    expect_failure(report_on(&log), 1, "more captures than the limit of 10000");
}

Test(limits, mappings_of_a_process)
{
    struct log log = clock_log(10);
    for (uint64_t i = 0; i <= 1 << 20; i++)
        log_map(&log, 7, 0x100000 + i * 0x1000, "/l");
    expect_failure(report_on(&log), 1,
                   "process 7 has more mappings at once than the limit of 1048576");
}

Test(limits, a_stream_that_never_ends)
{
    expect_failure(shell(CAPPED "TMPDIR=$T profio report - </dev/zero"), 1,
                   "the byte 0x00 repeats from here past the limit of 256 MiB");
    expect_failure(shell(CAPPED "profio symbolize -k " SYMBOLS "/System.map </dev/zero"), 1,
                   "longer than the limit of 128 MiB");
}

/* Sixteen frames of 128 MiB each. */
Test(limits, the_unpacked_size)
{
    need_library("zstd");
    need_program("zstd");
    output("cd $T; yes | head -c 134217728 | zstd -1 >part; for i in 1 2 3 4; do cat part part "
           "part part; done >bomb");
    expect_failure(shell(CAPPED "TMPDIR=$T profio report $T/bomb"), 1,
                   "it unpacks past the limit of 1000 times its size");
}

Test(limits, the_window_of_packed_data)
{
    need_library("zstd");
    need_program("zstd");
    output("for bits in 28 29; do cat " CAPTURES
           "/process.pmclog | zstd --long=$bits >$T/$bits; done");
    expect_contains(output(CAPPED "profio info $T/28"), "Events");
    expect_failure(shell(CAPPED "profio info $T/29"), 1,
                   "its zstd window is past the limit of 256 MiB");
}

/* An ELF32 file whose program headers are all the same piece of code. */
static const char *with_segments(uint32_t count, uint32_t size)
{
    struct blob file = blob_new(true);
    blob_add_words(&file, 0x7f454c46, 0x01020100, 0, 0, 0x00020008, 1, 0, 52, 0, 0, 0x00340020,
                   count << 16, 0);
    for (uint32_t i = 0; i < count; i++)
        blob_add_words(&file, 1, 0, i << 16, 0, size, size, 5, 4096);
    return blob_save(&file);
}

Test(limits, the_segments_of_an_elf_file)
{
    cr_expect_eq(shell(CAPPED "profio symbolize -e %s 0", with_segments(256, 4)).status, 0);
    expect_failure(shell(CAPPED "profio symbolize -e %s 0", with_segments(257, 4)), 1,
                   "257 segments of code; the limit is 256");
    expect_failure(shell(CAPPED "profio symbolize -e %s 0", with_segments(100, 3000)), 1,
                   "overlap more than the limit of 16 times");
}
