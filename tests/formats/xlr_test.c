#include <inttypes.h>

#include "tests/support/blob.h"

#define BLOCK XLR "/be-block-undrained.bin"

enum {
    INSTRUCTIONS = 0x0100022b,
    CYCLES = 0x010007eb,
    THREAD = 0x800,
    WINDOW = 10626000, /* 161 ms */
    INTERVAL = 10240
};

static json_t *readings_of(const char *arguments)
{
    return where(records("profio dump --strict %s", arguments), "type", "reading");
}

/* A credit sample is four readings. */
static void expect_samples(const char *name, const char *options)
{
    json_t *rows = table_file(text(XLR "/%s.samples.tsv", name));
    json_t *all = readings_of(text(XLR "/%s.bin %s", name, options));
    json_t *events = where(records("profio dump " XLR "/%s.bin", name), "type", "event");
    size_t next[8] = {0}, matched = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i), *own = where(all, "cpu", field(row, 0));
        bool is_credit = strcmp(field(row, 3), "cp2_credits") == 0;
        for (unsigned level = 0; level < (is_credit ? 4u : 1u); level++, matched++) {
            json_t *reading = json_array_get(own, next[number_in(row, 0)]++);
            json_t *event = only(events, "event", pick(reading, "event"));
            expect_text(
                pick(reading, "status hw_thread timestamp duration"),
                text("%s %s %s %s", field(row, 1), field(row, 4), field(row, 8), field(row, 9)));
            cr_expect_eq(number_at(reading, "tag"), number_in(row, 2));
            cr_expect_eq(number_at(event, is_credit ? "credit_group" : "hw_code"),
                         number_in(row, is_credit ? 6 : 5));
            expect_text(pick(reading, "kind value duration_ns"),
                        is_credit ? text("level %" PRIu64 " -",
                                         number_in(row, 7) >> (24 - 8 * level) & 0xff)
                                  : text("delta %s 161000000", field(row, 7)));
        }
    }
    cr_expect_eq(matched, json_array_size(all));
}

Test(xlr, the_samples_are_the_expected_ones)
{
    expect_samples("be-block-undrained", "");
    expect_samples("le-area-drained-once", "--set cpu=0");
    expect_samples("be-drain", "--set cpu=0");
    expect_text(pick(json_array_get(readings_of(XLR "/be-drain.bin"), 0), "cpu event"),
                "- ICACHE_MISSES");
}

Test(xlr, the_facts_are_the_expected_ones)
{
    const char *names[] = {"be-block-undrained", "le-area-drained-once", "be-drain"};
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        json_t *facts = table_file(text(XLR "/%s.facts.tsv", names[n]));
        json_t *capture = at(document("profio info " XLR "/%s.bin", names[n]), "captures.0");
        for (size_t i = 0; i < json_array_size(facts); i++) {
            const char *key = field(json_array_get(facts, i), 0), *value = fact(facts, key);
            if (strstr("form byte_order clock interval", key))
                expect_text(pick(capture, key), value);
            else if (strchr(key, '.'))
                expect_contains(text("state=%s,", pick(capture, n ? "core" : text("%.5s", key))),
                                text("%s=%s,", key + 6, value));
        }
    }
}

static void add_sample(struct blob *blob, uint32_t tag, uint32_t value, uint32_t timestamp)
{
    blob_add_words(blob, value, timestamp, tag, tag >> 24 == 1 ? WINDOW : 0);
}

Test(xlr, estimates_make_up_for_turns_and_drops_across_a_wrap_of_the_clock)
{
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        /* Four pairs over ten rounds, of which one pair also loses a sample. */
        struct blob drain = blob_new(big_endian);
        for (uint32_t round = 0, clock = 0xffffb000; round < 10; round++, clock += INTERVAL) {
            add_sample(&drain, INSTRUCTIONS + round % 2 * THREAD, 2898161, clock);
            if (round != 4)
                add_sample(&drain, CYCLES + round % 2 * THREAD, 161000000, clock);
        }
        json_t *counters = document("profio counters %s", blob_save(&drain));
        expect_text(pick(at(counters, "events.0.rows"), "hw_thread total estimate elapsed_ns"),
                    "0 14490805 28981610 1610000000; 1 14490805 28981610 1610000000");
        expect_text(pick(at(counters, "events.1.rows"), "total estimate"),
                    "644000000 1610000000; 805000000 1610000000");
        cr_expect_float_eq(json_real_value(at(counters, "events.0.rows.0.rate")), 18001000, 0.01);
        expect_text(pick(counters, "captures.0.duration_ns warnings"), "1610000000 []");
    }
}

Test(xlr, a_wrapped_ring_is_read_oldest_first_and_its_overflows_are_lost)
{
    struct blob area = blob_new(false);
    blob_add(&area, 0xc001, 2);
    area.size = 48;
    blob_add_words(&area, 30, 1);
    for (uint32_t slot = 0; slot < 32; slot++)
        add_sample(&area, INSTRUCTIONS, slot, (slot + 30) % 32 * INTERVAL);
    blob_add_words(&area, 9, 0);
    json_t *readings = readings_of(text("--set cpu=3 %s", blob_save(&area)));
    expect_text(pick(where(readings, "status", "queued"), "value"), "31; 0; 1");
    expect_text(pick(where(readings, "status", "held"), "value"), "30");
    expect_text(pick(json_array_get(readings, 0), "value status cpu"), "2 history 3");
    expect_text(
        pick(where(records("profio dump --set cpu=3 $T/capture"), "type", "lost"), "cpu samples"),
        "3 9");
    json_t *counters = document("profio counters $T/capture");
    expect_text(pick(counters, "captures.0.lost events.0.rows.0.estimate"), "9 496");
    expect_text(warnings_of(counters), "lost-samples");
}

