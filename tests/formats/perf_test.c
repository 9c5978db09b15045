/* Layouts and records that the recordings lack. */
#include "tests/support/perf_builder.h"

#define K(n) (0xffffffff81000000 + (n))

static json_t *dump_of(const struct recording *recording, const char *type)
{
    return where(records("profio dump --format json %s", recording_save(recording)), "type", type);
}

static json_t *info_of(const struct recording *recording)
{
    return document("profio info --format json %s", recording_save(recording));
}

static const char *chain_at(json_t *samples, size_t index)
{
    json_t *pcs = at(json_array_get(samples, index), "pcs");
    const char *chain = "";
    for (size_t i = 0; i < json_array_size(pcs); i++)
        chain = text("%s%s%s", chain, i ? " " : "", json_string_value(json_array_get(pcs, i)));
    return chain;
}

Test(perf, any_byte_order_word_size_attribute_size_form_and_set_of_fields)
{
    static const size_t sizes[] = {64, 72, 80, 96, 112, 136, 200};
    static const uint64_t optional[] = {S_ADDR,  S_READ,  S_CPU,   S_STREAM, S_ID,    1 << 10,
                                        1 << 12, 1 << 14, 1 << 15, 1 << 17,  1 << 18, 1 << 19,
                                        1 << 21, 1 << 22, 1 << 23, 1 << 24};
    uint64_t seed = 66;
    for (unsigned trial = 0; trial < 56; trial++) {
        struct recording *recording = recording_in_order(trial & 1);
        recording->has_short_longs = trial & 2;
        recording->is_pipe = trial & 4;
        recording->attr_size = sizes[trial / 8];
        recording->machine = "mips";
        uint64_t fields =
            S_IP | S_TID | S_TIME | S_PERIOD | S_CHAIN | (draw(&seed, 2) ? S_ID : S_IDENTIFIER);
        for (size_t i = 0; i < COUNT_OF(optional); i++)
            fields |= draw(&seed, 2) ? optional[i] : 0;
        recording->attrs[0] = (struct attr){
            .period = 4000, .flags = 1 << 10, .fields = fields, .read_format = 3, .name = "cycles"};
        recording->attrs[1] = recording->attrs[0];
        recording->attrs[1].name = "misses:u";
        recording->attrs[1].flags |= 1 << 5;
        recording->attr_count = 2;
        recording->read = (const uint64_t[]){1, 2, 3};
        recording->read_words = 3;
        recording->tail_words = draw(&seed, 12);
        recording->cpu = 3;
        record_comm(recording, "init", true);
        recording->event = 1;
        recording->tid = 8;
        recording->period = 77;
        record_sample(recording, IN_KERNEL, 0x80001000,
                      WORDS(TO_KERNEL, 0x80001000, 0x80002000, TO_USER, 0x400100));

        json_t *dump = records("profio dump --strict --format json %s", recording_save(recording));
        expect_text(pick(at(dump, "0"), "byte_order address_bytes architecture host"),
                    trial & 1 ? "big 4 mips board" : "little 4 mips board");
        expect_text(pick(where(dump, "type", "event"), "event conditions frequency_hz"),
                    "cycles - 4000; misses:u user 4000");
        json_t *samples = where(dump, "type", "sample");
        expect_text(pick(samples, "event pid tid cpu time_ns weight mode"),
                    fields & S_CPU ? "misses:u 7 8 3 1000 77 kernel"
                                   : "misses:u 7 8 - 1000 77 kernel");
        expect_text(chain_at(samples, 0), "0x80001000 0x80002000 0x400100");
    }
}

Test(perf, a_weight_is_the_period_where_one_is_known)
{
    struct recording *recording = recording_new();
    recording->attrs[0] = (struct attr){.period = 5000, .fields = S_IP | S_IDENTIFIER};
    recording->attrs[1] = (struct attr){.type = 3,
                                        .config = 0x10102,
                                        .period = 99,
                                        .flags = 1 << 10,
                                        .fields = S_IP | S_IDENTIFIER};
    recording->attrs[2] = (struct attr){.type = 4,
                                        .config = 0xc4,
                                        .period = 9,
                                        .flags = 1 << 4,
                                        .fields = S_IP | S_IDENTIFIER | S_PERIOD};
    recording->attrs[3] = (struct attr){.type = 1, .config = 9, .fields = S_IDENTIFIER};
    recording->attr_count = 4;
    for (recording->event = 0; recording->event < 3; recording->event++)
        for (recording->period = 1; recording->period <= 2; recording->period++)
            record_hit(recording, IN_USER, 0x1000);
    json_t *info = info_of(recording);
    expect_text(
        pick(at(info, "events"), "name unit period weight measure"),
        "cycles events 5000 10000 cycles; LLC-store-misses samples - 2 -; rc4:k events - 3 -");
    expect_text(pick(at(info, "captures.0"), "duration_ns"), "-");
}

