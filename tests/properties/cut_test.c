/* A capture cut at any length yields some of its samples and readings, or a clear refusal. */
#include <profio/profio.h>

#include "tests/support/support.h"

enum {
    ROOM = 8192
};

struct yield {
    enum profio_status status;
    size_t count;
    uint64_t hashes[ROOM]; /* of each sample and reading, sorted */
    bool has_damage;
};

static uint64_t hash_of(const struct profio_record *record)
{
    if (record->kind == PROFIO_RECORD_READING)
        return record->as.reading.value;
    uint64_t hash = (uint64_t)record->pid;
    for (size_t i = 0; i < record->as.sample.depth; i++)
        hash = hash * 1000003 + record->as.sample.pcs[i];
    return hash;
}

static int compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* A wait whose end is cut off loses its stack, so waits do not count. */
static bool is_recorded(const struct profio_record *record)
{
    return (record->kind == PROFIO_RECORD_SAMPLE && !record->event->measures_waits) ||
           record->kind == PROFIO_RECORD_READING;
}

static void read_all(const uint8_t *data, size_t size, struct yield *yield)
{
    /* An exact copy lets the sanitizer see any read past the end. */
    uint8_t *copy = malloc(size + !size);
    if (!copy)
        abort();
    memcpy(copy, data, size);
    struct profio_reader *reader;
    struct profio_error error;
    const struct profio_record *record;
    yield->count = yield->has_damage = 0;
    yield->status = profio_reader_open_buffer(copy, size, "cut", NULL, &reader, &error);
    while (yield->status == PROFIO_OK && yield->count < ROOM &&
           (yield->status = profio_reader_next(reader, &record, &error)) == PROFIO_OK)
        if (is_recorded(record))
            yield->hashes[yield->count++] = hash_of(record);
    if (yield->status != PROFIO_END && (strncmp(error.message, "cut: ", 5) != 0 || !error.cause[0]))
        cr_assert_fail("an unclear refusal at %zu: %s", size, error.message);
    qsort(yield->hashes, yield->count, sizeof *yield->hashes, compare);
    const struct profio_warning *warning;
    for (size_t i = 0; reader && (warning = profio_reader_warning(reader, i)) != NULL; i++)
        yield->has_damage |= warning->severe;
    profio_reader_close(reader);
    free(copy);
}

static bool is_subset(const struct yield *part, const struct yield *whole)
{
    size_t found = 0;
    for (size_t i = 0; i < whole->count && found < part->count; i++)
        found += whole->hashes[i] == part->hashes[found];
    return found == part->count;
}

/* Tries every length near the start, and some hundreds of the others. If the format states its own
 * length, `always_warns`. Returns how many of the cuts yielded anything. */
static size_t cut_each(const char *patterns, bool always_warns)
{
    struct yield *whole = allocate(sizeof *whole), *part = allocate(sizeof *part);
    uint64_t seed = 3;
    size_t fruitful = 0;
    for (const char **path = fixtures(patterns); *path; path++) {
        struct bytes bytes = read_file(*path);
        read_all(bytes.data, bytes.size, whole);
        cr_assert(whole->status == PROFIO_END && whole->count > 0, "%s", *path);
        for (size_t size = 0; size < bytes.size;
             size += size < 1000 ? 1 : 1 + draw(&seed, (uint32_t)bytes.size / 100)) {
            read_all(bytes.data, size, part);
            fruitful += part->count > 0;
            if (!is_subset(part, whole) ||
                (always_warns && part->status == PROFIO_END && !part->has_damage))
                cr_assert_fail("%s cut at %zu", *path, size);
        }
    }
    return fruitful;
}

Test(cut, pmclogs)
{
    cr_expect_gt(cut_each("freebsd/[achn]*.pmclog", false), 500);
}

Test(cut, perf_files)
{
    cr_expect_gt(cut_each("perf/[abgst]*.data perf/dwarf.data", true), 500);
}

Test(cut, perf_streams)
{
    cr_expect_gt(cut_each("perf/pipe.data", false), 50);
}

Test(cut, packed_perf_files)
{
    need_library("zstd");
    cr_expect_gt(cut_each("perf/zstd.data", true), 10);
}

Test(cut, containers)
{
    cr_expect_gt(cut_each("container/*/*.pfc", true), 500);
}

Test(cut, raw_embedded_captures)
{
    cr_expect_gt(
        cut_each("sb1250/*dump*.bin sb1250/*stream.bin xlr/*.bin bperf/*.bin bperf/*.txt", false),
        500);
}
