#include <profio/profio.h>

#include "tests/support/log_builder.h"

enum {
    SAMPLES = 40,
    FIRST_PC = 0x401000
};

/* Sample i has the address FIRST_PC + i and ends at ends[i]. */
struct numbered_log {
    struct log log;
    size_t start, ends[SAMPLES];
};

static struct numbered_log numbered_log(unsigned choice)
{
    static const unsigned majors[] = {1, 3, 9, 10};
    struct numbered_log result = {{.major = majors[choice % 4],
                                   .big_endian = choice & 4,
                                   .address_bytes = choice & 8 ? 8 : 4,
                                   .cpu_type = CPU_OCTEON,
                                   .clock_hz = 1000},
                                  0,
                                  {0}};
    struct log *log = &result.log;
    log_start(log);
    log_allocate(log, log_pmcid(log, 0, 0, 12, 0), 0x11404, 0, 1000, NULL);
    log_exec(log, 7, 0x400000, 0x400000, "/bin/program");
    result.start = log->size;
    for (unsigned i = 0; i < SAMPLES; i++) {
        log->time++;
        log_sample(log, 7, USER_MODE, FIRST_PC + i, i % 3 ? 0x402000 : 0);
        result.ends[i] = log->size;
    }
    return result;
}

struct yield {
    enum profio_status status;
    uint64_t samples; /* a bit for each numbered sample */
    size_t strays, warnings;
    uint64_t offset, skipped; /* of the first warning */
};

static struct yield read_bytes(const uint8_t *data, size_t size)
{
    /* An exact copy lets the sanitizer see any read past the end. */
    uint8_t *copy = malloc(size + !size);
    memcpy(copy, data, size);
    struct profio_reader *reader;
    const struct profio_record *record;
    struct yield yield = {.status =
                              profio_reader_open_buffer(copy, size, "log", NULL, &reader, NULL)};
    while (yield.status == PROFIO_OK &&
           (yield.status = profio_reader_next(reader, &record, NULL)) == PROFIO_OK) {
        if (record->kind != PROFIO_RECORD_SAMPLE)
            continue;
        uint64_t number = record->as.sample.depth ? record->as.sample.pcs[0] - FIRST_PC : SAMPLES;
        if (number < SAMPLES && !(yield.samples >> number & 1))
            yield.samples |= (uint64_t)1 << number;
        else
            yield.strays++;
    }
    for (const struct profio_warning *warning;
         reader && (warning = profio_reader_warning(reader, yield.warnings));) {
        if (yield.warnings++ == 0 && warning->details.count == 3) {
            yield.offset = warning->details.items[1].number;
            yield.skipped = warning->details.items[2].number;
        }
    }
    profio_reader_close(reader);
    free(copy);
    return yield;
}

#define ALL_SAMPLES (((uint64_t)1 << SAMPLES) - 1)

Test(pmclog_damage, a_log_cut_at_any_length_yields_its_whole_records)
{
    for (unsigned choice = 0; choice < 16; choice++) {
        struct numbered_log whole = numbered_log(choice);
        size_t count = 0, end = whole.start;
        for (size_t size = 0; size <= whole.log.size; size++) {
            if (count < SAMPLES && size == whole.ends[count])
                end = whole.ends[count++];
            struct yield yield = read_bytes(whole.log.data, size);
            bool has_header = size >= (whole.log.major >= 9 ? 112 : 20);
            bool right = (yield.status == PROFIO_END) == has_header && yield.strays == 0 &&
                         yield.samples == ((uint64_t)1 << count) - 1;
            if (size >= whole.start)
                right &= size == end ? yield.warnings == 0
                                     : yield.warnings == 1 && yield.offset == end &&
                                           yield.skipped == size - end;
            cr_assert(right, "layout %u cut at %zu", choice, size);
        }
    }
}

Test(pmclog_damage, noise_between_records_costs_no_record)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 16; round++) {
        struct numbered_log whole = numbered_log(round);
        uint8_t *data = allocate(whole.log.size + 300);
        for (unsigned trial = 0; trial < 40; trial++) {
            size_t place = whole.ends[draw(&seed, SAMPLES)], size = 4 + draw(&seed, 290);
            memcpy(data, whole.log.data, place);
            for (size_t i = 0; i < size; i++)
                data[place + i] = trial % 4 ? (uint8_t)draw(&seed, 256) : 0;
            memcpy(data + place + size, whole.log.data + place, whole.log.size - place);
            struct yield yield = read_bytes(data, whole.log.size + size);
            cr_assert(yield.samples == ALL_SAMPLES && yield.strays == 0 && yield.warnings == 1 &&
                          yield.offset == place && yield.skipped == size,
                      "layout %u, %zu bytes at %zu", round, size, place);
        }
    }
}