Test(xlr, an_area_with_a_magic_number_and_junk_is_damage)
{
    struct blob block = blob_of_file(BLOCK, true);
    block.size = 4608;
    cr_expect_eq(json_array_size(readings_of(blob_save(&block))), 48);
    blob_set(&block, 5 * (size_t)576, 0xc001, 2);
    expect_text(
        pick(at(document("profio counters %s", blob_save(&block)), "warnings"), "code offset"),
        "damaged 2880");
}

static const char *time_and_estimate(const struct blob *blob)
{
    json_t *counters = document("profio counters --event INSTR_RETIRED %s", blob_save(blob));
    return pick(counters, "captures.0.duration_ns events.0.rows.0.estimate");
}

Test(xlr, the_durations_show_how_long_a_round_is)
{
    struct blob block = blob_of_file(BLOCK, true);
    blob_set(&block, 4612, INTERVAL / 10, 4); /* changed since the samples */
    expect_text(time_and_estimate(&block), "1288000000 23186576");

    struct blob drain = blob_new(true);
    add_sample(&drain, 0x7f000000, INTERVAL, 0);
    add_sample(&drain, INSTRUCTIONS, 1000, 500 * INTERVAL);
    add_sample(&drain, INSTRUCTIONS, 1000, 510 * INTERVAL);
    expect_text(time_and_estimate(&drain), "1771000000 11000");

    drain.size = 0;
    for (uint32_t round = 1; round <= 10; round++)
        add_sample(&drain, INSTRUCTIONS, 1000, round * INTERVAL);
    for (uint32_t round = 1; round <= 10; round++)
        blob_add_words(&drain, 100, 10 * INTERVAL + round * INTERVAL / 10, INSTRUCTIONS,
                       WINDOW / 10);
    expect_text(time_and_estimate(&drain), "1771000000 11000");
}

Test(xlr, other_privilege_modes_make_another_event_and_no_ratio)
{
    struct blob drain = blob_new(true);
    add_sample(&drain, INSTRUCTIONS & ~0x02, 1000, INTERVAL);
    add_sample(&drain, CYCLES, 2000, INTERVAL);
    expect_text(pick(document("profio counters %s", blob_save(&drain)), "ratios"), "[]");
    expect_contains(
        pick(at(document("profio counters $T/capture " BLOCK), "events"), "name conditions"),
        "INSTR_RETIRED user; CYCLES kernel,user; INSTR_RETIRED#2 kernel,user");
}

Test(xlr, time_settles_the_byte_order_of_tags_that_read_either_way)
{
    struct blob drain = blob_new(true);
    for (uint32_t round = 0; round < 8; round++)
        add_sample(&drain, 0x03000001, 7, round * INTERVAL);
    expect_text(pick(at(document("profio counters %s", blob_save(&drain)), "events"), "name"),
                "L2_COUNTER:0x1");
}

Test(xlr, group_25_is_told_from_group_24)
{
    struct blob drain = blob_new(true);
    add_sample(&drain, 0x02000018, 0x01000000, INTERVAL);
    add_sample(&drain, 0x02000018, 0x02000000, INTERVAL);
    const char *keys = "event credit_group";
    expect_text(pick(where(readings_of(blob_save(&drain)), "value", "1"), keys),
                "CP2_CREDITS.96 24");
    expect_text(pick(where(readings_of("$T/capture"), "value", "2"), keys), "CP2_CREDITS.100 25");

    drain.size = 16;
    expect_text(warnings_of(document("profio counters %s", blob_save(&drain))), "doubtful-event");
    struct blob area = blob_new(true);
    blob_add_words(&area, 0xc0010000, 0, 0, 1 << 25);
    area.size = 56;
    blob_add_bytes(&area, drain.data, drain.size);
    area.size = 576;
    expect_text(pick(where(readings_of(blob_save(&area)), "value", "1"), keys),
                "CP2_CREDITS.100 25");
}

Test(xlr, other_categories_pass_through_and_are_not_summed)
{
    struct blob drain = blob_new(false);
    add_sample(&drain, INSTRUCTIONS, 5, INTERVAL);
    add_sample(&drain, 0x0b000001, 70, INTERVAL);
    add_sample(&drain, 0x0b000001, 90, 2 * INTERVAL);
    add_sample(&drain, 0x7f000002, 16, 2 * INTERVAL);
    add_sample(&drain, 0x01000041, 1, 2 * INTERVAL);
    expect_text(pick(at(document("profio counters %s", blob_save(&drain)), "events"),
                     "name rows.0.total rows.0.max"),
                "INSTR_RETIRED 5 -; GMAC_STAT_RX:0x1 - 90; PARAMETER_CONF:0x2 - 16; XLR:2 1 -");
}

Test(xlr, report_says_that_there_are_no_addresses)
{
    expect_contains(output("profio report " BLOCK), "48 readings with no address");
    json_t *report = document("profio report " BLOCK);
    expect_text(warnings_of(report), "no-addresses");
    expect_contains(pick(at(report, "warnings"), "message"), "`profio counters`");
    expect_text(warnings_of(document("profio info " BLOCK)), "");
}

Test(xlr, a_bad_sample_costs_only_itself)
{
    struct blob drain = blob_of_file(XLR "/be-drain.bin", true);
    blob_set(&drain, 32 + 4, 0xdeadc0dedeadc0de, 8);
    json_t *counters = document("profio counters %s", blob_save(&drain));
    expect_text(pick(at(counters, "warnings"), "code offset skipped_bytes"), "damaged 32 16");
    expect_text(pick(counters, "captures.0.duration_ns events.0.readings"), "6279000000 16");
}
