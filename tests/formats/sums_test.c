/* The embedded formats add up their records for a profile. These inputs pass the limits at which
 * the sums are handed over, and the expected figures are counted as they are written. */
#include <inttypes.h>

#include "tests/support/blob.h"

static FILE *start_file(void)
{
    FILE *file = fopen(scratch("capture"), "wb");
    cr_assert_not_null(file);
    return file;
}

static void move_to_file(struct blob *blob, FILE *file)
{
    cr_assert_eq(fwrite(blob->data, 1, blob->size, file), blob->size);
    memset(blob->data, 0, blob->size);
    blob->size = 0;
}

static void add_program(struct blob *stream, uint32_t pid, const char *path)
{
    size_t end = stream->size + 284;
    blob_add_words(stream, 2u << 24, pid);
    stream->size += 20;
    blob_add_bytes(stream, path, strlen(path));
    stream->size = end;
}

Test(sums, sb1250_samples_go_to_the_program_and_the_cpu_of_their_moment)
{
    FILE *file = start_file();
    struct blob stream = blob_new(true);
    blob_add_bytes(&stream, (uint8_t[]){0, 4, 1, 0, 0, 1, 2, 0}, 8);
    blob_add_words(&stream, 0, 0x125020ff, 0, 0);
    add_program(&stream, 7, "/bin/first");
    /* The first program has more distinct addresses than are counted at once. */
    for (uint32_t message = 0; message < 12; message++) {
        if (message == 10)
            add_program(&stream, 7, "/bin/second");
        blob_add_words(&stream, 4u << 24 | message % 2 << 16, 7, 5u << 24 | 60000);
        for (uint32_t i = 0; i < 60000; i++)
            blob_add(&stream, 0x400000 + 4 * (message < 10 ? 60000 * message + i : i % 5), 4);
        move_to_file(&stream, file);
    }
    blob_add(&stream, 1, 1);
    stream.size += 263;
    move_to_file(&stream, file);
    fclose(file);
    expect_text(pick(at(document("profio report --by process,cpu $T/capture"), "events.0.rows"),
                     "comm cpu self_samples"),
                "first 0 300000; first 1 300000; second 0 60000; second 1 60000");
}

enum {
    TEXT = 0x400000,
    FUNCTIONS = 400
};

static void add_entry(struct blob *table, uint32_t *time, uint32_t ticks, uint32_t function,
                      bool exits)
{
    blob_add_words(table, (TEXT + 16 * function) | exits, *time += ticks);
}

/* Each function calls each, which makes more chains than are kept at once. A function spends a tick
 * ahead of each of its calls and of its exit, and two more where it is called by another. */
Test(sums, a_bperf_trace_with_very_many_chains_keeps_every_cost)
{
    FILE *file = start_file();
    struct blob table = blob_new(true);
    uint32_t time = 1;
    add_entry(&table, &time, 0, FUNCTIONS, false);
    for (uint32_t outer = 0; outer < FUNCTIONS; outer++) {
        add_entry(&table, &time, 5, outer, false);
        for (uint32_t inner = 0; inner < FUNCTIONS; inner++) {
            add_entry(&table, &time, 1, inner, false);
            add_entry(&table, &time, 3, inner, true);
        }
        add_entry(&table, &time, 1, outer, true);
        move_to_file(&table, file);
    }
    add_entry(&table, &time, 5, FUNCTIONS, true);
    move_to_file(&table, file);
    fclose(file);
    output("awk 'BEGIN { for (i = 0; i <= %d; i++) printf \"%%08x 00000010 T f%%d\\n\", %d + 16 * "
           "i, i }' >$T/nm",
           FUNCTIONS, TEXT);
    json_t *events =
        at(document("profio report -e $T/nm --from bperf --set byte_order=big --set abi=o32 "
                    "--set variant=single --set counters=0 $T/capture"),
           "events");
    json_t *calls = at(events, "0.rows"), *ticks = at(events, "1.rows");
    expect_text(pick(only(ticks, "function", "f400"), "self total"),
                text("%d %" PRIu32, 5 * (FUNCTIONS + 1), time - 1));
    for (unsigned i = 0; i < FUNCTIONS; i += 57) {
        expect_text(pick(only(calls, "function", text("f%u", i)), "self"),
                    text("%d", FUNCTIONS + 1));
        expect_text(pick(only(ticks, "function", text("f%u", i)), "self total"),
                    text("%d %d", 4 * FUNCTIONS + 1, 4 * FUNCTIONS + 1 + 3 * (FUNCTIONS - 1)));
    }
}

/* Another kind of chunk splits the run of RING chunks, and one core ends early. */
Test(sums, xlr_readings_add_up_alike_in_sums_and_one_by_one)
{
    struct blob capture = blob_container("format=xlr byte_order=big interval=10240");
    struct blob ring = blob_new(true);
    uint64_t seed = 3, totals[3] = {0}, counts[3] = {0};
    for (uint32_t round = 1; round <= 900; round++) {
        if (round == 500)
            blob_add_chunk(&capture, "NOTE", "", NULL);
        for (uint32_t core = 0; core < (round < 300 ? 3u : 2u); core++) {
            ring.size = 0;
            uint32_t value = draw(&seed, 5000000);
            blob_add_words(&ring, value, round * 10240, 0x0100022b, 10626000 + draw(&seed, 1000));
            blob_add_words(&ring, draw(&seed, INT32_MAX), round * 10240, 0x02000001, 0);
            blob_add_chunk(&capture, "RING", text("cpu=%" PRIu32 " overflows=0", core), &ring);
            totals[core] += value;
            counts[core]++;
        }
    }
    blob_add_chunk(&capture, "DONE", "", NULL);
    const char *path = blob_save(&capture);
    json_t *summed = at(document("profio counters %s", path), "events");
    for (unsigned core = 0; core < 3; core++)
        expect_text(pick(only(at(summed, "0.rows"), "cpu", text("%u", core)), "total count"),
                    text("%" PRIu64 " %" PRIu64, totals[core], counts[core]));
    output("profio save -o $T/saved %s", path);
    cr_expect_eq(json_array_size(summed), 5);
    cr_expect(json_equal(summed, at(document("profio counters $T/saved"), "events")));
}