Test(pmclog_damage, bytes_lost_inside_a_record_cost_only_that_record)
{
    for (unsigned choice = 0; choice < 16; choice++) {
        struct numbered_log whole = numbered_log(choice);
        uint8_t *data = allocate(whole.log.size);
        for (size_t lost = 1; lost < 20; lost++) {
            size_t place = whole.ends[20] - lost;
            memcpy(data, whole.log.data, place);
            memcpy(data + place, whole.log.data + place + lost, whole.log.size - place - lost);
            struct yield yield = read_bytes(data, whole.log.size - lost);
            cr_assert(yield.samples == (ALL_SAMPLES ^ 1 << 20) && yield.strays == 0 &&
                          yield.offset == whole.ends[19] && yield.skipped == place - whole.ends[19],
                      "layout %u less %zu bytes", choice, lost);
        }
    }
}

Test(pmclog_damage, a_wrong_length_costs_only_its_record)
{
    struct numbered_log whole = numbered_log(11);
    uint8_t *header = whole.log.data + whole.ends[9];
    size_t right_length = header[0];
    for (size_t length = 0; length < 0x10000; length += length < 400 ? 1 : 997) {
        header[0] = (uint8_t)length;
        header[1] = (uint8_t)(length >> 8);
        struct yield yield = read_bytes(whole.log.data, whole.log.size);
        cr_assert((yield.samples | 1 << 10) == ALL_SAMPLES && yield.strays == 0 &&
                      (yield.warnings > 0) == (length != right_length),
                  "length %zu", length);
    }
}

Test(pmclog_damage, a_log_whose_start_is_lost_is_read_from_its_first_whole_record)
{
    for (unsigned choice = 0; choice < 16; choice++) {
        struct numbered_log whole = numbered_log(choice);
        for (size_t lost = whole.start + 1; lost <= whole.ends[0]; lost++) {
            struct yield yield = read_bytes(whole.log.data + lost, whole.log.size - lost);
            cr_assert(yield.samples == ALL_SAMPLES - 1 && yield.offset == 0 &&
                          yield.skipped == whole.ends[0] - lost && yield.warnings == 1,
                      "layout %u from %zu", choice, lost);
        }
    }
}

Test(pmclog_damage, a_cut_log_with_another_behind_it_loses_only_the_cut_record)
{
    output("head -c 1000 " CAPTURES "/attach-timed.pmclog >\"$T/cut\"");
    json_t *alone = document("profio report \"$T/cut\"");
    json_t *joined = document("cat \"$T/cut\" " CAPTURES "/attach-timed.pmclog | profio report -");
    cr_expect_eq(json_integer_value(at(joined, "events.0.ledger.read")),
                 json_integer_value(at(alone, "events.0.ledger.read")) + 21);
    expect_text(pick(at(joined, "warnings.0"), "code offset skipped_bytes"),
                pick(at(alone, "warnings.0"), "code offset skipped_bytes"));
}

Test(pmclog_damage, unknown_types_and_longer_records_are_no_damage)
{
    struct log log = clock_log(11);
    log_open(&log, 77);
    log_wide(&log, 0);
    log_close(&log);
    log_open(&log, 12);
    for (int i = 0; i < 5; i++)
        log_word(&log, 9);
    log_close(&log);
    log_sample(&log, 1, USER_MODE, 0x1000);
    json_t *report = document("profio report --strict '%s'", log_save(&log, "log"));
    expect_text(pick(at(report, "warnings"), "code"), "newer-version; unknown-records");
    expect_text(pick(at(report, "events"), "ledger.read"), "1");
}

