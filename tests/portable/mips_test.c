/* The readers must give the same records on a big-endian 32-bit host as on this one. */
#include "tests/shims/targets.h"
#include "tests/support/log_builder.h"

#define NATIVE "\"$B/tests/records\""
#define ON_MIPS "qemu-mips -r 4.4.0 \"${MIPS_BUILD:-build/mips}/records\""

/* The shell expands these. */
#define STREAM SB1250 "/*-stream.bin"
#define ALL_CAPTURES                                                                               \
    CAPTURES "/*.pmclog " PERF "/*.data " SB1250 "/*-dump-*.bin " STREAM " " XLR "/*.bin " BPERF   \
             "/*.bin " BPERF "/*.txt tests/testdata/container/*/*.pfc"

/* Leaves the records in $T/native. */
static void expect_same_on_mips(const char *arguments)
{
    target_cc(true);
    need_program("zstd");
    output(NATIVE " %s >$T/native && " ON_MIPS " %s >$T/mips", arguments, arguments);
    struct result result = shell("diff $T/native $T/mips");
    cr_expect_eq(result.status, 0, "%s:\n%.2000s", arguments, result.out);
}

static const char *values_of(const char *pattern)
{
    return output("sed -n 's/%s.*/\\1/p' $T/native | sort -u | xargs", pattern);
}

static void expect_all_captures_same(const char *order)
{
    expect_same_on_mips(text("%s " ALL_CAPTURES, order));
    expect_text(values_of("^capture.* format=\\([^ ]*\\)"), "bperf btrc perf pmclog sb1250 xlr\n");
    expect_text(values_of("^\\(error.*\\)"), "\n");
}

Test(mips, records_in_time_order_are_the_same)
{
    expect_all_captures_same("timed");
}

Test(mips, records_in_relaxed_order_are_the_same)
{
    expect_all_captures_same("relaxed");
}

Test(mips, joined_records_are_the_same)
{
    expect_all_captures_same("joined");
}

Test(mips, records_that_a_setting_or_flag_changes_are_the_same)
{
    expect_same_on_mips("verbatim " CAPTURES "/process.pmclog");
    expect_same_on_mips("timed request=" SB1250 "/vxworks-be-stream.request.bin " STREAM);
    expect_same_on_mips("timed clock_hz=333333333 " BPERF "/*.bin " XLR "/*.bin");
}

Test(mips, pmclogs_of_each_version_order_and_word_size_are_the_same)
{
    const unsigned versions[] = {1, 2, 3, 9, 10};
    for (unsigned i = 0; i < 4 * COUNT_OF(versions); i++) {
        struct log log = {versions[i / 4], i & 1, i & 2 ? 8 : 4, CPU_GENERIC, .time = 1ull << 40};
        log_start(&log);
        log_allocate(&log, log_pmcid(&log, 0, 0, 0, 0), 0x1000, 0, 1000, NULL);
        log_exec(&log, 7, 0x400000, 0, "/bin/demo");
        log_sample(&log, 7, USER_MODE, 0x400a10, 0x80400b44);
        log_save(&log, text("%u.pmclog", i));
    }
    expect_same_on_mips("timed $T/*.pmclog");
    expect_text(output("grep -c '^sample.*pcs=.\"0x400a10\"' $T/mips"), "20\n");
}

static void write_spoilt_copies(const char *path, uint64_t *seed)
{
    struct bytes file = read_file(path);
    uint32_t size = (uint32_t)MIN_OF(file.size, (size_t)1 << 16);
    const char *name = strrchr(path, '/') + 1;
    write_file(text("%s.cut", name), file.data, size / 2 + draw(seed, size / 2));
    uint8_t *copy = memcpy(allocate(size), file.data, size);
    for (uint32_t i = 0; i < 4 + size / 1024; i++)
        copy[draw(seed, size)] ^= (uint8_t)(1 + draw(seed, 255));
    write_file(text("%s.changed", name), copy, size);
}

Test(mips, cut_and_damaged_captures_give_the_same_records_and_warnings)
{
    uint64_t seed = 8;
    char *rest, *paths = text("%s", output("find " ALL_CAPTURES " -prune -type f"));
    for (char *path = strtok_r(paths, "\n", &rest); path; path = strtok_r(NULL, "\n", &rest))
        write_spoilt_copies(path, &seed);
    expect_same_on_mips("timed $T/*.cut $T/*.changed");
    expect_contains(values_of("^warning \\([^ ]*\\)"), "damaged");
    expect_contains(values_of("^warning \\([^ ]*\\)"), "truncated");
    expect_contains(values_of("^\\(error\\)"), "error");
}

/* The start of the driver's line for a record of `profio dump`. */
static const char *line_for(json_t *record)
{
    const char *type = pick(record, "type");
    const char *line =
        text("%s pid=%s tid=%s cpu=%s time_ns=%s", pick(record, "type event"), pick(record, "pid"),
             pick(record, "tid"), pick(record, "cpu"), pick(record, "time_ns"));
    if (strcmp(type, "sample") == 0)
        return text("%s weight=%s pcs=%s", line, pick(record, "weight"), pick(record, "pcs"));
    return strcmp(type, "reading") == 0 ? text("%s value=%s", line, pick(record, "value")) : line;
}

Test(mips, the_driver_prints_the_records_of_profio_dump)
{
    need_library("zstd");
    need_program("zstd");
    json_t *dumped = records("profio dump " ALL_CAPTURES);
    const char *line = output(NATIVE " timed " ALL_CAPTURES " | grep -v '^warning'");
    cr_assert_gt(json_array_size(dumped), 20000);
    for (size_t i = 0; i < json_array_size(dumped); i++) {
        const char *start = line_for(json_array_get(dumped, i));
        size_t length = strlen(start);
        cr_assert(strncmp(line, start, length) == 0 && strchr(" \n", line[length]),
                  "record %zu is '%.300s', not '%s'", i, line, start);
        while (*line++ != '\n')
            ;
    }
    expect_text(line, "");
}