Test(perf, several_buffers_without_times_are_warned_of)
{
    /* The fixture has one for each of two CPUs. Without sample_id_all, only samples have times. */
    struct blob blob = blob_of_file(PERF "/threads.data", false);
    blob.data[load_u64(blob.data + 24, false) + 42] &= (uint8_t)~4;
    expect_text(warnings_of(document("profio counters --format json %s", blob_save(&blob))),
                "uncertain-order");
}

Test(perf, a_chain_starts_with_the_sampled_address)
{
    struct recording *recording = recording_new();
    recording->attrs[1] = recording->attrs[0];
    recording->attrs[1].flags = 2 << 15;
    recording->attr_count = 2;
    record_sample(recording, IN_KERNEL, K(1), WORDS(TO_USER, 0x10, 0x20));
    record_sample(recording, IN_KERNEL, K(1), WORDS(TO_KERNEL, K(2), K(1)));
    record_sample(recording, IN_USER, 0x10, WORDS(TO_USER, 0x10, 0x10));
    recording->event = 1;
    record_sample(recording, IN_USER, 0x10, WORDS(TO_USER, 0x14, 0x20));
    record_sample(recording, IN_USER, 0x10, WORDS(TO_KERNEL, K(1), TO_USER, 0x14, 0x20));
    recording->event = 0;
    record_sample(recording, IN_KERNEL, K(1), WORDS(TO_KERNEL, K(1), (uint64_t)-640, 55));
    record_sample(recording, IN_USER, 0x30, WORDS((uint64_t)-640, 55));
    record_sample(recording, IN_USER, 0x30, WORDS((uint64_t)-640, 56));
    record_words(recording, 22, IN_USER, WORDS(55, 2, 0x30, 0x40));
    static const char *const chains[] = {"0xffffffff81000001 0x10 0x20",
                                         "0xffffffff81000001 0xffffffff81000002 0xffffffff81000001",
                                         "0x10 0x10",
                                         "0x10 0x20",
                                         "0x10 0x20",
                                         "0xffffffff81000001 0x30 0x40",
                                         "0x30 0x40",
                                         "0x30"};
    json_t *samples = dump_of(recording, "sample");
    cr_assert_eq(json_array_size(samples), COUNT_OF(chains));
    for (size_t i = 0; i < COUNT_OF(chains); i++)
        expect_text(chain_at(samples, i), chains[i]);
}

Test(perf, a_leader_samples_for_its_group)
{
    struct recording *recording = recording_new();
    recording->attrs[0].fields |= S_READ;
    recording->attrs[0].read_format = 1 | 4 | 8 | 16;
    recording->attrs[1] =
        (struct attr){.config = 1, .fields = recording->attrs[0].fields, .name = "instructions"};
    recording->attr_count = 2;
    recording->read_words = 8;
    /* The later sample lies first. */
    static const uint64_t values[][3] = {{3000, 2500, 900}, {1000, 1000, 400}, {2000, 2100, 400}};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        recording->time = values[i][0];
        recording->read = (const uint64_t[]){2, 9999, values[i][1], 100, 0, values[i][2], 101, 0};
        record_hit(recording, IN_USER, 0x10);
    }
    expect_text(pick(dump_of(recording, "sample"), "event weight"),
                "cycles 1000; instructions 400; cycles 1100; cycles 400; instructions 500");
    expect_text(pick(at(info_of(recording), "events"), "weight"), "2500; 900");
}

Test(perf, drops_are_counted_once)
{
    struct recording *recording = recording_new();
    record_hit(recording, IN_USER, 0x10);
    expect_text(pick(info_of(recording), "events.0.ledger.lost"), "0");
    record_words(recording, 2, 0, WORDS(100, 30));
    record_words(recording, 13, 0, WORDS(4));
    record_words(recording, 13, 0x8000, WORDS(1000)); /* by a filter */
    expect_text(pick(info_of(recording), "events.0.ledger.lost captures.0.lost"), "34 -");

    recording->attrs[1] =
        (struct attr){.config = 1, .period = 9, .fields = S_USUAL, .read_format = 16};
    recording->attr_count = 2;
    expect_text(
        pick(info_of(recording), "events.0.ledger.lost events.1.ledger.lost captures.0.lost"),
        "4 - 30");
    recording->time = 0;
    recording->event = 1;
    record_words(recording, 13, 0, WORDS(31));
    expect_text(
        pick(info_of(recording), "events.0.ledger.lost events.1.ledger.lost captures.0.lost"),
        "4 31 -");
}