Test(pmclog_damage, much_damage_is_summed_up)
{
    struct log log = clock_log(10);
    for (int i = 0; i < 50; i++) {
        log_sample(&log, 1, USER_MODE, 0x1000);
        log_sample(&log, 1, USER_MODE, 0x1000);
        log_word(&log, 0);
    }
    json_t *report = document("profio report '%s'", log_save(&log, "log"));
    expect_text(pick(at(report, "events"), "ledger.read"), "100");
    cr_expect_eq(json_array_size(at(report, "warnings")), 21);
    expect_text(pick(at(report, "warnings.20"), "skipped_bytes"), "120");
}

Test(pmclog_damage, random_changes_never_unbalance_the_ledger)
{
    struct bytes original = read_file(CAPTURES "/hardware-events.pmclog");
    uint8_t *data = allocate(original.size);
    struct profio_image_options images = {.size = sizeof images, .sysroot = ROOT};
    struct profio_profile_options options = {.size = sizeof options, .images = &images};
    uint64_t seed = 2, profiles = 0;
    for (int trial = 0; trial < 400; trial++) {
        memcpy(data, original.data, original.size);
        for (uint32_t changes = 1 + draw(&seed, 60); changes > 0; changes--)
            data[draw(&seed, (uint32_t)original.size)] = (uint8_t)draw(&seed, 256);
        struct profio_reader *reader;
        struct profio_profile *profile;
        cr_assert_eq(profio_profile_create(&options, &profile, NULL), PROFIO_OK);
        bool read = profio_reader_open_buffer(data, original.size, "log", NULL, &reader, NULL) ==
                        PROFIO_OK &&
                    profio_profile_add(profile, reader, NULL) == PROFIO_OK &&
                    profio_profile_finish(profile, NULL) == PROFIO_OK;
        const struct profio_event_totals *totals;
        for (size_t i = 0; read && (totals = profio_profile_event(profile, i)); i++)
            cr_assert_eq(totals->ledger->read,
                         totals->ledger->attributed + totals->ledger->unresolved);
        profiles += read;
        profio_reader_close(reader);
        profio_profile_free(profile);
    }
    cr_expect_gt(profiles, 380);
}

Test(pmclog_damage, a_record_that_only_resembles_the_start_of_a_log_is_damage)
{
    struct log log = clock_log(10);
    log_sample(&log, 1, USER_MODE, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    log.data[log.record_start + 2] = 3; /* INITIALIZE, and of its length */
    log_sample(&log, 1, USER_MODE, 0x1000);
    json_t *report = document("profio report '%s'", log_save(&log, "log"));
    expect_text(pick(report, "events.0.ledger.read warnings.0.code warnings.0.skipped_bytes"),
                "1 damaged 104");
}

Test(pmclog_damage, a_cut_record_that_ends_on_a_header_of_the_next_log_hides_nothing)
{
    struct log log = clock_log(10), next = clock_log(3);
    log_sample(&log, 1, USER_MODE, 1, 2, 3, 4);
    log_sample(&next, 1, USER_MODE, 0x1000);
    log.size -= 20; /* the size of the next log's first record */
    json_t *report =
        document("cat '%s' '%s' | profio report -", log_save(&log, "a"), log_save(&next, "b"));
    expect_text(pick(at(report, "events"), "unit ledger.read"), "events 0; samples 1");
    expect_text(pick(at(report, "warnings.0"), "code skipped_bytes"), "truncated 44");
}

Test(pmclog_damage, a_stale_header_in_a_cut_record_is_no_record)
{
    /* The spare word of the record at 796 is the header of a counter's reading, 40 bytes long. */
    struct result result = shell("head -c 840 " CAPTURES "/hardware-events.pmclog | profio dump -");
    expect_lacks(result.out, "reading");
    expect_contains(result.err, "offset 796: the log is cut inside a record of 52 bytes");
}

Test(pmclog_damage, addresses_that_look_like_headers_are_no_damage)
{
    struct log log = clock_log(10);
    /* 0xee100050 and 0xee100048 are CALLCHAIN headers that lead to the end of the next sample. */
    for (int i = 0; i < 4; i++)
        log_sample(&log, 1, USER_MODE, 0x39a4ee100050, 0x39a4ee031234, 0x39a40a001234);
    for (int i = 0; i < 4; i++)
        log_sample(&log, 1, USER_MODE, 0x39a4ee030100, 0x39a4ee100048, 0x39a40a001234);
    expect_text(pick(document("profio report '%s'", log_save(&log, "log")),
                     "events.0.ledger.read warnings"),
                "8 []");
}
