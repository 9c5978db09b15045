#include <profio/profio.h>

#include "tests/support/log_builder.h"

Test(reader, files_that_are_no_capture_exit_1_with_the_cause)
{
    output(": >\"$T/empty\"; gzip <\"$T/empty\" >\"$T/empty.gz\"");
    const char *cases[][2] = {
        {"$T/empty", "empty: the file is empty"},
        {"$T/empty.gz", "empty.gz: the file is empty"},
        {"-", "standard input: the file is empty"},
        {"$T/absent", "absent: cannot open: No such file"},
        {"tests", "tests: cannot read: Is a directory"},
        {"LICENSE", "LICENSE: unknown format"},
        {ROOT "/usr/local/bin/tree", "it is an ELF file"},
    };
    const char *commands[] = {"report", "info", "dump"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t j = 0; j < COUNT_OF(commands); j++)
            expect_failure(shell("profio %s \"%s\"", commands[j], cases[i][0]), 1, cases[i][1]);
    expect_failure(shell("profio report --from pmclog LICENSE"), 1, "no pmclog records");
}

Test(reader, random_bytes_are_not_taken_for_a_capture)
{
    uint64_t seed = 3;
    uint8_t *data = allocate(1 << 16);
    for (int trial = 0; trial < 30; trial++) {
        for (size_t i = 0; i < 1 << 16; i++)
            data[i] = (uint8_t)draw(&seed, 256);
        struct profio_reader *reader;
        cr_assert_eq(profio_reader_open_buffer(data, 1 << 16, "noise", NULL, &reader, NULL),
                     PROFIO_ERROR_FORMAT);
    }
}

Test(reader, versions_4_to_8_are_refused_with_either_header)
{
    for (unsigned major = 3; major <= 10; major += 7) {
        struct log log = clock_log(major);
        log.data[major == 3 ? 15 : 19] = 6;
        expect_failure(shell("profio report '%s'", log_save(&log, "log")), 1,
                       "log: offset 0: unsupported pmclog version 6.0");
    }
}

Test(reader, a_cut_log_warns_and_strict_refuses_it)
{
    /* The log ends in a record of 56 bytes at 1116. */
    output("head -c 1160 " CAPTURES "/attach-unclosed.pmclog >\"$T/cut\"");
    const char *commands[] = {"report", "info", "dump"};
    const char *message =
        "cut: offset 1116: the log is cut inside a record of 56 bytes; skipped 44 bytes";
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct result result = shell("profio %s \"$T/cut\"", commands[i]);
        cr_expect_eq(result.status, 0);
        expect_contains(result.err, message);
        expect_failure(shell("profio %s --strict \"$T/cut\"", commands[i]), 3, message);
    }
}

Test(reader, settings_decide_what_the_bytes_leave_open)
{
    /* One chain of two narrow addresses that would pass for a wide one. */
    struct log log = {.major = 3, .address_bytes = 4, .cpu_type = CPU_K8};
    log_start(&log);
    log_sample(&log, 1, USER_MODE, 0x1000, 0x2000);
    expect_text(pick(where(records("profio dump --set address_bytes=4 '%s'", log_save(&log, "log")),
                           "type", "sample"),
                     "pcs"),
                "[\"0x1000\",\"0x2000\"]");
    expect_text(
        pick(where(records("profio dump --set address_bytes=8 \"$T/log\""), "type", "sample"),
             "pcs"),
        "[\"0x200000001000\"]");
    expect_failure(shell("profio dump --set byte_order=big \"$T/log\""), 1, "is little-endian");
}

Test(reader, errors_carry_the_file_the_place_and_the_cause)
{
    struct log log = clock_log(10);
    struct profio_reader *reader;
    struct profio_error error;
    cr_expect_eq(profio_reader_open_buffer(log.data, 50, "a\033b", NULL, &reader, &error),
                 PROFIO_ERROR_DAMAGED);
    cr_expect_null(reader);
    cr_expect_eq(error.offset, 0);
    expect_text(error.message, "a\\x1bb: offset 0: the log is cut inside its first record, which "
                               "needs 112 bytes; 50 remain");
}

Test(reader, options_of_an_older_or_newer_caller_are_understood_or_refused)
{
    struct {
        struct profio_reader_options known;
        size_t unknown;
    } options = {{.size = sizeof(size_t), .format = "ignored, as it lies past the size"}, 0};
    const char *path = CAPTURES "/counting.pmclog";
    struct profio_reader *reader;
    cr_expect_eq(profio_reader_open(path, &options.known, &reader, NULL), PROFIO_OK);
    profio_reader_close(reader);
    options.known = (struct profio_reader_options){.size = sizeof options};
    cr_expect_eq(profio_reader_open(path, &options.known, &reader, NULL), PROFIO_OK);
    profio_reader_close(reader);
    options.unknown = 1;
    cr_expect_eq(profio_reader_open(path, &options.known, &reader, NULL), PROFIO_ERROR_ARGUMENT);
}

Test(reader, version_1_records_are_not_taken_for_their_neighbours)
{
    struct log log = {.major = 1, .address_bytes = 4};
    log_start(&log);
    /* The entry's first byte is printable, as an early record's path would be. */
    log_exec(&log, 1, 0x2804a740, 0, "/bin/ls");
    /* A MAPPINGCHANGE has the type of a later INITIALIZE, and its address could be a version. */
    log_open(&log, 3);
    const uint32_t words[] = {1, 0x08050000, 0x08060000, 1};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        log_word(&log, words[i]);
    log_path(&log, "/lib/a.so");
    log_close(&log);
    json_t *dump = records("profio dump --strict '%s'", log_save(&log, "log"));
    expect_text(pick(where(dump, "pid", "1"), "type path address"),
                "exec /bin/ls 0x2804a740; map /lib/a.so 0x8050000");
}