Test(perf, what_is_not_used_is_skipped_and_told)
{
    struct recording *recording = recording_new();
    recording->attrs[0].fields |= 1 << 11;
    recording->attrs[0].branches = 1 << 3;
    record_words(recording, 5, 0, WORDS(1, 100, 100));
    record_words(recording, 6, 0, WORDS(1, 100, 100));
    record_words(recording, 40, 0, WORDS(1, 2));
    record_words(recording, 900, 0, WORDS(9));
    record_words(recording, 71, 0, WORDS(80, 0, 0, 0, 0));
    size_t trace_end = recording->data.size + 80;
    record_hit(recording, IN_USER, 0xbad);
    recording->data.size = trace_end;
    record_hit(recording, IN_USER, 0x10);
    json_t *info = document("profio info --strict --format json %s", recording_save(recording));
    expect_text(warnings_of(info), "unknown-records; unused-data; unused-data; throttled");
    expect_contains(pick(at(info, "warnings"), "message"),
                    "skipped 2 records of unknown type, such as 40");
    expect_contains(pick(at(info, "warnings"), "message"), "its branch records are not used");
    expect_contains(pick(at(info, "warnings"), "message"), "80 bytes of hardware trace");
    expect_text(chain_at(dump_of(recording, "sample"), 0), "0x10");
    expect_text(pick(dump_of(recording, "marker"), "name event"),
                "throttle cycles; unthrottle cycles");
}

Test(perf, reading_resumes_after_damage)
{
    struct recording *recording = recording_new();
    recording->attrs[1] = recording->attrs[0];
    recording->attr_count = 2;
    for (uint64_t i = 0; i < 12; i++)
        record_hit(recording, IN_USER, 0x10 + i);
    size_t size = recording->data.size / 12;
    blob_set(&recording->data, 2 * size + 6, 0, 2);
    blob_set(&recording->data, 7 * size - 8, UINT64_MAX / 4, 8); /* a chain's length */
    blob_set(&recording->data, 9 * size + 8, 555, 8);            /* an id */
    json_t *info = info_of(recording);
    expect_text(pick(info, "events.0.ledger.read warnings.0.skipped_bytes"), text("9 %zu", size));
    expect_text(warnings_of(info), "damaged; damaged; damaged");
    cr_expect_eq(shell("profio report --strict $T/capture").status, 3);
}

Test(perf, changed_bytes_never_crash_it)
{
    static const char *const files[] = {"two", "pipe", "stat", "group", "zstd"};
    uint64_t seed = 606;
    for (size_t trial = 0; trial < 60; trial++) {
        struct blob blob =
            blob_of_file(text(PERF "/%s.data", files[trial % COUNT_OF(files)]), false);
        for (int i = 0; i < 6; i++)
            blob.data[draw(&seed, trial % 3 ? (uint32_t)blob.size : 1200)] =
                (uint8_t)draw(&seed, 256);
        struct result result = shell("profio info -r " PERF "/root %s", blob_save(&blob));
        cr_expect(result.status == 0 || (result.status == 1 && strstr(result.err, "capture: ")),
                  "%d: %s", result.status, result.err);
    }
}

Test(perf, compressed_records_of_either_kind_are_one_stream)
{
    need_library("zstd");
    need_program("zstd");
    struct recording *plain = recording_new(), *packed = recording_new();
    for (uint64_t i = 0; i < 50; i++)
        record_hit(plain, IN_USER, i * i * 977);
    output("zstd -q %s -o $T/packed", write_file("plain", plain->data.data, plain->data.size));
    struct bytes stream = read_file(scratch("packed"));
    size_t start = record_open(packed, 81, 0);
    blob_add_bytes(&packed->data, stream.data, 101);
    record_close(packed, start);
    start = record_open(packed, 83, 0);
    blob_add(&packed->data, stream.size - 101, 8);
    blob_add_bytes(&packed->data, stream.data + 101, stream.size - 101);
    blob_add(&packed->data, 0, 5);
    record_close(packed, start);
    cr_expect(json_equal(dump_of(plain, "sample"), dump_of(packed, "sample")));
    cr_expect_eq(json_array_size(dump_of(packed, "sample")), 50);
}

Test(perf, a_counter_that_takes_turns_gets_an_estimate)
{
    struct recording *recording = recording_in_order(true);
    recording->attrs[0] = (struct attr){.fields = S_IDENTIFIER, .name = "cycles"};
    size_t start = record_open(recording, 74, 0);
    blob_add_words(&recording->data, 2, 4 << 16 | 6); /* a list of the CPUs 4 and 6 */
    record_close(recording, start);
    for (uint64_t round = 1; round <= 2; round++) {
        record_count(recording, 100, 0, round * 100, round * 1000, round * 250);
        record_count(recording, 100, 1, round * round, round * 1000, round * 1000);
        record_words(recording, 77, 0, WORDS(0, round * 1000000000));
    }
    json_t *rows =
        at(document("profio counters --format json --interval 1 %s", recording_save(recording)),
           "events.0.rows");
    expect_text(pick(rows, "cpu total estimate counted_ns elapsed_ns"),
                "4 200 800 500 2000; 6 4 4 2000 2000");
    expect_text(pick(at(rows, "0.series"), "time_ns total estimate"),
                "0 100 400; 1000000000 100 400");
}
